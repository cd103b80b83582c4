//! Compares a few results of a filter with a sort on the host.

use matchlight_core::{Rect, Result};
use matchlight_gpu::{GpuImage, Job};

use super::footprint::Footprint;
use crate::{copy, reference};

/// The most samples that are sorted for one channel, unless a single pixel takes more.
const MOST_SAMPLES: u32 = 50_000;

/// Says where a patch in the middle of `result` is wrong, if it is.
pub async fn mismatch(
    job: &mut Job,
    [source, result]: [&GpuImage; 2],
    footprint: &Footprint,
    rank: u32,
) -> Result<Option<String>> {
    let (layout, reach) = (source.layout(), footprint.reach());
    let inner = [0, 1].map(|axis| layout.size()[axis].saturating_sub(2 * reach[axis]));
    if inner.contains(&0) {
        return Ok(None);
    }
    let [width, height] = inner.map(|side| side.min((MOST_SAMPLES / footprint.count()).isqrt().clamp(1, 20)));
    let patch = Rect::new((layout.width - width) / 2, (layout.height - height) / 2, width, height);
    let under = Rect::new(
        patch.x - reach[0],
        patch.y - reach[1],
        width + 2 * reach[0],
        height + 2 * reach[1],
    );
    let (given, found) = (
        copy::download_part(job, source, under).await?,
        copy::download_part(job, result, patch).await?,
    );
    let offsets: Vec<_> = reference::offsets(reach)
        .filter(|&[dx, dy]| footprint.covers(dx, dy))
        .collect();
    Ok(found.places().find_map(|[x, y, channel]| {
        let samples = reference::around(&given, &offsets, [x + reach[0], y + reach[1], channel]);
        let (filtered, expected) = (found.value(x, y, channel), reference::ranked(samples, rank as usize));
        let is_right = filtered == expected || (filtered.is_nan() && expected.is_nan());
        (!is_right).then(|| {
            format!(
                "a filter gave {filtered} for {expected} at {},{}.",
                patch.x + x,
                patch.y + y
            )
        })
    }))
}
