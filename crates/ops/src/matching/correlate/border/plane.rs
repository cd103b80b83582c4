//! Parts of a scene and a template on a lattice, turned so that the picture's edge lies along the top.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};
use fearless_simd_macros::simd;
use matchlight_core::{Image, Rect};
use rayon::prelude::*;

const LANES: usize = 8;
/// Waking a thread takes as long as converting this many samples.
const SAMPLES_FOR_A_THREAD: usize = 1 << 15;
/// A window is flat if its variance is under this share of its mean square, which is what f32 can tell.
const FLAT: f64 = 1e-5;

#[derive(Clone, Copy)]
pub struct Side {
    /// The axis along which it runs.
    pub along: usize,
    pub is_far: bool,
}

/// Every `step`th pixel of a part of an image, counted from `side`.
#[derive(Clone, Copy)]
pub struct Lattice<'a> {
    pub image: &'a Image,
    pub rect: Rect,
    /// It has the size of `rect`, and weights of 0 or 1.
    pub mask: Option<&'a Image>,
    pub side: Side,
    pub step: u32,
}

/// Samples with their weights, which are 0 where nothing is known. Each channel has its own rows, with zeros before and
/// after them.
pub struct Plane {
    pub size: [usize; 2],
    channels: usize,
    before: usize,
    pitch: usize,
    values: Vec<f32>,
    weights: Vec<f32>,
}

#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub template: &'a Plane,
    pub strip: &'a Plane,
    pub either_polarity: bool,
}

impl Lattice<'_> {
    /// Its size in pixels, along the side and inwards.
    pub fn size(&self) -> [u32; 2] {
        [self.side.along, 1 - self.side.along].map(|axis| self.rect.size()[axis])
    }

    /// The part between these places along the side.
    pub fn stretch(self, [start, end]: [u32; 2]) -> Self {
        let (mut origin, mut size) = (self.rect.origin(), self.rect.size());
        origin[self.side.along] += start;
        size[self.side.along] = end.min(size[self.side.along]) - start;
        Self {
            rect: Rect::new(origin[0], origin[1], size[0], size[1]),
            ..self
        }
    }

    /// Each channel's first finite sample, repeated for a row.
    fn pivots(&self) -> Vec<f32> {
        let first = |channel| {
            let mut samples = self
                .rect
                .tiles([1, 1])
                .map(|at| self.image.value(at.x, at.y, channel) as f32);
            samples.find(|value| value.is_finite()).unwrap_or(0.0)
        };
        let pixel: Vec<_> = (0..self.image.channels()).map(first).collect();
        pixel.repeat(self.rect.width as usize)
    }

    /// Adds a row's finite samples about the `pivots` to the first of `sums`, and their weights to the second.
    fn add_row(&self, y: u32, pivots: &[f32], [sums, weights]: &mut [Vec<f32>; 2]) {
        let mut samples = self.image.row_as_f32(self.rect.y + y, self.rect.x..self.rect.right());
        if let Some(mask) = self.mask {
            let kept = mask.row_as_f32(y, 0..self.rect.width);
            let sharing = samples.len() / kept.len();
            for (samples, _) in samples.chunks_mut(sharing).zip(kept).filter(|(_, kept)| *kept == 0.0) {
                samples.fill(f32::NAN);
            }
        }
        for ((sum, weight), (sample, pivot)) in sums.iter_mut().zip(weights).zip(samples.iter().zip(pivots)) {
            *sum += if sample.is_finite() { sample - pivot } else { 0.0 };
            *weight += f32::from(sample.is_finite());
        }
    }

    /// The means of whole squares of `factor` samples a side, from the pixel at `phase`. Rows get `before` zeros.
    pub fn plane(&self, phase: [u32; 2], factor: usize, before: usize) -> Plane {
        let (Self { side, step, .. }, size) = (*self, self.rect.size());
        let (starts, channels) = (
            [phase[side.along], phase[1 - side.along]],
            self.image.channels() as usize,
        );
        let counts = [0, 1].map(|axis| (size[axis] - starts[axis]).div_ceil(step) as usize / factor);
        let mut plane = Plane::zeroed([counts[side.along], counts[1 - side.along]], channels, before);
        let pixel_at = |axis: usize, index: usize| match starts[axis] + index as u32 * step {
            inwards if side.is_far && axis != side.along => size[axis] - 1 - inwards,
            at => at,
        };
        let columns: Vec<_> = (0..counts[0] * factor)
            .map(|index| pixel_at(0, index) as usize * channels)
            .collect();
        let [across, down] = [side.along, 1 - side.along].map(|axis| [1, plane.pitch][axis]);
        let (pivots, share) = (self.pivots(), ((factor * factor) as f32).recip());
        let mut cells = vec![[0.0; 2]; counts[0] * counts[1] * channels];
        let rows = cells.par_chunks_mut((counts[0] * channels).max(1)).enumerate();
        let rows = rows.with_min_len(SAMPLES_FOR_A_THREAD.div_ceil(pivots.len().max(1) * factor));
        rows.for_each_with([pivots.clone(), pivots.clone()], |totals, (row, cells)| {
            for all in &mut *totals {
                all.fill(0.0);
            }
            for index in row * factor..(row + 1) * factor {
                self.add_row(pixel_at(1, index), &pivots, totals);
            }
            for (cells, square) in cells.chunks_exact_mut(channels).zip(columns.chunks_exact(factor)) {
                for (channel, cell) in cells.iter_mut().enumerate() {
                    let total = |all: &[f32]| square.iter().map(|start| all[start + channel]).sum::<f32>();
                    let weight = total(&totals[1]);
                    *cell = [total(&totals[0]) / weight.max(1.0), weight * share];
                }
            }
        });
        let places = (0..counts[1]).flat_map(|row| (0..counts[0]).map(move |column| row * down + column * across));
        for (cells, place) in cells.chunks_exact(channels).zip(places) {
            for (channel, &cell) in cells.iter().enumerate() {
                let at = plane.start_of(channel, 0, 0) + place;
                [plane.values[at], plane.weights[at]] = cell;
            }
        }
        plane
    }
}

impl Plane {
    fn zeroed(size: [usize; 2], channels: usize, before: usize) -> Self {
        let pitch = (size[0] + 2 * before).next_multiple_of(LANES) + usize::from(before > 0) * LANES;
        Self {
            size,
            channels,
            before,
            pitch,
            values: vec![0.0; pitch * size[1] * channels],
            weights: vec![0.0; pitch * size[1] * channels],
        }
    }

    fn start_of(&self, channel: usize, x: isize, row: usize) -> usize {
        (channel * self.size[1] + row) * self.pitch + self.before.wrapping_add_signed(x)
    }
}

/// Adds samples of the template and the strip to their count, their two sums, their two squares and their product.
#[expect(clippy::inline_always, reason = "it must take on its caller's instruction set")]
#[inline(always)]
fn add<S: Simd>(sums: &mut [f32x8<S>; 6], weight: f32x8<S>, own: f32x8<S>, seen: f32x8<S>) {
    let (a, b) = (weight * own, weight * seen);
    *sums = [
        sums[0] + weight,
        sums[1] + a,
        sums[2] + b,
        a.mul_add(own, sums[3]),
        b.mul_add(seen, sums[4]),
        a.mul_add(seen, sums[5]),
    ];
}

/// One channel's sums at one place.
#[simd]
fn sums_at<S: Simd>(simd: S, pair: Pair<'_>, channel: usize, corner: [isize; 2]) -> [f32; 6] {
    let (Pair { template, strip, .. }, mut sums) = (pair, [f32x8::splat(simd, 0.0); 6]);
    for (own, seen) in pair.rows(channel, corner) {
        let [values, weights] =
            [&template.values, &template.weights].map(|all| all[own..][..template.pitch].chunks_exact(LANES));
        let [under, known] = [&strip.values, &strip.weights].map(|all| all[seen..].chunks_exact(LANES));
        for ((own, weight), (seen, known)) in values.zip(weights).zip(under.zip(known)) {
            let weight = f32x8::from_slice(simd, weight) * f32x8::from_slice(simd, known);
            add(
                &mut sums,
                weight,
                f32x8::from_slice(simd, own),
                f32x8::from_slice(simd, seen),
            );
        }
    }
    let mut totals = [0.0; 6];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = sum.reduce_sum();
    }
    totals
}

/// One channel's sums at neighbouring places, with one in each lane.
#[simd]
fn sums_from<S: Simd>(simd: S, pair: Pair<'_>, channel: usize, corner: [isize; 2]) -> [[f32; LANES]; 6] {
    let (Pair { template, strip, .. }, mut sums) = (pair, [f32x8::splat(simd, 0.0); 6]);
    for (own, seen) in pair.rows(channel, corner) {
        let [values, weights] = [&template.values, &template.weights].map(|all| &all[own..][..template.size[0]]);
        let [under, known] = [&strip.values, &strip.weights].map(|all| all[seen..].windows(LANES));
        for ((&own, &weight), (seen, known)) in values.iter().zip(weights).zip(under.zip(known)) {
            let weight = f32x8::from_slice(simd, known) * weight;
            add(
                &mut sums,
                weight,
                f32x8::splat(simd, own),
                f32x8::from_slice(simd, seen),
            );
        }
    }
    let mut totals = [[0.0; LANES]; 6];
    for (total, sum) in totals.iter_mut().zip(sums) {
        sum.store_slice(total);
    }
    totals
}

impl Pair<'_> {
    /// Where each row that shows starts in the template and in the strip, with the template's top-left corner here.
    fn rows(self, channel: usize, [x, y]: [isize; 2]) -> impl Iterator<Item = (usize, usize)> {
        ((-y).max(0) as usize..self.template.size[1]).map(move |row| {
            let seen = self.strip.start_of(channel, x, row.wrapping_add_signed(y));
            (self.template.start_of(channel, 0, row), seen)
        })
    }

    /// The correlation and the window's deviation, with the template's top-left corner here.
    pub fn score(self, corner: [isize; 2]) -> (f32, f32) {
        let sums = |channel| dispatch!(Level::new(), simd => sums_at(simd, self, channel, corner));
        self.correlation((0..self.template.channels).map(sums))
    }

    /// Fills `scores` with the correlations from this corner along the side.
    pub fn score_along(self, [x, y]: [isize; 2], scores: &mut [f32]) {
        for (scores, x) in scores.chunks_mut(LANES).zip((x..).step_by(LANES)) {
            let mut all = [[[0.0; LANES]; 6]; 4];
            let all = &mut all[..self.template.channels];
            for (channel, sums) in all.iter_mut().enumerate() {
                *sums = dispatch!(Level::new(), simd => sums_from(simd, self, channel, [x, y]));
            }
            for (lane, score) in scores.iter_mut().enumerate() {
                *score = self.correlation(all.iter().map(|sums| sums.map(|lanes| lanes[lane]))).0;
            }
        }
    }

    fn correlation(self, channels: impl Iterator<Item = [f32; 6]>) -> (f32, f32) {
        let [mut own, mut seen, mut both] = [0.0; 3];
        let [mut count, mut own_squares, mut seen_squares] = [0.0; 3];
        for [samples, a, b, aa, bb, ab] in channels.map(|sums| sums.map(f64::from)) {
            let per_sample = samples.max(1e-9).recip();
            own += aa - a * a * per_sample;
            seen += bb - b * b * per_sample;
            both += ab - a * b * per_sample;
            count += samples;
            own_squares += aa;
            seen_squares += bb;
        }
        if own <= FLAT * own_squares || seen <= FLAT * seen_squares {
            return (0.0, 0.0);
        }
        let score = (both / (own * seen).sqrt()).clamp(-1.0, 1.0) as f32;
        let contrast = (seen * self.template.channels as f64 / count).sqrt() as f32;
        (if self.either_polarity { score.abs() } else { score }, contrast)
    }

    /// The share of the template's weight that meets known samples.
    pub fn shown(self, corner: [isize; 2]) -> f32 {
        let Self { template, strip, .. } = self;
        let of_row = |(own, seen): (usize, usize)| {
            let each = template.weights[own..][..template.pitch]
                .iter()
                .zip(&strip.weights[seen..]);
            each.map(|(a, b)| a * b).sum::<f32>()
        };
        let rows = (0..template.channels).flat_map(|channel| self.rows(channel, corner));
        rows.map(of_row).sum::<f32>() / template.weights.iter().sum::<f32>()
    }
}
