//! Where things like the examples lie: a linear discriminant between them and the picture at large.
//!
//! A place is described by the mean features on three rings round it, so that an object's angle does not matter.

use matchlight_core::Result;
use matchlight_core::pixels::Layout;
use matchlight_core::{Image, Rect, SampleType};
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::features::Grid;
use super::tokens::Tokens;
use super::vector::{Vector, add_scaled, dot};
use crate::network::{DEEP, DEPTH, EMBEDDING};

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
const SAMPLES_A_TASK: usize = 64;
const FEATURES_A_TASK: usize = 256;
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
    samples: Vec<f32>,
    /// The Cholesky factor of their Gram matrix with its ridge. Each row ends on the diagonal.
    factor: Vec<Vec<f32>>,
}

impl Background {
    pub const BYTES: u64 = (4 * SAMPLES * (RING_FEATURES + SAMPLES)) as u64;

    pub fn of(tokens: &Tokens) -> Self {
        let [width, height] = tokens.size;
        let of_row = |y: usize| {
            let (mut sums, mut token) = (vec![0.0; DEPTH + CHANNELS], [0.0; DEPTH]);
            for x in 0..width {
                tokens.read([x, y], 0..DEPTH, &mut token);
                add_scaled(&mut sums, 1.0, &token);
                for (sum, value) in sums[DEPTH..].iter_mut().zip(&token) {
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
            samples: Vec::new(),
            factor: Vec::new(),
        };
        // Multiples of these two numbers cover a square evenly (Roberts, 2018).
        let place = |index: usize| {
            let [x, y] = [0.754_877_666_2, 0.569_840_291].map(|step: f64| ((index as f64 + 0.5) * step).fract() as f32);
            [x * width as f32, y * height as f32]
        };
        let mut samples = vec![0.0; SAMPLES * RING_FEATURES];
        let rows = samples.par_chunks_mut(RING_FEATURES).enumerate();
        rows.for_each(|(index, row)| row.copy_from_slice(&background.rings(tokens, place(index)).0));
        let sum = view(&samples).sum_axis(Axis(0));
        samples.par_chunks_mut(RING_FEATURES).for_each(|row| {
            for (value, sum) in row.iter_mut().zip(&sum) {
                *value = (*value - sum / SAMPLES as f32) / (SAMPLES as f32).sqrt();
            }
        });
        let mut gram = lower_gram(&samples);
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
    fn discriminant(&self, rings: &Vector) -> Vec<f32> {
        let each = self.samples.par_chunks(RING_FEATURES).with_min_len(SAMPLES_A_TASK);
        let mut solved: Vec<_> = each.map(|sample| dot(sample, &rings.0)).collect();
        for (row, factor) in self.factor.iter().enumerate() {
            solved[row] = (solved[row] - dot(&factor[..row], &solved[..row])) / factor[row];
        }
        for (row, factor) in self.factor.iter().enumerate().rev() {
            let weight = solved[row] / factor[row];
            add_scaled(&mut solved[..row], -weight, factor);
            solved[row] = weight;
        }
        let mut filter = rings.0.clone();
        filter
            .par_chunks_mut(FEATURES_A_TASK)
            .enumerate()
            .for_each(|(part, filter)| {
                for (sample, weight) in self.samples.chunks_exact(RING_FEATURES).zip(&solved) {
                    add_scaled(filter, -weight, &sample[part * FEATURES_A_TASK..]);
                }
            });
        let response = dot(&filter, &rings.0).max(1e-9);
        filter.into_iter().map(|weight| weight / response).collect()
    }

    /// The discriminant's response all over the picture.
    pub fn heat(&self, tokens: &Tokens, rings: &Vector) -> Heat {
        let (discriminant, [width, height]) = (self.discriminant(rings), tokens.size);
        let filters = [0, 1, 2].map(|ring| {
            let weights = discriminant[ring * CHANNELS..].iter().zip(&self.scales);
            weights.map(|(weight, scale)| weight * scale).collect::<Vec<_>>()
        });
        let offsets = filters.each_ref().map(|filter| dot(filter, &self.mean[..CHANNELS]));
        let project = |token: &mut [f32; CHANNELS], index: usize| {
            tokens.read([index % width, index / width], 0..CHANNELS, token);
            [0, 1, 2].map(|ring| dot(&filters[ring], token) - offsets[ring])
        };
        let projected: Vec<_> = (0..width * height)
            .into_par_iter()
            .map_init(|| [0.0; CHANNELS], project)
            .collect();
        // A row of each ring's plane, with its end tokens repeated as far as the taps reach.
        let pitch = width + 2 * REACH as usize;
        let padded = |at: usize| {
            let [x, _] = clamped([(at % pitch) as i32 - REACH, 0], tokens.size);
            projected[at / pitch / 3 * width + x][at / pitch % 3]
        };
        let planes: Vec<_> = (0..3 * pitch * height).map(padded).collect();
        let phases = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]].map(taps);
        let mut values = vec![0.0; 4 * width * height];
        values.par_chunks_mut(2 * width).enumerate().for_each(|(y, row)| {
            for (phase, taps) in phases[y % 2 * 2..][..2].iter().enumerate() {
                let mut sums = vec![0.0; width];
                for &([across, down], weights) in taps {
                    let [_, source] = clamped([0, y as i32 / 2 + down], tokens.size);
                    for (ring, weight) in weights.into_iter().enumerate().filter(|(_, weight)| *weight > 0.0) {
                        add_scaled(
                            &mut sums,
                            weight,
                            &planes[(3 * source + ring) * pitch + (across + REACH) as usize..],
                        );
                    }
                }
                row[phase..]
                    .iter_mut()
                    .step_by(2)
                    .zip(sums)
                    .for_each(|(value, sum)| *value = sum);
            }
        });
        Heat {
            values,
            size: [2 * width, 2 * height],
        }
    }
}

fn view(samples: &[f32]) -> ArrayView2<'_, f32> {
    ArrayView2::from_shape((samples.len() / RING_FEATURES, RING_FEATURES), samples).expect("the rows are whole")
}

/// The dot products of the samples, on the diagonal and below it.
fn lower_gram(samples: &[f32]) -> Array2<f32> {
    const BLOCK: usize = 64;
    let corners = (0..SAMPLES).step_by(BLOCK);
    let corners: Vec<_> = corners
        .flat_map(|top| (0..=top).step_by(BLOCK).map(move |left| [top, left]))
        .collect();
    let block = |corner: &[usize; 2]| {
        let [rows, columns] = corner.map(|first| view(&samples[first * RING_FEATURES..][..BLOCK * RING_FEATURES]));
        rows.dot(&columns.t())
    };
    let (blocks, mut gram): (Vec<_>, _) = (
        corners.par_iter().map(block).collect(),
        Array2::zeros((SAMPLES, SAMPLES)),
    );
    for ([top, left], block) in corners.into_iter().zip(blocks) {
        gram.slice_axis_mut(Axis(0), (top..top + BLOCK).into())
            .slice_axis_mut(Axis(1), (left..left + BLOCK).into())
            .assign(&block);
    }
    gram
}

fn cholesky(matrix: &Array2<f32>) -> Vec<Vec<f32>> {
    let mut rows: Vec<Vec<f32>> = Vec::new();
    for (index, given) in matrix.rows().into_iter().enumerate() {
        let mut row = Vec::with_capacity(index + 1);
        for (at, earlier) in rows.iter().enumerate() {
            row.push((given[at] - dot(&row, &earlier[..at])) / earlier[at]);
        }
        row.push((given[index] - dot(&row, &row)).max(1e-12).sqrt());
        rows.push(row);
    }
    rows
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
        let above = (0..self.values.len()).filter(|&index| self.values[index] > floor);
        let cells = above.map(|index| [index % self.size[0], index / self.size[0]].map(|at| at as i32));
        let is_peak = |&[x, y]: &[i32; 2]| {
            let own = self.at([x, y]);
            (0..9).all(|other| own >= self.at([x + other % 3 - 1, y + other / 3 - 1]))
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
