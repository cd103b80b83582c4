//! Gaussian cube files.

use std::io::Write;
use std::path::Path;

use encoding_rs::UTF_8;
use glam::DVec3;

use super::count;
use super::text::{Lines, numbers};
use crate::waves::{Atom, BOHR_IN_ANGSTROM, Band, Cell, Content, Twist, Wavefunction, elements};
use crate::{Error, Image, Result};

/// The line after the titles, which may be blank or have blank lines between them.
pub(super) fn header_line(text: &str) -> Option<usize> {
    // Text PNM pictures are lines of numbers too.
    let is_picture = matches!(text.split_whitespace().next(), Some("P1" | "P2" | "P3"));
    let lines: Vec<_> = text
        .lines()
        .enumerate()
        .skip(2)
        .filter(|(_, line)| !line.trim().is_empty())
        .take(6)
        .collect();
    let is_axis =
        |line: &str| matches!(numbers(line)[..], [count, _, _, _] | [count, _, _, _, _] if count.fract() == 0.0);
    lines
        .windows(4)
        .find(|four| !is_picture && four.iter().all(|(_, line)| is_axis(line)))
        .map(|four| four[0].0)
}

pub(super) fn read(path: &Path, is_periodic: bool) -> Result<Wavefunction> {
    let bytes = std::fs::read(path)?;
    let text = UTF_8.decode(&bytes).0;
    let mut lines = Lines::new(&text, header_line(&text).unwrap_or(2));
    let head = lines.numbers(4, "the atom count and the origin")?;
    let (mut size, mut edges, mut unit) = ([0; 3], [DVec3::ZERO; 3], 1.0);
    for (size, edge) in size.iter_mut().zip(&mut edges) {
        let axis = lines.numbers(4, "a sample count and a step")?;
        *size = count(axis[0].abs(), "samples along an axis", 4096)?;
        *edge = DVec3::from_slice(&axis[1..]) * axis[0].abs();
        unit = if axis[0] < 0.0 { 1.0 / BOHR_IN_ANGSTROM } else { unit };
    }
    let atom = |_| {
        lines.numbers(5, "an atom").map(|atom| Atom {
            element: elements::symbol(atom[0] as usize).into(),
            position: DVec3::from_slice(&atom[2..]) * unit,
        })
    };
    let atoms = (0..head[0].abs() as usize).map(atom).collect::<Result<_>>()?;
    let mut values: Vec<f64> = lines.rest().collect::<Result<_>>()?;
    let stated = if head[0] < 0.0 {
        values.first().copied().unwrap_or(0.0)
    } else {
        head.get(4).copied().unwrap_or(1.0)
    };
    let orbitals = count(stated, "orbitals", values.len().max(1))?;
    if head[0] < 0.0 {
        values.drain(..values.len().min(1 + orbitals));
    }
    let needed = size.iter().product::<usize>().saturating_mul(orbitals);
    if values.len() < needed {
        return Err(Error::file(format!(
            "it is cut off after {} of {needed} values. Copy or export it again.",
            values.len()
        )));
    }
    Ok(Wavefunction {
        format: "Gaussian cube",
        cell: Cell::new(edges.map(|edge| edge * unit))?,
        content: Content::Cube,
        corner: DVec3::from_slice(&head[1..]) * unit,
        is_boxed: !is_periodic,
        atoms,
        twists: vec![Twist::bare(DVec3::ZERO, orbitals)],
        reader: Box::new(move |[_, _, band]| {
            Ok(Band::Samples {
                size,
                values: values[band..needed].iter().copied().step_by(orbitals).collect(),
            })
        }),
        notes: Vec::new(),
    })
}

/// `sheets` are the samples over the file's cell, one for each step along its first axis. `title` is one line.
pub fn write(
    file: &Wavefunction,
    size: [u32; 3],
    title: &str,
    sheets: impl Iterator<Item = Result<Image>>,
    writer: &mut impl Write,
) -> Result<()> {
    let triple = |vector: DVec3| format!(" {:15.9} {:15.9} {:15.9}", vector.x, vector.y, vector.z);
    writeln!(
        writer,
        "Matchlight\n{title}\n{:5}{}",
        file.atoms.len(),
        triple(file.corner)
    )?;
    for (axis, count) in size.into_iter().enumerate() {
        writeln!(
            writer,
            "{count:5}{}",
            triple(file.cell.lattice.col(axis) / f64::from(count))
        )?;
    }
    for atom in &file.atoms {
        let number = elements::number(&atom.element);
        writeln!(writer, "{number:5} {:11.6}{}", number as f64, triple(atom.position))?;
    }
    for sheet in sheets {
        let sheet = sheet?;
        for line in sheet
            .samples::<f32>()
            .unwrap_or_default()
            .chunks(size[2] as usize)
            .flat_map(|row| row.chunks(6))
        {
            line.iter().try_for_each(|value| write!(writer, " {value:14.7E}"))?;
            writeln!(writer)?;
        }
    }
    Ok(())
}
