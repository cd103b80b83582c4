//! Writes images as an uncompressed TIFF. ImageJ's description keeps a stack's axes, pixel size and interval.

use std::io::{Seek, Write};

use tiff::encoder::{DirectoryEncoder, Rational, TiffEncoder, TiffKind};
use tiff::tags::Tag;
use tiff::{TiffError, TiffResult};

use super::imagej;
use crate::formats::FileInfo;
use crate::pixels::{Layout, PixelSize};
use crate::{Error, Image, Result, SampleType};

const STRIP_BYTES: usize = 1 << 20;
const CLASSIC_TIFF_BYTES: u64 = 4_000_000_000;
/// More than a directory takes.
const DIRECTORY_BYTES: u64 = 512;

impl From<TiffError> for Error {
    fn from(error: TiffError) -> Self {
        match error {
            TiffError::IoError(cause) => cause.into(),
            other => Self::file(other.to_string()).caused_by(other),
        }
    }
}

/// The same size in a unit in which a fraction of two words holds it.
fn storable(size: &PixelSize) -> Result<PixelSize> {
    let fits = |size: &PixelSize| size.sides.iter().all(|side| (1e-9..1e9).contains(side));
    let others = ["nm", "km"].into_iter().filter_map(|unit| size.converted_to(unit));
    std::iter::once(size.clone()).chain(others).find(fits).ok_or_else(|| {
        Error::input(format!(
            "a TIFF cannot hold the pixel size {size}. Give it in another unit with --pixel-size."
        ))
    })
}

/// All frames have the layout `first`. There are no more than the description's pages, and at least one.
pub fn write(
    first: Layout,
    frames: impl Iterator<Item = Result<Image>>,
    info: &FileInfo,
    writer: impl Write + Seek,
) -> Result<()> {
    let info = &FileInfo {
        pixel_size: info.pixel_size.as_ref().map(storable).transpose()?,
        ..info.clone()
    };
    if u64::from(info.pages) * (first.bytes() as u64 + 4 * DIRECTORY_BYTES) < CLASSIC_TIFF_BYTES {
        write_all(first, frames, info, TiffEncoder::new(writer)?)
    } else {
        write_all(first, frames, info, TiffEncoder::new_big(writer)?)
    }
}

/// ImageJ expects all the pixels in one run, so the directories follow them.
fn write_all<K: TiffKind>(
    layout: Layout,
    frames: impl Iterator<Item = Result<Image>>,
    info: &FileInfo,
    mut encoder: TiffEncoder<impl Write + Seek, K>,
) -> Result<()> {
    // The only samples that ImageJ opens side by side are those of 8-bit colour.
    let is_rgb = (layout.channels, layout.sample) == (3, SampleType::U8);
    let is_split = (info.has_channel_planes || !is_rgb) && layout.channels > 1 && !layout.has_alpha();
    let (planes, stored) = if is_split {
        (layout.channels, Layout { channels: 1, ..layout })
    } else {
        (1, layout)
    };
    let mut first = encoder.image_directory()?;
    let mut starts = Vec::new();
    for frame in frames {
        let frame = frame?;
        for plane in 0..planes {
            let plane = if is_split {
                frame.of_channels(&[plane])?
            } else {
                frame.clone()
            };
            starts.push(first.write_data(plane.bytes())?);
        }
    }
    if starts.len() * stored.bytes() % 2 == 1 {
        first.write_data(0_u8)?;
    }
    if let Some(description) = imagej::description(info, starts.len() as u32 / planes, planes) {
        first.write_tag(Tag::ImageDescription, description.as_str())?;
    }
    describe(first, stored, starts[0], info)?;
    for &start in &starts[1..] {
        describe(encoder.image_directory()?, stored, start, info)?;
    }
    Ok(())
}

/// The pixels in one unit, as nearly as a fraction of two words has it.
fn resolution(side: f64) -> Rational {
    let whole = (4e9 * side.min(side.recip())).floor();
    let [n, d] = if side < 1.0 {
        [whole / side, whole]
    } else {
        [whole, whole * side]
    }
    .map(|part| part.round() as u32);
    Rational { n, d }
}

/// Tags are written one by one because the crate's typed writer lacks most pairs of type and channel count.
fn describe<K: TiffKind>(
    mut page: DirectoryEncoder<'_, impl Write + Seek, K>,
    layout: Layout,
    start: u64,
    info: &FileInfo,
) -> TiffResult<()> {
    let strip_rows = (STRIP_BYTES / layout.row_bytes()).max(1);
    let strip_bytes = strip_rows * layout.row_bytes();
    let strips = || (0..layout.bytes()).step_by(strip_bytes);
    let offsets = strips()
        .map(|offset| K::convert_offset(start + offset as u64))
        .collect::<TiffResult<Vec<_>>>()?;
    let lengths: Vec<_> = strips()
        .map(|offset| strip_bytes.min(layout.bytes() - offset) as u32)
        .collect();
    let format = match layout.sample {
        sample if sample.is_float() => 3,
        sample if sample.limits().0 < 0.0 => 2,
        _ => 1,
    };
    let for_each_channel = |value: u16| vec![value; layout.channels as usize];
    page.write_tag(Tag::ImageWidth, layout.width)?;
    page.write_tag(Tag::ImageLength, layout.height)?;
    page.write_tag(
        Tag::BitsPerSample,
        &for_each_channel(8 * layout.sample.bytes() as u16)[..],
    )?;
    page.write_tag(Tag::SampleFormat, &for_each_channel(format)[..])?;
    page.write_tag(Tag::SamplesPerPixel, layout.channels as u16)?;
    page.write_tag(Tag::Compression, 1_u16)?;
    page.write_tag(
        Tag::PhotometricInterpretation,
        if layout.channels < 3 { 1_u16 } else { 2 },
    )?;
    if layout.channels.is_multiple_of(2) {
        page.write_tag(Tag::ExtraSamples, if layout.has_alpha() { 2_u16 } else { 0 })?;
    }
    if let Some(size) = &info.pixel_size {
        for (tag, side) in [Tag::XResolution, Tag::YResolution].into_iter().zip(size.sides) {
            page.write_tag(tag, resolution(side))?;
        }
        page.write_tag(Tag::ResolutionUnit, 1_u16)?;
    }
    if let Some(georeference) = &info.georeference {
        georeference.write(&mut page, layout.size())?;
    }
    page.write_tag(Tag::RowsPerStrip, strip_rows as u32)?;
    page.write_tag(Tag::StripOffsets, K::convert_slice(&offsets))?;
    page.write_tag(Tag::StripByteCounts, &lengths[..])?;
    page.finish()
}
