//! The one reader for tables of numbers, as editors, spreadsheets, NumPy and Fortran programs save them.

use super::text::lines;
use super::waves;
use crate::Error;

/// What a table's rows hold. That is how its first row is told from a title or a header.
#[derive(Clone, Copy)]
pub enum Content {
    /// Every cell is a number.
    Numbers,
    /// At least two cells are numbers, and others may be labels.
    NumbersAndLabels,
}

/// A line with something on it.
pub struct Line<'a> {
    index: usize,
    pub text: &'a str,
}

pub struct Table<'a> {
    /// The titles, comments and header above the first row.
    pub head: Vec<Line<'a>>,
    pub rows: Vec<Line<'a>>,
}

impl<'a> Table<'a> {
    pub fn parse(text: &'a str, content: Content) -> Self {
        let all = lines(text).enumerate().map(|(index, text)| Line { index, text });
        let mut head: Vec<_> = all
            .filter(|line| fields(line.text).iter().any(|cell| !cell.is_empty()))
            .collect();
        let first = head.iter().position(|line| line.is_row(content)).unwrap_or(head.len());
        let mut rows = head.split_off(first);
        rows.retain(|row| row.cells().iter().any(|cell| !cell.is_empty()));
        Self { head, rows }
    }
}

impl Line<'_> {
    /// The line's cells, without a comment at its end and without the brackets that NumPy prints.
    pub fn cells(&self) -> Vec<String> {
        fields(without_comment(self.text).replace(['[', ']'], "").trim_end_matches(' '))
    }

    /// The same without the empty cells that a spreadsheet leaves on either side.
    pub fn filled_cells(&self) -> Vec<String> {
        let mut cells = self.cells();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        cells.into_iter().skip_while(String::is_empty).collect()
    }

    /// An error that names the line, and goes on with `fault`.
    pub fn refusal(&self, fault: &str) -> Error {
        Error::file(format!("line {} (`{:.60}`) {fault}", self.index + 1, self.text))
    }

    /// A row whose numbers have failed is a row all the same, so that it is refused and not skipped.
    fn is_row(&self, content: Content) -> bool {
        let has_failed = |cell: &str| cell.parse::<f64>().is_ok() || cell.starts_with('#') || cell.starts_with("***");
        let cells = self.filled_cells();
        let values = cells
            .iter()
            .filter(|cell| number(cell).is_some() || has_failed(cell))
            .count();
        match content {
            Content::Numbers => 2 * values > cells.len(),
            Content::NumbersAndLabels => values >= 2,
        }
    }
}

/// The finite number in a cell. It may be a fraction such as 1/9, or have Fortran's exponent.
pub fn number(cell: &str) -> Option<f64> {
    let (above, below) = cell.split_once('/').unwrap_or((cell, "1"));
    let parse = |text: &str| waves::text::number(&text.trim().replace('−', "-"));
    Some(parse(above)? / parse(below)?).filter(|number| number.is_finite())
}

const SPREADSHEET_ERRORS: [&str; 7] = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];

/// A formula that failed is saved as a word that starts like a comment, and is none.
fn without_comment(line: &str) -> &str {
    let is_comment = |&start: &usize| !SPREADSHEET_ERRORS.iter().any(|error| line[start..].starts_with(error));
    &line[..line
        .match_indices('#')
        .map(|(start, _)| start)
        .find(is_comment)
        .unwrap_or(line.len())]
}

/// The cells of one line of numbers, in lower case and with decimal points.
pub fn fields(line: &str) -> Vec<String> {
    // Where semicolons or tabs separate the fields, a comma is a decimal point.
    let Some(separator) = [b';', b'\t', b',']
        .into_iter()
        .find(|&separator| line.trim().as_bytes().contains(&separator))
    else {
        return line.split_whitespace().map(str::to_lowercase).collect();
    };
    let record = csv::ReaderBuilder::new()
        .has_headers(false)
        .delimiter(separator)
        .from_reader(line.as_bytes())
        .into_records()
        .next();
    record
        .and_then(Result::ok)
        .iter()
        .flatten()
        .map(|field| field.trim().to_lowercase().replace(',', "."))
        .collect()
}
