//! Interpolating B-spline coefficients. Dividing each wave by the spline's own response makes them one inverse FFT.

use std::f64::consts::TAU;

use glam::DVec3;
use matchlight_core::waves::Band;
use num_complex::Complex64;
use rayon::prelude::*;
use rustfft::{FftDirection, FftPlanner};

/// Cells along each axis.
pub fn mesh(band: &Band, factor: f64) -> [usize; 3] {
    match band {
        Band::Samples { size, .. } => *size,
        Band::Waves(waves) => [0, 1, 2].map(|axis| {
            let highest = waves.iter().map(|(g, _)| g[axis].abs()).max().unwrap_or(0).max(1);
            ((4.0 * factor * f64::from(highest)).ceil() as usize).next_multiple_of(2)
        }),
    }
}

/// The place of a node or a wave among the mesh's, whichever cell it lies in.
pub fn index(mesh: [usize; 3], at: DVec3) -> usize {
    let cells = DVec3::from(mesh.map(|side| side as f64));
    at.rem_euclid(cells).dot(DVec3::new(cells.y * cells.z, cells.z, 1.0)) as usize
}

/// Transforms the last axis and moves it to the front, three times.
pub fn transform(mut values: Vec<Complex64>, mesh: [usize; 3], direction: FftDirection) -> Vec<Complex64> {
    for length in mesh.into_iter().rev() {
        let (fft, lines) = (FftPlanner::new().plan_fft(length, direction), values.len() / length);
        values.par_chunks_mut(64 * length).for_each(|part| fft.process(part));
        values = (0..values.len())
            .into_par_iter()
            .map(|index| values[index % lines * length + index / lines])
            .collect();
    }
    values
}

/// The coefficients for nodes −1 to N + 1, the last axis fastest, of the band's periodic part times exp(2πi shift·u).
pub fn coefficients(band: &Band, mesh: [usize; 3], shift: DVec3) -> impl Iterator<Item = Complex64> + use<> {
    let cells = DVec3::from(mesh.map(|side| side as f64));
    let response = |g: DVec3| {
        ((g + shift) / cells)
            .map(|turns| (2.0 + (TAU * turns).cos()) / 3.0)
            .element_product()
    };
    let index = move |at: DVec3| index(mesh, at);
    let nodes = move |extra: usize| {
        (0..mesh[0] + extra).flat_map(move |x| {
            (0..mesh[1] + extra)
                .flat_map(move |y| (0..mesh[2] + extra).map(move |z| DVec3::new(x as f64, y as f64, z as f64)))
        })
    };
    let spectrum = match band {
        Band::Waves(waves) => {
            let mut spectrum = vec![Complex64::ZERO; mesh.iter().product()];
            for (g, c) in waves {
                spectrum[index(g.as_dvec3())] += c / response(g.as_dvec3());
            }
            spectrum
        }
        Band::Samples { values, .. } => {
            let spectrum = transform(
                values.iter().map(Complex64::from).collect(),
                mesh,
                FftDirection::Forward,
            );
            spectrum
                .into_iter()
                .zip(nodes(0))
                .map(|(c, g)| c / (response(g) * values.len() as f64))
                .collect()
        }
    };
    let periodic = transform(spectrum, mesh, FftDirection::Inverse);
    nodes(3).map(move |node| periodic[index(node - 1.0)] * Complex64::cis(TAU * shift.dot((node - 1.0) / cells)))
}
