//! Matching at any angle and size: a coarse search of every pose, then continuous refinement of the best.

mod candidates;
mod coarse;
mod model;
mod pose;
mod pyramid;
mod refine;
mod rescore;

use super::MatchSettings;
use super::heatmap;
use super::problem::Problem;
use crate::gpu::{Buffer, GpuImage, Job};
use crate::ops::{copy, sizes};
use crate::pixels::Layout;
use crate::{Error, Rect, Result, SampleType};
pub use candidates::find;
use coarse::{Grid, Stack};
use model::Model;
use pose::Bounds;
pub use pyramid::Plane;
use pyramid::Pyramid;

/// Larger tiles would only take memory.
const MAX_TILE_BYTES: u64 = 512 << 20;

/// A part of the scene that fits a binding, with room for any template whose centre lies in `core`.
struct Tile {
    core: Rect,
    rect: Rect,
    pixels: GpuImage,
    pyramid: Pyramid,
    stacks: Vec<Stack>,
}

/// The coarse scores of one template, from which [`find`] starts.
pub struct PoseMap {
    problem: Problem,
    model: Model,
    /// The model's, for every refinement.
    points: Buffer,
    point_ranges: Buffer,
    bounds: Bounds,
    grids: Vec<Grid>,
    tiles: Vec<Tile>,
}

impl PoseMap {
    pub fn blank_reason(&self) -> Option<&'static str> {
        let flat = "the template is flat (one colour), so it has no pattern to find. Include an edge in it.";
        self.grids.is_empty().then_some(flat)
    }

    pub fn notes(&self) -> Vec<String> {
        self.problem.notes.iter().cloned().chain(self.blank_reason().map(String::from)).collect()
    }
}

/// Scores every pose coarsely, and raises `heat`, which has the scene's size, to the best score at each centre.
pub async fn score(job: &mut Job, problem: Problem, settings: &MatchSettings, heat: &GpuImage) -> Result<PoseMap> {
    let scene = problem.scene.layout();
    let bounds = Bounds::new(settings, problem.template_size(), scene.size())?;
    let model = Model::new(&problem.template.download(job).await?, problem.mask.as_ref(), &bounds)?;
    let grids = coarse::plan(&model, &bounds, settings.exhaustive);
    let tile_rects = if grids.is_empty() { Vec::new() } else { cut(job, scene, &model, &bounds, &grids)? };
    let mut tiles = Vec::new();
    for (core, rect) in tile_rects {
        let pixels = copy::crop(job, &problem.scene, rect)?;
        let pyramid = Pyramid::build(job, &pixels, &grids)?;
        let mut stacks = Vec::new();
        for grid in &grids {
            let stack = coarse::search(job, grid, &model, &pyramid.levels[grid.level], problem.either_polarity).await?;
            heatmap::raise_to_coarse(job, heat, core, &stack.best, rect.origin(), grid.level);
            stacks.push(stack);
        }
        tiles.push(Tile { core, rect, pixels, pyramid, stacks });
    }
    let (points, point_ranges) = (job.gpu().upload(&model.points)?, job.gpu().upload(&model.point_ranges)?);
    Ok(PoseMap { problem, model, points, point_ranges, bounds, grids, tiles })
}

/// Each tile's core and whole.
fn cut(job: &Job, scene: Layout, model: &Model, bounds: &Bounds, grids: &[Grid]) -> Result<Vec<(Rect, Rect)>> {
    let margin = (model.radius * bounds.scales[1]).ceil() as u32 + 2;
    let budget = job.capabilities().binding_bytes.min(MAX_TILE_BYTES);
    let fits = |core: [u32; 2]| {
        let size = [0, 1].map(|axis| (core[axis] + 2 * margin).min(scene.size()[axis]));
        let padded = |size: [u32; 2], pad: u32| sizes::area(size.map(|side| side + 2 * pad + 16));
        let finest = if scene.sample == SampleType::U8 { 4 } else { scene.pixel_bytes().max(4) };
        u64::from(finest) * padded(size, 0) <= budget
            && grids.iter().all(|grid| {
                let size = size.map(|side| side.div_ceil(1 << grid.level));
                4 * padded(size, grid.reach).max(padded(size, 0) * u64::from(grid.layers())) <= budget
            })
    };
    let core = sizes::largest(scene.size(), [64, 64], fits);
    if !fits(core) {
        return Err(Error::limit("the turned template is too large for this adapter. Crop it, or narrow the scales."));
    }
    let whole = |core: Rect| {
        let (x, y) = (core.x.saturating_sub(margin), core.y.saturating_sub(margin));
        let (right, bottom) = ((core.right() + margin).min(scene.width), (core.bottom() + margin).min(scene.height));
        (core, Rect::new(x, y, right - x, bottom - y))
    };
    Ok(scene.bounds().tiles(core).map(whole).collect())
}
