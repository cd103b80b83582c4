//! The exact integer path for u8.

use matchlight_core::Result;
use matchlight_gpu::{Buffer, Capabilities, Dispatch, GpuImage, Job};

use super::blocks::{self, staged_area};
use super::pieces::{Piece, Pieces};
use super::planes::{Format, Planes};
use super::window_sums::{self, Sums};
use crate::matching::prepare::{NARROW_SAMPLES, Problem};
use crate::sizes::{area, largest};

/// Keeps a thread's loops under the count at which Mesa's software driver silently ends them.
const MAX_SIDE: u32 = 512;

pub fn piece_size(problem: &Problem, capabilities: &Capabilities) -> [u32; 2] {
    let channels = u64::from(problem.channels());
    largest(problem.template_size(), [1, 1], |piece| {
        area(piece) * channels <= NARROW_SAMPLES
            && piece[0].max(piece[1]) <= MAX_SIDE
            && 8 * channels * Planes::padded_area(piece) <= capabilities.binding_bytes
    })
}

/// Windows that a thread keeps in registers, one below the other. Masks triple the sums.
fn rows_per_thread(problem: &Problem) -> u32 {
    if problem.mask.is_some() || problem.channels() > 1 || problem.template_size()[1] <= 4 {
        4
    } else {
        8
    }
}

fn packed_size(problem: &Problem, [width, height]: [u32; 2]) -> [u32; 2] {
    [
        (width + 3).div_ceil(4),
        height.next_multiple_of(rows_per_thread(problem)),
    ]
}

/// Simple operations for one score.
pub fn work_per_score(problem: &Problem, piece: [u32; 2], capabilities: &Capabilities) -> u64 {
    let per_dot = if capabilities.is_software() { 4 } else { 2 } * if problem.mask.is_some() { 4 } else { 1 };
    // A thread sums each row under its windows once, and those that enter and leave again.
    let rows = rows_per_thread(problem);
    let row_sums = u64::from((piece[1] + 2 * rows) * (32 + 3 * piece[0] / 2) / (4 * rows)) + 2 * u64::from(piece[1]);
    u64::from(problem.channels()) * (per_dot * area(packed_size(problem, piece)) + row_sums + 60)
}

pub fn record(job: &mut Job, problem: &Problem, template: &Pieces, map: &GpuImage) -> Result<()> {
    let channels = problem.channels();
    let is_fused = template.all.len() == 1;
    let packed: Vec<_> = template
        .all
        .iter()
        .map(|piece| pack(job, problem, piece))
        .collect::<Result<_>>()?;
    let budget = job.capabilities().binding_bytes / u64::from(channels);
    let size = largest(map.layout().size(), [4, 1], |block| {
        staged_area(block, template.piece_size()) <= budget && (is_fused || 16 * Planes::padded_area(block) <= budget)
    });
    let rows = rows_per_thread(problem);
    for block in blocks::blocks(map, size) {
        let totals = if is_fused {
            None
        } else {
            let sums = Sums::new(
                job,
                [block.rect.width.next_multiple_of(4), block.rect.height],
                channels,
                true,
            )?;
            Some((job.buffer(8 * u64::from(sums.plane * channels))?, sums))
        };
        for (piece, packed) in template.all.iter().zip(&packed) {
            let planes = Planes::stage(
                job,
                "stage",
                &problem.scene,
                block.scene_under(piece.rect),
                Format::Bytes,
            )?;
            let dispatch = Dispatch::new("packed sums", "matching/correlate/packed.wgsl")
                .define("rows", rows)
                .define("word_batches", 0_u32)
                .define("fused", is_fused)
                .define("masked", problem.mask.is_some())
                .define("channels", if is_fused { channels } else { 1 })
                .define("centred", is_fused && problem.method.is_centred())
                .param("piece", piece.rect.size())
                .param("packed_size", packed_size(problem, piece.rect.size()))
                .bind("packed", packed)
                .cover(block.rect.size(), [128, 4 * rows])
                .work(block.rect.area() * work_per_score(problem, piece.rect.size(), job.capabilities()));
            let dispatch = block.bind(planes.bind(dispatch, 1));
            job.dispatch(match &totals {
                None => problem
                    .scoring(dispatch)
                    .param("counts", problem.counts())
                    .bind("constants", &template.constants),
                Some((products, sums)) => sums
                    .bind_as_state(dispatch, piece.accumulates())
                    .bind("products", products)
                    .layers(channels),
            });
        }
        if let Some((products, sums)) = &totals {
            let dispatch = window_sums::scoring(problem, template, &block, sums);
            job.dispatch(dispatch.define("correlation", "exact").bind("products", products));
        }
    }
    Ok(())
}

fn pack(job: &mut Job, problem: &Problem, piece: &Piece) -> Result<Buffer> {
    let size = packed_size(problem, piece.rect.size());
    let entry_bytes = if problem.mask.is_some() { 32 } else { 16 };
    let packed = job.buffer(entry_bytes * area(size) * u64::from(problem.channels()))?;
    job.dispatch(
        piece
            .bind(problem.centring(Dispatch::new("template", "matching/correlate/pack_template.wgsl")))
            .param("packed_size", size)
            .bind("packed", &packed)
            .cover(size, [8, 8])
            .layers(problem.channels()),
    );
    Ok(packed)
}
