//! Saves that leave either the old file or the new one, never a part.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tempfile::NamedTempFile;

use super::Destination;
use crate::error::is_open_elsewhere;
use crate::{Error, Result};

/// Virus scanners, indexers and folders that are synchronised open each new file briefly.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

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
    let mut name = temporary.into_temp_path();
    rename(&name, target)?;
    name.disable_cleanup(true);
    Ok(value)
}

/// Unlike tempfile's own, this takes long paths on Windows, and waits for a file that is open there only for a moment.
fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let started = Instant::now();
    loop {
        match fs::rename(from, to) {
            Err(error) if is_open_elsewhere(&error) && started.elapsed() < LONGEST_WAIT => {
                thread::sleep(LONGEST_WAIT / 50);
            }
            outcome => return outcome,
        }
    }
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
