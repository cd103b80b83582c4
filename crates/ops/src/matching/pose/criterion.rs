//! What the search asks of a way to score poses.

use std::sync::Arc;

use matchlight_core::Result;
use matchlight_core::objects::contour::{Contour, Support};
use matchlight_gpu::{GpuImage, Job};

use super::{Bounds, Grid, Plane, Pose, Profile, Stack, Tile};
use crate::matching::prepare::Problem;
use crate::matching::{Blank, FindSettings};

/// A pose with its final score.
#[derive(Clone, Copy)]
pub struct Judged {
    pub pose: Pose,
    /// Decides among poses that are nearly the same. A shape that lies askew may touch more edges, but fits them worse.
    pub closeness: f32,
    pub support: Option<Support>,
}

/// One template, ready to be scored over one scene. Scores run from 0 to 1.
pub trait Criterion: Sized + 'static {
    const PATH: &str;
    /// Some pose scores this much almost anywhere.
    const CHANCE: f32;
    /// Why there is nothing to find, if there is not.
    const BLANK: Blank;
    /// Whether two objects may share a centre.
    const LISTS_CROSSING: bool;

    async fn new(job: &mut Job, problem: &Problem, settings: &FindSettings, bounds: Bounds) -> Result<Self>;

    fn profile(&self) -> &Profile;

    /// The least that a pose scores when refined on this level, if it is to reach `threshold` in the end.
    fn needed(&self, threshold: f32, level: usize, scale: f32) -> f32;

    /// The largest buffer that a search of a plane of this size takes, beside its scores.
    fn grid_bytes(size: [u32; 2], reach: u32) -> u64;

    /// The scene's pyramid, finest first. `pixels` is one chunk.
    fn planes(&self, job: &mut Job, pixels: &GpuImage, grids: &[Grid]) -> Result<Vec<Plane>>;

    async fn search(&self, job: &mut Job, grid: &Grid, plane: &Plane) -> Result<Stack>;

    /// Moves each pose to its best on one level, and scores it there.
    async fn refine(&self, job: &mut Job, plane: &Plane, level: usize, poses: &[Pose]) -> Result<Vec<Pose>>;

    /// Leaves out those that cannot be listed.
    async fn judge(&self, job: &mut Job, tile: &Tile, poses: Vec<Pose>) -> Result<Vec<Judged>>;

    fn contours(&self) -> Option<Arc<[Contour]>> {
        None
    }
}
