//! Writing to a terminal or a pipe without panicking when it closes.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use matchlight_core::formats::{self, Destination, Guard};

use super::Status;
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

/// Says each note once.
#[derive(Default)]
pub struct Notes(HashSet<String>);

impl Notes {
    pub fn say(&mut self, text: &str) {
        if self.0.insert(text.into()) {
            note(text);
        }
    }

    /// A mistake in the settings is the same for every page of a stack.
    pub fn complain(&mut self, fault: &Error) {
        if self.0.insert(fault.to_string()) {
            error(fault);
        }
    }
}

pub fn unless_any_failed(failures: usize, frames: usize) -> Result<Status> {
    match failures {
        0 => Ok(Status::Success),
        _ if failures == frames => Err(Error::file(format!("{failures} of {frames} frames failed."))),
        _ => Err(Error::file(format!(
            "{failures} of {frames} frames failed. The others were done."
        ))),
    }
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
