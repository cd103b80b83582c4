//! Splits an expression into tokens.

use super::diagnostic::{Checked, Span, mistake};

const SYMBOLS: [&str; 21] = [
    "&&", "||", "==", "!=", "<=", ">=", "<", ">", "+", "-", "*", "/", "&", "|", "^", "~", "!", "(", ")", ",", ".",
];

/// What other languages have, and what to write here.
const NEAR_MISSES: [(&str, &str); 8] = [
    ("**", "Use `pow(a, b)`."),
    ("<<", "Multiply by a power of two."),
    (">>", "Use `div` with a power of two."),
    ("%", "For integers, write `a - div(a, b) * b`."),
    ("?", "Use `select(if_false, if_true, condition)`."),
    ("[", "Pick channels as in `a.r`, and group with `(` and `)`."),
    ("=>", "Use `>=`."),
    ("=<", "Use `<=`."),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// Whole numbers are exact, being at most 32 bits.
    Number {
        value: f64,
        is_decimal: bool,
    },
    Name(&'a str),
    Symbol(&'static str),
    End,
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_') && name_length(text) == text.len()
}

fn name_length(text: &str) -> usize {
    text.find(|c: char| !c.is_alphanumeric() && c != '_')
        .unwrap_or(text.len())
}

/// Takes any letters that follow too, so that `2a` is one bad number.
fn number_length(text: &str) -> usize {
    let mut length = name_length(text);
    if text[length..].starts_with('.') {
        length += 1 + name_length(&text[length + 1..]);
    }
    if text[..length].ends_with(['e', 'E']) && !text.starts_with("0x") && text[length..].starts_with(['+', '-']) {
        length += 1 + name_length(&text[length + 1..]);
    }
    length
}

fn number(text: &str, span: &Span) -> Checked<Token<'static>> {
    let (digits, radix) = text.strip_prefix("0x").map_or((text, 10), |digits| (digits, 16));
    if !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix)) {
        return match u32::from_str_radix(digits, radix) {
            Ok(value) => Ok(Token::Number {
                value: value.into(),
                is_decimal: false,
            }),
            Err(_) => mistake(
                span,
                "this whole number does not fit 32 bits",
                "Write it with a decimal point.",
            ),
        };
    }
    match text.parse() {
        Ok(value) => Ok(Token::Number {
            value,
            is_decimal: true,
        }),
        Err(_) => mistake(
            span,
            "this is not a number",
            "Write numbers as 12, 0.5, 1e-3 or 0xff, and products with `*`.",
        ),
    }
}

/// Ends with [`Token::End`].
pub fn tokens(expression: &str) -> Checked<Vec<(Token<'_>, Span)>> {
    let mut tokens = Vec::new();
    let mut rest = expression.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = expression.len() - rest.len();
        let span = |length: usize| start..start + length;
        if let Some((text, advice)) = NEAR_MISSES.iter().find(|(text, _)| rest.starts_with(text)) {
            return mistake(&span(text.len()), format!("there is no `{text}` here"), *advice);
        }
        let (token, length) = if rest
            .strip_prefix('.')
            .unwrap_or(rest)
            .starts_with(|c: char| c.is_ascii_digit())
        {
            let length = number_length(rest);
            (number(&rest[..length], &span(length))?, length)
        } else if first.is_alphabetic() || first == '_' {
            (Token::Name(&rest[..name_length(rest)]), name_length(rest))
        } else if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol)) {
            (Token::Symbol(symbol), symbol.len())
        } else {
            let advice = if first == '=' {
                "Compare with `==`."
            } else {
                "The operators are + - * / & | ^ ~ ! && || and comparisons."
            };
            return mistake(
                &span(first.len_utf8()),
                format!("`{}` has no meaning here", first.escape_debug()),
                advice,
            );
        };
        tokens.push((token, span(length)));
        rest = rest[length..].trim_start();
    }
    let end = expression.trim_end().len();
    tokens.push((Token::End, end..end));
    Ok(tokens)
}
