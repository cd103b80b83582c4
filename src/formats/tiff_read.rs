//! Decodes a TIFF page to its displayed values.

use std::io::{Read, Seek};

use tiff::decoder::{Decoder, Limits};
use tiff::tags::{SampleFormat, Tag};
use tiff::{ColorType, TiffError};

use super::npy::narrow_integers;
use super::{damaged, tiff_page::Page};
use crate::pixels::Layout;
use crate::{Error, Image, Result, SampleType};

fn explain(error: TiffError) -> Error {
    let explained = match &error {
        TiffError::UnsupportedError(cause) => unsupported(cause),
        other => damaged("TIFF", other),
    };
    explained.caused_by(error)
}

fn unsupported(cause: impl std::fmt::Display) -> Error {
    Error::file(format!("this kind of TIFF is not supported ({cause}). Save it as grey or RGB, with LZW or deflate."))
}

pub fn read(reader: impl Read + Seek, page: u32) -> Result<Image> {
    let page = Page::open(reader, page)?;
    let (is_palette, file_bytes) = (page.is_palette, page.file_bytes());
    let mut limits = Limits::default();
    // No strip is longer than its file, and large images are often stored as one strip.
    limits.intermediate_buffer_size = limits.intermediate_buffer_size.max(file_bytes as usize);
    let mut decoder = Decoder::new(page).map_err(explain)?.with_limits(limits);
    check_data_is_present(&mut decoder, file_bytes)?;
    let colour = decoder.colortype().map_err(explain)?;
    let stored = read_samples(&mut decoder, colour)?;
    let bits = u32::from(colour.bit_depth());
    let layout = stored.layout();
    match colour {
        ColorType::Gray(_) if is_palette => {
            let palette = decoder.get_tag_u16_vec(Tag::ColorMap).map_err(explain)?;
            if bits > 16 || palette.len() != 3 << bits || layout.sample.limits().0 != 0.0 {
                return Err(damaged("TIFF", "its palette has the wrong length"));
            }
            Image::from_fn(Layout { channels: 3, sample: SampleType::U8, ..layout }, |x, y, channel| {
                f64::from(palette[((channel as usize) << bits) + stored.value(x, y, 0) as usize] >> 8)
            })
        }
        _ if bits < 8 => Image::from_fn(layout, |x, y, c| stored.value(x, y, c) * 255.0 / f64::from((1 << bits) - 1)),
        ColorType::CMYK(_) => Image::from_fn(Layout { channels: 3, ..layout }, |x, y, channel| {
            let white = layout.sample.full_scale();
            (white - stored.value(x, y, channel)) * (white - stored.value(x, y, 3)) / white
        }),
        ColorType::YCbCr(8) => Image::from_fn(layout, |x, y, channel| {
            let [blue, red] = [[0.0, 1.402], [-0.344_136, -0.714_136], [1.772, 0.0]][channel as usize];
            stored.value(x, y, 0) + blue * (stored.value(x, y, 1) - 128.0) + red * (stored.value(x, y, 2) - 128.0)
        }),
        ColorType::Gray(_)
        | ColorType::GrayA(_)
        | ColorType::RGB(_)
        | ColorType::RGBA(_)
        | ColorType::Multiband { .. } => Ok(stored),
        other => Err(unsupported(format!("{other:?}"))),
    }
}

fn check_data_is_present(decoder: &mut Decoder<impl Read + Seek>, file_bytes: u64) -> Result<()> {
    for (offsets, lengths) in [(Tag::StripOffsets, Tag::StripByteCounts), (Tag::TileOffsets, Tag::TileByteCounts)] {
        let mut list = |tag| decoder.find_tag_unsigned_vec::<u64>(tag).map(Option::unwrap_or_default).map_err(explain);
        if list(offsets)?.iter().zip(list(lengths)?).any(|(offset, length)| offset.saturating_add(length) > file_bytes)
        {
            return Err(damaged("TIFF", "its pixels run past the end of the file"));
        }
    }
    Ok(())
}

/// The stored samples, interleaved and widened to a whole sample type.
fn read_samples(decoder: &mut Decoder<impl Read + Seek>, colour: ColorType) -> Result<Image> {
    let (width, height) = decoder.dimensions().map_err(explain)?;
    let (bits, channels) = (usize::from(colour.bit_depth()), usize::from(colour.num_samples()));
    let bytes_layout = Layout::new(width.into(), height.into(), channels as u64, SampleType::U8)?;
    let buffer = decoder.image_buffer_layout().map_err(explain)?;
    let sample = match (buffer.sample_format, bits) {
        (SampleFormat::Uint, 1..=8) => SampleType::U8,
        (SampleFormat::Uint, 9..=16) => SampleType::U16,
        (SampleFormat::Uint, 32) => SampleType::U32,
        (SampleFormat::Int, 8) => SampleType::I8,
        (SampleFormat::Int, 16) => SampleType::I16,
        (SampleFormat::Int, 32) => SampleType::I32,
        (SampleFormat::IEEEFP, 16 | 32) => SampleType::F32,
        (SampleFormat::IEEEFP | SampleFormat::Uint | SampleFormat::Int, 64) => SampleType::F64,
        (format, _) => return Err(unsupported(format!("{bits}-bit {format:?} samples"))),
    };
    let layout = Layout { sample, ..bytes_layout };
    let mut image = Image::zeroed(layout)?;
    if buffer.planes == 1 && bits == 8 * sample.bytes() as usize && buffer.complete_len == layout.bytes() {
        decoder.read_image_bytes(image.bytes_mut()).map_err(explain)?;
    } else {
        read_chunks(decoder, &mut image, bits, buffer.planes > 1)?;
    }
    match (buffer.sample_format, bits) {
        (SampleFormat::Int, 64) => narrow_integers::<i64>(layout, bytemuck::cast_slice(image.bytes())),
        (SampleFormat::Uint, 64) => narrow_integers::<u64>(layout, bytemuck::cast_slice(image.bytes())),
        _ => Ok(image),
    }
}

/// Goes strip by strip or tile by tile, since the crate's whole-image reader overruns on tiled planes.
fn read_chunks(decoder: &mut Decoder<impl Read + Seek>, image: &mut Image, bits: usize, is_planar: bool) -> Result<()> {
    let layout = image.layout();
    let (size, channels) = (layout.sample.bytes() as usize, layout.channels as usize);
    let (planes, interleaved) = if is_planar { (channels, 1) } else { (1, channels) };
    let chunk = <[u32; 2]>::from(decoder.chunk_dimensions()).map(|side| side.max(1));
    let chunks = (0..planes).flat_map(|plane| layout.bounds().tiles(chunk).map(move |rect| (plane, rect)));
    for (index, (plane, rect)) in (0..).zip(chunks) {
        let buffer = decoder.image_chunk_buffer_layout(index).map_err(explain)?;
        let mut stored: Vec<u8> = bytemuck::try_zeroed_vec(buffer.len)
            .map_err(|()| Error::limit("there is not enough memory to decode it. Crop or reduce it."))?;
        decoder.read_chunk_bytes(index, &mut stored).map_err(explain)?;
        let samples = image.bytes_mut();
        for (y, row) in rect.rows().zip(stored.chunks(buffer.row_stride.map_or(1, usize::from))) {
            for place in 0..rect.width as usize * interleaved {
                let pixel = y as usize * layout.width as usize + rect.x as usize + place / interleaved;
                let target = &mut samples[(pixel * channels + plane + place % interleaved) * size..][..size];
                let source = row.get(place * bits / 8..((place + 1) * bits).div_ceil(8));
                let source = source.ok_or_else(|| damaged("TIFF", "its rows are too short"))?;
                if bits == 8 * size {
                    target.copy_from_slice(source);
                } else if layout.sample == SampleType::F32 {
                    target.copy_from_slice(&half::f16::from_ne_bytes([source[0], source[1]]).to_f32().to_ne_bytes());
                } else {
                    let word = source.iter().fold(0, |word, &byte| word << 8 | u32::from(byte));
                    let value = word >> (8 * source.len() - place * bits % 8 - bits) & ((1 << bits) - 1);
                    target.copy_from_slice(&value.to_le_bytes()[..size]);
                }
            }
        }
    }
    Ok(())
}
