//! Matches as CSV, as JSON and drawn on their scene.

use std::borrow::Cow;

use serde_json::{Value, json};

use crate::pixels::Layout;
use crate::{Image, Match, Result, SampleType};

pub const CSV_HEADER: &str = "file,page,template,x,y,width,height,score,center_x,center_y,angle,scale\n";
const BOX_COLOUR: [u8; 3] = [0, 230, 118];

/// One match with the names of its scene and template.
pub struct Row<'a> {
    pub file: &'a str,
    pub page: u32,
    pub template: &'a str,
    pub found: &'a Match,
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
    pub fn csv(&self) -> String {
        let Match { x, y, width, height, score, .. } = *self.found;
        let [center_x, center_y, angle, scale] = self.pose();
        let (file, page, template) = (csv_text(self.file), self.page, csv_text(self.template));
        format!("{file},{page},{template},{x},{y},{width},{height},{score},{center_x},{center_y},{angle},{scale}\n")
    }

    pub fn json(&self) -> Value {
        let Match { x, y, width, height, score, .. } = *self.found;
        let [center_x, center_y, angle, scale] = self.pose();
        // Through its text, so that the digits are those of the CSV.
        let score = score.to_string().parse::<f64>().ok();
        json!({
            "file": self.file, "page": self.page, "template": self.template,
            "x": x, "y": y, "width": width, "height": height, "score": score,
            "center_x": center_x, "center_y": center_y, "angle": angle, "scale": scale,
        })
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
    let mut dot = |x: i32, y: i32| {
        if (0..layout.width as i32).contains(&x) && (0..layout.height as i32).contains(&y) {
            pixels[y as usize * layout.width as usize + x as usize] = BOX_COLOUR;
        }
    };
    for (found, outwards) in matches.iter().flat_map(|found| (0..thickness).map(move |outwards| (found, outwards))) {
        let (left, top) = (found.x - outwards, found.y - outwards);
        let (right, bottom) = (found.x + found.width as i32 - 1 + outwards, found.y + found.height as i32 - 1 + outwards);
        (left..=right).flat_map(|x| [(x, top), (x, bottom)]).for_each(|(x, y)| dot(x, y));
        (top..=bottom).flat_map(|y| [(left, y), (right, y)]).for_each(|(x, y)| dot(x, y));
    }
    Ok(picture)
}
