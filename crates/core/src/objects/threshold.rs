//! Which candidates count.

use std::fmt;
use std::str::FromStr;

use super::Method;
use crate::choice::serde_as_text;
use crate::{Error, Result};

/// Which peaks count as matches. As text it is `default`, `auto`, `best` or a number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Threshold {
    /// 0.8 for [`Method::CcoeffNormed`] and 0.5 for [`Method::Shape`]. The other methods list their best peak, or their
    /// best few if given a maximum.
    #[default]
    Default,
    /// A threshold at a clear gap in the sorted peak scores or, without one, at a share of a typical match's score.
    /// The picture in which a box was drawn settles it for all others. With a template from a file, each has its own.
    Auto,
    /// The single best peak, whatever its score.
    Best,
    /// This score or a better one. For the squared differences it is an upper bound.
    Score(f32),
}

impl FromStr for Threshold {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_lowercase().as_str() {
            "default" => Ok(Self::Default),
            "auto" => Ok(Self::Auto),
            "best" => Ok(Self::Best),
            number => number
                .parse()
                .ok()
                .filter(|score: &f32| score.is_finite())
                .map(Self::Score)
                .ok_or_else(|| {
                    Error::input(format!(
                        "`{text}` is not a threshold. Give a score such as 0.8, or `auto`."
                    ))
                }),
        }
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => f.write_str("default"),
            Self::Auto => f.write_str("auto"),
            Self::Best => f.write_str("best"),
            Self::Score(score) => write!(f, "{score}"),
        }
    }
}

serde_as_text!(Threshold);

/// The settings that turn candidates into matches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Selection {
    pub method: Method,
    pub threshold: Threshold,
    pub max: Option<u32>,
    pub overlap: f64,
    /// The scores are a learned model's.
    pub is_learned: bool,
}

impl Selection {
    #[cfg(test)]
    pub fn of(method: Method, overlap: f64) -> Self {
        Self {
            method,
            threshold: Threshold::Default,
            max: None,
            overlap,
            is_learned: false,
        }
    }

    /// The score that a match needs, if it is known before anything is scored.
    pub fn fixed_threshold(&self) -> Option<f32> {
        match self.threshold {
            Threshold::Score(score) => Some(score),
            Threshold::Default => self.method.usual_threshold(),
            Threshold::Best | Threshold::Auto => None,
        }
    }

    /// The most matches to list.
    pub fn limit(&self) -> Option<usize> {
        let max = self.max.map(|max| max as usize);
        match self.threshold {
            Threshold::Best => max.or(Some(1)),
            Threshold::Default if !self.method.has_own_scale() => max.or(Some(1)),
            Threshold::Default | Threshold::Auto | Threshold::Score(_) => max,
        }
    }
}
