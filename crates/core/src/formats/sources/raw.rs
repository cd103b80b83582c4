//! Numbers as they lie in a file, row by row.

use std::io::Read;

use crate::formats::FileInfo;
use crate::pixels::Layout;
use crate::{Error, Image, Result, SampleType};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy)]
pub struct Element {
    number: Number,
    pub bytes: usize,
    is_big_endian: bool,
}

impl Element {
    /// The element of this kind and size, or `None` if no sample type can hold it.
    pub fn new(number: Number, bytes: usize, is_big_endian: bool) -> Option<Self> {
        let is_known = matches!(bytes, 2 | 4 | 8) || (bytes == 1 && number != Number::Float);
        is_known.then_some(Self {
            number,
            bytes,
            is_big_endian,
        })
    }

    /// The sample type of this element's size. Halves and 64-bit integers lie in it until they are converted.
    pub fn container(self) -> SampleType {
        match (self.number, self.bytes) {
            (Number::Unsigned, 1) => SampleType::U8,
            (Number::Signed, 1) => SampleType::I8,
            (Number::Unsigned | Number::Float, 2) => SampleType::U16,
            (Number::Signed, 2) => SampleType::I16,
            (Number::Unsigned, 4) => SampleType::U32,
            (Number::Signed, 4) => SampleType::I32,
            (Number::Float, 4) => SampleType::F32,
            _ => SampleType::F64,
        }
    }

    /// The `chosen` ones of so many interleaved channels.
    pub fn read(self, mut reader: impl Read, size: [u64; 2], channels: u32, chosen: &[u32]) -> Result<Image> {
        let layout = Layout::new(size[0], size[1], chosen.len() as u64, self.container())?;
        let mut image = Image::zeroed(layout)?;
        if chosen.iter().copied().eq(0..channels) {
            reader.read_exact(image.bytes_mut())?;
        } else {
            let mut pixel = vec![0; channels as usize * self.bytes];
            for target in image.bytes_mut().chunks_exact_mut(layout.pixel_bytes() as usize) {
                reader.read_exact(&mut pixel)?;
                for (sample, &channel) in target.chunks_exact_mut(self.bytes).zip(chosen) {
                    sample.copy_from_slice(&pixel[channel as usize * self.bytes..][..self.bytes]);
                }
            }
        }
        self.convert(image)
    }

    /// Makes samples of the elements that lie in `image` as they were stored.
    pub fn convert(self, mut image: Image) -> Result<Image> {
        let layout = image.layout();
        if self.is_big_endian != cfg!(target_endian = "big") {
            image.bytes_mut().chunks_exact_mut(self.bytes).for_each(<[u8]>::reverse);
        }
        match (self.number, self.bytes) {
            (Number::Float, 2) => Image::from_fn(
                Layout {
                    sample: SampleType::F32,
                    ..layout
                },
                |x, y, channel| half::f16::from_bits(image.value(x, y, channel) as u16).into(),
            ),
            (Number::Signed, 8) => narrowed::<i64>(layout, bytemuck::cast_slice(image.bytes())),
            (Number::Unsigned, 8) => narrowed::<u64>(layout, bytemuck::cast_slice(image.bytes())),
            _ => Ok(image),
        }
    }
}

/// Stores 64-bit integers in the first of i32, u32 and f64 that holds them all exactly.
fn narrowed<T: Copy + Into<i128>>(layout: Layout, values: &[T]) -> Result<Image> {
    let all_within = |low: i128, high: i128| values.iter().all(|&value| (low..=high).contains(&value.into()));
    let sample = if all_within(i32::MIN.into(), i32::MAX.into()) {
        SampleType::I32
    } else if all_within(0, u32::MAX.into()) {
        SampleType::U32
    } else if all_within(-(1 << 53), 1 << 53) {
        SampleType::F64
    } else {
        return Err(Error::limit(
            "its 64-bit integers do not fit any sample type. Save them as float64.",
        ));
    };
    let mut values = values.iter();
    Image::from_fn(Layout { sample, ..layout }, |_, _, _| {
        values.next().map_or(0.0, |&value| value.into() as f64)
    })
}

/// Pages of one size that follow each other.
#[derive(Clone, Copy)]
pub struct Run {
    pub start: u64,
    pub page_bytes: u64,
    pub promised: u32,
    pub whole: u32,
}

/// More pages than this are taken for a wrong header.
const MOST_PAGES: u64 = 1 << 24;

impl Run {
    pub fn new(start: u64, page_bytes: u64, promised: u64, file_bytes: u64) -> Result<Self> {
        if promised == 0 || promised > MOST_PAGES {
            return Err(Error::limit(format!(
                "it claims {promised} frames. Save it with 1 to 16 million."
            )));
        }
        let whole = (file_bytes.saturating_sub(start) / page_bytes.max(1)).min(promised);
        Ok(Self {
            start,
            page_bytes,
            promised: promised as u32,
            whole: whole as u32,
        })
    }

    /// The whole ones, and one for all that are missing.
    pub fn pages(self) -> u32 {
        self.promised.min(self.whole + 1)
    }

    pub fn info(self, size: [u64; 2]) -> FileInfo {
        FileInfo {
            size: Some(size.map(|side| side as u32)),
            pages: self.pages(),
            is_cut_off: self.whole < self.promised,
            ..FileInfo::default()
        }
    }

    pub fn offset(self, page: u32) -> Result<u64> {
        if page >= self.whole {
            return Err(super::cut_off(self.whole, Some(self.promised)));
        }
        Ok(self.start + u64::from(page) * self.page_bytes)
    }
}
