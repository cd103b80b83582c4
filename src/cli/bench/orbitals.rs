//! `orbital-spline-1024` is the values of a 64³ spline on a tilted slice. `orbital-hybrid-1024` is the Laplacian of a
//! complex hybrid orbital, and `orbital-hybrid-1024-gradient` its gradient. `orbital-iso-1080p` is a smooth picture of
//! the surface of a bonding orbital of diamond, with its atoms and cell.

use std::sync::Arc;
use std::time::Instant;

use glam::DVec3;
use matchlight_core::waves::{Band, Cell, Content, Twist, Wavefunction, sum_at};
use matchlight_gpu::{Gpu, Job};
use matchlight_ops::orbital::surface::{Field, Shot};
use matchlight_ops::orbital::{self, Level, OrbitalSet, Plane, Show, Slice};
use num_complex::Complex64;

use super::{Case, Family, Run, wrong_answer};
use crate::{OrbitalSettings, Result};

const NAMES: [&str; 3] = [
    "orbital-spline-1024",
    "orbital-hybrid-1024",
    "orbital-hybrid-1024-gradient",
];
const SURFACE: &str = "orbital-iso-1080p";
pub const FAMILY: Family = Family {
    names: || NAMES.into_iter().chain([SURFACE]).map(String::from).collect(),
    prepare,
};

fn prepare(gpu: &Gpu, name: &str) -> Option<Result<Case>> {
    if name == SURFACE {
        return Some(surface(gpu));
    }
    let show = [Show::Value, Show::Laplacian, Show::Gradient][NAMES.iter().position(|&known| known == name)?];
    Some(case(gpu, name.to_owned(), show))
}

fn random_mesh() -> Result<(Wavefunction, f64)> {
    let mut random = fastrand::Rng::with_seed(1);
    let values: Vec<_> = (0..64 * 64 * 64).map(|_| random.f64()).collect();
    let first = values[0];
    let file = Wavefunction {
        format: "noise",
        cell: Cell::new(DVec3::AXES.map(|axis| axis * 64.0))?,
        content: Content::Cube,
        corner: DVec3::ZERO,
        is_boxed: false,
        notes: Vec::new(),
        atoms: Vec::new(),
        twists: vec![Twist::bare(DVec3::ZERO, 1)],
        reader: Box::new(move |_| {
            Ok(Band::Samples {
                size: [64; 3],
                values: values.clone(),
            })
        }),
    };
    Ok((file, first))
}

fn waves_of(file: &Wavefunction, settings: &OrbitalSettings) -> Result<Vec<(DVec3, Complex64)>> {
    let [twist, band] = [settings.twist, settings.band].map(|index| index as usize);
    let waves = if let Band::Waves(waves) = file.band([twist, 0, band])? {
        waves
    } else {
        Vec::new()
    };
    Ok(file.cartesian(&waves, file.twists[twist].k))
}

fn surface(gpu: &Gpu) -> Result<Case> {
    let (file, settings) = (
        Arc::new(Wavefunction::sample()),
        OrbitalSettings {
            band: 1,
            ..OrbitalSettings::default()
        },
    );
    let (job, shot) = (&mut Job::new(gpu), Shot::of([1920, 1080], Level::USUAL));
    let set = gpu.block_on(OrbitalSet::build(job, &file, &settings))?;
    let field = gpu.block_on(Field::new(job, set.into(), false, [1; 3]))?;
    let (points, waves) = (gpu.block_on(field.crossings(job, &shot))?, waves_of(&file, &settings)?);
    let is_level = |&point: &DVec3| (sum_at(&waves, point).norm() / field.magnitude(shot.level) - 1.0).abs() < 2e-3;
    if points.is_empty() || !points.iter().step_by(points.len() / 200 + 1).all(is_level) {
        return Err(wrong_answer(SURFACE, "a point off the surface, or none"));
    }
    Ok(Box::new(move |job| {
        let (gpu, started) = (job.gpu().clone(), Instant::now());
        field.draw(job, &shot)?;
        gpu.block_on(job.run())?;
        Ok(Run {
            path: field.set.path_name(),
            wall: started.elapsed(),
            timing: job.take_timing(),
        })
    }))
}

/// The built-in crystal, with what `show` is at its origin.
fn crystal(settings: &OrbitalSettings, show: Show) -> Result<(Wavefunction, f64)> {
    let file = Wavefunction::sample();
    let waves = waves_of(&file, settings)?.into_iter();
    let (re, im, laplacian) = waves.fold((DVec3::ZERO, DVec3::ZERO, 0.0), |sums, (q, c)| {
        (sums.0 + q * c.re, sums.1 + q * c.im, sums.2 - q.length_squared() * c.re)
    });
    Ok((
        file,
        if show == Show::Gradient {
            re.length().hypot(im.length())
        } else {
            laplacian
        },
    ))
}

fn case(gpu: &Gpu, name: String, show: Show) -> Result<Case> {
    let settings = OrbitalSettings {
        twist: if show == Show::Value { 0 } else { 2 },
        ..OrbitalSettings::default()
    };
    let ((file, expected), edges) = if show == Show::Value {
        (random_mesh()?, [[64.0, 0.0, 19.2], [0.0, 64.0, 12.8]])
    } else {
        (crystal(&settings, show)?, [[6.74, 6.74, 0.0], [0.0, 0.0, 6.74]])
    };
    let set = gpu.block_on(OrbitalSet::build(&mut Job::new(gpu), &Arc::new(file), &settings))?;
    let slice = Slice {
        plane: Plane::Edges([[0.0; 3], edges[0], edges[1]]),
        offset: 0.0,
        size: [1024; 2],
        show,
    };
    let gpu = gpu.clone();
    Ok(Box::new(move |job| {
        gpu.block_on(async {
            let started = Instant::now();
            let (image, _) = orbital::slice(job, &set, &slice).await?;
            let run = Run {
                path: set.path_name(),
                wall: started.elapsed(),
                timing: job.take_timing(),
            };
            let corner = f64::from(job.read::<f32>(&image.chunks()[0].buffer, 1).await?[0]);
            if (corner - expected).abs() < 1e-4 * expected.abs().max(1.0) {
                Ok(run)
            } else {
                Err(wrong_answer(&name, format!("{corner}, not {expected}")))
            }
        })
    }))
}
