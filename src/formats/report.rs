//! Matches as CSV, as JSON and drawn on their scene.

use serde::Serialize;

use crate::pixels::Layout;
use crate::{FrameMatches, Image, Match, Result, SampleType, Tracking};

const COLUMNS: [&str; 13] = [
    "file", "page", "template", "x", "y", "width", "height", "score", "center_x", "center_y", "angle", "scale",
    "status",
];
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

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Csv,
    Json,
}

/// Writes the matches of one frame after another, in whole rows.
pub struct Report {
    format: Format,
    /// The last column is only for tracking.
    columns: usize,
    templates: Vec<String>,
    rows: usize,
}

impl Report {
    pub fn new(format: Format, templates: Vec<String>, is_tracking: bool) -> Self {
        Self { format, columns: COLUMNS.len() - usize::from(!is_tracking), templates, rows: 0 }
    }

    pub fn start(&self) -> String {
        match self.format {
            Format::Csv => self.csv([COLUMNS.map(String::from)]),
            Format::Json => "[\n".into(),
        }
    }

    pub fn rows(&mut self, frame: &FrameMatches) -> String {
        let file = frame.path.to_string_lossy();
        let rows = frame.matches.iter().map(|found| Row::new(&file, frame, &self.templates[found.template], found));
        let text = match self.format {
            Format::Csv => self.csv(rows.map(|row| row.cells())),
            Format::Json => rows.zip(self.rows..).map(|(row, index)| row.json_line(index == 0)).collect(),
        };
        self.rows += frame.matches.len();
        text
    }

    pub fn end(&self) -> &'static str {
        match self.format {
            Format::Csv => "",
            Format::Json => "]\n",
        }
    }

    fn csv(&self, records: impl IntoIterator<Item = [String; COLUMNS.len()]>) -> String {
        // Some spreadsheets split at semicolons too. Naming one as the comment character has it quoted.
        let mut writer = csv::WriterBuilder::new().comment(Some(b';')).from_writer(Vec::new());
        for record in records {
            writer.write_record(&record[..self.columns]).expect("rows of one length fit in memory");
        }
        String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
    }
}

#[derive(Serialize)]
struct Row<'a> {
    file: &'a str,
    page: u32,
    template: &'a str,
    x: i32,
    y: i32,
    width: u32,
    height: u32,
    score: f64,
    center_x: f64,
    center_y: f64,
    angle: f64,
    scale: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Tracking>,
}

impl<'a> Row<'a> {
    fn new(file: &'a str, frame: &FrameMatches, template: &'a str, found: &Match) -> Self {
        let rounded = |value: f64| (value * 1e4).round() / 1e4 + 0.0;
        Self {
            file,
            page: frame.page,
            template,
            x: found.x,
            y: found.y,
            width: found.width,
            height: found.height,
            // Through its text, so that it gains no digits.
            score: found.score.to_string().parse().unwrap_or(f64::NAN),
            center_x: rounded(found.center_x),
            center_y: rounded(found.center_y),
            angle: rounded(found.angle),
            scale: rounded(found.scale),
            status: frame.tracking,
        }
    }

    fn cells(&self) -> [String; COLUMNS.len()] {
        let Self { page, x, y, width, height, score, center_x, center_y, angle, scale, .. } = self;
        let (file, template) = (harmless(self.file), harmless(self.template));
        let status: &str = self.status.map_or("", Into::into);
        let cells: [&dyn ToString; _] =
            [&file, page, &template, x, y, width, height, score, center_x, center_y, angle, scale, &status];
        cells.map(ToString::to_string)
    }

    /// The comma leads, so that output that is cut short still ends with a whole row.
    fn json_line(&self, is_first: bool) -> String {
        let object = serde_json::to_string(self).expect("a row holds only text and numbers");
        format!("{} {object}\n", if is_first { ' ' } else { ',' })
    }
}

/// Keeps a spreadsheet from taking a name for a formula. With `./` in front it is still the same path.
fn harmless(name: &str) -> String {
    if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("./{name}") } else { name.into() }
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
