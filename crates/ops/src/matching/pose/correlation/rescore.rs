//! A pose's true score: over every scene pixel under the turned template, and every channel.

use matchlight_core::{Error, Result};
use matchlight_gpu::{Dispatch, Job};

use super::ByCorrelation;
use crate::matching::pose::{Pose, Tile};

/// A template that overhangs the scene is scored by its part inside, if that is at least this share.
const LEAST_INSIDE: f64 = 0.8;
const PIXELS_PER_GROUP: f32 = 16_384.0;
const MAX_GROUPS: u32 = 4096;

/// What `rescore.wgsl` yields for one share of one channel.
type Sums = [f32; 8];

/// Poses that overhang too far, or cover a NaN, get NaN.
pub async fn rescore(job: &mut Job, by: &ByCorrelation, tile: &Tile, poses: &mut [Pose]) -> Result<()> {
    let problem = &by.problem;
    let weights = problem.mask.as_ref().map(|mask| &mask.weights);
    if std::iter::once(&problem.template)
        .chain(weights)
        .any(|image| image.chunks().len() > 1)
    {
        return Err(Error::limit(
            "the turned template is too large for this adapter. Crop it.",
        ));
    }
    let scale = poses.iter().map(|pose| pose.scale).fold(0.0, f32::max);
    let pixels = (2.0 * by.model.profile.radius * scale.max(1.0)).powi(2);
    let (groups, channels) = (
        ((pixels / PIXELS_PER_GROUP).ceil() as u32).min(MAX_GROUPS),
        problem.channels(),
    );
    let each = (groups * channels) as usize;
    for poses in poses.chunks_mut((job.capabilities().binding_bytes as usize / size_of::<Sums>() / each).max(1)) {
        let results = job.buffer((poses.len() * each * size_of::<Sums>()) as u64)?;
        job.dispatch(
            Dispatch::new("pose scores", "matching/pose/rescore.wgsl")
                .define("sample", problem.sample())
                .define("masked", weights.is_some())
                .param("channels", channels)
                .param("groups", groups)
                .param("scene_size", tile.pixels.layout().size())
                .param("scene_pitch", tile.pixels.pitch())
                .param("template_size", problem.template_size())
                .param("template_pitch", problem.template.pitch())
                .param("weight_pitch", weights.map_or(0, matchlight_gpu::GpuImage::pitch))
                .param(
                    "weight_channels",
                    weights.map_or(1, |weights| weights.layout().channels),
                )
                .param("anchor", by.model.anchor)
                .bind("scene", &tile.pixels.chunks()[0].buffer)
                .bind("cells", &problem.template.chunks()[0].buffer)
                .bind_optional("weights", weights.map(|weights| &weights.chunks()[0].buffer))
                .bind("poses", &job.gpu().upload(poses)?)
                .bind("results", &results)
                .cover([groups, poses.len() as u32], [1, 1])
                .layers(channels)
                .work(100 * pixels as u64 * u64::from(channels) * poses.len() as u64),
        );
        let results: Vec<Sums> = job.read(&results, poses.len() * each).await?;
        for (pose, results) in poses.iter_mut().zip(results.chunks_exact(each)) {
            let score = conclude(results, groups as usize);
            pose.score = if problem.either_polarity { score.abs() } else { score };
        }
    }
    Ok(())
}

fn conclude(results: &[Sums], groups: usize) -> f32 {
    let (mut products, mut energies) = (0.0, [0.0; 2]);
    for channel in results.chunks_exact(groups) {
        let [all, inside, d, e, dd, ee, de, _] =
            std::array::from_fn(|k| channel.iter().map(|sums| f64::from(sums[k])).sum::<f64>());
        if inside < LEAST_INSIDE * all {
            return f32::NAN;
        }
        let inside = inside.max(f64::MIN_POSITIVE);
        products += de - d * e / inside;
        energies = [energies[0] + dd - d * d / inside, energies[1] + ee - e * e / inside];
    }
    let norm = (energies[0] * energies[1]).sqrt();
    if norm == 0.0 {
        0.0
    } else {
        (products / norm).clamp(-1.0, 1.0) as f32
    }
}
