//! Matches as CSV, as JSON and drawn on their scene.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::{FrameMatches, MatchStep, Recipe, Tracking};
use crate::pixels::Layout;
use crate::{Image, Match, Result, SampleType};

const CSV_COLUMNS: &str = "file,page,template,x,y,width,height,score,center_x,center_y,angle,scale";
/// Each template's colour, in turn.
pub const TEMPLATE_COLOURS: [[u8; 3]; 8] = [
    [0, 230, 118],
    [255, 109, 196],
    [64, 196, 255],
    [255, 145, 0],
    [179, 136, 255],
    [255, 82, 82],
    [24, 255, 255],
    [238, 255, 65],
];

/// Writes the matches of one frame after another, in whole rows.
pub struct Report {
    is_json: bool,
    is_tracking: bool,
    templates: Vec<String>,
    rows: usize,
}

impl Report {
    pub fn new(recipe: &Recipe, step: &MatchStep, is_json: bool) -> Self {
        Self { is_json, is_tracking: step.settings.track, templates: recipe.template_names(step), rows: 0 }
    }

    pub fn start(&self) -> String {
        if self.is_json {
            "[\n".into()
        } else {
            format!("{CSV_COLUMNS}{}\n", if self.is_tracking { ",status" } else { "" })
        }
    }

    pub fn rows(&mut self, frame: &FrameMatches) -> String {
        let (file, mut text) = (frame.path.to_string_lossy(), String::new());
        for found in &frame.matches {
            let row = Row {
                file: &file,
                page: frame.page,
                template: &self.templates[found.template],
                found,
                tracking: frame.tracking,
            };
            // The comma leads, so that output that is cut short still ends with a whole row.
            let line = if self.is_json {
                format!("{} {}\n", if self.rows == 0 { ' ' } else { ',' }, row.json())
            } else {
                row.csv()
            };
            text += &line;
            self.rows += 1;
        }
        text
    }

    pub fn end(&self) -> &'static str {
        if self.is_json { "]\n" } else { "" }
    }
}

/// One match with the names of its scene and template.
struct Row<'a> {
    file: &'a str,
    page: u32,
    template: &'a str,
    found: &'a Match,
    tracking: Option<Tracking>,
}

/// Keeps a spreadsheet from taking a name for a formula. With `./` in front it is still the same path.
fn csv_text(name: &str) -> Cow<'_, str> {
    let mut text = Cow::from(name);
    if name.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        text = format!("./{text}").into();
    }
    if text.contains([',', '"', '\n', '\r', ';']) {
        text = format!("\"{}\"", text.replace('"', "\"\"")).into();
    }
    text
}

fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4 + 0.0
}

impl Row<'_> {
    fn csv(&self) -> String {
        let Match { x, y, width, height, score, .. } = *self.found;
        let [center_x, center_y, angle, scale] = self.pose();
        let (file, page, template) = (csv_text(self.file), self.page, csv_text(self.template));
        let status = self.tracking.map(|status| format!(",{status}")).unwrap_or_default();
        format!(
            "{file},{page},{template},{x},{y},{width},{height},{score},{center_x},{center_y},{angle},{scale}{status}\n"
        )
    }

    fn json(&self) -> Value {
        let Match { x, y, width, height, score, .. } = *self.found;
        let [center_x, center_y, angle, scale] = self.pose();
        // Through its text, so that the digits are those of the CSV.
        let score = score.to_string().parse::<f64>().ok();
        let mut row = json!({ "file": self.file, "page": self.page, "template": self.template,
            "x": x, "y": y, "width": width, "height": height, "score": score,
            "center_x": center_x, "center_y": center_y, "angle": angle, "scale": scale, });
        if let Some(status) = self.tracking {
            row["status"] = json!(status);
        }
        row
    }

    fn pose(&self) -> [f64; 4] {
        [self.found.center_x, self.found.center_y, self.found.angle, self.found.scale].map(rounded)
    }
}

/// The scene as 8-bit RGB with a box round each match.
pub fn annotate(scene: &Image, matches: &[Match]) -> Result<Image> {
    let layout = scene.layout();
    let (low, high) = if layout.sample == SampleType::U8 { None } else { scene.range() }.unwrap_or((0.0, 255.0));
    let mut picture = Image::from_fn(Layout { channels: 3, sample: SampleType::U8, ..layout }, |x, y, channel| {
        (scene.value(x, y, channel % layout.colour_channels()) - low) * 255.0 / (high - low)
    })?;
    let pixels: &mut [[u8; 3]] = bytemuck::cast_slice_mut(picture.bytes_mut());
    let thickness = (layout.width.max(layout.height) / 700 + 1) as i32;
    for found in matches {
        let corners = found.corners();
        for (from, to) in corners.into_iter().zip(corners.into_iter().cycle().skip(1)) {
            let length = (to[0] - from[0]).hypot(to[1] - from[1]);
            let [along, down] = [0, 1].map(|axis| (to[axis] - from[axis]) / length);
            for (step, outwards) in
                (1..2 * length as i32).flat_map(|step| (0..thickness).map(move |outwards| (step, outwards)))
            {
                let (step, outwards) = (f64::from(step) / 2.0, f64::from(outwards) - 0.5);
                let (x, y) = (
                    (from[0] + step * along + outwards * down).round(),
                    (from[1] + step * down - outwards * along).round(),
                );
                if (0.0..layout.width.into()).contains(&x) && (0.0..layout.height.into()).contains(&y) {
                    pixels[y as usize * layout.width as usize + x as usize] =
                        TEMPLATE_COLOURS[found.template % TEMPLATE_COLOURS.len()];
                }
            }
        }
    }
    Ok(picture)
}
