//! Transforms of planes in f64. A spectrum is held column by column.

use std::ops::Range;
use std::sync::Arc;

use num_complex::Complex64;
use rayon::prelude::*;
use rustfft::{Fft, FftPlanner};

pub type Plane = Vec<Complex64>;

/// The number of columns that are transformed there and back together, while they are in the cache.
const STRIP: usize = 8;

pub struct Fourier {
    pub size: [usize; 2],
    forward: [Arc<dyn Fft<f64>>; 2],
    inverse: [Arc<dyn Fft<f64>>; 2],
}

impl Fourier {
    pub fn new(size: [usize; 2]) -> Self {
        let mut planner = FftPlanner::new();
        let forward = size.map(|length| planner.plan_fft_forward(length));
        Self {
            size,
            forward,
            inverse: size.map(|length| planner.plan_fft_inverse(length)),
        }
    }

    pub fn plane(&self) -> Plane {
        vec![Complex64::ZERO; self.size[0] * self.size[1]]
    }

    /// Fills a `strip` from the columns that start at `left`.
    fn gather(&self, plane: &[Complex64], left: usize, strip: &mut [Complex64]) {
        let [width, height] = self.size;
        let columns = left..left + strip.len() / height;
        for (y, row) in plane.chunks_exact(width).enumerate() {
            for (x, &cell) in row[columns.clone()].iter().enumerate() {
                strip[x * height + y] = cell;
            }
        }
    }

    /// Has `change` work on each part of the plane's spectrum, and brings back this many `rows`. The others are left
    /// undefined.
    pub fn filter(&self, plane: &mut [Complex64], rows: usize, mut change: impl FnMut(Range<usize>, &mut [Complex64])) {
        let [width, height] = self.size;
        self.forward[0].process(plane);
        let mut strip = vec![Complex64::ZERO; STRIP * height];
        for left in (0..width).step_by(STRIP) {
            let columns = left..width.min(left + STRIP);
            let strip = &mut strip[..columns.len() * height];
            self.gather(plane, left, strip);
            self.forward[1].process(strip);
            change(columns.start * height..columns.end * height, strip);
            if rows > 0 {
                self.inverse[1].process(strip);
            }
            for (y, row) in plane.chunks_exact_mut(width).take(rows).enumerate() {
                for (x, cell) in row[columns.clone()].iter_mut().enumerate() {
                    *cell = strip[x * height + y];
                }
            }
        }
        if rows > 0 {
            self.inverse[0].process(&mut plane[..rows * width]);
        }
    }

    /// What a spectrum is multiplied by to correlate it with `cells`, which are `width` to a row.
    pub fn kernel(&self, cells: impl ExactSizeIterator<Item = f64>, width: usize) -> Plane {
        let [pitch, height] = self.size;
        let mut rows = vec![Complex64::ZERO; cells.len() / width * pitch];
        for (place, cell) in rows
            .chunks_exact_mut(pitch)
            .flat_map(|row| &mut row[..width])
            .zip(cells)
        {
            place.re = cell / (pitch * height) as f64;
        }
        // The conjugate of a real plane's spectrum is its inverse transform.
        rows.par_chunks_mut(STRIP * pitch)
            .for_each(|rows| self.inverse[0].process(rows));
        let mut spectrum: Plane = rayon::iter::repeat_n(Complex64::ZERO, pitch * height).collect();
        spectrum
            .par_chunks_mut(STRIP * height)
            .enumerate()
            .for_each(|(index, strip)| {
                self.gather(&rows, index * STRIP, strip);
                self.inverse[1].process(strip);
            });
        spectrum
    }

    /// Correlates `plane` with `kernel`. Only the first `rows` of the result are valid.
    pub fn correlate(&self, mut plane: Plane, kernel: &[Complex64], rows: usize) -> Plane {
        self.filter(&mut plane, rows, |part, bins| {
            bins.iter_mut()
                .zip(&kernel[part])
                .for_each(|(bins, other)| *bins *= other);
        });
        plane
    }
}
