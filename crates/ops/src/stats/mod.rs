//! Summaries of an image.

mod plots;
mod ruler;
mod windows;

use matchlight_core::Result;
use matchlight_gpu::{Buffer, Dispatch, GpuImage, Job};
#[cfg(feature = "testing")]
pub use plots::curves;
pub use plots::{Curves, histogram, profile};
pub use ruler::Ruler;
pub use windows::{Moments, Sampling, moments, moments_from_sums, request_moments};

/// The lowest and highest finite sample, alpha aside.
pub async fn range(job: &mut Job, image: &GpuImage) -> Result<Option<[f32; 2]>> {
    let keys = record_range(job, image, true)?;
    Ok(decode_range(job.read(&keys, 1).await?[0]))
}

/// Finds the lowest and highest finite sample, and leaves them on the GPU for [`decode_range`] or a shader.
pub fn record_range(job: &mut Job, image: &GpuImage, skips_alpha: bool) -> Result<Buffer> {
    const ROWS_PER_THREAD: u32 = 4;
    let layout = image.layout();
    let range = job.zeroed_buffer(8)?;
    // A sample is alpha when `index & bits == place`, which (0, 1) makes impossible.
    let (bits, place) = if skips_alpha && layout.has_alpha() {
        (layout.channels - 1, layout.channels - 1)
    } else {
        (0, 1)
    };
    for chunk in image.chunks() {
        let height = chunk.rows.len() as u32;
        job.dispatch(
            Dispatch::new("range", "stats/range.wgsl")
                .define("sample", layout.sample)
                .define("rows", ROWS_PER_THREAD)
                .param("row_samples", layout.width * layout.channels)
                .param("height", height)
                .param("pitch", image.pitch() / 4)
                .param("alpha_bits", bits)
                .param("alpha_place", place)
                .bind("source", &chunk.buffer)
                .bind("range", &range)
                .cover(
                    [layout.row_bytes().div_ceil(16) as u32, height],
                    [32, 8 * ROWS_PER_THREAD],
                )
                .work(6 * layout.row_bytes() as u64 * u64::from(height)),
        );
    }
    Ok(range)
}

/// An unsigned integer that sorts as the float does.
pub fn order_key(value: f32) -> u32 {
    value.to_bits() ^ ((value.to_bits() as i32 >> 31) as u32 | 1 << 31)
}

pub fn from_order_key(key: u32) -> f32 {
    f32::from_bits(key ^ ((!key as i32 >> 31) as u32 | 1 << 31))
}

/// The lowest and highest values, or `None` if no sample is finite.
pub fn decode_range([inverted_low, high]: [u32; 2]) -> Option<[f32; 2]> {
    (high != 0).then(|| [from_order_key(!inverted_low), from_order_key(high)])
}
