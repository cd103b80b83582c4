//! `gaussian-SIZE[-rgb][-TYPE]-sSIGMA`

use matchlight_core::pixels::Layout;
use matchlight_gpu::Gpu;
use matchlight_ops::{filter, reference};

use super::{Case, Family, image_case, layout_of, noise, resident};
use crate::{FilterOp, FilterSettings, Result};

pub const FAMILY: Family = Family { names, prepare };

fn names() -> Vec<String> {
    ["4k-s2", "4k-s10", "4k-f32-s2", "4k-f32-s10"]
        .map(|kind| format!("gaussian-{kind}"))
        .into()
}

fn prepare(gpu: &Gpu, name: &str) -> Option<Result<Case>> {
    let words: Vec<_> = name.strip_prefix("gaussian-")?.split('-').collect();
    let sigma = words.last()?.strip_prefix('s')?.parse().ok()?;
    Some(case(gpu, name, layout_of(&words)?, sigma))
}

fn case(gpu: &Gpu, name: &str, layout: Layout, sigma: f64) -> Result<Case> {
    let pixels = noise(layout, 1)?;
    let image = resident(gpu, &pixels)?;
    let settings = FilterSettings {
        op: FilterOp::Gaussian,
        sigma,
        ..FilterSettings::default()
    };
    let (weights, reach) = reference::bell(sigma);
    let expected = move |x, y, channel| reference::weighted_sum(&pixels, &weights, reach, [x, y, channel]);
    let tolerance = 1e-5 * layout.sample.full_scale();
    Ok(image_case(
        name,
        move |job| job.gpu().clone().block_on(filter::record(job, &image, None, &settings)),
        expected,
        tolerance,
    ))
}
