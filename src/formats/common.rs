//! The formats that the `image` crate decodes.

use std::io::{BufRead, Cursor, Seek};

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};

use super::damaged;
use crate::pixels::Layout;
use crate::{Error, Image, Result};

pub fn read(mut reader: impl BufRead + Seek, format: ImageFormat) -> Result<Image> {
    if format != ImageFormat::Jpeg {
        return decode(reader, format);
    }
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    // The decoder would fill the missing part with grey, and matches there would silently be lost.
    if !jpeg_is_whole(&bytes) {
        return Err(damaged("JPEG", "its end marker is missing"));
    }
    decode(Cursor::new(bytes), format)
}

/// Walks the markers, so that an embedded thumbnail's end is not taken for the picture's.
fn jpeg_is_whole(bytes: &[u8]) -> bool {
    let mut rest = bytes;
    while let Some(marker) = rest.iter().position(|&byte| byte == 0xff) {
        rest = &rest[marker + 1..];
        match *rest {
            [0xd9, ..] => return true,
            [0x00 | 0x01 | 0xd0..=0xd8 | 0xff, ..] => {}
            [_, high, low, ..] => rest = rest.get(1 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or(&[]),
            _ => return false,
        }
    }
    false
}

fn decode(reader: impl BufRead + Seek, format: ImageFormat) -> Result<Image> {
    let name = format!("{format:?}").to_uppercase();
    let explain = |error: ImageError| {
        let explained = match &error {
            ImageError::Unsupported(cause) => Error::file(format!("{cause}. Save it as PNG or TIFF.")),
            ImageError::Limits(_) => {
                Error::limit("its header claims more than the image limits allow. Crop or reduce it.")
            }
            other => damaged(&name, other),
        };
        explained.caused_by(error)
    };
    let mut reader = ImageReader::with_format(reader, format);
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(4 << 30);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(explain)?;
    let (width, height) = decoder.dimensions();
    let mut image = Image::zeroed(Layout::of_colour(width, height, decoder.color_type())?)?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    decoder.read_image(image.bytes_mut()).map_err(explain)?;
    // The decoder gives every GIF alpha, whether or not the file has any.
    if format == ImageFormat::Gif && image.bytes().chunks_exact(4).all(|pixel| pixel[3] == u8::MAX) {
        return Image::try_from(&DynamicImage::from(DynamicImage::try_from(&image)?.into_rgb8()));
    }
    if orientation == Orientation::NoTransforms {
        return Ok(image);
    }
    let mut upright = DynamicImage::try_from(&image)?;
    upright.apply_orientation(orientation);
    Image::try_from(&upright)
}
