//! Rows of numbers as an image, which is how a kernel is typed or saved from a spreadsheet.

use std::path::Path;

use super::table::{Content, Table, number};
use super::text::Kind;
use crate::{Error, Image, Result};

pub const EXTENSIONS: &[&str] = &["csv", "tsv", "txt", "dat", "kernel", ""];
const GRID: Kind = Kind {
    name: "a table of numbers",
    most_mebibytes: 64,
};

pub fn read(path: &Path) -> Result<Image> {
    parse(&String::from_utf8_lossy(&GRID.open(path)?))
}

fn parse(text: &str) -> Result<Image> {
    let mut rows: Vec<Vec<f64>> = Vec::new();
    for line in Table::parse(text, Content::Numbers).rows {
        let refusal = |fault: &str| line.refusal(&format!("{fault}. Give rows of numbers only."));
        let numbers: Option<Vec<_>> = line.filled_cells().iter().map(|cell| number(cell)).collect();
        let numbers = numbers.ok_or_else(|| refusal("has a cell that is not a number"))?;
        if let Some(first) = rows.first().filter(|first| first.len() != numbers.len()) {
            return Err(refusal(&format!(
                "has {} numbers, and the first row has {}",
                numbers.len(),
                first.len()
            )));
        }
        rows.push(numbers);
    }
    let Some(first) = rows.first() else {
        return Err(Error::file(
            "it is text without any rows of numbers. Give a picture, or one row on each line.",
        ));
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
