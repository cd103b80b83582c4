//! Runs a filter kernel over an image: whole if it fits a binding, and otherwise in blocks gathered with their border.

mod border;

pub use border::Border;
use matchlight_core::pixels::Layout;
use matchlight_core::{Error, Rect, Result, SampleType};
use matchlight_gpu::{Buffer, Dispatch, GpuImage, Job};

use crate::sizes::{area, largest};

/// Kernels work in runs of up to this many pixels, which is also the padding of rows.
pub const ALIGNMENT: u32 = 16;

/// A rectangle of results, and a source in one buffer that holds or folds to all that they need.
pub struct Block {
    pub source: GpuImage,
    /// The source pixel under the first result. Its column is a multiple of the alignment.
    pub origin: [u32; 2],
    pub size: [u32; 2],
    pub border: Border,
    pub result: Buffer,
    /// Where the result starts, in words.
    pub result_start: u32,
    pub result_pitch: u32,
}

impl Block {
    pub fn layout(&self) -> Layout {
        self.source.layout().resized(self.size)
    }

    pub fn samples(&self) -> u64 {
        area(self.size) * u64::from(self.layout().channels)
    }

    pub fn bind_source(&self, dispatch: Dispatch) -> Dispatch {
        bind_source(dispatch, &self.source, self.border)
            .param("origin", self.origin)
            .bind("source", &self.source.chunks()[0].buffer)
    }

    pub fn bind_result(&self, dispatch: Dispatch) -> Dispatch {
        dispatch
            .param("block", self.size)
            .param("result_start", self.result_start)
            .param("result_pitch", self.result_pitch)
            .bind("result", &self.result)
    }
}

/// Adds what `keys.wgsl` and `border.wgsl` read.
pub fn bind_border(dispatch: Dispatch, sample: SampleType, border: Border) -> Dispatch {
    let value = border.value();
    let repeated = match sample.bytes() {
        _ if sample.is_float() => (value as f32).to_bits(),
        1 => u32::from(value as i64 as u8) * 0x0101_0101,
        2 => u32::from(value as i64 as u16) * 0x0001_0001,
        _ => value as i64 as u32,
    };
    dispatch
        .define("sample", sample)
        .define("border", border.kind())
        .param("constant", repeated)
}

fn bind_source(dispatch: Dispatch, source: &GpuImage, border: Border) -> Dispatch {
    bind_border(dispatch, source.layout().sample, border)
        .define("channels", source.layout().channels)
        .param("source_size", source.layout().size())
        .param("source_pitch", source.pitch())
}

/// Has `record` fill each block of an image of type `result_sample`.
pub fn filter(
    job: &mut Job,
    image: &GpuImage,
    result_sample: SampleType,
    reach: [u32; 2],
    border: Border,
    mut record: impl FnMut(&mut Job, &Block) -> Result<()>,
) -> Result<GpuImage> {
    let layout = image.layout();
    let result = GpuImage::new(
        job,
        Layout {
            sample: result_sample,
            ..layout
        },
    )?;
    let margin = [reach[0].next_multiple_of(ALIGNMENT), reach[1]];
    let budget = job.capabilities().binding_bytes;
    let size = largest(layout.size(), [ALIGNMENT, 1], |[width, height]| {
        let padded = area([
            width + 2 * margin[0] + 3 * ALIGNMENT,
            height + 2 * margin[1] + ALIGNMENT,
        ]);
        padded * u64::from(layout.pixel_bytes()) <= budget
            && area([width, height + 1]) * u64::from(4 * layout.channels) <= budget
    });
    for chunk in result.chunks() {
        for rect in Rect::new(0, chunk.rows.start, layout.width, chunk.rows.len() as u32).tiles(size) {
            let is_whole = rect == layout.bounds();
            let block = Block {
                source: if is_whole {
                    image.clone()
                } else {
                    gather(job, image, rect, margin, border)?
                },
                origin: if is_whole { [0, 0] } else { margin },
                size: rect.size(),
                border,
                result: chunk.buffer.clone(),
                result_start: (rect.y - chunk.rows.start) * result.pitch() + rect.x * result.layout().pixel_bytes() / 4,
                result_pitch: result.pitch(),
            };
            record(job, &block)?;
        }
    }
    Ok(result)
}

fn gather(job: &mut Job, image: &GpuImage, rect: Rect, margin: [u32; 2], border: Border) -> Result<GpuImage> {
    let layout = image
        .layout()
        .resized([rect.width + 2 * margin[0], rect.height + 2 * margin[1]]);
    let padded = GpuImage::new(job, layout)?;
    if padded.chunks().len() > 1 {
        return Err(Error::limit(
            "the filter reaches further than this adapter's buffers allow. Make it smaller.",
        ));
    }
    let corner = [rect.x as i32 - margin[0] as i32, rect.y as i32 - margin[1] as i32];
    let words = [layout.row_bytes().div_ceil(4) as u32, layout.height];
    // Any border but wrap folds a row to one nearer than the margin.
    let rows = rect.y.saturating_sub(margin[1] + 1)..rect.bottom() + margin[1] + 1;
    let wraps = border == Border::Wrap && (rows.start == 0 || rows.end > image.layout().height);
    for (chunk, _) in image.chunks_over(if wraps { 0..u32::MAX } else { rows }) {
        job.dispatch(
            bind_source(Dispatch::new("gather", "neighbourhood/pad.wgsl"), image, border)
                .param("corner", corner)
                .param("words", words)
                .param("chunk_rows", [chunk.rows.start, chunk.rows.end])
                .param("result_pitch", padded.pitch())
                .bind("source", &chunk.buffer)
                .bind("result", &padded.chunks()[0].buffer)
                .cover(words, [64, 4])
                .work(60 * area(words)),
        );
    }
    Ok(padded)
}
