//! XSF, as Quantum ESPRESSO, Wannier90 and ABINIT write it. Each 3D grid is a band.

use std::path::Path;

use encoding_rs::UTF_8;
use glam::DVec3;

use super::text::{Lines, numbers};
use super::{count, cube, poscar};
use crate::waves::{Atom, BOHR_IN_ANGSTROM, Band, Cell, Content, Twist, Wavefunction, elements};
use crate::{Error, Result};

const FIRST_WORDS: [&str; 9] = [
    "ATOMS",
    "CRYSTAL",
    "SLAB",
    "POLYMER",
    "MOLECULE",
    "DIM-GROUP",
    "PRIMVEC",
    "BEGIN_INFO",
    "BEGIN_BLOCK_DATAGRID_3D",
];

/// Samples from the corner to the far ends of the edges, with the first axis fastest.
struct Grid {
    size: [usize; 3],
    corner: DVec3,
    edges: [DVec3; 3],
    values: Vec<f64>,
}

fn is_filled(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim().starts_with('#')
}

fn is_word(line: &str, word: &str) -> bool {
    line.trim().eq_ignore_ascii_case(word)
}

/// The title of a POSCAR or a cube may be such a word too.
pub(super) fn starts(head: &str) -> bool {
    let first = head.lines().find(|line| is_filled(line)).unwrap_or_default();
    let is_another = poscar::starts(head) || cube::header_line(head).is_some_and(|_| !is_word(first, "ATOMS"));
    FIRST_WORDS.iter().any(|word| is_word(first, word))
        && (head.contains("PRIMVEC") || head.contains("DATAGRID") || !is_another)
}

fn atom(line: &str) -> Option<Atom> {
    let (label, rest) = line.trim().split_once(char::is_whitespace)?;
    let number = label.parse().unwrap_or_else(|_| elements::number(label));
    Some(Atom {
        element: elements::symbol(number).into(),
        position: DVec3::from_slice(numbers(rest).get(..3)?) / BOHR_IN_ANGSTROM,
    })
}

fn atoms(text: &str) -> Vec<Atom> {
    let mut lines = text.lines().filter(|line| is_filled(line));
    let heading = lines.find(|line| is_word(line, "ATOMS") || is_word(line, "PRIMCOORD"));
    // A crystal's list starts with its length.
    let lines = lines.skip(usize::from(
        heading.is_some_and(|heading| is_word(heading, "PRIMCOORD")),
    ));
    lines.map_while(atom).collect()
}

impl Grid {
    fn parse(lines: &mut Lines<'_>) -> Result<Self> {
        let (counts, mut size) = (lines.numbers(3, "the sample counts")?, [0; 3]);
        for (size, stated) in size.iter_mut().zip(counts) {
            *size = count(stated - 1.0, "steps along an axis", 4096)? + 1;
        }
        let mut vector = || {
            lines
                .vector("the grid's corner and edges")
                .map(|vector| vector / BOHR_IN_ANGSTROM)
        };
        let (corner, edges) = (vector()?, [vector()?, vector()?, vector()?]);
        let needed = size.iter().product();
        let values: Vec<_> = lines.rest().take(needed).map_while(Result::ok).collect();
        if values.len() < needed {
            return Err(Error::file(format!(
                "its grid ends after {} of {needed} values. Copy or export it again.",
                values.len()
            )));
        }
        Ok(Self {
            size,
            corner,
            edges,
            values,
        })
    }

    /// Whether the last samples along each axis repeat the first, as they do over a whole cell.
    fn repeats(&self) -> bool {
        let largest = self.values.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let [width, height, depth] = self.size;
        [(1, width), (width, height), (width * height, depth)]
            .into_iter()
            .all(|(stride, length)| {
                let mut firsts = (0..self.values.len()).filter(|at| at / stride % length == 0);
                firsts.all(|at| (self.values[at] - self.values[at + (length - 1) * stride]).abs() <= 1e-4 * largest)
            })
    }

    /// The first so many samples, with the last axis fastest.
    fn band(&self, size @ [width, height, depth]: [usize; 3]) -> Band {
        let value = |at: usize| {
            let [x, y, z] = [at / depth / height, at / depth % height, at % depth];
            self.values[(z * self.size[1] + y) * self.size[0] + x]
        };
        Band::Samples {
            size,
            values: (0..width * height * depth).map(value).collect(),
        }
    }
}

pub(super) fn read(path: &Path, is_periodic: bool) -> Result<Wavefunction> {
    let bytes = std::fs::read(path)?;
    let text = UTF_8.decode(&bytes).0;
    let starts_grid = |line: &str| {
        let word = line.trim().to_uppercase();
        word.strip_prefix("BEGIN_").unwrap_or(&word).starts_with("DATAGRID_3D")
    };
    let starts = text.lines().enumerate().filter(|(_, line)| starts_grid(line));
    let mut grids: Vec<_> = starts
        .map(|(index, _)| Grid::parse(&mut Lines::new(&text, index + 1)))
        .collect::<Result<_>>()?;
    let Some(&Grid {
        size, corner, edges, ..
    }) = grids.first()
    else {
        return Err(Error::file(
            "this XSF file has no 3D grid. Export it with the orbital or the density.",
        ));
    };
    let all = grids.len();
    grids.retain(|grid| (grid.size, grid.corner, grid.edges) == (size, corner, edges));
    let note = (grids.len() < all).then(|| "grids of another size or place than the first are left out.".into());
    let is_crystal = text
        .lines()
        .take_while(|line| !starts_grid(line))
        .any(|line| is_word(line, "PRIMVEC"));
    let repeats = (is_crystal || is_periodic) && grids.iter().all(Grid::repeats);
    let kept = size.map(|side| side - usize::from(repeats));
    Ok(Wavefunction {
        format: "XSF",
        cell: Cell::new([0, 1, 2].map(|axis| edges[axis] * kept[axis] as f64 / (size[axis] - 1) as f64))?,
        content: Content::Cube,
        corner,
        is_boxed: !repeats && !is_periodic,
        atoms: atoms(&text),
        twists: vec![Twist::bare(DVec3::ZERO, grids.len())],
        reader: Box::new(move |[_, _, band]| Ok(grids[band].band(kept))),
        notes: note.into_iter().collect(),
    })
}
