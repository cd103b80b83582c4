//! Tells whether two files hold the same, wherever they lie.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use parking_lot::Mutex;
use xxhash_rust::xxh3::Xxh3;

use super::FileVersion;
use crate::choice::serde_as_text;
use crate::{Error, Result};

/// A file is read in up to so many blocks, evenly spread. That is all of a file of 16 MiB, and spares reading a film.
const BLOCKS: u64 = 256;
const BLOCK_BYTES: u64 = 64 << 10;
const REMEMBERED: usize = 65_536;

static KNOWN: Mutex<BTreeMap<PathBuf, (FileVersion, Fingerprint)>> = Mutex::new(BTreeMap::new());

/// A file's length and a hash of its bytes. Recipes hold these, so the way of hashing must not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fingerprint {
    bytes: u64,
    hash: u64,
}

impl Fingerprint {
    /// The fingerprint, or `None` if the file cannot be read.
    pub fn of(path: &Path) -> Option<Self> {
        let version = FileVersion::of(path);
        let known = KNOWN.lock().get(path).copied();
        if let Some((_, fingerprint)) = known.filter(|(at, _)| *at == version) {
            return Some(fingerprint);
        }
        // Reading a pipe would use it up.
        let fingerprint = path.is_file().then(|| Self::read(path).ok())??;
        let mut known = KNOWN.lock();
        if known.len() >= REMEMBERED {
            known.clear();
        }
        known.insert(path.to_owned(), (version, fingerprint));
        Some(fingerprint)
    }

    /// A file of another length is not read.
    pub fn is_of(self, path: &Path) -> bool {
        path.metadata().is_ok_and(|file| file.len() == self.bytes) && Self::of(path) == Some(self)
    }

    fn read(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let (bytes, mut hasher, mut block) = (file.metadata()?.len(), Xxh3::new(), Vec::new());
        for start in (0..bytes).step_by(bytes.div_ceil(BLOCKS).max(BLOCK_BYTES) as usize) {
            file.seek(SeekFrom::Start(start))?;
            block.clear();
            file.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)?;
            hasher.update(&block);
        }
        Ok(Self {
            bytes,
            hash: hasher.digest(),
        })
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:016x}", self.bytes, self.hash)
    }
}

impl FromStr for Fingerprint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = |(bytes, hash): (&str, &str)| {
            Some(Self {
                bytes: bytes.parse().ok()?,
                hash: u64::from_str_radix(hash, 16).ok()?,
            })
        };
        let damaged = || Error::input(format!("`{text}` is not a file's fingerprint. Delete the key."));
        text.split_once('-').and_then(parse).ok_or_else(damaged)
    }
}

serde_as_text!(Fingerprint);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_has_the_same_fingerprint_and_a_changed_file_another() {
        let folder = tempfile::tempdir().unwrap();
        let [first, copy] = ["first", "copy"].map(|name| folder.path().join(name));
        let mut bytes: Vec<_> = (0..200_001_u32).map(|index| (index % 251) as u8).collect();
        for path in [&first, &copy] {
            std::fs::write(path, &bytes).unwrap();
        }
        let fingerprint = Fingerprint::of(&first).unwrap();
        let whole = format!("200001-{:016x}", xxhash_rust::xxh3::xxh3_64(&bytes));
        assert!(fingerprint.is_of(&copy) && whole.parse::<Fingerprint>().unwrap() == fingerprint);
        bytes[200_000] += 1;
        std::fs::remove_file(&copy).unwrap();
        assert!(!fingerprint.is_of(&copy));
        std::fs::write(folder.path().join("changed"), &bytes).unwrap();
        assert!(!fingerprint.is_of(&folder.path().join("changed")));
    }
}
