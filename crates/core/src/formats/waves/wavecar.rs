//! VASP's WAVECAR.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use glam::{DVec3, IVec3};
use num_complex::Complex64;

use super::{GammaHalf, count, poscar};
use crate::waves::{BOHR_IN_ANGSTROM, Band, Cell, Content, PlaneWaves, Twist, Wavefunction, triples};
use crate::{Error, Result};

/// 2m/ħ² in 1/(eV Å²), as VASP rounds it.
const ENERGY_TO_WAVE: f64 = 0.262_465_831;
/// The number of bands that are read to tell the halves apart. One half must need this much less kinetic energy than
/// the other.
const BANDS_TRIED: usize = 8;
const CLEARLY_LESS: f64 = 0.95;
const SINGLE_TAGS: [f64; 2] = [45_200.0, 53_300.0];
const DOUBLE_TAGS: [f64; 2] = [45_210.0, 53_310.0];

pub fn starts(head: &[u8]) -> bool {
    let tag = head
        .get(16..24)
        .map(|bytes| f64::from_bits(u64::from_le(bytemuck::pod_read_unaligned(bytes))));
    tag.is_some_and(|tag| SINGLE_TAGS.contains(&tag) || DOUBLE_TAGS.contains(&tag))
}

struct Records {
    path: PathBuf,
    length: usize,
}

impl Records {
    fn numbers(&self, record: usize, count: usize, is_double: bool) -> Result<Vec<f64>> {
        let (mut file, mut bytes) = (File::open(&self.path)?, vec![0; count * if is_double { 8 } else { 4 }]);
        file.seek(SeekFrom::Start(record as u64 * self.length as u64))?;
        file.read_exact(&mut bytes)?;
        Ok(if is_double {
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|&word| f64::from_le_bytes(word))
                .collect()
        } else {
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|&word| f32::from_le_bytes(word).into())
                .collect()
        })
    }
}

pub fn read(path: &Path, given_half: Option<GammaHalf>) -> Result<Wavefunction> {
    let size = path.metadata()?.len() as usize;
    let mut records = Records {
        path: path.to_owned(),
        length: 0,
    };
    let head = records.numbers(0, 3, true)?;
    records.length = count(head[0], "bytes a record", size)?;
    let (spins, is_double) = (count(head[1], "spins", 2)?, DOUBLE_TAGS.contains(&head[2]));
    let head = records.numbers(1, 12, true)?;
    let (twist_count, bands) = (count(head[0], "twists", size)?, count(head[1], "bands", size)?);
    let cell = Cell::new([3, 6, 9].map(|start| DVec3::from_slice(&head[start..]) / BOHR_IN_ANGSTROM))?;
    let cutoff = (ENERGY_TO_WAVE * head[2]).sqrt() * BOHR_IN_ANGSTROM;
    let header_records = (8 * (4 + 3 * bands)).div_ceil(records.length);
    let needed = (2.0 + (spins * twist_count) as f64 * (header_records + bands) as f64) * records.length as f64;
    // The last record need not be padded.
    if needed - records.length as f64 >= size as f64 || records.length < 96 {
        return Err(Error::file(format!(
            "it is cut off at {size} of {needed} bytes. Copy it again."
        )));
    }
    let first_record = move |twist: usize, spin: usize| 2 + (spin * twist_count + twist) * (header_records + bands);
    let (mut twists, mut sets) = (Vec::new(), Vec::new());
    for twist in 0..twist_count {
        let headers: Vec<_> = (0..spins)
            .map(|spin| records.numbers(first_record(twist, spin), 4 + 3 * bands, true))
            .collect::<Result<_>>()?;
        let k = DVec3::from_slice(&headers[0][1..]);
        sets.push((k, count(headers[0][0], "plane waves", records.length / 8)?));
        let column = |first: usize| {
            headers
                .iter()
                .map(move |header| header[first..].iter().copied().step_by(3).collect())
        };
        twists.push(Twist {
            k,
            energies: column(4).collect(),
            occupations: column(6).collect(),
        });
    }
    let (first_k, first_count) = sets[0];
    let stored = move |[twist, spin, band]: [usize; 3]| {
        let (k, count) = sets[twist];
        let parts = records.numbers(first_record(twist, spin) + header_records + band, 2 * count, is_double)?;
        let coefficients = parts
            .chunks_exact(2)
            .map(|pair| Complex64::new(pair[0], pair[1]))
            .collect();
        Ok(Stored {
            vectors: vectors(&cell, k, cutoff, count)?,
            coefficients,
        })
    };
    let content = match vectors(&cell, first_k, cutoff, first_count)?.len() {
        all if 2 * all == first_count => Content::Spinors,
        all if all + 1 == 2 * first_count && all > 1 => Content::HalfWaves,
        _ => Content::Waves,
    };
    let (half, note) = match given_half {
        None if content == Content::HalfWaves => likelier_half(
            &cell,
            &(0..bands.min(BANDS_TRIED))
                .map(|band| stored([0, 0, band]))
                .collect::<Result<Vec<_>>>()?,
        ),
        given => (given.unwrap_or(GammaHalf::X), None),
    };
    if content == Content::Spinors {
        for Twist {
            energies, occupations, ..
        } in &mut twists
        {
            (*energies, *occupations) = (vec![energies[0].clone(); 2], vec![occupations[0].clone(); 2]);
        }
    }
    let reader = move |[twist, spin, band]: [usize; 3]| {
        let record_read = stored([twist, if content == Content::Spinors { 0 } else { spin }, band])?;
        record_read
            .waves(half, spin)
            .map(Band::Waves)
            .ok_or_else(|| unfit(record_read.coefficients.len()))
    };
    let (atoms, on_atoms) = poscar::atoms_beside(path, &cell)?;
    Ok(Wavefunction {
        format: "WAVECAR",
        cell,
        content,
        corner: DVec3::ZERO,
        is_boxed: false,
        atoms,
        twists,
        reader: Box::new(reader),
        notes: note.into_iter().chain(on_atoms).collect(),
    })
}

fn unfit(stored: usize) -> Error {
    Error::file(format!(
        "its {stored} plane waves do not fit its cutoff and cell. Export it again."
    ))
}

/// The wave vectors that the cutoff implies, if they could be about as many as are `stored`.
fn vectors(cell: &Cell, k: DVec3, cutoff: f64, stored: usize) -> Result<Vec<IVec3>> {
    let reach = DVec3::from([0, 1, 2].map(|axis| cutoff * cell.lattice.col(axis).length() / TAU)) + k.abs() + 1.0;
    if !(0.0..100.0 * (stored + 100) as f64).contains(&reach.element_product()) {
        return Err(unfit(stored));
    }
    Ok(triples(reach.as_ivec3())
        .filter(|g| cell.wave_vector(g.as_dvec3() + k).length() < cutoff)
        .collect())
}

/// One band's record, and all vectors within the cutoff.
struct Stored {
    vectors: Vec<IVec3>,
    coefficients: Vec<Complex64>,
}

impl Stored {
    /// Pairs them, if their numbers fit. Only a spinor has a second `component`.
    fn waves(&self, half: GammaHalf, component: usize) -> Option<PlaneWaves> {
        let (count, stored) = (self.vectors.len(), self.coefficients.len());
        let (vectors, coefficients) = (self.vectors.iter().copied(), self.coefficients.iter().copied());
        if count == stored || 2 * count == stored {
            return Some(vectors.zip(coefficients.skip(component * (stored - count))).collect());
        }
        let is_kept = |g: &IVec3| if half == GammaHalf::X { [g.x, g.y, g.z] } else { [g.z, g.y, g.x] } >= [0; 3];
        let both = |(g, c): (IVec3, Complex64)| match g {
            IVec3::ZERO => vec![(g, c)],
            _ => vec![(g, c * FRAC_1_SQRT_2), (-g, c.conj() * FRAC_1_SQRT_2)],
        };
        (count + 1 == 2 * stored).then(|| vectors.filter(is_kept).zip(coefficients).flat_map(both).collect())
    }
}

/// The wrong half deals the large coefficients of long waves out to short ones, which raises the kinetic energy.
fn likelier_half(cell: &Cell, bands: &[Stored]) -> (GammaHalf, Option<String>) {
    let [x, z] = [GammaHalf::X, GammaHalf::Z].map(|half| {
        let waves = bands.iter().filter_map(|band| band.waves(half, 0)).flatten();
        waves
            .map(|(g, c)| c.norm_sqr() * cell.wave_vector(g.as_dvec3()).length_squared())
            .sum::<f64>()
    });
    if x < CLEARLY_LESS * z {
        (GammaHalf::X, None)
    } else if z < CLEARLY_LESS * x {
        (
            GammaHalf::Z,
            Some("this Γ-only file is read as the z half, which its coefficients fit better.".into()),
        )
    } else {
        let note = "this Γ-only file does not show which half it holds, so the x half of VASP 5.4 and later is \
                    assumed. For an older one, choose z as its half (--gamma-half).";
        (GammaHalf::X, Some(note.into()))
    }
}
