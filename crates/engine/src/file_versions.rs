//! The versions of a recipe's files, as they were when they were first looked at.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use matchlight_core::formats::FileVersion;

use crate::project::files::files_of;
use crate::project::recipe::Recipe;

#[derive(Default)]
pub struct FileVersions {
    files: RefCell<HashMap<PathBuf, FileVersion>>,
    /// The versions of the files that each folder or pattern stands for.
    listed: RefCell<HashMap<PathBuf, Vec<FileVersion>>>,
}

impl FileVersions {
    pub fn of_files(recipe: &Recipe) -> Self {
        let files = recipe
            .files()
            .map(|path| (path.to_owned(), FileVersion::of(path)))
            .collect();
        Self {
            files: RefCell::new(files),
            listed: RefCell::default(),
        }
    }

    pub fn of(&self, path: &Path) -> FileVersion {
        *self
            .files
            .borrow_mut()
            .entry(path.to_owned())
            .or_insert_with(|| FileVersion::of(path))
    }

    pub fn of_all_in(&self, source: &Path) -> Vec<FileVersion> {
        self.listed
            .borrow_mut()
            .entry(source.to_owned())
            .or_insert_with(|| list(source))
            .clone()
    }

    pub fn are_current(&self) -> bool {
        self.files
            .borrow()
            .iter()
            .all(|(path, version)| FileVersion::of(path) == *version)
            && self
                .listed
                .borrow()
                .iter()
                .all(|(source, versions)| list(source) == *versions)
    }
}

fn list(source: &Path) -> Vec<FileVersion> {
    files_of(source)
        .unwrap_or_default()
        .taken
        .iter()
        .map(|file| FileVersion::of(file))
        .collect()
}
