//! How values become colours.

use matchlight_core::Method;
use strum::{Display, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum ColourMap {
    Grey,
    Viridis,
    Magma,
    #[strum(serialize = "blue to red")]
    Diverging,
}

impl ColourMap {
    pub fn colour(self, share: f64) -> [u8; 3] {
        match self {
            Self::Grey => [(share * 255.0).round() as u8; 3],
            Self::Viridis => colorous::VIRIDIS.eval_continuous(share).into_array(),
            Self::Magma => colorous::MAGMA.eval_continuous(share).into_array(),
            Self::Diverging => colorous::RED_BLUE.eval_continuous(1.0 - share).into_array(),
        }
    }

    pub(super) fn table(self) -> Vec<[u8; 4]> {
        (0..=255)
            .map(|step| self.colour(f64::from(step) / 255.0))
            .map(|[r, g, b]| [r, g, b, 255])
            .collect()
    }
}

/// What a screen pixel shows of the many that it covers. An extreme keeps a one-pixel peak visible.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduction {
    Mean,
    Highest,
    Lowest,
}

impl Reduction {
    /// The reduction for scores by that method, or else for a picture.
    pub fn of(method: Option<Method>) -> Self {
        method.map_or(Self::Mean, |method| {
            if method.lowest_is_best() {
                Self::Lowest
            } else {
                Self::Highest
            }
        })
    }

    /// The factor that makes the extreme the highest value.
    pub(super) fn sense(self) -> f32 {
        if self == Self::Lowest { -1.0 } else { 1.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Style {
    /// The colour map for one channel. Colour pictures keep their own.
    pub colours: ColourMap,
    /// The values at the two ends of the colours. Without them, the image's own range.
    pub range: Option<[f32; 2]>,
    pub channel: Option<u32>,
    pub reduction: Reduction,
    /// The alpha of an opaque pixel, or 0 if alpha is not shown.
    pub opaque: f32,
}

impl Style {
    pub const GREY: Self = Self {
        colours: ColourMap::Grey,
        range: None,
        channel: None,
        reduction: Reduction::Mean,
        opaque: 0.0,
    };

    /// The range to show for an image whose finite values span `own`.
    pub fn fitted(&self, values: Option<[f32; 2]>) -> [f32; 2] {
        let [low, high] = values.unwrap_or([0.0, 1.0]);
        match self.reduction {
            // The best score is always the brightest.
            Reduction::Lowest => [high, low],
            _ if self.colours == ColourMap::Diverging => [-high.max(-low), high.max(-low)],
            _ if low == high => [low.min(0.0), high.max(f32::from(low == 0.0))],
            _ => [low, high],
        }
    }
}
