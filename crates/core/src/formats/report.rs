//! Objects and their counts, as CSV and as JSON.

use std::path::Path;

use serde_json::Value;

use crate::objects::tracks::Summaries;
use crate::objects::{Cell, Column, GroupCount, Row, Tally, TrackSummary};
use crate::{FrameMatches, Match};

/// Every row starts with these.
const NAME_COLUMNS: [&str; 3] = ["file", "page", "template"];

type CountColumn = (&'static str, fn(&Tally) -> usize);
const COUNT: CountColumn = ("count", Tally::count);
const COUNTS_BY_ORIGIN: [CountColumn; 3] = [
    ("found", |tally| tally.found),
    ("added", |tally| tally.added),
    ("rejected", |tally| tally.rejected),
];
const RANGE: [CountColumn; 2] = [("at_least", Tally::at_least), ("at_most", Tally::at_most)];
const OF_ZONE: [&str; 4] = ["zone", "density", "zone_area", "area_unit"];
const OF_CLASS: [&str; 3] = ["class", "share", "total"];

type TrackColumn = (&'static str, fn(&TrackSummary) -> Cell);
const OF_TRACK: [TrackColumn; 11] = [
    ("track", |track| track.track.into()),
    ("parent", |track| track.parent.map_or(Cell::Absent, Cell::from)),
    ("first_frame", |track| track.first_frame.into()),
    ("last_frame", |track| track.last_frame.into()),
    ("points", |track| track.points.into()),
    ("duration", |track| Cell::measured(Some(track.duration))),
    ("path_length", |track| Cell::measured(Some(track.path_length))),
    ("displacement", |track| Cell::measured(Some(track.displacement))),
    ("mean_speed", |track| Cell::measured(track.mean_speed())),
    ("unit", |track| Cell::Name(track.unit.clone())),
    ("time_unit", |track| Cell::Word(track.time_unit)),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Csv,
    Json,
}

/// What each row is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rows {
    Matches,
    /// Each frame's matches are followed by those that were rejected.
    MatchesAndRejected,
    /// There is a row for each frame, kind, zone and class, even if it has no match.
    Counts,
    CountsAndRanges,
    /// There is a row for each track, after the last frame.
    Tracks,
}

/// Whether rows get their positions in the pixel size's unit, their frame's time, and their ids.
#[derive(Clone, Copy)]
pub struct Measures {
    pub units: bool,
    pub times: bool,
    pub ids: bool,
}

impl Measures {
    /// A step's columns with those that these add.
    pub fn added_to(self, mut columns: Vec<Column>) -> Vec<Column> {
        let mut added = Vec::new();
        if self.units {
            added.extend([Column::PositionX, Column::PositionY, Column::Unit]);
            added.extend(columns.contains(&Column::Status).then_some(Column::Distance));
            added.extend(columns.iter().filter_map(|column| match *column {
                Column::InPixels(size) => Some(Column::InUnit(size)),
                _ => None,
            }));
        }
        added.extend(self.times.then_some(Column::Time));
        added.extend(Some(Column::Id).filter(|id| self.ids && !columns.contains(id)));
        for column in added {
            insert(&mut columns, column);
        }
        columns
    }
}

fn insert(columns: &mut Vec<Column>, column: Column) {
    let place = columns.iter().position(|other| *other > column);
    columns.insert(place.unwrap_or(columns.len()), column);
}

/// Writes the rows of one frame after another, whole.
pub struct Report {
    format: Format,
    rows: Rows,
    columns: Vec<Column>,
    /// This is empty unless the rows are counts.
    counts: Vec<CountColumn>,
    header: Vec<String>,
    kinds: Vec<Cell>,
    written: usize,
    tracks: Summaries,
}

impl Report {
    /// `kinds` are the names of the kinds of object, and `columns` are those of an object's row.
    pub fn new(format: Format, rows: Rows, kinds: Vec<Cell>, mut columns: Vec<Column>) -> Self {
        let has_origins = columns.contains(&Column::Origin);
        if rows == Rows::MatchesAndRejected && !has_origins {
            insert(&mut columns, Column::Origin);
        }
        let mut counts = Vec::new();
        if matches!(rows, Rows::Counts | Rows::CountsAndRanges) {
            columns.retain(|column| matches!(column, Column::Time | Column::Zone | Column::Class));
            counts.push(COUNT);
            if has_origins {
                counts.extend(COUNTS_BY_ORIGIN);
            }
            if rows == Rows::CountsAndRanges {
                counts.extend(RANGE);
            }
        }
        let mut names = NAME_COLUMNS.to_vec();
        names.extend(counts.iter().map(|(name, _)| *name));
        if rows == Rows::Tracks {
            columns.clear();
            names.extend(OF_TRACK.map(|(name, _)| name));
        }
        let names_of = |column: &Column| match column {
            Column::Zone if !counts.is_empty() => OF_ZONE.map(String::from).into(),
            Column::Class if !counts.is_empty() => OF_CLASS.map(String::from).into(),
            _ => vec![column.to_string()],
        };
        let header = names
            .into_iter()
            .map(String::from)
            .chain(columns.iter().flat_map(names_of))
            .collect();
        Self {
            format,
            rows,
            columns,
            counts,
            header,
            kinds,
            written: 0,
            tracks: Summaries::default(),
        }
    }

    pub fn start(&self) -> String {
        match self.format {
            Format::Csv => csv([self.header.clone()]),
            Format::Json => "[\n".into(),
        }
    }

    /// Distances are from where each track was first seen, even in a frame that gets no rows.
    pub fn note_starts(&mut self, frame: &FrameMatches) {
        self.tracks.add(frame);
    }

    pub fn header(&self) -> &[String] {
        &self.header
    }

    pub fn rows(&mut self, frame: &FrameMatches) -> String {
        let rows = self.cells(frame);
        self.text(rows)
    }

    /// The next frame's rows, as values.
    pub fn cells(&mut self, frame: &FrameMatches) -> Vec<Vec<Cell>> {
        self.note_starts(frame);
        let listed = frame.matches.iter().map(|found| self.object_cells(frame, found, false));
        let rejected = frame.rejected.iter().map(|found| self.object_cells(frame, found, true));
        match self.rows {
            Rows::Matches => listed.collect(),
            Rows::MatchesAndRejected => listed.chain(rejected).collect(),
            Rows::Counts | Rows::CountsAndRanges => frame
                .group_counts()
                .iter()
                .map(|group| self.count_cells(frame, group))
                .collect(),
            Rows::Tracks => Vec::new(),
        }
    }

    /// The rows that follow the last frame's.
    pub fn last_cells(&self) -> Vec<Vec<Cell>> {
        let tracks = self.tracks.all().filter(|_| self.rows == Rows::Tracks);
        tracks.map(|track| self.track_cells(track)).collect()
    }

    fn text(&mut self, rows: Vec<Vec<Cell>>) -> String {
        let first = self.written;
        self.written += rows.len();
        match self.format {
            Format::Csv => csv(rows.into_iter().map(|row| row.iter().map(csv_field).collect())),
            Format::Json => rows
                .into_iter()
                .zip(first..)
                .map(|(row, index)| self.json_line(row, index == 0))
                .collect(),
        }
    }

    fn name_cells(&self, path: &Path, page: u32, kind: usize) -> Vec<Cell> {
        let file = path.to_string_lossy().into_owned();
        vec![Cell::Path(file), page.into(), self.kinds[kind].clone()]
    }

    fn track_cells(&self, track: &TrackSummary) -> Vec<Cell> {
        let mut cells = self.name_cells(&track.path, track.page, track.template);
        cells.extend(OF_TRACK.map(|(_, cell)| cell(track)));
        cells
    }

    fn object_cells(&self, frame: &FrameMatches, found: &Match, is_rejected: bool) -> Vec<Cell> {
        let row = Row {
            is_rejected,
            pixel_size: frame.pixel_size.as_ref(),
            start: found.track().and_then(|track| self.tracks.start_of(frame, track)),
            time: frame.time,
            ..Row::new(found, &frame.measurements)
        };
        let mut cells = self.name_cells(&frame.path, frame.page, found.template);
        cells.extend(self.columns.iter().map(|column| column.cell(&row)));
        cells
    }

    fn count_cells(&self, frame: &FrameMatches, group: &GroupCount<'_>) -> Vec<Cell> {
        let mut cells = self.name_cells(&frame.path, frame.page, group.kind);
        cells.extend(
            self.counts
                .iter()
                .map(|(_, count)| Cell::Whole(count(&group.tally) as i64)),
        );
        let name = |name: Option<&String>| name.cloned().map_or(Cell::Absent, Cell::Name);
        for column in &self.columns {
            match column {
                Column::Zone => cells.extend([
                    name(group.zone.map(|zone| &zone.name)),
                    Cell::measured(group.density()),
                    Cell::measured(group.area),
                    name(group.zone.map(|_| frame.area_unit()).as_ref()),
                ]),
                Column::Class => cells.extend([
                    name(group.class.map(|class| &class.name)),
                    Cell::measured(group.share()),
                    Cell::Whole(group.total as i64),
                ]),
                _ => cells.push(Cell::measured(frame.time)),
            }
        }
        cells
    }

    /// The comma leads, so that output that is cut short still ends with a whole row.
    fn json_line(&self, cells: Vec<Cell>, is_first: bool) -> String {
        let fields = self
            .header
            .iter()
            .zip(cells)
            .filter_map(|(name, cell)| Some((name, json_field(cell)?)));
        format!("{} {}\n", if is_first { ' ' } else { ',' }, fields.collect::<Value>())
    }

    pub fn written(&self) -> usize {
        self.written
    }

    /// What follows the last frame's rows.
    pub fn end(&mut self) -> String {
        let rows = self.text(self.last_cells());
        match self.format {
            Format::Csv => rows,
            Format::Json => rows + "]\n",
        }
    }
}

/// A spreadsheet would take some text for a formula. With `./` in front a path is still the same path, and an
/// apostrophe is how a spreadsheet itself marks text.
pub fn csv_field(cell: &Cell) -> String {
    let is_like_a_formula = |text: &str| text.starts_with(['=', '+', '-', '@', '\t', '\r']);
    match cell {
        Cell::Path(path) if is_like_a_formula(path) => format!("./{path}"),
        Cell::Name(name) if is_like_a_formula(name) => format!("'{name}"),
        other => other.to_string(),
    }
}

fn json_field(cell: Cell) -> Option<Value> {
    match cell {
        Cell::Name(name) | Cell::Path(name) => Some(name.into()),
        Cell::Word(word) => Some(word.into()),
        Cell::Flag(flag) => Some(flag.into()),
        Cell::Whole(number) => Some(number.into()),
        Cell::Real(number) => Some(number.into()),
        Cell::Absent => None,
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
