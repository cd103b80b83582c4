//! Matches and their counts, as CSV and as JSON.

use std::collections::HashMap;

use serde_json::Value;

use crate::matches::Tally;
use crate::{FrameMatches, Match};

const NAME_COLUMNS: [&str; 3] = ["file", "page", "template"];
const MATCH_COLUMNS: [&str; 9] = ["x", "y", "width", "height", "score", "center_x", "center_y", "angle", "scale"];
pub const MEAN_COLUMNS: [&str; 4] = ["mean_0", "mean_1", "mean_2", "mean_3"];

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Csv,
    Json,
}

/// What each row is.
#[derive(Clone, Copy, PartialEq)]
pub enum Rows {
    Matches,
    /// After each frame's matches come those that were rejected.
    MatchesAndRejected,
    /// One for each frame and kind, even if it has no match.
    Counts,
    CountsAndRanges,
}

/// Whether rows get their positions in the pixel size's unit, and their frame's time.
#[derive(Clone, Copy)]
pub struct Measures {
    pub units: bool,
    pub times: bool,
}

/// The columns that a match's settings add.
#[derive(Clone, Copy)]
#[expect(clippy::struct_excessive_bools, reason = "each is a group of columns")]
pub struct Extras {
    pub status: bool,
    pub tracks: bool,
    pub mirrored: bool,
    pub units: bool,
    pub times: bool,
    pub origins: bool,
    pub means: bool,
}

/// Writes the rows of one frame after another, whole.
pub struct Report {
    format: Format,
    kind: Rows,
    extras: Extras,
    columns: Vec<&'static str>,
    names: Vec<String>,
    written: usize,
    /// Where each track began, by its number.
    starts: HashMap<u32, [f64; 2]>,
}

impl Report {
    /// `names` are the kinds'.
    pub fn new(format: Format, kind: Rows, names: Vec<String>, extras: Extras) -> Self {
        let extras = Extras { origins: extras.origins || kind == Rows::MatchesAndRejected, ..extras };
        let groups: Vec<(bool, &[&str])> = match kind {
            Rows::Matches | Rows::MatchesAndRejected => vec![
                (true, &MATCH_COLUMNS),
                (extras.status, &["status"]),
                (extras.origins, &["origin"]),
                (extras.means, &MEAN_COLUMNS),
                (extras.tracks, &["track"]),
                (extras.mirrored, &["mirrored"]),
                (extras.units, &["position_x", "position_y"]),
                (extras.units && extras.status, &["distance"]),
                (extras.units, &["unit"]),
            ],
            Rows::Counts | Rows::CountsAndRanges => vec![
                (true, &["count"]),
                (extras.origins, &["found", "added", "rejected"]),
                (kind == Rows::CountsAndRanges, &["at_least", "at_most"]),
            ],
        };
        let groups = groups.into_iter().chain([(extras.times, &["time"][..])]);
        let columns = groups.filter(|(is_wanted, _)| *is_wanted).flat_map(|(_, columns)| columns);
        Self {
            format,
            kind,
            extras,
            columns: NAME_COLUMNS.iter().chain(columns).copied().collect(),
            names,
            written: 0,
            starts: HashMap::new(),
        }
    }

    pub fn start(&self) -> String {
        match self.format {
            Format::Csv => csv([self.columns.iter().map(ToString::to_string).collect()]),
            Format::Json => "[\n".into(),
        }
    }

    /// Distances are from where each track was first seen, even in a frame that gets no rows.
    pub fn note_starts(&mut self, frame: &FrameMatches) {
        for found in frame.matches.iter().filter(|found| !found.is_lost()) {
            found.track().map(|track| self.starts.entry(track).or_insert(found.centre()));
        }
    }

    pub fn rows(&mut self, frame: &FrameMatches) -> String {
        self.note_starts(frame);
        let of_match = |found: &Match, origin| (found.template, self.match_cells(frame, found, origin));
        let listed =
            frame.matches.iter().map(|found| of_match(found, if found.is_added() { "added" } else { "found" }));
        let rows: Vec<_> = match self.kind {
            Rows::Matches => listed.collect(),
            Rows::MatchesAndRejected => {
                listed.chain(frame.rejected.iter().map(|found| of_match(found, "rejected"))).collect()
            }
            Rows::Counts | Rows::CountsAndRanges => {
                frame.tallies.iter().map(|tally| self.count_cells(tally)).enumerate().collect()
            }
        };
        let first = self.written;
        self.written += rows.len();
        let file = frame.path.to_string_lossy();
        let whole = |(kind, cells): (usize, Vec<Cell>)| {
            [Cell::Name(file.to_string()), frame.page.into(), Cell::Name(self.names[kind].clone())]
                .into_iter()
                .chain(cells)
                .chain(self.extras.times.then(|| frame.time.map_or(Cell::Absent, Cell::brief)))
        };
        match self.format {
            Format::Csv => csv(rows.into_iter().map(|row| whole(row).map(Cell::into_text).collect())),
            Format::Json => {
                rows.into_iter().zip(first..).map(|(row, index)| self.json_line(whole(row), index == 0)).collect()
            }
        }
    }

    fn match_cells(&self, frame: &FrameMatches, found: &Match, origin: &'static str) -> Vec<Cell> {
        let rounded = |value: f64| Cell::Real((value * 1e4).round() / 1e4 + 0.0);
        let mut cells = vec![
            Cell::Whole(found.x.into()),
            Cell::Whole(found.y.into()),
            found.width.into(),
            found.height.into(),
            found.score.into(),
        ];
        cells.extend([found.center_x, found.center_y, found.angle, found.scale].map(rounded));
        cells.extend(
            self.extras.status.then(|| found.tracking().map_or(Cell::Absent, |status| Cell::Word(status.into()))),
        );
        cells.extend(self.extras.origins.then_some(Cell::Word(origin)));
        cells
            .extend(found.means.iter().filter(|_| self.extras.means).map(|mean| mean.map_or(Cell::Absent, Cell::from)));
        cells.extend(self.extras.tracks.then(|| found.track().map_or(Cell::Absent, Cell::from)));
        cells.extend(self.extras.mirrored.then_some(Cell::Flag(found.mirrored)));
        if self.extras.units {
            let size = frame.pixel_size.as_ref();
            let start = found.track().and_then(|track| self.starts.get(&track));
            let distance =
                size.zip(start).map(|(size, [x, y])| size.length_of([found.center_x - x, found.center_y - y]));
            let position = [0, 1].map(|axis| size.map(|size| size.measure(found.centre())[axis]));
            let lengths = position.into_iter().chain(self.extras.status.then_some(distance));
            cells.extend(lengths.map(|length| length.map_or(Cell::Absent, Cell::brief)));
            cells.push(size.map_or(Cell::Absent, |size| Cell::Name(size.unit.clone())));
        }
        cells
    }

    fn count_cells(&self, tally: &Tally) -> Vec<Cell> {
        let origins = self.extras.origins.then_some([tally.found, tally.added, tally.rejected]);
        let range = (self.kind == Rows::CountsAndRanges).then(|| [tally.at_least(), tally.at_most()]);
        let counts =
            [tally.count()].into_iter().chain(origins.into_iter().flatten()).chain(range.into_iter().flatten());
        counts.map(|count| Cell::Whole(count as i64)).collect()
    }

    /// The comma leads, so that output that is cut short still ends with a whole row.
    fn json_line(&self, cells: impl Iterator<Item = Cell>, is_first: bool) -> String {
        let fields = self.columns.iter().zip(cells).filter_map(|(&column, cell)| Some((column, cell.into_json()?)));
        format!("{} {}\n", if is_first { ' ' } else { ',' }, fields.collect::<Value>())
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
}

pub fn csv(records: impl IntoIterator<Item = Vec<String>>) -> String {
    // Some spreadsheets split at semicolons too. Naming one as the comment character has it quoted.
    let mut writer = csv::WriterBuilder::new().comment(Some(b';')).from_writer(Vec::new());
    for record in records {
        writer.write_record(record).expect("rows of one length fit in memory");
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

enum Cell {
    /// The user's own text.
    Name(String),
    Word(&'static str),
    Flag(bool),
    Whole(i64),
    Real(f64),
    Absent,
}

impl From<u32> for Cell {
    fn from(number: u32) -> Self {
        Self::Whole(number.into())
    }
}

/// Through its text, so that it gains no digits.
impl From<f32> for Cell {
    fn from(number: f32) -> Self {
        Self::Real(number.to_string().parse().unwrap_or(f64::NAN))
    }
}

impl Cell {
    /// In any unit, seven digits are more than was measured.
    fn brief(number: f64) -> Self {
        Self::Real(format!("{number:.6e}").parse().unwrap_or(number))
    }

    fn into_text(self) -> String {
        match self {
            Self::Name(name) => harmless(&name),
            Self::Word(word) => word.into(),
            Self::Flag(flag) => flag.to_string(),
            Self::Whole(number) => number.to_string(),
            Self::Real(number) => number.to_string(),
            Self::Absent => String::new(),
        }
    }

    fn into_json(self) -> Option<Value> {
        match self {
            Self::Name(name) => Some(name.into()),
            Self::Word(word) => Some(word.into()),
            Self::Flag(flag) => Some(flag.into()),
            Self::Whole(number) => Some(number.into()),
            Self::Real(number) => Some(number.into()),
            Self::Absent => None,
        }
    }
}

/// Keeps a spreadsheet from taking a name for a formula. With `./` in front it is still the same path.
pub fn harmless(name: &str) -> String {
    if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("./{name}") } else { name.into() }
}
