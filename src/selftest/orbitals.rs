//! Checks orbitals against their sums of plane waves.

use std::sync::Arc;

use glam::DVec3;
use num_complex::Complex64;

use super::largest;
use crate::gpu::Job;
use crate::ops::orbital::{self, OrbitalSet};
use crate::waves::{Band, Wavefunction};
use crate::{OrbitalSettings, Representation, Result};

const TWIST: usize = 2;

/// As a share of the largest value.
pub async fn values(job: &mut Job, representation: Representation) -> Result<f64> {
    let file = Arc::new(Wavefunction::sample());
    let settings = OrbitalSettings { representation, twist: TWIST as u32, ..OrbitalSettings::default() };
    let set = OrbitalSet::build(job, &file, &settings).await?;
    // From an atom to beyond the next.
    let points: Vec<_> = (0..24).map(|step| DVec3::new(0.11, 0.09, 0.13) * f64::from(step)).collect();
    let found =
        orbital::at_points(job, &set, &points.iter().map(DVec3::to_array).collect::<Vec<_>>(), false, None).await?;

    let waves = if let Band::Waves(waves) = file.band([TWIST, 0, 0])? { waves } else { Vec::new() };
    let wave_vector = |g: glam::IVec3| file.cell.wave_vector(g.as_dvec3() + file.twists[TWIST].k);
    let sum = |&point: &DVec3| waves.iter().map(|&(g, c)| c * Complex64::cis(wave_vector(g).dot(point))).sum();
    let expected: Vec<Complex64> = points.iter().map(sum).collect();
    let errors =
        found.chunks(2).zip(&expected).map(|(own, sum)| (Complex64::new(own[0].into(), own[1].into()) - sum).norm());
    Ok(largest(errors) / largest(expected.iter().map(|value| value.norm())))
}
