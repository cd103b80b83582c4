//! What a user can choose about a filter.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::choice::{read_by_name, serde_as_text};
use crate::{Error, Result, SampleType};

/// What is taken from each neighbourhood.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum FilterOp {
    /// The lowest sample: erosion.
    Min,
    /// The highest sample: dilation.
    Max,
    /// The sample at [`FilterSettings::percentile`], which is the upper middle one unless set.
    #[default]
    Median,
    /// Min, then max: removes small bright things.
    Open,
    /// Max, then min: removes small dark things.
    Close,
    /// The image less its opening: keeps only small bright things.
    TopHat,
    /// Max less min: edges.
    Gradient,
}

read_by_name!(FilterOp);

/// The cells that a footprint covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Shape {
    /// All of them.
    #[default]
    Box,
    /// The middle row and column.
    Cross,
    /// Those whose centres are within half the size of the middle.
    Disk,
}

read_by_name!(Shape);

impl Shape {
    pub(crate) fn covers(self, size: u32, dx: i32, dy: i32) -> bool {
        match self {
            Self::Box => true,
            Self::Cross => dx == 0 || dy == 0,
            Self::Disk => 4 * (dx * dx + dy * dy) as u32 <= size * size,
        }
    }
}

/// Which kernels do the filtering.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum FilterPath {
    /// The fastest that applies.
    #[default]
    Auto,
    /// Selection networks, up to size 5.
    Network,
    /// Separable running minima and maxima.
    Extrema,
    /// Selection over bit planes, for any footprint and rank.
    #[strum(serialize = "bitplanes")]
    BitPlanes,
}

read_by_name!(FilterPath);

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
            return Err(Error::input(format!("there is no percentile {}. Give 0 to 100.", self.percentile))
                .of_key("settings.percentile"));
        }
        let (low, high) = sample.limits();
        match self.border {
            Border::Constant(value)
                if !(low..=high).contains(&value) || !(sample.is_float() || value.fract() == 0.0) =>
            {
                Err(Error::input(format!(
                    "{sample} cannot hold the border value {value}. Give a whole number from {low} to {high}."
                ))
                .of_key("settings.border"))
            }
            _ => Ok(()),
        }
    }

    /// A note for each setting that has no effect.
    pub(crate) fn unused(&self, has_footprint: bool) -> Vec<String> {
        let usual = Self::default();
        let mut notes = Vec::new();
        if self.op != FilterOp::Median && self.percentile != usual.percentile {
            notes.push(format!("a percentile goes with the median, so it has no effect on {}.", self.op));
        }
        if has_footprint && (self.size, self.shape) != (usual.size, usual.shape) {
            notes.push("the footprint brings its own size and shape, so those settings have no effect.".into());
        }
        notes
    }
}
