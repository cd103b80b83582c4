//! Text files, read whole but only up to a limit.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::{Error, Result};

const HEAD_BYTES: u64 = 4096;

/// A kind of text file.
#[derive(Clone, Copy)]
pub struct Kind {
    /// The name, with its article.
    pub name: &'static str,
    pub most_mebibytes: u64,
}

impl Kind {
    pub fn check_size(self, bytes: u64) -> Result<()> {
        let Self { name, most_mebibytes } = self;
        if bytes > most_mebibytes << 20 {
            return Err(Error::limit(format!(
                "it is past the limit of {most_mebibytes} MiB for {name}. Check that it is the right file."
            )));
        }
        Ok(())
    }

    pub fn open(self, path: &Path) -> Result<Vec<u8>> {
        let file = File::open(path)?;
        self.check_size(file.metadata()?.len())?;
        self.read(file)
    }

    /// What is not text is refused before the rest of it is read.
    pub fn read(self, mut reader: impl Read) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        reader.by_ref().take(HEAD_BYTES).read_to_end(&mut bytes)?;
        if bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]) {
            return Err(Error::file("it is UTF-16 text. Save it as UTF-8."));
        }
        if bytes.contains(&0) {
            return Err(Error::file(format!(
                "it is not text, so it is not {}. Check that it is the right file.",
                self.name
            )));
        }
        reader.take(self.most_mebibytes << 20).read_to_end(&mut bytes)?;
        self.check_size(bytes.len() as u64)?;
        Ok(bytes)
    }
}

/// The lines of a text, whichever system saved it.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}')
        .lines()
        .flat_map(|line| line.split('\r'))
}
