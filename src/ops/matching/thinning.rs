//! Drops peaks whose boxes overlap a better one's.

use std::collections::HashMap;

use super::peaks::Peak;
use crate::ops::sizes::area;

/// Takes peaks best first. Kept ones are filed in a grid of cells the size of a box, so each meets only its
/// neighbours.
pub struct Thinning {
    size: [u32; 2],
    overlap: f64,
    kept: HashMap<[u32; 2], Vec<[u32; 2]>>,
}

impl Thinning {
    pub fn new(size: [u32; 2], overlap: f64) -> Self {
        Self { size, overlap, kept: HashMap::new() }
    }

    /// The peak, if it survives. It then suppresses later ones.
    pub fn admit(&mut self, peak: Peak) -> Option<Peak> {
        let [width, height] = self.size;
        let [column, row] = [peak.x / width, peak.y / height];
        let around = |middle: u32| middle.saturating_sub(1)..=middle + 1;
        let neighbours = around(row)
            .flat_map(|y| around(column).map(move |x| [x, y]))
            .filter_map(|cell| self.kept.get(&cell))
            .flatten();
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
        self.kept.entry([column, row]).or_default().push([peak.x, peak.y]);
        Some(Peak { covered: (most_shared / whole) as f32, ..peak })
    }
}
