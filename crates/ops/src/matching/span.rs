//! A range of angles or scales.

use std::fmt;
use std::str::FromStr;

use matchlight_core::choice::serde_as_text;
use matchlight_core::{Error, Result};

/// A closed range of angles or scales. As text it is `FROM:TO`, or one number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// The lower end.
    pub from: f64,
    /// The upper end.
    pub to: f64,
}

impl Span {
    /// Every value from `from` to `to`.
    pub const fn new(from: f64, to: f64) -> Self {
        Self { from, to }
    }

    pub(super) fn check(self, name: &str, allowed: Self) -> Result<()> {
        if allowed.from <= self.from && self.from <= self.to && self.to <= allowed.to {
            return Ok(());
        }
        Err(Error::input(format!(
            "the {name} {self} cannot be searched. Give the lower end first, within {allowed}."
        )))
    }
}

impl FromStr for Span {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (from, to) = text.split_once(':').unwrap_or((text, text));
        match (from.trim().parse(), to.trim().parse()) {
            (Ok(from), Ok(to)) => Ok(Self { from, to }),
            _ => Err(Error::input(format!(
                "`{text}` is not a range. Write two numbers, as in -30:30 or 0.5:2."
            ))),
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.from, self.to)
    }
}

serde_as_text!(Span);
