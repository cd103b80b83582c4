//! What a file is, by its first bytes.

use std::io::{Read, Seek};
use std::path::Path;

use image::ImageFormat;

use super::video::Container;
use super::{mrc, unsupported};
use crate::{Error, Result};

/// Extensions that a folder is searched for.
pub const IMAGE_EXTENSIONS: &[&str] = &[
    "png", "apng", "jpg", "jpeg", "jpe", "jfif", "jif", "pjpeg", "bmp", "dib", "tif", "tiff", "btf", "tf8", "stk",
    "svs", "npy", "webp", "gif", "pbm", "pgm", "ppm", "pnm", "pam", "exr", "mrc", "mrcs", "fits", "fit", "fts", "fz",
];
pub const VIDEO_EXTENSIONS: &[&str] = &[
    "mp4", "m4v", "mov", "3gp", "mkv", "webm", "avi", "wmv", "flv", "ogv", "mpg", "mpeg", "ts", "mts", "m2ts", "mxf",
    "y4m", "h264", "h265", "hevc", "cine", "ser",
];

const BY_MAGICK: &str = "Convert it, as with ImageMagick's `magick FILE out.tif`.";
const BY_FIJI: &str = "Open it in Fiji and save it as TIFF, or use Bio-Formats' `bfconvert FILE out.ome.tif`.";
const BY_UNPACKING: &str = "Unpack it first.";

/// Where a signature starts, the signature, what it stands for, and the way out.
const KNOWN_BUT_UNREAD: &[(usize, &[u8], &str, &str)] = &[
    (4, b"ftyphei", "HEIC", BY_MAGICK),
    (4, b"ftyphev", "HEIC", BY_MAGICK),
    (4, b"ftypmif1", "HEIF", BY_MAGICK),
    (4, b"ftypavi", "AVIF", BY_MAGICK),
    (
        4,
        b"ftypcrx",
        "Canon's raw format",
        "Develop it to TIFF, as with darktable.",
    ),
    (4, b"JXL ", "JPEG XL", BY_MAGICK),
    (0, b"\xff\x0a", "JPEG XL", BY_MAGICK),
    (4, b"jP  ", "JPEG 2000", BY_MAGICK),
    (0, b"\xff\x4f\xff\x51", "JPEG 2000", BY_MAGICK),
    (0, b"8BPS", "Photoshop's format", BY_MAGICK),
    (0, b"gimp xcf", "GIMP's format", BY_MAGICK),
    (0, b"%PDF", "PDF", BY_MAGICK),
    (0, b"<svg", "SVG", BY_MAGICK),
    (0, b"PF\n", "PFM", BY_MAGICK),
    (0, b"Pf\n", "PFM", BY_MAGICK),
    (0, b"ZISRAW", "Zeiss CZI", BY_FIJI),
    (0, b"\xda\xce\xbe\x0a", "Nikon ND2", BY_FIJI),
    (0, b"\x70\0\0\0", "Leica LIF", BY_FIJI),
    (
        0,
        b"\x89HDF",
        "HDF5",
        "Save the array as NPY, as with h5py and `numpy.save`.",
    ),
    (0, b"\x1f\x8b", "a gzip archive", BY_UNPACKING),
    (0, b"PK\x03\x04", "a zip or NPZ archive", BY_UNPACKING),
];

pub enum Kind {
    Npy,
    Tiff,
    /// Its preamble may make it a TIFF too.
    Dicom,
    Mrc,
    Fits,
    Exr,
    /// A picture in an ordinary format, which may be animated.
    Still(ImageFormat),
    Video(Container),
}

pub fn dicom() -> Error {
    unsupported("DICOM", BY_FIJI)
}

/// A Zarr store is a folder, whose files are no pictures.
pub fn refuse_zarr(folder: &Path) -> Result<()> {
    if [".zgroup", ".zarray", "zarr.json"]
        .iter()
        .any(|name| folder.join(name).is_file())
    {
        return Err(unsupported(
            "Zarr",
            "Save the array as TIFF, as with `tifffile.imwrite(\"out.tif\", zarr.open(FOLDER)[\"0\"])`.",
        ));
    }
    Ok(())
}

/// The length of a transport stream's packets, each of which has a mark 188 bytes before its end.
fn transport_packet(head: &[u8]) -> Option<u8> {
    let is_marked = |length: usize| (1..=5).all(|count| head.get(count * length - 188) == Some(&0x47));
    [188, 192].into_iter().find(|&length| is_marked(length.into()))
}

/// The extension counts only for formats that have no signature.
pub fn of(reader: &mut (impl Read + Seek), extension: &str) -> Result<Kind> {
    let mut head = Vec::new();
    reader.take(mrc::HEADER_BYTES as u64).read_to_end(&mut head)?;
    reader.rewind()?;
    let has = |at: usize, signature: &[u8]| head.get(at..).is_some_and(|rest| rest.starts_with(signature));
    match head.as_slice() {
        [] => return Err(Error::file("the file is empty. Copy or export it again.")),
        _ if has(128, b"DICM") => return Ok(Kind::Dicom),
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => return Ok(Kind::Tiff),
        _ if has(0, b"\x93NUMPY") => return Ok(Kind::Npy),
        _ if has(0, b"SIMPLE  =") => return Ok(Kind::Fits),
        _ if mrc::is_header(&head, extension) => return Ok(Kind::Mrc),
        _ => {}
    }
    if let Some((.., name, way_out)) = KNOWN_BUT_UNREAD.iter().find(|(at, signature, ..)| has(*at, signature)) {
        return Err(unsupported(name, way_out));
    }
    if [b"ftyp", b"moov", b"mdat", b"wide"].iter().any(|name| has(4, *name)) {
        return Ok(Kind::Video(Container::Mp4));
    }
    match image::guess_format(&head) {
        Ok(ImageFormat::OpenExr) => Ok(Kind::Exr),
        Ok(format) if format.reading_enabled() => Ok(Kind::Still(format)),
        _ if has(0, b"\x1a\x45\xdf\xa3") => Ok(Kind::Video(Container::Matroska)),
        _ if has(8, b"AVI ") || VIDEO_EXTENSIONS.contains(&extension) => Ok(Kind::Video(
            transport_packet(&head).map_or(Container::Other, |packet| Container::Transport { packet }),
        )),
        Ok(format) => Err(unsupported(format!("{format:?}").to_uppercase(), BY_MAGICK)),
        _ if ["dcm", "dicom"].contains(&extension) => Err(dicom()),
        _ if ["dm3", "dm4", "ims", "oib", "oir", "vsi", "zvi"].contains(&extension) => {
            Err(unsupported(extension.to_uppercase(), BY_FIJI))
        }
        _ if ["svg", "tga", "pcx", "sgi"].contains(&extension) => Err(unsupported(extension.to_uppercase(), BY_MAGICK)),
        _ => Err(Error::file(
            "it is not an image that Matchlight knows. Save it as PNG, JPEG, TIFF, BMP, WebP, GIF, PNM, OpenEXR, NPY, \
             MRC or FITS.",
        )),
    }
}
