//! Every kind of file, as a numbered list of pages.

mod animation;
mod exr;
mod ffmpeg;
mod film;
mod fits;
mod kind;
mod mrc;
pub mod npy;
pub mod raw;
pub mod still;
mod video;

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kind::Kind;
pub use kind::{IMAGE_EXTENSIONS, VIDEO_EXTENSIONS, refuse_zarr};
use parking_lot::Mutex;

use super::{FileInfo, FileVersion, Wanted, extension, grid, tiff};
use crate::{Error, Image, Result};

/// Finding a page can mean going through all before it, so this many files' lists of pages are remembered.
const REMEMBERED: usize = 256;
/// The latest of them may also hold decoded frames and running decoders.
const AT_WORK: usize = 3;

pub trait Source: Send + Sync {
    /// `page` is one of the description's.
    fn page(&self, page: u32, wanted: &Wanted) -> Result<Stored>;

    /// Lets go of whatever it holds to make the next page quick.
    fn rest(&self) {}
}

/// A page's wanted channels, and what else the file has.
pub struct Stored {
    pub image: Image,
    pub channels: u32,
    /// The channel that the file marks as alpha.
    pub alpha: Option<u32>,
    /// Where the description's interval does not give it.
    pub time: Option<f64>,
    pub note: Option<String>,
}

impl Stored {
    pub fn new(image: Image, channels: u32) -> Self {
        Self {
            image,
            channels,
            alpha: None,
            time: None,
            note: None,
        }
    }

    /// The chosen channels of a picture that was decoded with all its channels.
    pub fn of(image: &Image, wanted: &Wanted) -> Result<Self> {
        let channels = image.channels();
        let alpha = image.has_alpha().then_some(channels - 1);
        Ok(Self {
            alpha,
            ..Self::new(image.of_channels(&wanted.among(channels)?)?, channels)
        })
    }
}

#[derive(Clone)]
pub struct Opened {
    pub info: Arc<FileInfo>,
    pub source: Arc<dyn Source>,
}

impl Opened {
    pub fn new(info: FileInfo, source: impl Source + 'static) -> Self {
        Self {
            info: Arc::new(info),
            source: Arc::new(source),
        }
    }

    /// A file of one page, which `read` gives.
    fn single(path: &Path, read: impl Fn(&Path, &Wanted) -> Result<Stored> + Send + Sync + 'static) -> Self {
        Self::new(FileInfo::default(), Single(path.to_owned(), read))
    }
}

struct Single<F>(PathBuf, F);

impl<F: Fn(&Path, &Wanted) -> Result<Stored> + Send + Sync> Source for Single<F> {
    fn page(&self, _: u32, wanted: &Wanted) -> Result<Stored> {
        self.1(&self.0, wanted)
    }
}

pub fn reader(path: &Path) -> Result<BufReader<File>> {
    Ok(BufReader::new(File::open(path)?))
}

/// The latest is last.
static OPEN: Mutex<Vec<(PathBuf, FileVersion, Opened)>> = Mutex::new(Vec::new());

pub fn open(path: &Path) -> Result<Opened> {
    let (version, path) = (FileVersion::of(path), std::path::absolute(path)?);
    let known = OPEN
        .lock()
        .iter()
        .rfind(|(opened_path, at, _)| *at == version && *opened_path == path)
        .map(|entry| entry.2.clone());
    let opened = known.map_or_else(|| open_afresh(&path), Ok)?;
    if opened.info.pages > 1 {
        let mut open = OPEN.lock();
        open.retain(|(opened_path, ..)| *opened_path != path);
        open.push((path, version, opened.clone()));
        if open.len() > REMEMBERED {
            open.remove(0);
        }
        let idle = open.iter().nth_back(AT_WORK).map(|entry| Arc::clone(&entry.2.source));
        drop(open);
        if let Some(source) = idle {
            source.rest();
        }
    }
    Ok(opened)
}

fn open_afresh(path: &Path) -> Result<Opened> {
    let extension = extension(path);
    refuse_zarr(path)?;
    match kind::of(&mut reader(path)?, &extension) {
        Ok(Kind::Tiff) => tiff::open(path),
        Ok(Kind::Dicom) => tiff::open(path).map_err(|_| kind::dicom()),
        Ok(Kind::Npy) => npy::open(path),
        Ok(Kind::Mrc) => mrc::open(path),
        Ok(Kind::Fits) => fits::open(path),
        Ok(Kind::Exr) => Ok(Opened::single(path, exr::read)),
        Ok(Kind::Video(container)) => video::open(path, container),
        Ok(Kind::Still(format)) => Ok(animation::open(path, format)?
            .unwrap_or_else(|| Opened::single(path, move |path, wanted| still::read(reader(path)?, format, wanted)))),
        Err(_) if grid::EXTENSIONS.contains(&extension.as_str()) && path.is_file() => {
            Ok(Opened::single(path, |path, wanted| {
                Stored::of(&grid::read(path)?, wanted)
            }))
        }
        Err(error) => Err(error),
    }
}

/// The size as stored, if the header alone gives it.
pub fn stated_size(path: &Path) -> Option<[u32; 2]> {
    let mut reader = reader(path).ok()?;
    let Kind::Still(format) = kind::of(&mut reader, "").ok()? else {
        return None;
    };
    image::ImageReader::with_format(reader, format)
        .into_dimensions()
        .ok()
        .map(Into::into)
}

/// The error for the page at which a sequence ends too soon.
pub fn cut_off(whole: u32, promised: Option<u32>) -> Error {
    let promised = promised.map(|promised| format!(" of {promised}")).unwrap_or_default();
    Error::file(match whole {
        0 => "the file is cut off before its first picture is whole. Copy or export it again.".into(),
        _ => format!("the file is damaged or cut off after {whole}{promised} frames. Copy or export it again."),
    })
}

pub fn unsupported(what: impl std::fmt::Display, way_out: &str) -> Error {
    Error::file(format!("{what} is not supported. {way_out}"))
}
