//! Exact sums of each window's samples and their squares, from integral images.

use super::blocks::Block;
use super::planes::{Levels, Planes};
use super::problem::Problem;
use super::template::{Piece, Template};
use crate::Result;
use crate::gpu::{Buffer, Dispatch, Job};
use crate::ops::sizes::area;

const BAND_ROWS: u32 = 32;
/// Keeps a thread's loop under the count at which Mesa's software driver silently ends it.
const CORNER_GROUPS_PER_DISPATCH: usize = 8192;

/// Planes of `Entry` from `sums/entry.wgsl`.
#[derive(Clone)]
pub struct Sums {
    buffer: Buffer,
    pitch: u32,
    pub plane: u32,
    is_wide: bool,
    /// An integral image, rather than one entry a window.
    is_table: bool,
}

pub fn entry_bytes(is_wide: bool) -> u64 {
    if is_wide { 16 } else { 8 }
}

impl Sums {
    pub fn new(job: &mut Job, size: [u32; 2], channels: u32, is_wide: bool) -> Result<Self> {
        let buffer = job.buffer(area(size) * u64::from(channels) * entry_bytes(is_wide))?;
        Ok(Self { buffer, pitch: size[0], plane: size[0] * size[1], is_wide, is_table: false })
    }

    pub fn integral_image(job: &mut Job, planes: &Planes, channels: u32, is_wide: bool) -> Result<Self> {
        let [width, height] = planes.size;
        let (quads, bands) = (width / 4 + 1, height / BAND_ROWS + 1);
        let lefts = Self::new(job, [quads, height], channels, is_wide)?;
        let tops = Self::new(job, [4 * quads, bands], channels, is_wide)?;
        let table = Self::new(job, [4 * quads, height + 1], channels, is_wide)?;
        let work = area(planes.size) * u64::from(channels) * entry_bytes(is_wide);
        let phase = |phase: &'static str| {
            planes
                .bind(Dispatch::new("window sums", "matching/sums/table.wgsl"), 1)
                .define("phase", phase)
                .define("wide", is_wide)
                .define("band", BAND_ROWS)
                .param("height", height)
                .param("quads", quads)
                .param("bands", bands)
                .bind("lefts", &lefts.buffer)
                .bind("tops", &tops.buffer)
                .bind("table", &table.buffer)
                .layers(channels)
        };
        job.dispatch(phase("rows").cover([1, height], [1, 4]).work(2 * work));
        job.dispatch(phase("bands").cover([4 * quads, bands], [128, 1]).work(3 * work));
        job.dispatch(phase("tops").cover([4 * quads, 1], [64, 1]));
        job.dispatch(phase("fill").cover([4 * quads, bands], [128, 1]).work(4 * work));
        Ok(Self { is_table: true, ..table })
    }

    pub fn bind_as_state(&self, dispatch: Dispatch, accumulates: bool) -> Dispatch {
        dispatch
            .param("state_pitch", self.pitch)
            .param("state_plane", self.plane)
            .param("accumulates", u32::from(accumulates))
            .bind("sums", &self.buffer)
    }

    /// Adds the sums under the kept cells of one piece.
    pub fn add_piece(
        &self,
        job: &mut Job,
        problem: &Problem,
        piece: &Piece,
        table: &Self,
        levels: &Levels,
    ) -> Result<()> {
        let size = [self.pitch, self.plane / self.pitch];
        let mut shape = None;
        for channel in 0..problem.channels() {
            let differs = problem.mask.as_ref().is_some_and(|mask| mask.weights.layout().channels > 1);
            let parts = match shape.take().filter(|_| !differs) {
                Some(parts) => parts,
                None => upload_corners(job, problem, piece, channel)?,
            };
            for (index, (corners, count)) in parts.iter().enumerate() {
                let dispatch = Dispatch::new("window sums", "matching/sums/corners.wgsl")
                    .define("wide", self.is_wide)
                    .param("block", size)
                    .param("plane", channel)
                    .param("table_pitch", table.pitch)
                    .param("table_plane", table.plane)
                    .param("corner_groups", *count)
                    .param("ends_piece", u32::from(index + 1 == parts.len()))
                    .bind("table", &table.buffer)
                    .bind("corners", corners)
                    .cover(size, [32, 32])
                    .work(area(size) * u64::from(count + 1) * 4 * entry_bytes(self.is_wide));
                job.dispatch(self.bind_as_state(levels.bind(dispatch), piece.accumulates() || index > 0));
            }
            shape = Some(parts);
        }
        Ok(())
    }
}

fn upload_corners(job: &Job, problem: &Problem, piece: &Piece, channel: u32) -> Result<Vec<(Buffer, u32)>> {
    let [width, height] = piece.rect.size();
    let mut corners = match &problem.mask {
        Some(mask) => mask.corners(piece.rect, channel),
        None => vec![[0, height << 16 | width, width, height << 16]],
    };
    if corners.is_empty() {
        corners.push([0; 4]);
    }
    corners.chunks(CORNER_GROUPS_PER_DISPATCH).map(|part| Ok((job.gpu().upload(part)?, part.len() as u32))).collect()
}

/// The pass that turns these sums and a correlation into a block's scores. The caller adds the correlation.
pub fn scoring(problem: &Problem, template: &Template, block: &Block, sums: &Sums) -> Dispatch {
    problem
        .scoring(block.bind(Dispatch::new("scores", "matching/score.wgsl")))
        .define("channels", problem.channels())
        .define("wide", sums.is_wide)
        .define("from_table", sums.is_table)
        .define("weighted", problem.is_weighted())
        .param("piece", template.piece_size())
        .param("counts", problem.counts())
        .param("per_cell", problem.counts().map(|count| 1.0 / count.max(1) as f32))
        .param("sums_pitch", sums.pitch)
        .param("sums_plane", sums.plane)
        .bind("sums", &sums.buffer)
        .bind("constants", &template.constants)
        .cover(block.rect.size(), [64, 4])
        .work(block.rect.area() * (40 + 6 * entry_bytes(sums.is_wide) * u64::from(problem.channels())))
}
