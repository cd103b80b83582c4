//! A template beside what was found, so that a score explains itself.

use glam::DVec2;
use matchlight_core::pixels::LUMA;
use matchlight_core::{Image, Match, Method, Rect, Result};
use matchlight_gpu::{GpuImage, Job};

use super::ColourMap;
use crate::copy;

pub const COMPARED_SIDE: u32 = 128;

fn luma(image: &Image, at: DVec2) -> f64 {
    let layout = image.layout();
    if at.min_element() < 0.0 || !layout.bounds().contains(at.x as u32, at.y as u32) {
        return f64::NAN;
    }
    let weights: &[f64] = if layout.channels > 2 { &LUMA } else { &[1.0] };
    (0..)
        .zip(weights)
        .map(|(channel, weight)| weight * image.value(at.x as u32, at.y as u32, channel))
        .sum::<f64>()
        / layout.sample.full_scale()
}

/// The mean and the deviation of the finite values.
fn moments(values: &[f64]) -> [f64; 2] {
    let finite: Vec<_> = values.iter().filter(|value| value.is_finite()).collect();
    let mean = finite.iter().copied().sum::<f64>() / finite.len() as f64;
    [
        mean,
        (finite.iter().map(|&value| (value - mean).powi(2)).sum::<f64>() / finite.len() as f64)
            .sqrt()
            .max(1e-30),
    ]
}

/// The template, the patch turned upright, and the patch less the template, as square RGBA pictures of their luma.
/// The difference leaves out brightness and contrast if the method does.
pub async fn compare(
    job: &mut Job,
    scene: &GpuImage,
    template: &GpuImage,
    found: &Match,
    method: Method,
) -> Result<[Vec<[u8; 4]>; 3]> {
    let around = Rect::new(
        (found.x - 1).max(0) as u32,
        (found.y - 1).max(0) as u32,
        found.width + 2,
        found.height + 2,
    );
    let around = around
        .intersection(scene.layout().bounds())
        .unwrap_or(Rect::new(0, 0, 1, 1));
    let (part, template) = (
        copy::download_part(job, scene, around).await?,
        template.download(job).await?,
    );
    let size = DVec2::new(template.width().into(), template.height().into());
    let centre = DVec2::new(
        found.center_x + 0.5 - f64::from(around.x),
        found.center_y + 0.5 - f64::from(around.y),
    );
    let turn = DVec2::from_angle(-found.angle.to_radians()) * found.scale;
    let flip = DVec2::new(if found.mirrored { -1.0 } else { 1.0 }, 1.0);
    let offset = |index: u32| {
        ((DVec2::new((index % COMPARED_SIDE).into(), (index / COMPARED_SIDE).into()) + 0.5) / f64::from(COMPARED_SIDE)
            - 0.5)
            * size.max_element()
    };
    let cells = || (0..COMPARED_SIDE.pow(2)).map(|index| (offset(index) + size / 2.0).floor() + 0.5);
    let wanted: Vec<_> = cells().map(|cell| luma(&template, cell)).collect();
    let seen: Vec<_> = cells()
        .zip(&wanted)
        .map(|(cell, wanted)| {
            if wanted.is_nan() {
                f64::NAN
            } else {
                luma(&part, centre + turn.rotate(flip * (cell - size / 2.0)))
            }
        })
        .collect();
    let ([mean, deviation], of_seen) = (moments(&wanted), moments(&seen));
    let [seen_mean, seen_deviation] = if method.is_centred() {
        of_seen
    } else {
        [mean, deviation]
    };
    let paint = |colours: ColourMap, deviations: f64| {
        let [r, g, b] = colours.colour((0.5 + deviations / 5.0).clamp(0.0, 1.0));
        if deviations.is_nan() { [0; 4] } else { [r, g, b, 255] }
    };
    let pairs = || {
        wanted
            .iter()
            .zip(&seen)
            .map(|(wanted, seen)| [(wanted - mean) / deviation, (seen - seen_mean) / seen_deviation])
    };
    Ok([
        pairs().map(|[wanted, _]| paint(ColourMap::Grey, wanted)).collect(),
        pairs().map(|[_, seen]| paint(ColourMap::Grey, seen)).collect(),
        pairs()
            .map(|[wanted, seen]| paint(ColourMap::Diverging, seen - wanted))
            .collect(),
    ])
}
