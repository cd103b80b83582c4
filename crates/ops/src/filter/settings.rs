//! What a user can choose about a filter.

use matchlight_core::choice::read_by_name;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use crate::Border;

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
    /// A Gaussian blur of [`FilterSettings::sigma`]. This and the operations below are linear filters, and give f32.
    Gaussian,
    /// The mean over a square of [`FilterSettings::size`].
    Mean,
    /// The magnitude of the gradient, after a Gaussian blur.
    Edges,
    /// The Laplacian, after a Gaussian blur. It is negative on bright spots.
    Laplace,
    /// Correlation with the weights given to
    /// [`Gpu::filter_with_footprint`](matchlight_gpu::Gpu::filter_with_footprint).
    Kernel,
}

read_by_name!(FilterOp);

impl FilterOp {
    #[doc(hidden)]
    pub fn is_linear(self) -> bool {
        self.takes_sigma() || matches!(self, Self::Mean | Self::Kernel)
    }

    #[doc(hidden)]
    pub fn takes_sigma(self) -> bool {
        matches!(self, Self::Gaussian | Self::Edges | Self::Laplace)
    }

    #[doc(hidden)]
    pub fn takes_size(self) -> bool {
        !self.takes_sigma() && self != Self::Kernel
    }
}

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
    /// The pixels whose centres are within half the size of the middle.
    Disk,
}

read_by_name!(Shape);

impl Shape {
    #[doc(hidden)]
    pub fn covers(self, size: u32, dx: i32, dy: i32) -> bool {
        match self {
            Self::Box => true,
            Self::Cross => dx == 0 || dy == 0,
            Self::Disk => 4 * (dx * dx + dy * dy) as u32 <= size * size,
        }
    }
}

/// Which kernels run a rank filter.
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
    /// A sliding histogram of u8 on the processor, which `Auto` takes in place of a software driver's bit planes.
    Histogram,
}

read_by_name!(FilterPath);

/// Everything about a filter but its image. Start from [`Default`], a 3×3 median, and set fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FilterSettings {
    /// What is taken from each neighbourhood.
    pub op: FilterOp,
    /// The percentile of [`FilterOp::Median`], from 0 to 100. Of `n` sorted samples it takes the one at `n × percentile
    /// / 100`, rounded down.
    pub percentile: f64,
    /// The footprint's side: up to 255, and odd except for [`FilterOp::Mean`].
    pub size: u32,
    /// The Gaussian's standard deviation in pixels, 0.1 to 250. It is cut at four times this.
    pub sigma: f64,
    /// The footprint's shape.
    pub shape: Shape,
    /// What lies beyond the edge.
    pub border: Border,
    /// Forces a set of kernels.
    pub path: FilterPath,
    /// Keeps a literal from listing every field, so that later releases can add some.
    #[doc(hidden)]
    #[serde(skip)]
    pub non_exhaustive: (),
}

impl Default for FilterSettings {
    fn default() -> Self {
        Self {
            op: FilterOp::Median,
            percentile: 50.0,
            size: 3,
            sigma: 1.0,
            shape: Shape::Box,
            border: Border::Replicate,
            path: FilterPath::Auto,
            non_exhaustive: (),
        }
    }
}

impl FilterSettings {
    /// The same, with each setting that has no effect at its default.
    #[doc(hidden)]
    pub fn in_effect(&self, has_footprint: bool) -> Self {
        let (usual, op) = (Self::default(), self.op);
        Self {
            percentile: if op == FilterOp::Median {
                self.percentile
            } else {
                usual.percentile
            },
            size: if op.takes_size() && !has_footprint {
                self.size
            } else {
                usual.size
            },
            sigma: if op.takes_sigma() { self.sigma } else { usual.sigma },
            shape: if op.is_linear() || has_footprint {
                usual.shape
            } else {
                self.shape
            },
            path: if op.is_linear() { usual.path } else { self.path },
            ..*self
        }
    }

    /// A note for each setting that has no effect.
    #[doc(hidden)]
    pub fn unused(&self, has_footprint: bool) -> Vec<String> {
        let (used, op) = (self.in_effect(has_footprint), self.op);
        let mut notes = Vec::new();
        if used.percentile != self.percentile {
            notes.push(format!(
                "a percentile goes with the median, so it has no effect on {op}."
            ));
        }
        let has_own_size = has_footprint && !op.is_linear();
        if has_own_size && (used.size, used.shape) != (self.size, self.shape) {
            notes.push("the footprint brings its own size and shape, so those settings have no effect.".into());
        }
        for (name, is_unused) in [
            ("size", used.size != self.size && !has_own_size),
            ("shape", used.shape != self.shape && !has_own_size),
            ("sigma", used.sigma != self.sigma),
            ("path", used.path != self.path),
        ] {
            if is_unused {
                notes.push(format!("the {name} has no effect on {op}."));
            }
        }
        notes
    }
}
