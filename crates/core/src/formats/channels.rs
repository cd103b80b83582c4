//! Which of a file's channels make the picture.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The number of channels that are taken from a file with more than an image can have.
const USUAL: u32 = 3;

/// One to four, counted from 0. As text it is `I,J,...`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<u32>")]
pub struct Channels(Vec<u32>);

impl Channels {
    pub fn list(&self) -> &[u32] {
        &self.0
    }
}

impl TryFrom<Vec<u32>> for Channels {
    type Error = Error;

    fn try_from(list: Vec<u32>) -> Result<Self> {
        if !(1..=4).contains(&list.len()) {
            return Err(Error::input(format!(
                "a picture cannot have {} channels. Choose one to four.",
                list.len()
            )));
        }
        Ok(Self(list))
    }
}

impl FromStr for Channels {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text
            .split([',', ';', ' '])
            .filter(|part| !part.is_empty())
            .map(str::parse);
        let wrong = |_| {
            Error::input(format!(
                "`{text}` is not a list of channels. Count them from 0, as in 0,2."
            ))
        };
        numbers.collect::<Result<Vec<u32>, _>>().map_err(wrong)?.try_into()
    }
}

impl fmt::Display for Channels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(u32::to_string).collect::<Vec<_>>().join(","))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Wanted {
    #[default]
    Usual,
    These(Channels),
    /// For a template, which may have been saved with only the channels that matter.
    TheseIfThere(Channels),
}

impl Wanted {
    fn chosen(&self, count: u32) -> Option<&Channels> {
        match self {
            Self::These(chosen) => Some(chosen),
            Self::TheseIfThere(chosen) if chosen.0.iter().all(|&channel| channel < count) => Some(chosen),
            _ => None,
        }
    }

    /// The channels to take from a file that has `count` of them.
    pub fn among(&self, count: u32) -> Result<Vec<u32>> {
        let Some(Channels(chosen)) = self.chosen(count) else {
            return Ok((0..if count > 4 { USUAL } else { count }).collect());
        };
        match chosen.iter().find(|&&channel| channel >= count) {
            Some(missing) => Err(Error::input(format!(
                "it has no channel {missing}: there {}, counted from 0. Choose other channels.",
                if count == 1 {
                    "is one".into()
                } else {
                    format!("are {count}")
                }
            ))),
            None => Ok(chosen.clone()),
        }
    }

    pub fn note(&self, count: u32) -> Option<String> {
        (count > 4 && self.chosen(count).is_none())
            .then(|| format!("there are {count} channels, and 0,1,2 are used. Choose others with --channels."))
    }
}
