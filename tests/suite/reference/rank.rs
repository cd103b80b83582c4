//! Rank filters by sorting.

use matchlight::{Border, Image};

use crate::support::{image, shape};

/// Walks one step at a time, turning round at the edges as the border says.
pub fn source_index(mut index: i64, length: i64, border: Border) -> Option<u32> {
    while !(0..length).contains(&index) {
        index = match border {
            Border::Replicate => index.clamp(0, length - 1),
            Border::Reflect => {
                if index < 0 {
                    -1 - index
                } else {
                    2 * length - 1 - index
                }
            }
            Border::Mirror if length == 1 => 0,
            Border::Mirror => {
                if index < 0 {
                    -index
                } else {
                    2 * length - 2 - index
                }
            }
            Border::Wrap => index - index.signum() * length,
            _ => return None,
        };
    }
    Some(index as u32)
}

/// The sample of this rank under the footprint's offsets, at one place.
pub fn at(source: &Image, offsets: &[(i64, i64)], rank: usize, border: Border, [x, y, channel]: [u32; 3]) -> f64 {
    let sample = |&(dx, dy): &(i64, i64)| {
        let column = source_index(i64::from(x) + dx, source.width().into(), border);
        match (
            column.zip(source_index(i64::from(y) + dy, source.height().into(), border)),
            border,
        ) {
            (Some((x, y)), _) => source.value(x, y, channel),
            (None, Border::Constant(value)) => value,
            _ => unreachable!(),
        }
    };
    let mut samples: Vec<_> = offsets
        .iter()
        .map(sample)
        .map(|value| if value.is_nan() { f64::NAN } else { value })
        .collect();
    samples.sort_unstable_by(f64::total_cmp);
    samples[rank]
}

pub fn filter(source: &Image, offsets: &[(i64, i64)], rank: usize, border: Border) -> Image {
    image(source.sample_type(), shape(source), |x, y, channel| {
        at(source, offsets, rank, border, [x, y, channel])
    })
}
