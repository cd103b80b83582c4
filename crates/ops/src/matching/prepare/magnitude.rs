//! Brings floats of any magnitude to one whose squares and their products f32 can hold.

use std::ops::RangeInclusive;

use matchlight_core::{Image, Result, SampleType};
use matchlight_gpu::{GpuImage, Job};

use crate::{copy, stats};

const USUAL: RangeInclusive<f64> = 1e-6..=1e7;
const BEARABLE: RangeInclusive<f64> = 1e-8..=1e9;
/// The samples that a first look takes, and a thorough one.
const SAMPLES: [usize; 2] = [64, 1 << 20];

/// The size of a float image's typical sample, roughly, or 1 if it has none.
pub async fn of(job: &mut Job, image: &GpuImage) -> Result<f64> {
    if !image.layout().sample.is_float() {
        return Ok(1.0);
    }
    let first_look = match image.host() {
        Some(pixels) => typical(pixels, SAMPLES[0]),
        None => stats::range(job, image).await?.map(|[low, high]| high.max(-low).into()),
    };
    Ok(match first_look.filter(|magnitude| USUAL.contains(magnitude)) {
        Some(magnitude) => magnitude,
        None => typical(&image.download(job).await?, SAMPLES[1]).unwrap_or(1.0),
    })
}

/// The power of two that brings a magnitude to about 1, or 1 if it is a usual one.
pub fn gain_for(magnitude: f64) -> f64 {
    if USUAL.contains(&magnitude) {
        1.0
    } else {
        (-magnitude.log2().round()).clamp(-126.0, 126.0).exp2()
    }
}

/// A template takes its scene's gain if that suits it, since a shape's edges are judged by the template's contrast.
pub fn gain_beside(magnitude: f64, scene_gain: f64) -> f64 {
    if BEARABLE.contains(&(magnitude * scene_gain)) {
        scene_gain
    } else {
        gain_for(magnitude)
    }
}

/// The image times a gain, as f32 unless the gain is 1.
pub fn amplified(job: &mut Job, image: &GpuImage, gain: f64) -> Result<GpuImage> {
    if gain == 1.0 {
        return Ok(image.clone());
    }
    copy::convert(job, image, image.layout().channels, SampleType::F32, gain)
}

/// The median size of the samples that are not 0, so that a mark for missing data does not count.
fn typical(image: &Image, samples: usize) -> Option<f64> {
    let (layout, mut random) = (image.layout(), fastrand::Rng::with_seed(1));
    let sample = |_| {
        let (x, y) = (random.u32(..layout.width), random.u32(..layout.height));
        image.value(x, y, random.u32(..layout.colour_channels())).abs()
    };
    let count = samples.min(4 * layout.pixels() as usize);
    let mut sizes: Vec<_> = (0..count).map(sample).filter(|size| size.is_normal()).collect();
    let middle = sizes.len().checked_sub(1)? / 2;
    Some(*sizes.select_nth_unstable_by(middle, f64::total_cmp).1)
}
