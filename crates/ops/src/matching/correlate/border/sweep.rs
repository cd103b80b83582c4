//! The search along one side: all places at a coarse scale, and then those round each peak in full.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::plane::{Lattice, Pair, Plane};

/// For the first look, a template is shrunk by the factor, but to no fewer and no more pixels a side than these.
const COARSE_FACTOR: usize = 6;
const COARSE_SIDES: [usize; 2] = [8, 24];
/// A coarse peak with this score is followed up whatever the floor is, since fine detail scores less off the grid.
const HOPEFUL: f32 = 0.5;
/// A window needs this share of the template. One in a corner has a quarter.
const LEAST_SHOWN: f32 = 0.2;
/// A peak lies within so many coarse cells of where the first look has it.
const REACH: isize = 3;
/// Waking a thread takes as long as scoring this many coarse places.
const PLACES_FOR_A_THREAD: usize = 512;

/// A peak's centre along the side and inwards, and the standard deviation of what shows of its window.
pub struct Peak {
    pub centre: [f64; 2],
    pub score: f32,
    pub contrast: f32,
}

pub struct Sweep<'a> {
    pub strip: Lattice<'a>,
    pub template: Lattice<'a>,
    pub either_polarity: bool,
    pub floor: f32,
}

/// The template on the lattice that starts at each pixel of its first square, row by row, once that has been needed.
type Phases = [OnceLock<Plane>];

/// The stretch of a strip round one coarse peak.
struct Stretch<'a> {
    sweep: &'a Sweep<'a>,
    /// Its first pixel along the side, which lies on the strip's lattice.
    start: isize,
    strip: Plane,
    templates: &'a Phases,
}

/// The first and last corner along each axis, one beyond those whose windows are cut and have their centres inside.
fn corners([width, height]: [isize; 2], length: isize) -> [[isize; 2]; 2] {
    [[-(width + 1) / 2, length - width / 2], [-(height + 1) / 2, 1]]
}

impl Sweep<'_> {
    pub fn peaks(&self) -> Vec<Peak> {
        let (step, size) = (self.template.step, self.template.size());
        let side = size[0].min(size[1]).div_ceil(step) as usize;
        let coarse_side = (side * step as usize / COARSE_FACTOR).clamp(COARSE_SIDES[0], COARSE_SIDES[1]);
        let factor = (side / coarse_side).max(1);
        let starts = self.coarse_peaks(factor);
        let templates: Vec<_> = (0..step * step).map(|_| OnceLock::new()).collect();
        let cell = factor as isize * step as isize;
        let climb = |start: [isize; 2]| self.climb(&templates, start.map(|at| at * cell), cell);
        starts.into_par_iter().filter_map(climb).collect()
    }

    /// The corners of the hopeful peaks, in cells of `factor` samples.
    fn coarse_peaks(&self, factor: usize) -> Vec<[isize; 2]> {
        let template = &self.template.plane([0; 2], factor, 0);
        let coarse = Pair {
            template,
            strip: &self.strip.plane([0; 2], factor, template.size[0] + 1),
            either_polarity: self.either_polarity,
        };
        let [[left, right], [top, _]] = corners(template.size.map(|side| side as isize), coarse.strip.size[0] as isize);
        let (columns, rows) = (right - left + 1, 1 - top);
        let corner = |index: isize| [left + index % columns, top + index / columns];
        let mut scores = vec![0.0; (columns * rows) as usize];
        let each = scores.par_chunks_mut(columns as usize).enumerate();
        each.with_min_len(PLACES_FOR_A_THREAD.div_ceil(columns as usize))
            .for_each(|(row, scores)| coarse.score_along([left, top + row as isize], scores));
        let is_peak = |&index: &isize| {
            let (score, column, row) = (scores[index as usize], index % columns, index / columns);
            let around = (0..9).map(|step| (column + step % 3 - 1, row + step / 3 - 1));
            let mut around = around.filter(|(x, y)| (0..columns).contains(x) && (0..rows).contains(y));
            score >= self.floor.min(HOPEFUL) && around.all(|(x, y)| scores[(y * columns + x) as usize] <= score)
        };
        (0..columns * rows).filter(is_peak).map(corner).collect()
    }

    /// Goes uphill in steps that halve. A top on the bounds is none: its object is whole, or has its centre outside.
    fn climb(&self, templates: &Phases, start: [isize; 2], cell: isize) -> Option<Peak> {
        let size = self.template.size().map(|side| side as isize);
        let mut bounds = corners(size, self.strip.size()[0] as isize);
        bounds[0] = [-REACH, REACH].map(|cells| (start[0] + cells * cell).clamp(bounds[0][0], bounds[0][1]));
        let stretch = Stretch::new(self, templates, [bounds[0][0], bounds[0][1] + size[0]]);
        let within = |at: [isize; 2]| [0, 1].map(|axis| at[axis].clamp(bounds[axis][0], bounds[axis][1]));
        let (mut at, mut step) = (within(start), (cell + 1) / 2);
        let mut best = stretch.score(at);
        let beside = loop {
            let tries = [[-step, 0], [step, 0], [0, -step], [0, step]].map(|[x, y]| within([at[0] + x, at[1] + y]));
            let tries = tries.map(|place| (place, stretch.score(place)));
            match tries.into_iter().max_by(|a, b| a.1.0.total_cmp(&b.1.0)) {
                Some(better) if better.1.0 > best.0 => (at, best) = better,
                _ if step > 1 => step /= 2,
                _ => break tries.map(|(_, (score, _))| score),
            }
        };
        let centre = [0, 1].map(|axis| {
            let (before, after) = (beside[2 * axis], beside[2 * axis + 1]);
            let shift = (after - before) / (2.0 * (2.0 * best.0 - before - after)).max(1e-9);
            at[axis] as f64 + f64::from(shift.clamp(-0.499, 0.499)) + (size[axis] - 1) as f64 / 2.0
        });
        let is_top = (0..2).all(|axis| !bounds[axis].contains(&at[axis]));
        // Chance gives more with fewer pixels, by their root after Fisher's transform.
        let (pair, corner) = stretch.pair_at(at);
        let shown = pair.shown(corner);
        let is_enough = shown >= LEAST_SHOWN && best.0.atanh() * shown.sqrt() >= self.floor.atanh();
        let (score, contrast) = best;
        (is_top && is_enough).then_some(Peak {
            centre,
            score,
            contrast,
        })
    }
}

impl<'a> Stretch<'a> {
    fn new(sweep: &'a Sweep<'a>, templates: &'a Phases, [start, end]: [isize; 2]) -> Self {
        let start = start.max(0) as u32 / sweep.strip.step * sweep.strip.step;
        let lattice = sweep.strip.stretch([start, end as u32]);
        Self {
            sweep,
            start: start as isize,
            strip: lattice.plane([0; 2], 1, sweep.template.size()[0].div_ceil(sweep.strip.step) as usize),
            templates,
        }
    }

    /// The planes, and where a corner at this pixel lies on them. The template's lattice is moved to meet the strip's.
    fn pair_at(&self, [x, y]: [isize; 2]) -> (Pair<'_>, [isize; 2]) {
        let (at, step) = ([x - self.start, y], self.sweep.template.step as isize);
        let phase = at.map(|at| (-at).rem_euclid(step));
        let moved = || self.sweep.template.plane(phase.map(|at| at as u32), 1, 0);
        let pair = Pair {
            template: self.templates[(phase[1] * step + phase[0]) as usize].get_or_init(moved),
            strip: &self.strip,
            either_polarity: self.sweep.either_polarity,
        };
        (pair, [0, 1].map(|axis| (at[axis] + phase[axis]) / step))
    }

    fn score(&self, at: [isize; 2]) -> (f32, f32) {
        let (pair, corner) = self.pair_at(at);
        pair.score(corner)
    }
}
