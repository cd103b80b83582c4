//! Parses an expression into postfix terms, so that nothing after this step recurses.

use super::diagnostic::{Checked, Span, mistake};
use super::lexer::{self, Token};

const MAX_LEVELS: usize = 64;
const COMPARISON: u8 = 3;

#[derive(Clone, Copy, Debug)]
pub enum Term<'a> {
    Number {
        value: f64,
        is_decimal: bool,
    },
    Name(&'a str),
    Pick(&'a str),
    Unary(&'static str),
    /// `start` and `end` are where the text of its two operands starts and ends.
    Binary {
        symbol: &'static str,
        start: usize,
        end: usize,
    },
    Call {
        name: &'a str,
        arguments: usize,
    },
}

impl Term<'_> {
    /// How many of the values before it the term takes.
    pub fn operands(self) -> usize {
        match self {
            Self::Number { .. } | Self::Name(_) => 0,
            Self::Pick(_) | Self::Unary(_) => 1,
            Self::Binary { .. } => 2,
            Self::Call { arguments, .. } => arguments,
        }
    }
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, Span)>,
    next: usize,
    terms: Vec<(Term<'a>, Span)>,
}

/// An operator and its precedence. As in Rust and Python, bitwise operators bind tighter than comparisons.
fn precedence(token: Token<'_>) -> Option<(&'static str, u8)> {
    let Token::Symbol(symbol) = token else { return None };
    let level = match symbol {
        "||" => 1,
        "&&" => 2,
        "==" | "!=" | "<" | "<=" | ">" | ">=" => COMPARISON,
        "|" => 4,
        "^" => 5,
        "&" => 6,
        "+" | "-" => 7,
        "*" | "/" => 8,
        _ => return None,
    };
    Some((symbol, level))
}

pub fn parse(expression: &str) -> Checked<Vec<(Term<'_>, Span)>> {
    let mut parser = Parser {
        tokens: lexer::tokens(expression)?,
        next: 0,
        terms: Vec::new(),
    };
    parser.expression(0, 0)?;
    match parser.take() {
        (Token::End, _) => Ok(parser.terms),
        (Token::Symbol(")"), span) => mistake(&span, "this `)` closes nothing", "Remove it, or add a `(` before it."),
        (_, span) => mistake(
            &span,
            "an operator is missing before this",
            "Put one such as `+` or `*` between the values.",
        ),
    }
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.next].0
    }

    fn take(&mut self) -> (Token<'a>, Span) {
        let token = self.tokens[self.next].clone();
        self.next = (self.next + 1).min(self.tokens.len() - 1);
        token
    }

    fn takes(&mut self, symbol: &'static str) -> bool {
        let is_next = self.peek() == Token::Symbol(symbol);
        self.next += usize::from(is_next);
        is_next
    }

    fn expression(&mut self, tighter_than: u8, level: usize) -> Checked<()> {
        let start = self.tokens[self.next].1.start;
        self.operand(level)?;
        let mut has_compared = false;
        while let Some((symbol, binding)) = precedence(self.peek()).filter(|&(_, binding)| binding > tighter_than) {
            let (_, span) = self.take();
            if binding == COMPARISON && std::mem::replace(&mut has_compared, true) {
                return mistake(&span, "comparisons do not chain", "Write `a < b && b < c`.");
            }
            self.expression(binding, level)?;
            let end = self.tokens[self.next - 1].1.end;
            self.terms.push((Term::Binary { symbol, start, end }, span));
        }
        Ok(())
    }

    fn operand(&mut self, level: usize) -> Checked<()> {
        let (token, span) = self.take();
        if level > MAX_LEVELS {
            return mistake(
                &span,
                "this is nested past the limit of 64 levels",
                "Split the expression into several steps.",
            );
        }
        match token {
            Token::Symbol("+") => return self.operand(level + 1),
            Token::Symbol(symbol @ ("-" | "!" | "~")) => {
                self.operand(level + 1)?;
                self.terms.push((Term::Unary(symbol), span));
                return Ok(());
            }
            Token::Symbol("(") => {
                self.expression(0, level + 1)?;
                self.close(&span)?;
            }
            Token::Number { value, is_decimal } => self.terms.push((Term::Number { value, is_decimal }, span)),
            Token::Name(name) if self.peek() == Token::Symbol("(") => {
                let (_, opening) = self.take();
                let mut arguments = 0;
                while (arguments == 0 && self.peek() != Token::Symbol(")")) || self.takes(",") {
                    self.expression(0, level + 1)?;
                    arguments += 1;
                }
                self.close(&opening)?;
                self.terms.push((Term::Call { name, arguments }, span));
            }
            Token::Name(name) => self.terms.push((Term::Name(name), span)),
            Token::End | Token::Symbol(_) => {
                return mistake(&span, "a value is missing here", "Add an image's name or a number.");
            }
        }
        while self.takes(".") {
            match self.take() {
                (Token::Name(channels), span) => self.terms.push((Term::Pick(channels), span)),
                (_, span) => {
                    return mistake(
                        &span,
                        "channels are missing after the dot",
                        "Pick some, as in `a.r` or `a.bgr`.",
                    );
                }
            }
        }
        Ok(())
    }

    fn close(&mut self, opening: &Span) -> Checked<()> {
        match self.take() {
            (Token::Symbol(")"), _) => Ok(()),
            (Token::End, _) => mistake(opening, "this `(` is never closed", "Add a `)`."),
            (_, span) => mistake(
                &span,
                "this does not belong here",
                "Put an operator or a `)` before it.",
            ),
        }
    }
}
