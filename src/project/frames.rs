//! Turns files, folders, patterns and stacks into frames, in natural order.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::recipe::{Action, Recipe, SampleImage};
use crate::formats::{self, Guard, IMAGE_EXTENSIONS};
use crate::{Error, Image, Result};

/// Changes when a file does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FileStamp {
    bytes: Option<u64>,
    modified: Option<SystemTime>,
    /// A copy can keep its original's size and time, but not these.
    inode_and_change: (u64, i64, i64),
}

impl FileStamp {
    pub fn of(path: &Path) -> Self {
        let Ok(metadata) = path.metadata() else { return Self::default() };
        #[cfg(unix)]
        let inode_and_change = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let inode_and_change = Default::default();
        Self { bytes: Some(metadata.len()), modified: metadata.modified().ok(), inode_and_change }
    }
}

/// One picture of a sequence, as it was when it was listed.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub path: PathBuf,
    pub page: u32,
    pub stamp: FileStamp,
    pub sample: Option<SampleImage>,
}

impl Frame {
    pub fn decode(&self) -> Result<Image> {
        match self.sample {
            Some(sample) => sample.decode(self.page),
            None => formats::read(&self.path, self.page),
        }
    }

    pub fn action(&self) -> Action {
        match self.sample {
            Some(image) => Action::Sample { image, page: self.page },
            None => Action::File { path: self.path.clone(), page: self.page },
        }
    }

    /// Whether both are the same page of the same file, which may have changed between them.
    pub fn is_at(&self, other: &Self) -> bool {
        self.page == other.page && self.path == other.path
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

/// Opens every file, to count its pages. One that cannot be read is one frame, which fails in its turn.
pub fn frames_of(sources: &[PathBuf]) -> Result<Vec<Frame>> {
    let pages = |path: PathBuf| {
        let stamp = FileStamp::of(&path);
        let count = formats::page_count(&path).unwrap_or(1).max(1);
        (0..count).map(move |page| Frame { path: path.clone(), page, stamp, sample: None })
    };
    Ok(expand(sources)?.into_iter().flat_map(pages).collect())
}

impl Recipe {
    /// The built-in picture whose pages are the frames.
    pub fn paged_sample(&self) -> Option<SampleImage> {
        match self.scene_action()? {
            &Action::Sample { image, .. } if self.frames.is_empty() && image.pages() > 1 => Some(image),
            _ => None,
        }
    }

    /// The frames that the recipe names. Without any, it is run once as it stands.
    pub fn own_frames(&self) -> Result<Vec<Frame>> {
        let Some(image) = self.paged_sample() else {
            return frames_of(&self.frames).map_err(|error| error.of_key("frames"));
        };
        let frame =
            |page| Frame { path: image.to_string().into(), page, stamp: FileStamp::default(), sample: Some(image) };
        Ok((0..image.pages()).map(frame).collect())
    }

    /// Protects every file that the recipe reads, its frames included.
    pub fn guard(&self) -> Guard {
        let frames = self.frames.iter().filter_map(|source| files_of(source).ok()).flatten();
        Guard::default().reading(self.files()).reading(frames)
    }
}
