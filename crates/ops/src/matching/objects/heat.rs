//! Where things like the examples lie: a linear discriminant between them and the picture at large.
//!
//! A place is described by the mean features on three rings round it, so that an object's angle does not matter.

use matchlight_core::Result;
use matchlight_core::pixels::Layout;
use matchlight_core::{Image, Rect, SampleType};
use ndarray::{Array1, Array2, ArrayView2, Axis, aview1};
use rayon::prelude::*;

use super::features::{DEEP, DEPTH, EMBEDDING, Grid, Tokens};
use super::vector::{Vector, add_scaled, dot};

/// The middle, the rim and the surroundings of an object, in tokens.
const RADII: [f32; 3] = [0.0, 1.3, 2.4];
const RING_WIDTH: f32 = 0.45;
const REACH: i32 = 4;
const CHANNELS: usize = EMBEDDING.end;
pub const RING_FEATURES: usize = RADII.len() * CHANNELS;
/// The embedding counts this much beside the deep features.
const EMBEDDING_WEIGHT: f32 = 0.7;
/// The places that stand for the picture at large.
const SAMPLES: usize = 512;
/// The share of all variance that is added in every direction. So only the strongest few are whitened.
const RIDGE: f32 = 0.08;

/// The tokens round a place that have any weight, each with its weight on each ring.
fn taps(place: [f32; 2]) -> Vec<([i32; 2], [f32; 3])> {
    let [left, top] = place.map(|at| at.floor() as i32);
    let tokens = (top - REACH..=top + REACH).flat_map(|y| (left - REACH..=left + REACH).map(move |x| [x, y]));
    let weigh = |[x, y]: [i32; 2]| {
        let distance = (x as f32 + 0.5 - place[0]).hypot(y as f32 + 0.5 - place[1]);
        RADII
            .map(|radius| (-0.5 * ((distance - radius) / RING_WIDTH).powi(2)).exp())
            .map(|weight| if weight < 0.01 { 0.0 } else { weight })
    };
    let taps: Vec<_> = tokens
        .map(|token| (token, weigh(token)))
        .filter(|tap| tap.1 != [0.0; 3])
        .collect();
    let sums = [0, 1, 2].map(|ring| taps.iter().map(|tap| tap.1[ring]).sum::<f32>());
    taps.into_iter()
        .map(|(token, weights)| (token, [0, 1, 2].map(|ring| weights[ring] / sums[ring])))
        .collect()
}

fn clamped(token: [i32; 2], size: [usize; 2]) -> [usize; 2] {
    [0, 1].map(|axis| (token[axis].max(0) as usize).min(size[axis] - 1))
}

/// What a picture is like at large.
pub struct Background {
    /// The mean of each feature.
    pub mean: Vec<f32>,
    /// What brings each channel of the rings to its share of the variance.
    scales: Vec<f32>,
    /// The rings at the sampled places, less their mean, and over the root of their number.
    samples: Array2<f32>,
    /// The Cholesky factor of their Gram matrix with its ridge.
    factor: Array2<f32>,
}

impl Background {
    pub const BYTES: u64 = (4 * SAMPLES * (RING_FEATURES + SAMPLES)) as u64;

    pub fn of(tokens: &Tokens) -> Self {
        let [width, height] = tokens.size;
        let of_row = |y: usize| {
            let row = tokens.matrix(&(0..width).map(|x| [x, y]).collect::<Vec<_>>(), 0..DEPTH);
            let mut sums = vec![0.0; DEPTH + CHANNELS];
            for token in row.storage.chunks_exact(DEPTH) {
                add_scaled(&mut sums, 1.0, token);
                for (sum, value) in sums[DEPTH..].iter_mut().zip(token) {
                    *sum += value * value;
                }
            }
            Vector(sums)
        };
        let rows: Vec<_> = (0..height).into_par_iter().map(of_row).collect();
        let mut mean = Vector::weighted_sum(rows.iter().map(|row| (1.0 / (width * height) as f32, row))).0;
        let (squares, mut scales) = (mean.split_off(DEPTH), Vec::new());
        for (part, weight) in [(DEEP, 1.0), (EMBEDDING, EMBEDDING_WEIGHT)] {
            let variance: f32 = part.clone().map(|at| squares[at] - mean[at] * mean[at]).sum();
            scales.resize(part.end, weight / variance.max(1e-6).sqrt());
        }
        let mut background = Self {
            mean,
            scales,
            samples: Array2::zeros((0, 0)),
            factor: Array2::zeros((0, 0)),
        };
        // Multiples of these two numbers cover a square evenly (Roberts, 2018).
        let place = |index: usize| {
            let [x, y] = [0.754_877_666_2, 0.569_840_291].map(|step: f64| ((index as f64 + 0.5) * step).fract() as f32);
            [x * width as f32, y * height as f32]
        };
        let rings: Vec<_> = (0..SAMPLES)
            .into_par_iter()
            .map(|index| background.rings(tokens, place(index)))
            .collect();
        let mut samples = Array2::from_shape_fn((SAMPLES, RING_FEATURES), |(row, at)| rings[row].0[at]);
        samples -= &(samples.sum_axis(Axis(0)) / SAMPLES as f32);
        samples /= (SAMPLES as f32).sqrt();
        let mut gram = samples.dot(&samples.t());
        let ridge = RIDGE * gram.diag().sum() + 1e-6;
        gram.diag_mut().map_inplace(|variance| *variance += ridge);
        (background.samples, background.factor) = (samples, cholesky(&gram));
        background
    }

    /// The mean of the standardised features on each ring round a place.
    pub fn rings(&self, tokens: &Tokens, place: [f32; 2]) -> Vector {
        let (mut rings, mut token) = (vec![0.0; RING_FEATURES], [0.0; CHANNELS]);
        for (at, weights) in taps(place) {
            tokens.read(clamped(at, tokens.size), 0..CHANNELS, &mut token);
            for (ring, weight) in rings
                .chunks_exact_mut(CHANNELS)
                .zip(weights)
                .filter(|(_, weight)| *weight > 0.0)
            {
                add_scaled(ring, weight, &token);
            }
        }
        for (at, value) in rings.iter_mut().enumerate() {
            *value = (*value - self.mean[at % CHANNELS]) * self.scales[at % CHANNELS];
        }
        Vector(rings)
    }

    /// The filter that tells these rings from the samples best, and gives them 1.
    fn discriminant(&self, rings: &Vector) -> Array1<f32> {
        let (rings, factor) = (aview1(&rings.0), &self.factor);
        let mut solved = self.samples.dot(&rings).to_vec();
        for row in 0..SAMPLES {
            let known = (0..row).map(|at| factor[[row, at]] * solved[at]).sum::<f32>();
            solved[row] = (solved[row] - known) / factor[[row, row]];
        }
        let mut filter = rings.to_owned();
        for row in (0..SAMPLES).rev() {
            let weight = solved[row] / factor[[row, row]];
            (0..row).for_each(|at| solved[at] -= factor[[row, at]] * weight);
            filter.scaled_add(-weight, &self.samples.row(row));
        }
        let response = filter.dot(&rings).max(1e-9);
        filter / response
    }

    /// The discriminant's response all over the picture.
    pub fn heat(&self, tokens: &Tokens, rings: &Vector) -> Heat {
        let (discriminant, [width, height]) = (self.discriminant(rings), tokens.size);
        let filters = Array2::from_shape_fn((CHANNELS, 3), |(at, ring)| {
            discriminant[ring * CHANNELS + at] * self.scales[at]
        });
        let offsets = aview1(&self.mean[..CHANNELS]).dot(&filters);
        let project = |y: usize| {
            let row = tokens.matrix(&(0..width).map(|x| [x, y]).collect::<Vec<_>>(), 0..CHANNELS);
            ArrayView2::from_shape((width, CHANNELS), &row.storage)
                .expect("the rows are whole")
                .dot(&filters)
                - &offsets
        };
        let projected: Vec<_> = (0..height).into_par_iter().map(project).collect();
        let phases = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]].map(taps);
        let value = |index: usize| {
            let [x, y] = [index % (2 * width), index / (2 * width)];
            let term = |([across, down], weights): &([i32; 2], [f32; 3])| {
                let [x, y] = clamped([x as i32 / 2 + across, y as i32 / 2 + down], tokens.size);
                (0..3).map(|ring| weights[ring] * projected[y][[x, ring]]).sum::<f32>()
            };
            phases[y % 2 * 2 + x % 2].iter().map(term).sum()
        };
        Heat {
            values: (0..4 * width * height).into_par_iter().map(value).collect(),
            size: [2 * width, 2 * height],
        }
    }
}

fn cholesky(matrix: &Array2<f32>) -> Array2<f32> {
    let mut rows: Vec<Vec<f32>> = Vec::new();
    for (index, given) in matrix.rows().into_iter().enumerate() {
        let mut row = Vec::with_capacity(index + 1);
        for (at, earlier) in rows.iter().enumerate() {
            row.push((given[at] - dot(&row, &earlier[..at])) / earlier[at]);
        }
        row.push((given[index] - dot(&row, &row)).max(1e-12).sqrt());
        rows.push(row);
    }
    Array2::from_shape_fn(matrix.dim(), |(row, at)| rows[row].get(at).copied().unwrap_or(0.0))
}

/// A map with a cell for each quarter of a token.
#[derive(Clone)]
pub struct Heat {
    pub values: Vec<f32>,
    pub size: [usize; 2],
}

impl Heat {
    pub fn at(&self, cell: [i32; 2]) -> f32 {
        let [x, y] = clamped(cell, self.size);
        self.values[y * self.size[0] + x]
    }

    /// The cells above `floor` that no neighbour beats, each with its value and its place in tokens, the best first.
    pub fn peaks(&self, floor: f32) -> Vec<(f32, [f32; 2])> {
        let cells =
            (0..self.values.len()).map(|index| [index % self.size[0], index / self.size[0]].map(|at| at as i32));
        let is_peak = |&[x, y]: &[i32; 2]| {
            let own = self.at([x, y]);
            own > floor && (0..9).all(|other| own >= self.at([x + other % 3 - 1, y + other / 3 - 1]))
        };
        let mut peaks: Vec<_> = cells
            .filter(is_peak)
            .map(|cell| (self.at(cell), cell.map(|at| 0.5 * at as f32 + 0.25)))
            .collect();
        peaks.sort_by(|a, b| b.0.total_cmp(&a.0));
        peaks
    }

    /// The greatest of several maps at each pixel of a part of the picture. It is 0 where none reaches.
    pub fn greatest(maps: &[(&Self, Grid)], part: Rect) -> Result<Image> {
        let mut image = Image::zeroed(Layout::of(part.size(), 1, SampleType::F32))?;
        let samples: &mut [f32] = bytemuck::cast_slice_mut(image.bytes_mut());
        for (map, grid) in maps {
            let between = |at: u32, axis: usize| {
                let cell = 2.0 * grid.place_of([at.into(); 2])[axis] - 0.5;
                (cell.floor() as i32, cell - cell.floor())
            };
            let columns: Vec<_> = (grid.area.x..grid.area.right()).map(|x| between(x, 0)).collect();
            let rows = samples
                .par_chunks_mut(part.width as usize)
                .skip((grid.area.y - part.y) as usize);
            rows.zip(grid.area.rows()).for_each(|(row, y)| {
                let (y, down) = between(y, 1);
                let cells = -1..=map.size[0] as i32;
                let line: Vec<_> = cells
                    .map(|x| map.at([x, y]) * (1.0 - down) + map.at([x, y + 1]) * down)
                    .collect();
                for (value, &(x, across)) in row[(grid.area.x - part.x) as usize..].iter_mut().zip(&columns) {
                    *value = value.max(line[(x + 1) as usize] * (1.0 - across) + line[(x + 2) as usize] * across);
                }
            });
        }
        Ok(image)
    }
}
