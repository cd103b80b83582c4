//! Finds the objects that the picture's edge cuts, by correlating the part of the template that lies in the picture.
//!
//! These places are few beside the map's, so the host scores them: all of them at a coarse scale, and then those round
//! each peak in full. Each side is turned to lie along the top.

use matchlight_core::{Image, Match, Rect, Result};
use matchlight_gpu::Job;
use rayon::prelude::*;

use crate::copy;
use crate::matching::prepare::Problem;

/// A multiple of every number of channels, so that each lane keeps to one.
const LANES: usize = 12;
/// For the first look, a template is shrunk by the factor, but to no fewer and no more pixels a side than these.
const COARSE_FACTOR: usize = 6;
const COARSE_SIDES: [usize; 2] = [8, 24];
/// A larger template is scored on a lattice of about so many pixels a side, which bounds the time and the memory.
const MOST_SIDE: f64 = 96.0;
/// A coarse peak with this score is followed up whatever the floor is, since fine detail scores less off the grid.
const HOPEFUL: f32 = 0.5;
/// A window needs this share of the template. One in a corner has a quarter.
const LEAST_SHOWN: f32 = 0.2;
/// A window is flat if its variance is under this share of its mean square, which is what f32 can tell.
const FLAT: f32 = 1e-5;

/// A match that the edge cuts, and the standard deviation of what shows of it.
pub struct Cut {
    pub found: Match,
    pub contrast: f32,
}

#[derive(Clone, Copy)]
struct Side {
    /// The axis along which it runs.
    along: usize,
    is_far: bool,
}

/// Samples with their weights, which are 0 where nothing is known. Rows have zeros before and after them.
struct Plane {
    size: [usize; 2],
    channels: usize,
    before: usize,
    pitch: usize,
    values: Vec<f32>,
    weights: Vec<f32>,
}

/// The peaks that score `floor` or more along the edges of `content`, with their centres inside.
pub async fn cut_by_the_edge(job: &mut Job, problem: &Problem, content: Rect, floor: f32) -> Result<Vec<Cut>> {
    let (size, [left, top]) = (problem.template_size(), problem.origin);
    let region = Rect::new(left, top, problem.scene.layout().width, problem.scene.layout().height);
    let sparse = ((f64::from(size[0]) * f64::from(size[1])).sqrt() / MOST_SIDE).ceil() as u32;
    let step = sparse.min(size[0].min(size[1]) / 4).max(1);
    let has_room =
        |area: &Rect| area.width >= size[0] + step && area.height >= size[1] + step && !problem.is_weighted();
    let Some(area) = region.intersection(content).filter(has_room) else {
        return Ok(Vec::new());
    };
    let (template, mut strips) = (problem.template.download(job).await?, Vec::new());
    for side in [(0, false), (0, true), (1, false), (1, true)].map(|(along, is_far)| Side { along, is_far }) {
        let (across, mut origin, mut extent) = (1 - side.along, area.origin(), area.size());
        extent[across] = size[across] + step;
        origin[across] += u32::from(side.is_far) * (area.size()[across] - extent[across]);
        let rect = Rect::new(origin[0] - left, origin[1] - top, extent[0], extent[1]);
        strips.push((side, copy::download_part(job, &problem.scene, rect).await?));
    }
    let (mask, either_polarity) = (problem.mask.as_ref().map(|mask| &mask.host), problem.either_polarity);
    let search = |(side, strip): &(Side, Image)| {
        let before = size[side.along].div_ceil(step) as usize;
        let sweep = Sweep {
            strip: Plane::of(strip, None, *side, step, [0; 2], before),
            plane: Plane::of(&template, mask, *side, step, [0; 2], 0),
            length: area.size()[side.along] as isize,
            template: &template,
            mask,
            side: *side,
            step,
            either_polarity,
        };
        let cut = |(centre, score, contrast)| Cut {
            found: Match::posed(size, side.in_picture(centre, area), 0.0, 1.0, score),
            contrast,
        };
        sweep.peaks(floor).into_iter().map(cut).collect::<Vec<_>>()
    };
    let mut cuts: Vec<_> = strips.par_iter().flat_map(search).collect();
    // A region's own edge cuts nothing, so what reaches over it lies outside.
    cuts.retain(|Cut { found, .. }| {
        let shown = found.part_in(content);
        !found.lies_in(content) && shown.is_some_and(|shown| shown.intersection(area) == Some(shown))
    });
    Ok(cuts)
}

impl Side {
    fn in_picture(self, [along, inwards]: [f64; 2], area: Rect) -> [f64; 2] {
        let (across, mut place) = (1 - self.along, area.origin().map(f64::from));
        place[self.along] += along;
        place[across] += if self.is_far {
            f64::from(area.size()[across] - 1) - inwards
        } else {
            inwards
        };
        place
    }
}

impl Plane {
    fn zeroed(size: [usize; 2], channels: usize, before: usize) -> Self {
        let pitch = ((size[0] + 2 * before) * channels).next_multiple_of(LANES) + usize::from(before > 0) * LANES;
        Self {
            size,
            channels,
            before,
            pitch,
            values: vec![0.0; pitch * size[1]],
            weights: vec![0.0; pitch * size[1]],
        }
    }

    fn index(&self, x: usize, y: usize) -> usize {
        y * self.pitch + (self.before + x) * self.channels
    }

    /// Every `step`th pixel of the image with `side` at the top, from the one at `phase`. The samples are taken
    /// about the first finite one.
    fn of(image: &Image, mask: Option<&Image>, side: Side, step: u32, phase: [u32; 2], before: usize) -> Self {
        let (size, channels) = (image.layout().size(), image.channels() as usize);
        let starts = [phase[side.along], phase[1 - side.along]];
        let counts = [0, 1].map(|axis| (size[axis] - starts[axis]).div_ceil(step) as usize);
        let mut plane = Self::zeroed([counts[side.along], counts[1 - side.along]], channels, before);
        let pixel_at = |axis: usize, index: usize| match starts[axis] as usize + index * step as usize {
            inwards if side.is_far && axis != side.along => size[axis] as usize - 1 - inwards,
            at => at,
        };
        let (weights, planes) = (
            mask.and_then(Image::samples::<f32>),
            mask.map_or(1, Image::channels) as usize,
        );
        let mut pivots = [None; 4];
        for row in 0..counts[1] {
            let (y, samples) = (pixel_at(1, row), image.row_as_f32(pixel_at(1, row) as u32));
            for column in 0..counts[0] {
                let x = pixel_at(0, column);
                let start = if side.along == 0 {
                    plane.index(column, row)
                } else {
                    plane.index(row, column)
                };
                for (channel, &value) in samples[x * channels..][..channels].iter().enumerate() {
                    if value.is_finite() {
                        plane.values[start + channel] = value - *pivots[channel].get_or_insert(value);
                        plane.weights[start + channel] = weights.map_or(1.0, |weights| {
                            weights[(y * size[0] as usize + x) * planes + channel % planes]
                        });
                    }
                }
            }
        }
        plane
    }

    /// The weighted means of whole squares of `factor` pixels a side.
    fn shrunk(&self, factor: usize) -> Self {
        let mut small = Self::zeroed(
            self.size.map(|side| side / factor),
            self.channels,
            self.before.div_ceil(factor),
        );
        for y in 0..small.size[1] * factor {
            for x in 0..small.size[0] {
                let (from, to) = (self.index(x * factor, y), small.index(x, y / factor));
                for channel in 0..self.channels {
                    let cells = (0..factor).map(|cell| from + cell * self.channels + channel);
                    let sums = cells.fold([0.0; 2], |[sum, weight], at| {
                        [sum + self.weights[at] * self.values[at], weight + self.weights[at]]
                    });
                    small.values[to + channel] += sums[0];
                    small.weights[to + channel] += sums[1];
                }
            }
        }
        for (value, weight) in small.values.iter_mut().zip(&mut small.weights) {
            (*value, *weight) = (*value / weight.max(1.0), *weight / (factor * factor) as f32);
        }
        small
    }
}

/// The search along one side.
struct Sweep<'a> {
    strip: Plane,
    /// The template on the lattice that starts at its corner.
    plane: Plane,
    /// The side's length in pixels.
    length: isize,
    template: &'a Image,
    mask: Option<&'a Image>,
    side: Side,
    step: u32,
    either_polarity: bool,
}

#[derive(Clone, Copy)]
struct Pair<'a> {
    template: &'a Plane,
    strip: &'a Plane,
    either_polarity: bool,
}

/// The first and last corner along each axis, one beyond those whose windows are cut and have their centres inside.
fn corners([width, height]: [isize; 2], length: isize) -> [[isize; 2]; 2] {
    [[-(width + 1) / 2, length - width / 2], [-(height + 1) / 2, 1]]
}

impl Pair<'_> {
    /// The correlation and the window's deviation, with the template's top-left corner here.
    fn score(&self, [x, y]: [isize; 2]) -> (f32, f32) {
        let (Self { template, strip, .. }, mut sums) = (self, [[0.0_f32; LANES]; 6]);
        for row in (-y).max(0) as usize..template.size[1] {
            let start = row.wrapping_add_signed(y) * strip.pitch + strip.before.wrapping_add_signed(x) * strip.channels;
            let [own, own_weights] = [&template.values, &template.weights]
                .map(|all| all[row * template.pitch..][..template.pitch].as_chunks::<LANES>().0);
            let [seen, seen_weights] = [&strip.values, &strip.weights].map(|all| all[start..].as_chunks::<LANES>().0);
            for ((own, own_weights), (seen, seen_weights)) in
                own.iter().zip(own_weights).zip(seen.iter().zip(seen_weights))
            {
                for lane in 0..LANES {
                    let weight = own_weights[lane] * seen_weights[lane];
                    let (a, b) = (weight * own[lane], weight * seen[lane]);
                    sums[0][lane] += weight;
                    sums[1][lane] += a;
                    sums[2][lane] += b;
                    sums[3][lane] += a * own[lane];
                    sums[4][lane] += b * seen[lane];
                    sums[5][lane] += a * seen[lane];
                }
            }
        }
        self.correlation(&sums)
    }

    fn correlation(&self, sums: &[[f32; LANES]; 6]) -> (f32, f32) {
        let (channels, [mut own, mut seen, mut both]) = (self.template.channels, [0.0; 3]);
        for channel in 0..channels {
            let [count, a, b, aa, bb, ab] =
                sums.map(|lanes| f64::from(lanes.iter().skip(channel).step_by(channels).sum::<f32>()));
            own += aa - a * a / count.max(1e-9);
            seen += bb - b * b / count.max(1e-9);
            both += ab - a * b / count.max(1e-9);
        }
        let [count, own_squares, seen_squares] = [0, 3, 4].map(|index| sums[index].iter().sum::<f32>());
        if own as f32 <= FLAT * own_squares || seen as f32 <= FLAT * seen_squares {
            return (0.0, 0.0);
        }
        let score = (both / (own * seen).sqrt()).clamp(-1.0, 1.0) as f32;
        let contrast = (seen as f32 * channels as f32 / count).sqrt();
        (if self.either_polarity { score.abs() } else { score }, contrast)
    }

    /// The share of the template's weight that meets known samples.
    fn shown(&self, [x, y]: [isize; 2]) -> f32 {
        let Self { template, strip, .. } = self;
        let of_row = |row: usize| {
            let start = row.wrapping_add_signed(y) * strip.pitch + strip.before.wrapping_add_signed(x) * strip.channels;
            let own = &template.weights[row * template.pitch..][..template.pitch];
            own.iter().zip(&strip.weights[start..]).map(|(a, b)| a * b).sum::<f32>()
        };
        ((-y).max(0) as usize..template.size[1]).map(of_row).sum::<f32>() / template.weights.iter().sum::<f32>()
    }
}

impl Sweep<'_> {
    /// Does the `work` for the template's corner at this pixel. The template's lattice is moved to meet the strip's.
    fn with_pair<T>(&self, at: [isize; 2], work: impl Fn(Pair<'_>, [isize; 2]) -> T) -> T {
        let step = self.step as isize;
        let phase = at.map(|at| (-at).rem_euclid(step));
        let moved = (phase != [0; 2]).then(|| {
            Plane::of(
                self.template,
                self.mask,
                self.side,
                self.step,
                phase.map(|at| at as u32),
                0,
            )
        });
        let pair = Pair {
            template: moved.as_ref().unwrap_or(&self.plane),
            strip: &self.strip,
            either_polarity: self.either_polarity,
        };
        work(pair, [0, 1].map(|axis| (at[axis] + phase[axis]) / step))
    }

    fn score(&self, at: [isize; 2]) -> (f32, f32) {
        self.with_pair(at, |pair, at| pair.score(at))
    }

    /// Each peak's centre, score and contrast.
    fn peaks(&self, floor: f32) -> Vec<([f64; 2], f32, f32)> {
        let side = self.plane.size[0].min(self.plane.size[1]);
        let coarse_side = (side * self.step as usize / COARSE_FACTOR).clamp(COARSE_SIDES[0], COARSE_SIDES[1]);
        let factor = (side / coarse_side).max(1);
        let coarse = Pair {
            template: &self.plane.shrunk(factor),
            strip: &self.strip.shrunk(factor),
            either_polarity: self.either_polarity,
        };
        let pixels = factor as isize * self.step as isize;
        let [[left, right], [top, _]] = corners(
            coarse.template.size.map(|side| side as isize),
            coarse.strip.size[0] as isize,
        );
        let (columns, rows) = (right - left + 1, 1 - top);
        let corner = |index: isize| [left + index % columns, top + index / columns];
        let scores: Vec<_> = (0..columns * rows)
            .into_par_iter()
            .map(|index| coarse.score(corner(index)).0)
            .collect();
        let is_peak = |&index: &isize| {
            let (score, column, row) = (scores[index as usize], index % columns, index / columns);
            let around = (0..9).map(|step| (column + step % 3 - 1, row + step / 3 - 1));
            let mut around = around.filter(|(x, y)| (0..columns).contains(x) && (0..rows).contains(y));
            score >= floor.min(HOPEFUL) && around.all(|(x, y)| scores[(y * columns + x) as usize] <= score)
        };
        let starts = (0..columns * rows).into_par_iter().filter(is_peak);
        starts
            .filter_map(|index| self.climb(corner(index).map(|at| at * pixels), (pixels + 1) / 2, floor))
            .collect()
    }

    /// Goes uphill in steps that halve. A top on the bounds is none: its object is whole, or has its centre outside.
    fn climb(&self, start: [isize; 2], mut step: isize, floor: f32) -> Option<([f64; 2], f32, f32)> {
        let size = [self.side.along, 1 - self.side.along].map(|axis| self.template.layout().size()[axis] as isize);
        let bounds = corners(size, self.length);
        let within = |at: [isize; 2]| [0, 1].map(|axis| at[axis].clamp(bounds[axis][0], bounds[axis][1]));
        let mut at = within(start);
        let mut best = self.score(at);
        let beside = loop {
            let tries = [[-step, 0], [step, 0], [0, -step], [0, step]].map(|[x, y]| within([at[0] + x, at[1] + y]));
            let tries = tries.map(|place| (place, self.score(place)));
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
        let shown = self.with_pair(at, |pair, at| pair.shown(at));
        let is_enough = shown >= LEAST_SHOWN && best.0.atanh() * shown.sqrt() >= floor.atanh();
        (is_top && is_enough).then_some((centre, best.0, best.1))
    }
}
