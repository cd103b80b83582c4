//! Linear filters as plain sums over two dimensions.

use matchlight::{Border, FilterOp, Image};

use super::rank::source_index;

/// Offsets from the result's pixel, each with its weight.
pub type Taps = Vec<(i64, i64, f64)>;

pub fn correlate(source: &Image, taps: &Taps, border: Border, [x, y, channel]: [u32; 3]) -> f64 {
    let term = |&(dx, dy, weight): &(i64, i64, f64)| {
        let column = source_index(i64::from(x) + dx, source.width().into(), border);
        match (
            column.zip(source_index(i64::from(y) + dy, source.height().into(), border)),
            border,
        ) {
            (Some((x, y)), _) => weight * source.value(x, y, channel),
            (None, Border::Constant(value)) => weight * value,
            _ => unreachable!(),
        }
    };
    taps.iter().filter(|(_, _, weight)| *weight != 0.0).map(term).sum()
}

pub fn taps_of(weights: &Image) -> Taps {
    let cells = (0..weights.height()).flat_map(|y| (0..weights.width()).map(move |x| (x, y)));
    let offset = |at: u32, side: u32| i64::from(at) - i64::from(side / 2);
    cells
        .map(|(x, y)| {
            (
                offset(x, weights.width()),
                offset(y, weights.height()),
                weights.value(x, y, 0),
            )
        })
        .collect()
}

/// One set of taps, or for edges the two whose sums are the parts of the gradient.
pub fn gaussian_taps(op: FilterOp, sigma: f64) -> Vec<Taps> {
    let (reach, variance) = ((4.0 * sigma + 0.5) as i64, sigma * sigma);
    let cells = || (-reach..=reach).flat_map(|dy| (-reach..=reach).map(move |dx| (dx, dy)));
    let bell = |(dx, dy): (i64, i64)| (-(dx * dx + dy * dy) as f64 / (2.0 * variance)).exp();
    let total: f64 = cells().map(bell).sum();
    let times = |factor: &dyn Fn(f64, f64) -> f64| {
        cells()
            .map(|(dx, dy)| (dx, dy, factor(dx as f64, dy as f64) * bell((dx, dy)) / total))
            .collect()
    };
    match op {
        FilterOp::Edges => vec![times(&|x, _| x / variance), times(&|_, y| y / variance)],
        FilterOp::Laplace => vec![times(&|x, y| ((x * x + y * y) / variance - 2.0) / variance)],
        _ => vec![times(&|_, _| 1.0)],
    }
}
