//! The exact path for u8 on a GPU's matrix units, where each row of the template is a banded matrix.

use matchlight_core::Result;
use matchlight_gpu::{Buffer, Capabilities, Dispatch, GpuImage, Job};

use super::blocks;
use super::pieces::Pieces;
use super::planes::{Format, Planes};
use crate::matching::prepare::Problem;
use crate::matching::select::Maxima;
use crate::sizes::{area, largest};

/// f32 holds the sum of this many products of samples about 128 exactly.
const EXACT_PRODUCTS: u32 = 1024;
/// Keeps a thread's loops under the count at which Mesa's software driver silently ends them.
pub const MAX_SIDE: u32 = 512;
/// The correlations of a workgroup. It has a subgroup for each, if those have 32 threads.
const SLOTS: u32 = 4;
/// The tiles of sums that a subgroup keeps. With more, too few subgroups run at once.
const DEPTH: u32 = 4;

/// How a problem is laid out in tiles: see `matrix/multiply.wgsl`.
#[derive(Clone, Copy, PartialEq)]
pub struct Tiling {
    side: u32,
    is_masked: bool,
    channels: u32,
    /// The tiles that a row of the template takes, and its rows with their padding.
    bands: [u32; 2],
}

/// The scene under a block, as `matrix/tiles.wgsl` has it.
pub struct Tiles {
    tiling: Tiling,
    buffer: Buffer,
    pub size: [u32; 2],
}

impl Tiling {
    /// The tiling, or `None` if the adapter has no matrix units or the problem does not suit them.
    pub fn of(problem: &Problem, capabilities: &Capabilities) -> Option<Self> {
        let (side, [width, height]) = (capabilities.matrix_side?, problem.template_size());
        let tiling = Self {
            side,
            is_masked: problem.mask.is_some(),
            channels: problem.channels(),
            bands: [(width + side - 1).div_ceil(side), height.next_multiple_of(DEPTH)],
        };
        let fits = tiling.band_bytes().max(tiling.tile_bytes(tiling.group())) <= capabilities.binding_bytes;
        (fits && problem.has_narrow_sums() && width.max(height) <= MAX_SIDE).then_some(tiling)
    }

    /// The scores of a workgroup.
    fn group(self) -> [u32; 2] {
        [self.side * if self.is_masked { 1 } else { SLOTS }, self.side * DEPTH]
    }

    /// The pixels that the workgroups of a block read.
    fn staged(self, block: [u32; 2]) -> [u32; 2] {
        let [width, height] = [0, 1].map(|axis| block[axis].next_multiple_of(self.group()[axis]));
        [width + self.side * (self.bands[0] - 1), height + self.bands[1]]
    }

    fn tile_bytes(self, block: [u32; 2]) -> u64 {
        2 * Planes::padded_area(self.staged(block)) * u64::from(self.channels * if self.is_masked { 3 } else { 1 })
    }

    fn band_bytes(self) -> u64 {
        2 * area(self.bands) * u64::from(self.side * self.side * self.channels * if self.is_masked { 2 } else { 1 })
    }

    /// Simple operations for one score, as fitted on an H200.
    pub fn work_per_score(self) -> u64 {
        let products = u64::from(self.side) * area(self.bands);
        let each = if self.is_masked {
            products * 8 / 7 + 430
        } else {
            products / 3 + 90
        };
        // In colour it has been as fast as `packed` at best, and at times three times slower.
        each * u64::from(self.channels) * if self.channels > 1 { 3 } else { 1 }
    }

    fn define(self, dispatch: Dispatch) -> Dispatch {
        dispatch
            .define("side", self.side)
            .define("depth", DEPTH)
            .define("masked", self.is_masked)
            .param("band_count", self.bands[0])
            .param("band_rows", self.bands[1])
    }
}

impl Tiles {
    pub fn bind(&self, dispatch: Dispatch) -> Dispatch {
        self.tiling
            .define(dispatch)
            .param("phase_rows", self.size[1] / DEPTH)
            .param("tile_plane", (area(self.size) / 4) as u32)
            .bind("tiles", &self.buffer)
    }
}

pub fn record(
    job: &mut Job,
    problem: &Problem,
    tiling: Tiling,
    template: &Pieces,
    map: &GpuImage,
) -> Result<Option<Maxima>> {
    let (bands, piece) = (bands(job, problem, tiling)?, problem.template.layout().bounds());
    let (group, budget) = (tiling.group(), job.capabilities().binding_bytes);
    let size = largest(map.layout().size(), group, |block| tiling.tile_bytes(block) <= budget);
    let steps_at_once = if piece.area() <= EXACT_PRODUCTS.into() {
        area(tiling.bands) as u32 / DEPTH
    } else {
        EXACT_PRODUCTS / (tiling.side * DEPTH)
    };
    let mut of_whole = None;
    for block in blocks::blocks(map, size) {
        let tiles = Tiles {
            tiling,
            buffer: job.buffer(tiling.tile_bytes(block.rect.size()))?,
            size: tiling.staged(block.rect.size()),
        };
        let planes = Planes::stage(
            job,
            "stage",
            &problem.scene,
            block.scene_under(piece),
            Format::Tiled(&tiles),
        )?;
        let maxima = Maxima::new(job, block.rect.size(), group)?;
        let dispatch = Dispatch::new("matrix sums", "matching/correlate/matrix/scores.wgsl")
            .define(
                "word_batches",
                Some((piece.width / 4).div_ceil(4).max(1))
                    .filter(|&batches| batches <= 2)
                    .unwrap_or(0),
            )
            .define("slots", SLOTS)
            .define("threads", 32 * SLOTS)
            .define("channels", tiling.channels)
            .define("centred", problem.method.is_centred())
            .param("piece", piece.size())
            .param("counts", problem.counts())
            .param("steps_at_once", steps_at_once)
            .bind("bands", &bands)
            .bind("constants", &template.constants)
            .cover(block.rect.size(), group)
            .work(block.rect.area() * tiling.work_per_score());
        job.dispatch(problem.scoring(maxima.bind(tiles.bind(block.bind(planes.bind(dispatch, 1))))));
        of_whole = (block.rect == map.layout().bounds()).then_some(maxima);
    }
    Ok(of_whole)
}

fn bands(job: &mut Job, problem: &Problem, tiling: Tiling) -> Result<Buffer> {
    let (bands, rows) = (job.buffer(tiling.band_bytes())?, 0..problem.template_size()[1]);
    let mut dispatch = tiling
        .define(Dispatch::new("template", "matching/correlate/matrix/bands.wgsl"))
        .param("piece", problem.template_size())
        .param("channels", tiling.channels)
        .param("cell_pitch", problem.template.pitch())
        .bind("cells", &problem.template.band(job, rows.clone())?.buffer)
        .bind("bands", &bands)
        .cover(tiling.bands, [1, 1])
        .layers(tiling.channels)
        .work(20 * tiling.band_bytes());
    if let Some(mask) = &problem.mask {
        dispatch = dispatch
            .param("weight_pitch", mask.weights.pitch())
            .param("weight_channels", mask.weights.layout().channels)
            .bind("weights", &mask.weights.band(job, rows)?.buffer);
    }
    job.dispatch(dispatch);
    Ok(bands)
}
