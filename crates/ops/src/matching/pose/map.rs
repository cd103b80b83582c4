//! One template's coarse scores at every pose.

use matchlight_core::pixels::Layout;
use matchlight_core::{Error, Rect, Result, SampleType};
use matchlight_gpu::{GpuImage, Job};

use super::candidates::FirstPeaks;
use super::grid::{self, Grid, Stack};
use super::{Bounds, Criterion, Plane, Pruning};
use crate::matching::prepare::Problem;
use crate::matching::{FindSettings, heatmap};
use crate::{copy, sizes};

/// Larger tiles would only take memory.
const MAX_TILE_BYTES: u64 = 512 << 20;

/// A part of the scene that fits a binding, with room for any template whose centre lies in `core`.
pub struct Tile {
    pub core: Rect,
    pub rect: Rect,
    pub pixels: GpuImage,
    pub planes: Vec<Plane>,
    pub stacks: Vec<Stack>,
    /// The first peaks for each stack, as far as they have been prefetched.
    pub first_peaks: Vec<Option<FirstPeaks>>,
}

impl Tile {
    pub fn bytes(&self) -> u64 {
        let planes = self.planes.iter().chain(self.stacks.iter().map(|stack| &stack.best));
        let layers = self.stacks.iter().map(|stack| stack.layers.bytes());
        planes.map(|plane| plane.buffer.bytes()).chain(layers).sum()
    }
}

/// The poses to search, and what scores them.
pub struct PoseMap<C> {
    pub problem: Problem,
    pub criterion: C,
    pub bounds: Bounds,
    pub pruning: Pruning,
    /// The grids, of which there are none if there is nothing to find.
    pub grids: Vec<Grid>,
    /// Without angles or scales, a box lies wholly in the scene whatever the method.
    pub may_overhang: bool,
}

impl<C: Criterion> PoseMap<C> {
    pub async fn new(job: &mut Job, problem: Problem, settings: &FindSettings) -> Result<Self> {
        let bounds = Bounds::new(settings, problem.template_size(), problem.scene.layout().size())?;
        let criterion = C::new(job, &problem, settings, bounds).await?;
        let pruning = if settings.poses().exhaustive {
            Pruning::EXHAUSTIVE
        } else {
            Pruning::USUAL
        };
        let grids = grid::plan(criterion.profile(), &bounds, &pruning, problem.template_size());
        Ok(Self {
            problem,
            criterion,
            bounds,
            pruning,
            grids,
            may_overhang: settings.has_poses(),
        })
    }

    /// Scores every pose coarsely, and raises `heat`, which has the scene's size, to the best score at each centre.
    pub async fn score(&self, job: &mut Job, heat: Option<&GpuImage>) -> Result<Vec<Tile>> {
        let Self {
            problem,
            criterion,
            bounds,
            grids,
            ..
        } = self;
        let mut tiles = Vec::new();
        let Some(coarsest) = grids.last() else { return Ok(tiles) };
        let margin = (criterion.profile().radius * bounds.scales[1]).ceil() as u32 + (4 << coarsest.level);
        for (core, rect) in threshold::<C>(job, problem.scene.layout(), margin, grids)? {
            let pixels = copy::crop(job, &problem.scene, rect)?;
            let planes = criterion.planes(job, &pixels, grids)?;
            let mut stacks = Vec::new();
            for grid in grids {
                let stack = criterion.search(job, grid, &planes[grid.level]).await?;
                if let Some(heat) = heat {
                    heatmap::raise_to_coarse(job, heat, core, &stack.best, rect.origin(), grid.level);
                }
                stacks.push(stack);
            }
            tiles.push(Tile {
                core,
                rect,
                pixels,
                planes,
                stacks,
                first_peaks: Vec::new(),
            });
        }
        Ok(tiles)
    }
}

/// Each tile's core and whole.
fn threshold<C: Criterion>(job: &Job, scene: Layout, margin: u32, grids: &[Grid]) -> Result<Vec<(Rect, Rect)>> {
    let budget = job.capabilities().binding_bytes.min(MAX_TILE_BYTES);
    let fits = |core: [u32; 2]| {
        let size = [0, 1].map(|axis| (core[axis] + 2 * margin).min(scene.size()[axis]));
        let padded = |size: [u32; 2]| sizes::area(size.map(|side| side + 16));
        let finest = if scene.sample == SampleType::U8 {
            4
        } else {
            scene.pixel_bytes().max(4)
        };
        u64::from(finest) * padded(size) <= budget
            && grids.iter().all(|grid| {
                let size = size.map(|side| side.div_ceil(1 << grid.level));
                C::grid_bytes(size, grid.reach).max(4 * padded(size) * u64::from(grid.layers())) <= budget
            })
    };
    let core = sizes::largest(scene.size(), [64, 64], fits);
    if !fits(core) {
        return Err(Error::limit(
            "the turned template is too large for this adapter. Crop it, or narrow the scales.",
        ));
    }
    let whole = |core: Rect| {
        let (x, y) = (core.x.saturating_sub(margin), core.y.saturating_sub(margin));
        let (right, bottom) = (
            (core.right() + margin).min(scene.width),
            (core.bottom() + margin).min(scene.height),
        );
        (core, Rect::new(x, y, right - x, bottom - y))
    };
    Ok(scene.bounds().tiles(core).map(whole).collect())
}
