//! The features of a picture's tokens, and the blending of tiles into them.

use std::ops::Range;
use std::sync::Arc;

use half::f16;
use half::slice::HalfFloatSliceExt;
use rayon::prelude::*;

use super::vector::{Vector, add_scaled};
use crate::network::{DEEP, DEPTH, EMBEDDING, Encoded, FINE, MIDDLE, NetworkPath, Table};

/// A tile shares at least so many tokens with the next.
pub const OVERLAP: usize = 8;
const MOST_RESIDENT_BYTES: u64 = 64 << 20;

pub struct Tokens {
    /// A row for each token, in reading order.
    pub table: Table<f16>,
    pub size: [usize; 2],
}

impl Tokens {
    pub fn zeros(size: [usize; 2]) -> Self {
        Self {
            table: Table::new(bytemuck::zeroed_vec(size[0] * size[1] * DEPTH), DEPTH),
            size,
        }
    }

    pub fn bytes(&self) -> u64 {
        size_of_val(self.table.storage.as_slice()) as u64
    }

    pub fn read(&self, [x, y]: [usize; 2], part: Range<usize>, into: &mut [f32]) {
        self.table.row(y * self.size[0] + x)[part].convert_to_f32_slice(into);
    }

    /// Whether the decoder gets them all, and a device only once. Otherwise each batch takes what it needs.
    pub fn is_kept_whole(&self, path: NetworkPath) -> bool {
        path == NetworkPath::HostLayers || self.bytes() <= MOST_RESIDENT_BYTES
    }

    /// A table of only the tokens that `rows` name. Those are changed to name its rows.
    pub fn only(&self, rows: &mut [u32]) -> Table<f16> {
        let mut kept = rows.to_vec();
        kept.sort_unstable();
        kept.dedup();
        for row in rows {
            *row = kept.partition_point(|other| other < row) as u32;
        }
        let mut values = bytemuck::zeroed_vec(kept.len() * DEPTH);
        let each = values.par_chunks_mut(DEPTH).zip(kept);
        each.for_each(|(token, row)| token.copy_from_slice(self.table.row(row as usize)));
        Table::new(values, DEPTH)
    }

    /// Adds a tile's share. The deep features are made zero-mean and of length 1 first.
    pub fn blend(&mut self, tile: &Encoded, [across, down]: [&Share; 2]) {
        let values = Arc::make_mut(&mut self.table.storage);
        let rows = values.par_chunks_mut(self.size[0] * DEPTH).skip(down.start);
        rows.zip(&down.weights).enumerate().for_each(|(y, (row, row_weight))| {
            let (tokens, mut sums) = (row.chunks_exact_mut(DEPTH).skip(across.start), [0.0; DEPTH]);
            for (x, (token, weight)) in tokens.zip(&across.weights).enumerate() {
                let (index, weight) = (y * across.weights.len() + x, weight * row_weight);
                let mean = ndarray::aview1(tile.deep.row(index)).sum() / DEEP.len() as f32;
                let deep = Vector::unit(tile.deep.row(index).iter().map(|value| value - mean));
                token.convert_to_f32_slice(&mut sums);
                add_scaled(&mut sums[DEEP], weight, &deep.0);
                for (part, matrix) in [(EMBEDDING, &tile.embedding), (MIDDLE, &tile.middle), (FINE, &tile.fine)] {
                    add_scaled(&mut sums[part], weight, matrix.row(index));
                }
                token.convert_from_f32_slice(&sums);
            }
        });
    }
}

/// What one tile gives to each of its tokens along an axis. It fades towards its ends, so that there is no seam.
#[derive(Clone)]
pub struct Share {
    pub start: usize,
    pub weights: Vec<f32>,
}

impl Share {
    pub fn of_each(spans: &[Range<usize>]) -> Vec<Self> {
        let ramp = |span: &Range<usize>, at: usize| {
            let from_end = (at - span.start).min(span.end - 1 - at) as f32 + 0.5;
            from_end.min(OVERLAP as f32).powi(2)
        };
        let total = |at: usize| {
            let covering = spans.iter().filter(|span| span.contains(&at));
            covering.map(|span| ramp(span, at)).sum::<f32>()
        };
        let share = |span: &Range<usize>| Self {
            start: span.start,
            weights: span.clone().map(|at| ramp(span, at) / total(at)).collect(),
        };
        spans.iter().map(share).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_of_some_tokens_gives_what_the_whole_does() {
        let tokens = Tokens {
            table: Table::from_fn(12, DEPTH, |row, at| f16::from_f32((row * 100 + at % 7) as f32)),
            size: [4, 3],
        };
        let wanted = [11, 3, 3, 0, 7, 11];
        let mut rows = wanted;
        let table = tokens.only(&mut rows);
        assert_eq!(table.rows, 4);
        for (row, wanted) in rows.into_iter().zip(wanted) {
            assert_eq!(table.row(row as usize), tokens.table.row(wanted as usize));
        }
    }
}
