//! Crops and conversions on the GPU.

use matchlight_core::pixels::Layout;
use matchlight_core::{Image, Rect, Result, SampleType};
use matchlight_gpu::{Dispatch, GpuImage, Job};

/// The host copies this many bytes in less time than a round trip takes.
const QUICKLY_COPIED: usize = 1 << 20;

pub fn crop(job: &mut Job, source: &GpuImage, rect: Rect) -> Result<GpuImage> {
    rect.check_inside(source.layout(), "box")?;
    if rect == source.layout().bounds() {
        return Ok(source.clone());
    }
    let first_byte = rect.x * source.layout().pixel_bytes();
    let kernel = Dispatch::new("crop", "copy/crop.wgsl").param("shift", first_byte % 4 * 8);
    map_words(
        job,
        &kernel,
        source,
        [first_byte / 4, rect.y],
        source.layout().resized(rect.size()),
    )
}

/// A crop that the host will want to read too. A small one is cut there as well, which spares a round trip.
pub fn crop_for_both(job: &mut Job, source: &GpuImage, rect: Rect) -> Result<GpuImage> {
    let part = crop(job, source, rect)?;
    Ok(
        match source.host().filter(|_| part.layout().bytes() <= QUICKLY_COPIED) {
            Some(host) => part.with_host(host.crop(rect)?),
            None => part,
        },
    )
}

/// Reads back no more than `rect`, and nothing if the host has the pixels.
pub async fn download_part(job: &mut Job, source: &GpuImage, rect: Rect) -> Result<Image> {
    match source.host() {
        Some(host) => host.crop(rect),
        None => crop(job, source, rect)?.download(job).await,
    }
}

/// Keeps the first `channels` channels, or turns colour into luma if there is no room for it, and multiplies by `gain`.
/// `sample` is u8, u16 or f32, and an integer type must hold the result.
pub fn convert(job: &mut Job, source: &GpuImage, channels: u32, sample: SampleType, gain: f64) -> Result<GpuImage> {
    let from = source.layout();
    let to = Layout {
        channels,
        sample,
        ..from
    };
    if to == from && gain == 1.0 {
        return Ok(source.clone());
    }
    let kernel = Dispatch::new("convert", "copy/convert.wgsl")
        .define("source_type", from.sample)
        .define("source_channels", from.channels)
        .define("result_type", sample)
        .define("result_channels", channels)
        .define("luma", from.channels > 2 && channels <= 2)
        .define("averages", from.is_pair() && channels == 1)
        .param("gain", gain as f32);
    map_words(job, &kernel, source, [0, 0], to)
}

/// Runs a word-a-thread kernel over each pair of chunks that share rows.
fn map_words(
    job: &mut Job,
    kernel: &Dispatch,
    source: &GpuImage,
    [word, top]: [u32; 2],
    to: Layout,
) -> Result<GpuImage> {
    let result = GpuImage::new(job, to)?;
    for target in result.chunks() {
        for (chunk, rows) in source.chunks_over(top + target.rows.start..top + target.rows.end) {
            let size = [to.row_bytes().div_ceil(4) as u32, rows.len() as u32];
            job.dispatch(
                kernel
                    .clone()
                    .param("size", size)
                    .param("source_start", (rows.start - chunk.rows.start) * source.pitch() + word)
                    .param("source_pitch", source.pitch())
                    .param("result_start", (rows.start - top - target.rows.start) * result.pitch())
                    .param("result_pitch", result.pitch())
                    .bind("source", &chunk.buffer)
                    .bind("result", &target.buffer)
                    .cover(size, [64, 4])
                    .work(40 * u64::from(size[0]) * u64::from(size[1])),
            );
        }
    }
    Ok(result)
}
