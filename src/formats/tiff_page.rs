//! One page of a TIFF, presented to the `tiff` crate as a file of its own.
//!
//! That crate refuses palette pages and pages without a photometric tag, even just to step over them. Here the
//! page's directory is copied past the end of the file, relabelled as plain grey where needed.

use std::collections::HashSet;
use std::io::{self, Read, Seek, SeekFrom};

use super::{damaged, no_such_page};
use crate::Result;

const PHOTOMETRIC_TAG: u64 = 262;
const SHORT_TYPE: u64 = 3;
const BLACK_IS_ZERO: u64 = 1;
const PALETTE: u64 = 3;

/// Byte order and field widths.
#[derive(Clone, Copy)]
struct Dialect {
    big_endian: bool,
    offset_bytes: usize,
    count_bytes: usize,
}

impl Dialect {
    fn entry_bytes(self) -> usize {
        4 + 2 * self.offset_bytes
    }

    fn decode(self, bytes: &[u8]) -> u64 {
        let push = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        if self.big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rev().fold(0, push) }
    }

    fn encode(self, number: u64, bytes: usize) -> Vec<u8> {
        if self.big_endian {
            number.to_be_bytes()[8 - bytes..].to_vec()
        } else {
            number.to_le_bytes()[..bytes].to_vec()
        }
    }

    fn read(self, reader: &mut impl Read, bytes: usize) -> io::Result<u64> {
        let mut field = [0; 8];
        reader.read_exact(&mut field[..bytes])?;
        Ok(self.decode(&field[..bytes]))
    }
}

/// Where the entries of each page's directory start and how many there are, up to `wanted` pages.
fn directories(reader: &mut (impl Read + Seek), wanted: usize) -> Result<(Dialect, Vec<(u64, usize)>)> {
    let mut magic = [0; 4];
    reader.read_exact(&mut magic)?;
    let (offset_bytes, count_bytes) = if magic.contains(&43) { (8, 8) } else { (4, 2) };
    let dialect = Dialect { big_endian: magic[0] == b'M', offset_bytes, count_bytes };
    reader.seek(SeekFrom::Start(offset_bytes as u64))?;
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    while found.len() < wanted {
        let offset = dialect.read(reader, offset_bytes)?;
        if offset == 0 {
            break;
        }
        if !seen.insert(offset) || offset >= 1 << 48 {
            return Err(damaged("TIFF", "its list of pages is broken"));
        }
        reader.seek(SeekFrom::Start(offset))?;
        let entries = dialect.read(reader, count_bytes)?;
        if entries > 4096 {
            return Err(damaged("TIFF", format!("a page claims {entries} tags")));
        }
        found.push((offset + count_bytes as u64, entries as usize));
        reader.seek(SeekFrom::Current(entries as i64 * dialect.entry_bytes() as i64))?;
    }
    if found.is_empty() {
        return Err(damaged("TIFF", "it has no pages"));
    }
    Ok((dialect, found))
}

pub fn count(reader: &mut (impl Read + Seek)) -> Result<u32> {
    Ok(directories(reader, u32::MAX as usize)?.1.len() as u32)
}

pub struct Page<R> {
    file: R,
    file_bytes: u64,
    header: Vec<u8>,
    directory: Vec<u8>,
    position: u64,
    pub is_palette: bool,
}

impl<R: Read + Seek> Page<R> {
    pub fn open(mut file: R, page: u32) -> Result<Self> {
        let (dialect, pages) = directories(&mut file, page as usize + 1)?;
        let &(start, entries) = pages.get(page as usize).ok_or_else(|| no_such_page(page, pages.len()))?;
        let mut stored = vec![0; entries * dialect.entry_bytes()];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut stored)?;

        let (photometric, others): (Vec<_>, Vec<_>) = stored
            .chunks_exact(dialect.entry_bytes())
            .partition(|entry| dialect.decode(&entry[..2]) == PHOTOMETRIC_TAG);
        let stated = photometric.first().map(|entry| dialect.decode(&entry[4 + dialect.offset_bytes..][..2]));
        let shown = stated.filter(|&stated| stated != PALETTE).unwrap_or(BLACK_IS_ZERO);
        let directory = [
            dialect.encode(others.len() as u64 + 1, dialect.count_bytes),
            others.concat(),
            dialect.encode(PHOTOMETRIC_TAG, 2),
            dialect.encode(SHORT_TYPE, 2),
            dialect.encode(1, dialect.offset_bytes),
            dialect.encode(shown, 2),
            // The rest of the value field, and no next page.
            vec![0; 2 * dialect.offset_bytes - 2],
        ]
        .concat();

        let file_bytes = file.seek(SeekFrom::End(0))?;
        let mut header = vec![0; dialect.offset_bytes];
        file.rewind()?;
        file.read_exact(&mut header)?;
        header.extend(dialect.encode(file_bytes, dialect.offset_bytes));
        Ok(Self { file, file_bytes, header, directory, position: 0, is_palette: stated == Some(PALETTE) })
    }

    pub fn file_bytes(&self) -> u64 {
        self.file_bytes
    }
}

impl<R: Read + Seek> Read for Page<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = if self.position < self.header.len() as u64 {
            (&self.header[self.position as usize..]).read(into)?
        } else if self.position < self.file_bytes {
            if self.file.stream_position()? != self.position {
                self.file.seek(SeekFrom::Start(self.position))?;
            }
            self.file.read(into)?
        } else {
            self.directory.get((self.position - self.file_bytes) as usize..).unwrap_or_default().read(into)?
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl<R> Seek for Page<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(step) => self.position.saturating_add_signed(step),
            SeekFrom::End(step) => (self.file_bytes + self.directory.len() as u64).saturating_add_signed(step),
        };
        Ok(self.position)
    }
}
