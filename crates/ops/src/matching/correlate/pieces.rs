//! The template as pieces on the GPU, with its constants.

use matchlight_core::{Rect, Result};
use matchlight_gpu::{Buffer, Dispatch, Job};

use super::planes::{Format, Planes};
use crate::matching::prepare::Problem;
use crate::sizes::{area, largest};

const MAX_GROUPS: u32 = 64;
const MOST_CELLS: u64 = 1 << 17;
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
            .param(
                "weight_plane",
                if self.weights_by_channel {
                    4 * self.cells.quad_plane
                } else {
                    0
                },
            )
            .bind("cells", &self.cells.buffer)
            .bind_optional("weights", self.weights.as_ref().map(|weights| &weights.buffer))
    }

    /// Later pieces add to what the first one wrote.
    pub fn accumulates(&self) -> bool {
        self.rect.origin() != [0, 0]
    }
}

pub struct Pieces {
    pub all: Vec<Piece>,
    pub constants: Buffer,
}

impl Pieces {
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
        Ok(Self { all: pieces, constants })
    }

    /// The size of the largest piece, for a route that has no use for the pieces itself.
    pub fn largest_size(job: &Job, problem: &Problem) -> [u32; 2] {
        let most = (job.capabilities().binding_bytes / 4) / u64::from(problem.channels());
        largest(problem.template_size(), [1, 1], |piece| {
            Planes::padded_area(piece) <= (most / 2).min(MOST_CELLS)
        })
    }

    /// The size of the largest piece.
    pub fn piece_size(&self) -> [u32; 2] {
        self.all[0].rect.size()
    }
}

fn record_constants(job: &mut Job, problem: &Problem, pieces: &[Piece]) -> Result<Buffer> {
    let partial_bytes = 4 * u64::from(MAX_GROUPS) * PARTIAL_BYTES;
    let (rough, centred, constants) = (
        job.buffer(partial_bytes)?,
        job.buffer(partial_bytes)?,
        job.buffer(CONSTANTS_BYTES)?,
    );
    let groups = (pieces[0].rect.area().div_ceil(256) as u32).min(MAX_GROUPS);
    let sweep = |sweep: &'static str| {
        problem
            .centring(Dispatch::new("template", "matching/correlate/template_sums.wgsl"))
            .define("sweep", sweep)
            .param("groups", groups)
            .param("is_exact", problem.has_exact_products())
            .bind("rough", &rough)
            .bind("centred", &centred)
    };
    for name in ["rough", "centred"] {
        for piece in pieces {
            job.dispatch(
                piece
                    .bind(sweep(name))
                    .param("accumulates", piece.accumulates())
                    .cover([groups, 1], [1, 1])
                    .layers(problem.channels())
                    .work(40 * area(piece.rect.size()) * u64::from(problem.channels())),
            );
        }
    }
    job.dispatch(
        sweep("totals")
            .param("channels", problem.channels())
            .param("is_weighted", problem.is_weighted())
            .bind("constants", &constants),
    );
    Ok(constants)
}
