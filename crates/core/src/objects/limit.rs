//! A range in which an object's value must lie for it to count.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Cell, Column, Row};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    pub column: Column,
    #[serde(default = "lowest")]
    pub from: f64,
    #[serde(default = "highest")]
    pub to: f64,
}

fn lowest() -> f64 {
    f64::NEG_INFINITY
}

fn highest() -> f64 {
    f64::INFINITY
}

impl Limit {
    /// The channel, if this is a limit on a mean.
    pub fn channel(&self) -> Option<u32> {
        if let Column::Mean(channel) = self.column {
            Some(channel)
        } else {
            None
        }
    }

    /// An object without a number in the column is outside the limit. A flag is 0 or 1.
    pub fn holds(&self, row: &Row<'_>) -> bool {
        let value = match self.column.cell(row) {
            Cell::Flag(flag) => Some(f64::from(flag)),
            other => other.number(),
        };
        value.is_some_and(|value| (self.from..=self.to).contains(&value))
    }
}

/// `COLUMN=FROM:TO`, where either end may be left out.
impl FromStr for Limit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refusal = || {
            Error::input(format!(
                "`{text}` is not a limit. Write a column and its lower and upper end, as in area=50:400 or area=50:."
            ))
        };
        let (column, ends) = text.split_once('=').ok_or_else(refusal)?;
        let (from, to) = ends.split_once(':').ok_or_else(refusal)?;
        let end = |text: &str, open| {
            if text.trim().is_empty() {
                Some(open)
            } else {
                text.trim().parse().ok()
            }
        };
        match (end(from, lowest()), end(to, highest())) {
            (Some(from), Some(to)) if from <= to => Ok(Self {
                column: column.parse()?,
                from,
                to,
            }),
            _ => Err(refusal()),
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [from, to] = [self.from, self.to].map(|end| {
            if end.is_finite() {
                end.to_string()
            } else {
                String::new()
            }
        });
        write!(f, "{}={from}:{to}", self.column)
    }
}
