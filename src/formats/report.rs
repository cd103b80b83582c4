//! Matches and their counts, as CSV and as JSON.

use serde::Serialize;

use crate::{FrameMatches, Match, Tracking};

const COLUMNS: [&str; 13] = [
    "file", "page", "template", "x", "y", "width", "height", "score", "center_x", "center_y", "angle", "scale",
    "status",
];
const COUNT_COLUMNS: [&str; 4] = ["file", "page", "template", "count"];

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Csv,
    Json,
}

/// What each row is.
#[derive(Clone, Copy, PartialEq)]
pub enum Rows {
    Matches,
    /// One for each frame and template, even if it has no match.
    Counts,
}

/// Writes the rows of one frame after another, whole.
pub struct Report {
    format: Format,
    kind: Rows,
    columns: &'static [&'static str],
    templates: Vec<String>,
    written: usize,
}

impl Report {
    pub fn new(format: Format, kind: Rows, templates: Vec<String>, is_tracking: bool) -> Self {
        let columns = match kind {
            Rows::Counts => &COUNT_COLUMNS[..],
            Rows::Matches if is_tracking => &COLUMNS,
            Rows::Matches => &COLUMNS[..COLUMNS.len() - 1],
        };
        Self { format, kind, columns, templates, written: 0 }
    }

    pub fn start(&self) -> String {
        match self.format {
            Format::Csv => self.csv([self.columns.iter().map(ToString::to_string).collect()]),
            Format::Json => "[\n".into(),
        }
    }

    pub fn rows(&mut self, frame: &FrameMatches) -> String {
        let file = &frame.path.to_string_lossy();
        let templates = std::mem::take(&mut self.templates);
        let text = match self.kind {
            Rows::Matches => {
                self.write(frame.matches.iter().map(|found| Row::new(file, frame, &templates[found.template], found)))
            }
            Rows::Counts => {
                let counts = templates.iter().zip(frame.counts(templates.len()));
                self.write(counts.map(|(template, count)| Tally { file, page: frame.page, template, count }))
            }
        };
        self.templates = templates;
        text
    }

    fn write(&mut self, rows: impl ExactSizeIterator<Item = impl Record>) -> String {
        let first = self.written;
        self.written += rows.len();
        match self.format {
            Format::Csv => self.csv(rows.map(|row| row.cells())),
            Format::Json => rows.zip(first..).map(|(row, index)| row.json_line(index == 0)).collect(),
        }
    }

    pub fn written(&self) -> usize {
        self.written
    }

    pub fn end(&self) -> &'static str {
        match self.format {
            Format::Csv => "",
            Format::Json => "]\n",
        }
    }

    fn csv(&self, records: impl IntoIterator<Item = Vec<String>>) -> String {
        // Some spreadsheets split at semicolons too. Naming one as the comment character has it quoted.
        let mut writer = csv::WriterBuilder::new().comment(Some(b';')).from_writer(Vec::new());
        for record in records {
            writer.write_record(&record[..self.columns.len()]).expect("rows of one length fit in memory");
        }
        String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
    }
}

trait Record: Serialize {
    fn cells(&self) -> Vec<String>;

    /// The comma leads, so that output that is cut short still ends with a whole row.
    fn json_line(&self, is_first: bool) -> String {
        let object = serde_json::to_string(self).expect("a row holds only text and numbers");
        format!("{} {object}\n", if is_first { ' ' } else { ',' })
    }
}

#[derive(Serialize)]
struct Tally<'a> {
    file: &'a str,
    page: u32,
    template: &'a str,
    count: usize,
}

impl Record for Tally<'_> {
    fn cells(&self) -> Vec<String> {
        vec![harmless(self.file), self.page.to_string(), harmless(self.template), self.count.to_string()]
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
}

impl Record for Row<'_> {
    fn cells(&self) -> Vec<String> {
        let Self { page, x, y, width, height, score, center_x, center_y, angle, scale, .. } = self;
        let (file, template) = (harmless(self.file), harmless(self.template));
        let status: &str = self.status.map_or("", Into::into);
        let cells: [&dyn ToString; _] =
            [&file, page, &template, x, y, width, height, score, center_x, center_y, angle, scale, &status];
        cells.map(ToString::to_string).into()
    }
}

/// Keeps a spreadsheet from taking a name for a formula. With `./` in front it is still the same path.
fn harmless(name: &str) -> String {
    if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("./{name}") } else { name.into() }
}
