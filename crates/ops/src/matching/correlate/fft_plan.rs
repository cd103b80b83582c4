//! Chooses tile and piece sizes for overlap-save correlation.

use matchlight_core::SampleType;
use matchlight_gpu::Capabilities;

use super::blocks::staged_area;
use super::planes::Planes;
use super::transform::Transform;
use super::window_sums::{entry_bytes, tables};
use crate::matching::prepare::Problem;
use crate::sizes::{area, largest};

const LENGTHS: [u32; 6] = [64, 128, 256, 512, 1024, 2048];
/// Below this many cells, a u8 window's squared deviations fit 32 bits.
const NARROW_CELLS: u64 = 1 << 18;
/// The count of missing samples has 21 bits.
const MAX_PIECE_SIDE: u32 = 1024;
/// Blocks this large already fill any GPU, and larger ones would only take memory.
const MAX_BLOCK_BYTES: u64 = 512 << 20;

#[derive(Clone, Copy, PartialEq)]
pub struct Plan {
    pub tile: [u32; 2],
    pub piece: [u32; 2],
    pub rows: Transform,
    pub columns: Transform,
    /// Sums need 64 bits, and samples are staged as words.
    pub is_wide: bool,
    channels: u32,
    budget: u64,
}

impl Plan {
    /// The cheapest plan and its work.
    pub fn best(problem: &Problem, capabilities: &Capabilities) -> Option<(Self, u64)> {
        let (template, map) = (problem.template_size(), problem.map_layout().size());
        let is_wide = problem.sample() != SampleType::U8 || area(template) >= NARROW_CELLS;
        let budget = capabilities.binding_bytes.min(MAX_BLOCK_BYTES) / u64::from(problem.channels());
        let pieces_for = |axis: usize, length: u32| {
            let fewest = template[axis].div_ceil((length - 3).min(MAX_PIECE_SIDE));
            let sides = (fewest..=2 * fewest + 1).map(|count| template[axis].div_ceil(count));
            let transforms = |&side: &u32| template[axis].div_ceil(side) * map[axis].div_ceil(length - side + 1);
            sides.min_by_key(transforms).unwrap_or(1)
        };

        let tiles = LENGTHS
            .into_iter()
            .flat_map(|width| LENGTHS.map(|height| [width, height]));
        let plans = tiles
            .filter(|&tile| 24 * Planes::padded_area(tile) <= budget)
            .filter_map(|tile| {
                Some(Self {
                    tile,
                    piece: [pieces_for(0, tile[0]), pieces_for(1, tile[1])],
                    rows: Transform::new(tile[0], tile[1], false, capabilities)?,
                    columns: Transform::new(tile[1], tile[0], true, capabilities)?,
                    is_wide,
                    channels: problem.channels(),
                    budget,
                })
            });
        plans
            .map(|plan| (plan, plan.work(problem, capabilities)))
            .min_by_key(|&(_, work)| work)
    }

    /// The scores that one tile yields.
    pub fn step(&self) -> [u32; 2] {
        // Blocks then start at whole quads of scores.
        [
            (self.tile[0] - self.piece[0] + 1) & !3,
            self.tile[1] - self.piece[1] + 1,
        ]
    }

    pub fn tiles(&self, block: [u32; 2]) -> [u32; 2] {
        [0, 1].map(|axis| block[axis].div_ceil(self.step()[axis]))
    }

    pub fn pairs(&self, block: [u32; 2]) -> u32 {
        area(self.tiles(block)).div_ceil(2) as u32
    }

    pub fn block_size(&self, problem: &Problem) -> [u32; 2] {
        let per_sample = entry_bytes(self.is_wide) * u64::from(tables(problem, self.is_wide));
        largest(problem.map_layout().size(), self.step(), |block| {
            8 * area(self.tile) * u64::from(self.pairs(block)) <= self.budget
                && per_sample * staged_area(block, self.piece) <= self.budget
        })
    }

    fn work(&self, problem: &Problem, capabilities: &Capabilities) -> u64 {
        let (template, map) = (problem.template_size(), problem.map_layout().size());
        let channels = u64::from(self.channels);
        let pieces = area([0, 1].map(|axis| template[axis].div_ceil(self.piece[axis])));
        let (rows, columns) = (self.rows.work_per_point(), self.columns.work_per_point());
        let back = columns * 2 / 3 + rows * u64::from(self.step()[1]) / u64::from(self.tile[1]);
        let spectrum =
            channels * area(self.tile) * (columns + rows * u64::from(self.piece[1]) / u64::from(self.tile[1]));
        let correlation =
            u64::from(self.pairs(map)) * area(self.tile) * (channels * (rows + columns) + back) + spectrum;
        let table = 12 * entry_bytes(self.is_wide) * channels * staged_area(map, self.piece);
        let launches = if capabilities.is_software() {
            2_000_000
        } else {
            800_000_000
        };
        let corners = problem.mask.as_ref().map_or(0, |mask| {
            mask.corner_count as u64 / if tables(problem, self.is_wide) > 1 { 2 } else { 1 }
        });
        pieces * (correlation + table + launches) + corners * entry_bytes(self.is_wide) * channels * area(map)
    }
}
