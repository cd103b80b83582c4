//! Strips and tiles, for what the decoder leaves out: half floats, odd depths, fax and LZMA, small breaches of the
//! standard that libtiff allows, and GDAL's fill value.

use std::io::Read;
use std::ops::Range;

use fax::BitReader;
use fax::maps::{black, white};
use tiff_reader::{Ifd, filters};

use super::directories::File;
use super::{explain, not_supported, ranges};
use crate::formats::damaged;
use crate::formats::sources::raw::Number;
use crate::{Error, Rect, Result};

const CCITT_RUNS: u16 = 2;
const GROUP_3: u16 = 3;
const GROUP_4: u16 = 4;
const LZW: u16 = 5;
/// None, LZW, deflate under both its codes, PackBits and ZSTD, which all give plain bytes.
const OF_BYTES: [u16; 6] = [1, LZW, 8, 32_946, 32_773, 50_000];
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

fn blocks(file: &File, directory: &Ifd, samples: Samples) -> Result<Vec<Block>> {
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
    let mut ranges = ranges::of_blocks(directory, file.bytes()).into_iter();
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

/// Whether [`read`] knows the compression too, and may get past what the decoder refuses.
pub fn may_serve(directory: &Ifd) -> bool {
    OF_BYTES.contains(&directory.compression())
}

pub fn are_needed(file: &File, directory: &Ifd, samples: Samples) -> bool {
    [CCITT_RUNS, GROUP_3, GROUP_4, LZMA].contains(&directory.compression())
        || (may_serve(directory) && !ranges::are_as_stated(directory, file.bytes()))
        || (samples.is_packed() && (samples.bits > 16 || samples.number != Number::Unsigned))
        || (samples.number == Number::Float && samples.bits == 16)
}

/// Interleaved, in this machine's byte order.
pub fn read(file: &File, directory: &Ifd, samples: Samples) -> Result<Vec<u8>> {
    let zeroed = |bytes| {
        bytemuck::try_zeroed_vec::<u8>(bytes)
            .map_err(|()| Error::limit("there is not enough memory to decode it. Crop or reduce it."))
    };
    let mut all = zeroed(samples.place(0, samples.bounds.height, 0))?;
    let (bits, size) = (samples.bits, samples.bytes());
    if samples.is_packed() && directory.predictor() != 1 {
        return Err(not_supported(format!("a predictor on {bits}-bit samples")));
    }
    for block in blocks(file, directory, samples)?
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
                let (order, predictor) = (file.decoder.byte_order(), directory.predictor());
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

fn decompress(file: &File, directory: &Ifd, block: &Block, row_bytes: usize) -> Result<Vec<u8>> {
    let mut packed = file
        .decoder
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
            .unwrap_or(directory.rows_per_strip())
            .min(directory.height().saturating_add(1 << 12)) as usize;
    let add_line = |changes: &[u16]| {
        let start = rows.len();
        rows.resize(start + row_bytes, 0);
        for (x, colour) in fax::decoder::pels(changes, width).enumerate() {
            rows[start + x / 8] |= u8::from(colour == fax::Color::Black) << (7 - x % 8);
        }
    };
    match directory.compression() {
        CCITT_RUNS => drop(decode_runs(packed, [width, height], add_line)),
        // The code that ends the data may be missing.
        LZW => rows = decode_lzw(&packed, row_bytes * block.stored_size[1] as usize)?,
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

fn decode_lzw(mut packed: &[u8], length: usize) -> Result<Vec<u8>> {
    let mut decoder = weezl::decode::Decoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
    let (mut rows, mut piece) = (Vec::new(), vec![0; 1 << 16]);
    while rows.len() < length {
        let step = decoder.decode_bytes(packed, &mut piece);
        packed = &packed[step.consumed_in..];
        rows.extend_from_slice(&piece[..step.consumed_out]);
        match step.status {
            Err(cause) if rows.len() < length => return Err(damaged("TIFF", cause)),
            Ok(weezl::LzwStatus::Ok) if step.consumed_in + step.consumed_out > 0 => {}
            _ => break,
        }
    }
    Ok(rows)
}

/// Group 3's runs without its line ends. Each row starts at a whole byte.
fn decode_runs(mut packed: Vec<u8>, [width, height]: [u16; 2], mut add_line: impl FnMut(&[u16])) -> Option<()> {
    // The reader looks ahead by two bytes.
    packed.extend([0; 4]);
    let mut reader = fax::slice_reader(&packed);
    for _ in 0..height {
        let (mut changes, mut x) = (Vec::new(), 0_u16);
        while changes.last() != Some(&width) {
            let run = if changes.len() % 2 == 0 {
                white::decode(&mut reader)
            } else {
                black::decode(&mut reader)
            }?;
            x = x.checked_add(run).filter(|&x| x <= width)?;
            // A longer run goes on in the next code.
            if run < 64 {
                changes.push(x);
            }
        }
        add_line(&changes);
        reader.consume(reader.bits_to_byte_boundary()).ok()?;
    }
    Some(())
}

/// A block that was never written holds GDAL's value for "no data", if there is one, and otherwise zero. Among floats
/// that value becomes NaN, which every step leaves out.
pub fn fill_gaps(all: &mut [u8], file: &File, directory: &Ifd, samples: Samples) -> Result<()> {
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
    for block in blocks(file, directory, samples)?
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
