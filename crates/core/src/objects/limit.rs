//! A range in which an object's value must lie for it to count.

use serde::{Deserialize, Serialize};

use super::{Column, Row};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    pub column: Column,
    pub from: f64,
    pub to: f64,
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

    /// An object without a number in the column is outside the limit.
    pub fn holds(&self, row: &Row<'_>) -> bool {
        self.column
            .cell(row)
            .number()
            .is_some_and(|value| (self.from..=self.to).contains(&value))
    }
}
