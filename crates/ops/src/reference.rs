//! Plain f64 definitions, against which kernels are checked on the user's own machine.

use glam::DVec2;
use matchlight_core::pixels::Layout;
use matchlight_core::{Image, Method, Result, SampleType};

use super::warp::Transform;

pub struct Window {
    pub score: f64,
    /// What errors in the score are measured against.
    pub scale: f64,
    /// The deviations of the scene's samples, and then the template's.
    pub deviations: [f64; 2],
    /// The root mean squares of the same samples.
    pub magnitudes: [f64; 2],
}

/// The window of `scene` whose corner is at `[left, top]`. `weights` has one channel, or one for each.
pub fn window(
    scene: &Image,
    [left, top]: [u32; 2],
    template: &Image,
    weights: Option<&Image>,
    method: Method,
) -> Window {
    let (mut product, mut difference, mut all_weight) = (0.0, 0.0, 0.0);
    let (mut spreads, mut squares) = ([0.0; 2], [0.0; 2]);
    for channel in 0..template.channels() {
        let cell = |(x, y)| {
            let weight = weights.map_or(1.0, |weights| weights.value(x, y, channel % weights.channels()));
            (weight != 0.0).then(|| {
                (
                    weight,
                    [scene.value(left + x, top + y, channel), template.value(x, y, channel)],
                )
            })
        };
        let places = (0..template.height()).flat_map(|y| (0..template.width()).map(move |x| (x, y)));
        let cells: Vec<_> = places.filter_map(cell).collect();
        let total: f64 = cells.iter().map(|(weight, _)| weight).sum();
        let means = [0, 1].map(|side| cells.iter().map(|(weight, pair)| weight * pair[side]).sum::<f64>() / total);
        for (weight, pair) in cells {
            let centred = [0, 1].map(|side| weight * (pair[side] - means[side]));
            let plain = pair.map(|sample| weight * sample);
            let [of_window, other] = if method.is_centred() { centred } else { plain };
            product += of_window * other;
            difference += (of_window - other).powi(2);
            all_weight += weight * weight;
            for side in 0..2 {
                spreads[side] += centred[side].powi(2);
                squares[side] += plain[side].powi(2);
            }
        }
    }
    let [of_window, other] = if method.is_centred() { spreads } else { squares };
    let norm = (of_window * other).sqrt();
    let (score, scale) = match (method.lowest_is_best(), method.is_normalised()) {
        (true, true) => ((difference / norm).min(1.0), 1.0),
        (true, false) => (difference, of_window + other),
        (false, true) => (product / norm, 1.0),
        (false, false) => (product, norm),
    };
    let root_mean = |sum: f64| (sum / all_weight).sqrt();
    Window {
        score,
        scale,
        deviations: spreads.map(root_mean),
        magnitudes: squares.map(root_mean),
    }
}

/// The samples at `offsets` from a pixel. Beyond the edge, the edge repeats.
pub fn around(image: &Image, offsets: &[[i32; 2]], [x, y, channel]: [u32; 3]) -> Vec<f64> {
    let within = |at: u32, offset: i32, length: u32| at.saturating_add_signed(offset).min(length - 1);
    let sample =
        |&[dx, dy]: &[i32; 2]| image.value(within(x, dx, image.width()), within(y, dy, image.height()), channel);
    offsets.iter().map(sample).collect()
}

/// The sample of this `rank`, where NaN is the highest.
pub fn ranked(mut samples: Vec<f64>, rank: usize) -> f64 {
    let order = |a: &f64, b: &f64| a.partial_cmp(b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()));
    *samples.select_nth_unstable_by(rank, order).1
}

/// Every offset within `reach` on each axis.
pub fn offsets([across, down]: [u32; 2]) -> impl Iterator<Item = [i32; 2]> {
    let span = |reach: u32| -(reach as i32)..=reach as i32;
    span(down).flat_map(move |dy| span(across).map(move |dx| [dx, dy]))
}

/// A Gaussian's weights at each of the [`offsets`] within four sigmas, and that reach.
pub fn bell(sigma: f64) -> (Vec<f64>, [u32; 2]) {
    let reach = [(4.0 * sigma).round() as u32; 2];
    let height = |[dx, dy]: [i32; 2]| (-f64::from(dx * dx + dy * dy) / (2.0 * sigma * sigma)).exp();
    let total: f64 = offsets(reach).map(height).sum();
    (offsets(reach).map(|offset| height(offset) / total).collect(), reach)
}

pub fn weighted_sum(image: &Image, weights: &[f64], reach: [u32; 2], place: [u32; 3]) -> f64 {
    let samples = around(image, &offsets(reach).collect::<Vec<_>>(), place);
    samples
        .iter()
        .zip(weights)
        .map(|(sample, weight)| sample * weight)
        .sum()
}

/// Seeded and uniform over the type's full scale.
pub fn noise(layout: Layout, seed: u64) -> Result<Image> {
    let mut random = fastrand::Rng::with_seed(seed);
    Image::from_fn(layout, |_, _, _| random.f64() * layout.sample.full_scale())
}

/// Waves of many lengths and directions, as u8. Each pixel shows the place that `view` takes it to.
pub fn ripples(size: [u32; 2], view: Transform) -> Result<Image> {
    let waves: Vec<_> = (0..16)
        .map(|k| DVec2::from_angle(2.4 * f64::from(k)) * 0.8 * 0.78_f64.powi(k))
        .collect();
    Image::from_fn(Layout::of(size, 1, SampleType::U8), |x, y, _| {
        let at = view.apply(DVec2::new(x.into(), y.into()));
        128.0
            + 7.9
                * (0..)
                    .zip(&waves)
                    .map(|(k, wave)| (wave.dot(at) + f64::from(k * k)).sin())
                    .sum::<f64>()
    })
}
