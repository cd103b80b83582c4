//! Saves that leave either the old file or the new one, never a part.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use crate::{Error, Result};

pub fn write<T>(path: &Path, fill: impl FnOnce(&mut BufWriter<&File>) -> Result<T>) -> Result<T> {
    let attempt = || -> Result<T> {
        // Through a link, the file it points to is replaced and the link stays.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let old = fs::metadata(&target).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Err(Error::file("it is a folder or a device. Name a file."));
        }
        // `File::create_new` gives the usual permissions, where tempfile's own would be private.
        let temporary =
            tempfile::Builder::new().prefix(".matchlight-").make_in(folder, |name| File::create_new(name))?;
        let mut writer = BufWriter::new(temporary.as_file());
        let value = fill(&mut writer)?;
        writer.flush()?;
        drop(writer);
        if let Some(old) = old {
            temporary.as_file().set_permissions(old.permissions())?;
        }
        temporary.as_file().sync_all()?;
        temporary.persist(&target).map_err(|failure| failure.error)?;
        Ok(value)
    };
    attempt().map_err(|error| error.writing(path))
}

pub fn write_text(path: &Path, text: &str) -> Result<()> {
    write(path, |file| Ok(file.write_all(text.as_bytes())?))
}

pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|cause| Error::from(cause).writing(folder))
}

/// Refuses an output that is one of the inputs, under whatever name.
pub fn protect_inputs<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let Ok(target) = fs::canonicalize(output) else { return Ok(()) };
    if inputs.into_iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == target)) {
        return Err(Error::input("it is also an input. Choose another name.").writing(output));
    }
    Ok(())
}
