//! TIFF, and what ImageJ, OME, MetaMorph, slide scanners and tifffile make of its pages.

mod axes;
mod blocks;
mod directories;
mod geo;
mod imagej;
mod metamorph;
mod ome;
mod plane;
mod ranges;
mod slide;
pub mod write;

use std::path::{Path, PathBuf};

use axes::Plan;
use directories::{File, Plane};
pub use geo::Georeference;
use tiff_reader::{Ifd, TiffError};

use super::sources::{Opened, Source, Stored, cut_off, unsupported};
use super::{FileInfo, Wanted, damaged};
use crate::{Error, Image, Result};

const WAY_OUT: &str =
    "Convert it, as with GDAL's `gdal_translate FILE out.tif` or ImageMagick's `magick FILE out.tif`.";

fn explain(error: TiffError) -> Error {
    use TiffError::{DecompressionFailed, InvalidBigTiffHeader, InvalidMagic, Io, OffsetOutOfBounds, Truncated};
    match &error {
        Io(cause, _) => std::io::Error::from(cause.kind()).into(),
        Truncated { .. } | OffsetOutOfBounds { .. } | InvalidMagic | InvalidBigTiffHeader(_) => damaged("TIFF", &error),
        DecompressionFailed { reason, .. } if !reason.to_lowercase().contains("unsupported") => damaged("TIFF", &error),
        other => not_supported(other),
    }
    .caused_by(error)
}

fn not_supported(what: impl std::fmt::Display) -> Error {
    unsupported(format!("this kind of TIFF ({what})"), WAY_OUT)
}

fn number(directory: &Ifd, tag: u16) -> Option<u64> {
    directory.tag(tag)?.value.as_u64()
}

struct Tiff {
    path: PathBuf,
    /// For each whole page, its channels' planes. Each may have several samples.
    pages: Vec<Vec<Plane>>,
    times: Vec<Option<f64>>,
    promised: Option<u32>,
    /// A palette or an inversion then only says how the values were last shown.
    is_from_microscopy: bool,
}

pub fn open(path: &Path) -> Result<Opened> {
    let file = File::open(path, 0)?;
    let Plan {
        pages,
        times,
        promised,
        is_cut_off,
        is_from_microscopy,
        mut info,
    } = axes::plan(&file, path)?;
    let first = pages.first().ok_or_else(|| cut_off(0, None))?;
    let directory = file.directory(first[0].directory)?;
    info.size = Some([directory.width(), directory.height()]);
    info.georeference = Georeference::of(&directory).filter(|_| plane::orientation(&directory) == 1);
    info.pixel_size = info.pixel_size.or_else(|| info.georeference.as_ref()?.pixel_size());
    if plane::orientation(&directory) > 4 {
        info.size.iter_mut().for_each(|size| size.reverse());
        let of_series = info.series.iter_mut().flat_map(|series| &mut series.pixel_size);
        of_series
            .chain(&mut info.pixel_size)
            .for_each(|size| size.sides.reverse());
    }
    let info = FileInfo {
        pages: pages.len() as u32 + u32::from(is_cut_off),
        is_cut_off,
        has_channel_planes: first.len() > 1,
        ..info
    };
    Ok(Opened::new(
        info,
        Tiff {
            path: path.to_owned(),
            pages,
            times,
            promised,
            is_from_microscopy,
        },
    ))
}

impl Tiff {
    fn decode(&self, plane: Plane) -> Result<plane::Decoded> {
        plane::decode(
            &File::open(&self.path, plane.shift)?,
            plane.directory,
            self.is_from_microscopy,
        )
    }
}

impl Source for Tiff {
    fn page(&self, page: u32, wanted: &Wanted) -> Result<Stored> {
        let planes = self
            .pages
            .get(page as usize)
            .ok_or_else(|| cut_off(self.pages.len() as u32, self.promised))?;
        let first = self.decode(planes[0])?;
        let (samples, channels) = (first.channels(), first.channels() * planes.len() as u32);
        let (chosen, time) = (
            wanted.among(channels)?,
            self.times.get(page as usize).copied().flatten(),
        );
        if planes.len() == 1 {
            return Ok(Stored {
                alpha: first.alpha(),
                time,
                ..Stored::new(first.image(&chosen)?, channels)
            });
        }
        let part = |&channel: &u32| match (channel / samples) as usize {
            0 => first.image(&[channel]),
            place => self.decode(planes[place])?.image(&[channel % samples]),
        };
        let image = Image::interleaved(&chosen.iter().map(part).collect::<Result<Vec<_>>>()?)?;
        Ok(Stored {
            time,
            ..Stored::new(image, channels)
        })
    }
}
