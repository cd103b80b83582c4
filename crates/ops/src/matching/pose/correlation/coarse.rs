//! The correlation at every place and pose of a grid. Poses that cover the same cells share their loads and sums.

use matchlight_core::Result;
use matchlight_gpu::{Buffer, Dispatch, Job};

use super::model::Model;
use super::taps::{Lattice, most_taps};
use crate::matching::pose::{Entry, Grid, Plane, Stack, TAG_BITS};
use crate::sizes::area;

const SHADER: &str = "matching/pose/coarse.wgsl";
const BYTES_AT_ONCE: u64 = 16 << 20;
const FAMILIES_AT_ONCE: usize = 4096;

/// A family of poses, as `family.wgsl` declares it.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Family {
    layer_starts: [u32; 4],
    tags: [u32; 4],
    turn: [f32; 2],
    reach: u32,
    stride: u32,
    first: u32,
    /// The GPU's count of the taps, and padding.
    unknown: [u32; 3],
}

struct Search<'a> {
    grid: &'a Grid,
    model: &'a Model,
    plane: &'a Plane,
    stack: &'a Stack,
    /// The number of poses in each family.
    poses: usize,
    either_polarity: bool,
}

pub fn search(job: &mut Job, grid: &Grid, model: &Model, plane: &Plane, either_polarity: bool) -> Result<Stack> {
    let (stack, poses) = (
        Stack::zeroed(job, grid, plane.size)?,
        if grid.is_full_circle { model.symmetry } else { 1 },
    );
    let search = Search {
        grid,
        model,
        plane,
        stack: &stack,
        poses,
        either_polarity,
    };
    let rings = grid.entries.chunk_by(|a, b| a.scale == b.scale);
    let families: Vec<Vec<Entry>> = rings
        .flat_map(|ring| {
            let apart = ring.len() / poses;
            (0..apart).map(move |first| ring[first..].iter().step_by(apart).copied().collect())
        })
        .collect();
    let room = BYTES_AT_ONCE.min(job.capabilities().binding_bytes) as usize / (4 + 4 * poses);
    // One workgroup row of every family in a batch should stay a short submission.
    let affordable = job.affordable_work(SHADER) as usize / (700 * search.work_per_tap());
    let at_once = (room.min(affordable) / (most_taps(grid) + 4)).clamp(1, FAMILIES_AT_ONCE);
    let own_level = |family: &[Entry]| model.profile.own_level(grid.level, family[0].scale);
    for alike in families.chunk_by(|a, b| own_level(a) == own_level(b)) {
        let cells = job.gpu().upload(model.levels[own_level(&alike[0])].cells())?;
        alike
            .chunks(at_once)
            .try_for_each(|batch| search.record(job, batch, &cells))?;
    }
    Ok(stack)
}

impl Search<'_> {
    fn work_per_tap(&self) -> usize {
        5 + self.poses
    }

    /// The families are all sampled from these `cells`.
    fn record(&self, job: &mut Job, batch: &[Vec<Entry>], cells: &Buffer) -> Result<()> {
        let Self {
            grid,
            model,
            plane,
            stack,
            poses,
            ..
        } = *self;
        let (mut families, mut vectors, mut covered) = (Vec::new(), 0, 0.0);
        for members in batch {
            let lattice = Lattice::of(grid, model, members[0]);
            let mut family = Family {
                turn: (lattice.turn / lattice.level.step).into(),
                reach: lattice.reach as u32,
                stride: lattice.stride as u32,
                first: vectors as u32,
                ..Family::default()
            };
            for (place, entry) in members.iter().enumerate() {
                (family.layer_starts[place], family.tags[place]) = (stack.start_of(entry.layer), entry.tag);
            }
            families.push(family);
            vectors += (lattice.side().pow(2).div_ceil(4) * (1 + poses)) as u64;
            covered += lattice.covered();
        }
        let (families, taps) = (job.gpu().upload(&families)?, job.buffer(16 * vectors)?);
        let pass = |shader| {
            let pass = plane
                .bind(Dispatch::new("coarse poses", shader))
                .define("poses", poses as u32);
            pass.bind("families", &families).bind("taps", &taps)
        };
        let level = Lattice::of(grid, model, batch[0][0]).level;
        job.dispatch(
            pass("matching/pose/taps.wgsl")
                .param("level_size", level.size.map(|side| side as u32))
                .param("level_centre", level.centre.to_array())
                .param("least_cover", level.least_cover())
                .param("phase", grid.phase.to_array())
                .bind("cells", cells)
                .cover([batch.len() as u32, 1], [1, 1])
                .work(600 * vectors),
        );
        job.dispatch(
            pass(SHADER)
                .define("tag_bits", TAG_BITS)
                .param("either_polarity", self.either_polarity)
                .param("layer_pitch", stack.layers.pitch())
                .bind("layers", &stack.layers.chunks()[0].buffer)
                .bind("best", &stack.best.buffer)
                .cover(plane.size, [32, 16])
                .layers(batch.len() as u32)
                .work(area(plane.size) * covered.ceil() as u64 * self.work_per_tap() as u64),
        );
        Ok(())
    }
}
