//! Compares a few scores of a map with sums on the host. It is after a broken driver, and so lets rounding pass.

use matchlight_core::{Rect, Result};
use matchlight_gpu::{GpuImage, Job};

use crate::matching::prepare::Problem;
use crate::{copy, reference};

const TOLERANCE: f64 = 0.01;
const MOST_WINDOWS: u64 = 8;
/// The most samples in all windows together, unless one window has more.
const MOST_SAMPLES: u64 = 200_000;
/// Below this share of the samples' size, f32 itself blurs their deviation.
const FAINTEST: f64 = 1e-4;
/// Sums of squares beyond these leave f32.
const MAGNITUDES: std::ops::Range<f64> = 1e-12..1e12;

/// Says where `map` is wrong, if it is. Windows with a deviation of `faintest` or less are not judged.
pub async fn mismatch(job: &mut Job, problem: &Problem, map: &GpuImage, faintest: f64) -> Result<Option<String>> {
    let template = problem.template.download(job).await?;
    let weights = problem.mask.as_ref().map(|mask| &mask.host);
    let mut random = fastrand::Rng::with_seed(1);
    let count = (MOST_SAMPLES / (template.layout().pixels() * u64::from(template.channels()))).clamp(1, MOST_WINDOWS);
    for _ in 0..count {
        let [x, y] = map.layout().size().map(|side| random.u32(..side));
        let under = copy::download_part(
            job,
            &problem.scene,
            Rect::new(x, y, template.width(), template.height()),
        )
        .await?;
        let window = reference::window(&under, [0, 0], &template, weights, problem.method);
        let is_clear = |side: usize| {
            MAGNITUDES.contains(&window.magnitudes[side])
                && window.deviations[side] > FAINTEST * window.magnitudes[side]
        };
        if !(is_clear(0) && is_clear(1) && window.deviations[0] > faintest) {
            continue;
        }
        let in_map = copy::download_part(job, map, Rect::new(x, y, 1, 1))
            .await?
            .value(0, 0, 0);
        let expected = if problem.either_polarity {
            window.score.abs()
        } else {
            window.score
        };
        if in_map.is_nan() || (in_map - expected).abs() > TOLERANCE * window.scale {
            return Ok(Some(format!("a match scored {in_map} for {expected} at {x},{y}.")));
        }
    }
    Ok(None)
}
