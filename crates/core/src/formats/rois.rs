//! Objects' outlines, or else their boxes, as regions of interest for QuPath, ImageJ and GIS programs.
//!
//! Both formats have the corners of pixels at whole numbers, and y downwards.

use std::io::{Seek, Write};
use std::path::Path;

use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use super::{Destination, atomic, extension};
use crate::objects::outline::Part;
use crate::objects::{Point, Polygon};
use crate::{Error, FrameMatches, Match, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    GeoJson,
    /// The zip file of ImageJ's ROI Manager.
    ImageJ,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        match extension(path).as_str() {
            "geojson" | "json" => Ok(Self::GeoJson),
            "zip" => Ok(Self::ImageJ),
            _ => Err(
                Error::input("regions are saved as .geojson, or as .zip for ImageJ. Use one of those.").writing(path),
            ),
        }
    }
}

/// `kinds` are the names of the kinds. A frame that is `None` has failed, and only keeps its place in a stack.
pub fn write(frames: &[Option<FrameMatches>], kinds: &[String], destination: &Destination) -> Result<()> {
    let format = Format::of(destination.path())?;
    let each = (1..)
        .zip(frames)
        .filter_map(|(slice, frame)| Some((slice, frame.as_ref()?)));
    let rois = each.flat_map(|(slice, frame)| {
        let listed = frame.matches.iter().filter(|found| !found.is_lost());
        listed.map(move |found| Roi {
            frame,
            found,
            slice: (frames.len() > 1).then_some(slice),
        })
    });
    atomic::write(destination, |file| match format {
        Format::GeoJson => {
            let features: Vec<_> = rois.map(|roi| roi.feature(kinds)).collect();
            Ok(writeln!(
                file,
                "{}",
                json!({ "type": "FeatureCollection", "features": features })
            )?)
        }
        Format::ImageJ => write_set(rois, file),
    })
}

fn write_set<'a>(rois: impl Iterator<Item = Roi<'a>>, file: impl Write + Seek) -> Result<()> {
    let mut set = zip::ZipWriter::new(file);
    for roi in rois {
        let slice = roi.slice.map(|slice| format!("{slice:04}-")).unwrap_or_default();
        let name = format!("{slice}{:04}.roi", roi.found.id);
        set.start_file(name, SimpleFileOptions::default())
            .map_err(std::io::Error::from)?;
        set.write_all(&roi.for_imagej())?;
    }
    Ok(set.finish().map(drop).map_err(std::io::Error::from)?)
}

struct Roi<'a> {
    frame: &'a FrameMatches,
    found: &'a Match,
    /// The frame's place among several, from 1.
    slice: Option<u32>,
}

impl Roi<'_> {
    /// Each polygon's rings, the outer one first.
    fn polygons(&self) -> Vec<Vec<Vec<Point>>> {
        let boxed = [Part {
            outer: Polygon(self.found.corners().into()),
            holes: Vec::new(),
        }];
        let parts = self
            .frame
            .outline(self.found)
            .map_or(&boxed[..], |outline| outline.parts());
        let corner = |point: &Point| point.map(|at| ((at + 0.5) * 1e4).round() / 1e4);
        let ring = |ring: &Polygon| ring.0.iter().map(corner).collect();
        parts.iter().map(|part| part.rings().map(ring).collect()).collect()
    }

    fn feature(&self, kinds: &[String]) -> Value {
        let mut polygons = self.polygons();
        for ring in polygons.iter_mut().flatten() {
            ring.push(ring[0]);
        }
        let geometry = match &polygons[..] {
            [only] => json!({ "type": "Polygon", "coordinates": only }),
            several => json!({ "type": "MultiPolygon", "coordinates": several }),
        };
        let properties = json!({
            "id": self.found.id,
            "name": self.found.id.to_string(),
            "file": self.frame.path.to_string_lossy(),
            "page": self.frame.page,
            "template": kinds[self.found.template],
        });
        json!({ "type": "Feature", "geometry": geometry, "properties": properties })
    }

    /// One ring of whole numbers is a traced polygon. Anything else is a composite shape, which is a path of floats.
    fn for_imagej(&self) -> Vec<u8> {
        const COMPOSITE: u8 = 1;
        const TRACED: u8 = 8;
        const VERSION: u16 = 228;
        const MOVE: f64 = 0.0;
        const LINE: f64 = 1.0;
        const CLOSE: f64 = 4.0;

        let rings = self.polygons().concat();
        let along = |axis: usize| rings.iter().flatten().map(move |corner| corner[axis]);
        let [left, top] = [0, 1].map(|axis| along(axis).fold(f64::MAX, f64::min).floor());
        let [right, bottom] = [0, 1].map(|axis| along(axis).fold(f64::MIN, f64::max).ceil());
        let short = |number: f64| (number as i32 as u16).to_be_bytes();
        let mut bytes = vec![0; 64];
        bytes[..4].copy_from_slice(b"Iout");
        bytes[4..6].copy_from_slice(&VERSION.to_be_bytes());
        bytes[8..16].copy_from_slice([top, left, bottom, right].map(short).as_flattened());
        bytes[56..60].copy_from_slice(&self.slice.unwrap_or(0).to_be_bytes());
        if let [ring] = &rings[..]
            && let Ok(count) = i16::try_from(ring.len())
            && ring.as_flattened().iter().all(|at| at.fract() == 0.0)
        {
            bytes[6] = TRACED;
            bytes[16..18].copy_from_slice(&count.to_be_bytes());
            bytes.extend(along(0).flat_map(|x| short(x - left)));
            bytes.extend(along(1).flat_map(|y| short(y - top)));
            return bytes;
        }
        let mut path = Vec::new();
        for ring in &rings {
            for (index, &[x, y]) in ring.iter().enumerate() {
                path.extend([if index == 0 { MOVE } else { LINE }, x, y]);
            }
            path.push(CLOSE);
        }
        bytes[6] = COMPOSITE;
        bytes[36..40].copy_from_slice(&(path.len() as u32).to_be_bytes());
        bytes.extend(path.into_iter().flat_map(|number| (number as f32).to_be_bytes()));
        bytes
    }
}
