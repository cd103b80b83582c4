//! A figure as SVG: the picture at its own resolution, under marks and text that stay sharp and can be edited.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::annotate::{self, Figure};
use crate::objects::{Point, Polygon};
use crate::pixels::PixelSize;
use crate::{FrameMatches, Image, Result};

/// The picture's longer side over the width of a line, and over the height of a name.
const LINES: f64 = 500.0;
const NAMES: f64 = 48.0;

fn path(rings: &[Polygon]) -> String {
    let corner = |at: &Point| format!("{} {}", rounded(at[0] + 0.5), rounded(at[1] + 0.5));
    let ring = |ring: &Polygon| format!("M{}Z", ring.0.iter().map(corner).collect::<Vec<_>>().join(" "));
    rings.iter().map(ring).collect()
}

fn rounded(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}

/// Text with a dark edge. XML has no way to hold a control character.
fn text([x, y]: Point, height: f64, anchor: &str, content: &str) -> String {
    let content = content
        .replace(char::is_control, " ")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    let [x, y, height, edge] = [x, y, height, height / 5.0].map(rounded);
    let place = format!(r#"x="{x}" y="{y}" font-size="{height}" text-anchor="{anchor}""#);
    format!(
        "<text {place} stroke=\"black\" stroke-width=\"{edge}\">{content}</text><text {place} fill=\"white\">{content}</text>\n"
    )
}

/// A bar of a round length, near a fifth of the picture's width, in its lower left corner.
fn scale_bar([width, height]: [f64; 2], pixel: Option<&PixelSize>, name: f64) -> String {
    let (side, unit) = pixel.map_or((1.0, "px"), |size| (size.sides[0], &size.unit));
    let most = width * side / 4.0;
    let power = 10_f64.powf(most.log10().floor());
    let length = [5.0, 2.0]
        .into_iter()
        .map(|digit| digit * power)
        .find(|length| *length <= most)
        .unwrap_or(power);
    let [left, top, bar, thickness] = [name, height - name, length / side, name / 4.0].map(rounded);
    let label = text(
        [left + bar / 2.0, top - name / 3.0],
        name,
        "middle",
        &format!("{} {unit}", length as f32),
    );
    format!(
        "<rect x=\"{left}\" y=\"{top}\" width=\"{bar}\" height=\"{thickness}\" fill=\"white\" stroke=\"black\" \
         stroke-width=\"{}\"/>\n{label}",
        rounded(name / 20.0)
    )
}

pub fn svg(scene: &Image, frame: &FrameMatches, figure: &Figure) -> Result<String> {
    let picture = BASE64_STANDARD.encode(super::encode_exactly(&annotate::as_shown(scene, figure.range, 1)?)?);
    let size @ [width, height] = scene.layout().size().map(f64::from);
    let ([shown_width, shown_height], longer) = (size.map(|side| side * f64::from(figure.zoom)), width.max(height));
    let mut sides: Vec<_> = frame
        .matches
        .iter()
        .map(|found| found.width.min(found.height))
        .collect();
    sides.sort_unstable();
    // Marks grow with the picture, but never so far that they hide the objects.
    let typical = sides.get(sides.len() / 2).map_or(longer, |&side| side.into());
    let (line, name) = (rounded((longer / LINES).min(typical / 12.0).max(0.1)), longer / NAMES);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" width=\"{shown_width}\" \
         height=\"{shown_height}\" viewBox=\"0 0 {width} {height}\" font-family=\"sans-serif\" stroke-linejoin=\"round\">\n\
         <image width=\"{width}\" height=\"{height}\" xlink:href=\"data:image/png;base64,{picture}\"/>\n\
         <g id=\"objects\" fill=\"none\" stroke-width=\"{line}\">\n"
    );
    for (found, rings, [red, green, blue]) in annotate::marks(frame) {
        let smoothed: Vec<_> = rings.iter().map(Polygon::smoothed).collect();
        let (id, path) = (
            found.id,
            path(if frame.outline(found).is_some() {
                &smoothed
            } else {
                &rings
            }),
        );
        let _ = writeln!(
            svg,
            r##"<path data-id="{id}" stroke="#{red:02x}{green:02x}{blue:02x}" d="{path}"/>"##
        );
    }
    svg += "</g>\n<g id=\"zones\">\n";
    for (zone, _) in &frame.measurements.groups.zones {
        let path = path(&zone.shape.rings());
        let _ = writeln!(
            svg,
            r#"<path fill="none" stroke="white" stroke-width="{line}" d="{path}"/>"#
        );
        if let Some([x, y]) = zone.shape.top() {
            svg += &text([x + name / 3.0, y + 1.2 * name], name, "start", &zone.name);
        }
    }
    svg += "</g>\n<g id=\"numbers\">\n";
    let digits = (0.3 * typical).min(name);
    for (found, ..) in annotate::marks(frame).filter(|_| figure.numbers) {
        let at = [found.center_x + 0.5, found.center_y + 0.5 + 0.35 * digits];
        svg += &text(at, digits, "middle", &found.track().unwrap_or(found.id).to_string());
    }
    svg += "</g>\n";
    let classes = frame.measurements.groups.classes.iter().enumerate().rev();
    for (line, (index, class)) in (1_u16..).zip(classes) {
        let ([x, y], radius) = (
            [width - name, height - 1.3 * name * f64::from(line)].map(rounded),
            rounded(name / 3.0),
        );
        let [red, green, blue] = annotate::colour_of(0, Some(index), true);
        let _ = writeln!(
            svg,
            r##"<circle cx="{x}" cy="{y}" r="{radius}" fill="#{red:02x}{green:02x}{blue:02x}"/>"##
        );
        svg += &text(
            [x - 0.7 * name, y + 0.35 * name],
            name,
            "end",
            &format!("{}: {}", class.name, frame.share_of(index)),
        );
    }
    if figure.scale_bar {
        svg += &scale_bar(size, frame.pixel_size.as_ref(), name);
    }
    Ok(svg + "</svg>\n")
}
