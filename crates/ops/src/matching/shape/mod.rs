//! Poses scored by the share of the template's outline that lies on edges of the scene (after Steger, 2002).

mod coarse;
mod edges;
mod fit;
mod model;

use std::sync::Arc;

use matchlight_core::Result;
use matchlight_core::objects::contour::Contour;
use matchlight_gpu::{Buffer, Dispatch, GpuImage, Job};
use model::Model;

use super::pose::{Bounds, Criterion, Grid, Judged, ModelKey, Plane, Pose, Profile, Stack, Tile, model_of, pyramid};
use super::prepare::Problem;
use super::{Blank, FindSettings, Polarity};
use crate::sizes::area;
use crate::stats;

pub struct ByShape {
    bounds: Bounds,
    model: Arc<Model>,
    either_polarity: bool,
    is_exhaustive: bool,
    weak_gradient: f32,
    points: Buffer,
    /// Where each level's points start and end.
    point_ranges: Buffer,
}

impl Criterion for ByShape {
    const PATH: &str = "edges";
    const CHANCE: f32 = 0.4;
    const BLANK: Blank = Blank::NoEdges;
    const LISTS_CROSSING: bool = true;

    async fn new(job: &mut Job, problem: &Problem, settings: &FindSettings, bounds: Bounds) -> Result<Self> {
        let key = ModelKey {
            freedoms: bounds.freedoms(),
            contrast: settings.contrast(),
        };
        let model = model_of(job, problem, key, |template, mask| Model::new(template, mask, key)).await?;
        let mut weak_gradient = model.weak_gradient;
        // A scene of another type may use little of its range, as twelve bits in sixteen do.
        if problem.form.is_rescaled
            && let Some([lowest, highest]) = stats::range(job, &problem.scene)
                .await?
                .filter(|[low, high]| low < high)
        {
            weak_gradient *= (highest - lowest) / problem.sample().full_scale() as f32;
        }
        let (mut points, mut point_ranges) = (vec![bytemuck::Zeroable::zeroed()], vec![]);
        for outline in model.contours.iter() {
            point_ranges.push([points.len() as u32, (points.len() + outline.points.len()) as u32]);
            points.extend_from_slice(&outline.points);
        }
        // No buffer may be empty.
        point_ranges.push([0; 2]);
        Ok(Self {
            bounds,
            either_polarity: problem.either_polarity || settings.polarity() == Polarity::Any,
            is_exhaustive: settings.poses().exhaustive,
            weak_gradient,
            points: job.gpu().upload(&points)?,
            point_ranges: job.gpu().upload(&point_ranges)?,
            model,
        })
    }

    fn profile(&self) -> &Profile {
        &self.model.profile
    }

    /// Whatever covers a part spoils the two cells beyond its edge as well.
    fn needed(&self, threshold: f32, level: usize, scale: f32) -> f32 {
        if level < self.judging_level(scale) {
            // An edge within the tolerance may be out of reach here.
            return 0.0;
        }
        threshold * (1.0 - (2 << level) as f32 / (self.model.profile.radius * scale)).max(0.5)
    }

    fn grid_bytes(size: [u32; 2], reach: u32) -> u64 {
        coarse::bytes(size, reach)
    }

    fn planes(&self, job: &mut Job, pixels: &GpuImage, grids: &[Grid]) -> Result<Vec<Plane>> {
        let coarsest = grids
            .iter()
            .map(|grid| grid.level)
            .fold(self.judging_level(self.bounds.scales[1]), usize::max);
        let mut planes = Vec::new();
        for luma in pyramid::build(job, pixels, (0..=coarsest).map(|_| 0))? {
            let gradients = Plane::new(job, luma.size, 0)?;
            job.dispatch(
                luma.bind(Dispatch::new("gradients", "matching/shape/gradients.wgsl"))
                    .param("weak", self.weak_gradient)
                    .bind("gradients", &gradients.buffer)
                    .cover(luma.size, [32, 16])
                    .work(60 * area(luma.size)),
            );
            planes.push(gradients);
        }
        Ok(planes)
    }

    async fn search(&self, job: &mut Job, grid: &Grid, plane: &Plane) -> Result<Stack> {
        self.score_grid(job, grid, plane)
    }

    async fn refine(&self, job: &mut Job, plane: &Plane, level: usize, poses: &[Pose]) -> Result<Vec<Pose>> {
        self.fit(job, plane, level, poses).await
    }

    async fn judge(&self, job: &mut Job, tile: &Tile, poses: Vec<Pose>) -> Result<Vec<Judged>> {
        self.find_points(job, tile, poses).await
    }

    fn contours(&self) -> Option<Arc<[Contour]>> {
        Some(Arc::clone(&self.model.contours))
    }
}

/// A template's finest points, as offsets and normals, and the gradient that counts as nothing.
#[cfg(feature = "testing")]
pub fn outline_points(template: &matchlight_core::Image) -> Result<(Vec<[f32; 4]>, f32)> {
    let model = Model::new(
        template,
        None,
        ModelKey {
            freedoms: [false; 2],
            contrast: None,
        },
    )?;
    Ok((
        bytemuck::pod_collect_to_vec(&model.contours[0].points),
        model.weak_gradient,
    ))
}
