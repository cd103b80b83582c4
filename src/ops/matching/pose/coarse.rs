//! Scores every place at every pose of a grid, on the pyramid level that suits each scale.

use std::f32::consts::FRAC_PI_4;

use rayon::prelude::*;

use super::model::Model;
use super::placement::{Bounds, Pose};
use super::pyramid::Plane;
use crate::gpu::{Dispatch, GpuImage, Job};
use crate::ops::sizes::area;
use crate::pixels::Layout;
use crate::{Result, SampleType};

/// A score's low bits say which of its layer's poses gave it.
const SHADER: &str = "matching/pose/coarse.wgsl";
const TAG_BITS: u32 = 12;
/// A step of the grid moves the template's corners by this many cells.
const CORNER_STEP: f32 = 1.3;
/// An exhaustive search of a larger template samples it evenly.
const MAX_TAPS: usize = 32_768;
const TAPS_AT_ONCE: usize = 1 << 19;
/// Fewer taps are made sooner than threads wake.
const TAPS_FOR_THREADS: usize = 1 << 17;

#[derive(Clone, Copy)]
struct Entry {
    angle: f32,
    scale: f32,
    layer: u32,
    tag: u32,
}

/// The poses searched on one level. Each layer keeps the best of about 45 degrees, so a place can offer several angles.
pub struct Grid {
    pub level: usize,
    /// The farthest tap from the centre, in cells.
    pub reach: u32,
    entries: Vec<Entry>,
    /// The angle and scale that each layer's tags stand for.
    tagged: Vec<Vec<[f32; 2]>>,
}

pub struct Stack {
    /// The layers, one below the other.
    pub layers: GpuImage,
    /// The best of all layers.
    pub best: Plane,
}

/// `[from, to]` in steps of at most `step`. A closed range leaves out its end, which is its start.
fn spaced([from, to]: [f32; 2], step: f32, is_closed: bool) -> impl Iterator<Item = f32> {
    let steps = ((to - from) / step).ceil() as u32;
    // Multiples of four meet the quarter turns, which are the likeliest.
    let steps = if is_closed { steps.next_multiple_of(4) } else { steps };
    (0..steps + u32::from(!is_closed)).map(move |index| from + (to - from) * index as f32 / steps.max(1) as f32)
}

/// Empty for a flat template.
pub fn plan(model: &Model, bounds: &Bounds, is_exhaustive: bool) -> Vec<Grid> {
    let mut grids: Vec<Grid> = Vec::new();
    let mut scale = bounds.scales[0];
    let mut open_layers: Vec<Option<usize>> = Vec::new();
    if model.reduction == 0.0 {
        return grids;
    }
    loop {
        let level = if is_exhaustive { 0 } else { (1.001 * model.reduction * scale).log2() as usize };
        let radius = model.radius * scale / (1 << level) as f32;
        if grids.last().is_none_or(|grid| grid.level != level) {
            grids.push(Grid { level, reach: 0, entries: Vec::new(), tagged: Vec::new() });
            open_layers = vec![None; 9];
        }
        let Some(grid) = grids.last_mut() else { break };
        grid.reach = grid.reach.max(radius.ceil() as u32 + 1);
        // The finest level has no blur to forgive a coarse step.
        let step = if level == 0 { 1.0 } else { CORNER_STEP } / radius.max(4.0);
        for angle in spaced(bounds.angles, step, bounds.is_full_circle()) {
            let open = &mut open_layers[((angle - bounds.angles[0]) / FRAC_PI_4) as usize];
            let layer = open.filter(|&layer| grid.tagged[layer].len() < 1 << TAG_BITS).unwrap_or(grid.tagged.len());
            if layer == grid.tagged.len() {
                grid.tagged.push(Vec::new());
            }
            *open = Some(layer);
            grid.entries.push(Entry { angle, scale, layer: layer as u32, tag: grid.tagged[layer].len() as u32 });
            grid.tagged[layer].push([angle, scale]);
        }
        if scale >= bounds.scales[1] {
            break;
        }
        scale = (scale * (1.0 + step)).min(bounds.scales[1]);
    }
    grids
}

impl Grid {
    pub fn layers(&self) -> u32 {
        self.tagged.len() as u32
    }

    /// What a peak of this grid's stack stands for, in the tile's pixels.
    pub fn pose(&self, x: u32, y: u32, score: f32, layer_height: u32) -> Option<Pose> {
        let tag = score.to_bits() as usize % (1 << TAG_BITS);
        let [angle, scale] = *self.tagged.get((y / layer_height) as usize)?.get(tag)?;
        let centre = [x, y % layer_height].map(|at| (at as f32 + 0.5) * (1 << self.level) as f32 - 0.5);
        Some(Pose { centre, angle, scale, score, level: self.level as u32 })
    }

    /// The template on the scene's cells: offsets into the plane, each with a weight. The weights have no mean and
    /// a norm of one, and are padded to a multiple of four with the centre, which adds nothing to any sum.
    fn taps(&self, model: &Model, entry: Entry, pitch: u32) -> (Vec<[u32; 2]>, u32) {
        let (level, cell) = (model.level_for(self.level, entry.scale), (1 << self.level) as f32 / entry.scale);
        let (sin, cos) = entry.angle.sin_cos();
        let reach = (model.radius / cell).ceil() as i32;
        let stride = ((2 * reach as usize).pow(2) / (2 * MAX_TAPS)).isqrt() + 1;
        let mut taps = Vec::new();
        for dy in (-reach..=reach).step_by(stride) {
            for dx in (-reach..=reach).step_by(stride) {
                let (x, y) = (dx as f32 * cell, dy as f32 * cell);
                let value = level.at([x * cos - y * sin, x * sin + y * cos]);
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
}

pub async fn search(job: &mut Job, grid: &Grid, model: &Model, plane: &Plane, either_polarity: bool) -> Result<Stack> {
    let [width, height] = plane.size;
    let layout = Layout::of([width, height * grid.layers()], 1, SampleType::F32);
    let layers = GpuImage::zeroed(job, layout)?;
    let best = Plane { buffer: job.zeroed_buffer(4 * area(plane.size))?, size: plane.size, pad: 0 };
    let room = TAPS_AT_ONCE.min(job.capabilities().binding_bytes as usize / 8);
    let most_taps = (4 * (grid.reach as usize).pow(2)).min(2 * MAX_TAPS);
    // One workgroup row of every pose in a batch should stay a short submission.
    let affordable = (job.affordable_work(SHADER) / (4096.0 * most_taps as f64)) as usize;
    for (index, entries) in grid.entries.chunks((room / most_taps).min(affordable).max(1)).enumerate() {
        if index % 32 == 31 {
            // Frees the taps of the batches so far.
            job.run().await?;
        }
        let build = |&entry: &Entry| grid.taps(model, entry, plane.pitch());
        let built: Vec<_> = if entries.len() * most_taps > TAPS_FOR_THREADS {
            entries.par_iter().map(build).collect()
        } else {
            entries.iter().map(build).collect()
        };
        let (mut taps, mut poses) = (Vec::new(), Vec::new());
        for (entry, (own, count)) in entries.iter().zip(built) {
            poses.push([taps.len() as u32 / 2, count, entry.layer * height * layers.pitch(), entry.tag]);
            taps.extend(own);
        }
        job.dispatch(
            plane
                .bind(Dispatch::new("coarse poses", SHADER))
                .define("tag_bits", TAG_BITS)
                .param("either_polarity", either_polarity)
                .param("layer_pitch", layers.pitch())
                .bind("taps", &job.gpu().upload(&taps)?)
                .bind("poses", &job.gpu().upload(&poses)?)
                .bind("layers", &layers.chunks()[0].buffer)
                .bind("best", &best.buffer)
                .cover(plane.size, [32, 16])
                .layers(poses.len() as u32)
                .work(6 * area(plane.size) * taps.len() as u64),
        );
    }
    Ok(Stack { layers, best })
}
