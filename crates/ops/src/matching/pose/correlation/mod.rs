//! Poses scored by the correlation coefficient: on luma on the way, and on every channel in the end.

mod coarse;
mod coarse_cpu;
mod model;
mod refine;
mod rescore;
mod taps;

use std::sync::Arc;

use matchlight_core::Result;
use matchlight_gpu::{Buffer, GpuImage, Job};
use model::Model;

use super::{Bounds, Criterion, Grid, Judged, ModelKey, Plane, Pose, Profile, Stack, Tile, model_of, pyramid};
use crate::matching::prepare::Problem;
use crate::matching::{Blank, FindSettings};
use crate::sizes::area;

pub struct ByCorrelation {
    problem: Problem,
    bounds: Bounds,
    model: Arc<Model>,
    points: Buffer,
    point_ranges: Buffer,
}

impl Criterion for ByCorrelation {
    const PATH: &str = "pyramid";
    const CHANCE: f32 = 0.55;
    const BLANK: Blank = Blank::FlatAtEveryPose;
    const LISTS_CROSSING: bool = false;

    async fn new(job: &mut Job, problem: &Problem, _: &FindSettings, bounds: Bounds) -> Result<Self> {
        let key = ModelKey {
            freedoms: bounds.freedoms(),
            contrast: None,
        };
        let model = model_of(job, problem, key, |template, mask| {
            Model::new(template, mask, key.freedoms)
        })
        .await?;
        let (points, point_ranges) = (job.gpu().upload(&model.points)?, job.gpu().upload(&model.point_ranges)?);
        Ok(Self {
            problem: problem.clone(),
            bounds,
            model,
            points,
            point_ranges,
        })
    }

    fn profile(&self) -> &Profile {
        &self.model.profile
    }

    /// At worst, all that spoils a match survives a blur that leaves only a share of the template.
    fn needed(&self, threshold: f32, level: usize, scale: f32) -> f32 {
        let share = self.model.variances[self.model.profile.own_level(level, scale)];
        threshold / (threshold * threshold + (1.0 - threshold * threshold).max(0.0) / share).sqrt()
    }

    fn grid_bytes(size: [u32; 2], reach: u32) -> u64 {
        4 * area(size.map(|side| side + 2 * (reach + 4)))
    }

    fn planes(&self, job: &mut Job, pixels: &GpuImage, grids: &[Grid]) -> Result<Vec<Plane>> {
        let coarsest = grids.iter().map(|grid| grid.level).max().unwrap_or(0);
        let pad = |level| {
            grids
                .iter()
                .find(|grid| grid.level == level)
                .map_or(0, |grid| grid.reach + 4)
        };
        pyramid::build(job, pixels, (0..=coarsest).map(pad))
    }

    async fn search(&self, job: &mut Job, grid: &Grid, plane: &Plane) -> Result<Stack> {
        if job.capabilities().is_software() {
            coarse_cpu::search(job, grid, &self.model, plane, self.problem.either_polarity).await
        } else {
            coarse::search(job, grid, &self.model, plane, self.problem.either_polarity)
        }
    }

    async fn refine(&self, job: &mut Job, plane: &Plane, level: usize, poses: &[Pose]) -> Result<Vec<Pose>> {
        refine::refine(job, self, plane, level as u32, poses).await
    }

    async fn judge(&self, job: &mut Job, tile: &Tile, mut poses: Vec<Pose>) -> Result<Vec<Judged>> {
        rescore::rescore(job, self, tile, &mut poses).await?;
        Ok(poses
            .into_iter()
            .filter(|pose| pose.score.is_finite())
            .map(|pose| Judged {
                pose,
                closeness: pose.score,
                support: None,
            })
            .collect())
    }
}
