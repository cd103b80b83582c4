//! VASP's CHGCAR and PARCHG: a POSCAR, and then periodic grids.

use std::path::Path;

use encoding_rs::UTF_8;
use glam::DVec3;

use super::{count, poscar};
use crate::formats::short_name;
use crate::waves::{Band, Content, Twist, Wavefunction};
use crate::{Error, Result};

/// These files have a CHGCAR's form, but hold their values as they are.
const UNSCALED: [&str; 2] = ["LOCPOT", "ELFCAR"];

pub fn has_grid(text: &str) -> bool {
    let mut lines = poscar::lines_of(text);
    poscar::read_from(&mut lines).is_ok() && lines.numbers(3, "").is_ok_and(|sides| is_size(&sides))
}

/// What follows the atoms in a CONTCAR are their velocities.
fn is_size(numbers: &[f64]) -> bool {
    numbers.len() == 3 && numbers.iter().all(|&side| side >= 1.0 && side.fract() == 0.0)
}

pub fn read(path: &Path) -> Result<Wavefunction> {
    let bytes = std::fs::read(path)?;
    let text = UTF_8.decode(&bytes).0;
    let mut lines = poscar::lines_of(&text);
    let (cell, atoms) = poscar::read_from(&mut lines)?;
    let sides = lines
        .numbers(3, "")
        .ok()
        .filter(|sides| is_size(sides))
        .ok_or_else(|| {
            Error::file("it holds only atoms. Open the WAVECAR that they belong to, and keep this file beside it.")
        })?;
    let side = |axis: usize| count(sides[axis], "samples along an axis", 4096);
    let size @ [across, down, deep] = [side(0)?, side(1)?, side(2)?];
    let is_density = !UNSCALED
        .iter()
        .any(|name| short_name(path).to_uppercase().contains(name));
    let unit = if is_density {
        cell.lattice.determinant().abs().recip()
    } else {
        1.0
    };
    let (needed, mut grids) = (across * down * deep, Vec::new());
    // A magnetisation follows the atoms' own terms, under the same sizes.
    while grids.is_empty() || lines.skip_past(&sides) {
        let values: Vec<f64> = lines.rest().take(needed).collect::<Result<_>>()?;
        if values.len() < needed {
            let message = format!(
                "it is cut off after {} of {needed} values. Copy or export it again.",
                values.len()
            );
            return Err(Error::file(message));
        }
        grids.push(values);
    }
    Ok(Wavefunction {
        format: "VASP grid",
        cell,
        content: Content::Densities,
        corner: DVec3::ZERO,
        is_boxed: false,
        atoms,
        twists: vec![Twist::bare(DVec3::ZERO, grids.len())],
        reader: Box::new(move |[_, _, band]| {
            // The file has its first axis fastest.
            let stored = |index: usize| index / (down * deep) + across * (index / deep % down + down * (index % deep));
            Ok(Band::Samples {
                size,
                values: (0..needed).map(|index| unit * grids[band][stored(index)]).collect(),
            })
        }),
        notes: is_density
            .then(|| "values are in electrons per bohr³: the file's, over the volume.".into())
            .into_iter()
            .collect(),
    })
}
