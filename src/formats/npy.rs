//! NumPy's `.npy`: shape (H, W) or (H, W, C).

use std::io::{Read, Seek, SeekFrom, Write};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriterBuilder};

use super::damaged;
use crate::pixels::{Layout, with_sample_type};
use crate::{Error, Image, Result, SampleType};

/// An image's header is about 100 bytes. The bound keeps a false length or deep nesting from the parser.
const MAX_HEADER_BYTES: u32 = 4096;

pub fn read(mut reader: impl Read + Seek) -> Result<Image> {
    let header = read_header(&mut reader)?;
    let unusable = |what: String| Error::file(format!("{what}. Save a number array of shape (H, W) or (H, W, C)."));
    let DType::Plain(element) = header.dtype() else { return Err(unusable("it holds records".into())) };
    let (height, width, channels) = match *header.shape() {
        [height, width] => (height, width, 1),
        [height, width, channels] => (height, width, channels),
        _ => return Err(unusable(format!("its shape is {:?}", header.shape()))),
    };
    let size = element.size_field() as usize;
    let sample = match (element.type_char(), size) {
        (TypeChar::Bool | TypeChar::Uint, 1) => SampleType::U8,
        (TypeChar::Int, 1) => SampleType::I8,
        (TypeChar::Uint, 2) => SampleType::U16,
        (TypeChar::Int, 2) => SampleType::I16,
        (TypeChar::Uint, 4) => SampleType::U32,
        (TypeChar::Int, 4) => SampleType::I32,
        (TypeChar::Float, 2 | 4) => SampleType::F32,
        (TypeChar::Float | TypeChar::Int | TypeChar::Uint, 8) => SampleType::F64,
        _ => return Err(unusable(format!("its elements are `{element}`"))),
    };
    let layout = Layout::new(width, height, channels, sample)?;
    let needed = width * height * channels * size as u64;
    let start = reader.stream_position()?;
    let present = reader.seek(SeekFrom::End(0))? - start;
    if present < needed {
        return Err(damaged("NPY", format!("{present} of {needed} bytes are there")));
    }
    reader.seek(SeekFrom::Start(start))?;

    let mut image = Image::zeroed(layout)?;
    let bytes = &mut image.bytes_mut()[..needed as usize];
    reader.read_exact(bytes)?;
    if element.endianness() != Endianness::of_machine() {
        bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
    }
    let image = match (element.type_char(), size) {
        (TypeChar::Float, 2) => {
            let halves: &[u16] = bytemuck::cast_slice(bytes);
            let floats: Vec<f32> = halves.iter().map(|&bits| half::f16::from_bits(bits).to_f32()).collect();
            Image::new(layout.width, layout.height, layout.channels, &floats)?
        }
        (TypeChar::Int, 8) => narrow_integers::<i64>(layout, bytemuck::cast_slice(bytes))?,
        (TypeChar::Uint, 8) => narrow_integers::<u64>(layout, bytemuck::cast_slice(bytes))?,
        _ => image,
    };
    if header.order() == Order::Fortran { from_fortran_order(&image) } else { Ok(image) }
}

fn read_header(reader: &mut (impl Read + Seek)) -> Result<NpyHeader> {
    let mut lead = [0; 12];
    reader.read_exact(&mut lead)?;
    let high = if lead[6] == 1 { [0, 0] } else { [lead[10], lead[11]] };
    if u32::from_le_bytes([lead[8], lead[9], high[0], high[1]]) > MAX_HEADER_BYTES {
        return Err(damaged("NPY", "its header is too long for an image"));
    }
    let mut text = Vec::new();
    reader.take(MAX_HEADER_BYTES.into()).read_to_end(&mut text)?;
    let text = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let long_number = text.split(|byte| !byte.is_ascii_digit()).any(|digits| digits.len() > 6);
    if long_number {
        return Err(Error::limit("its shape is past the limit of 32,768 pixels a side. Crop or reduce it."));
    }
    if text.iter().filter(|byte| b"([{,".contains(byte)).count() > 10 {
        return Err(Error::file("it holds records or too many axes. Save an array of shape (H, W) or (H, W, C)."));
    }
    reader.rewind()?;
    NpyHeader::from_reader(reader).map_err(|cause| damaged("NPY", "its header cannot be parsed").caused_by(cause))
}

/// Stores 64-bit integers in the first of i32, u32 and f64 that holds them all exactly.
pub(super) fn narrow_integers<T: Copy + Into<i128>>(layout: Layout, values: &[T]) -> Result<Image> {
    let all_within = |low: i128, high: i128| values.iter().all(|&value| (low..=high).contains(&value.into()));
    let sample = if all_within(i32::MIN.into(), i32::MAX.into()) {
        SampleType::I32
    } else if all_within(0, u32::MAX.into()) {
        SampleType::U32
    } else if all_within(-(1 << 53), 1 << 53) {
        SampleType::F64
    } else {
        return Err(Error::limit("its 64-bit integers do not fit any sample type. Save them as float64."));
    };
    let mut values = values.iter();
    Image::from_fn(Layout { sample, ..layout }, |_, _, _| values.next().map_or(0.0, |&value| value.into() as f64))
}

fn from_fortran_order(stored: &Image) -> Result<Image> {
    let Layout { width, height, channels, .. } = stored.layout();
    Image::from_fn(stored.layout(), |x, y, channel| {
        let index = (channel * width + x) * height + y;
        stored.value(index / channels % width, index / channels / width, index % channels)
    })
}

pub fn write(image: &Image, writer: impl Write) -> Result<()> {
    let shape = [image.height(), image.width(), image.channels()].map(u64::from);
    let shape = &shape[..if image.channels() == 1 { 2 } else { 3 }];
    with_sample_type!(image.sample_type(), T => {
        let mut array = npyz::WriteOptions::<T>::new().default_dtype().shape(shape).writer(writer).begin_nd()?;
        array.extend(bytemuck::cast_slice::<_, T>(image.bytes()).iter().copied())?;
        Ok(array.finish()?)
    })
}
