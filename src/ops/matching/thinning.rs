//! Drops peaks whose boxes overlap a better one's.

use super::peaks::Peak;
use crate::ops::sizes::area;

const MAX_CELLS_A_SIDE: u32 = 256;

/// Takes peaks best first. Kept ones are filed in a grid of cells no smaller than a box, so each meets only its
/// neighbours.
pub struct Thinning {
    size: [u32; 2],
    overlap: f64,
    cell: [u32; 2],
    grid: [u32; 2],
    kept: Vec<Vec<[u32; 2]>>,
}

impl Thinning {
    pub fn new(map: [u32; 2], size: [u32; 2], overlap: f64) -> Self {
        let cell = [0, 1].map(|axis| size[axis].max(map[axis].div_ceil(MAX_CELLS_A_SIDE)));
        let grid = [0, 1].map(|axis| map[axis].div_ceil(cell[axis]));
        Self { size, overlap, cell, grid, kept: vec![Vec::new(); area(grid) as usize] }
    }

    /// The peak, if it survives. It then suppresses later ones.
    pub fn admit(&mut self, peak: Peak) -> Option<Peak> {
        let [width, height] = self.size;
        let [column, row] = [peak.x / self.cell[0], peak.y / self.cell[1]];
        let around = |middle: u32, axis: usize| middle.saturating_sub(1)..(middle + 2).min(self.grid[axis]);
        let cells = around(row, 1).flat_map(|y| around(column, 0).map(move |x| (y, x)));
        let neighbours = cells.flat_map(|(y, x)| &self.kept[(y * self.grid[0] + x) as usize]);
        let whole = area(self.size) as f64;
        let mut most_shared = 0.0_f64;
        for &[x, y] in neighbours {
            let shared =
                area([width.saturating_sub(x.abs_diff(peak.x)), height.saturating_sub(y.abs_diff(peak.y))]) as f64;
            if shared / (2.0 * whole - shared) > self.overlap {
                return None;
            }
            most_shared = most_shared.max(shared);
        }
        self.kept[(row * self.grid[0] + column) as usize].push([peak.x, peak.y]);
        Some(Peak { covered: (most_shared / whole) as f32, ..peak })
    }
}
