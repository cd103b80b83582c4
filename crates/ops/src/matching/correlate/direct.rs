//! The direct path in floats.

use matchlight_core::Result;
use matchlight_gpu::{Dispatch, GpuImage, Job};

use super::blocks::{self, staged_area};
use super::pieces::Pieces;
use super::planes::{Format, Planes};
use crate::matching::prepare::Problem;
use crate::sizes::{area, largest};

/// Short sums keep rounding small, and a thread's loops under the count at which Mesa's software driver ends them.
const MAX_SIDE: u32 = 128;
const MAX_SAMPLES: u64 = 16_384;
/// `State` in `direct.wgsl`, which serves four scores.
const STATE_BYTES: u64 = 96;

pub fn piece_size(problem: &Problem) -> [u32; 2] {
    largest(problem.template_size(), [1, 1], |piece| {
        piece[0].max(piece[1]) <= MAX_SIDE && area(piece) * u64::from(problem.channels()) <= MAX_SAMPLES
    })
}

/// Simple operations for one score.
pub fn work_per_score(problem: &Problem, [width, height]: [u32; 2]) -> u64 {
    u64::from(problem.channels()) * (14 * area([width, height + 2]) + 40)
}

pub fn record(job: &mut Job, problem: &Problem, template: &Pieces, map: &GpuImage) -> Result<()> {
    let channels = problem.channels();
    let is_centred = problem.method.is_centred();
    let phases: &[_] = match template.all.len() {
        1 => &["all"],
        _ if is_centred => &["means", "moments"],
        _ => &["moments"],
    };
    let state_bytes = |[width, height]: [u32; 2]| match phases {
        ["all"] => 0,
        _ => STATE_BYTES * area([width, height.div_ceil(4)]) * u64::from(channels),
    };
    let budget = job.capabilities().binding_bytes;
    let size = largest(map.layout().size(), [1, 4], |block| {
        4 * u64::from(channels) * staged_area(block, template.piece_size()) <= budget && state_bytes(block) <= budget
    });
    for block in blocks::blocks(map, size) {
        let states = job.buffer(state_bytes(block.rect.size()))?;
        let kernel = |phase: &'static str| {
            problem
                .scoring(block.bind(Dispatch::new("direct sums", "matching/correlate/direct.wgsl")))
                .define("phase", phase)
                .define("centred", is_centred)
                .param("channels", channels)
                .bind("constants", &template.constants)
                .bind("states", &states)
                .cover(block.rect.size(), [32, 16])
        };
        for &phase in phases {
            for piece in &template.all {
                let planes = Planes::stage(
                    job,
                    "stage",
                    &problem.scene,
                    block.scene_under(piece.rect),
                    Format::Floats,
                )?;
                job.dispatch(
                    piece
                        .bind(planes.bind(kernel(phase), 4))
                        .param("accumulates", piece.accumulates())
                        .layers(if phase == "all" { 1 } else { channels })
                        .work(block.rect.area() * work_per_score(problem, piece.rect.size()) / phases.len() as u64),
                );
            }
        }
        if phases != ["all"] {
            job.dispatch(kernel("finish").work(40 * block.rect.area() * u64::from(channels)));
        }
    }
    Ok(())
}
