//! Writes any image as an uncompressed TIFF.

use std::io::{Seek, Write};

use tiff::encoder::{TiffEncoder, TiffKind};
use tiff::tags::Tag;
use tiff::{TiffError, TiffResult};

use crate::{Error, Image, Result};

const STRIP_BYTES: usize = 1 << 20;
const CLASSIC_TIFF_BYTES: usize = 4_000_000_000;

pub fn write(image: &Image, writer: impl Write + Seek) -> Result<()> {
    let written = if image.bytes().len() < CLASSIC_TIFF_BYTES {
        TiffEncoder::new(writer).and_then(|encoder| write_page(image, encoder))
    } else {
        TiffEncoder::new_big(writer).and_then(|encoder| write_page(image, encoder))
    };
    written.map_err(|error| match error {
        TiffError::IoError(cause) => cause.into(),
        other => Error::file(other.to_string()).caused_by(other),
    })
}

/// Tags are written one by one because the crate's typed writer lacks most pairs of type and channel count.
fn write_page<K: TiffKind>(image: &Image, mut encoder: TiffEncoder<impl Write + Seek, K>) -> TiffResult<()> {
    let layout = image.layout();
    let mut page = encoder.image_directory()?;
    let strip_rows = (STRIP_BYTES / layout.row_bytes()).max(1);
    let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
    for strip in image.bytes().chunks(strip_rows * layout.row_bytes()) {
        offsets.push(K::convert_offset(page.write_data(strip)?)?);
        lengths.push(strip.len() as u32);
    }
    let format = match layout.sample {
        sample if sample.is_float() => 3,
        sample if sample.limits().0 < 0.0 => 2,
        _ => 1,
    };
    let for_each_channel = |value: u16| vec![value; layout.channels as usize];
    page.write_tag(Tag::ImageWidth, layout.width)?;
    page.write_tag(Tag::ImageLength, layout.height)?;
    page.write_tag(Tag::BitsPerSample, &for_each_channel(8 * layout.sample.bytes() as u16)[..])?;
    page.write_tag(Tag::SampleFormat, &for_each_channel(format)[..])?;
    page.write_tag(Tag::SamplesPerPixel, layout.channels as u16)?;
    page.write_tag(Tag::Compression, 1_u16)?;
    page.write_tag(Tag::PhotometricInterpretation, if layout.channels < 3 { 1_u16 } else { 2 })?;
    if layout.has_alpha() {
        page.write_tag(Tag::ExtraSamples, 2_u16)?;
    }
    page.write_tag(Tag::RowsPerStrip, strip_rows as u32)?;
    page.write_tag(Tag::StripOffsets, K::convert_slice(&offsets))?;
    page.write_tag(Tag::StripByteCounts, &lengths[..])?;
    page.finish()
}
