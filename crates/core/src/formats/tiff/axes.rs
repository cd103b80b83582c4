//! Which planes are the channels, depths and times of a stack, as its description tells.

use std::path::Path;

use tiff_reader::Ifd;

use super::directories::{Chain, File, Plane, descriptions};
use super::{imagej, metamorph, ome, ranges, slide};
use crate::Result;
use crate::formats::FileInfo;
use crate::formats::sources::cut_off;

/// More than this are taken for a wrong description.
pub const MOST_PLANES: usize = 1 << 24;

#[derive(Default)]
pub struct Plan {
    /// Each whole page's planes.
    pub pages: Vec<Vec<Plane>>,
    /// Each page's seconds since the first of its series, as far as the file lists them.
    pub times: Vec<Option<f64>>,
    pub promised: Option<u32>,
    pub is_cut_off: bool,
    pub is_from_microscopy: bool,
    pub info: FileInfo,
}

/// Letters and lengths, from the axis that changes fastest. Any but C and Z counts as time.
pub struct Axes(pub Vec<(char, usize)>);

impl Axes {
    pub fn planes(&self) -> usize {
        self.0
            .iter()
            .fold(1, |planes, &(_, length)| length.saturating_mul(planes))
    }

    pub fn length(&self, letter: char) -> usize {
        self.0
            .iter()
            .filter(|(axis, _)| *axis == letter)
            .map(|(_, length)| length)
            .product()
    }

    /// A plane's page, and its channel.
    pub fn place_of(&self, mut plane: usize) -> (usize, usize) {
        let (mut places, mut strides) = ([0; 3], [1; 3]);
        for &(letter, length) in &self.0 {
            let role = "CZ".find(letter).unwrap_or(2);
            places[role] += plane % length * strides[role];
            strides[role] *= length;
            plane /= length;
        }
        let [channel, depth, time] = places;
        (time * strides[1] + depth, channel)
    }
}

/// Groups the planes into pages, up to the first page that lacks one.
fn pages_of(planes: &[Plane], axes: &Axes) -> Vec<Vec<Plane>> {
    let mut placed: Vec<_> = planes
        .iter()
        .enumerate()
        .map(|(index, plane)| (axes.place_of(index), *plane))
        .collect();
    placed.sort_by_key(|(place, _)| *place);
    let pages = placed.chunk_by(|a, b| a.0.0 == b.0.0).enumerate();
    let whole = pages.take_while(|(page, planes)| planes[0].0.0 == *page && planes.len() == axes.length('C'));
    whole
        .map(|(_, planes)| planes.iter().map(|(_, plane)| *plane).collect())
        .collect()
}

pub fn plan(file: &File, path: &Path) -> Result<Plan> {
    let chain = file.chain()?;
    let first = file.directory(*chain.whole.first().ok_or_else(|| cut_off(0, None))?)?;
    let planes: Vec<_> = chain
        .whole
        .iter()
        .map(|&directory| Plane { directory, shift: 0 })
        .collect();
    let descriptions = descriptions(&first);
    let description = descriptions.first().copied().unwrap_or_default();
    let of_ome = descriptions
        .iter()
        .find_map(|text| ome::plan(text, path, &planes, chain.is_broken));
    if let Some(plan) = of_ome.or_else(|| slide::plan(file, &first, description, &planes)) {
        return Ok(plan);
    }
    let of_imagej = descriptions.iter().find(|text| text.starts_with(imagej::START));
    let mut plan = Plan {
        pages: planes.iter().map(|&plane| vec![plane]).collect(),
        is_cut_off: chain.is_broken,
        is_from_microscopy: of_imagej.is_some(),
        ..Plan::default()
    };
    let axes = match of_imagej {
        Some(description) => Some(imagej::axes(description, &first, &mut plan)),
        None => metamorph::axes(file, first.offset(), &mut plan).or_else(|| shaped(description, &first)),
    };
    let Some(axes) = axes.filter(|axes| (2..MOST_PLANES).contains(&axes.planes())) else {
        return Ok(plan);
    };
    let promised = axes.planes();
    let planes = if planes.len() < promised {
        in_one_run(file, &first, &chain, promised).unwrap_or(planes)
    } else {
        planes
    };
    let is_short = planes.len() < promised && (chain.is_broken || planes.len() > chain.whole.len());
    if planes.len() != promised && !is_short {
        // A program that takes pages out of a stack, or adds some, may leave its description as it was.
        let found = planes.len();
        let note = format!("the file describes {promised} planes but has {found}, so each is read as a page.");
        if plan.is_from_microscopy {
            plan.info.notes.push(note);
        }
        return Ok(plan);
    }
    plan.pages = pages_of(&planes, &axes);
    plan.promised = Some((promised / axes.length('C')) as u32);
    plan.is_cut_off = is_short;
    plan.info.depths = axes.length('Z') as u32;
    Ok(plan)
}

/// The planes of an uncompressed stack, which follow each other whether or not they have directories.
fn in_one_run(file: &File, first: &Ifd, chain: &Chain, promised: usize) -> Option<Vec<Plane>> {
    let extent = ranges::extent(first, file.bytes()).filter(|extent| first.compression() == 1 && !extent.is_empty())?;
    let plane_bytes = extent.end - extent.start;
    let end = if first.offset() > extent.start {
        first.offset()
    } else {
        file.bytes()
    };
    let is_run = match chain.whole[..] {
        [_] => true,
        [_, second, ..] => {
            chain.is_broken && ranges::extent(&file.directory(second).ok()?, file.bytes())?.start == extent.end
        }
        [] => false,
    };
    let count = (end.checked_sub(extent.start)? / plane_bytes).min(promised as u64);
    is_run.then(|| {
        (0..count)
            .map(|index| Plane {
                directory: first.offset(),
                shift: index * plane_bytes,
            })
            .collect()
    })
}

pub fn seconds(amount: f64, unit: &str) -> Option<f64> {
    let factor = match unit {
        "s" | "sec" | "second" | "seconds" => 1.0,
        "ms" | "msec" => 1e-3,
        "µs" | "us" => 1e-6,
        "ns" => 1e-9,
        "min" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hour" | "hours" => 3600.0,
        _ => return None,
    };
    Some(amount * factor).filter(|seconds| seconds.is_normal() && *seconds > 0.0)
}

/// tifffile notes the shape of the array that it was given, and any names of its axes.
fn shaped(description: &str, first: &Ifd) -> Option<Axes> {
    #[derive(serde::Deserialize)]
    struct Shaped {
        shape: Vec<usize>,
        #[serde(default)]
        axes: String,
    }
    let Shaped { mut shape, axes } = serde_json::from_str(description).ok()?;
    let mut in_plane = u64::from(first.width()) * u64::from(first.height()) * u64::from(first.samples_per_pixel());
    while in_plane > 1 {
        in_plane = in_plane.checked_div(shape.pop()? as u64)?;
    }
    let letters = axes.chars().chain(std::iter::repeat('T'));
    let mut axes: Vec<_> = letters.zip(shape).collect();
    axes.reverse();
    Some(Axes(axes))
}
