//! Minima and maxima over a union of rectangles, each as columns and then rows.

use matchlight_core::Result;
use matchlight_gpu::{Dispatch, Job};

use super::footprint::Footprint;
use crate::neighbourhood::{ALIGNMENT, Block, bind_border};
use crate::sizes::area;

/// A thread's results in one column must stay in registers.
const MAX_RUN_BYTES: u32 = 64;

pub fn record(job: &mut Job, block: &Block, footprint: &Footprint, is_min: bool) -> Result<()> {
    let source = block.source.layout();
    let (channels, bytes) = (source.channels, source.sample.bytes());
    let columns = source.width * channels;
    let turned_pitch = block.size[1].next_multiple_of(ALIGNMENT) * bytes / 4;
    let turned = job.buffer(4 * area([turned_pitch, columns]))?;
    let pass = |label, taps: u32, stride: u32, [columns, results]: [u32; 2], accumulates: bool| {
        let run = 1
            << (taps + 1)
                .clamp(4, ALIGNMENT)
                .min(MAX_RUN_BYTES / (stride * bytes))
                .ilog2();
        bind_border(Dispatch::new(label, "rank/extrema.wgsl"), source.sample, block.border)
            .define("op", if is_min { "min" } else { "max" })
            .define("run", run)
            .define("stride", stride)
            .define("is_copy", taps == 1)
            .define("accumulates", accumulates)
            .param("taps", taps)
            .param("columns", columns)
            .param("results", results)
            .cover([columns, results], [32, 16 * run])
            .work(area([columns, results * stride]) * u64::from(16 + 6 * taps / run))
    };
    for (index, [width, height]) in footprint.rectangles().into_iter().flatten().enumerate() {
        job.dispatch(
            pass("columns", height, 1, [columns, block.size[1]], false)
                .param("length", source.height)
                .param("first", block.origin[1])
                .param("source_pitch", block.source.pitch() / bytes)
                .param("result_start", 0_u32)
                .param("result_pitch", turned_pitch)
                .bind("source", &block.source.chunks()[0].buffer)
                .bind("result", &turned),
        );
        job.dispatch(
            block
                .bind_result(pass("rows", width, channels, [block.size[1], block.size[0]], index > 0))
                .param("length", source.width)
                .param("first", block.origin[0])
                .param("source_pitch", turned_pitch / bytes)
                .bind("source", &turned),
        );
    }
    Ok(())
}
