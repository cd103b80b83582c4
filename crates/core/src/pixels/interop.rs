//! Conversions to and from the `image` crate's buffers.

use image::{ColorType, DynamicImage, ImageBuffer};

use super::{Image, Layout, SampleType};
use crate::{Error, Result};

impl Layout {
    pub fn of_colour(width: u32, height: u32, colour: ColorType) -> Result<Self> {
        let sample = match colour.bytes_per_pixel() / colour.channel_count() {
            1 => SampleType::U8,
            2 => SampleType::U16,
            _ => SampleType::F32,
        };
        Self::new(width.into(), height.into(), colour.channel_count().into(), sample)
    }
}

impl TryFrom<&DynamicImage> for Image {
    type Error = Error;

    fn try_from(source: &DynamicImage) -> Result<Self> {
        let mut image = Self::zeroed(Layout::of_colour(source.width(), source.height(), source.color())?)?;
        let length = image.layout().bytes();
        image.bytes_mut().copy_from_slice(&source.as_bytes()[..length]);
        Ok(image)
    }
}

impl TryFrom<&Image> for DynamicImage {
    type Error = Error;

    /// Works for u8 and u16 images, and for f32 ones with three or four channels.
    fn try_from(image: &Image) -> Result<Self> {
        fn buffer<P: image::Pixel<Subpixel: crate::Sample>>(image: &Image) -> Option<ImageBuffer<P, Vec<P::Subpixel>>> {
            ImageBuffer::from_raw(image.width(), image.height(), Vec::from(image.samples()?))
        }
        let converted = match (image.sample_type(), image.channels()) {
            (SampleType::U8, 1) => buffer(image).map(Self::ImageLuma8),
            (SampleType::U8, 2) => buffer(image).map(Self::ImageLumaA8),
            (SampleType::U8, 3) => buffer(image).map(Self::ImageRgb8),
            (SampleType::U8, 4) => buffer(image).map(Self::ImageRgba8),
            (SampleType::U16, 1) => buffer(image).map(Self::ImageLuma16),
            (SampleType::U16, 2) => buffer(image).map(Self::ImageLumaA16),
            (SampleType::U16, 3) => buffer(image).map(Self::ImageRgb16),
            (SampleType::U16, 4) => buffer(image).map(Self::ImageRgba16),
            (SampleType::F32, 3) => buffer(image).map(Self::ImageRgb32F),
            (SampleType::F32, 4) => buffer(image).map(Self::ImageRgba32F),
            _ => None,
        };
        converted.ok_or_else(|| {
            Error::input(format!(
                "`DynamicImage` cannot hold a {} image. Use `Image::samples`.",
                image.layout()
            ))
        })
    }
}
