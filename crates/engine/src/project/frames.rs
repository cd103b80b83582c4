//! Turns files, folders, patterns and stacks into frames, in natural order.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use matchlight_core::formats::{self, FileInfo, FileVersion, Guard, Page, Wanted};
use matchlight_core::{Error, Image, Result};

use super::Source;
use super::files::{Files, files_of, files_of_all};
use super::recipe::{Calibration, Recipe, SampleImage};
use crate::steps::{Action, Picture};

/// One picture of a sequence, as it was when it was listed.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The file's path, or the name of a picture that is no file.
    pub path: PathBuf,
    pub page: u32,
    pub version: FileVersion,
    pub source: Source,
    /// Which of its file's sequences through time it belongs to: its depth, in a stack that has both.
    pub lane: u32,
    /// The first page of its recording, in a file that has several.
    pub series: u32,
    /// What was skipped beside it.
    pub note: Option<Arc<str>>,
}

/// A file that is saved beside a frame does not make it another.
impl PartialEq for Frame {
    fn eq(&self, other: &Self) -> bool {
        self.is_at(other) && self.version == other.version && self.source == other.source
    }
}

impl Frame {
    pub fn new(Picture { source, page }: Picture) -> Self {
        let (path, version) = match &source {
            Source::Path { path } => (path.clone(), FileVersion::of(path)),
            Source::Sample { sample } => (sample.to_string().into(), FileVersion::default()),
            Source::Pasted { name, .. } => (name.into(), FileVersion::default()),
        };
        Self {
            path,
            page,
            version,
            source,
            lane: 0,
            series: 0,
            note: None,
        }
    }

    pub fn of_file(path: PathBuf, page: u32) -> Self {
        Self::new(Picture::file(path, page))
    }

    pub fn pasted(name: &str, pixels: Image) -> Self {
        Self::new(Picture {
            source: Source::Pasted {
                name: name.into(),
                pixels,
            },
            page: 0,
        })
    }

    /// The frames of a stack that is held in memory.
    pub fn pasted_pages(pages: impl IntoIterator<Item = Source>) -> impl Iterator<Item = Self> {
        (0..)
            .zip(pages)
            .map(|(page, source)| Self::new(Picture { source, page }))
    }

    /// The frame of a step that only brings a picture in.
    pub fn of_step(name: &str, action: &Action) -> Option<Self> {
        let picture = action.picture()?;
        Some(Self::new(Picture {
            source: picture.source_named(name),
            page: picture.page,
        }))
    }

    pub fn name(&self) -> String {
        formats::short_name(&self.path)
    }

    pub fn is_file(&self) -> bool {
        self.source.as_path().is_some()
    }

    pub fn picture(&self) -> Picture {
        Picture {
            source: self.source.clone(),
            page: self.page,
        }
    }

    pub fn read(&self, wanted: &Wanted) -> Result<Page> {
        self.picture().read(wanted)
    }

    /// The step that would bring it in.
    pub fn action(&self) -> Action {
        self.picture().into()
    }

    /// Whether both are the same page of the same file, which may have changed between them.
    pub fn is_at(&self, other: &Self) -> bool {
        self.page == other.page && self.path == other.path
    }
}

/// Opens the file, to count its pages. One that cannot be read is one frame, which fails in its turn.
fn pages_of(first: &Frame, depth: Option<u32>) -> Result<Vec<Frame>> {
    let Ok(info) = formats::info(&first.path) else {
        return Ok(vec![first.clone()]);
    };
    if let Some(depth) = depth.filter(|&depth| depth >= info.depths) {
        let message = format!(
            "there is no depth {depth}: the file has {}, counted from 0.",
            info.depths
        );
        return Err(Error::input(message).reading(&first.path).of_key("depth"));
    }
    // The last page may be the one that says where the file is cut off.
    let is_cut_off = |page: u32| page + 1 == info.pages && info.is_cut_off;
    let is_wanted = |&page: &u32| depth.is_none_or(|depth| page % info.depths == depth) || is_cut_off(page);
    let lanes = if depth.is_some() { 1 } else { info.lanes() };
    let note = (lanes > 1).then(|| {
        let layout = format!("{} has {} times at {lanes} depths", first.name(), info.times());
        format!("{layout}, so a page is {lanes} × time + depth. Choose one depth with --depth.")
    });
    let notes = first
        .note
        .as_deref()
        .into_iter()
        .chain(note.as_deref())
        .collect::<Vec<_>>()
        .join(" Also, ");
    let note = (!notes.is_empty()).then(|| Arc::from(notes));
    let frame = |page| Frame {
        page,
        lane: page % lanes,
        series: info.series_of(page).map_or(0, |series| series.first_page),
        note: note.clone(),
        ..first.clone()
    };
    Ok((0..info.pages).filter(is_wanted).map(frame).collect())
}

fn frames_in(all: Vec<Files>, depth: Option<u32>) -> Result<Vec<Frame>> {
    let mut frames = Vec::new();
    for Files { taken, note } in all {
        let note = note.map(Arc::from);
        for path in taken {
            frames.extend(pages_of(
                &Frame {
                    note: note.clone(),
                    ..Frame::of_file(path, 0)
                },
                depth,
            )?);
        }
    }
    Ok(frames)
}

/// With a `depth`, only a stack's pages at that one.
pub fn frames_of(sources: &[PathBuf], depth: Option<u32>) -> Result<Vec<Frame>> {
    frames_in(files_of_all(sources, files_of)?, depth)
}

/// The first frame of the source that was named first. Frames run in natural order, which may put it later.
pub fn first_as_named<'a>(sources: &[PathBuf], frames: &'a [Frame]) -> &'a Frame {
    let mut files = sources
        .iter()
        .filter_map(|source| files_of(source).ok()?.taken.into_iter().next());
    let first = files.find_map(|path| frames.iter().find(|frame| frame.path == path));
    first.unwrap_or(&frames[0])
}

impl Recipe {
    /// The frames that the recipe names. Without any, it is run once as it stands.
    pub fn own_frames(&self) -> Result<Vec<Frame>> {
        let of_key = |error: Error| {
            if error.key().is_some() {
                error
            } else {
                error.of_key("pictures")
            }
        };
        self.list(files_of, self.reading.depth).map_err(of_key)
    }

    /// The frames of [`Self::own_frames`], and one more for each folder or pattern without pictures, which fails in its
    /// turn.
    pub fn frames_with_faults(&self) -> Vec<Frame> {
        let files_of = |source: &Path| {
            Ok(files_of(source).unwrap_or_else(|_| Files {
                taken: vec![source.to_owned()],
                note: None,
            }))
        };
        // A depth that some picture lacks cannot be taken back while no picture is on show.
        self.list(files_of, self.reading.depth)
            .or_else(|_| self.list(files_of, None))
            .unwrap_or_default()
    }

    fn list(&self, files_of: impl Fn(&Path) -> Result<Files>, depth: Option<u32>) -> Result<Vec<Frame>> {
        let pages = |sample: SampleImage| {
            (0..sample.pages()).map(move |page| {
                Frame::new(Picture {
                    source: Source::Sample { sample },
                    page,
                })
            })
        };
        let mut frames = Vec::new();
        if let (
            Some(&Action::Picture(Picture {
                source: Source::Sample { sample: image },
                ..
            })),
            [],
        ) = (self.scene_action(), &*self.pictures)
            && image.pages() > 1
        {
            frames.extend(pages(image));
        }
        let are_one_run = |a: &Source, b: &Source| match (a, b) {
            (Source::Pasted { name, .. }, Source::Pasted { name: other, .. }) => name == other,
            _ => a.as_path().and(b.as_path()).is_some(),
        };
        for run in self.pictures.chunk_by(are_one_run) {
            match run {
                [Source::Sample { sample }] => frames.extend(pages(*sample)),
                [Source::Pasted { .. }, ..] => frames.extend(Frame::pasted_pages(run.iter().cloned())),
                paths => {
                    let paths: Vec<_> = paths.iter().filter_map(Source::as_path).map(PathBuf::from).collect();
                    frames.extend(frames_in(files_of_all(&paths, &files_of)?, depth)?);
                }
            }
        }
        Ok(frames)
    }

    pub fn scene_frame(&self) -> Option<Frame> {
        Frame::of_step(self.scene.as_ref()?, self.scene_action()?)
    }

    /// What a file that is made from these frames should say of itself.
    pub fn info_of(&self, frames: &[Frame]) -> FileInfo {
        let file = frames.first().filter(|first| first.is_file());
        let stated = file
            .and_then(|first| Some(formats::info(&first.path).ok()?.at(first.page)))
            .unwrap_or_default();
        let is_one_file = frames.iter().all(|frame| frame.path == frames[0].path);
        let series = frames
            .iter()
            .filter(|_| is_one_file)
            .filter_map(|frame| stated.series_of(frame.page));
        let is_moved = self.steps.iter().any(|step| step.action.moves_pixels());
        FileInfo {
            pages: frames.len().max(1) as u32,
            depths: if is_one_file && self.reading.depth.is_none() {
                stated.depths
            } else {
                1
            },
            interval: stated
                .interval
                .filter(|&own| is_one_file && series.clone().all(|other| other.interval == Some(own))),
            pixel_size: match &self.reading.pixel_size {
                Some(Calibration::Given(size)) => Some(size.clone()),
                _ if series.clone().any(|other| other.pixel_size != stated.pixel_size) => None,
                _ => stated.pixel_size.clone(),
            },
            has_channel_planes: stated.has_channel_planes,
            georeference: stated.georeference.clone().filter(|_| is_one_file && !is_moved),
            ..FileInfo::default()
        }
    }

    /// Protects every file that the recipe reads, its frames included.
    pub fn guard(&self) -> Guard {
        let frames = self
            .pictures
            .paths()
            .filter_map(|source| files_of(source).ok())
            .flat_map(|files| files.taken);
        Guard::default()
            .reading(self.files())
            .reading(self.corrected_files())
            .reading(frames)
    }
}

/// Makes the folder, and names a file in it for each frame.
pub fn in_folder(out: &Path, frames: &[Frame], suffix: &str) -> Result<Vec<PathBuf>> {
    matchlight_core::formats::atomic::create_folder(out)?;
    let is_page = |index: usize| frames.get(index).is_some_and(|frame| frame.page > 0);
    let mut taken = std::collections::HashSet::new();
    let path_of = |index: usize| {
        let stem = frames.get(index).and_then(|frame| frame.path.file_stem());
        let stem = stem.map_or("scene".into(), |stem| stem.to_string_lossy());
        let page = if is_page(index) || is_page(index + 1) {
            format!("-{}", frames[index].page)
        } else {
            String::new()
        };
        // Scenes from different folders may share a name.
        let copies = std::iter::once(String::new()).chain((2..=frames.len()).map(|copy| format!("-{copy}")));
        let mut names = copies.map(|copy| format!("{stem}{page}{copy}-{suffix}"));
        out.join(names.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default())
    };
    Ok((0..frames.len().max(1)).map(path_of).collect())
}
