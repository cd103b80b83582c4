//! Lists of x, y and z, as editors and spreadsheets save them.

use std::path::Path;

use super::text::{Kind, fields, lines, without_comment};
use crate::{Error, Result};

const POINTS: Kind = Kind { name: "a list of points", most_mebibytes: 256 };

/// `-` is stdin.
pub fn read(path: &Path) -> Result<Vec<[f64; 3]>> {
    let bytes = if path == Path::new("-") { POINTS.read(std::io::stdin()) } else { POINTS.open(path) };
    bytes.and_then(|bytes| parse(&String::from_utf8_lossy(&bytes))).map_err(|error| error.reading(path))
}

fn parse(text: &str) -> Result<Vec<[f64; 3]>> {
    let (mut points, mut columns) = (Vec::new(), None);
    for (index, line) in lines(text).enumerate() {
        let fields = fields(line);
        let number = |column: usize| fields.get(column)?.parse().ok().filter(|value: &f64| value.is_finite());
        let filled = fields.iter().filter(|field| !field.is_empty()).count();
        let named = |axis: &str| fields.iter().position(|field| field.split([' ', '(', '[', '_']).next() == Some(axis));
        match (columns.unwrap_or([0, 1, 2]).map(number), ["x", "y", "z"].map(named)) {
            ([Some(x), Some(y), Some(z)], _) if columns.is_some() || filled == 3 => points.push([x, y, z]),
            (_, [Some(x), Some(y), Some(z)]) if points.is_empty() => columns = Some([x, y, z]),
            ([None, None, None], _)
                if filled == 0 || without_comment(line).is_empty() || (points.is_empty() && columns.is_none()) => {}
            _ => {
                return Err(Error::file(format!(
                    "line {} (`{line:.60}`) is not three numbers. Give x,y,z on each line, or name those columns in a header.",
                    index + 1
                )));
            }
        }
    }
    if points.is_empty() {
        return Err(Error::file("it holds no points. Give x,y,z on each line."));
    }
    Ok(points)
}
