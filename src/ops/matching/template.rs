//! The template as pieces on the GPU, with its constants.

use super::planes::{Format, Planes};
use super::problem::Problem;
use crate::gpu::{Buffer, Dispatch, Job};
use crate::ops::sizes::area;
use crate::{Rect, Result, SampleType};

pub const NOT_FINITE: &str = "the template holds NaN or infinite values. Mask them, or cut it elsewhere.";
const MAX_GROUPS: u32 = 64;
const PARTIAL_BYTES: u64 = 32;
const CONSTANTS_BYTES: u64 = 128;

/// The head of `TemplateConstants` in `template_constants.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Summary {
    pub spread: f32,
    pub weight: f32,
    pub inverse_norm: f32,
    pub non_finite: u32,
}

pub struct Piece {
    pub rect: Rect,
    cells: Planes,
    weights: Option<Planes>,
    weights_by_channel: bool,
}

impl Piece {
    /// Adds what `cells.wgsl` reads, but for the method.
    pub fn bind(&self, dispatch: Dispatch) -> Dispatch {
        dispatch
            .define("masked", self.weights.is_some())
            .param("piece", self.rect.size())
            .param("cell_pitch", 4 * self.cells.quad_pitch)
            .param("cell_plane", 4 * self.cells.quad_plane)
            .param("weight_plane", if self.weights_by_channel { 4 * self.cells.quad_plane } else { 0 })
            .bind("cells", &self.cells.buffer)
            .bind_optional("weights", self.weights.as_ref().map(|weights| &weights.buffer))
    }

    /// Later pieces add to what the first one wrote.
    pub fn accumulates(&self) -> bool {
        self.rect.origin() != [0, 0]
    }
}

pub struct Template {
    pub pieces: Vec<Piece>,
    pub constants: Buffer,
}

impl Template {
    pub fn stage(job: &mut Job, problem: &Problem, piece_size: [u32; 2]) -> Result<Self> {
        let mut pieces = Vec::new();
        let weights = problem.mask.as_ref().map(|mask| &mask.weights);
        for rect in problem.template.layout().bounds().tiles(piece_size) {
            let mut stage = |image| Planes::stage(job, "template", image, rect, Format::Floats);
            pieces.push(Piece {
                rect,
                cells: stage(&problem.template)?,
                weights: weights.map(stage).transpose()?,
                weights_by_channel: weights.is_some_and(|weights| weights.layout().channels > 1),
            });
        }
        let constants = record_constants(job, problem, &pieces)?;
        Ok(Self { pieces, constants })
    }

    /// The size of the largest piece.
    pub fn piece_size(&self) -> [u32; 2] {
        self.pieces[0].rect.size()
    }
}

fn record_constants(job: &mut Job, problem: &Problem, pieces: &[Piece]) -> Result<Buffer> {
    let partial_bytes = 4 * u64::from(MAX_GROUPS) * PARTIAL_BYTES;
    let (rough, centred, constants) =
        (job.buffer(partial_bytes)?, job.buffer(partial_bytes)?, job.buffer(CONSTANTS_BYTES)?);
    let groups = (pieces[0].rect.area().div_ceil(256) as u32).min(MAX_GROUPS);
    let sweep = |sweep: u32| {
        Dispatch::new("template", "matching/template_sums.wgsl")
            .define("sweep", sweep)
            .param("method", problem.method as u32)
            .param("groups", groups)
            .param("is_exact", u32::from(problem.sample() == SampleType::U8 && !problem.is_weighted()))
            .bind("rough", &rough)
            .bind("centred", &centred)
    };
    for number in 0..2 {
        for piece in pieces {
            job.dispatch(
                piece
                    .bind(sweep(number))
                    .param("accumulates", u32::from(piece.accumulates()))
                    .cover([groups, 1], [1, 1])
                    .layers(problem.channels())
                    .work(40 * area(piece.rect.size()) * u64::from(problem.channels())),
            );
        }
    }
    job.dispatch(
        sweep(2)
            .param("channels", problem.channels())
            .param("is_weighted", u32::from(problem.is_weighted()))
            .bind("constants", &constants),
    );
    Ok(constants)
}
