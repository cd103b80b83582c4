//! Rows of numbers as an image, which is how a kernel is typed or saved from a spreadsheet.

use std::path::Path;

use super::text::{Kind, fields, lines, without_comment};
use crate::{Error, Image, Result};

pub const EXTENSIONS: &[&str] = &["csv", "tsv", "txt", "dat", "kernel", ""];
const GRID: Kind = Kind { name: "a table of numbers", most_mebibytes: 64 };

pub fn read(path: &Path) -> Result<Image> {
    parse(&String::from_utf8_lossy(&GRID.open(path)?))
}

/// It may be a fraction, such as 1/9.
fn number(cell: &str) -> Option<f64> {
    let (above, below) = cell.split_once('/').unwrap_or((cell, "1"));
    let parse = |text: &str| text.trim().replace('−', "-").parse::<f64>().ok();
    Some(parse(above)? / parse(below)?)
}

fn parse(text: &str) -> Result<Image> {
    let mut rows: Vec<Vec<f64>> = Vec::new();
    for (index, line) in lines(text).enumerate() {
        // Brackets are as NumPy prints an array.
        let bare = without_comment(line).replace(['[', ']'], "");
        let cells = fields(bare.trim_end().trim_end_matches([',', ';']));
        let start = cells.iter().position(|cell| !cell.is_empty()).unwrap_or(cells.len());
        let cells = &cells[start..];
        let numbers: Vec<_> = cells.iter().filter_map(|cell| number(cell)).collect();
        let is_title = rows.is_empty() && 2 * numbers.len() <= cells.len();
        if cells.is_empty() || is_title {
            continue;
        }
        let fault = match rows.first() {
            _ if numbers.len() < cells.len() => "has a cell that is not a number".into(),
            Some(first) if first.len() != numbers.len() => {
                format!("has {} numbers, and the first row has {}", numbers.len(), first.len())
            }
            _ => {
                rows.push(numbers);
                continue;
            }
        };
        return Err(Error::file(format!("line {} (`{line:.60}`) {fault}. Give rows of numbers only.", index + 1)));
    }
    let Some(first) = rows.first() else {
        return Err(Error::file("it is text without any rows of numbers. Give a picture, or one row on each line."));
    };
    Image::new(first.len() as u32, rows.len() as u32, 1, &rows.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_way_to_write_a_kernel_reads_alike() {
        let expected = Image::new(3, 2, 1, &[0.5, -1.0, 0.0, 2.0, 0.25, 3.0]).unwrap();
        for text in [
            "0.5 -1 0\n2 0.25 3",
            "\u{feff}Sobel 3 by two,,\r\n\r\n0.5, -1, 0,\r\n,,\r\n2,0.25,3\r\n",
            "a;b;c\r0,5;-1;0\r2;0,25;3",
            "# weights\n\t1/2\t−1\t0\n\t2\t1/4\t3e0 # last\n",
            "[[0.5, -1, 0],\n [2, 0.25, 3]]",
            "\"0.5\",\"-1\",\"0\"\n\"2\",\"0.25\",\"3\"",
        ] {
            assert_eq!(parse(text).unwrap(), expected, "{text}");
        }
        for (text, cause) in [
            ("1 2\n3", "line 2"),
            ("1 2 x\n3 4 5", "line 1"),
            ("1,,2\n1,2,3", "line 1"),
            ("#DIV/0!,2,1\n1,2,3", "line 1"),
            ("a", "rows"),
        ] {
            assert!(parse(text).unwrap_err().to_string().contains(cause), "{text}");
        }
    }
}
