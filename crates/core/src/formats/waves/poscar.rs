//! VASP's POSCAR and CONTCAR, which hold the atoms of a WAVECAR.

use std::path::Path;

use encoding_rs::UTF_8;
use glam::{DMat3, DVec3};

use super::count;
use super::text::{Lines, numbers};
use crate::waves::{Atom, BOHR_IN_ANGSTROM, Cell};
use crate::{Error, Result};

/// The atoms from the file beside `wavecar` that has its cell, if there is one. CONTCAR holds the later positions.
/// A run that was stopped may leave it half written, and a note then says what stands in for it.
pub fn atoms_beside(wavecar: &Path, cell: &Cell) -> Result<(Vec<Atom>, Option<String>)> {
    let mut failure = None;
    let name = wavecar.file_name().unwrap_or_default().to_string_lossy();
    for name in [
        &name.replace("WAVECAR", "CONTCAR"),
        &name.replace("WAVECAR", "POSCAR"),
        "CONTCAR",
        "POSCAR",
    ] {
        let path = wavecar.with_file_name(name);
        if path == wavecar {
            continue;
        }
        let Some(bytes) = std::fs::read(&path).ok().filter(|bytes| !bytes.is_empty()) else {
            continue;
        };
        match parse(&UTF_8.decode(&bytes).0) {
            Ok((stated, atoms)) if stated.lattice.abs_diff_eq(cell.lattice, 1e-2) => {
                let note = failure.map(|error| format!("the atoms are those of {name}. {error}"));
                return Ok((atoms, note));
            }
            Ok(_) => {}
            Err(error) => failure = failure.or(Some(error.about(name))),
        }
    }
    failure.map_or(Ok((Vec::new(), None)), Err)
}

/// The lines from the scale on. The title may be blank, and blank lines may come before it.
pub(super) fn lines_of(text: &str) -> Lines<'_> {
    let scale_line = text
        .lines()
        .skip(1)
        .position(|line| !line.trim().is_empty() && !numbers(line).is_empty());
    Lines::new(text, 1 + scale_line.unwrap_or(0))
}

/// Whether a text starts with a scale and a lattice, and then soon says how its atoms are given.
pub(super) fn starts(head: &str) -> bool {
    let mut lines = lines_of(head);
    let is_mode = |line: &str| {
        ["dir", "car", "sel"]
            .iter()
            .any(|start| line.to_lowercase().starts_with(start))
    };
    [1, 3, 3, 3].into_iter().all(|least| lines.numbers(least, "").is_ok())
        && (0..3).any(|_| lines.line("").is_ok_and(is_mode))
}

pub fn parse(text: &str) -> Result<(Cell, Vec<Atom>)> {
    read_from(&mut lines_of(text))
}

pub(super) fn read_from(lines: &mut Lines<'_>) -> Result<(Cell, Vec<Atom>)> {
    let factors = lines.numbers(1, "the scale")?;
    let what = "a lattice vector";
    let rows = [lines.vector(what)?, lines.vector(what)?, lines.vector(what)?];
    let scale = match factors[..] {
        [x, y, z, ..] => DVec3::new(x, y, z),
        // A negative scale is the cell's volume.
        _ if factors[0] < 0.0 => DVec3::splat(
            (factors[0] / DMat3::from_cols(rows[0], rows[1], rows[2]).determinant())
                .abs()
                .cbrt(),
        ),
        _ => DVec3::splat(factors[0]),
    } / BOHR_IN_ANGSTROM;
    let cell = Cell::new(rows.map(|row| row * scale))?;
    let line = lines.line("the elements")?;
    let (names, counts) = match numbers(line) {
        counts if counts.is_empty() => (line, lines.numbers(1, "the atom counts")?),
        counts => ("", counts),
    };
    let mut mode = lines.line("the kind of coordinates")?;
    if mode.starts_with(['s', 'S']) {
        mode = lines.line("the kind of coordinates")?;
    }
    let to_bohr = if mode.starts_with(['c', 'C', 'k', 'K']) {
        DMat3::from_diagonal(scale)
    } else {
        cell.lattice
    };
    let mut atoms = Vec::new();
    for (stated, name) in counts
        .into_iter()
        .zip(names.split_whitespace().chain(std::iter::repeat("X")))
    {
        for _ in 0..count(stated, "atoms", 1 << 20)? {
            let position = Some(to_bohr * lines.vector("an atom's position")?).filter(|position| position.is_finite());
            let position = position.ok_or_else(|| Error::file("an atom's position is out of range. Correct it."))?;
            atoms.push(Atom {
                element: name.split(['_', '/']).next().unwrap_or(name).into(),
                position,
            });
        }
    }
    Ok((cell, atoms))
}
