//! Gaussian cube files.

use std::path::Path;

use glam::DVec3;

use super::count;
use super::text::{Lines, numbers};
use crate::waves::{Atom, BOHR_IN_ANGSTROM, Band, Cell, Twist, Wavefunction};
use crate::{Error, Result};

const ELEMENTS: &str = "X H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br \
    Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta \
    W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu";

/// The line after the titles, which may be blank or have blank lines between them.
pub fn header_line(text: &str) -> Option<usize> {
    // Text PNM pictures are lines of numbers too.
    let is_picture = matches!(text.split_whitespace().next(), Some("P1" | "P2" | "P3"));
    let lines: Vec<_> = text.lines().enumerate().skip(2).filter(|(_, line)| !line.trim().is_empty()).take(6).collect();
    let is_axis =
        |line: &str| matches!(numbers(line)[..], [count, _, _, _] | [count, _, _, _, _] if count.fract() == 0.0);
    lines.windows(4).find(|four| !is_picture && four.iter().all(|(_, line)| is_axis(line))).map(|four| four[0].0)
}

pub fn read(path: &Path) -> Result<Wavefunction> {
    let bytes = std::fs::read(path)?;
    let text = String::from_utf8_lossy(&bytes);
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
            element: ELEMENTS.split(' ').nth(atom[0] as usize).unwrap_or("X").into(),
            position: DVec3::from_slice(&atom[2..]) * unit,
        })
    };
    let atoms = (0..head[0].abs() as usize).map(atom).collect::<Result<_>>()?;
    let mut values: Vec<f64> = lines.rest().collect::<Result<_>>()?;
    let stated =
        if head[0] < 0.0 { values.first().copied().unwrap_or(0.0) } else { head.get(4).copied().unwrap_or(1.0) };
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
        box_corner: Some(DVec3::from_slice(&head[1..]) * unit),
        atoms,
        twists: vec![Twist { k: DVec3::ZERO, energies: vec![vec![f64::NAN; orbitals]] }],
        reader: Box::new(move |[_, _, band]| {
            Ok(Band::Samples { size, values: values[band..needed].iter().copied().step_by(orbitals).collect() })
        }),
    })
}
