//! Expressions that were saved while `/` truncated integers.

use super::check::REAL_FUNCTIONS;
use super::parser::{self, Term};

/// The expression with `div` for each `/` that may have had two integers. One with a mistake in it stays as it is.
pub fn with_div(expression: &str) -> String {
    let (mut are_floats, mut edits) = (Vec::new(), Vec::new());
    for (term, span) in parser::parse(expression).unwrap_or_default() {
        let has_float = are_floats.split_off(are_floats.len() - term.operands()).contains(&true);
        if let Term::Binary {
            symbol: "/",
            start,
            end,
        } = term
            && !has_float
        {
            let left_end = expression[..span.start].trim_end().len();
            let right_start = expression.len() - expression[span.end..].trim_start().len();
            edits.extend([(start..start, "div("), (left_end..right_start, ", "), (end..end, ")")]);
        }
        are_floats.push(match term {
            Term::Number { is_decimal, .. } => is_decimal,
            Term::Pick(_)
            | Term::Unary("-")
            | Term::Binary {
                symbol: "+" | "-" | "*" | "/",
                ..
            } => has_float,
            Term::Call { name, .. } => REAL_FUNCTIONS.contains(&name) || ["f32", "f64", "luma", "pow"].contains(&name),
            _ => false,
        });
    }
    // From the end backwards, so that the places of the others still hold.
    edits.sort_by_key(|(place, _)| (place.start, place.end));
    let mut rewritten = expression.to_owned();
    for (place, text) in edits.into_iter().rev() {
        rewritten.replace_range(place, text);
    }
    rewritten
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_division_that_may_be_of_integers_is_rewritten() {
        for (old, new) in [
            ("a / b", "div(a, b)"),
            ("(a + b)/2", "div((a + b), 2)"),
            ("1 + a * b / c * d", "1 + div(a * b, c) * d"),
            ("a / b / -c.r", "div(div(a, b), -c.r)"),
            (
                "größe/(b/2) > min(x / 2, 1)",
                "div(größe, (div(b, 2))) > min(div(x, 2), 1)",
            ),
            ("u8(a * 0.5) / 2", "div(u8(a * 0.5), 2)"),
        ] {
            assert_eq!(with_div(old), new);
        }
        for same in ["a / 2.0", "(f32(a) - b) / c / d", "a / -sqrt(b).r", "a /", ""] {
            assert_eq!(with_div(same), same);
        }
    }
}
