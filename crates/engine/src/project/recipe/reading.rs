//! How a recipe's files are read.

use std::fmt;
use std::str::FromStr;

use matchlight_core::choice::serde_as_text;
use matchlight_core::formats::{About, Channels, Wanted};
use matchlight_core::pixels::PixelSize;
use matchlight_core::{Error, Result};

use super::{Recipe, Step};
use crate::steps::{Action, FilterStep};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    pub channels: Option<Channels>,
    /// The one depth of a stack whose pages are frames.
    pub depth: Option<u32>,
    /// The size of a pixel. With one, reports give positions in its unit too.
    pub pixel_size: Option<Calibration>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Calibration {
    /// Whatever each file states.
    OfFile,
    Given(PixelSize),
}

impl FromStr for Calibration {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case("file") {
            Ok(Self::OfFile)
        } else {
            text.parse().map(Self::Given)
        }
    }
}

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OfFile => f.write_str("file"),
            Self::Given(size) => size.fmt(f),
        }
    }
}

serde_as_text!(Calibration);

impl Reading {
    /// What to read for the pictures that are searched.
    pub fn wanted(&self) -> Wanted {
        self.channels.clone().map_or(Wanted::Usual, Wanted::These)
    }

    /// The user's, or else the file's.
    pub fn pixel_size_of<'a>(&'a self, about: Option<&'a About>) -> Option<&'a PixelSize> {
        match &self.pixel_size {
            Some(Calibration::Given(size)) => Some(size),
            _ => about?.file.pixel_size.as_ref(),
        }
    }

    /// This reading with whatever `other` sets in place of its own.
    #[must_use]
    pub fn overridden_by(self, other: Self) -> Self {
        Self {
            channels: other.channels.or(self.channels),
            depth: other.depth.or(self.depth),
            pixel_size: other.pixel_size.or(self.pixel_size),
        }
    }
}

impl Recipe {
    /// The channels of the file that this step reads. Masks and footprints are read as they are.
    pub fn wanted_by(&self, step: &Step) -> Wanted {
        let Some(channels) = self.reading.channels.clone() else {
            return Wanted::Usual;
        };
        let takes_as_shape = |other: &Step| match &other.action {
            Action::Filter(FilterStep { footprint, .. }) => footprint.as_ref() == Some(&step.name),
            Action::Match(matching) => matching.has_part(&step.name) && !matching.templates.contains(&step.name),
            _ => false,
        };
        if self.steps.iter().any(takes_as_shape) {
            Wanted::Usual
        } else if step.action.path() == self.scene_action().and_then(|action| action.path()) {
            Wanted::These(channels)
        } else {
            Wanted::TheseIfThere(channels)
        }
    }
}
