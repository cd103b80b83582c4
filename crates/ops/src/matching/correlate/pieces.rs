//! The template as pieces on the GPU, with its constants.

use matchlight_core::{Rect, Result};
use matchlight_gpu::{Buffer, Dispatch, GpuImage, Job};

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
    cells: Cells,
}

enum Cells {
    /// The template itself, which is one chunk.
    Bytes(GpuImage),
    Floats {
        values: Planes,
        weights: Option<Planes>,
        weights_by_channel: bool,
    },
}

impl Piece {
    /// Adds what `cells.wgsl` reads, but for the method.
    pub fn bind(&self, dispatch: Dispatch) -> Dispatch {
        let ([pitch, plane], weights, weights_by_channel) = match &self.cells {
            Cells::Bytes(image) => ([image.pitch(), image.layout().channels], None, false),
            Cells::Floats {
                values,
                weights,
                weights_by_channel,
            } => {
                let steps = [values.quad_pitch, values.quad_plane].map(|quads| 4 * quads);
                (steps, weights.as_ref(), *weights_by_channel)
            }
        };
        dispatch
            .define("masked", weights.is_some())
            .define("cells_are_bytes", matches!(self.cells, Cells::Bytes(_)))
            .param("piece", self.rect.size())
            .param("cell_pitch", pitch)
            .param("cell_plane", plane)
            .param("weight_plane", if weights_by_channel { plane } else { 0 })
            .bind("cells", self.cells())
            .bind_optional("weights", weights.map(|weights| &weights.buffer))
    }

    /// The buffer of its values.
    pub fn cells(&self) -> &Buffer {
        match &self.cells {
            Cells::Bytes(image) => &image.chunks()[0].buffer,
            Cells::Floats { values, .. } => &values.buffer,
        }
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
        let (template, mut pieces) = (&problem.template, Vec::new());
        if let [chunk] = template.chunks()
            && problem.has_narrow_sums()
            && problem.mask.is_none()
            && piece_size == problem.template_size()
        {
            let piece = Piece {
                rect: template.layout().bounds(),
                cells: Cells::Bytes(template.clone()),
            };
            return Ok(Self {
                all: vec![piece],
                constants: byte_constants(job, problem, &chunk.buffer)?,
            });
        }
        let weights = problem.mask.as_ref().map(|mask| &mask.weights);
        for rect in template.layout().bounds().tiles(piece_size) {
            let mut stage = |image| Planes::stage(job, "template", image, rect, Format::Floats);
            let cells = Cells::Floats {
                values: stage(template)?,
                weights: weights.map(stage).transpose()?,
                weights_by_channel: weights.is_some_and(|weights| weights.layout().channels > 1),
            };
            pieces.push(Piece { rect, cells });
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

fn byte_constants(job: &mut Job, problem: &Problem, cells: &Buffer) -> Result<Buffer> {
    let constants = job.buffer(CONSTANTS_BYTES)?;
    job.dispatch(
        problem
            .centring(Dispatch::new("template", "matching/correlate/template_sums_u8.wgsl"))
            .define("channels", problem.channels())
            .param("size", problem.template_size())
            .param("pitch", problem.template.pitch())
            .bind("cells", cells)
            .bind("constants", &constants),
    );
    Ok(constants)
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
