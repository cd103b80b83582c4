//! What a user can choose about a match.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Span;
use crate::named::{named_enum, serde_as_text};
use crate::{Error, Rect, Result};

named_enum! {
    /// How a window is compared with the template. The six are OpenCV's, in its order.
    #[derive(Default)]
    pub enum Method {
        /// The sum of squared differences. Lowest is best.
        Sqdiff = "sqdiff",
        /// The same over both norms, from 0 to 1. Lowest is best.
        SqdiffNormed = "sqdiff-normed",
        /// The sum of products.
        Ccorr = "ccorr",
        /// The same over both norms, which ignores gain.
        CcorrNormed = "ccorr-normed",
        /// The sum of products about the means, which ignores brightness.
        Ccoeff = "ccoeff",
        /// The correlation coefficient, from −1 to 1, which ignores brightness and contrast.
        #[default]
        CcoeffNormed = "ccoeff-normed",
    }
}

impl Method {
    pub(crate) fn lowest_is_best(self) -> bool {
        matches!(self, Self::Sqdiff | Self::SqdiffNormed)
    }

    pub(crate) fn is_normalised(self) -> bool {
        matches!(self, Self::SqdiffNormed | Self::CcorrNormed | Self::CcoeffNormed)
    }

    pub(crate) fn is_centred(self) -> bool {
        matches!(self, Self::Ccoeff | Self::CcoeffNormed)
    }

    /// Turns a score into a number where higher is better, and back.
    pub(crate) fn merit(self, score: f32) -> f32 {
        if self.lowest_is_best() { -score } else { score }
    }
}

named_enum! {
    /// Which kernels compute the scores.
    #[derive(Default)]
    pub enum MatchPath {
        /// The fastest for these sizes on this adapter.
        #[default]
        Auto = "auto",
        /// Exact integer sums, for u8 images with no mask or a binary one.
        Packed = "packed",
        /// Direct sums in floats.
        Direct = "direct",
        /// Fourier transforms, with exact window sums.
        Fft = "fft",
    }
}

named_enum! {
    /// What the last of two or four channels means.
    #[derive(Default)]
    pub enum Alpha {
        /// The scene's is ignored, and only the template's most opaque pixels count.
        #[default]
        Mask = "mask",
        /// It is scored like any channel, as OpenCV does.
        Channel = "channel",
        /// It is dropped from both.
        Ignore = "ignore",
    }
}

/// Which peaks count as matches. As text it is `default`, `auto`, `best` or a number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Threshold {
    /// 0.8 for [`Method::CcoeffNormed`]. The other methods list their best peak, or their best few if given a maximum.
    #[default]
    Default,
    /// A cut at the clearest gap in the sorted peak scores.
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
            number => number.parse().ok().filter(|score: &f32| score.is_finite()).map(Self::Score).ok_or_else(|| {
                Error::input(format!("`{text}` is not a threshold. Give a score such as 0.8, or `auto`."))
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

/// Everything about a match but its images. Start from [`Default`] and set fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MatchSettings {
    /// How windows are scored.
    pub method: Method,
    /// Which peaks count.
    pub threshold: Threshold,
    /// The most matches to list.
    pub max: Option<u32>,
    /// A match is dropped if its box overlaps a better one's by more than this (intersection over union).
    pub overlap: f64,
    /// Compares luma, even if both images have colour.
    pub grey: bool,
    /// What alpha means.
    pub alpha: Alpha,
    /// Forces a set of kernels.
    pub path: MatchPath,
    /// The part of the scene to search. The score map then covers only that.
    pub region: Option<Rect>,
    /// Turns the template through these degrees, counter-clockwise on screen.
    pub angles: Option<Span>,
    /// Resizes the template by these factors.
    pub scales: Option<Span>,
    /// Scores every angle and scale at full resolution. It is slow, and the yardstick for the pyramid.
    pub exhaustive: bool,
    /// Through a sequence of frames, follows the best match instead of listing all.
    pub track: bool,
}

impl Default for MatchSettings {
    fn default() -> Self {
        Self {
            method: Method::default(),
            threshold: Threshold::default(),
            max: None,
            overlap: 0.3,
            grey: false,
            alpha: Alpha::default(),
            path: MatchPath::default(),
            region: None,
            angles: None,
            scales: None,
            exhaustive: false,
            track: false,
        }
    }
}

impl MatchSettings {
    pub(crate) const USUAL_CUT: f32 = 0.8;

    pub(crate) fn has_poses(&self) -> bool {
        self.angles.is_some() || self.scales.is_some()
    }

    /// The score that a match needs and the most to list, as far as they are known before scoring.
    pub(super) fn cut_and_limit(&self) -> (Option<f32>, Option<usize>) {
        let max = self.max.map(|max| max as usize);
        match self.threshold {
            Threshold::Score(score) => (Some(score), max),
            Threshold::Default if self.method == Method::CcoeffNormed => (Some(Self::USUAL_CUT), max),
            Threshold::Default => (None, max.or(Some(1))),
            Threshold::Best => (None, Some(1)),
            Threshold::Auto => (None, max),
        }
    }

    /// These settings with everything reset that does not change the score map.
    pub(crate) fn for_scoring(&self) -> Self {
        let Self { threshold, max, overlap, track, .. } = Self::default();
        Self { threshold, max, overlap, track, ..self.clone() }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if !(0.0..=1.0).contains(&self.overlap) {
            return Err(Error::input(format!("an overlap of {} is not possible. Give 0 to 1.", self.overlap)));
        }
        self.angles.map_or(Ok(()), |span| span.check("angles", Span::new(-360.0, 360.0)))?;
        self.scales.map_or(Ok(()), |span| span.check("scales", Span::new(0.05, 20.0)))?;
        if self.has_poses() && self.method != Method::CcoeffNormed {
            return Err(Error::input(format!(
                "angles and scales are searched by ccoeff-normed, not {}. Use that method, or leave them out.",
                self.method
            )));
        }
        if self.max == Some(0) {
            return Err(Error::input("a maximum of 0 would list nothing. Give 1 or more."));
        }
        if matches!(self.threshold, Threshold::Score(score) if !score.is_finite()) {
            return Err(Error::input("the threshold is not a number. Give a score such as 0.8."));
        }
        Ok(())
    }
}
