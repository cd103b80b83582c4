//! The library's way to open and save one image.

use std::path::Path;

use crate::formats::{self, Guard, Page, Wanted};
use crate::{Image, Result};

impl Image {
    /// Reads a file, or the first page of a stack or video. The content decides the format.
    ///
    /// What is left out, such as further pages or channels, goes to the `log` crate as warnings.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let Page { image, about } = formats::read(path.as_ref(), 0, &Wanted::Usual)?;
        for note in &about.notes {
            log::warn!("{note}");
        }
        if about.file.pages > 1 {
            log::warn!(
                "{} has {} pages, and only the first is read.",
                path.as_ref().display(),
                about.file.pages
            );
        }
        Ok(image)
    }

    /// Writes a file atomically. The extension picks the format: `.tif` and `.npy` keep every value.
    ///
    /// If the format cannot hold the values, the result says what was done to them.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Option<String>> {
        formats::Output::of(path.as_ref())?;
        formats::write(self, &Guard::default().claim(path.as_ref())?)
    }
}
