//! The weights of each linear filter.

use matchlight_core::{Error, Image, Result};

const MAX_SIDE: u32 = 255;
/// The border's folding reaches 1,024 pixels back.
const SIGMAS: std::ops::RangeInclusive<f64> = 0.1..=250.0;
const CUT_AT_SIGMAS: f64 = 4.0;

/// Rows of weights. The one at half the width and half the height, rounded down, lies on the result's own pixel.
pub struct Weights {
    values: Vec<f64>,
    pub width: u32,
    pub is_derivative: bool,
}

impl Weights {
    fn normalised(values: Vec<f64>) -> Self {
        let total: f64 = values.iter().sum();
        let width = values.len() as u32;
        Self {
            values: values.into_iter().map(|value| value / total).collect(),
            width,
            is_derivative: false,
        }
    }

    pub fn mean(size: u32) -> Result<Self> {
        if !(1..=MAX_SIDE).contains(&size) {
            return Err(Error::input(format!(
                "there is no mean of size {size}. Give 1 to {MAX_SIDE}."
            )));
        }
        Ok(Self::normalised(vec![1.0; size as usize]))
    }

    pub fn gaussian(sigma: f64) -> Result<Self> {
        if !SIGMAS.contains(&sigma) {
            let (least, most) = (SIGMAS.start(), SIGMAS.end());
            return Err(Error::input(format!(
                "sigma cannot be {sigma}. Give {least} to {most} pixels."
            )));
        }
        let reach = (CUT_AT_SIGMAS * sigma).round() as i32;
        Ok(Self::normalised(
            (-reach..=reach)
                .map(|x| (-0.5 * (f64::from(x) / sigma).powi(2)).exp())
                .collect(),
        ))
    }

    /// A Gaussian's first derivative.
    pub fn slope(&self, sigma: f64) -> Self {
        self.derived(|x| x / sigma.powi(2))
    }

    /// A Gaussian's second derivative.
    pub fn curvature(&self, sigma: f64) -> Self {
        self.derived(|x| ((x / sigma).powi(2) - 1.0) / sigma.powi(2))
    }

    fn derived(&self, factor: impl Fn(f64) -> f64) -> Self {
        let offsets = -(self.width as i32 / 2)..;
        let values = self
            .values
            .iter()
            .zip(offsets)
            .map(|(value, x)| value * factor(x.into()))
            .collect();
        Self {
            values,
            width: self.width,
            is_derivative: true,
        }
    }

    /// An image's values as weights, as they are stored: neither mirrored nor scaled.
    pub fn of_image(image: &Image) -> Result<Self> {
        let (layout, [width, height]) = (image.layout(), image.layout().size());
        if width.max(height) > MAX_SIDE {
            return Err(Error::limit(format!(
                "the kernel is {width}×{height}, past the limit of {MAX_SIDE} a side. Make it smaller."
            )));
        }
        let samples: Vec<_> = image.values().collect();
        let pixels = samples
            .chunks(layout.channels as usize)
            .map(|pixel| &pixel[..layout.colour_channels() as usize]);
        if pixels.clone().flatten().any(|&weight| !(weight as f32).is_finite()) {
            return Err(Error::input(
                "the kernel holds NaN or an infinity. Give finite weights.",
            ));
        }
        if pixels
            .clone()
            .any(|pixel| pixel.iter().any(|&weight| weight != pixel[0]))
        {
            return Err(Error::input(
                "the kernel is in colour. Give one weight for each cell: a grey image, or text.",
            ));
        }
        Ok(Self {
            values: pixels.map(|pixel| pixel[0]).collect(),
            width,
            is_derivative: false,
        })
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.values.chunks(self.width as usize)
    }

    pub fn total(&self) -> f64 {
        self.values.iter().sum()
    }
}
