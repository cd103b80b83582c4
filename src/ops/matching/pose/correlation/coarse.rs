//! The correlation at every place and pose of a grid.

use rayon::prelude::*;

use super::model::Model;
use super::taps::{Tap, most_taps, taps};
use crate::Result;
use crate::gpu::{Dispatch, Job};
use crate::ops::matching::pose::{Entry, Grid, Plane, Stack, TAG_BITS};
use crate::ops::sizes::area;

const SHADER: &str = "matching/pose/coarse.wgsl";
const TAPS_AT_ONCE: usize = 1 << 19;
/// Fewer taps are made sooner than threads wake.
const TAPS_FOR_THREADS: usize = 1 << 17;

pub async fn search(job: &mut Job, grid: &Grid, model: &Model, plane: &Plane, either_polarity: bool) -> Result<Stack> {
    let stack = Stack::zeroed(job, grid, plane.size)?;
    let room = TAPS_AT_ONCE.min(job.capabilities().binding_bytes as usize / 8);
    let most_taps = most_taps(grid);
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
        for (entry, mut own) in entries.iter().zip(built) {
            poses.push([taps.len() as u32 / 2, own.len() as u32, stack.start_of(entry.layer), entry.tag]);
            // The kernel takes four at a time, and the centre adds nothing to any sum.
            own.resize(own.len().next_multiple_of(4).max(4), Tap::default());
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
