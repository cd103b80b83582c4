//! The template as a pyramid of luma, with what refinement needs at each level.

use glam::Vec2;
use matchlight_core::{Image, Result};

use crate::matching::pose::levels::{Level, Sample, correlation};
use crate::matching::pose::{Profile, Pruning, Symmetries, worst_misfits};
use crate::matching::prepare::Mask;

const MAX_POINTS: usize = 3072;
/// The number of samples that are used to estimate what a misfit costs.
const TRIAL_POINTS: usize = 128;
/// The share of a template that may stick out from under its turned self.
const MOST_UNCOVERED: f32 = 0.02;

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
    pub profile: Profile,
    pub levels: Vec<Level>,
    /// The share of the template's variance that each level's luma holds.
    pub variances: Vec<f32>,
    /// A kept cell, whose value the sums are taken about.
    pub anchor: [u32; 2],
    /// The number of turns, of 1, 2 or 4, in which the template covers the same pixels.
    pub symmetry: usize,
    pub points: Vec<Point>,
    /// Where each level's points start and end.
    pub point_ranges: Vec<[u32; 2]>,
}

impl Model {
    /// `freedoms` says whether the angle may vary, and whether the scale may.
    pub fn new(template: &Image, mask: Option<&Mask>, freedoms: [bool; 2]) -> Result<Self> {
        let mut level = Level::of(template, mask)?;
        let radius = (template.width() as f32).hypot(template.height() as f32) / 2.0;
        let mut model = Self {
            profile: Profile {
                radius,
                ..Profile::default()
            },
            levels: Vec::new(),
            variances: Vec::new(),
            anchor: anchor(&level),
            symmetry: 1,
            points: Vec::new(),
            point_ranges: Vec::new(),
        };
        let Pruning {
            coarse_side,
            fewest_cells,
            least_contrast,
            ..
        } = Pruning::USUAL;
        let side = (level.kept_cells() as f32).sqrt();
        let (mut of_luma, mut of_colours) = (0.0, 0.0);
        loop {
            let chosen = level.spread(MAX_POINTS);
            let level_variance = variance(chosen.iter().map(|sample| sample.2.into()));
            if model.levels.is_empty() {
                (of_luma, of_colours) = (level_variance, level_variance.max(mean_variance(template, &chosen)));
                model.symmetry = symmetry(&level, &chosen);
            } else if chosen.len() < fewest_cells || level_variance.sqrt() <= f64::from(least_contrast) * of_luma.sqrt()
            {
                break;
            }
            model.variances.push((level_variance / of_colours).min(1.0) as f32);
            model
                .profile
                .kept_on_grid
                .push(kept_on_grid(&level, &chosen, radius, freedoms));
            let first = model.points.len() as u32;
            model.points.extend(points(&level, &chosen, radius, freedoms));
            model.point_ranges.push([first, model.points.len() as u32]);
            let next = level.halved();
            model.levels.push(std::mem::replace(&mut level, next));
        }
        if of_luma > 0.0 {
            model.profile.reduction = (side / coarse_side).min(level.step / 2.0).max(1.0);
        }
        if freedoms[0] {
            model.profile.symmetries = Symmetries::of(&model.levels, radius);
        }
        Ok(model)
    }
}

fn anchor(level: &Level) -> [u32; 2] {
    let [width, height] = level.size;
    let middle = width * (height / 2) + width / 2;
    let mut places = (middle..width * height)
        .chain(0..middle)
        .map(|index| [index % width, index / width]);
    places
        .find(|&[x, y]| level.luma(x, y, 0.0).is_some())
        .unwrap_or_default()
        .map(|at| at as u32)
}

fn symmetry(level: &Level, chosen: &[Sample]) -> usize {
    let some = || chosen.iter().step_by((chosen.len() / (4 * TRIAL_POINTS)) | 1);
    let covers_itself = |turn: Vec2| {
        let lost = some().filter(|&&(x, y, _)| level.at(turn.rotate(level.offset(x, y))).is_none());
        lost.count() as f32 <= MOST_UNCOVERED * some().count() as f32
    };
    match [Vec2::NEG_X, Vec2::Y].map(covers_itself) {
        [true, true] => 4,
        [true, false] => 2,
        [false, _] => 1,
    }
}

fn variance(values: impl ExactSizeIterator<Item = f64> + Clone) -> f64 {
    let count = values.len().max(1) as f64;
    let mean = values.clone().sum::<f64>() / count;
    values.map(|value| (value - mean).powi(2)).sum::<f64>() / count
}

/// The mean variance over the channels. It is more than the luma's if colours differ where their lightness does not.
fn mean_variance(template: &Image, chosen: &[Sample]) -> f64 {
    let some = || chosen.iter().step_by(chosen.len() / TRIAL_POINTS + 1);
    let of_channel = |channel| variance(some().map(move |&(x, y, _)| template.value(x as u32, y as u32, channel)));
    match template.channels() {
        1 => 0.0,
        channels => (0..channels).map(of_channel).sum::<f64>() / f64::from(channels),
    }
}

fn kept_on_grid(level: &Level, chosen: &[Sample], radius: f32, freedoms: [bool; 2]) -> f32 {
    let kept = worst_misfits(radius, level.step.log2() as usize, freedoms).map(|misfit| {
        let some = chosen.iter().step_by((chosen.len() / TRIAL_POINTS) | 1);
        correlation(some.filter_map(|&(x, y, value)| Some([value, level.at(misfit(level.offset(x, y)))?])))
    });
    kept[0].min(kept[1]).max(0.0)
}

/// Each point's `dual` weights give the least-squares shift, turn and growth that explain a window, whatever its
/// brightness and contrast. What is fixed gets no weight.
fn points(level: &Level, chosen: &[Sample], radius: f32, freedoms: [bool; 2]) -> Vec<Point> {
    let mean = chosen.iter().map(|cell| f64::from(cell.2)).sum::<f64>() / chosen.len() as f64;
    let frees = freedoms.map(|is_free| f32::from(is_free) / radius);
    let terms_of = |&(x, y, value): &Sample| {
        let ([across, down], [u, v]) = (level.slope((x, y, value)).to_array(), level.offset(x, y).to_array());
        let (turn, growth) = ((across * v - down * u) * frees[0], (across * u + down * v) * frees[1]);
        [1.0, value - mean as f32, across, down, turn, growth]
    };
    let all_terms: Vec<_> = chosen.iter().map(terms_of).collect();
    let mut normal = [[0.0; 6]; 6];
    for terms in all_terms.iter().map(|terms| terms.map(f64::from)) {
        for (row, factor) in normal.iter_mut().zip(terms) {
            row.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
        }
    }
    // Damping leaves alone what the template does not fix, such as a disk's angle.
    let damping = 1e-3 * (normal[2][2] + normal[3][3]);
    for (index, row) in normal.iter_mut().enumerate() {
        row[index] += f64::MIN_POSITIVE.sqrt() + if index < 2 { 0.0 } else { damping };
    }
    let inverse = inverted(normal);
    let point = |(&(x, y, _), terms): (&Sample, [f32; 6])| {
        let dot = |row: [f64; 6]| {
            row.iter()
                .zip(terms)
                .map(|(weight, term)| weight * f64::from(term))
                .sum::<f64>() as f32
        };
        let dual = [dot(inverse[2]), dot(inverse[3]), dot(inverse[4]), dot(inverse[5])];
        Point {
            offset: level.offset(x, y).into(),
            value: terms[1],
            padding: 0.0,
            dual,
        }
    };
    chosen.iter().zip(all_terms).map(point).collect()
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
