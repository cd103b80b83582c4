//! Scores two tiles at once, one in the real parts and the other in the imaginary parts.

use matchlight_core::pixels::with_sample_type;
use matchlight_core::{Image, Rect};
use num_complex::Complex64;

use super::fourier::Plane;
use super::pattern::{Channel, MaskKernels, Pattern, Window};

/// Multiplies each tile's part by its own.
fn times(a: Complex64, b: Complex64) -> Complex64 {
    Complex64::new(a.re * b.re, a.im * b.im)
}

fn both(value: f64) -> Complex64 {
    Complex64::new(value, value)
}

/// A window's samples d, less their tile's level: Σud, Σm²d and Σm²d².
type Moments = [Complex64; 3];

/// The sums by window, over the channels so far.
struct Totals {
    spread: Plane,
    /// The sums for the windows' means, which are empty if the method is centred.
    of_means: Vec<[Complex64; 2]>,
}

impl Totals {
    #[inline]
    fn add(&mut self, pattern: &Pattern, channel: &Channel, level: Complex64, window: usize, moments: Moments) {
        let [for_mean, plain, squares] = moments;
        let mean = for_mean * channel.mean_weight.recip();
        self.spread[window] += squares - times(mean, 2.0 * plain - channel.square_weight * mean);
        if let Some([numerator, energy]) = self.of_means.get_mut(window) {
            let (window_mean, gap) = (level + mean, level - both(channel.mean) + mean);
            let share = if pattern.method.lowest_is_best() {
                times(gap, gap)
            } else {
                window_mean * channel.mean
            };
            *numerator += channel.square_weight * share;
            *energy += channel.square_weight * times(window_mean, window_mean);
        }
    }
}

/// Two tiles in one complex transform. The planes serve one pair after another.
pub struct Pair<'a> {
    pattern: &'a Pattern,
    samples: Plane,
    /// The spectrum of the correlation over the channels so far, if there are several.
    product: Plane,
    totals: Totals,
    /// How many of a window's samples are missing. Empty if none in the tiles is.
    missing: Plane,
    loudest: f64,
}

impl<'a> Pair<'a> {
    pub fn new(pattern: &'a Pattern) -> Self {
        let (fourier, windows) = (&pattern.fourier, pattern.step().iter().product());
        let of_means = vec![[Complex64::ZERO; 2]; if pattern.method.is_centred() { 0 } else { windows }];
        Self {
            pattern,
            samples: fourier.plane(),
            product: if pattern.channels.len() > 1 {
                fourier.plane()
            } else {
                Plane::new()
            },
            totals: Totals {
                spread: vec![Complex64::ZERO; windows],
                of_means,
            },
            missing: Plane::new(),
            loudest: 0.0,
        }
    }

    /// Sums the windows whose corners are in these `parts`. Returns a bound on any one's sum of squares.
    pub fn sum(&mut self, scene: &Image, parts: [Rect; 2]) -> f64 {
        let (pattern, fourier) = (self.pattern, &self.pattern.fourier);
        self.totals.spread.fill(Complex64::ZERO);
        self.totals.of_means.fill([Complex64::ZERO; 2]);
        self.product.fill(Complex64::ZERO);
        self.missing.clear();
        self.loudest = 0.0;
        for (index, channel) in pattern.channels.iter().enumerate() {
            self.load(scene, parts, channel.index);
            let level = self.centre(channel);
            if let Some(mask) = &channel.mask {
                self.sum_under(mask, channel, level);
            } else {
                self.sum_boxes(channel, level);
            }
            let rows = if index + 1 == pattern.channels.len() {
                pattern.step()[1]
            } else {
                0
            };
            fourier.filter(&mut self.samples, rows, |part, spectrum| {
                spectrum
                    .iter_mut()
                    .zip(&channel.kernel[part.clone()])
                    .for_each(|(spectrum, other)| *spectrum *= other);
                for (spectrum, sum) in spectrum.iter_mut().zip(self.product.get_mut(part).unwrap_or_default()) {
                    *sum += *spectrum;
                    *spectrum = *sum;
                }
            });
        }
        self.loudest
    }

    /// The first scores in this `row` of the first or the second `tile`.
    pub fn score(&self, tile: usize, row: usize, scores: &mut [f32]) {
        let part = |value: Complex64| if tile == 0 { value.re } else { value.im };
        let (in_plane, first) = (row * self.pattern.fourier.size[0], row * self.pattern.step()[0]);
        let sums = self.samples[in_plane..].iter().zip(&self.totals.spread[first..]);
        for (x, (score, (&correlation, &spread))) in scores.iter_mut().zip(sums).enumerate() {
            let of_means = self
                .totals
                .of_means
                .get(first + x)
                .map_or([0.0; 2], |pair| pair.map(part));
            let window = Window {
                correlation: part(correlation),
                spread: part(spread),
                of_means,
            };
            *score = self.pattern.score(window, self.loudest);
        }
        for (score, &missing) in scores.iter_mut().zip(self.missing.iter().skip(in_plane)) {
            if part(missing) > 0.5 {
                *score = f32::NAN;
            }
        }
    }

    /// Loads two tiles. Beyond the scene, its edge repeats.
    fn load(&mut self, scene: &Image, parts: [Rect; 2], channel: usize) {
        let (channels, last) = (scene.channels() as usize, scene.width() as usize - 1);
        let [first_left, second_left] = parts.map(|part| part.x as usize);
        with_sample_type!(scene.sample_type(), T => {
            for (y, row) in (0..).zip(self.samples.chunks_exact_mut(self.pattern.fourier.size[0])) {
                let [first, second]: [&[T]; 2] =
                    parts.map(|part| bytemuck::cast_slice(scene.row((part.y + y).min(scene.height() - 1))));
                let at = |row: &[T], x: usize| Into::<f64>::into(row[x.min(last) * channels + channel]);
                for (x, sample) in row.iter_mut().enumerate() {
                    *sample = Complex64::new(at(first, first_left + x), at(second, second_left + x));
                }
            }
        });
    }

    /// Takes about its mean from each tile, which keeps the sums small, and returns that level.
    fn centre(&mut self, channel: &Channel) -> Complex64 {
        let mut mean = self.samples.iter().sum::<Complex64>() / self.samples.len() as f64;
        if !mean.is_finite() {
            mean = self.fill_missing(channel);
        }
        // The differences from a short number are exact.
        let level = Complex64::new(f64::from(mean.re as f32), f64::from(mean.im as f32));
        let (mut total, mut largest) = (Complex64::ZERO, 0.0);
        for sample in &mut self.samples {
            *sample -= level;
            let square = times(*sample, *sample);
            total += square;
            if square.re + square.im > largest {
                largest = square.re + square.im;
            }
        }
        // The first is the closer bound where a few samples are far out.
        self.loudest += (channel.heaviest * (total.re + total.im)).min(channel.square_weight * largest);
        level
    }

    /// Counts the missing samples in each window, and replaces them with the others' mean, which it returns.
    #[cold]
    fn fill_missing(&mut self, channel: &Channel) -> Complex64 {
        let (pattern, fourier) = (self.pattern, &self.pattern.fourier);
        let flag = |part: f64| f64::from(!part.is_finite());
        let flags: Plane = self
            .samples
            .iter()
            .map(|entry| Complex64::new(flag(entry.re), flag(entry.im)))
            .collect();
        let counts = both(flags.len() as f64) - flags.iter().sum::<Complex64>();
        let or = |first: Complex64, other: Complex64| {
            let part = |first: f64, other| if first.is_finite() { first } else { other };
            Complex64::new(part(first.re, other.re), part(first.im, other.im))
        };
        let total: Complex64 = self.samples.iter().map(|&sample| or(sample, Complex64::ZERO)).sum();
        let mean = Complex64::new(total.re / counts.re.max(1.0), total.im / counts.im.max(1.0));
        for sample in &mut self.samples {
            *sample = or(*sample, mean);
        }
        let kept = fourier.kernel(channel.weights.iter().map(|&m| f64::from(m != 0.0)), pattern.size[0]);
        self.missing.resize(flags.len(), Complex64::ZERO);
        for (sum, count) in self
            .missing
            .iter_mut()
            .zip(fourier.correlate(flags, &kept, pattern.step()[1]))
        {
            *sum += count;
        }
        mean
    }

    /// Running sums down the columns, and along each row of those.
    fn sum_boxes(&mut self, channel: &Channel, level: Complex64) {
        let ([width, height], pitch) = (self.pattern.size, self.pattern.fourier.size[0]);
        let across = self.pattern.step()[0];
        let mut columns = vec![[Complex64::ZERO; 2]; pitch];
        let row = |y: usize| &self.samples[y * pitch..][..pitch];
        let change = |columns: &mut [[Complex64; 2]], y: usize, sign: f64| {
            for ([sum, squares], &sample) in columns.iter_mut().zip(row(y)) {
                *sum += sign * sample;
                *squares += sign * times(sample, sample);
            }
        };
        (0..height - 1).for_each(|y| change(&mut columns, y, 1.0));
        for y in 0..self.pattern.step()[1] {
            change(&mut columns, y + height - 1, 1.0);
            let [mut sum, mut squares] = [0, 1].map(|k| {
                columns[..width - 1]
                    .iter()
                    .map(|column_sums| column_sums[k])
                    .sum::<Complex64>()
            });
            for (x, (leaving, entering)) in columns.iter().zip(&columns[width - 1..]).enumerate() {
                self.totals.add(
                    self.pattern,
                    channel,
                    level,
                    y * across + x,
                    [sum + entering[0], sum + entering[0], squares + entering[1]],
                );
                sum += entering[0] - leaving[0];
                squares += entering[1] - leaving[1];
            }
            change(&mut columns, y, -1.0);
        }
    }

    fn sum_under(&mut self, mask: &MaskKernels, channel: &Channel, level: Complex64) {
        let (fourier, [across, down]) = (&self.pattern.fourier, self.pattern.step());
        // The rounding of one tile's squares reaches the other's, as `loudest` allows for.
        let squares = self.samples.iter().map(|&sample| times(sample, sample)).collect();
        let squares = fourier.correlate(squares, &mask.squares, down);
        let plain = fourier.correlate(self.samples.clone(), &mask.squares, down);
        let for_mean = mask
            .means
            .as_ref()
            .map(|kernel| fourier.correlate(self.samples.clone(), kernel, down));
        let for_mean = for_mean.as_ref().unwrap_or(&plain);
        for y in 0..down {
            for x in 0..across {
                let at = y * fourier.size[0] + x;
                self.totals.add(
                    self.pattern,
                    channel,
                    level,
                    y * across + x,
                    [for_mean[at], plain[at], squares[at]],
                );
            }
        }
    }
}
