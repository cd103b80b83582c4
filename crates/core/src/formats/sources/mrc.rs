//! MRC, as electron microscopes write it. Each section is a page, in its stored row order.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::raw::{Element, Number, Run};
use super::{Opened, Source, Stored, reader, unsupported};
use crate::formats::{FileInfo, Wanted, damaged};
use crate::pixels::{Layout, PixelSize};
use crate::{Result, SampleType};

pub const HEADER_BYTES: usize = 1024;
/// Files from before 2000 have no signature.
const EXTENSIONS: &[&str] = &["mrc", "mrcs", "st", "ali", "rec", "map"];

// Places in the header, in words of four bytes.
const SIZE: usize = 0;
const MODE: usize = 3;
const SAMPLING: usize = 7;
const CELL: usize = 10;
const AXES: usize = 16;
const RANGE: usize = 19;
const SPACE_GROUP: usize = 22;
const EXTENDED_BYTES: usize = 23;
const IMOD_STAMP: usize = 38;
const IMOD_FLAGS: usize = 39;
const SIGNATURE: usize = 52;

const IMOD: u32 = 1_146_047_817;

struct Header<'a> {
    words: &'a [[u8; 4]],
    is_big_endian: bool,
}

impl<'a> Header<'a> {
    /// The byte order is the one in which the sizes and the mode make sense, since many files state none.
    fn of(bytes: &'a [u8]) -> Option<Self> {
        let words = bytes.get(..HEADER_BYTES)?.as_chunks().0;
        let headers = [false, true].map(|is_big_endian| Self { words, is_big_endian });
        headers.into_iter().find(|header| {
            header.word(MODE) <= 101
                && [SIZE, SIZE + 1]
                    .iter()
                    .all(|&at| (1..1 << 16).contains(&header.word(at)))
        })
    }

    fn word(&self, at: usize) -> u32 {
        if self.is_big_endian {
            u32::from_be_bytes(self.words[at])
        } else {
            u32::from_le_bytes(self.words[at])
        }
    }

    /// The pixel spacing along the columns for 0, and the rows for 1.
    fn spacing(&self, direction: usize) -> f64 {
        let axis = match self.word(AXES + direction) {
            axis @ 1..=3 => axis as usize - 1,
            _ => direction,
        };
        f64::from(f32::from_bits(self.word(CELL + axis))) / f64::from(self.word(SAMPLING + axis))
    }
}

pub fn is_header(bytes: &[u8], extension: &str) -> bool {
    Header::of(bytes)
        .is_some_and(|header| header.words[SIGNATURE].starts_with(b"MAP") || EXTENSIONS.contains(&extension))
}

struct Mrc {
    path: PathBuf,
    element: Element,
    size: [u64; 2],
    channels: u32,
    run: Run,
}

pub fn open(path: &Path) -> Result<Opened> {
    let (mut file, mut bytes) = (reader(path)?, [0; HEADER_BYTES]);
    file.read_exact(&mut bytes)?;
    let header = Header::of(&bytes).ok_or_else(|| damaged("MRC", "its header makes no sense"))?;
    // Bytes were mostly unsigned before 2014, which only the stated range shows.
    let [lowest, highest] = [RANGE, RANGE + 1].map(|at| f32::from_bits(header.word(at)));
    let has_unsigned_bytes =
        (lowest >= 0.0 && highest > 127.0) || (header.word(IMOD_STAMP) == IMOD && header.word(IMOD_FLAGS) & 1 == 0);
    let mode = header.word(MODE);
    let (number, bytes) = match mode {
        0 if !has_unsigned_bytes => (Number::Signed, 1),
        0 | 16 => (Number::Unsigned, 1),
        1 => (Number::Signed, 2),
        2 => (Number::Float, 4),
        6 => (Number::Unsigned, 2),
        12 => (Number::Float, 2),
        _ => (Number::Float, 0),
    };
    let element = Element::new(number, bytes, header.is_big_endian).ok_or_else(|| {
        unsupported(
            format!("MRC mode {mode}"),
            "Convert it, as with IMOD's `newstack -mode 2 FILE out.mrc`.",
        )
    })?;
    let [width, height, sections] = [0, 1, 2].map(|axis| u64::from(header.word(SIZE + axis)));
    let channels = if mode == 16 { 3 } else { 1 };
    Layout::new(width, height, 1, SampleType::U8)?;
    let start = HEADER_BYTES as u64 + u64::from(header.word(EXTENDED_BYTES));
    let page_bytes = width * height * u64::from(channels) * bytes as u64;
    let run = Run::new(start, page_bytes, sections, file.seek(SeekFrom::End(0))?)?;
    let depths = match header.word(SPACE_GROUP) {
        0 => 1,
        1..=400 => run.promised,
        _ => header.word(SAMPLING + 2).clamp(1, run.promised),
    };
    let pixel_size = PixelSize::new([header.spacing(0), header.spacing(1)], "Å").map(PixelSize::tidied);
    let info = FileInfo {
        depths,
        pixel_size,
        ..run.info([width, height])
    };
    Ok(Opened::new(
        info,
        Mrc {
            path: path.to_owned(),
            element,
            size: [width, height],
            channels,
            run,
        },
    ))
}

impl Source for Mrc {
    fn page(&self, page: u32, wanted: &Wanted) -> Result<Stored> {
        let mut file = reader(&self.path)?;
        file.seek(SeekFrom::Start(self.run.offset(page)?))?;
        let image = self
            .element
            .read(file, self.size, self.channels, &wanted.among(self.channels)?)?;
        Ok(Stored::new(image, self.channels))
    }
}
