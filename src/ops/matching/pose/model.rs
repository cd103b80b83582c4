//! The template as a pyramid of luma, with what refinement needs at each level.

use std::sync::Arc;

use parking_lot::Mutex;

use super::placement::Bounds;
use crate::gpu::Job;
use crate::ops::matching::prepare::{Mask, NOT_FINITE, Problem};
use crate::pixels::{LUMA, with_sample_type};
use crate::{Error, Image, Result};

/// Halves an image, as `pyramid.wgsl` does.
const BINOMIAL: [f32; 6] = [1.0 / 32.0, 5.0 / 32.0, 10.0 / 32.0, 10.0 / 32.0, 5.0 / 32.0, 1.0 / 32.0];
/// A cell with less of its blur inside the mask is mostly unknown background in the scene.
const KEPT_COVER: f32 = 0.85;
/// The coarse search sees the template at least this many cells across.
const COARSE_SIDE: f32 = 12.0;
/// A level is too coarse to search once fewer cells or less of the contrast than this is left.
const FEWEST_CELLS: usize = 24;
const FAINTEST: f32 = 0.25;
const MAX_POINTS: usize = 3072;

/// One level. A cell holds luma times cover, and cover: the share of its blur that lies inside the mask.
pub struct Level {
    size: [usize; 2],
    cells: Vec<[f32; 2]>,
    /// Template pixels a cell.
    step: f32,
    /// The template's centre, in cells.
    centre: [f32; 2],
}

/// `Point` in `refine.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Point {
    offset: [f32; 2],
    value: f32,
    padding: f32,
    dual: [f32; 4],
}

pub struct Model {
    pub levels: Vec<Level>,
    /// From the centre to a corner, in pixels.
    pub radius: f32,
    /// The most template pixels that a cell of the coarse search may span. Zero for a flat template.
    pub reduction: f32,
    /// A kept cell, whose value the sums are taken about.
    pub anchor: [u32; 2],
    pub points: Vec<Point>,
    /// Where each level's points start and end.
    pub point_ranges: Vec<[u32; 2]>,
}

impl Level {
    fn of(template: &Image, mask: Option<&Mask>) -> Self {
        let layout = template.layout();
        let size = layout.size().map(|side| side as usize);
        let mut cells: Vec<[f32; 2]> = with_sample_type!(layout.sample, T => {
            let pixels = bytemuck::cast_slice::<_, T>(template.bytes()).chunks_exact(layout.channels as usize);
            pixels.map(|pixel| [luma(pixel, layout.is_pair()), 1.0]).collect()
        });
        if let Some(mask) = mask {
            let (weights, planes) = (mask.host.samples::<f32>().unwrap_or_default(), mask.host.channels() as usize);
            let faint = weights.iter().copied().fold(0.0, f32::max) / 4.0;
            for (cell, weights) in cells.iter_mut().zip(weights.chunks_exact(planes)) {
                if weights.iter().all(|&weight| weight < faint) {
                    *cell = [0.0; 2];
                }
            }
        }
        // Without its offset, a faint pattern on a large value survives the blur in f32.
        let pivot = cells.iter().find(|cell| cell[1] > 0.0).map_or(0.0, |cell| cell[0]);
        for cell in &mut cells {
            cell[0] -= pivot * cell[1];
        }
        Self { size, cells, step: 1.0, centre: size.map(|side| (side - 1) as f32 / 2.0) }
    }

    fn halved(&self) -> Self {
        let [width, height] = self.size;
        let size = self.size.map(|side| side.div_ceil(2));
        let mut cells = Vec::with_capacity(size[0] * size[1]);
        let mut row = vec![0.0; 2 * (width + 5)];
        for y in 0..size[1] {
            row.fill(0.0);
            for (source, weight) in (2 * y..).zip(BINOMIAL).filter(|(source, _)| (2..height + 2).contains(source)) {
                let source = self.cells[(source - 2) * width..][..width].as_flattened();
                row[4..].iter_mut().zip(source).for_each(|(sum, value)| *sum += weight * value);
            }
            let blurred = |taps: &[f32], part: usize| (0..6).map(|k| BINOMIAL[k] * taps[2 * k + part]).sum();
            cells.extend(row.windows(12).step_by(4).take(size[0]).map(|taps| [blurred(taps, 0), blurred(taps, 1)]));
        }
        Self { size, cells, step: 2.0 * self.step, centre: self.centre.map(|at| at / 2.0 - 0.25) }
    }

    /// A cell's luma, if it has more than `cover`.
    fn luma(&self, x: usize, y: usize, cover: f32) -> Option<f32> {
        let [sum, weight] = (x < self.size[0] && y < self.size[1]).then(|| self.cells[y * self.size[0] + x])?;
        (weight > cover).then(|| sum / weight)
    }

    /// The luma at an offset from the centre, in template pixels.
    pub fn at(&self, offset: [f32; 2]) -> Option<f32> {
        let [x, y] = [0, 1].map(|axis| offset[axis] / self.step + self.centre[axis] + 1.0);
        if x < 0.0 || y < 0.0 {
            return None;
        }
        let (column, row) = (x as usize, y as usize);
        let (across, down) = (x - column as f32, y - row as f32);
        let mut sum = [0.0; 2];
        for (y, tall) in [(row.wrapping_sub(1), 1.0 - down), (row, down)] {
            for (x, wide) in [(column.wrapping_sub(1), 1.0 - across), (column, across)] {
                if x < self.size[0] && y < self.size[1] {
                    let cell = self.cells[y * self.size[0] + x];
                    sum = [sum[0] + tall * wide * cell[0], sum[1] + tall * wide * cell[1]];
                }
            }
        }
        (sum[1] > if self.step == 1.0 { 0.5 } else { KEPT_COVER }).then(|| sum[0] / sum[1])
    }

    /// Kept cells, spread evenly and no more than about `MAX_POINTS`, and how many there are in all.
    fn chosen(&self) -> (Vec<(usize, usize, f32)>, usize) {
        let kept = self.cells.iter().filter(|cell| cell[1] > KEPT_COVER).count();
        let (stride, mut random) = (kept.div_ceil(MAX_POINTS).max(1), fastrand::Rng::with_seed(1));
        let indices = (0..self.cells.len()).step_by(stride).map(|start| start + random.usize(..stride));
        let places = indices.map(|index| (index % self.size[0], index / self.size[0]));
        (places.filter_map(|(x, y)| Some((x, y, self.luma(x, y, KEPT_COVER)?))).collect(), kept)
    }

    fn slope(&self, before: Option<f32>, here: f32, after: Option<f32>) -> f32 {
        let span = u8::from(before.is_some()) + u8::from(after.is_some());
        (after.unwrap_or(here) - before.unwrap_or(here)) / (f32::from(span.max(1)) * self.step)
    }

    /// Each point's `dual` weights give the least-squares shift, turn and growth that explain a window, whatever its
    /// brightness and contrast. What the bounds fix gets no weight.
    fn points(&self, chosen: &[(usize, usize, f32)], radius: f32, bounds: &Bounds) -> Vec<Point> {
        let mean = chosen.iter().map(|cell| f64::from(cell.2)).sum::<f64>() / chosen.len() as f64;
        let frees = bounds.freedoms().map(|is_free| f32::from(is_free) / radius);
        let mut points = Vec::new();
        let mut columns: [Vec<f64>; 6] = Default::default();
        for &(x, y, value) in chosen {
            let luma = |x, y| self.luma(x, y, 0.3);
            let across = self.slope(luma(x.wrapping_sub(1), y), value, luma(x + 1, y));
            let down = self.slope(luma(x, y.wrapping_sub(1)), value, luma(x, y + 1));
            let [u, v] = [(x as f32 - self.centre[0]) * self.step, (y as f32 - self.centre[1]) * self.step];
            let value = value - mean as f32;
            let (turn, growth) = ((across * v - down * u) * frees[0], (across * u + down * v) * frees[1]);
            for (column, term) in columns.iter_mut().zip([1.0, value, across, down, turn, growth]) {
                column.push(term.into());
            }
            points.push(Point { offset: [u, v], value, padding: 0.0, dual: [0.0; 4] });
        }
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let mut normal: [[f64; 6]; 6] = std::array::from_fn(|i| std::array::from_fn(|j| dot(&columns[i], &columns[j])));
        // Damping leaves alone what the template does not fix, such as a disk's angle.
        let damping = 1e-3 * (normal[2][2] + normal[3][3]);
        for (index, row) in normal.iter_mut().enumerate() {
            row[index] += f64::MIN_POSITIVE.sqrt() + if index < 2 { 0.0 } else { damping };
        }
        let inverse = inverted(normal);
        for (index, point) in points.iter_mut().enumerate() {
            let terms = [0, 1, 2, 3, 4, 5].map(|k| columns[k][index]);
            point.dual = [2, 3, 4, 5].map(|k| dot(&inverse[k], &terms) as f32);
        }
        points
    }
}

fn luma<T: Copy + Into<f64>>(pixel: &[T], is_pair: bool) -> f32 {
    match *pixel {
        [r, g, b, ..] => (LUMA[0] * r.into() + LUMA[1] * g.into() + LUMA[2] * b.into()) as f32,
        [first, second] if is_pair => first.into().midpoint(second.into()) as f32,
        _ => pixel[0].into() as f32,
    }
}

/// Gauss-Jordan elimination, which needs no pivoting for a positive definite matrix.
fn inverted(mut matrix: [[f64; 6]; 6]) -> [[f64; 6]; 6] {
    for k in 0..6 {
        let pivot = std::mem::replace(&mut matrix[k][k], 1.0);
        matrix[k] = matrix[k].map(|entry| entry / pivot);
        for row in (0..6).filter(|&row| row != k) {
            let factor = std::mem::take(&mut matrix[row][k]);
            matrix[row] = std::array::from_fn(|column| matrix[row][column] - factor * matrix[k][column]);
        }
    }
    matrix
}

/// A template's model, for the kind of search that it last served.
#[derive(Default)]
pub struct KeptModel(Mutex<Option<([bool; 2], Arc<Model>)>>);

impl KeptModel {
    pub(super) async fn get(&self, job: &mut Job, problem: &Problem, bounds: &Bounds) -> Result<Arc<Model>> {
        let known = self.0.lock().clone().filter(|(freedoms, _)| *freedoms == bounds.freedoms());
        if let Some((_, model)) = known {
            return Ok(model);
        }
        let model = Arc::new(Model::new(&problem.template.download(job).await?, problem.mask.as_ref(), bounds)?);
        *self.0.lock() = Some((bounds.freedoms(), Arc::clone(&model)));
        Ok(model)
    }
}

impl Model {
    fn new(template: &Image, mask: Option<&Mask>, bounds: &Bounds) -> Result<Self> {
        let finest = Level::of(template, mask);
        if finest.cells.iter().any(|cell| !cell[0].is_finite()) {
            return Err(Error::input(NOT_FINITE));
        }
        let radius = (template.width() as f32).hypot(template.height() as f32) / 2.0;
        let is_kept = |index: &usize| finest.cells[*index][1] > 0.0;
        let middle = finest.size[0] * (finest.size[1] / 2) + finest.size[0] / 2;
        let anchor = (middle..finest.cells.len())
            .chain(0..middle)
            .find(is_kept)
            .map_or([0; 2], |index| [index % finest.size[0], index / finest.size[0]].map(|at| at as u32));
        let mut model =
            Self { levels: Vec::new(), radius, anchor, reduction: 0.0, points: Vec::new(), point_ranges: Vec::new() };
        let (mut level, mut full_deviation, mut side) = (finest, 0.0, 0.0);
        loop {
            let (chosen, kept) = level.chosen();
            let points = level.points(&chosen, radius, bounds);
            let energy: f64 = points.iter().map(|point| f64::from(point.value).powi(2)).sum();
            let deviation = (energy / points.len().max(1) as f64).sqrt() as f32;
            if model.levels.is_empty() {
                (full_deviation, side) = (deviation, (kept as f32).sqrt());
            } else if kept < FEWEST_CELLS || deviation <= FAINTEST * full_deviation {
                break;
            }
            model.point_ranges.push([model.points.len() as u32, (model.points.len() + points.len()) as u32]);
            model.points.extend(points);
            let next = level.halved();
            model.levels.push(std::mem::replace(&mut level, next));
        }
        if full_deviation > 0.0 {
            model.reduction = (side / COARSE_SIDE).min(level.step / 2.0).max(1.0);
        }
        Ok(model)
    }

    /// The level whose blur is nearest that of the scene's `level`, seen at `scale`. `refine.wgsl` chooses alike.
    pub fn level_for(&self, level: usize, scale: f32) -> &Level {
        &self.levels[((level as f32 - scale.log2()).round() as usize).min(self.levels.len() - 1)]
    }
}
