//! NumPy's `.npy`: one picture of shape (H, W) or (H, W, C), or frames of those, or (T, C, H, W).

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use parking_lot::Mutex;

use super::raw::{Element, Number, Run};
use super::{Opened, Source, Stored, cut_off, reader};
use crate::formats::{FileInfo, Wanted, damaged};
use crate::pixels::Layout;
use crate::{Error, Image, Result, SampleType};

/// An image's header is about 100 bytes. The bound keeps a false length or deep nesting from the parser.
const MAX_HEADER_BYTES: u32 = 4096;
const WAY_OUT: &str = "Save a number array of shape (H, W), (H, W, C), (T, H, W), (T, H, W, C) or (T, C, H, W).";

/// Three axes do not say what they are. Channels are fewer than a picture's rows and columns.
pub fn ends_in_channels([first, second, last]: [u64; 3]) -> bool {
    let shorter = first.min(second);
    last <= 4 || (last <= 16 && last < shorter) || 4 * last <= shorter
}

/// Whether the last three of four axes are channels, rows and columns, as PyTorch and bioio order them.
fn starts_with_channels([first, second, last]: [u64; 3]) -> bool {
    last > 4
        && first < last
        && (first <= 4 || 4 * first <= second.min(last))
        && !ends_in_channels([first, second, last])
}

/// Which axis of an array with this shape is taken for its channels.
pub fn channel_axis(shape: &[u64]) -> Option<usize> {
    match *shape {
        [_, a, b, c] if starts_with_channels([a, b, c]) => Some(1),
        [a, b, c] if ends_in_channels([a, b, c]) => Some(2),
        [_, _, _, _] => Some(3),
        _ => None,
    }
}

struct Array {
    element: Element,
    axes: usize,
    size: [u64; 2],
    channels: u32,
    run: Run,
    /// The frames' samples then alternate, so any one frame takes all of the file.
    is_fortran: bool,
    has_channel_planes: bool,
    note: Option<String>,
}

impl Array {
    fn parse(reader: &mut (impl Read + Seek)) -> Result<Self> {
        let header = read_header(reader)?;
        let unusable = |what: String| Error::file(format!("{what}. {WAY_OUT}"));
        let DType::Plain(kind) = header.dtype() else {
            return Err(unusable("it holds records".into()));
        };
        let channel_axis = channel_axis(header.shape());
        let has_channel_planes = channel_axis == Some(1);
        let [frames, height, width, channels] = match *header.shape() {
            [frames, channels, height, width] if has_channel_planes => [frames, height, width, channels],
            [height, width] => [1, height, width, 1],
            [height, width, channels] if channel_axis.is_some() => [1, height, width, channels],
            [frames, height, width] => [frames, height, width, 1],
            [frames, height, width, channels] => [frames, height, width, channels],
            _ => return Err(unusable(format!("its shape is {:?}", header.shape()))),
        };
        let note = match header.shape() {
            shape if has_channel_planes => Some(format!(
                "the shape {shape:?} is read as (T, C, H, W). If the second axis is depth, save it as an ImageJ TIFF."
            )),
            shape @ [_, _, (5..)] if frames > 1 => Some(format!(
                "the shape {shape:?} is read as {frames} frames. If the last axis is channels, save it as (1, H, W, C)."
            )),
            shape @ [_, _, (5..)] if channels > 1 => Some(format!(
                "the shape {shape:?} is read as one picture. If the first axis is frames, save it as (T, H, W, 1)."
            )),
            _ => None,
        };
        let number = match kind.type_char() {
            TypeChar::Bool | TypeChar::Uint => Some(Number::Unsigned),
            TypeChar::Int => Some(Number::Signed),
            TypeChar::Float => Some(Number::Float),
            _ => None,
        };
        let is_big_endian = kind.endianness() == Endianness::Big;
        let element = number.and_then(|number| Element::new(number, kind.size_field() as usize, is_big_endian));
        let element = element.ok_or_else(|| unusable(format!("its elements are `{kind}`")))?;
        Layout::new(width, height, channels.min(1), SampleType::U8)?;
        let start = reader.stream_position()?;
        let page_bytes = width * height * channels * element.bytes as u64;
        let run = Run::new(start, page_bytes, frames, reader.seek(SeekFrom::End(0))?)?;
        let is_fortran = header.order() == Order::Fortran;
        if is_fortran && run.whole < run.promised {
            return Err(cut_off(0, None));
        }
        Ok(Self {
            element,
            axes: header.shape().len(),
            size: [width, height],
            channels: channels as u32,
            run,
            is_fortran,
            has_channel_planes,
            note,
        })
    }

    fn page(&self, mut reader: impl Read + Seek, page: u32, chosen: &[u32]) -> Result<Image> {
        let start = self.run.offset(page)?;
        if self.has_channel_planes {
            let plane = |&channel: &u32| {
                reader.seek(SeekFrom::Start(
                    start + u64::from(channel) * (self.run.page_bytes / u64::from(self.channels)),
                ))?;
                self.element.read(&mut reader, self.size, 1, &[0])
            };
            return Image::interleaved(&chosen.iter().map(plane).collect::<Result<Vec<_>>>()?);
        }
        reader.seek(SeekFrom::Start(start))?;
        self.element.read(reader, self.size, self.channels, chosen)
    }

    fn page_in_fortran_order(&self, file: &[u8], page: u32, chosen: &[u32]) -> Result<Image> {
        let ([width, height], bytes) = (self.size.map(|side| side as usize), self.element.bytes);
        let mut gathered = Vec::new();
        for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
            for &channel in chosen {
                let in_page = if self.has_channel_planes {
                    (x * height + y) * self.channels as usize + channel as usize
                } else {
                    (channel as usize * width + x) * height + y
                };
                let index = in_page * self.run.promised as usize + page as usize;
                let sample = file
                    .get(self.run.start as usize + index * bytes..)
                    .and_then(|rest| rest.get(..bytes));
                gathered.extend_from_slice(sample.ok_or_else(|| cut_off(0, None))?);
            }
        }
        let count = chosen.len() as u32;
        self.element
            .read(&*gathered, self.size, count, &(0..count).collect::<Vec<_>>())
    }
}

struct Npy {
    path: PathBuf,
    array: Array,
    whole_file: Mutex<Option<Arc<Vec<u8>>>>,
}

pub fn open(path: &Path) -> Result<Opened> {
    let array = Array::parse(&mut reader(path)?)?;
    let info = FileInfo {
        notes: array.note.iter().cloned().collect(),
        ..array.run.info(array.size)
    };
    Ok(Opened::new(
        info,
        Npy {
            path: path.to_owned(),
            array,
            whole_file: Mutex::default(),
        },
    ))
}

impl Source for Npy {
    fn page(&self, page: u32, wanted: &Wanted) -> Result<Stored> {
        let chosen = wanted.among(self.array.channels)?;
        let image = if self.array.is_fortran {
            let mut held = self.whole_file.lock();
            let file = held
                .take()
                .map_or_else(|| std::fs::read(&self.path).map(Arc::new), Ok)?;
            *held = Some(Arc::clone(&file));
            drop(held);
            self.array.page_in_fortran_order(&file, page, &chosen)?
        } else {
            self.array.page(reader(&self.path)?, page, &chosen)?
        };
        Ok(Stored::new(image, self.array.channels))
    }

    fn rest(&self) {
        self.whole_file.lock().take();
    }
}

/// The first picture. A second or fourth channel is alpha, unless the array is a stack.
pub fn decode(bytes: &[u8]) -> Result<Image> {
    let mut reader = std::io::Cursor::new(bytes);
    let array = Array::parse(&mut reader)?;
    let chosen = Wanted::Usual.among(array.channels)?;
    let image = if array.is_fortran {
        array.page_in_fortran_order(bytes, 0, &chosen)
    } else {
        array.page(reader, 0, &chosen)
    };
    Ok(image?.with_alpha(array.axes < 4))
}

fn read_header(reader: &mut (impl Read + Seek)) -> Result<NpyHeader> {
    let mut lead = [0; 12];
    reader.read_exact(&mut lead)?;
    let high = if lead[6] == 1 { [0, 0] } else { [lead[10], lead[11]] };
    if u32::from_le_bytes([lead[8], lead[9], high[0], high[1]]) > MAX_HEADER_BYTES {
        return Err(Error::file(format!("its header is too long for an image. {WAY_OUT}")));
    }
    let mut text = Vec::new();
    reader.take(MAX_HEADER_BYTES.into()).read_to_end(&mut text)?;
    let text = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    if text.iter().filter(|byte| b"([{,".contains(byte)).count() > 11 {
        return Err(Error::file(format!("it holds records or too many axes. {WAY_OUT}")));
    }
    // The parser multiplies the sides without a check.
    if text
        .split(|byte| !byte.is_ascii_digit())
        .map(<[u8]>::len)
        .filter(|&digits| digits > 1)
        .sum::<usize>()
        > 16
        || text.split(|byte| !byte.is_ascii_digit()).any(|digits| digits.len() > 7)
    {
        return Err(Error::limit(
            "its shape is past the limit of 32,768 pixels a side. Crop or reduce it.",
        ));
    }
    reader.rewind()?;
    NpyHeader::from_reader(reader).map_err(|cause| damaged("NPY", "its header cannot be parsed").caused_by(cause))
}
