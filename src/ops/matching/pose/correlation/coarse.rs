//! The correlation at every place and pose of a grid.

use glam::Vec2;
use rayon::prelude::*;

use super::model::Model;
use crate::Result;
use crate::gpu::{Dispatch, Job};
use crate::ops::matching::pose::{Entry, Grid, Plane, Stack, TAG_BITS};
use crate::ops::sizes::area;

const SHADER: &str = "matching/pose/coarse.wgsl";
/// An exhaustive search of a larger template samples it evenly.
const MAX_TAPS: usize = 32_768;
const TAPS_AT_ONCE: usize = 1 << 19;
/// Fewer taps are made sooner than threads wake.
const TAPS_FOR_THREADS: usize = 1 << 17;

/// The template on the scene's cells: offsets into the plane, each with a weight. The weights have no mean and a norm
/// of one, and are padded to a multiple of four with the centre, which adds nothing to any sum.
fn taps(grid: &Grid, model: &Model, entry: Entry, pitch: u32) -> (Vec<[u32; 2]>, u32) {
    let level = &model.levels[model.profile.own_level(grid.level, entry.scale)];
    let cell = (1 << grid.level) as f32 / entry.scale;
    let turn = Vec2::from_angle(entry.angle) * cell;
    let reach = (model.profile.radius / cell).ceil() as i32;
    let stride = ((2 * reach as usize).pow(2) / (2 * MAX_TAPS)).isqrt() + 1;
    let mut taps = Vec::new();
    for dy in (-reach..=reach).step_by(stride) {
        for dx in (-reach..=reach).step_by(stride) {
            let value = level.at(turn.rotate(Vec2::new(dx as f32, dy as f32) - grid.phase));
            taps.extend(value.map(|value| (dy * pitch as i32 + dx, value)));
        }
    }
    let count = taps.len();
    let mean = taps.iter().map(|tap| tap.1).sum::<f32>() / count as f32;
    let norm = taps.iter().map(|tap| (tap.1 - mean).powi(2)).sum::<f32>().sqrt().max(1e-30);
    let mut taps: Vec<_> = taps.iter().map(|tap| [tap.0 as u32, ((tap.1 - mean) / norm).to_bits()]).collect();
    taps.resize(count.next_multiple_of(4).max(4), [0; 2]);
    (taps, count as u32)
}

pub async fn search(job: &mut Job, grid: &Grid, model: &Model, plane: &Plane, either_polarity: bool) -> Result<Stack> {
    let stack = Stack::zeroed(job, grid, plane.size)?;
    let room = TAPS_AT_ONCE.min(job.capabilities().binding_bytes as usize / 8);
    let most_taps = (4 * (grid.reach as usize).pow(2)).min(2 * MAX_TAPS);
    // One workgroup row of every pose in a batch should stay a short submission.
    let affordable = (job.affordable_work(SHADER) / (4096.0 * most_taps as f64)) as usize;
    for (index, entries) in grid.entries.chunks((room / most_taps).min(affordable).max(1)).enumerate() {
        if index % 32 == 31 {
            // Frees the taps of the batches so far.
            job.run().await?;
        }
        let build = |&entry: &Entry| taps(grid, model, entry, plane.pitch());
        let built: Vec<_> = if entries.len() * most_taps > TAPS_FOR_THREADS {
            entries.par_iter().map(build).collect()
        } else {
            entries.iter().map(build).collect()
        };
        let (mut taps, mut poses) = (Vec::new(), Vec::new());
        for (entry, (own, count)) in entries.iter().zip(built) {
            poses.push([taps.len() as u32 / 2, count, stack.start_of(entry.layer), entry.tag]);
            taps.extend(own);
        }
        job.dispatch(
            plane
                .bind(Dispatch::new("coarse poses", SHADER))
                .define("tag_bits", TAG_BITS)
                .param("either_polarity", either_polarity)
                .param("layer_pitch", stack.layers.pitch())
                .bind("taps", &job.gpu().upload(&taps)?)
                .bind("poses", &job.gpu().upload(&poses)?)
                .bind("layers", &stack.layers.chunks()[0].buffer)
                .bind("best", &stack.best.buffer)
                .cover(plane.size, [32, 16])
                .layers(poses.len() as u32)
                .work(6 * area(plane.size) * taps.len() as u64),
        );
    }
    Ok(stack)
}
