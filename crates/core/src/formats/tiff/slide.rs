//! Scanned slides, whose smaller levels, thumbnail and label are pages without a mark.

use tiff_reader::Ifd;

use super::axes::Plan;
use super::directories::{File, Plane};
use crate::formats::FileInfo;
use crate::pixels::PixelSize;

/// Whether all later pages are smaller, and one is the first at half its size or less.
fn is_pyramid(file: &File, first: &Ifd, later: &[Plane]) -> Option<bool> {
    let ([width, height], mut has_level) = ([first.width(), first.height()].map(f64::from), false);
    for plane in later {
        let page = file.directory(plane.directory).ok()?;
        let [across, down] = [page.width(), page.height()].map(f64::from);
        if across * down >= width * height {
            return Some(false);
        }
        has_level |= 2.0 * (across - 1.0) <= width && (down - height * across / width).abs() <= 1.0 + height / width;
    }
    Some(has_level)
}

/// The first page alone, if the file is a slide.
pub fn plan(file: &File, first: &Ifd, description: &str, planes: &[Plane]) -> Option<Plan> {
    let is_slide = description.starts_with("Aperio") || (first.is_tiled() && is_pyramid(file, first, &planes[1..])?);
    let side = description
        .split('|')
        .find_map(|field| field.trim().strip_prefix("MPP = ")?.parse().ok());
    let note = "only the first page is read, since the others are smaller levels or labels of it.";
    is_slide.then(|| Plan {
        pages: vec![vec![planes[0]]],
        info: FileInfo {
            pixel_size: side.and_then(|side| PixelSize::new([side; 2], "µm")),
            notes: (planes.len() > 1).then(|| note.into()).into_iter().collect(),
            ..FileInfo::default()
        },
        ..Plan::default()
    })
}
