//! The XML with which an OME-TIFF names the channel, depth and time of each plane.

use std::collections::BTreeMap;

use roxmltree::{Document, Node};

use super::axes::{Axes, Plan, seconds};
use super::directories::Plane;
use crate::formats::FileInfo;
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
    (axes.planes() < 1 << 24).then_some(axes)
}

/// Pairs of a plane's place in the series and its place in this file, and whether other files hold more.
fn mapping(pixels: Node<'_, '_>, axes: &Axes, own_id: Option<&str>) -> (Vec<(usize, usize)>, bool) {
    let (mut pairs, mut has_other_files) = (Vec::new(), false);
    for data in children(pixels, "TiffData") {
        let id = children(data, "UUID").find_map(|id| id.text()).map(str::trim);
        if id.zip(own_id).is_some_and(|(id, this_file)| id != this_file) {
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

/// The layout that an OME description gives, or `None` if it is not OME's or does not fit the file.
pub fn plan(description: &str, planes: &[Plane], is_broken: bool) -> Option<Plan> {
    let document = Document::parse(description.trim_end_matches('\0')).ok()?;
    let root = Some(document.root_element()).filter(|root| root.tag_name().name() == "OME")?;
    let series: Vec<_> = children(root, "Image")
        .flat_map(|image| children(image, "Pixels"))
        .collect();
    let mut pages: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    let (mut notes, mut depths, mut is_partial, mut used) = (Vec::new(), Vec::new(), false, vec![false; planes.len()]);
    for (place, &pixels) in series.iter().enumerate() {
        let axes = axes_of(pixels)?;
        let (pairs, has_other_files) = mapping(pixels, &axes, root.attribute("UUID"));
        is_partial |= has_other_files;
        let own_depths: std::collections::HashSet<_> = pairs
            .iter()
            .map(|&(plane, _)| axes.place_of(plane).0 % axes.length('Z'))
            .collect();
        depths.extend(Some(own_depths.len()).filter(|&count| count > 0));
        for (plane, stored) in pairs {
            let (page, channel) = axes.place_of(plane);
            pages
                .entry((place, page))
                .or_default()
                .insert(channel, planes.get(stored).copied());
            used.get_mut(stored).into_iter().for_each(|is_used| *is_used = true);
        }
    }
    let promised = pages.len();
    let pages: Vec<Vec<_>> = pages
        .into_values()
        .map_while(|channels| channels.into_values().collect())
        .collect();
    let mut info = calibration(*series.first()?);
    if used.contains(&false) || (pages.is_empty() && !is_broken) {
        info.notes
            .push("the file's OME description does not fit its planes, so each is read as a page.".into());
        let pages = planes.iter().map(|&plane| vec![plane]).collect();
        return Some(Plan {
            pages,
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
        is_from_microscopy: true,
        info: FileInfo { depths, notes, ..info },
    })
}

fn calibration(pixels: Node<'_, '_>) -> FileInfo {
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
    FileInfo {
        pixel_size: size,
        interval,
        ..FileInfo::default()
    }
}
