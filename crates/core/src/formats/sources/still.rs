//! The formats that the `image` crate decodes.

use std::io::{BufRead, Cursor, Read, Seek, SeekFrom};

use image::codecs::pnm::{PnmDecoder, PnmSubtype};
use image::metadata::Orientation;
use image::{ImageDecoder, ImageError, ImageFormat, ImageReader};

use super::{Stored, unsupported};
use crate::formats::{Wanted, damaged};
use crate::pixels::Layout;
use crate::{Error, Image, Result};

const WAY_OUT: &str = "Convert it, as with ImageMagick's `magick FILE out.png`.";

pub fn read(mut reader: impl BufRead + Seek, format: ImageFormat, wanted: &Wanted) -> Result<Stored> {
    let image = match format {
        ImageFormat::Jpeg => {
            let mut bytes = Vec::new();
            reader.read_to_end(&mut bytes)?;
            check_jpeg(&bytes)?;
            decode(Cursor::new(bytes), format)?
        }
        ImageFormat::Pnm => {
            let image = pnm(&mut reader)?;
            let has_more = reader.fill_buf()?.trim_ascii_start().starts_with(b"P");
            let note = has_more.then(|| "the file has more pictures, and only the first is read.".into());
            return Ok(Stored {
                note,
                ..Stored::of(&image, wanted)?
            });
        }
        _ => decode(reader, format)?,
    };
    Stored::of(&image, wanted)
}

/// Walks the markers, so that an embedded thumbnail's end is not taken for the picture's.
fn check_jpeg(bytes: &[u8]) -> Result<()> {
    let mut rest = bytes;
    while let Some(marker) = rest.iter().position(|&byte| byte == 0xff) {
        rest = &rest[marker + 1..];
        match *rest {
            [0xd9, ..] => return Ok(()),
            [0xc3, _, _, 2..=16, ..] => return Err(unsupported("lossless JPEG", WAY_OUT)),
            [0xc9..=0xcb, _, _, 8 | 12, ..] => return Err(unsupported("JPEG with arithmetic coding", WAY_OUT)),
            [0xc1 | 0xc2, _, _, 12, ..] => return Err(unsupported("12-bit JPEG", WAY_OUT)),
            [0xf7, _, _, 2..=16, ..] => return Err(unsupported("JPEG-LS", WAY_OUT)),
            [0x00 | 0x01 | 0xd0..=0xd8 | 0xff, ..] => {}
            [_, high, low, ..] => {
                rest = rest
                    .get(1 + usize::from(u16::from_be_bytes([high, low]))..)
                    .unwrap_or(&[]);
            }
            _ => break,
        }
    }
    // The decoder would fill the missing part with grey, and matches there would silently be lost.
    Err(damaged("JPEG", "its end marker is missing"))
}

pub fn explain(format: ImageFormat, error: ImageError) -> Error {
    let name = format!("{format:?}").to_uppercase();
    match &error {
        ImageError::Unsupported(cause) => unsupported(
            format!("this kind of {name} ({})", cause.to_string().trim_end_matches('.')),
            WAY_OUT,
        ),
        ImageError::Limits(_) => Error::limit("its header claims more than the image limits allow. Crop or reduce it."),
        other => damaged(&name, other),
    }
    .caused_by(error)
}

pub fn limits() -> image::Limits {
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(4 << 30);
    limits
}

pub fn layout_of(decoder: &impl ImageDecoder) -> Result<Layout> {
    let (width, height) = decoder.dimensions();
    Layout::of_colour(width, height, decoder.color_type())
}

pub fn pixels_of(decoder: impl ImageDecoder, format: ImageFormat) -> Result<Image> {
    let mut image = Image::zeroed(layout_of(&decoder)?)?;
    decoder
        .read_image(image.bytes_mut())
        .map_err(|error| explain(format, error))?;
    Ok(image)
}

fn decode(mut reader: impl BufRead + Seek, format: ImageFormat) -> Result<Image> {
    let orientation = orientation(&mut reader, format)?;
    let mut reader = ImageReader::with_format(reader, format);
    reader.limits(limits());
    let mut decoder = reader.into_decoder().map_err(|error| explain(format, error))?;
    let orientation = orientation
        .or_else(|| decoder.orientation().ok())
        .unwrap_or(Orientation::NoTransforms);
    let image = pixels_of(decoder, format)?;
    if format == ImageFormat::Gif && is_opaque(&image) {
        image.of_channels(&[0, 1, 2])
    } else {
        image.oriented(orientation.to_exif())
    }
}

/// The decoder gives every GIF alpha, whether or not the file has any.
pub fn is_opaque(rgba: &Image) -> bool {
    rgba.bytes().chunks_exact(4).all(|pixel| pixel[3] == u8::MAX)
}

/// The decoders of PNG and WebP miss EXIF that follows the pixels, or that starts as it does in JPEG.
pub fn orientation(reader: &mut (impl BufRead + Seek), format: ImageFormat) -> Result<Option<Orientation>> {
    let exif = match format {
        ImageFormat::Png => png_chunk(reader, *b"eXIf"),
        ImageFormat::WebP => image_webp::WebPDecoder::new(&mut *reader)
            .and_then(|mut file| file.exif_metadata())
            .ok()
            .flatten(),
        _ => None,
    };
    reader.rewind()?;
    Ok(exif.and_then(|exif| Orientation::from_exif_chunk(exif.strip_prefix(b"Exif\0\0").unwrap_or(&exif))))
}

/// The start of the first chunk with this name.
pub fn png_chunk(reader: &mut (impl Read + Seek), wanted: [u8; 4]) -> Option<Vec<u8>> {
    reader.seek(SeekFrom::Start(8)).ok()?;
    loop {
        let mut head = [[0; 4]; 2];
        reader.read_exact(head.as_flattened_mut()).ok()?;
        let (length, name) = (u32::from_be_bytes(head[0]), head[1]);
        if name == wanted {
            let mut content = Vec::new();
            return reader
                .take(length.min(1 << 16).into())
                .read_to_end(&mut content)
                .ok()
                .map(|_| content);
        }
        // An animation is announced before the pixels.
        if &name == b"IEND" || (&name == b"IDAT" && &wanted == b"acTL") {
            return None;
        }
        reader.seek_relative(i64::from(length) + 4).ok()?;
    }
}

fn pnm(reader: impl Read) -> Result<Image> {
    let decoder = PnmDecoder::new(reader).map_err(|error| explain(ImageFormat::Pnm, error))?;
    let highest = f64::from(decoder.header().maximal_sample());
    let is_black_and_white = matches!(decoder.subtype(), PnmSubtype::Bitmap(_))
        || decoder.original_color_type() == image::ExtendedColorType::L1;
    let stretched = pixels_of(decoder, ImageFormat::Pnm)?;
    let full = stretched.sample_type().full_scale();
    if is_black_and_white || highest == full {
        return Ok(stretched);
    }
    // The decoder stretches the values to the full scale, which loses nothing and so can be undone.
    Image::from_fn(stretched.layout(), |x, y, channel| {
        stretched.value(x, y, channel) * highest / full
    })
}
