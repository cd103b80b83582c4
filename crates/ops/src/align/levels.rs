//! A grey picture, blurred, at halving resolutions. A level's pixel `i` lies at `2i` in the one before.

use std::cell::OnceCell;
use std::sync::Arc;

use glam::DVec2;
use matchlight_core::background::in_background;
use matchlight_core::{Match, Result};
use matchlight_gpu::{GpuImage, Job};

use super::slopes::Slopes;
use crate::stats::{self, Sampling};
use crate::warp::{Outside, Transform, warp};
use crate::{FilterOp, FilterSettings, linear};

/// The blur takes out what interpolation cannot shift exactly, and most of the noise.
const SIGMA: f64 = 1.0;
/// Within this of the rim, the blur has made pixels up.
pub const RIM: u32 = 3;

pub struct Level {
    pub image: GpuImage,
    /// The offset and gain that give it a mean of 0 and a deviation of 1, so that sums of products keep their digits.
    pub scaling: [f32; 2],
    slopes: OnceCell<Arc<Slopes>>,
}

impl Level {
    pub fn new(image: GpuImage, scaling: [f32; 2]) -> Self {
        Self {
            image,
            scaling,
            slopes: OnceCell::new(),
        }
    }

    /// Its slopes on the host, which are read back once.
    pub async fn slopes(&self, job: &mut Job) -> Result<Arc<Slopes>> {
        if let Some(slopes) = self.slopes.get() {
            return Ok(Arc::clone(slopes));
        }
        let (pixels, gain) = (self.image.download(job).await?, self.scaling[1]);
        let slopes = in_background(move || Ok(Arc::new(Slopes::of(&pixels, gain)))).await?;
        Ok(Arc::clone(self.slopes.get_or_init(|| slopes)))
    }
}

/// The finest level comes first.
pub struct Pyramid(pub Vec<Level>);

impl Pyramid {
    pub async fn new(job: &mut Job, grey: &GpuImage, count: usize) -> Result<Self> {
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
                    let size = finer.layout().size().map(|side| side.div_ceil(2));
                    warp(job, finer, halving, size, Outside::Zero)?
                }
                None => grey.clone(),
            };
            images.push(linear::filter(job, &sharp, None, &blur)?.0);
        }
        let whole = [Match::upright([0, 0], images[0].layout().size(), [0.0; 2], 0.0)];
        let moments = stats::moments(job, &images[0], &whole, Sampling::Sparse).await?[0][0];
        let gain = Some(moments.variance().sqrt().recip() as f32).filter(|gain| gain.is_finite());
        let scaling = [moments.mean().unwrap_or(0.0) as f32, gain.unwrap_or(1.0)];
        Ok(Self(
            images.into_iter().map(|image| Level::new(image, scaling)).collect(),
        ))
    }

    /// The number of the coarsest level.
    pub fn top(&self) -> usize {
        self.0.len() - 1
    }

    pub fn size(&self) -> [u32; 2] {
        self.0[0].image.layout().size()
    }

    pub fn bytes(&self) -> u64 {
        self.0.iter().map(|level| level.image.bytes()).sum()
    }
}
