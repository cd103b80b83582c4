//! Files to images and back. Content decides what is read; the extension decides what is written.

pub mod annotate;
pub mod atomic;
mod common;
mod grid;
mod guard;
pub mod npy;
mod picture;
pub mod points;
pub mod report;
pub mod text;
mod tiff_page;
mod tiff_read;
mod tiff_write;
pub mod waves;

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::Path;

use crate::{Error, Image, Result};
pub use guard::{Destination, Guard, in_real_folder, resolve};
pub use picture::colour_mapped;

/// Extensions that a folder is searched for.
pub const IMAGE_EXTENSIONS: &[&str] =
    &["png", "jpg", "jpeg", "bmp", "tif", "tiff", "npy", "webp", "gif", "pbm", "pgm", "ppm", "pnm", "pam", "exr"];

enum Container {
    Npy,
    Tiff,
    Common(image::ImageFormat),
}

fn sniff(reader: &mut (impl Read + Seek)) -> Result<Container> {
    let mut head = Vec::new();
    reader.take(32).read_to_end(&mut head)?;
    reader.rewind()?;
    match head.as_slice() {
        [] => Err(Error::file("the file is empty. Copy or export it again.")),
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Ok(Container::Npy),
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Ok(Container::Tiff),
        _ => match image::guess_format(&head) {
            Ok(format) if format.reading_enabled() => Ok(Container::Common(format)),
            _ => Err(Error::file(
                "it is not an image that Matchlight knows. Save it as PNG, JPEG, TIFF, BMP, WebP, GIF, PNM, \
                 OpenEXR or NPY.",
            )),
        },
    }
}

fn damaged(format: &str, cause: impl std::fmt::Display) -> Error {
    let cause = cause.to_string();
    let cause = cause.trim_end().trim_end_matches('.');
    Error::file(format!("the {format} data is damaged or cut off ({cause}). Copy or export it again."))
}

fn no_such_page(page: u32, pages: usize) -> Error {
    Error::input(format!("there is no page {page}: the file has {pages}, counted from 0."))
}

pub fn decode(mut reader: impl BufRead + Seek, page: u32) -> Result<Image> {
    let attempt = std::panic::AssertUnwindSafe(|| match sniff(&mut reader)? {
        Container::Tiff => tiff_read::read(reader, page),
        _ if page > 0 => Err(no_such_page(page, 1)),
        Container::Npy => npy::read(reader),
        Container::Common(format) => common::read(reader, format),
    });
    // Some decoders assert what only a sound file guarantees.
    std::panic::catch_unwind(attempt).unwrap_or_else(|_| Err(damaged("image", "the decoder gave up")))
}

pub fn read(path: &Path, page: u32) -> Result<Image> {
    let attempt = || {
        let mut reader = BufReader::new(File::open(path)?);
        let is_text = grid::EXTENSIONS.contains(&extension(path).as_str()) && sniff(&mut reader).is_err();
        match page {
            0 if is_text => grid::read(path),
            _ => decode(reader, page),
        }
    };
    attempt().map_err(|error| error.reading(path))
}

/// The size as stored, from the header alone where that is quick.
pub fn peek_size(path: &Path) -> Option<[u32; 2]> {
    let mut reader = BufReader::new(File::open(path).ok()?);
    match sniff(&mut reader).ok()? {
        Container::Npy => Some(npy::read(reader).ok()?.layout().size()),
        Container::Tiff => {
            let page = tiff_page::Page::open(reader, 0).ok()?;
            tiff::decoder::Decoder::new(page).ok()?.dimensions().ok().map(Into::into)
        }
        Container::Common(format) => {
            image::ImageReader::with_format(reader, format).into_dimensions().ok().map(Into::into)
        }
    }
}

pub fn page_count(path: &Path) -> Result<u32> {
    let attempt = || -> Result<u32> {
        let mut reader = BufReader::new(File::open(path)?);
        match sniff(&mut reader)? {
            Container::Tiff => tiff_page::count(&mut reader),
            _ => Ok(1),
        }
    };
    attempt().map_err(|error| error.reading(path))
}

pub fn extension(path: &Path) -> String {
    path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).unwrap_or_default()
}

/// The last part of a path.
pub fn short_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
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
}

/// Saves atomically. Returns a note if the format could not hold the values.
pub fn write(image: &Image, destination: &Destination) -> Result<Option<String>> {
    let path = destination.path();
    let output = Output::of(path)?;
    let note = atomic::write(destination, |file| match output {
        Output::Npy => npy::write(image, file).map(|()| None),
        Output::Tiff => tiff_write::write(image, file).map(|()| None),
        Output::Picture(format) => picture::write(image, format, file),
    })?;
    Ok(note.map(|note| format!("{} {note}. Use .tif or .npy to keep every value.", path.display())))
}

/// The smallest of PNG and NPY that keeps every value and the type.
pub fn encode_exactly(image: &Image) -> Result<Vec<u8>> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    match image.sample_type() {
        crate::SampleType::U8 | crate::SampleType::U16 => {
            drop(picture::write(image, image::ImageFormat::Png, &mut bytes)?);
        }
        _ => npy::write(image, &mut bytes)?,
    }
    Ok(bytes.into_inner())
}

/// Tries a file as an image, a wavefunction, a list of points and a POSCAR, for the fuzzer.
#[cfg(feature = "testing")]
pub fn read_every_way(path: &Path) {
    let _ = (page_count(path), read(path, 0), read(path, 1), points::read(path));
    let _ = grid::read(path);
    let _ = waves::read(path).and_then(|file| file.band([0; 3]));
    let _ = std::fs::read_to_string(path).map(|text| waves::poscar::parse(&text));
}
