//! Turns files, folders, patterns and stacks into frames, in natural order.

use std::path::{Path, PathBuf};

use super::operation::Operation;
use super::{Action, Recipe, SampleImage};
use crate::formats::{self, IMAGE_EXTENSIONS};
use crate::{Error, Image, Result};

/// One picture of a sequence.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub path: PathBuf,
    pub page: u32,
    sample: Option<SampleImage>,
}

impl Frame {
    pub fn decode(&self) -> Result<Image> {
        self.sample.map_or_else(|| formats::read(&self.path, self.page), |sample| sample.decode(self.page))
    }

    pub fn action(&self) -> Action {
        self.sample.map_or_else(
            || Action::File { path: self.path.clone(), page: self.page },
            |image| Action::Sample { image, page: self.page },
        )
    }

    pub fn operation(&self) -> Operation {
        match self.sample {
            Some(sample) => Operation::Sample(sample, self.page),
            None => Operation::read(&self.path, self.page),
        }
    }
}

fn sort_naturally(paths: &mut [PathBuf]) {
    paths.sort_by(|a, b| natord::compare_ignore_case(&a.to_string_lossy(), &b.to_string_lossy()).then(a.cmp(b)));
}

fn is_picture(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !is_hidden && IMAGE_EXTENSIONS.contains(&formats::extension(path).as_str()) && !path.is_dir()
}

fn files_of(source: &Path) -> Result<Vec<PathBuf>> {
    let text = source.to_string_lossy();
    let mut files: Vec<_> = if source.is_dir() {
        let entries = source.read_dir().map_err(|cause| Error::from(cause).reading(source))?;
        entries.filter_map(|entry| Some(entry.ok()?.path())).filter(|path| is_picture(path)).collect()
    } else if let (false, true, Ok(found)) = (source.exists(), text.contains(['*', '?', '[']), glob::glob(&text)) {
        found.flatten().filter(|path| !path.is_dir()).collect()
    } else {
        return Ok(vec![source.to_owned()]);
    };
    if files.is_empty() {
        return Err(Error::file("no pictures are there. Check the folder or pattern.").reading(source));
    }
    sort_naturally(&mut files);
    Ok(files)
}

/// The files that `sources` stand for.
pub fn expand(sources: &[PathBuf]) -> Result<Vec<PathBuf>> {
    // A shell puts frame10 before frame2, so neighbours that differ only in their numbers are put in order.
    let without_numbers = |path: &PathBuf| path.to_string_lossy().replace(|c: char| c.is_ascii_digit(), "");
    let mut sources = sources.to_vec();
    sources.chunk_by_mut(|a, b| without_numbers(a) == without_numbers(b)).for_each(sort_naturally);
    Ok(sources.iter().map(|source| files_of(source)).collect::<Result<Vec<_>>>()?.concat())
}

/// A file that cannot be read is one frame, which fails in its turn.
pub fn frames_of(sources: &[PathBuf]) -> Result<Vec<Frame>> {
    let pages = |path: PathBuf| {
        (0..formats::page_count(&path).unwrap_or(1).max(1)).map(move |page| Frame {
            path: path.clone(),
            page,
            sample: None,
        })
    };
    Ok(expand(sources)?.into_iter().flat_map(pages).collect())
}

impl Recipe {
    /// The frames that the recipe names. Without any, it is run once as it stands.
    pub fn own_frames(&self) -> Result<Vec<Frame>> {
        match self.scene_action() {
            Some(&Action::Sample { image, .. }) if self.frames.is_empty() && image.pages() > 1 => Ok((0..image
                .pages())
                .map(|page| Frame { path: image.to_string().into(), page, sample: Some(image) })
                .collect()),
            _ => frames_of(&self.frames),
        }
    }
}
