//! Fits poses to the scene's edges, and tells which of the outline's points lie on one.

use matchlight_core::Result;
use matchlight_core::objects::contour::{MOST_POINTS, Support};
use matchlight_gpu::{Buffer, Dispatch, Job};

use super::ByShape;
use super::model::Model;
use crate::matching::pose::{Judged, Plane, Pose, Tile};

const STEPS: u32 = 4;
/// A point is found if an edge lies within a pixel of it, or the width of a blurred edge, or this share of the
/// outline's radius: real parts differ, and lenses distort.
const TOLERANCE: f32 = 0.01;
/// The shader looks for an edge within this many cells.
const REACH: f32 = 1.5;
const WORDS: usize = 32;
/// A bit for each point.
type FoundBits = [u32; WORDS];
const _: () = assert!(MOST_POINTS <= 32 * WORDS);

impl ByShape {
    /// The finest level on which the tolerance is within reach.
    pub(super) fn judging_level(&self, scale: f32) -> usize {
        ((2.0 * self.tolerance() * scale / REACH).log2() as usize).min(self.model.profile.coarse_level(scale))
    }

    /// How far an edge may be from its point, in template pixels. In the scene that is never under one pixel.
    fn tolerance(&self) -> f32 {
        let Model {
            profile, edge_width, ..
        } = &*self.model;
        (TOLERANCE * profile.radius).max(if *edge_width > 1.0 { *edge_width } else { 0.0 })
    }

    fn fitting(&self, job: &Job, plane: &Plane, level: usize, steps: u32, poses: &Buffer, count: usize) -> Dispatch {
        let (profile, contours) = (&self.model.profile, &self.model.contours);
        let points = contours[level.min(contours.len() - 1)].points.len() as u64;
        // On a GPU, few poses with many points are held up by the wait for each load.
        let is_deep = points > 64 && !job.capabilities().is_software();
        plane
            .bind(Dispatch::new("fit shapes", "matching/shape/fit.wgsl"))
            .define("threads", if is_deep { 128_u32 } else { 32 })
            .define("judges", steps == 0)
            .param("steps", steps)
            .param("level", level as u32)
            .param("template_levels", contours.len() as u32)
            .param("radius", profile.radius)
            .param("tolerance", self.tolerance() / profile.radius)
            .param("freedoms", self.bounds.freedoms().map(f32::from))
            .param("angles", self.bounds.angle_limits())
            .param("scales", self.bounds.scales)
            .param("either_polarity", self.either_polarity)
            .bind("points", &self.points)
            .bind("point_ranges", &self.point_ranges)
            .bind("poses", poses)
            .cover([count as u32, 1], [1, 1])
            .work(count as u64 * u64::from(steps + 1) * (points + 60) * 500)
    }

    pub(super) async fn fit(&self, job: &mut Job, plane: &Plane, level: usize, poses: &[Pose]) -> Result<Vec<Pose>> {
        let buffer = job.gpu().upload(poses)?;
        job.dispatch(self.fitting(job, plane, level, STEPS, &buffer, poses.len()));
        job.read(&buffer, poses.len()).await
    }

    pub(super) async fn find_points(&self, job: &mut Job, tile: &Tile, mut poses: Vec<Pose>) -> Result<Vec<Judged>> {
        for pose in &mut poses {
            pose.level = self.judging_level(pose.scale) as u32;
        }
        poses.sort_by_key(|pose| pose.level);
        let most = job.capabilities().binding_bytes as usize / size_of::<FoundBits>();
        let mut judged = Vec::new();
        for some in poses
            .chunk_by(|a, b| a.level == b.level)
            .flat_map(|alike| alike.chunks(most))
        {
            let (level, buffer) = (some[0].level as usize, job.gpu().upload(some)?);
            let found = job.buffer((some.len() * size_of::<FoundBits>()) as u64)?;
            job.dispatch(
                self.fitting(job, &tile.planes[level], level, 0, &buffer, some.len())
                    .bind("found", &found),
            );
            let poses = job.request(&buffer, 0, size_of_val(some) as u64);
            let found = job.request(&found, 0, (some.len() * size_of::<FoundBits>()) as u64);
            let reads = job.run().await?;
            let poses: Vec<Pose> = bytemuck::pod_collect_to_vec(&reads[poses]);
            for (pose, bits) in poses
                .into_iter()
                .zip(bytemuck::pod_collect_to_vec::<_, FoundBits>(&reads[found]))
            {
                // The shader leaves the template's level here, since the host might round another way.
                let own_level = (pose.level as usize).min(self.model.contours.len() - 1);
                let count = self.model.contours[own_level].points.len();
                let is_found = |point: usize| bits[point % WORDS] >> (point / WORDS) & 1 == 1;
                let score = bits.iter().map(|word| word.count_ones()).sum::<u32>() as f32 / count as f32;
                let support = Some(Support::new(own_level, count, is_found));
                judged.push(Judged {
                    pose: Pose { score, ..pose },
                    closeness: pose.score,
                    support,
                });
            }
        }
        Ok(judged)
    }
}
