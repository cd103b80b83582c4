//! The chain of a TIFF's directories. The decoder would refuse all of it for one broken link.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use tiff_reader::header::TiffHeader;
use tiff_reader::source::{FileSource, TiffSource};
use tiff_reader::{ByteOrder, Ifd, OpenOptions, TiffError, TiffFile};

use super::{explain, number, ranges};
use crate::Result;

const NEW_SUBFILE_TYPE: u16 = 254;
const SUBFILE_TYPE: u16 = 255;
const SUB_DIRECTORIES: u64 = 330;
/// Tags that a directory repeats get codes from this one up, in their order.
const FIRST_REPEAT: u16 = 65_400;
const DESCRIPTION: u16 = 270;
const REDUCED_OR_MASK: u64 = 0b101;

/// One stored picture.
#[derive(Clone, Copy)]
pub struct Plane {
    pub directory: u64,
    /// How much later the pixels lie than the directory says. Large stacks have one directory for all their planes.
    pub shift: u64,
}

/// The file as the decoder is shown it: with no directories of its own, and with the pixels shifted.
struct View {
    file: Arc<FileSource>,
    shift: u64,
}

impl TiffSource for View {
    fn len(&self) -> u64 {
        self.file.len()
    }

    fn read_exact_at(&self, offset: u64, length: usize) -> Result<Vec<u8>, TiffError> {
        if offset > 0 {
            return self.file.read_exact_at(offset.saturating_add(self.shift), length);
        }
        let mut header = self.file.read_exact_at(0, length)?;
        let link = if header.iter().take(4).any(|&byte| byte == 43) {
            8..16
        } else {
            4..8
        };
        header.get_mut(link).unwrap_or_default().fill(0);
        Ok(header)
    }
}

/// The file with one directory's entries replaced.
struct WithEntries<'a> {
    file: &'a FileSource,
    start: u64,
    entries: Vec<u8>,
}

impl TiffSource for WithEntries<'_> {
    fn len(&self) -> u64 {
        self.file.len()
    }

    fn read_exact_at(&self, offset: u64, length: usize) -> Result<Vec<u8>, TiffError> {
        let mut bytes = self.file.read_exact_at(offset, length)?;
        if let Some(entries) = bytes.get_mut(..self.entries.len()).filter(|_| offset == self.start) {
            entries.copy_from_slice(&self.entries);
        }
        Ok(bytes)
    }
}

/// Micro-Manager writes two: OME's and ImageJ's.
pub fn descriptions(directory: &Ifd) -> Vec<&str> {
    let tags = directory
        .tags()
        .iter()
        .filter(|tag| tag.code == DESCRIPTION || tag.code >= FIRST_REPEAT);
    tags.filter_map(|tag| tag.value.as_str()).collect()
}

pub struct File {
    source: Arc<FileSource>,
    header: TiffHeader,
    pub decoder: TiffFile,
}

pub struct Chain {
    /// The offsets of the pictures at full size whose pixels are all there.
    pub whole: Vec<u64>,
    pub is_broken: bool,
}

impl File {
    pub fn open(path: &Path, shift: u64) -> Result<Self> {
        let attempt = || {
            let source = Arc::new(FileSource::open(path)?);
            let header = TiffHeader::parse(&source.read_exact_at(0, source.len().min(16) as usize)?)?;
            let options = OpenOptions {
                block_cache_bytes: 0,
                decode_output_bytes: 8 << 30,
                ..OpenOptions::default()
            };
            let view = Arc::new(View {
                file: Arc::clone(&source),
                shift,
            });
            Ok(Self {
                source,
                header,
                decoder: TiffFile::from_source_with_options(view, options)?,
            })
        };
        attempt().map_err(explain)
    }

    pub fn bytes(&self) -> u64 {
        self.source.len()
    }

    pub fn directory(&self, offset: u64) -> Result<Ifd> {
        let parse = |source: &dyn TiffSource| tiff_reader::ifd::parse_ifd_at(source, &self.header, offset);
        parse(&*self.source)
            .or_else(|error| parse(&self.without_repeats(offset).ok_or(error)?))
            .map_err(explain)
    }

    pub fn first_directory(&self) -> Result<Ifd> {
        self.directory(self.header.first_ifd_offset)
    }

    /// The decoder refuses a directory that has a tag twice, where libtiff takes the first.
    fn without_repeats(&self, directory: u64) -> Option<WithEntries<'_>> {
        let (start, size, count) = self.entries(directory).filter(|entries| entries.2 <= u16::MAX.into())?;
        let mut entries = self.source.read_exact_at(start, (size * count) as usize).ok()?;
        let (mut seen, mut codes) = (HashSet::new(), FIRST_REPEAT..=u16::MAX);
        for entry in entries.chunks_exact_mut(size as usize) {
            if !seen.insert([entry[0], entry[1]]) {
                let code = codes.next()?;
                let is_little = self.header.byte_order == ByteOrder::LittleEndian;
                entry[..2].copy_from_slice(&if is_little {
                    code.to_le_bytes()
                } else {
                    code.to_be_bytes()
                });
            }
        }
        Some(WithEntries {
            file: &self.source,
            start,
            entries,
        })
    }

    pub fn text_at(&self, offset: u64, bytes: usize) -> Option<String> {
        let bytes = self.source.read_exact_at(offset, bytes).ok()?;
        Some(encoding_rs::WINDOWS_1252.decode(&bytes).0.trim_end_matches('\0').into())
    }

    pub fn number_at(&self, offset: u64, bytes: usize) -> Option<u64> {
        let mut field = self.source.read_exact_at(offset, bytes).ok()?;
        if self.header.byte_order == ByteOrder::LittleEndian {
            field.reverse();
        }
        Some(field.into_iter().fold(0, |number, byte| number << 8 | u64::from(byte)))
    }

    /// Where a directory's entries start, their size, and how many there are.
    fn entries(&self, directory: u64) -> Option<(u64, u64, u64)> {
        let (count_bytes, entry_bytes) = if self.header.is_bigtiff() { (8, 20) } else { (2, 12) };
        Some((
            directory + count_bytes as u64,
            entry_bytes,
            self.number_at(directory, count_bytes)?,
        ))
    }

    fn link_at(&self, offset: u64) -> Option<u64> {
        self.number_at(offset, if self.header.is_bigtiff() { 8 } else { 4 })
    }

    fn after(&self, directory: u64) -> Option<u64> {
        let (start, size, count) = self.entries(directory)?;
        self.link_at(count.checked_mul(size)?.checked_add(start)?)
    }

    /// How many values a tag has, and where its entry holds them or their offset.
    fn entry(&self, directory: u64, code: u64) -> Option<(u64, u64)> {
        let (start, size, count) = self.entries(directory)?;
        let entry = (0..count)
            .map(|index| start + index * size)
            .find(|&entry| self.number_at(entry, 2) == Some(code))?;
        Some((self.link_at(entry + 4)?, entry + 4 + (size - 4) / 2))
    }

    /// The count and the offset of a tag whose values are not of the type that it states.
    pub fn values_of(&self, directory: u64, code: u64) -> Option<(u64, u64)> {
        let (count, value) = self.entry(directory, code)?;
        Some((count, self.link_at(value)?))
    }

    /// The directories below one. The decoder does not know the type of this entry.
    fn below(&self, directory: u64) -> Option<Vec<u64>> {
        let (links, value) = self.entry(directory, SUB_DIRECTORIES)?;
        let link_bytes = if self.header.is_bigtiff() { 8 } else { 4 };
        let first = if links == 1 { value } else { self.link_at(value)? };
        (0..links.min(64))
            .map(|index| self.link_at(first.saturating_add(index * link_bytes)))
            .collect()
    }

    pub fn chain(&self) -> Result<Chain> {
        let (mut whole, mut previews, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        let mut next = Some(self.header.first_ifd_offset);
        while let Some(offset) = next.filter(|&offset| offset != 0 && seen.insert(offset)) {
            let directory = match self.directory(offset) {
                Err(error) if seen.len() == 1 => return Err(error),
                Err(_) => break,
                Ok(directory) => directory,
            };
            if is_preview(&directory) {
                previews.push(offset);
                // Cameras keep the picture itself below its preview.
                let below = self.below(offset).unwrap_or_default();
                whole.extend(
                    below
                        .into_iter()
                        .filter(|&child| self.directory(child).is_ok_and(|child| !is_preview(&child))),
                );
            } else if ranges::extent(&directory, self.bytes()).is_none_or(|extent| extent.end <= self.bytes()) {
                whole.push(offset);
            } else {
                break;
            }
            next = self.after(offset);
        }
        let is_broken = next != Some(0);
        // A level that was taken out of a pyramid keeps its mark.
        if whole.is_empty() && !is_broken {
            whole.extend(previews.first());
        }
        Ok(Chain { whole, is_broken })
    }
}

fn is_preview(directory: &Ifd) -> bool {
    number(directory, NEW_SUBFILE_TYPE).is_some_and(|kind| kind & REDUCED_OR_MASK != 0)
        || number(directory, SUBFILE_TYPE) == Some(2)
}
