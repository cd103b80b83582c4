//! Files to images and back. Content decides what is read; the extension decides what is written.

pub mod annotate;
pub mod atomic;
mod channels;
mod figure;
mod file_version;
mod fingerprint;
mod grid;
mod guard;
mod image_file;
pub mod npy_write;
mod page;
mod picture;
pub mod points;
pub mod report;
pub mod rois;
mod sources;
mod stack;
mod table;
pub mod text;
mod tiff;
pub mod waves;
pub mod zones;

use std::io::Cursor;
use std::iter::once;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

pub use channels::{Channels, Wanted};
pub use file_version::FileVersion;
pub use fingerprint::Fingerprint;
pub use guard::{Destination, Guard, in_real_folder, resolve};
pub use page::{About, FileInfo, Page};
pub use picture::colour_mapped;
pub use sources::npy::channel_axis;
pub use sources::raw::{Element, Number};
pub use sources::{IMAGE_EXTENSIONS, VIDEO_EXTENSIONS, refuse_zarr};
pub use stack::StackWriter;

use crate::{Error, Image, Result};

fn damaged(format: &str, cause: impl std::fmt::Display) -> Error {
    let cause = cause.to_string();
    let cause = cause.trim_end().trim_end_matches('.');
    Error::file(format!(
        "the {format} data is damaged or cut off ({cause}). Copy or export it again."
    ))
}

/// Some decoders assert what only a sound file guarantees.
fn guarded<T>(attempt: impl FnOnce() -> Result<T>) -> Result<T> {
    let gave_up = |_| {
        Err(Error::file(
            "the decoder gave up on it. Export it again, or in another format.",
        ))
    };
    catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(gave_up)
}

/// A picture that is built in, or embedded in a recipe.
pub fn decode(bytes: &[u8]) -> Result<Image> {
    guarded(|| match image::guess_format(bytes) {
        Ok(format) => Ok(sources::still::read(Cursor::new(bytes), format, &Wanted::Usual)?.image),
        Err(_) => sources::npy::decode(bytes),
    })
}

pub fn info(path: &Path) -> Result<Arc<FileInfo>> {
    guarded(|| sources::open(path))
        .map(|opened| opened.info)
        .map_err(|error| error.reading(path))
}

pub fn read(path: &Path, page: u32, wanted: &Wanted) -> Result<Page> {
    let attempt = || {
        let sources::Opened { info, source } = sources::open(path)?;
        if page >= info.pages {
            let pages = info.pages;
            return Err(Error::input(format!(
                "there is no page {page}: the file has {pages}, counted from 0."
            )));
        }
        let stored = source.page(page, wanted)?;
        let ends_in_alpha = wanted.among(stored.channels)?.last() == stored.alpha.as_ref();
        let info = info.at(page);
        let steps = f64::from((page - info.series_of(page).map_or(0, |series| series.first_page)) / info.depths);
        let about = About {
            time: stored.time.or(info.interval.map(|interval| interval * steps)),
            notes: info
                .notes
                .iter()
                .cloned()
                .chain(stored.note)
                .chain(wanted.note(stored.channels))
                .collect(),
            channels: stored.channels,
            file: info,
        };
        Ok(Page {
            image: stored.image.with_alpha(ends_in_alpha),
            about,
        })
    };
    guarded(attempt).map_err(|error| error.reading(path))
}

/// The size of the first page, from the header alone where that is easy.
pub fn peek_size(path: &Path) -> Option<[u32; 2]> {
    let stated = sources::stated_size(path).or_else(|| info(path).ok()?.size);
    stated.or_else(|| Some(read(path, 0, &Wanted::Usual).ok()?.image.layout().size()))
}

pub fn extension(path: &Path) -> String {
    path.extension()
        .map(|extension| extension.to_string_lossy().to_lowercase())
        .unwrap_or_default()
}

/// The last part of a path.
pub fn short_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or(path.as_os_str())
        .to_string_lossy()
        .into_owned()
}

/// A format that can be written.
#[derive(Clone, Copy)]
pub enum Output {
    Npy,
    Tiff,
    Picture(image::ImageFormat),
}

impl Output {
    pub fn of(path: &Path) -> Result<Self> {
        match extension(path).as_str() {
            "npy" => Ok(Self::Npy),
            "tif" | "tiff" => Ok(Self::Tiff),
            "png" => Ok(Self::Picture(image::ImageFormat::Png)),
            "bmp" => Ok(Self::Picture(image::ImageFormat::Bmp)),
            "jpg" | "jpeg" => Ok(Self::Picture(image::ImageFormat::Jpeg)),
            _ => Err(Error::input("the extension picks the format. Use .png, .tif, .npy, .bmp or .jpg.").writing(path)),
        }
    }

    /// The format of a label image, whose every value matters.
    pub fn for_labels(path: &Path) -> Result<Self> {
        match Self::of(path)? {
            Self::Picture(format) if format != image::ImageFormat::Png => {
                Err(Error::input("that format would change the labels. Use .tif, .npy or .png.").writing(path))
            }
            output => Ok(output),
        }
    }

    pub fn holds_stacks(self) -> bool {
        matches!(self, Self::Npy | Self::Tiff)
    }
}

/// Saves atomically. Returns a note if the format could not hold the values.
pub fn write(image: &Image, destination: &Destination) -> Result<Option<String>> {
    write_like(image, &FileInfo::default(), destination)
}

/// A TIFF also gets the description's pixel size, and its way to store channels.
pub fn write_like(image: &Image, like: &FileInfo, destination: &Destination) -> Result<Option<String>> {
    let (path, layout, frames) = (destination.path(), image.layout(), once(Ok(image.clone())));
    let output = Output::of(path)?;
    let note = atomic::write(destination, |file| match output {
        Output::Npy => npy_write::write(layout, frames, false, file).map(|()| None),
        Output::Tiff => tiff::write::write(
            layout,
            frames,
            &FileInfo {
                pages: 1,
                ..like.clone()
            },
            file,
        )
        .map(|()| None),
        Output::Picture(format) => picture::write(image, format, file),
    })?;
    Ok(note.map(|note| format!("{} {note}. Use .tif or .npy to keep every value.", path.display())))
}

/// The smallest of PNG and NPY that keeps every value, the type, and whether the last channel is alpha.
pub fn encode_exactly(image: &Image) -> Result<Vec<u8>> {
    let mut bytes = Cursor::new(Vec::new());
    let is_all_data = image.layout().is_all_data;
    match image.sample_type() {
        crate::SampleType::U8 | crate::SampleType::U16 if !is_all_data => {
            drop(picture::write(image, image::ImageFormat::Png, &mut bytes)?);
        }
        _ => npy_write::write(image.layout(), once(Ok(image.clone())), is_all_data, &mut bytes)?,
    }
    Ok(bytes.into_inner())
}

/// Tries a file as an image, a wavefunction, a list of points and a POSCAR, for the fuzzer.
#[cfg(feature = "testing")]
pub fn read_every_way(path: &Path) {
    let _ = (
        read(path, 0, &Wanted::Usual),
        read(path, 1, &Wanted::Usual),
        points::read(path),
    );
    let _ = grid::read(path);
    let _ = waves::read(path, waves::Hints::default()).and_then(|file| file.band([0; 3]));
    let _ = std::fs::read_to_string(path).map(|text| waves::poscar::parse(&text));
}
