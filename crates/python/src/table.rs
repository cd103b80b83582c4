//! A report's rows as columns for NumPy. A column has the same type whether or not there are any rows.

use matchlight_core::objects::Cell;
use numpy::PyArray1;
use pyo3::prelude::*;

const TEXT: [&str; 9] = [
    "file",
    "template",
    "status",
    "origin",
    "unit",
    "zone",
    "class",
    "area_unit",
    "time_unit",
];
const FLAGS: [&str; 2] = ["mirrored", "on_border"];
const WHOLE: [&str; 18] = [
    "page",
    "x",
    "y",
    "width",
    "height",
    "track",
    "id",
    "area",
    "count",
    "found",
    "added",
    "rejected",
    "at_least",
    "at_most",
    "total",
    "first_frame",
    "last_frame",
    "points",
];

#[derive(IntoPyObject)]
pub enum Values<'py> {
    Text(Vec<String>),
    Flags(Bound<'py, PyArray1<bool>>),
    Whole(Bound<'py, PyArray1<i64>>),
    /// NaN stands for an empty cell, so whole numbers with gaps come like this too.
    Real(Bound<'py, PyArray1<f64>>),
}

pub type Table<'py> = Vec<(String, Values<'py>)>;

pub fn by_column<'py>(py: Python<'py>, header: &[String], rows: &[Vec<Cell>]) -> Table<'py> {
    let column = |(index, name): (usize, &String)| {
        let cells = rows.iter().map(|row| &row[index]);
        let numbers = cells.clone().map(|cell| cell.number().unwrap_or(f64::NAN));
        let values = match name.as_str() {
            name if TEXT.contains(&name) => Values::Text(cells.map(Cell::to_string).collect()),
            name if FLAGS.contains(&name) => {
                Values::Flags(PyArray1::from_iter(py, cells.map(|cell| *cell == Cell::Flag(true))))
            }
            name if WHOLE.contains(&name) && numbers.clone().all(f64::is_finite) => {
                Values::Whole(PyArray1::from_iter(py, numbers.map(|number| number as i64)))
            }
            _ => Values::Real(PyArray1::from_iter(py, numbers)),
        };
        (name.clone(), values)
    };
    header.iter().enumerate().map(column).collect()
}
