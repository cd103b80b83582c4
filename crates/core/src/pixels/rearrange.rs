//! Copies of an image with its samples in other places.

use super::{Image, Layout};
use crate::{Error, Result};

impl Image {
    /// The image at another size. Each pixel is the mean of what it covers, or of one pixel's width if that is more.
    #[doc(hidden)]
    pub fn resampled(&self, size: [u32; 2]) -> Result<Self> {
        let own = self.layout().size();
        let shares = |axis: usize, at: u32| {
            let step = f64::from(own[axis]) / f64::from(size[axis]);
            let (middle, reach) = ((f64::from(at) + 0.5) * step, step.max(1.0) / 2.0);
            let (low, high) = ((middle - reach).max(0.0), (middle + reach).min(own[axis].into()));
            let share = move |pixel: u32| (f64::from(pixel + 1).min(high) - f64::from(pixel).max(low)) / (high - low);
            (low as u32..high.ceil() as u32).map(move |pixel| (pixel, share(pixel)))
        };
        Self::from_fn(self.layout().resized(size), |x, y, channel| {
            let of_row = |row| {
                shares(0, x)
                    .map(|(column, share)| share * self.value(column, row, channel))
                    .sum::<f64>()
            };
            shares(1, y).map(|(row, share)| share * of_row(row)).sum()
        })
    }

    /// Each part gives one channel.
    fn gathered(layout: Layout, parts: &[(&Self, u32)]) -> Result<Self> {
        let mut image = Self::zeroed(Layout {
            channels: parts.len() as u32,
            ..layout
        })?;
        let (size, stride) = (layout.sample.bytes() as usize, image.layout().pixel_bytes() as usize);
        for (place, (part, channel)) in parts.iter().enumerate() {
            let pixels = part.bytes().chunks_exact(part.layout().pixel_bytes() as usize);
            for (target, pixel) in image.bytes_mut().chunks_exact_mut(stride).zip(pixels) {
                target[place * size..][..size].copy_from_slice(&pixel[*channel as usize * size..][..size]);
            }
        }
        Ok(image)
    }

    pub(crate) fn of_channels(&self, chosen: &[u32]) -> Result<Self> {
        if chosen.iter().copied().eq(0..self.channels()) {
            return Ok(self.clone());
        }
        Self::gathered(
            self.layout(),
            &chosen.iter().map(|&channel| (self, channel)).collect::<Vec<_>>(),
        )
    }

    /// One to four grey images as the channels of one.
    #[doc(hidden)]
    pub fn interleaved(planes: &[Self]) -> Result<Self> {
        let first = planes[0].layout();
        if let Some(other) = planes.iter().map(Self::layout).find(|other| *other != first) {
            return Err(Error::file(format!(
                "its channels are {first} and {other}. Choose channels that are alike."
            )));
        }
        Self::gathered(first, &planes.iter().map(|plane| (plane, 0)).collect::<Vec<_>>())
    }

    /// The image flipped left to right.
    #[doc(hidden)]
    pub fn mirrored(self) -> Result<Self> {
        self.oriented(2)
    }

    /// Upright, for one of the eight orientations of TIFF and EXIF.
    pub(crate) fn oriented(self, code: u8) -> Result<Self> {
        if code == 1 {
            return Ok(self);
        }
        let (layout, is_transposed) = (self.layout(), code > 4);
        let size = if is_transposed {
            [layout.height, layout.width]
        } else {
            layout.size()
        };
        let mut upright = Self::zeroed(layout.resized(size))?;
        let bytes = layout.pixel_bytes() as usize;
        let places = (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| if is_transposed { (y, x) } else { (x, y) }));
        for (target, (x, y)) in upright.bytes_mut().chunks_exact_mut(bytes).zip(places) {
            let x = if matches!(code, 2 | 3 | 7 | 8) {
                layout.width - 1 - x
            } else {
                x
            };
            let y = if matches!(code, 3 | 4 | 6 | 7) {
                layout.height - 1 - y
            } else {
                y
            };
            target.copy_from_slice(&self.row(y)[x as usize * bytes..][..bytes]);
        }
        Ok(upright)
    }
}
