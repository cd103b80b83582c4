//! VASP's WAVECAR.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use glam::{DVec3, IVec3};
use num_complex::Complex64;

use super::{count, poscar};
use crate::waves::{BOHR_IN_ANGSTROM, Band, Cell, PlaneWaves, Twist, Wavefunction, triples};
use crate::{Error, Result};

/// 2m/ħ² in 1/(eV Å²), as VASP rounds it.
const ENERGY_TO_WAVE: f64 = 0.262_465_831;
const SINGLE_TAGS: [f64; 2] = [45_200.0, 53_300.0];
const DOUBLE_TAGS: [f64; 2] = [45_210.0, 53_310.0];

pub fn starts(head: &[u8]) -> bool {
    let tag = head.get(16..24).map(|bytes| f64::from_bits(u64::from_le(bytemuck::pod_read_unaligned(bytes))));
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
            bytes.as_chunks().0.iter().map(|&word| f64::from_le_bytes(word)).collect()
        } else {
            bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word).into()).collect()
        })
    }
}

pub fn read(path: &Path) -> Result<Wavefunction> {
    let size = path.metadata()?.len() as usize;
    let mut records = Records { path: path.to_owned(), length: 0 };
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
        return Err(Error::file(format!("it is cut off at {size} of {needed} bytes. Copy it again.")));
    }
    let first_record = move |twist: usize, spin: usize| 2 + (spin * twist_count + twist) * (header_records + bands);
    let (mut twists, mut sets) = (Vec::new(), Vec::new());
    for twist in 0..twist_count {
        let headers: Vec<_> = (0..spins)
            .map(|spin| records.numbers(first_record(twist, spin), 4 + 3 * bands, true))
            .collect::<Result<_>>()?;
        let k = DVec3::from_slice(&headers[0][1..]);
        sets.push((k, count(headers[0][0], "plane waves", records.length / 8)?));
        twists.push(Twist {
            k,
            energies: headers.iter().map(|header| header[4..].iter().copied().step_by(3).collect()).collect(),
        });
    }
    let reader = move |[twist, spin, band]: [usize; 3]| {
        let (k, stored) = sets[twist];
        let parts = records.numbers(first_record(twist, spin) + header_records + band, 2 * stored, is_double)?;
        waves(&cell, k, cutoff, &parts).map(Band::Waves)
    };
    Ok(Wavefunction {
        format: "WAVECAR",
        cell,
        box_corner: None,
        atoms: poscar::atoms_beside(path, &cell)?,
        twists,
        reader: Box::new(reader),
    })
}

/// Pairs the stored coefficients with the vectors that the cutoff implies.
fn waves(cell: &Cell, k: DVec3, cutoff: f64, parts: &[f64]) -> Result<PlaneWaves> {
    let stored = parts.len() / 2;
    let unfit = || Error::file(format!("its {stored} plane waves do not fit its cutoff and cell. Export it again."));
    let reach = DVec3::from([0, 1, 2].map(|axis| cutoff * cell.lattice.col(axis).length() / TAU)) + k.abs() + 1.0;
    if !(0.0..100.0 * (stored + 100) as f64).contains(&reach.element_product()) {
        return Err(unfit());
    }
    let vectors: Vec<_> =
        triples(reach.as_ivec3()).filter(|g| cell.wave_vector(g.as_dvec3() + k).length() < cutoff).collect();
    let coefficients = parts.chunks_exact(2).map(|pair| Complex64::new(pair[0], pair[1]));
    if vectors.len() == stored {
        Ok(vectors.into_iter().zip(coefficients).collect())
    } else if vectors.len() + 1 == 2 * stored {
        let half = vectors.into_iter().filter(|g| g.to_array() >= [0; 3]).zip(coefficients);
        Ok(half
            .flat_map(|(g, c)| {
                if g == IVec3::ZERO {
                    vec![(g, c)]
                } else {
                    vec![(g, c * FRAC_1_SQRT_2), (-g, c.conj() * FRAC_1_SQRT_2)]
                }
            })
            .collect())
    } else if 2 * vectors.len() == stored {
        Err(Error::file("it holds spinors, which are not supported. Use a collinear calculation."))
    } else {
        Err(unfit())
    }
}
