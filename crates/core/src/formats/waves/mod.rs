//! Wavefunction files. Content decides the format.

mod chgcar;
pub mod cube;
mod es_hdf;
pub(super) mod poscar;
pub(super) mod text;
mod wavecar;
mod xsf;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use strum::{Display, IntoStaticStr, VariantArray};

use crate::choice::read_by_name;
use crate::waves::{Content, Wavefunction};
use crate::{Error, Result};

/// Which half of its plane waves a Γ-only WAVECAR holds. The file does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum GammaHalf {
    /// The half as VASP 5.4 and later write it.
    X,
    /// The half as earlier parallel builds wrote it.
    Z,
}

read_by_name!(GammaHalf);

/// What the user knows of a file that the file does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hints {
    pub is_periodic: bool,
    pub gamma_half: Option<GammaHalf>,
}

#[derive(PartialEq)]
enum Format {
    EsHdf,
    Wavecar,
    Cube,
    Xsf,
    /// Orbitals in a Gaussian basis, which are not read: the format's name, and a program that samples them.
    InBasis(&'static str, &'static str),
    /// A POSCAR, or a grid that starts with one.
    VaspText,
}

fn format_of(path: &Path) -> Result<Format> {
    let mut head = Vec::new();
    File::open(path)?.take(4096).read_to_end(&mut head)?;
    let text = UTF_8.decode(&head).0;
    if head.starts_with(b"\x89HDF\r\n\x1a\n") {
        Ok(Format::EsHdf)
    } else if wavecar::starts(&head) {
        Ok(Format::Wavecar)
    } else if text.to_lowercase().contains("[molden format]") {
        Ok(Format::InBasis(
            "Molden's format",
            "Multiwfn or PySCF's `cubegen.orbital`",
        ))
    } else if text.lines().take(8).any(|line| line.starts_with("Number of atoms   ")) {
        Ok(Format::InBasis("Gaussian's fchk", "`cubegen 0 MO=HOMO FILE out.cube`"))
    } else if xsf::starts(&text) {
        Ok(Format::Xsf)
    } else if poscar::starts(&text) {
        Ok(Format::VaspText)
    } else if cube::header_line(&text).is_some() {
        Ok(Format::Cube)
    } else {
        Err(Error::file(
            "it is empty, cut off or not a wavefunction. Give an ES-HDF, WAVECAR, CHGCAR, cube or XSF file.",
        ))
    }
}

/// A POSCAR counts, so that it is refused as what it is.
pub fn is_wavefunction(path: &Path) -> bool {
    format_of(path).is_ok()
}

/// Whether it is a POSCAR or CONTCAR.
pub fn holds_only_atoms(path: &Path) -> bool {
    // A large file has a grid.
    let is_small = path.metadata().is_ok_and(|about| about.len() < 1 << 20);
    let has_grid = || std::fs::read(path).is_ok_and(|bytes| chgcar::has_grid(&UTF_8.decode(&bytes).0));
    is_small && format_of(path).is_ok_and(|format| format == Format::VaspText) && !has_grid()
}

/// The WAVECAR that would take its atoms from this file.
pub fn wavecar_beside(atoms: &Path) -> Option<PathBuf> {
    let name = super::short_name(atoms)
        .replace("POSCAR", "WAVECAR")
        .replace("CONTCAR", "WAVECAR");
    let mut paths = [&name, "WAVECAR"].map(|name| atoms.with_file_name(name)).into_iter();
    paths.find(|path| format_of(path).is_ok_and(|format| format == Format::Wavecar))
}

pub fn read(path: &Path, hints: Hints) -> Result<Wavefunction> {
    let attempt = || match format_of(path)? {
        Format::EsHdf => es_hdf::read(path),
        Format::Wavecar => wavecar::read(path, hints.gamma_half),
        Format::Cube => cube::read(path, hints.is_periodic),
        Format::Xsf => xsf::read(path, hints.is_periodic),
        Format::InBasis(name, program) => Err(super::sources::unsupported(
            name,
            &format!("Write the orbital as a cube file, as with {program}."),
        )),
        Format::VaspText => chgcar::read(path),
    };
    let mut file = attempt().map_err(|error| error.reading(path))?;
    if hints.gamma_half.is_some() && file.content != Content::HalfWaves {
        file.notes
            .push("the file is no Γ-only WAVECAR, so the choice of its half has no effect.".into());
    }
    let (reader, path) = (file.reader, path.to_owned());
    file.reader = Box::new(move |index| reader(index).map_err(|error| error.reading(&path)));
    Ok(file)
}

/// Without a path, the built-in crystal.
pub fn read_or_sample(path: Option<&Path>, hints: Hints) -> Result<Wavefunction> {
    path.map_or_else(|| Ok(Wavefunction::sample()), |path| read(path, hints))
}

/// A count that a file gives as a number of any type.
fn count(value: f64, name: &str, most: usize) -> Result<usize> {
    if value.fract() == 0.0 && (1.0..=most as f64).contains(&value) {
        return Ok(value as usize);
    }
    Err(Error::file(format!(
        "it claims {value} {name}, so it is damaged or cut off. Copy or export it again."
    )))
}
