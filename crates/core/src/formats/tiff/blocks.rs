//! Strips and tiles, for what the decoder leaves out: half floats, odd depths, fax and LZMA, and GDAL's fill value.

use std::io::Read;
use std::ops::Range;

use tiff_reader::{Ifd, TiffFile, filters};

use super::{explain, not_supported};
use crate::formats::damaged;
use crate::formats::sources::raw::Number;
use crate::{Error, Rect, Result};

const GROUP_3: u16 = 3;
const GROUP_4: u16 = 4;
const LZMA: u16 = 34_925;
const GROUP_3_OPTIONS: u16 = 292;
const GDAL_NO_DATA: u16 = 42_113;

/// How a picture's samples are stored.
#[derive(Clone, Copy)]
pub struct Samples {
    pub bounds: Rect,
    pub count: usize,
    pub number: Number,
    pub bits: usize,
}

impl Samples {
    /// The bytes of one unpacked sample.
    pub fn bytes(self) -> usize {
        self.bits.div_ceil(8).next_power_of_two()
    }

    fn is_packed(self) -> bool {
        self.bits != 8 * self.bytes()
    }

    /// Where a sample starts among the unpacked ones.
    fn place(self, x: u32, y: u32, sample: usize) -> usize {
        ((y as usize * self.bounds.width as usize + x as usize) * self.count + sample) * self.bytes()
    }
}

struct Block {
    rect: Rect,
    /// Tiles at the edge are stored whole.
    stored_size: [u32; 2],
    samples: Range<usize>,
    bytes: Range<u64>,
}

fn stored_ranges(directory: &Ifd) -> impl Iterator<Item = Range<u64>> {
    let offsets = directory
        .tile_offsets()
        .or_else(|| directory.strip_offsets())
        .unwrap_or_default();
    let lengths = directory
        .tile_byte_counts()
        .or_else(|| directory.strip_byte_counts())
        .unwrap_or_default();
    let range = |(offset, length): (u64, u64)| {
        if offset == 0 {
            0..0
        } else {
            offset..offset.saturating_add(length)
        }
    };
    offsets.into_iter().zip(lengths).map(range)
}

/// The part of the file that its pixels lie in.
pub fn extent(directory: &Ifd) -> Option<Range<u64>> {
    stored_ranges(directory)
        .filter(|range| !range.is_empty())
        .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
}

fn blocks(directory: &Ifd, samples: Samples) -> Result<Vec<Block>> {
    let tile = directory
        .tile_width()
        .zip(directory.tile_height())
        .map(<[u32; 2]>::from);
    let size = tile.unwrap_or([
        samples.bounds.width,
        directory.rows_per_strip().min(samples.bounds.height),
    ]);
    if size.iter().any(|side| !(1..=1 << 16).contains(side)) {
        return Err(damaged("TIFF", "its strips or tiles have no sensible size"));
    }
    let together = if directory.planar_configuration() == 2 {
        1
    } else {
        samples.count
    };
    let places = (0..samples.count)
        .step_by(together)
        .flat_map(|first| samples.bounds.tiles(size).map(move |rect| (first, rect)));
    let mut ranges = stored_ranges(directory);
    let block = |(first, rect): (usize, Rect)| {
        Some(Block {
            rect,
            stored_size: tile.unwrap_or(rect.size()),
            samples: first..first + together,
            bytes: ranges.next()?,
        })
    };
    places
        .map(block)
        .collect::<Option<_>>()
        .ok_or_else(|| damaged("TIFF", "some of its strips or tiles are not listed"))
}

pub fn are_needed(directory: &Ifd, samples: Samples) -> bool {
    [GROUP_3, GROUP_4, LZMA].contains(&directory.compression())
        || (samples.is_packed() && (samples.bits > 16 || samples.number != Number::Unsigned))
        || (samples.number == Number::Float && samples.bits == 16)
}

/// Interleaved, in this machine's byte order.
pub fn read(file: &TiffFile, directory: &Ifd, samples: Samples) -> Result<Vec<u8>> {
    let zeroed = |bytes| {
        bytemuck::try_zeroed_vec::<u8>(bytes)
            .map_err(|()| Error::limit("there is not enough memory to decode it. Crop or reduce it."))
    };
    let mut all = zeroed(samples.place(0, samples.bounds.height, 0))?;
    let (bits, size) = (samples.bits, samples.bytes());
    if samples.is_packed() && directory.predictor() != 1 {
        return Err(not_supported(format!("a predictor on {bits}-bit samples")));
    }
    for block in blocks(directory, samples)?
        .into_iter()
        .filter(|block| !block.bytes.is_empty())
    {
        let together = block.samples.len();
        let row_bytes = (block.stored_size[0] as usize * together * bits).div_ceil(8);
        let mut rows = decompress(file, directory, &block, row_bytes)?;
        if rows.len() < row_bytes * block.rect.height as usize {
            return Err(damaged("TIFF", "a strip or tile is too short"));
        }
        for (y, row) in block.rect.rows().zip(rows.chunks_exact_mut(row_bytes)) {
            if !samples.is_packed() {
                let (order, predictor) = (file.byte_order(), directory.predictor());
                filters::fix_endianness_and_predict(row, bits as u16, together as u16, order, predictor)
                    .map_err(explain)?;
            }
            for index in 0..block.rect.width as usize * together {
                let (x, sample) = (
                    block.rect.x + (index / together) as u32,
                    block.samples.start + index % together,
                );
                let target = &mut all[samples.place(x, y, sample)..][..size];
                if samples.is_packed() {
                    store(unpacked(row, index, samples), target);
                } else {
                    target.copy_from_slice(&row[index * size..][..size]);
                }
            }
        }
    }
    Ok(all)
}

/// Bits run from the highest, whatever the file's byte order.
fn unpacked(row: &[u8], index: usize, Samples { bits, number, .. }: Samples) -> u64 {
    let bytes = &row[index * bits / 8..((index + 1) * bits).div_ceil(8)];
    let word = bytes.iter().fold(0, |word, &byte| word << 8 | u128::from(byte));
    let at_top = word << (128 - 8 * bytes.len() + index * bits % 8);
    if number == Number::Signed {
        (at_top as i128 >> (128 - bits)) as u64
    } else {
        (at_top >> (128 - bits)) as u64
    }
}

fn store(bits: u64, target: &mut [u8]) {
    target.copy_from_slice(&bits.to_le_bytes()[..target.len()]);
    if cfg!(target_endian = "big") {
        target.reverse();
    }
}

fn decompress(file: &TiffFile, directory: &Ifd, block: &Block, row_bytes: usize) -> Result<Vec<u8>> {
    let mut packed = file
        .source()
        .read_exact_at(block.bytes.start, (block.bytes.end - block.bytes.start) as usize)
        .map_err(explain)?;
    if directory.fill_order() == 2 {
        packed = packed.into_iter().map(u8::reverse_bits).collect();
    }
    let ([width, height], mut rows) = (block.stored_size.map(|side| side as u16), Vec::new());
    // Some programs store the last strip as high as the others.
    let most = row_bytes
        * directory
            .tile_height()
            .unwrap_or(directory.rows_per_strip().min(directory.height())) as usize;
    let add_line = |changes: &[u16]| {
        let start = rows.len();
        rows.resize(start + row_bytes, 0);
        for (x, colour) in fax::decoder::pels(changes, width).enumerate() {
            rows[start + x / 8] |= u8::from(colour == fax::Color::Black) << (7 - x % 8);
        }
    };
    match directory.compression() {
        GROUP_3 if super::number(directory, GROUP_3_OPTIONS).is_some_and(|options| options & 1 != 0) => {
            return Err(not_supported("two-dimensional Group 3 fax"));
        }
        // The decoder hands a line over at the start of the next, and TIFF leaves out the closing ones.
        GROUP_3 => drop(fax::decoder::decode_g3(
            packed.into_iter().chain([0, 1].repeat(8)),
            add_line,
        )),
        GROUP_4 => drop(fax::decoder::decode_g4(
            packed.into_iter(),
            width,
            Some(height),
            add_line,
        )),
        LZMA => {
            let mut reader = lzma_rust2::XzReader::new(&packed[..], false).take(most as u64);
            reader.read_to_end(&mut rows).map_err(|cause| damaged("TIFF", cause))?;
        }
        other => return filters::decompress(other, &packed, 0, None, most).map_err(explain),
    }
    Ok(rows)
}

/// A block that was never written holds GDAL's value for "no data", if there is one, and otherwise zero. Among floats
/// that value becomes NaN, which every step leaves out.
pub fn fill_gaps(all: &mut [u8], directory: &Ifd, samples: Samples) -> Result<()> {
    let stated = directory
        .tag(GDAL_NO_DATA)
        .and_then(|tag| tag.value.as_str()?.trim().parse::<f64>().ok());
    let Some(value) = stated else { return Ok(()) };
    let bits_of = |value: f64| match (samples.number, samples.bytes()) {
        (Number::Float, 2) => half::f16::from_f64(value).to_bits().into(),
        (Number::Float, 4) => (value as f32).to_bits().into(),
        (Number::Float, _) => value.to_bits(),
        _ => value as i64 as u64,
    };
    for block in blocks(directory, samples)?
        .into_iter()
        .filter(|block| block.bytes.is_empty())
    {
        for (pixel, sample) in block
            .rect
            .tiles([1, 1])
            .flat_map(|pixel| block.samples.clone().map(move |sample| (pixel, sample)))
        {
            store(
                bits_of(value),
                &mut all[samples.place(pixel.x, pixel.y, sample)..][..samples.bytes()],
            );
        }
    }
    if samples.number == Number::Float {
        let mut mark = vec![0; samples.bytes()];
        store(bits_of(value), &mut mark);
        for sample in all.chunks_exact_mut(mark.len()).filter(|sample| **sample == mark) {
            store(bits_of(f64::NAN), sample);
        }
    }
    Ok(())
}
