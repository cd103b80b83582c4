//! QMCPACK's ES-HDF.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use glam::DVec3;
use num_complex::Complex64;

use super::count;
use crate::waves::{Atom, Band, Cell, Content, Twist, Wavefunction};
use crate::{Error, Result};

const HARTREE_IN_EV: f64 = 27.211_386_245_988;
const MAX_NUMBERS: u64 = 1 << 26;
const MAX_WAVE_INDEX: f64 = 2048.0;

struct Datasets(hdf5_pure::File);

/// The HDF5 reader trusts some of what a file says.
fn guarded<T>(what: &str, read: impl FnOnce() -> Result<T, hdf5_pure::Error>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(read)).map_err(|_| "the reader gave up".to_owned());
    outcome
        .and_then(|read| read.map_err(|cause| cause.to_string()))
        .map_err(|cause| {
            Error::file(format!(
                "{what} is missing, damaged or cut off ({cause}). Give a whole plane-wave ES-HDF file."
            ))
        })
}

impl Datasets {
    fn open(path: &Path) -> Result<Self> {
        let file = guarded("its HDF5 header", || hdf5_pure::File::open_streaming(path))?;
        let (size, needed) = (path.metadata()?.len(), file.superblock().eof_address);
        if size < needed {
            return Err(Error::file(format!(
                "it is cut off at {size} of {needed} bytes. Copy it again."
            )));
        }
        Ok(Self(file))
    }

    /// A whole, non-zero number of rows of `width` finite numbers.
    fn rows(&self, name: &str, width: usize) -> Result<Vec<f64>> {
        let numbers = guarded(&format!("the dataset `{name}`"), || {
            let dataset = self.0.dataset(name)?;
            let count = dataset
                .shape()?
                .iter()
                .fold(1_u64, |count, &side| count.saturating_mul(side));
            if count > MAX_NUMBERS {
                Ok(Vec::new())
            } else {
                dataset.read_f64()
            }
        })?;
        if numbers.is_empty()
            || !numbers.len().is_multiple_of(width)
            || numbers.iter().any(|number| !number.is_finite())
        {
            return Err(Error::file(format!(
                "the dataset `{name}` has the wrong size, or holds NaN. Export the file again."
            )));
        }
        Ok(numbers)
    }

    fn single(&self, name: &str) -> Result<f64> {
        self.rows(name, 1).map(|numbers| numbers[0])
    }

    fn atoms(&self) -> Result<Vec<Atom>> {
        let (positions, species) = (self.rows("atoms/positions", 3)?, self.rows("atoms/species_ids", 1)?);
        let atom = |(position, species): (&[f64], f64)| {
            let name = guarded("", || {
                self.0.dataset(&format!("atoms/species_{species}/name"))?.read_string()
            });
            let element = name
                .ok()
                .and_then(|names| names.into_iter().next())
                .map_or("X".into(), |name| name.trim().into());
            Atom {
                element,
                position: DVec3::from_slice(position),
            }
        };
        Ok(positions.chunks_exact(3).zip(species).map(atom).collect())
    }

    fn band(&self, [twist, spin, band]: [usize; 3]) -> Result<Band> {
        let name = format!("electrons/kpoint_{twist}/spin_{spin}/state_{band}/psi_g");
        let parts = self.rows(&name, 2)?;
        let of_twist = self.rows(&format!("electrons/kpoint_{twist}/gvectors"), 3);
        let vectors = of_twist.or_else(|_| self.rows("electrons/kpoint_0/gvectors", 3))?;
        if vectors.len() / 3 != parts.len() / 2 || vectors.iter().any(|index| index.abs() > MAX_WAVE_INDEX) {
            return Err(Error::file(format!(
                "the dataset `{name}` does not fit `gvectors`. Export the file again."
            )));
        }
        let wave = |(g, c): (&[f64], &[f64])| (DVec3::from_slice(g).as_ivec3(), Complex64::new(c[0], c[1]));
        Ok(Band::Waves(
            vectors.chunks_exact(3).zip(parts.chunks_exact(2)).map(wave).collect(),
        ))
    }
}

/// The format has no occupations. They follow from the number of electrons only if a gap lies above those.
fn fill_up_to_gap(twists: &mut [Twist], spin: usize, electrons: f64) {
    let filled = electrons as usize;
    let energies = |band: usize| {
        twists
            .iter()
            .filter_map(move |twist| twist.energies[spin].get(band).copied())
    };
    let highest_filled = energies(filled.wrapping_sub(1)).fold(f64::MIN, f64::max);
    if energies(filled)
        .reduce(f64::min)
        .is_some_and(|lowest_empty| lowest_empty > highest_filled + 1e-3)
    {
        for (band, occupation) in twists
            .iter_mut()
            .flat_map(|twist| twist.occupations[spin].iter_mut().enumerate())
        {
            *occupation = f64::from(band < filled);
        }
    }
}

pub fn read(path: &Path) -> Result<Wavefunction> {
    let file = Datasets::open(path)?;
    let lattice = file.rows("supercell/primitive_vectors", 9)?;
    if file.single("version")? < 2.0 {
        return Err(Error::file(
            "it is ES-HDF before version 2, whose twists have the other sign. Convert it again.",
        ));
    }
    let has_spinors = file.single("electrons/has_spinors").is_ok_and(|flag| flag != 0.0);
    let spins = if has_spinors {
        2
    } else {
        count(file.single("electrons/number_of_spins")?, "spins", 2)?
    };
    let twist = |twist| {
        let energies = |spin| {
            // A spinor has one energy, which its first component holds.
            let spin = if has_spinors { 0 } else { spin };
            Ok(file
                .rows(&format!("electrons/kpoint_{twist}/spin_{spin}/eigenvalues"), 1)?
                .iter()
                .map(|energy| energy * HARTREE_IN_EV)
                .collect())
        };
        let k = DVec3::from_slice(&file.rows(&format!("electrons/kpoint_{twist}/reduced_k"), 3)?);
        let energies: Vec<Vec<f64>> = (0..spins).map(energies).collect::<Result<_>>()?;
        Ok(Twist {
            k,
            occupations: energies.iter().map(|of_spin| vec![f64::NAN; of_spin.len()]).collect(),
            energies,
        })
    };
    let mut twists: Vec<_> = (0..count(file.single("electrons/number_of_kpoints")?, "twists", 1 << 20)?)
        .map(twist)
        .collect::<Result<_>>()?;
    if let Ok(electrons) = file.rows("electrons/number_of_electrons", 2) {
        for spin in 0..spins {
            fill_up_to_gap(
                &mut twists,
                spin,
                if has_spinors {
                    electrons[0] + electrons[1]
                } else {
                    electrons[spin]
                },
            );
        }
    }
    let (cell, path) = (
        Cell::new([0, 3, 6].map(|start| DVec3::from_slice(&lattice[start..])))?,
        path.to_owned(),
    );
    Ok(Wavefunction {
        format: "ES-HDF",
        cell,
        content: if has_spinors { Content::Spinors } else { Content::Waves },
        corner: DVec3::ZERO,
        is_boxed: false,
        atoms: file.atoms()?,
        twists,
        reader: Box::new(move |index| Datasets::open(&path)?.band(index)),
        notes: Vec::new(),
    })
}
