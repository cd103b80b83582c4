//! The values between which nearly all of a picture lies, so that a dim one can be shown with its full contrast.

use matchlight_core::{Image, SampleType};

/// About so many pixels are looked at.
const SAMPLED: u64 = 1 << 16;
/// This share of them may be black, and as many white. So a hot pixel does not matter.
const CLIPPED: f64 = 0.0005;
/// A picture is dim if nearly all of it is darker than this share of white.
const DIM: f32 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Levels {
    pub range: [f32; 2],
    /// Whether it is dark on the scale that it would be shown with otherwise.
    pub is_dim: bool,
}

impl Levels {
    /// `None` if the picture is nearly all one value.
    pub fn of(image: &Image) -> Option<Self> {
        let layout = image.layout();
        let step = layout.pixels().div_ceil(SAMPLED).isqrt() as usize;
        let places = (0..layout.height)
            .step_by(step)
            .flat_map(|y| (0..layout.width).step_by(step).map(move |x| (x, y)));
        let samples = places
            .flat_map(|(x, y)| (0..layout.colour_channels()).map(move |channel| image.value(x, y, channel) as f32));
        let mut samples: Vec<_> = samples.filter(|value| value.is_finite()).collect();
        let last = samples.len().checked_sub(1)?;
        let clipped = (CLIPPED * last as f64) as usize;
        let [low, high] = [clipped, last - clipped].map(|rank| *samples.select_nth_unstable_by(rank, f32::total_cmp).1);
        let (black, white) = if layout.sample == SampleType::U8 {
            (0.0, 255.0)
        } else {
            image.range()?
        };
        (high > low).then_some(Self {
            range: [low, high],
            is_dim: high - (black as f32) < DIM * (white - black) as f32,
        })
    }
}
