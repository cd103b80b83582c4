//! What a user can choose about a filter.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::named::{named_enum, serde_as_text};
use crate::{Error, Result, SampleType};

named_enum! {
    /// What is taken from each neighbourhood.
    #[derive(Default)]
    pub enum FilterOp {
        /// The lowest sample: erosion.
        Min = "min",
        /// The highest sample: dilation.
        Max = "max",
        /// The sample at [`FilterSettings::percentile`], which is the upper middle one unless set.
        #[default]
        Median = "median",
        /// Min, then max: removes small bright things.
        Open = "open",
        /// Max, then min: removes small dark things.
        Close = "close",
        /// The image less its opening: keeps only small bright things.
        TopHat = "top-hat",
        /// Max less min: edges.
        Gradient = "gradient",
    }
}

named_enum! {
    /// The cells that a footprint covers.
    #[derive(Default)]
    pub enum Shape {
        /// All of them.
        #[default]
        Box = "box",
        /// The middle row and column.
        Cross = "cross",
        /// Those whose centres are within half the size of the middle.
        Disk = "disk",
    }
}

impl Shape {
    pub(crate) fn covers(self, size: u32, dx: i32, dy: i32) -> bool {
        match self {
            Self::Box => true,
            Self::Cross => dx == 0 || dy == 0,
            Self::Disk => 4 * (dx * dx + dy * dy) as u32 <= size * size,
        }
    }
}

named_enum! {
    /// Which kernels do the filtering.
    #[derive(Default)]
    pub enum FilterPath {
        /// The fastest that applies.
        #[default]
        Auto = "auto",
        /// Selection networks, up to size 5.
        Network = "network",
        /// Separable running minima and maxima.
        Extrema = "extrema",
        /// Selection over bit planes, for any footprint and rank.
        BitPlanes = "bitplanes",
    }
}

/// What lies beyond the edge, shown for the left of `a b c d`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Border {
    /// `a a a`
    #[default]
    Replicate,
    /// `c b a`
    Reflect,
    /// `d c b`
    Mirror,
    /// `b c d`
    Wrap,
    /// This value, which the image's type must hold. As text it is `constant=V`.
    Constant(f64),
}

impl Border {
    pub(crate) const KINDS: [Self; 5] = [Self::Replicate, Self::Reflect, Self::Mirror, Self::Wrap, Self::Constant(0.0)];

    pub(crate) fn kind(self) -> &'static str {
        match self {
            Self::Replicate => "replicate",
            Self::Reflect => "reflect",
            Self::Mirror => "mirror",
            Self::Wrap => "wrap",
            Self::Constant(_) => "constant",
        }
    }
}

impl FromStr for Border {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.trim().to_lowercase();
        let constant = || lower.strip_prefix("constant=")?.trim().parse().ok().filter(|value: &f64| !value.is_nan());
        Self::KINDS
            .into_iter()
            .find(|border| border.kind() == lower)
            .or_else(|| constant().map(Self::Constant))
            .ok_or_else(|| {
                Error::input(format!("`{text}` is not a border. Use replicate, reflect, mirror, wrap or constant=V."))
            })
    }
}

impl fmt::Display for Border {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(value) => write!(f, "constant={value}"),
            other => f.write_str(other.kind()),
        }
    }
}

serde_as_text!(Border);

/// Everything about a filter but its image. Start from [`Default`], a 3×3 median, and set fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FilterSettings {
    /// What is taken from each neighbourhood.
    pub op: FilterOp,
    /// For [`FilterOp::Median`], 0 to 100: of `n` sorted samples, the one at `n × percentile / 100`, rounded down.
    pub percentile: f64,
    /// The footprint's side: odd, up to 255.
    pub size: u32,
    /// The footprint's shape.
    pub shape: Shape,
    /// What lies beyond the edge.
    pub border: Border,
    /// Forces a set of kernels.
    pub path: FilterPath,
}

impl Default for FilterSettings {
    fn default() -> Self {
        Self {
            op: FilterOp::Median,
            percentile: 50.0,
            size: 3,
            shape: Shape::Box,
            border: Border::Replicate,
            path: FilterPath::Auto,
        }
    }
}

impl FilterSettings {
    pub(super) fn check(&self, sample: SampleType) -> Result<()> {
        if sample == SampleType::F64 {
            return Err(Error::input(
                "filters take integer and f32 images, not f64. Convert it with the math `f32(a)`.",
            ));
        }
        if !(0.0..=100.0).contains(&self.percentile) {
            return Err(Error::input(format!("there is no percentile {}. Give 0 to 100.", self.percentile)));
        }
        let (low, high) = sample.limits();
        match self.border {
            Border::Constant(value)
                if !(low..=high).contains(&value) || !(sample.is_float() || value.fract() == 0.0) =>
            {
                Err(Error::input(format!(
                    "{sample} cannot hold the border value {value}. Give a whole number from {low} to {high}."
                )))
            }
            _ => Ok(()),
        }
    }
}
