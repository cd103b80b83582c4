//! Moves a batch of poses to their best on one level of the pyramid.

use super::map::PoseMap;
use super::placement::Pose;
use super::pyramid::Plane;
use crate::Result;
use crate::gpu::{Dispatch, Job};

const STEPS: u32 = 6;

pub async fn refine(job: &mut Job, map: &PoseMap, plane: &Plane, level: u32, poses: &[Pose]) -> Result<Vec<Pose>> {
    let (model, bounds) = (&map.model, &map.bounds);
    let buffer = job.gpu().upload(poses)?;
    let points = model.point_ranges.get(level as usize).map_or(256, |[start, end]| end - start);
    // On a GPU, few poses with many points are held up by the wait for each load.
    let is_deep = points > 256 && !job.capabilities().is_software();
    job.dispatch(
        plane
            .bind(Dispatch::new("refine poses", "matching/pose/refine.wgsl"))
            .define("steps", STEPS)
            .define("threads", if is_deep { 128_u32 } else { 32 })
            .define("batch", if is_deep { 4_u32 } else { 1 })
            .param("level", level)
            .param("template_levels", model.levels.len() as u32)
            .param("radius", model.radius)
            .param("angles", if bounds.is_full_circle() { [-1e3, 1e3] } else { bounds.angles })
            .param("scales", bounds.scales)
            .param("either_polarity", map.problem.either_polarity)
            .bind("points", &map.points)
            .bind("point_ranges", &map.point_ranges)
            .bind("poses", &buffer)
            .cover([poses.len() as u32, 1], [1, 1])
            .work(poses.len() as u64 * u64::from(STEPS * (points + 300)) * 150),
    );
    job.read(&buffer, poses.len()).await
}
