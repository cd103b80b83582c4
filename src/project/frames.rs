//! Turns files, folders, patterns and stacks into frames, in natural order.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Source;
use super::recipe::{Action, Recipe, SampleImage};
use crate::formats::{self, Guard, IMAGE_EXTENSIONS};
use crate::{Error, Image, Result};

/// Changes when a file does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FileStamp {
    bytes: Option<u64>,
    modified: Option<SystemTime>,
    /// A copy can keep its original's size and time, but not these. Windows has only a time of creation.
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
        #[cfg(windows)]
        let inode_and_change = (std::os::windows::fs::MetadataExt::creation_time(&metadata), 0, 0);
        #[cfg(not(any(unix, windows)))]
        let inode_and_change = Default::default();
        Self { bytes: Some(metadata.len()), modified: metadata.modified().ok(), inode_and_change }
    }
}

/// A picture that is no file.
#[derive(Clone, Debug, PartialEq)]
pub enum BuiltIn {
    Sample(SampleImage),
    Pasted(Image),
}

/// One picture of a sequence, as it was when it was listed.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// Of one that is built in, its name.
    pub path: PathBuf,
    pub page: u32,
    pub stamp: FileStamp,
    pub built_in: Option<BuiltIn>,
}

impl Frame {
    pub fn of_file(path: PathBuf, page: u32) -> Self {
        Self { stamp: FileStamp::of(&path), path, page, built_in: None }
    }

    pub fn pasted(name: &str, pixels: Image) -> Self {
        Self { path: name.into(), page: 0, stamp: FileStamp::default(), built_in: Some(BuiltIn::Pasted(pixels)) }
    }

    fn of_sample(sample: SampleImage, page: u32) -> Self {
        let built_in = Some(BuiltIn::Sample(sample));
        Self { path: sample.to_string().into(), page, stamp: FileStamp::default(), built_in }
    }

    /// Of a step that only brings a picture in.
    pub fn of_step(name: &str, action: &Action) -> Option<Self> {
        match action {
            Action::File { path, page } => Some(Self::of_file(path.clone(), *page)),
            &Action::Sample { image, page } => Some(Self::of_sample(image, page)),
            Action::Embedded { pixels } => Some(Self::pasted(name, pixels.clone())),
            _ => None,
        }
    }

    pub fn name(&self) -> String {
        formats::short_name(&self.path)
    }

    pub fn decode(&self) -> Result<Image> {
        match &self.built_in {
            Some(BuiltIn::Sample(sample)) => sample.decode(self.page),
            Some(BuiltIn::Pasted(pixels)) => Ok(pixels.clone()),
            None => formats::read(&self.path, self.page),
        }
    }

    pub fn action(&self) -> Action {
        match self.built_in.clone() {
            Some(BuiltIn::Sample(image)) => Action::Sample { image, page: self.page },
            Some(BuiltIn::Pasted(pixels)) => Action::Embedded { pixels },
            None => Action::File { path: self.path.clone(), page: self.page },
        }
    }

    /// What stands for it, and for its file's other pages.
    pub fn source(&self) -> Source {
        Source::of_step(&self.name(), &self.action()).unwrap_or_else(|| Source::path(&self.path))
    }

    /// Whether both are the same page of the same file, which may have changed between them.
    pub fn is_at(&self, other: &Self) -> bool {
        self.page == other.page && self.path == other.path
    }
}

fn sort_naturally(paths: &mut [PathBuf]) {
    paths.sort_by(|a, b| natord::compare_ignore_case(&a.to_string_lossy(), &b.to_string_lossy()).then(a.cmp(b)));
}

pub(super) fn is_picture(path: &Path) -> bool {
    let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !is_hidden && IMAGE_EXTENSIONS.contains(&formats::extension(path).as_str()) && !path.is_dir()
}

fn files_of(source: &Path) -> Result<Vec<PathBuf>> {
    let text = source.to_string_lossy();
    // On Windows no shell expands a pattern, and `*.jpg` must find a camera's IMG.JPG.
    let patterns = glob::MatchOptions { case_sensitive: !cfg!(windows), ..glob::MatchOptions::new() };
    let mut files: Vec<_> = if source.is_dir() {
        let entries = source.read_dir().map_err(|cause| Error::from(cause).reading(source))?;
        entries.filter_map(|entry| Some(entry.ok()?.path())).filter(|path| is_picture(path)).collect()
    } else if let (false, true, Ok(found)) =
        (source.exists(), text.contains(['*', '?', '[']), glob::glob_with(&text, patterns))
    {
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

/// A shell puts frame10 before frame2, so neighbours that differ only in their numbers are put in order.
fn in_order(sources: &[PathBuf]) -> Vec<PathBuf> {
    let without_numbers = |path: &PathBuf| path.to_string_lossy().replace(|c: char| c.is_ascii_digit(), "");
    let mut sources = sources.to_vec();
    sources.chunk_by_mut(|a, b| without_numbers(a) == without_numbers(b)).for_each(sort_naturally);
    sources
}

/// The files that `sources` stand for.
pub fn expand(sources: &[PathBuf]) -> Result<Vec<PathBuf>> {
    Ok(in_order(sources).iter().map(|source| files_of(source)).collect::<Result<Vec<_>>>()?.concat())
}

/// Opens the file, to count its pages. One that cannot be read is one frame, which fails in its turn.
fn pages_of(path: PathBuf) -> impl Iterator<Item = Frame> {
    let first = Frame::of_file(path, 0);
    let count = formats::page_count(&first.path).unwrap_or(1).max(1);
    (0..count).map(move |page| Frame { page, ..first.clone() })
}

pub fn frames_of(sources: &[PathBuf]) -> Result<Vec<Frame>> {
    Ok(expand(sources)?.into_iter().flat_map(pages_of).collect())
}

impl Recipe {
    /// The frames that the recipe names. Without any, it is run once as it stands.
    pub fn own_frames(&self) -> Result<Vec<Frame>> {
        self.list(files_of).map_err(|error| error.of_key("pictures"))
    }

    /// Like [`Self::own_frames`], but a folder or pattern without pictures is a frame too, which fails in its turn.
    pub fn frames_with_faults(&self) -> Vec<Frame> {
        self.list(|source| Ok(files_of(source).unwrap_or_else(|_| vec![source.to_owned()]))).unwrap_or_default()
    }

    fn list(&self, files_of: impl Fn(&Path) -> Result<Vec<PathBuf>>) -> Result<Vec<Frame>> {
        let pages = |sample: SampleImage| (0..sample.pages()).map(move |page| Frame::of_sample(sample, page));
        let mut frames = Vec::new();
        if let (Some(&Action::Sample { image, .. }), []) = (self.scene_action(), &*self.pictures) {
            frames.extend(pages(image).filter(|_| image.pages() > 1));
        }
        for run in self.pictures.chunk_by(|a, b| a.as_path().and(b.as_path()).is_some()) {
            match run {
                [Source::Sample { sample }] => frames.extend(pages(*sample)),
                [Source::Pasted { name, pixels }] => frames.push(Frame::pasted(name, pixels.clone())),
                paths => {
                    let paths: Vec<_> = paths.iter().filter_map(Source::as_path).map(PathBuf::from).collect();
                    for path in in_order(&paths) {
                        frames.extend(files_of(&path)?.into_iter().flat_map(pages_of));
                    }
                }
            }
        }
        Ok(frames)
    }

    pub fn scene_frame(&self) -> Option<Frame> {
        Frame::of_step(self.scene.as_ref()?, self.scene_action()?)
    }

    /// Protects every file that the recipe reads, its frames included.
    pub fn guard(&self) -> Guard {
        let frames = self.pictures.paths().filter_map(|source| files_of(source).ok()).flatten();
        Guard::default().reading(self.files()).reading(self.corrected_files()).reading(frames)
    }
}
