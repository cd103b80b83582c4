//! A picture's luma, blurred, at halving resolutions. A level's pixel `i` lies at `2i` in the one before.

use glam::DVec2;
use matchlight_core::{Match, Result, SampleType};
use matchlight_gpu::{GpuImage, Job};

use crate::stats::{self, Sampling};
use crate::warp::{Outside, Transform, warp};
use crate::{FilterOp, FilterSettings, copy, linear};

/// The blur takes out what interpolation cannot shift exactly, and most of the noise.
const SIGMA: f64 = 1.0;
/// Within this of the rim, the blur has made pixels up.
pub const RIM: u32 = 3;

pub struct Level {
    pub image: GpuImage,
    /// The offset and gain that give it a mean of 0 and a deviation of 1, so that sums of products keep their digits.
    pub scaling: [f32; 2],
}

pub async fn levels(job: &mut Job, image: &GpuImage, count: usize) -> Result<Vec<Level>> {
    let blur = FilterSettings {
        op: FilterOp::Gaussian,
        sigma: SIGMA,
        ..FilterSettings::default()
    };
    let mut images = Vec::<GpuImage>::new();
    for _ in 0..count {
        let sharp = match images.last() {
            Some(finer) => {
                let halving = Transform {
                    turn: 2.0 * DVec2::X,
                    offset: DVec2::ZERO,
                };
                warp(
                    job,
                    finer,
                    halving,
                    finer.layout().size().map(|side| side.div_ceil(2)),
                    Outside::Zero,
                )?
            }
            None => copy::convert(job, image, 1, SampleType::F32, 1.0)?,
        };
        images.push(linear::filter(job, &sharp, None, &blur)?.0);
    }
    let whole = [Match::upright([0, 0], images[0].layout().size(), [0.0; 2], 0.0)];
    let moments = stats::moments(job, &images[0], &whole, Sampling::Sparse).await?[0][0];
    let gain = Some(moments.variance().sqrt().recip() as f32).filter(|gain| gain.is_finite());
    let scaling = [moments.mean().unwrap_or(0.0) as f32, gain.unwrap_or(1.0)];
    Ok(images.into_iter().map(|image| Level { image, scaling }).collect())
}
