//! The network's operations on the processor's cores.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8, u32x8};
use fearless_simd_macros::simd;
use matchlight_core::{Error, Result};
use matchlight_gpu::Cancel;
use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayView2, ArrayViewMut2};
use rayon::prelude::*;

use super::{Activation, Backend, Float, Linear, Matrix, NO_ROW, Norm, Table, Windows};

/// The rows of one task. They stay in the cache between a product and what follows it.
const MOST_ROWS: usize = 512;
const QUERIES_AT_ONCE: usize = 128;
const LANES: usize = 8;

pub struct Host {
    pub cancel: Cancel,
}

fn view(values: &[f32], columns: usize) -> ArrayView2<'_, f32> {
    ArrayView2::from_shape((values.len() / columns, columns), values).expect("the rows are whole")
}

fn view_mut(values: &mut [f32], columns: usize) -> ArrayViewMut2<'_, f32> {
    ArrayViewMut2::from_shape((values.len() / columns, columns), values).expect("the rows are whole")
}

pub fn multiply_add(rows: &[f32], matrix: &Matrix, sums: &mut [f32]) {
    let (rows, sums) = (view(rows, matrix.rows), &mut view_mut(sums, matrix.columns));
    general_mat_mul(1.0, &rows, &view(&matrix.storage, matrix.columns), 1.0, sums);
}

/// The error function is formula 7.1.28 of Abramowitz and Stegun, which is good to 3e-7.
#[simd]
fn gelu<S: Simd>(simd: S, values: &mut [f32]) {
    const TERMS: [f32; 6] = [
        2.765_672e-4,
        1.520_143e-4,
        9.270_527e-3,
        4.228_201e-2,
        7.052_308e-2,
        1.0,
    ];
    for values in values.chunks_exact_mut(LANES) {
        let x = f32x8::from_slice(simd, values);
        let (z, mut power) = (
            x.abs() * std::f32::consts::FRAC_1_SQRT_2,
            f32x8::splat(simd, 4.306_38e-5),
        );
        for term in TERMS {
            power = power.mul_add(z, term);
        }
        for _ in 0..4 {
            power *= power;
        }
        (x.max(0.0) - x.abs() * 0.5 / power).store_slice(values);
    }
}

fn activate(values: &mut [f32], activation: Activation) {
    match activation {
        Activation::None => {}
        Activation::Relu => values.iter_mut().for_each(|value| *value = value.max(0.0)),
        Activation::Gelu => dispatch!(Level::new(), simd => gelu(simd, values)),
    }
}

/// Replaces each score by 2 to the power of its distance below the best, and gives the sum. Padding is far below.
#[simd]
fn exponentials<S: Simd>(simd: S, scores: &mut [f32]) -> f32 {
    const TERMS: [f32; 6] = [
        1.333_355_8e-3,
        9.618_129e-3,
        5.550_411e-2,
        0.240_226_5,
        std::f32::consts::LN_2,
        1.0,
    ];
    // With this added, a float's lowest bits are the exponent of 2 to its rounded value.
    const ROUNDING: f32 = 12_582_912.0 + 127.0;
    let (mut best, mut sum) = (f32x8::splat(simd, f32::MIN), f32x8::splat(simd, 0.0));
    for scores in scores.chunks_exact(LANES) {
        best = best.max(f32x8::from_slice(simd, scores));
    }
    let best = best.reduce_max();
    for scores in scores.chunks_exact_mut(LANES) {
        // Smaller powers would make denormal products, which are slow.
        let x = (f32x8::from_slice(simd, scores) - best).max(-60.0);
        let rounded = x + ROUNDING;
        let (fraction, mut power) = (x - (rounded - ROUNDING), f32x8::splat(simd, 1.540_353e-4));
        for term in TERMS {
            power = power.mul_add(fraction, term);
        }
        power *= (rounded.bitcast::<u32x8<S>>() << 23).bitcast::<f32x8<S>>();
        sum += power;
        power.store_slice(scores);
    }
    sum.reduce_sum()
}

#[simd]
fn normalise<S: Simd>(simd: S, rows: &[f32], layer: &Norm, results: &mut [f32]) {
    let width = layer.gain.columns;
    for (row, result) in rows.chunks_exact(width).zip(results.chunks_exact_mut(width)) {
        let (mut sum, mut squares) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 0.0));
        for values in row.chunks_exact(LANES) {
            sum += f32x8::from_slice(simd, values);
        }
        let mean = sum.reduce_sum() / width as f32;
        for values in row.chunks_exact(LANES) {
            let centred = f32x8::from_slice(simd, values) - mean;
            squares = centred.mul_add(centred, squares);
        }
        let scale = (squares.reduce_sum() / width as f32 + layer.epsilon).sqrt().recip();
        let terms = layer.gain.storage.iter().zip(layer.bias.storage.iter());
        for ((result, value), (gain, bias)) in result.iter_mut().zip(row).zip(terms) {
            *result = (value - mean) * scale * gain + bias;
        }
    }
}

/// `results` has the residual already.
fn apply(layer: &Linear, rows: &[f32], results: &mut [f32], activation: Activation) {
    for result in results.chunks_exact_mut(layer.bias.columns) {
        add_to(result, &layer.bias.storage);
    }
    multiply_add(rows, &layer.weights, results);
    activate(results, activation);
}

fn add_to(sums: &mut [f32], values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value;
    }
}

/// One head's attention within one window.
fn attended(queries: &[f32], keys: &[f32], values: &[f32], width: usize) -> Vec<f32> {
    let (count, mut results) = (keys.len() / width, vec![0.0; queries.len()]);
    let (pitch, scale) = (
        count.next_multiple_of(LANES),
        std::f32::consts::LOG2_E / (width as f32).sqrt(),
    );
    let blocks = queries
        .par_chunks(QUERIES_AT_ONCE * width)
        .zip(results.par_chunks_mut(QUERIES_AT_ONCE * width));
    blocks.for_each_init(Vec::new, |scores, (queries, results)| {
        scores.resize(queries.len() / width * pitch, 0.0);
        let (mut used, mut padding) = view_mut(scores, pitch).split_at(ndarray::Axis(1), count);
        padding.fill(f32::MIN);
        general_mat_mul(scale, &view(queries, width), &view(keys, width).t(), 0.0, &mut used);
        let each = scores.chunks_exact_mut(pitch);
        let sums: Vec<_> = each
            .map(|row| dispatch!(Level::new(), simd => exponentials(simd, row)))
            .collect();
        let weights = view(scores, pitch).split_at(ndarray::Axis(1), count).0;
        general_mat_mul(1.0, &weights, &view(values, width), 0.0, &mut view_mut(results, width));
        for (result, sum) in results.chunks_exact_mut(width).zip(sums) {
            let share = sum.recip();
            for value in result {
                *value *= share;
            }
        }
    });
    results
}

impl Host {
    /// A matrix of zeros, whose rows are filled in parallel. `fill` gets the indices of its rows.
    fn filled(&self, rows: usize, columns: usize, fill: impl Fn(Range<usize>, &mut [f32]) + Sync) -> Result<Matrix> {
        if self.cancel.is_cancelled() {
            return Err(Error::cancelled());
        }
        let threads = rayon::current_num_threads();
        let at_once = rows
            .div_ceil(rows.div_ceil(MOST_ROWS).next_multiple_of(threads))
            .next_multiple_of(LANES);
        let mut values = vec![0.0; rows * columns];
        values
            .par_chunks_mut(at_once * columns)
            .enumerate()
            .for_each(|(index, part)| {
                fill(index * at_once..index * at_once + part.len() / columns, part);
            });
        Ok(Matrix::new(values, columns))
    }
}

fn part<'a>(matrix: &'a Matrix, rows: &Range<usize>) -> &'a [f32] {
    &matrix.storage[rows.start * matrix.columns..rows.end * matrix.columns]
}

impl Backend for Host {
    type Storage = std::sync::Arc<Vec<f32>>;

    fn input(&mut self, values: &Matrix) -> Result<Matrix> {
        Ok(values.clone())
    }

    fn constant(&mut self, values: &Matrix) -> Result<Matrix> {
        Ok(values.clone())
    }

    fn look_up<T: Float>(&mut self, table: &Table<T>, sources: &[u32], columns: Range<usize>) -> Result<Matrix> {
        self.filled(sources.len(), columns.len(), |rows, results| {
            for (&source, result) in sources[rows].iter().zip(results.chunks_exact_mut(columns.len())) {
                if source != NO_ROW {
                    T::widen(&table.row(source as usize)[columns.clone()], result);
                }
            }
        })
    }

    fn linear(
        &mut self,
        x: &Matrix,
        layer: &Linear,
        residual: Option<&Matrix>,
        activation: Activation,
    ) -> Result<Matrix> {
        self.filled(x.rows, layer.bias.columns, |rows, results| {
            if let Some(residual) = residual {
                results.copy_from_slice(part(residual, &rows));
            }
            apply(layer, part(x, &rows), results, activation);
        })
    }

    /// The hidden layer is never whole, so it stays in the cache.
    fn feed_forward(
        &mut self,
        x: &Matrix,
        layers: &[Linear; 2],
        residual: &Matrix,
        activation: Activation,
    ) -> Result<Matrix> {
        self.filled(x.rows, residual.columns, |rows, results| {
            let mut hidden = vec![0.0; rows.len() * layers[0].bias.columns];
            apply(&layers[0], part(x, &rows), &mut hidden, activation);
            results.copy_from_slice(part(residual, &rows));
            apply(&layers[1], &hidden, results, Activation::None);
        })
    }

    fn norm(&mut self, x: &Matrix, layer: &Norm, activation: Activation) -> Result<Matrix> {
        self.filled(x.rows, x.columns, |rows, results| {
            dispatch!(Level::new(), simd => normalise(simd, part(x, &rows), layer, results));
            activate(results, activation);
        })
    }

    fn add(&mut self, x: &Matrix, y: &Matrix) -> Result<Matrix> {
        self.filled(x.rows, x.columns, |rows, results| {
            results.copy_from_slice(part(x, &rows));
            for (row, result) in rows.zip(results.chunks_exact_mut(x.columns)) {
                add_to(result, y.row(row % y.rows));
            }
        })
    }

    fn gather(&mut self, x: &Matrix, sources: &[u32]) -> Result<Matrix> {
        self.look_up(x, sources, 0..x.columns)
    }

    fn pool(&mut self, x: &Matrix, width: usize) -> Result<Matrix> {
        self.filled(x.rows / 4, x.columns, |rows, results| {
            for (row, result) in rows.zip(results.chunks_exact_mut(x.columns)) {
                let first = row / (width / 2) * 2 * width + row % (width / 2) * 2;
                result.copy_from_slice(x.row(first));
                for other in [first + 1, first + width, first + width + 1] {
                    for (best, value) in result.iter_mut().zip(x.row(other)) {
                        *best = best.max(*value);
                    }
                }
            }
        })
    }

    fn attend(
        &mut self,
        [queries, keys, values]: [&Matrix; 3],
        heads: usize,
        [of_queries, of_keys]: [Windows; 2],
    ) -> Result<Matrix> {
        let (width, [across, down]) = (queries.columns / heads, of_queries.counts());
        let one = |index: usize| {
            let (window, head) = (index / heads, index % heads);
            let take = |matrix: &Matrix, rows: &mut dyn Iterator<Item = Option<usize>>| {
                let mut taken = Vec::new();
                for row in rows {
                    match row {
                        Some(row) => taken.extend_from_slice(&matrix.row(row)[head * width..][..width]),
                        None => taken.resize(taken.len() + width, 0.0),
                    }
                }
                taken
            };
            let [keys, values] = [keys, values].map(|matrix| take(matrix, &mut of_keys.rows(window)));
            attended(
                &take(queries, &mut of_queries.rows(window).flatten().map(Some)),
                &keys,
                &values,
                width,
            )
        };
        let parts: Vec<_> = (0..across * down * heads).into_par_iter().map(one).collect();
        let Windows { grid, window } = of_queries;
        self.filled(queries.rows, queries.columns, |rows, results| {
            for (row, result) in rows.zip(results.chunks_exact_mut(queries.columns)) {
                let [x, y] = [row % grid[0], row / grid[0]];
                let inside = y % window[1] * window[0].min(grid[0] - x / window[0] * window[0]) + x % window[0];
                let of_heads = &parts[(y / window[1] * across + x / window[0]) * heads..];
                for (result, part) in result.chunks_exact_mut(width).zip(of_heads) {
                    result.copy_from_slice(&part[inside * width..][..width]);
                }
            }
        })
    }

    fn dot(&mut self, x: &Matrix, y: &Matrix) -> Result<Matrix> {
        let share = x.rows / y.rows;
        self.filled(x.rows, 1, |rows, results| {
            for (row, result) in rows.zip(results) {
                *result = ndarray::aview1(x.row(row)).dot(&ndarray::aview1(y.row(row / share)));
            }
        })
    }
}
