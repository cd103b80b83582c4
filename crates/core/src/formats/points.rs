//! Lists of x, y and z, as editors, spreadsheets and Fortran programs save them.

use std::path::Path;

use super::table::{Content, Line, Table, fields, number};
use super::text::Kind;
use crate::waves::BOHR_IN_ANGSTROM;
use crate::{Error, Result};

const POINTS: Kind = Kind {
    name: "a list of points",
    most_mebibytes: 256,
};
const AXES: [&str; 3] = ["x", "y", "z"];
/// The last is what Windows' own encoding of Å reads as.
const ANGSTROM: [&str; 7] = ["å", "a", "ang", "angstrom", "angstroms", "ångström", "\u{fffd}"];

pub struct Points {
    pub in_bohr: Vec<[f64; 3]>,
    /// The file has them in another unit.
    pub are_converted: bool,
}

/// `-` is stdin.
pub fn read(path: &Path) -> Result<Points> {
    let text = if path == Path::new("-") {
        POINTS.read(std::io::stdin())
    } else {
        POINTS.open(path)
    };
    text.and_then(|text| parse(&text.content))
        .map_err(|error| error.reading(path))
}

fn bohr_in(unit: &str) -> Option<f64> {
    match unit.trim_matches([' ', '(', ')', '[', ']', '_', '/']) {
        "bohr" | "bohrs" | "au" | "a.u." | "a0" => Some(1.0),
        "nm" => Some(10.0 / BOHR_IN_ANGSTROM),
        "pm" => Some(0.01 / BOHR_IN_ANGSTROM),
        unit => ANGSTROM.contains(&unit).then_some(1.0 / BOHR_IN_ANGSTROM),
    }
}

/// A title's name, and whatever follows that.
fn name_and_rest(title: &str) -> (&str, &str) {
    title.split_at(title.find([' ', '(', '[', '_', '/']).unwrap_or(title.len()))
}

/// Where spaces separate the titles, a unit in brackets belongs to the one before it.
fn titles(line: &str) -> Vec<String> {
    let mut titles: Vec<String> = Vec::new();
    for field in fields(line.trim_start().trim_start_matches('#')) {
        match titles.last_mut() {
            Some(title) if field.starts_with(['(', '[']) => title.push_str(&field),
            _ => titles.push(field),
        }
    }
    titles
}

/// Where a row has its coordinates.
struct Columns {
    places: [usize; 3],
    bohr: [f64; 3],
    /// A row has this many cells. It may lack some that follow the coordinates, if none comes before them.
    width: usize,
}

impl Columns {
    /// Reads the columns from the lines above the first row.
    fn under(head: &[Line<'_>]) -> Result<Self> {
        let mut columns = Self {
            places: [0, 1, 2],
            bohr: [1.0; 3],
            width: 3,
        };
        let place_of = |titles: &[String], axis: &str| titles.iter().position(|title| name_and_rest(title).0 == axis);
        let is_header = |&Line { text: line, .. }: &Line<'_>| {
            let titles = titles(line);
            let is_prose =
                !line.contains([',', ';', '\t']) && titles.iter().any(|title| title.len() > 2) && titles.len() > 4;
            let named = AXES.iter().filter(|axis| place_of(&titles, axis).is_some()).count();
            (named == 3 && !(is_prose && line.trim_start().starts_with('#')))
                || (titles.len() == 3 && (named > 0 || ["id", "index"].contains(&titles[0].as_str())))
        };
        let mut units = [None; 3];
        if let Some(header) = head.iter().rposition(is_header) {
            let (line, below) = (&head[header], head.get(header + 1).map(|line| fields(line.text)));
            let titles = titles(line.text);
            columns.width = titles
                .iter()
                .rposition(|title| !title.is_empty())
                .map_or(0, |last| last + 1);
            for (axis, name) in AXES.into_iter().enumerate() {
                let lacking = || line.refusal(&format!("names no column {name}. Name the columns x, y and z."));
                let place = place_of(&titles, name).ok_or_else(lacking)?;
                let rest = name_and_rest(&titles[place]).1;
                columns.places[axis] = place;
                units[axis] = bohr_in(rest).or_else(|| bohr_in(below.as_ref()?.get(place)?));
                if units[axis].is_none() && rest.contains(['(', '[', '/']) {
                    return Err(line.refusal(&format!("gives {name} in an unknown unit. Use bohr, Å, nm or pm.")));
                }
            }
        }
        let speaks_of_angstrom = |line: &str| {
            line.to_lowercase()
                .split(|letter: char| !letter.is_alphabetic())
                .any(|word| word != "a" && ANGSTROM.contains(&word))
        };
        // A unit that is given once holds for all three.
        match (
            units.into_iter().flatten().next(),
            head.iter().find(|line| speaks_of_angstrom(line.text)),
        ) {
            (Some(first), _) => columns.bohr = units.map(|unit| unit.unwrap_or(first)),
            (None, Some(line)) => {
                return Err(line.refusal("speaks of Å, but no column has a unit. Name them `x (Å)` or `x (bohr)`."));
            }
            (None, None) => {}
        }
        Ok(columns)
    }

    fn point(&self, cells: &[String]) -> Result<[f64; 3], String> {
        let filled = cells
            .iter()
            .rposition(|cell| !cell.is_empty())
            .map_or(0, |last| last + 1);
        let may_be_short = self.places.iter().all(|&place| place < 3);
        if filled > self.width || (cells.len() < self.width && !may_be_short) {
            let width = self.width;
            return Err(format!(
                "has {filled} cells, not {width}. Give x,y,z on each line, or name all its columns."
            ));
        }
        let [Some(x), Some(y), Some(z)] = self.places.map(|place| number(cells.get(place)?)) else {
            return Err("is not three numbers. Give x,y,z on each line, or name those columns in a header.".into());
        };
        Ok([x * self.bohr[0], y * self.bohr[1], z * self.bohr[2]])
    }
}

fn parse(text: &str) -> Result<Points> {
    let Table { head, rows } = Table::parse(text, Content::NumbersAndLabels);
    if rows.is_empty() {
        return Err(Error::file("it holds no points. Give x,y,z on each line."));
    }
    let columns = Columns::under(&head)?;
    let point = |row: &Line<'_>| columns.point(&row.cells()).map_err(|fault| row.refusal(&fault));
    let in_bohr = rows.iter().map(point).collect::<Result<_>>()?;
    Ok(Points {
        in_bohr,
        are_converted: columns.bohr != [1.0; 3],
    })
}
