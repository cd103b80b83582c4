//! The XML with which an OME-TIFF names the channel, depth and time of each plane.

use std::collections::BTreeMap;
use std::path::Path;

use roxmltree::{Document, Node};

use super::axes::{Axes, MOST_PLANES, Plan, seconds};
use super::directories::{File, Plane, descriptions};
use crate::formats::page::Series;
use crate::formats::{FileInfo, extension, short_name};
use crate::pixels::PixelSize;

fn children<'a>(node: Node<'a, 'a>, name: &'static str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

fn number<T: std::str::FromStr>(node: Node<'_, '_>, key: &str) -> Option<T> {
    node.attribute(key)?.trim().parse().ok()
}

fn axes_of(pixels: Node<'_, '_>) -> Option<Axes> {
    let samples = children(pixels, "Channel")
        .find_map(|channel| number(channel, "SamplesPerPixel"))
        .unwrap_or(1);
    let axis = |letter: char| {
        let length: usize = number(pixels, &format!("Size{letter}"))?;
        Some((
            letter,
            length.checked_div(if letter == 'C' { samples } else { 1 })?.max(1),
        ))
    };
    let axes = Axes(
        pixels
            .attribute("DimensionOrder")?
            .strip_prefix("XY")?
            .chars()
            .map(axis)
            .collect::<Option<_>>()?,
    );
    (axes.planes() < MOST_PLANES).then_some(axes)
}

/// How a description names one file of a set.
#[derive(Clone, Copy, PartialEq)]
struct FileKey<'a> {
    id: &'a str,
    name: Option<&'a str>,
}

impl<'a> FileKey<'a> {
    fn of(data: Node<'a, 'a>) -> Option<Self> {
        let node = children(data, "UUID").next()?;
        Some(Self {
            id: node.text().unwrap_or_default().trim(),
            name: node.attribute("FileName"),
        })
    }

    /// The file with this id, or else with this name. One that has neither holds the description, and is listed first.
    fn find(series: &[Node<'a, 'a>], id: Option<&'a str>, path: &Path) -> Option<Self> {
        let all = || {
            series
                .iter()
                .flat_map(|&pixels| children(pixels, "TiffData"))
                .filter_map(Self::of)
        };
        let name = short_name(path);
        match id {
            Some(id) => Some(all().find(|key| key.id == id).unwrap_or(Self { id, name: None })),
            None => all().find(|key| key.name == Some(&name)).or_else(|| all().next()),
        }
    }
}

/// Pairs of a plane's place in the series and its place in this file, and whether other files hold more.
fn mapping(pixels: Node<'_, '_>, axes: &Axes, own: Option<FileKey<'_>>) -> (Vec<(usize, usize)>, bool) {
    let (mut pairs, mut has_other_files) = (Vec::new(), false);
    for data in children(pixels, "TiffData") {
        if FileKey::of(data).zip(own).is_some_and(|(key, own)| key.id != own.id) {
            has_other_files = true;
            continue;
        }
        let index_on =
            |&(letter, length): &(char, usize)| (number(data, &format!("First{letter}")).unwrap_or(0), length);
        let first = axes
            .0
            .iter()
            .map(index_on)
            .rfold(0, |first, (index, length)| first * length + index % length);
        let stored = number::<u32>(data, "IFD").map(|stored| stored as usize);
        let count = number(data, "PlaneCount").or(stored.map(|_| 1)).unwrap_or(usize::MAX);
        pairs.extend((first..axes.planes()).zip(stored.unwrap_or(0)..).take(count));
    }
    (pairs, has_other_files)
}

/// The earliest time of each page of a series, in seconds.
fn times_of(pixels: Node<'_, '_>, axes: &Axes) -> BTreeMap<usize, f64> {
    let timed = |plane: Node<'_, '_>| {
        let [depth, time] = ["TheZ", "TheT"].map(|key| number::<u32>(plane, key).unwrap_or(0) as usize);
        let unit = seconds(1.0, plane.attribute("DeltaTUnit").unwrap_or("s"))?;
        let seconds = number::<f64>(plane, "DeltaT").filter(|amount| amount.is_finite())? * unit;
        Some((time * axes.length('Z') + depth, seconds))
    };
    let mut times = BTreeMap::new();
    for (page, seconds) in children(pixels, "Plane").filter_map(timed) {
        let earliest = times.entry(page).or_insert(seconds);
        *earliest = seconds.min(*earliest);
    }
    times
}

fn root_of<'a>(document: &'a Document<'a>) -> Option<Node<'a, 'a>> {
    Some(document.root_element()).filter(|root| root.tag_name().name() == "OME")
}

/// The descriptions in the file beside this one that holds those of the whole set.
fn shared_descriptions(path: &Path, name: &str) -> Option<Vec<String>> {
    let path = Some(path.with_file_name(Path::new(name).file_name()?)).filter(|path| path.is_file())?;
    if ["ome", "xml"].contains(&extension(&path).as_str()) {
        return Some(vec![std::fs::read_to_string(path).ok()?]);
    }
    let first = File::open(&path, 0).and_then(|file| file.first_directory()).ok()?;
    Some(descriptions(&first).into_iter().map(String::from).collect())
}

/// The layout that an OME description gives, or `None` if it is not OME's or does not fit the file.
pub fn plan(description: &str, path: &Path, planes: &[Plane], is_broken: bool) -> Option<Plan> {
    let document = Document::parse(description.trim_end_matches('\0')).ok()?;
    let root = root_of(&document)?;
    let id = root.attribute("UUID");
    let Some(pointer) = children(root, "BinaryOnly").next() else {
        return plan_by(root, id, path, planes, is_broken);
    };
    shared_descriptions(path, pointer.attribute("MetadataFile")?)?
        .iter()
        .find_map(|text| {
            let document = Document::parse(text.trim_end_matches('\0')).ok()?;
            let root = root_of(&document)?;
            let name = short_name(path);
            let is_named = |node: Node<'_, '_>| node.attribute("FileName") == Some(&name);
            (id.is_some() || root.descendants().any(is_named)).then(|| plan_by(root, id, path, planes, is_broken))?
        })
}

fn plan_by<'a>(
    root: Node<'a, 'a>,
    id: Option<&'a str>,
    path: &Path,
    planes: &[Plane],
    is_broken: bool,
) -> Option<Plan> {
    let series: Vec<_> = children(root, "Image")
        .flat_map(|image| children(image, "Pixels"))
        .collect();
    let (own, mut times, mut calibrations) = (FileKey::find(&series, id, path), Vec::new(), Vec::new());
    let mut pages: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    let (mut notes, mut depths, mut is_partial, mut used) = (Vec::new(), Vec::new(), false, vec![false; planes.len()]);
    for (place, &pixels) in series.iter().enumerate() {
        let axes = axes_of(pixels)?;
        let (pairs, has_other_files) = mapping(pixels, &axes, own);
        is_partial |= has_other_files;
        let own_depths: std::collections::HashSet<_> = pairs
            .iter()
            .map(|&(plane, _)| axes.place_of(plane).0 % axes.length('Z'))
            .collect();
        depths.extend(Some(own_depths.len()).filter(|&count| count > 0));
        let first_page = pages.len();
        for (plane, stored) in pairs {
            let (page, channel) = axes.place_of(plane);
            pages
                .entry((place, page))
                .or_default()
                .insert(channel, planes.get(stored).copied());
            used.get_mut(stored).into_iter().for_each(|is_used| *is_used = true);
        }
        let listed = times_of(pixels, &axes);
        let own_times = pages.range((place, 0)..).map(|((_, page), _)| listed.get(page));
        let own_times: Vec<_> = own_times.collect::<Option<_>>().unwrap_or_default();
        times.extend(own_times.iter().map(|&time| Some(time - own_times[0])));
        times.resize(pages.len(), None);
        calibrations.extend((pages.len() > first_page).then(|| calibration(pixels, first_page as u32)));
    }
    let promised = pages.len();
    let pages: Vec<Vec<_>> = pages
        .into_values()
        .map_while(|channels| channels.into_values().collect())
        .collect();
    let first = calibrations
        .first()
        .cloned()
        .or_else(|| Some(calibration(*series.first()?, 0)))?;
    let mut info = FileInfo {
        pixel_size: first.pixel_size,
        interval: first.interval,
        ..FileInfo::default()
    };
    if used.contains(&false) || (pages.is_empty() && !is_broken) {
        info.notes
            .push("the file's OME description does not fit its planes, so each is read as a page.".into());
        let pages = planes.iter().map(|&plane| vec![plane]).collect();
        return Some(Plan {
            pages,
            times: Vec::new(),
            promised: None,
            is_cut_off: is_broken,
            is_from_microscopy: true,
            info,
        });
    }
    if depths.len() > 1 {
        notes.push(format!(
            "the file has {} series, whose pages follow each other.",
            depths.len()
        ));
    }
    if is_partial {
        notes.push("the file is one of several that belong together, and only its own planes are read.".into());
    }
    depths.dedup();
    let depths = if let [alike] = depths[..] { alike as u32 } else { 1 };
    Some(Plan {
        is_cut_off: pages.len() < promised,
        promised: Some(promised as u32),
        pages,
        times,
        is_from_microscopy: true,
        info: FileInfo {
            depths,
            notes,
            series: if calibrations.len() > 1 {
                calibrations
            } else {
                Vec::new()
            },
            ..info
        },
    })
}

fn calibration(pixels: Node<'_, '_>, first_page: u32) -> Series {
    let size = number(pixels, "PhysicalSizeX").and_then(|across| {
        let down = number(pixels, "PhysicalSizeY").unwrap_or(across);
        let [unit, other] = ["PhysicalSizeXUnit", "PhysicalSizeYUnit"].map(|key| pixels.attribute(key).unwrap_or("µm"));
        if unit == other || !pixels.has_attribute("PhysicalSizeY") {
            PixelSize::new([across, down], unit)
        } else {
            None
        }
    });
    let unit = pixels.attribute("TimeIncrementUnit").unwrap_or("s");
    let interval = number(pixels, "TimeIncrement").and_then(|amount| seconds(amount, unit));
    Series {
        first_page,
        pixel_size: size,
        interval,
    }
}
