//! Divides a patch by the picture's own covariance, which leaves what sets it apart from the background.
//!
//! The covariance is taken to be the same everywhere. It is then one 6×6 matrix for each frequency.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use matchlight_core::Result;
use matchlight_gpu::{Dispatch, Job};
use num_complex::{Complex32, Complex64};
use rustfft::{Fft, FftPlanner};

use super::features::{CHANNELS, Features};
use super::gather::Squares;
use super::patch::{Cell, Patch, SIDE};

pub const TILE: usize = 16;
const FREQUENCIES: usize = TILE * TILE;
const TILES_AT_ONCE: usize = 64;
/// White noise that is added to the background, so that what the picture happens to lack is not blown up.
const NOISE: f32 = 2.0;

type Matrix = [[Complex32; CHANNELS]; CHANNELS];

pub struct Whitening {
    inverses: Vec<Matrix>,
    forward: Arc<dyn Fft<f32>>,
    backward: Arc<dyn Fft<f32>>,
}

/// A sample of the background.
#[derive(Clone, Copy)]
pub struct Tile {
    pub corner: [i32; 2],
    /// What is taken off its features.
    pub levels: Cell,
}

/// The transform's factors, by frequency and place. The window's squares sum to 1, so white noise keeps its variance.
fn windowed_factors() -> Vec<[f32; 2]> {
    let factor = |index: usize| {
        let (frequency, place) = ((index / TILE) as f64, (index % TILE) as f64);
        let window = (PI * (place + 0.5) / TILE as f64).sin() * (2.0 / TILE as f64).sqrt();
        let factor = Complex64::from_polar(window, -TAU * frequency * place / TILE as f64);
        [factor.re as f32, factor.im as f32]
    };
    (0..FREQUENCIES).map(factor).collect()
}

/// Welch's estimate, row by row for each frequency.
pub async fn covariance(job: &mut Job, features: &Features, tiles: &[Tile]) -> Result<Vec<Complex32>> {
    const ENTRIES: usize = FREQUENCIES * CHANNELS * CHANNELS;
    let factors = job.gpu().table("windowed factors", 0, windowed_factors)?;
    let sums = job.zeroed_buffer(8 * ENTRIES as u64)?;
    for tiles in tiles.chunks(TILES_AT_ONCE) {
        let (corners, levels): (Vec<_>, Vec<_>) = tiles.iter().map(|tile| (tile.corner, tile.levels)).unzip();
        let levels = job.gpu().upload(&levels)?;
        let count = (corners.len() * FREQUENCIES * CHANNELS) as u32;
        let mut source = Squares::of_features(job, features, TILE as u32, &corners)?.buffer;
        for along_rows in [true, false] {
            let result = job.buffer(8 * u64::from(count))?;
            let pass = Dispatch::new("spectra", "matching/learn/spectra.wgsl")
                .define("along_rows", along_rows)
                .param("count", count)
                .bind("source", &source)
                .bind("factors", &factors)
                .bind("result", &result)
                .cover([count, 1], [64, 1])
                .work(300 * u64::from(count));
            job.dispatch(if along_rows { pass.bind("levels", &levels) } else { pass });
            source = result;
        }
        job.dispatch(
            Dispatch::new("spectra", "matching/learn/covariance.wgsl")
                .param("tiles", corners.len() as u32)
                .bind("spectra", &source)
                .bind("covariance", &sums)
                .cover([ENTRIES as u32, 1], [64, 1])
                .work((30 * ENTRIES * corners.len()) as u64),
        );
    }
    let sums = job.read::<[f32; 2]>(&sums, ENTRIES).await?;
    Ok(sums
        .into_iter()
        .map(|[re, im]| Complex32::new(re, im) / tiles.len() as f32)
        .collect())
}

/// Gauss and Jordan's method in place. With noise added the matrix is positive definite, and needs no pivoting.
fn inverse(entries: &[Complex32]) -> Matrix {
    let noise = |row: usize, column: usize| if row == column { NOISE } else { 0.0 };
    let mut matrix: Matrix =
        std::array::from_fn(|row| std::array::from_fn(|column| entries[row * CHANNELS + column] + noise(row, column)));
    for pivot in 0..CHANNELS {
        let factor = std::mem::replace(&mut matrix[pivot][pivot], Complex32::ONE).inv();
        let scaled = matrix[pivot].map(|entry| entry * factor);
        for row in &mut matrix {
            let share = std::mem::take(&mut row[pivot]);
            row.iter_mut()
                .zip(scaled)
                .for_each(|(entry, other)| *entry -= share * other);
        }
        matrix[pivot] = scaled;
    }
    matrix
}

/// Transforms a plane along both axes. It leaves the plane transposed, so two in a row cancel that.
fn transform(fft: &dyn Fft<f32>, plane: &mut [Complex32; FREQUENCIES]) {
    fft.process(plane);
    *plane = std::array::from_fn(|index| plane[transposed(index)]);
    fft.process(plane);
}

fn transposed(index: usize) -> usize {
    index % TILE * TILE + index / TILE
}

impl Whitening {
    /// For a background of white noise alone.
    pub fn none() -> Self {
        Self::new(&vec![Complex32::ZERO; FREQUENCIES * CHANNELS * CHANNELS])
    }

    pub fn new(covariance: &[Complex32]) -> Self {
        let mut planner = FftPlanner::new();
        let inverses = covariance.chunks_exact(CHANNELS * CHANNELS).map(inverse).collect();
        Self {
            inverses,
            forward: planner.plan_fft_forward(TILE),
            backward: planner.plan_fft_inverse(TILE),
        }
    }

    pub fn apply(&self, patch: &Patch) -> Patch {
        let in_tile = |index: usize| index / SIDE * TILE + index % SIDE;
        let mut planes = [[Complex32::ZERO; FREQUENCIES]; CHANNELS];
        for (channel, plane) in planes.iter_mut().enumerate() {
            patch
                .0
                .iter()
                .enumerate()
                .for_each(|(index, cell)| plane[in_tile(index)] = cell[channel].into());
            transform(&*self.forward, plane);
        }
        for (frequency, inverse) in self.inverses.iter().enumerate() {
            let spectrum: [_; CHANNELS] = std::array::from_fn(|channel| planes[channel][transposed(frequency)]);
            for (plane, row) in planes.iter_mut().zip(inverse) {
                plane[transposed(frequency)] = row.iter().zip(spectrum).map(|(a, b)| a * b).sum();
            }
        }
        for plane in &mut planes {
            transform(&*self.backward, plane);
        }
        let cell = |index| std::array::from_fn(|channel| planes[channel][in_tile(index)].re / FREQUENCIES as f32);
        Patch((0..SIDE * SIDE).map(cell).collect())
    }
}

/// The covariance of four channels and two more, for tests.
#[cfg(feature = "testing")]
pub fn background_covariance(
    gpu: &matchlight_gpu::Gpu,
    shape: &matchlight_core::Image,
    colour: &matchlight_core::Image,
    tiles: &[Tile],
) -> Result<Vec<Complex32>> {
    use matchlight_gpu::GpuImage;
    let job = &mut Job::new(gpu);
    gpu.block_on(async {
        let features = Features {
            shape: GpuImage::upload(job, shape).await?,
            colour: GpuImage::upload(job, colour).await?,
        };
        covariance(job, &features, tiles).await
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whitening_undoes_a_covariance_that_mixes_channels_and_places() {
        // Channel 1 is channel 0, one cell to the right. Its covariance with it is then a turning phase.
        let entry = |index: usize| {
            let phase = Complex32::cis(-std::f32::consts::TAU * (index / 36 % TILE) as f32 / TILE as f32);
            match (index / 6 % 6, index % 6) {
                (0, 0) | (1, 1) => Complex32::ONE,
                (1, 0) => phase,
                (0, 1) => phase.conj(),
                _ => Complex32::ZERO,
            }
        };
        let whitening = Whitening::new(&(0..FREQUENCIES * 36).map(entry).collect::<Vec<_>>());
        // It is the covariance, with its noise, times a single weight in channel 0.
        let (mut patch, place) = (Patch::zero(), 3 * SIDE + 5);
        (patch.0[place][0], patch.0[place + 1][1]) = (1.0 + NOISE, 1.0);
        let mut filter = whitening.apply(&patch);
        filter.0[place][0] -= 1.0;
        assert!(filter.dot(&filter) < 1e-10);
    }
}
