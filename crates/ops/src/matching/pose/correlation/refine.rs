//! Moves a batch of poses to their best on one level of the pyramid.

use matchlight_core::Result;
use matchlight_gpu::{Dispatch, Job};

use super::ByCorrelation;
use crate::matching::pose::{Plane, Pose};

const STEPS: u32 = 8;
/// The workgroup memory that a thread takes. The totals take as much again as one thread.
const BYTES_A_THREAD: u32 = 80;

pub async fn refine(job: &mut Job, by: &ByCorrelation, plane: &Plane, level: u32, poses: &[Pose]) -> Result<Vec<Pose>> {
    let (model, bounds) = (&by.model, &by.bounds);
    let buffer = job.gpu().upload(poses)?;
    let points = model
        .point_ranges
        .get(level as usize)
        .map_or(256, |[start, end]| end - start);
    let capabilities = job.capabilities();
    // On a GPU, few poses with many points are held up by the wait for each load.
    let is_deep = points > 256 && !capabilities.is_software();
    let most_threads: u32 = if capabilities.workgroup_bytes >= 257 * BYTES_A_THREAD {
        256
    } else {
        128
    };
    job.dispatch(
        plane
            .bind(Dispatch::new("refine poses", "matching/pose/refine.wgsl"))
            .define("steps", STEPS)
            .define("threads", if is_deep { most_threads } else { 32 })
            .define("batch", if capabilities.is_software() { 1_u32 } else { 4 })
            .param("level", level)
            .param("template_levels", model.levels.len() as u32)
            .param("radius", model.profile.radius)
            .param("angles", bounds.angle_limits())
            .param("scales", bounds.scales)
            .param("either_polarity", by.problem.either_polarity)
            .bind("points", &by.points)
            .bind("point_ranges", &by.point_ranges)
            .bind("poses", &buffer)
            .cover([poses.len() as u32, 1], [1, 1])
            .work(poses.len() as u64 * u64::from(STEPS * (points + 300)) * 150),
    );
    job.read(&buffer, poses.len()).await
}
