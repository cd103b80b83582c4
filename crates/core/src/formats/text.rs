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

    pub fn open(self, path: &Path) -> Result<Text> {
        let file = File::open(path)?;
        self.check_size(file.metadata()?.len())?;
        self.read(file)
    }

    /// Reads UTF-8, or what a byte-order mark names. What is not text is refused before the rest of it is read.
    pub fn read(self, mut reader: impl Read) -> Result<Text> {
        let mut bytes = Vec::new();
        reader.by_ref().take(HEAD_BYTES).read_to_end(&mut bytes)?;
        if Text::decode(&bytes).content.contains('\0') {
            return Err(Error::file(format!(
                "it is not text, so it is not {}. Check that it is the right file.",
                self.name
            )));
        }
        reader.take(self.most_mebibytes << 20).read_to_end(&mut bytes)?;
        self.check_size(bytes.len() as u64)?;
        Ok(Text::decode(&bytes))
    }
}

pub struct Text {
    pub content: String,
    /// Some bytes were of another encoding, and U+FFFD stands in their place.
    has_replacements: bool,
}

impl Text {
    fn decode(bytes: &[u8]) -> Self {
        let (content, _, has_replacements) = encoding_rs::UTF_8.decode(bytes);
        Self {
            content: content.into_owned(),
            has_replacements,
        }
    }

    /// The content, for a file in which every letter matters.
    pub fn exact(self) -> Result<String> {
        if self.has_replacements {
            return Err(Error::file("it is not UTF-8 text. Save it as UTF-8."));
        }
        Ok(self.content)
    }
}

/// The lines of a text, whichever system saved it.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOTE: Kind = Kind {
        name: "a note",
        most_mebibytes: 1,
    };

    #[test]
    fn a_byte_order_mark_names_the_encoding() {
        let (text, marked) = ("größe 5 µm\r\n", "\u{feff}größe 5 µm\r\n");
        let little: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<_> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [text.as_bytes(), marked.as_bytes(), &little, &big] {
            assert_eq!(NOTE.read(bytes).and_then(Text::exact).unwrap(), text);
        }
        assert!(NOTE.read(&b"5 \xb5m"[..]).unwrap().exact().is_err());
        assert!(NOTE.read(&b"\x89PNG\0\0"[..]).is_err());
    }
}
