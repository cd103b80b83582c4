//! One template's coarse scores at every pose.

use std::sync::Arc;

use super::coarse::{self, Grid, Stack};
use super::model::Model;
use super::placement::Bounds;
use super::pyramid::Pyramid;
use crate::gpu::{Buffer, GpuImage, Job};
use crate::ops::matching::prepare::Problem;
use crate::ops::matching::{MatchSettings, heatmap};
use crate::ops::{copy, sizes};
use crate::pixels::Layout;
use crate::{Error, Rect, Result, SampleType};

/// Larger tiles would only take memory.
const MAX_TILE_BYTES: u64 = 512 << 20;

/// A part of the scene that fits a binding, with room for any template whose centre lies in `core`.
pub struct Tile {
    pub core: Rect,
    pub rect: Rect,
    pub pixels: GpuImage,
    pub pyramid: Pyramid,
    pub stacks: Vec<Stack>,
}

impl Tile {
    pub fn bytes(&self) -> u64 {
        let planes = self.pyramid.levels.iter().chain(self.stacks.iter().map(|stack| &stack.best));
        let layers = self.stacks.iter().map(|stack| stack.layers.bytes());
        planes.map(|plane| plane.buffer.bytes()).chain(layers).sum()
    }
}

/// The poses to search, and what is needed to refine them.
pub struct PoseMap {
    pub problem: Problem,
    pub model: Arc<Model>,
    /// The model's, for every refinement.
    pub points: Buffer,
    pub point_ranges: Buffer,
    pub bounds: Bounds,
    /// Empty for a flat template.
    pub grids: Vec<Grid>,
}

impl PoseMap {
    pub async fn new(job: &mut Job, problem: Problem, settings: &MatchSettings) -> Result<Self> {
        let bounds = Bounds::new(settings, problem.template_size(), problem.scene.layout().size())?;
        let model = problem.pose_model.get(job, &problem, &bounds).await?;
        let grids = coarse::plan(&model, &bounds, settings.exhaustive);
        let points = job.gpu().upload(&model.points)?;
        let point_ranges = job.gpu().upload(&model.point_ranges)?;
        Ok(Self { problem, model, points, point_ranges, bounds, grids })
    }

    /// Scores every pose coarsely, and raises `heat`, which has the scene's size, to the best score at each centre.
    pub async fn score(&self, job: &mut Job, heat: Option<&GpuImage>) -> Result<Vec<Tile>> {
        let Self { problem, model, bounds, grids, .. } = self;
        let mut tiles = Vec::new();
        if grids.is_empty() {
            return Ok(tiles);
        }
        for (core, rect) in cut(job, problem.scene.layout(), model, bounds, grids)? {
            let pixels = copy::crop(job, &problem.scene, rect)?;
            let pyramid = Pyramid::build(job, &pixels, grids)?;
            let mut stacks = Vec::new();
            for grid in grids {
                let stack =
                    coarse::search(job, grid, model, &pyramid.levels[grid.level], problem.either_polarity).await?;
                if let Some(heat) = heat {
                    heatmap::raise_to_coarse(job, heat, core, &stack.best, rect.origin(), grid.level);
                }
                stacks.push(stack);
            }
            tiles.push(Tile { core, rect, pixels, pyramid, stacks });
        }
        Ok(tiles)
    }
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
