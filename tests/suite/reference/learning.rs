//! A learned model's features, scores and heatmap, and the covariance of a background.

use std::f64::consts::{PI, TAU};

use matchlight::{Image, SampleType};
use num_complex::Complex64;

pub type Cell = [f64; 6];
pub const SIDE: usize = 15;

/// A model as a recipe holds it.
pub struct Model {
    size: [f64; 2],
    bias: f64,
    softness: f64,
    offsets: Vec<f64>,
    gains: Vec<f64>,
    weights: Vec<f64>,
}

impl Model {
    pub fn read(table: &toml::Value) -> Self {
        use base64::prelude::{BASE64_STANDARD, Engine};
        let numbers = |value: &toml::Value| value.clone().try_into::<Vec<f64>>().unwrap();
        let bytes = BASE64_STANDARD.decode(table["weights"].as_str().unwrap()).unwrap();
        Self {
            size: numbers(&table["size"]).try_into().unwrap(),
            bias: table["bias"].as_float().unwrap(),
            softness: table["scaling"]["softness"].as_float().unwrap(),
            offsets: numbers(&table["scaling"]["offsets"]),
            gains: numbers(&table["scaling"]["gains"]),
            weights: bytes
                .as_chunks()
                .0
                .iter()
                .map(|&bytes| f32::from_le_bytes(bytes).into())
                .collect(),
        }
    }
}

/// A picture under a model's grid of cells, which is centred on it.
pub struct Scored<'a> {
    picture: &'a Image,
    model: &'a Model,
    cell: f64,
    pub cells: [i32; 2],
}

impl<'a> Scored<'a> {
    pub fn new(picture: &'a Image, model: &'a Model) -> Self {
        let cell = ((model.size[0] * model.size[1]).sqrt() / 8.0).max(1.0);
        let cells = [picture.width(), picture.height()].map(|side| (f64::from(side) / cell).ceil() as i32);
        Self {
            picture,
            model,
            cell,
            cells,
        }
    }

    fn side(&self, axis: usize) -> f64 {
        [self.picture.width(), self.picture.height()][axis].into()
    }

    fn colour(&self, pixel: [i32; 2]) -> [f64; 3] {
        let [x, y] = [0, 1].map(|axis| {
            let (at, side) = (pixel[axis], self.side(axis) as i32);
            (if at < 0 {
                -1 - at
            } else if at >= side {
                2 * side - 1 - at
            } else {
                at
            }) as u32
        });
        let full = match self.picture.sample_type() {
            SampleType::U8 => 255.0,
            SampleType::U16 => 65_535.0,
            _ => 1.0,
        };
        let [r, g, b] = [0, 1, 2].map(|channel| {
            self.picture
                .value(x, y, if self.picture.channels() > 2 { channel } else { 0 })
                / full
        });
        [(r + g + b) / 3.0, (r - g) / 2.0, (r + g) / 4.0 - b / 2.0]
    }

    /// The mean over a half-cell, or over one pixel's width if that is more.
    fn half_cell(&self, index: [i32; 2]) -> [f64; 3] {
        let width = (self.cell / 2.0).max(1.0);
        let [columns, rows] = [0, 1].map(|axis| {
            let middle = self.side(axis) / 2.0 + (f64::from(index[axis] - self.cells[axis]) + 0.5) * self.cell / 2.0;
            let (low, high) = (middle - width / 2.0, middle + width / 2.0);
            let share = |at: i32| (f64::from(at + 1).min(high) - f64::from(at).max(low)) / width;
            (low.floor() as i32..high.ceil() as i32)
                .map(|at| (at, share(at)))
                .collect::<Vec<_>>()
        });
        let mut mean = [0.0; 3];
        for (&(x, across), &(y, down)) in columns
            .iter()
            .flat_map(|column| rows.iter().map(move |row| (column, row)))
        {
            mean.iter_mut()
                .zip(self.colour([x, y]))
                .for_each(|(sum, value)| *sum += across * down * value);
        }
        mean
    }

    pub fn features(&self, [column, row]: [i32; 2]) -> Cell {
        let fine: [[_; 6]; 6] = [0, 1, 2, 3, 4, 5]
            .map(|y| [0, 1, 2, 3, 4, 5].map(|x| self.half_cell([2 * column - 2 + x, 2 * row - 2 + y])));
        let mut cell = [0.0; 6];
        for (x, y) in (1..5).flat_map(|x| (1..5).map(move |y| (x, y))) {
            let slopes = [0, 1, 2].map(|c| {
                Complex64::new(
                    fine[y][x + 1][c] - fine[y][x - 1][c],
                    fine[y + 1][x][c] - fine[y - 1][x][c],
                )
            });
            let energy: f64 = slopes.iter().map(Complex64::norm_sqr).sum();
            let strength = energy.sqrt() / (energy.sqrt() + self.model.softness);
            let direction = slopes.iter().map(|slope| slope * slope).sum::<Complex64>() * strength / energy.max(1e-300);
            let [lightness, red, yellow] = fine[y][x];
            let weight = [0.0, 1.0, 3.0, 3.0, 1.0][x] * [0.0, 1.0, 3.0, 3.0, 1.0][y] / 64.0;
            let features = [lightness, strength, direction.re, direction.im, red, yellow];
            cell.iter_mut()
                .zip(features)
                .for_each(|(sum, value)| *sum += weight * value);
        }
        std::array::from_fn(|channel| (cell[channel] - self.model.offsets[channel]) * self.model.gains[channel])
    }

    fn score(&self, [column, row]: [i32; 2]) -> f64 {
        let places = (-7..=7).flat_map(|y| (-7..=7).map(move |x| [column + x, row + y]));
        let patch: Vec<_> = places.flat_map(|place| self.features(place)).collect();
        let filters = self.model.weights.chunks_exact(6 * SIDE * SIDE);
        let sums: Vec<f64> = filters
            .map(|filter| filter.iter().zip(&patch).map(|(a, b)| a * b).sum())
            .collect();
        self.model.bias + sums[0] + sums[1].hypot(sums[2])
    }

    /// A pixel's score, which lies between the scores of the four nearest cells.
    pub fn heat(&self, pixel: [u32; 2]) -> f64 {
        let [x, y] = [0, 1].map(|axis| {
            let last = f64::from(self.cells[axis] - 1);
            ((f64::from(pixel[axis]) + 0.5 - self.side(axis) / 2.0) / self.cell + last / 2.0).clamp(0.0, last)
        });
        let along =
            |row: i32| (1.0 - x.fract()) * self.score([x as i32, row]) + x.fract() * self.score([x as i32 + 1, row]);
        (1.0 - y.fract()) * along(y as i32) + y.fract() * along(y as i32 + 1)
    }
}

/// Welch's estimate from 16×16 tiles under a sine window, at one frequency and between two channels.
pub fn covariance(
    cell: impl Fn(u32, u32) -> Cell,
    corners: &[[i32; 2]],
    [u, v]: [u32; 2],
    channels: [usize; 2],
) -> Complex64 {
    let window = |at: u32| (PI * (f64::from(at) + 0.5) / 16.0).sin() / 8.0_f64.sqrt();
    let product = |&[left, top]: &[i32; 2]| {
        let [first, second] = channels.map(|channel| {
            let term = |index: u32| {
                let (x, y) = (index % 16, index / 16);
                let value = cell(left as u32 + x, top as u32 + y)[channel] * window(x) * window(y);
                Complex64::from_polar(value, -TAU * f64::from(u * x + v * y) / 16.0)
            };
            (0..256).map(term).sum::<Complex64>()
        });
        first * second.conj()
    };
    corners.iter().map(product).sum::<Complex64>() / corners.len() as f64
}
