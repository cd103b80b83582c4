//! The template and its mask as spectra and constants, and the last step to a score.
//!
//! The definitions are those of `template_constants.wgsl` and `scoring.wgsl`.

use matchlight_core::{Image, Method};

use super::fourier::{Fourier, Plane};

/// A sum of squares below this share of the loudest window's is rounding.
const NOISE: f64 = 1e-13;
/// A floor on the energy fades windows too faint to resolve towards zero, where noise could pass for a match.
const FLOOR: f64 = 1e-11;

pub struct Channel {
    pub index: usize,
    pub weights: Vec<f64>,
    pub mean: f64,
    /// Σu and Σm².
    pub mean_weight: f64,
    pub square_weight: f64,
    /// The largest m².
    pub heaviest: f64,
    /// The kernel sums to zero, so a level that is taken from the scene changes nothing.
    pub kernel: Plane,
    pub mask: Option<MaskKernels>,
    /// Σm²(T − mean)².
    spread: f64,
}

pub struct MaskKernels {
    pub squares: Plane,
    /// The kernel of u, if that is not m².
    pub means: Option<Plane>,
}

impl Channel {
    /// Prepares one channel, or gives `None` if the mask leaves it out.
    fn new(fourier: &Fourier, template: &Image, mask: Option<&Image>, index: usize, method: Method) -> Option<Self> {
        let plane = |image: &Image| -> Vec<f64> {
            let channels = image.channels() as usize;
            image.values().skip(index % channels).step_by(channels).collect()
        };
        let (cells, width) = (plane(template), template.width() as usize);
        let weights = mask.map_or_else(|| vec![1.0; cells.len()], plane);
        // About one of its own cells, a flat template is exactly zero.
        let pivot = cells[weights.iter().position(|&m| m != 0.0)?];
        let cells = || {
            weights
                .iter()
                .zip(&cells)
                .map(|(&m, cell)| (m, if m == 0.0 { 0.0 } else { cell - pivot }))
        };
        let u = |m: f64| if method.is_centred() { m } else { m * m };
        let total = |term: &dyn Fn(f64, f64) -> f64| cells().map(|(m, cell)| term(m, cell)).sum::<f64>();
        let mean_weight = total(&|m, _| u(m));
        let shift = total(&|m, cell| u(m) * cell) / mean_weight;
        let tilt = total(&|m, cell| m * m * (cell - shift)) / mean_weight;
        let mask = mask.map(|_| MaskKernels {
            squares: fourier.kernel(weights.iter().map(|m| m * m), width),
            means: weights
                .iter()
                .any(|&m| u(m) != m * m)
                .then(|| fourier.kernel(weights.iter().copied(), width)),
        });
        Some(Self {
            index,
            mean: pivot + shift,
            mean_weight,
            square_weight: total(&|m, _| m * m),
            heaviest: weights.iter().map(|m| m * m).fold(0.0, f64::max),
            kernel: fourier.kernel(cells().map(|(m, cell)| m * m * (cell - shift) - u(m) * tilt), width),
            mask,
            spread: total(&|m, cell| (m * (cell - shift)).powi(2)),
            weights,
        })
    }
}

/// One window, over all channels.
#[derive(Clone, Copy)]
pub struct Window {
    pub correlation: f64,
    pub spread: f64,
    /// What the means add to the numerator and to the energy, unless the method is centred.
    pub of_means: [f64; 2],
}

pub struct Pattern {
    pub fourier: Fourier,
    pub size: [usize; 2],
    pub method: Method,
    pub channels: Vec<Channel>,
    either_polarity: bool,
    spread: f64,
    energy: f64,
}

impl Pattern {
    pub fn new(
        tile: [usize; 2],
        template: &Image,
        mask: Option<&Image>,
        method: Method,
        either_polarity: bool,
    ) -> Self {
        let fourier = Fourier::new(tile);
        let channel = |index| Channel::new(&fourier, template, mask, index, method);
        let channels: Vec<_> = (0..template.channels() as usize).filter_map(channel).collect();
        let spread: f64 = channels.iter().map(|channel| channel.spread).sum();
        let of_means: f64 = channels
            .iter()
            .map(|channel| channel.square_weight * channel.mean.powi(2))
            .sum();
        let energy = if method.is_centred() { spread } else { spread + of_means };
        let size = template.layout().size().map(|side| side as usize);
        Self {
            fourier,
            size,
            method,
            channels,
            either_polarity,
            spread,
            energy,
        }
    }

    /// The windows that one tile scores.
    pub fn step(&self) -> [usize; 2] {
        [0, 1].map(|axis| self.fourier.size[axis] - self.size[axis] + 1)
    }

    /// No window that shared this one's transforms has a larger sum of squares than `loudest`.
    #[inline]
    pub fn score(&self, window: Window, loudest: f64) -> f32 {
        let is_flat = window.spread <= NOISE * loudest;
        let (spread, correlation) = if is_flat {
            (0.0, 0.0)
        } else {
            (window.spread, window.correlation)
        };
        let is_difference = self.method.lowest_is_best();
        let numerator = if is_difference {
            let difference = spread + self.spread - 2.0 * correlation + window.of_means[0];
            if difference <= NOISE * (loudest + self.spread) {
                0.0
            } else {
                difference
            }
        } else {
            correlation + window.of_means[0]
        };
        let numerator = if self.either_polarity {
            numerator.abs()
        } else {
            numerator
        };
        let energy = spread + window.of_means[1];
        if !self.method.is_normalised() {
            numerator as f32
        } else if energy <= NOISE * loudest || self.energy <= 0.0 {
            f32::from(is_difference)
        } else {
            ((numerator / (energy.max(FLOOR * loudest) * self.energy).sqrt()) as f32).clamp(-1.0, 1.0)
        }
    }
}
