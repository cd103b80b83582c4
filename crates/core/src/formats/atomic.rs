//! Saves that leave either the old file or the new one, never a part.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tempfile::NamedTempFile;

use super::Destination;
use crate::{Error, Result};

/// The temporary files of the saves that are under way.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub fn write<T>(destination: &Destination, fill: impl FnOnce(&mut BufWriter<&File>) -> Result<T>) -> Result<T> {
    let attempt = || {
        let temporary = start(destination.target())?;
        let name = temporary.path().to_owned();
        let outcome = finish(temporary, destination.target(), fill);
        UNFINISHED.lock().retain(|other| *other != name);
        outcome
    };
    attempt().map_err(|error| error.writing(destination.path()))
}

fn start(target: &Path) -> Result<NamedTempFile> {
    let mut unfinished = UNFINISHED.lock();
    let folder = target.parent().unwrap_or(Path::new("."));
    // `File::create_new` gives the usual permissions, where tempfile's own would be private.
    let temporary = tempfile::Builder::new()
        .prefix(".matchlight-")
        .make_in(folder, |name| File::create_new(name))?;
    unfinished.push(temporary.path().to_owned());
    Ok(temporary)
}

fn finish<T>(
    temporary: NamedTempFile,
    target: &Path,
    fill: impl FnOnce(&mut BufWriter<&File>) -> Result<T>,
) -> Result<T> {
    let mut writer = BufWriter::new(temporary.as_file());
    let value = fill(&mut writer)?;
    writer.flush()?;
    drop(writer);
    if let Ok(old) = fs::metadata(target) {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    temporary.as_file().sync_all()?;
    temporary.persist(target).map_err(|failure| failure.error)?;
    Ok(value)
}

/// Removes the temporary files, and keeps any other save from starting. The process must end next.
pub fn abandon_all() {
    let unfinished = UNFINISHED.lock();
    for path in unfinished.iter() {
        let _ = fs::remove_file(path);
    }
    parking_lot::MutexGuard::leak(unfinished);
}

pub fn write_text(destination: &Destination, text: &str) -> Result<()> {
    write(destination, |file| Ok(file.write_all(text.as_bytes())?))
}

pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|cause| Error::from(cause).writing(folder))
}
