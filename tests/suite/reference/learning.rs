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
    /// The slope of the strongest details in the picture that was studied.
    pub slope: f64,
}

impl Model {
    pub fn read(table: &toml::Value) -> Self {
        use base64::prelude::{BASE64_STANDARD, Engine};
        let numbers = |value: &toml::Value| value.clone().try_into::<Vec<f64>>().unwrap();
        let bytes = BASE64_STANDARD.decode(table["weights"].as_str().unwrap()).unwrap();
        Self {
            size: numbers(&table["size"]).try_into().unwrap(),
            slope: table["reference"]["slope"].as_float().unwrap(),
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

/// A pixel's score with a model of one size, in the picture that it was learned in. It is the best of three sizes.
pub fn heat(picture: &Image, model: &Model, pixel: [u32; 2]) -> f64 {
    let sizes = [(1.0 / 1.3, 0.85), (1.0, 1.0), (1.3, 0.85)]
        .map(|(scale, weight)| (Scored::new(picture, model, scale), weight));
    let searched = sizes.iter().filter(|(scored, _)| scored.cell >= 1.0);
    searched
        .map(|(scored, weight)| model.bias + weight * scored.response_at(pixel))
        .fold(f64::MIN, f64::max)
}

/// A picture under a grid of cells, which is centred on it and reaches a cell beyond.
pub struct Scored<'a> {
    picture: &'a Image,
    model: &'a Model,
    cell: f64,
    cells: [i32; 2],
}

impl<'a> Scored<'a> {
    pub fn new(picture: &'a Image, model: &'a Model, scale: f64) -> Self {
        let cell = ((model.size[0] * model.size[1]).sqrt() / 8.0).max(1.0) * scale;
        let cells = [picture.width(), picture.height()].map(|side| (f64::from(side) / cell).ceil() as i32 + 2);
        Self {
            picture,
            model,
            cell,
            cells,
        }
    }

    /// How many cells a cell's middle lies inside the picture, along each axis.
    fn depths(&self, cell: [i32; 2]) -> [f64; 2] {
        [0, 1].map(|axis| {
            self.side(axis) / 2.0 / self.cell - (f64::from(cell[axis]) - f64::from(self.cells[axis] - 1) / 2.0).abs()
        })
    }

    fn side(&self, axis: usize) -> f64 {
        [self.picture.width(), self.picture.height()][axis].into()
    }

    fn colour(&self, pixel: [i32; 2]) -> [f64; 3] {
        let [x, y] = [0, 1].map(|axis| pixel[axis].clamp(0, self.side(axis) as i32 - 1) as u32);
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

    /// The features in the picture's own units. Without a softness, slopes are left as they are.
    fn unscaled(&self, [column, row]: [i32; 2], softness: Option<f64>) -> Cell {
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
            let strength = energy.sqrt() / softness.map_or(1.0, |softness| energy.sqrt() + softness);
            let direction = slopes.iter().map(|slope| slope * slope).sum::<Complex64>() * strength / energy.max(1e-300);
            let [lightness, red, yellow] = fine[y][x];
            let weight = [0.0, 1.0, 3.0, 3.0, 1.0][x] * [0.0, 1.0, 3.0, 3.0, 1.0][y] / 64.0;
            let features = [lightness, strength, direction.re, direction.im, red, yellow];
            cell.iter_mut()
                .zip(features)
                .for_each(|(sum, value)| *sum += weight * value);
        }
        cell
    }

    /// The share of a cell that lies in the picture, which is what its edges count for.
    fn inside(&self, at: [i32; 2]) -> f64 {
        self.depths(at)
            .iter()
            .map(|depth| (depth + 0.5).clamp(0.0, 1.0))
            .product()
    }

    fn features(&self, at: [i32; 2]) -> Cell {
        let cell = self.unscaled(at, Some(self.model.softness));
        std::array::from_fn(|channel| {
            let share = if (1..4).contains(&channel) {
                self.inside(at)
            } else {
                1.0
            };
            share * (cell[channel] - self.model.offsets[channel]) * self.model.gains[channel]
        })
    }

    /// The eighth highest mean slope of the squares of 8×8 cells, less the part of it that runs one way.
    /// Squares in which nearly all does are left out.
    pub fn strongest_slope(&self) -> f64 {
        let [columns, rows] = self.cells;
        let edges = |index: i32| {
            let at = [index % columns, index / columns];
            self.unscaled(at, None).map(|feature| feature * self.inside(at))
        };
        let cells: Vec<_> = (0..columns * rows).map(edges).collect();
        let corners = (0..rows - 4)
            .step_by(4)
            .flat_map(|y| (0..columns - 4).step_by(4).map(move |x| (x, y)));
        let slope = |(left, top): (i32, i32)| {
            let cell = |index: i32| {
                cells[((top + index / 8).min(rows - 1) * columns + (left + index % 8).min(columns - 1)) as usize]
            };
            let [edge, cosine, sine] =
                [1, 2, 3].map(|channel| (0..64).map(|index| cell(index)[channel]).sum::<f64>() / 64.0);
            Some(edge - cosine.hypot(sine)).filter(|&slope| slope >= 0.15 * edge)
        };
        let mut slopes: Vec<_> = corners.filter_map(slope).collect();
        slopes.sort_by(|a, b| b.total_cmp(a));
        slopes[7]
    }

    fn response(&self, [column, row]: [i32; 2]) -> f64 {
        let places = (-7..=7).flat_map(|y| (-7..=7).map(move |x| [column + x, row + y]));
        let patch: Vec<_> = places.flat_map(|place| self.features(place)).collect();
        let filters = self.model.weights.chunks_exact(6 * SIDE * SIDE);
        let sums: Vec<f64> = filters
            .map(|filter| filter.iter().zip(&patch).map(|(a, b)| a * b).sum())
            .collect();
        let shown: f64 = self
            .depths([column, row])
            .iter()
            .map(|depth| (0.5 + depth / 8.0).clamp(0.4, 1.0))
            .product();
        (sums[0] + sums[1].hypot(sums[2])) / shown.sqrt()
    }

    /// A pixel's response, which lies between those of the four nearest cells.
    fn response_at(&self, pixel: [u32; 2]) -> f64 {
        let [x, y] = [0, 1].map(|axis| {
            let last = f64::from(self.cells[axis] - 1);
            ((f64::from(pixel[axis]) + 0.5 - self.side(axis) / 2.0) / self.cell + last / 2.0).clamp(0.0, last)
        });
        let along = |row: i32| {
            (1.0 - x.fract()) * self.response([x as i32, row]) + x.fract() * self.response([x as i32 + 1, row])
        };
        (1.0 - y.fract()) * along(y as i32) + y.fract() * along(y as i32 + 1)
    }
}

/// Welch's estimate from 16×16 tiles under a sine window, at one frequency and between two channels.
pub fn covariance(
    cell: impl Fn(u32, u32) -> Cell,
    corners: &[[i32; 2]],
    level: impl Fn([i32; 2], usize) -> f64,
    [u, v]: [u32; 2],
    channels: [usize; 2],
) -> Complex64 {
    let window = |at: u32| (PI * (f64::from(at) + 0.5) / 16.0).sin() / 8.0_f64.sqrt();
    let product = |&[left, top]: &[i32; 2]| {
        let [first, second] = channels.map(|channel| {
            let term = |index: u32| {
                let (x, y) = (index % 16, index / 16);
                let value = cell(left as u32 + x, top as u32 + y)[channel] - level([left, top], channel);
                let value = value * window(x) * window(y);
                Complex64::from_polar(value, -TAU * f64::from(u * x + v * y) / 16.0)
            };
            (0..256).map(term).sum::<Complex64>()
        });
        first * second.conj()
    };
    corners.iter().map(product).sum::<Complex64>() / corners.len() as f64
}
