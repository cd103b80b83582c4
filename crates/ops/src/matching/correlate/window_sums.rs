//! Exact sums of each window's samples and their squares, from running sums or integral images.

use matchlight_core::{Rect, Result};
use matchlight_gpu::{Buffer, Dispatch, Job};

use super::blocks::Block;
use super::corners;
use super::pieces::{Piece, Pieces};
use super::planes::{Levels, Planes};
use crate::matching::prepare::{Problem, Product};
use crate::sizes::area;

const BAND_ROWS: u32 = 32;
/// A running sum starts afresh this often, so that there are threads enough.
const RUN_ROWS: u32 = 16;
/// Keeps a thread's loop under the count at which Mesa's software driver silently ends it.
const CORNER_GROUPS_PER_DISPATCH: usize = 8192;

/// Planes of `Entry` from `sums/entry.wgsl`.
#[derive(Clone)]
pub struct Sums {
    buffer: Buffer,
    pitch: u32,
    pub plane: u32,
    is_wide: bool,
}

pub fn entry_bytes(is_wide: bool) -> u64 {
    if is_wide { 16 } else { 8 }
}

/// Under a mask, an integral image comes with its two tables of steps. Wide ones would take too much memory.
pub fn tables(problem: &Problem, is_wide: bool) -> u32 {
    if problem.mask.is_some() && !is_wide { 3 } else { 1 }
}

impl Product for Sums {
    fn bytes(&self) -> u64 {
        self.buffer.bytes()
    }
}

impl Sums {
    pub fn new(job: &mut Job, size: [u32; 2], channels: u32, is_wide: bool) -> Result<Self> {
        let buffer = job.buffer(area(size) * u64::from(channels) * entry_bytes(is_wide))?;
        Ok(Self {
            buffer,
            pitch: size[0],
            plane: size[0] * size[1],
            is_wide,
        })
    }

    /// The sums to the left of every fourth pixel.
    fn lefts(job: &mut Job, planes: &Planes, channels: u32, is_wide: bool) -> Result<Self> {
        let [quads, height] = [planes.size[0] / 4 + 1, planes.size[1]];
        let lefts = Self::new(job, [quads, height], channels, is_wide)?;
        // A software driver pays dearly for barriers, so there a thread walks its row alone.
        let lanes = if job.capabilities().is_software() { 1 } else { 64 };
        job.dispatch(
            planes
                .bind(Dispatch::new("row sums", "matching/correlate/sums/table.wgsl"), 1)
                .define("phase", "rows")
                .define("wide", is_wide)
                .define("band", BAND_ROWS)
                .define("lanes", lanes)
                .param("height", height)
                .param("quads", quads)
                .bind("lefts", &lefts.buffer)
                .cover([1, height], [1, 128 / lanes])
                .layers(channels)
                .work(area(planes.size) * u64::from(channels) * entry_bytes(is_wide)),
        );
        Ok(lefts)
    }

    pub fn integral_image(job: &mut Job, planes: &Planes, channels: u32, is_wide: bool, tables: u32) -> Result<Self> {
        let [width, height] = planes.size;
        let (quads, bands) = (width / 4 + 1, height / BAND_ROWS + 1);
        let lefts = Self::lefts(job, planes, channels, is_wide)?;
        let tops = Self::new(job, [4 * quads, bands], channels, is_wide)?;
        let table = Self::new(job, [4 * quads, height + 1], tables * channels, is_wide)?;
        let work = area(planes.size) * u64::from(channels) * entry_bytes(is_wide);
        let phase = |phase: &'static str| {
            planes
                .bind(Dispatch::new("window sums", "matching/correlate/sums/table.wgsl"), 1)
                .define("phase", phase)
                .define("steps", tables > 1)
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

        job.dispatch(phase("bands").cover([4 * quads, bands], [128, 1]).work(3 * work));
        job.dispatch(phase("tops").cover([4 * quads, 1], [64, 1]));
        job.dispatch(
            phase("fill")
                .cover([4 * quads, bands], [128, 1])
                .work(4 * work * u64::from(tables)),
        );
        Ok(table)
    }

    pub fn bind_as_state(&self, dispatch: Dispatch, accumulates: bool) -> Dispatch {
        dispatch
            .param("state_pitch", self.pitch)
            .param("state_plane", self.plane)
            .param("accumulates", accumulates)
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
            let differs = problem
                .mask
                .as_ref()
                .is_some_and(|mask| mask.weights.layout().channels > 1);
            let parts = match shape.take() {
                Some(parts) if !differs => parts,
                _ => upload_corners(job, problem, piece, channel, tables(problem, self.is_wide) > 1)?,
            };
            for (index, (corners, count)) in parts.iter().enumerate() {
                let dispatch = Dispatch::new("window sums", "matching/correlate/sums/corners.wgsl")
                    .define("wide", self.is_wide)
                    .param("block", size)
                    .param("plane", channel)
                    .param("table_pitch", table.pitch)
                    .param("table_size", table.plane)
                    .param("tables", tables(problem, self.is_wide))
                    .param("corner_groups", *count)
                    .param("ends_piece", index + 1 == parts.len())
                    .bind("table", &table.buffer)
                    .bind("corners", corners)
                    .cover(size, [32, 8])
                    .work(area(size) * u64::from(count + 1) * 4 * entry_bytes(self.is_wide));
                job.dispatch(self.bind_as_state(levels.bind(dispatch), piece.accumulates() || index > 0));
            }
            shape = Some(parts);
        }
        Ok(())
    }
}

fn upload_corners(
    job: &Job,
    problem: &Problem,
    piece: &Piece,
    channel: u32,
    has_steps: bool,
) -> Result<Vec<(Buffer, u32)>> {
    let mut corners = match &problem.mask {
        Some(mask) => corners::of_mask(&mask.host, piece.rect, channel, has_steps),
        None => corners::of_box(piece.rect.size()),
    };
    if corners.is_empty() {
        corners.push([0; 4]);
    }
    corners
        .chunks(CORNER_GROUPS_PER_DISPATCH)
        .map(|part| Ok((job.gpu().upload(part)?, part.len() as u32)))
        .collect()
}

/// The pass that turns these sums and a correlation into a block's scores. The caller adds the correlation.
pub fn scoring(problem: &Problem, template: &Pieces, block: &Block, sums: &Sums) -> Dispatch {
    scoring_pass(problem, template, block, sums, false).define("factors", false)
}

fn scoring_pass(problem: &Problem, template: &Pieces, block: &Block, sums: &Sums, is_running: bool) -> Dispatch {
    problem
        .scoring(block.bind(Dispatch::new("scores", "matching/correlate/score.wgsl")))
        .define("channels", problem.channels())
        .define("wide", sums.is_wide)
        .define("running", is_running)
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

/// Sums for a whole, unmasked template, which the scoring pass slides down the scene. No table of the scene's size is
/// ever written.
#[derive(Clone)]
pub struct Running {
    planes: Planes,
    lefts: Sums,
    bands: Sums,
}

impl Product for Running {
    fn bytes(&self) -> u64 {
        self.lefts.bytes() + self.bands.bytes()
    }
}

impl Running {
    pub fn new(job: &mut Job, planes: &Planes, piece: [u32; 2], channels: u32, is_wide: bool) -> Result<Self> {
        let size = [(planes.size[0] - piece[0] + 1).div_ceil(4), planes.size[1] / RUN_ROWS];
        let lefts = Sums::lefts(job, planes, channels, is_wide)?;
        // Each entry is for four windows.
        let bands = Sums {
            pitch: size[0],
            plane: size[0] * size[1],
            ..Sums::new(job, [4 * size[0], size[1]], channels, is_wide)?
        };
        let running = Self {
            planes: planes.clone(),
            lefts,
            bands,
        };
        if piece[1] >= RUN_ROWS {
            job.dispatch(
                running
                    .bind(Dispatch::new("window sums", "matching/correlate/sums/bands.wgsl"))
                    .define("wide", is_wide)
                    .param("piece", piece)
                    .param("size", size)
                    .bind("sums", &running.bands.buffer)
                    .cover(size, [64, 2])
                    .layers(channels)
                    .work(2 * area(planes.size) * u64::from(channels) * entry_bytes(is_wide)),
            );
        }
        Ok(running)
    }

    fn bind(&self, dispatch: Dispatch) -> Dispatch {
        self.planes
            .bind(dispatch, 1)
            .define("band", RUN_ROWS)
            .param("height", self.planes.size[1])
            .param("quads", self.lefts.pitch)
            .bind("lefts", &self.lefts.buffer)
    }

    fn pass(&self, problem: &Problem, template: &Pieces, block: &Block) -> Dispatch {
        self.bind(scoring_pass(problem, template, block, &self.bands, true))
            .define("correlation", "fft")
            .cover(block.rect.size(), [128, 2 * RUN_ROWS])
    }

    /// Turns the correlation in `block`, which starts at a multiple of four, into scores.
    pub fn score(&self, job: &mut Job, problem: &Problem, template: &Pieces, block: &Block, levels: &Levels) {
        job.dispatch(
            levels
                .bind(self.pass(problem, template, block))
                .define("factors", false),
        );
    }

    /// What turns any such template's correlation into its correlation coefficient, but for the template's own norm.
    pub fn factors(
        &self,
        job: &mut Job,
        problem: &Problem,
        template: &Pieces,
        rect: Rect,
        levels: &Levels,
    ) -> Result<Block> {
        let pitch = rect.width.next_multiple_of(4);
        let block = Block {
            rect,
            scores: job.buffer(4 * area([pitch, rect.height]))?,
            start: 0,
            pitch,
        };
        job.dispatch(
            levels
                .bind(self.pass(problem, template, &block))
                .define("factors", true),
        );
        Ok(block)
    }
}
