//! Checks orbitals against their sums of plane waves.

use std::rc::Rc;
use std::sync::Arc;

use glam::DVec3;
use matchlight_core::waves::{Band, Wavefunction, sum_at};
use matchlight_gpu::Job;
use matchlight_ops::orbital::surface::{Field, Shot};
use matchlight_ops::orbital::{self, Level, OrbitalSet};
use num_complex::Complex64;

use super::largest;
use crate::{OrbitalSettings, Representation, Result};

const TWIST: usize = 2;

fn waves_of(file: &Wavefunction) -> Result<Vec<(DVec3, Complex64)>> {
    let waves = if let Band::Waves(waves) = file.band([TWIST, 0, 0])? {
        waves
    } else {
        Vec::new()
    };
    Ok(file.cartesian(&waves, file.twists[TWIST].k))
}

/// How far the traced points' values lie from the level, as a share of it.
pub async fn surface(job: &mut Job) -> Result<f64> {
    let file = Arc::new(Wavefunction::sample());
    let settings = OrbitalSettings {
        twist: TWIST as u32,
        lmax: 5,
        ..OrbitalSettings::default()
    };
    let set = Rc::new(OrbitalSet::build(job, &file, &settings).await?);
    let field = Field::new(job, set, false, [1; 3]).await?;
    let shot = Shot::of([24, 20], Level::Enclosing(50.0));
    let (points, waves, level) = (
        field.crossings(job, &shot).await?,
        waves_of(&file)?,
        field.magnitude(shot.level),
    );
    let errors = points.iter().map(|&point| sum_at(&waves, point).norm() / level - 1.0);
    Ok(if points.is_empty() {
        f64::INFINITY
    } else {
        largest(errors)
    })
}

/// The largest error, as a share of the largest value.
pub async fn values(job: &mut Job, representation: Representation) -> Result<f64> {
    let file = Arc::new(Wavefunction::sample());
    let settings = OrbitalSettings {
        representation,
        twist: TWIST as u32,
        ..OrbitalSettings::default()
    };
    let set = OrbitalSet::build(job, &file, &settings).await?;
    // From an atom to beyond the next.
    let points: Vec<_> = (0..24)
        .map(|step| DVec3::new(0.11, 0.09, 0.13) * f64::from(step))
        .collect();
    let found = orbital::at_points(
        job,
        &set,
        1,
        &points.iter().map(DVec3::to_array).collect::<Vec<_>>(),
        false,
        None,
    )
    .await?;

    let waves = waves_of(&file)?;
    let expected: Vec<_> = points.iter().map(|&point| sum_at(&waves, point)).collect();
    let errors = found
        .chunks(2)
        .zip(&expected)
        .map(|(parts, sum)| (Complex64::new(parts[0].into(), parts[1].into()) - sum).norm());
    Ok(largest(errors) / largest(expected.iter().map(|value| value.norm())))
}
