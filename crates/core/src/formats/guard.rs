//! The one check on where output may go. Nothing can be written without a [`Destination`], and only this gives one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// The system gives up on a chain of links at about this length too.
const MOST_LINKS: usize = 40;

/// A file that may be written.
#[derive(Clone, Debug)]
pub struct Destination {
    path: PathBuf,
    target: PathBuf,
}

impl Destination {
    /// The path as the user named it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where its links lead. That file is replaced, and the links stay.
    pub(super) fn target(&self) -> &Path {
        &self.target
    }
}

/// Knows the files that one piece of work reads, and those that it is to write.
#[derive(Default)]
pub struct Guard {
    inputs: HashSet<PathBuf>,
    outputs: HashSet<PathBuf>,
}

impl Guard {
    #[must_use]
    pub fn reading(mut self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        self.inputs
            .extend(inputs.into_iter().map(|input| resolve(input.as_ref())));
        self
    }

    pub fn claim(&mut self, path: &Path) -> Result<Destination> {
        let target = resolve(path);
        self.check(&target).map_err(|error| error.writing(path))?;
        self.outputs.insert(folded(&target));
        Ok(Destination {
            path: path.to_owned(),
            target,
        })
    }

    fn check(&self, target: &Path) -> Result<()> {
        if self.inputs.contains(target) {
            return Err(Error::input("it is also an input. Choose another name."));
        }
        if self.outputs.contains(&folded(target)) {
            return Err(Error::input(
                "another output goes there too. Give each a name of its own.",
            ));
        }
        match target.metadata() {
            Ok(old) if !old.is_file() => Err(Error::file("it is a folder or a device. Name a file.")),
            Ok(old) if old.permissions().readonly() => Err(Error::file(
                "it is read-only. Make it writable, or choose another name.",
            )),
            _ => Ok(()),
        }
    }
}

/// On Windows and macOS, two new names that differ only in case would be one file.
fn folded(path: &Path) -> PathBuf {
    if cfg!(any(windows, target_os = "macos")) {
        path.to_string_lossy().to_lowercase().into()
    } else {
        path.to_owned()
    }
}

/// The one name of the file that `path` leads to, whether or not that exists yet.
pub fn resolve(path: &Path) -> PathBuf {
    let mut path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    for _ in 0..MOST_LINKS {
        match path.read_link() {
            Ok(next) => path = path.with_file_name(next),
            Err(_) => break,
        }
    }
    dunce::canonicalize(&path).unwrap_or_else(|_| in_real_folder(&path))
}

/// `path` with the links among its folders followed, so that `..` leads where it seems to.
pub fn in_real_folder(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    match (path.parent().map(dunce::canonicalize), path.file_name()) {
        (Some(Ok(folder)), Some(name)) => folder.join(name),
        _ => path,
    }
}
