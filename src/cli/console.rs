//! Writing to a terminal or a pipe without panicking when it closes.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use crate::formats::{self, Destination, Guard};
use crate::{Error, Image, Result};

/// Writes whole lines to stdout. Returns false once the reader has gone, which is no error.
pub fn data(text: &str) -> Result<bool> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Error::from(error).writing(Path::new("to stdout"))),
    }
}

pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "note: {text}");
}

pub fn error(error: &Error) {
    let _ = writeln!(io::stderr(), "error: {error}");
}

/// Refuses a bad name for an image before any work is done.
pub fn claim_image(guard: &mut Guard, path: &Path) -> Result<Destination> {
    formats::Output::of(path)?;
    guard.claim(path)
}

pub fn save(image: &Image, destination: &Destination) -> Result<()> {
    formats::write(image, destination)?.into_iter().for_each(note);
    Ok(())
}
