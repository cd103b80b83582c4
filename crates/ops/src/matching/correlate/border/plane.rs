//! Parts of a scene and a template on a lattice, turned so that the picture's edge lies along the top.

use matchlight_core::{Image, Rect};

/// A multiple of every number of channels, so that each lane keeps to one.
const LANES: usize = 12;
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

/// Samples with their weights, which are 0 where nothing is known. Rows have zeros before and after them.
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
        let [across, down] = [side.along, 1 - side.along].map(|axis| [channels, plane.pitch][axis]);
        let (pivots, share) = (self.pivots(), ((factor * factor) as f32).recip());
        let mut totals = [pivots.clone(), pivots.clone()];
        for row in 0..counts[1] {
            for all in &mut totals {
                all.fill(0.0);
            }
            for index in row * factor..(row + 1) * factor {
                self.add_row(pixel_at(1, index), &pivots, &mut totals);
            }
            for (column, square) in columns.chunks_exact(factor).enumerate() {
                for channel in 0..channels {
                    let total = |all: &[f32]| square.iter().map(|start| all[start + channel]).sum::<f32>();
                    let (at, weight) = (
                        before * channels + row * down + column * across + channel,
                        total(&totals[1]),
                    );
                    (plane.values[at], plane.weights[at]) = (total(&totals[0]) / weight.max(1.0), weight * share);
                }
            }
        }
        plane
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
}

impl Pair<'_> {
    /// The correlation and the window's deviation, with the template's top-left corner here.
    pub fn score(&self, [x, y]: [isize; 2]) -> (f32, f32) {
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
        match template.channels {
            1 => self.correlation::<1>(&sums),
            2 => self.correlation::<2>(&sums),
            3 => self.correlation::<3>(&sums),
            _ => self.correlation::<4>(&sums),
        }
    }

    fn correlation<const CHANNELS: usize>(&self, sums: &[[f32; LANES]; 6]) -> (f32, f32) {
        let [mut own, mut seen, mut both] = [0.0; 3];
        let [mut count, mut own_squares, mut seen_squares] = [0.0; 3];
        for channel in 0..CHANNELS {
            let total = |index: usize| {
                f64::from(
                    sums[index]
                        .as_chunks::<CHANNELS>()
                        .0
                        .iter()
                        .map(|pixel| pixel[channel])
                        .sum::<f32>(),
                )
            };
            let (per_sample, a, b) = (total(0).max(1e-9).recip(), total(1), total(2));
            own += total(3) - a * a * per_sample;
            seen += total(4) - b * b * per_sample;
            both += total(5) - a * b * per_sample;
            count += total(0);
            own_squares += total(3);
            seen_squares += total(4);
        }
        if own <= FLAT * own_squares || seen <= FLAT * seen_squares {
            return (0.0, 0.0);
        }
        let score = (both / (own * seen).sqrt()).clamp(-1.0, 1.0) as f32;
        let contrast = (seen * CHANNELS as f64 / count).sqrt() as f32;
        (if self.either_polarity { score.abs() } else { score }, contrast)
    }

    /// The share of the template's weight that meets known samples.
    pub fn shown(&self, [x, y]: [isize; 2]) -> f32 {
        let Self { template, strip, .. } = self;
        let of_row = |row: usize| {
            let start = row.wrapping_add_signed(y) * strip.pitch + strip.before.wrapping_add_signed(x) * strip.channels;
            let own = &template.weights[row * template.pitch..][..template.pitch];
            own.iter().zip(&strip.weights[start..]).map(|(a, b)| a * b).sum::<f32>()
        };
        ((-y).max(0) as usize..template.size[1]).map(of_row).sum::<f32>() / template.weights.iter().sum::<f32>()
    }
}
