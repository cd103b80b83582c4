//! Rows of numbers as an image, which is how a kernel is typed or saved from a spreadsheet.

use std::path::Path;

use super::table::{Content, Line, Table, number};
use super::text::Kind;
use crate::{Error, Image, Result};

pub const EXTENSIONS: &[&str] = &["csv", "tsv", "txt", "dat", "kernel", ""];
const GRID: Kind = Kind {
    name: "a table of numbers",
    most_mebibytes: 64,
};

/// What a header calls a column of row names.
const ROW_NAME_TITLES: [&str; 5] = ["id", "index", "name", "row", "unnamed: 0"];

pub fn read(path: &Path) -> Result<Image> {
    parse(&GRID.open(path)?.content)
}

fn parse(text: &str) -> Result<Image> {
    let mut table = Table::parse(text, Content::Numbers);
    if starts_with_column_numbers(&table.rows)? {
        table.head.push(table.rows.remove(0));
    }
    let names = usize::from(has_row_names(&table));
    let mut rows: Vec<Vec<f64>> = Vec::new();
    for line in table.rows {
        let refusal = |fault: &str| line.refusal(&format!("{fault}. Give rows of numbers only."));
        let numbers: Option<Vec<_>> = line.filled_cells()[names..].iter().map(|cell| number(cell)).collect();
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

/// Whether the cells are 0, 1, 2 and so on, or 1, 2, 3.
fn are_counting<T: AsRef<str>>(cells: &[T]) -> bool {
    let counts_from = |first: usize| {
        (first..)
            .zip(cells)
            .all(|(place, cell)| number(cell.as_ref()) == Some(place as f64))
    };
    counts_from(0) || counts_from(1)
}

/// The same with any word in front of each number, as in R's V1, V2, V3.
fn are_numbered(titles: &[String]) -> bool {
    let numbers = titles
        .iter()
        .map(|title| title.trim_start_matches(|letter: char| !letter.is_ascii_digit()));
    are_counting(&numbers.map(|number| number.trim_end_matches('"')).collect::<Vec<_>>())
}

fn first_cells(rows: &[Line<'_>]) -> Vec<String> {
    rows.iter()
        .filter_map(|row| row.filled_cells().into_iter().next())
        .collect()
}

/// Whether the header is empty above the row's first cell, and filled above its last.
fn has_empty_corner(header: &Line<'_>, row: &Line<'_>) -> bool {
    let indent = |line: &Line<'_>| line.cells().iter().take_while(|cell| cell.is_empty()).count();
    indent(header) == indent(row) + 1 && header.filled_cells().len() + 1 == row.filled_cells().len()
}

/// Whether the first row is a header of numbers, which is what pandas gives columns that have no names.
fn starts_with_column_numbers(rows: &[Line<'_>]) -> Result<bool> {
    let [first, next, ..] = rows else { return Ok(false) };
    let (cells, width) = (first.filled_cells(), next.filled_cells().len());
    if has_empty_corner(first, next) {
        return Ok(are_counting(&cells) || are_counting(&first_cells(&rows[1..])));
    }
    if cells.len() + 1 == width {
        return Ok(are_counting(&cells) && are_counting(&first_cells(&rows[1..])));
    }
    if ROW_NAME_TITLES.contains(&cells[0].as_str()) {
        return Ok(true);
    }
    let is_like_a_header = cells.len() == width && width > 2 && cells[0] == "0" && are_counting(&cells);
    // Kernels are square as a rule, and the diagonal Sobel kernel starts with 0, 1, 2.
    if !is_like_a_header || rows.len() == width {
        return Ok(false);
    }
    if rows.len() == width + 1 {
        return Ok(true);
    }
    Err(first.refusal("may number the columns. If so, delete it, and if not, write its first number as 0.0."))
}

/// Whether each row starts with its name, as R and pandas save them.
fn has_row_names(table: &Table<'_>) -> bool {
    let ([_, ..], [first, ..]) = (&table.head[..], &table.rows[..]) else {
        return false;
    };
    let (names, width) = (first_cells(&table.rows), first.filled_cells().len());
    let is_word = |name: &String| {
        name.starts_with(|letter: char| letter.is_alphabetic() || letter == '"') && name.parse::<f64>().is_err()
    };
    let (are_words, are_numbers) = (names.iter().all(is_word), are_counting(&names));
    table.head.iter().any(|header| {
        let titles = header.filled_cells();
        if width > 1 && titles.len() + 1 == width {
            return has_empty_corner(header, first) || are_words || (are_numbered(&titles) && are_numbers);
        }
        titles.len() == width && (are_words || ROW_NAME_TITLES.contains(&titles[0].as_str()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_way_to_write_a_kernel_reads_alike() {
        let expected = Image::new(3, 2, 1, &[0.5, -1.0, 0.0, 2.0, 0.25, 3.0]).unwrap();
        for text in [
            "0.5 -1 0\n2 0.25 3",
            "Sobel 3 by two,,\r\n\r\n0.5, -1, 0,\r\n,,\r\n2,0.25,3\r\n",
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
            ("0,1,2\n5,6,5", "may number the columns"),
        ] {
            assert!(parse(text).unwrap_err().to_string().contains(cause), "{text}");
        }
    }

    #[test]
    fn the_names_that_r_and_pandas_save_are_no_weights() {
        let expected = Image::new(3, 3, 1, &[0.0, 1.0, 2.0, -1.0, 0.0, 1.0, -2.0, -1.0, 0.0]).unwrap();
        for text in [
            "0,1,2\n-1,0,1\n-2,-1,0",
            "my kernel\n0 1 2\n-1 0 1\n-2 -1 0",
            "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",0,1,2\n\"2\",-1,0,1\n\"3\",-2,-1,0",
            "\"\";\"a\";\"b\";\"c\"\n\"1\";0;1;2\n\"2\";-1;0;1\n\"3\";-2;-1;0",
            "\"V1\" \"V2\" \"V3\"\n\"1\" 0 1 2\n\"2\" -1 0 1\n\"3\" -2 -1 0",
            "V1\tV2\tV3\n1\t0\t1\t2\n2\t-1\t0\t1\n3\t-2\t-1\t0",
            "V1,V2,V3\n0,1,2\n-1,0,1\n-2,-1,0",
            ",0,1,2\n0,0,1,2\n1,-1,0,1\n2,-2,-1,0",
            "\t0\t1\t2\n0\t0\t1\t2\n1\t-1\t0\t1\n2\t-2\t-1\t0",
            "   0  1  2\n0  0  1  2\n1 -1  0  1\n2 -2 -1  0",
            ",0.0,1.0,2.0\n0.0,0,1,2\n1.0,-1,0,1\n2.0,-2,-1,0",
            ",a,b,c\n-,mm,mm,mm\n1,0,1,2\n2,-1,0,1\n3,-2,-1,0",
            "0,1,2\n0,1,2\n-1,0,1\n-2,-1,0",
            "Sobel\n,,0,1,2\n,top,0,1,2\n,middle,-1,0,1\n,bottom,-2,-1,0",
            "Index,0,1,2\n0,0,1,2\n1,-1,0,1\n2,-2,-1,0",
            "side,left,centre,right\ntop,0,1,2\nmiddle,-1,0,1\nbottom,-2,-1,0",
        ] {
            assert_eq!(parse(text).unwrap(), expected, "{text}");
        }
    }
}
