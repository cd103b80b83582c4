//! The kinds of score.

use strum::{Display, IntoStaticStr, VariantArray};

use crate::choice::read_by_name;

/// The correlation coefficient that a match needs unless the user says otherwise.
pub const USUAL_THRESHOLD: f32 = 0.8;

/// How a window is compared with the template. The first six are OpenCV's, in its order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// The sum of squared differences. Lowest is best.
    Sqdiff,
    /// The same over both norms, from 0 to 1. Lowest is best.
    SqdiffNormed,
    /// The sum of products.
    Ccorr,
    /// The same over both norms, which ignores gain.
    CcorrNormed,
    /// The sum of products about the means, which ignores brightness.
    Ccoeff,
    /// The correlation coefficient, from −1 to 1, which ignores brightness and contrast.
    #[default]
    CcoeffNormed,
    /// The share of the template's outline that lies on edges of the scene, from 0 to 1. It finds parts that are partly
    /// covered or differently lit.
    Shape,
    /// How likely each thing that a pretrained network outlines is to be of the examples' kind, from 0 to 1. The
    /// network is fetched on first use.
    Objects,
}

read_by_name!(Method);

impl Method {
    /// The methods that compare whole windows.
    #[doc(hidden)]
    pub const OF_OPENCV: [Self; 6] = [
        Self::Sqdiff,
        Self::SqdiffNormed,
        Self::Ccorr,
        Self::CcorrNormed,
        Self::Ccoeff,
        Self::CcoeffNormed,
    ];

    /// The score that a match needs unless the user says otherwise.
    #[doc(hidden)]
    pub fn usual_threshold(self) -> Option<f32> {
        match self {
            Self::CcoeffNormed => Some(USUAL_THRESHOLD),
            Self::Shape | Self::Objects => Some(0.5),
            _ => None,
        }
    }

    /// Whether 0 means unlike and 1 alike, on any picture. Poses and tracks are judged only by such scores.
    #[doc(hidden)]
    pub fn has_own_scale(self) -> bool {
        self.usual_threshold().is_some()
    }

    #[doc(hidden)]
    pub fn lowest_is_best(self) -> bool {
        matches!(self, Self::Sqdiff | Self::SqdiffNormed)
    }

    #[doc(hidden)]
    pub fn is_normalised(self) -> bool {
        matches!(
            self,
            Self::SqdiffNormed | Self::CcorrNormed | Self::CcoeffNormed | Self::Shape | Self::Objects
        )
    }

    #[doc(hidden)]
    pub fn is_centred(self) -> bool {
        matches!(self, Self::Ccoeff | Self::CcoeffNormed | Self::Shape)
    }

    /// Turns a score into a number where higher is better, and back.
    #[doc(hidden)]
    pub fn merit(self, score: f32) -> f32 {
        if self.lowest_is_best() { -score } else { score }
    }

    #[doc(hidden)]
    pub fn reaches(self, score: f32, threshold: f32) -> bool {
        self.merit(score) >= self.merit(threshold)
    }

    /// The worst that `score` can look in a map whose scores are off by up to `tolerance`.
    #[doc(hidden)]
    pub fn loosened(self, score: f32, tolerance: f32) -> f32 {
        self.merit(self.merit(score) - tolerance - 1e-5 * score.abs())
    }
}
