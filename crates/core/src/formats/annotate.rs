//! Matches drawn on their scene.

use std::path::Path;

use super::{Destination, Output, atomic, extension, figure};
use crate::objects::Polygon;
use crate::objects::outline::Part;
use crate::pixels::Layout;
use crate::{FrameMatches, Image, Match, Result, SampleType};

/// Each template's colour, in turn: Okabe and Ito's, which colour-blind people can tell apart.
pub const TEMPLATE_COLOURS: [[u8; 3]; 7] = [
    [86, 180, 233],
    [230, 159, 0],
    [240, 228, 66],
    [204, 121, 167],
    [0, 158, 115],
    [213, 94, 0],
    [0, 114, 178],
];

const NO_CLASS: [u8; 3] = [200, 200, 200];
const ZONE_COLOUR: [u8; 3] = [255; 3];

/// How a scene and its objects are drawn. Only SVG has numbers and a scale bar.
#[derive(Clone, Copy)]
pub struct Figure {
    /// The pixels a side that each of the scene's becomes.
    pub zoom: u32,
    /// The values that become black and white. Without them, 8 bits have their full scale and others their own.
    pub range: Option<[f32; 2]>,
    pub numbers: bool,
    pub scale_bar: bool,
}

impl Figure {
    pub fn at(zoom: u32) -> Self {
        Self {
            zoom,
            range: None,
            numbers: false,
            scale_bar: false,
        }
    }

    pub fn is_svg(path: &Path) -> bool {
        extension(path) == "svg"
    }

    /// Refuses a name that no figure can have.
    pub fn check(path: &Path) -> Result<()> {
        if Self::is_svg(path) {
            Ok(())
        } else {
            Output::of(path).map(drop)
        }
    }

    /// Gives a note if the format cannot hold it exactly.
    pub fn write(&self, scene: &Image, frame: &FrameMatches, destination: &Destination) -> Result<Option<String>> {
        if Self::is_svg(destination.path()) {
            return atomic::write_text(destination, &figure::svg(scene, frame, self)?).map(|()| None);
        }
        super::write(&self.draw(scene, frame)?, destination)
    }

    /// The figure as 8-bit RGB.
    pub fn draw(&self, scene: &Image, frame: &FrameMatches) -> Result<Image> {
        let mut picture = as_shown(scene, self.range, self.zoom)?;
        for (_, rings, colour) in marks(frame) {
            draw(&mut picture, &rings, self.zoom, colour);
        }
        for (zone, _) in &frame.measurements.groups.zones {
            draw(&mut picture, &zone.shape.rings(), self.zoom, ZONE_COLOUR);
        }
        Ok(picture)
    }
}

/// An object has its class's colour if there are classes, and otherwise its kind's.
pub fn colour_of(kind: usize, class: Option<usize>, has_classes: bool) -> [u8; 3] {
    match class {
        // The first colour stays that of plain matches.
        Some(class) => TEMPLATE_COLOURS[(class + 1) % TEMPLATE_COLOURS.len()],
        None if has_classes => NO_CLASS,
        None => TEMPLATE_COLOURS[kind % TEMPLATE_COLOURS.len()],
    }
}

/// Each match, with its outline or else its box, and its colour.
pub(super) fn marks(frame: &FrameMatches) -> impl Iterator<Item = (&Match, Vec<Polygon>, [u8; 3])> {
    let has_classes = !frame.measurements.groups.classes.is_empty();
    frame.matches.iter().filter(|found| !found.is_lost()).map(move |found| {
        let rings = match frame.outline(found) {
            Some(outline) => outline.parts().iter().flat_map(Part::rings).cloned().collect(),
            None => vec![Polygon(found.corners().into())],
        };
        (
            found,
            rings,
            colour_of(found.template, frame.class_of(found), has_classes),
        )
    })
}

/// The scene as 8-bit RGB. Its pixels stay squares when it is enlarged.
pub(super) fn as_shown(scene: &Image, range: Option<[f32; 2]>, zoom: u32) -> Result<Image> {
    let layout = scene.layout();
    let own = || (layout.sample != SampleType::U8).then(|| scene.range())?;
    let (low, high) = range
        .map(|ends| ends.map(f64::from).into())
        .or_else(own)
        .unwrap_or((0.0, 255.0));
    let [width, height] = layout.size().map(|side| u64::from(side) * u64::from(zoom));
    Image::from_fn(Layout::new(width, height, 3, SampleType::U8)?, |x, y, channel| {
        (scene.value(x / zoom, y / zoom, layout.shown_as_rgb()[channel as usize]) - low) * 255.0 / (high - low)
    })
}

fn draw(picture: &mut Image, rings: &[Polygon], zoom: u32, colour: [u8; 3]) {
    let [width, height] = picture.layout().size();
    let thickness = (width.max(height) / 700 + 1) as i32;
    let pixels: &mut [[u8; 3]] = bytemuck::cast_slice_mut(picture.bytes_mut());
    for (from, to) in rings
        .iter()
        .flat_map(|ring| ring.0.iter().zip(ring.0.iter().cycle().skip(1)))
    {
        let [from, to] = [from, to].map(|corner| corner.map(|at| (at + 0.5) * f64::from(zoom) - 0.5));
        let length = (to[0] - from[0]).hypot(to[1] - from[1]);
        let [along, down] = [0, 1].map(|axis| (to[axis] - from[axis]) / length);
        // A zone may reach far beyond the picture.
        let steps = 1..(2.0 * length).ceil().min(1e6) as i32;
        for (step, outwards) in steps.flat_map(|step| (0..thickness).map(move |outwards| (step, outwards))) {
            let (step, outwards) = (f64::from(step) / 2.0, f64::from(outwards) - 0.5);
            let x = (from[0] + step * along + outwards * down).round();
            let y = (from[1] + step * down - outwards * along).round();
            if (0.0..width.into()).contains(&x) && (0.0..height.into()).contains(&y) {
                pixels[y as usize * width as usize + x as usize] = colour;
            }
        }
    }
}
