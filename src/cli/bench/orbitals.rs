//! `orbital-spline-1024` is the values of a 64³ spline on a tilted slice. `orbital-hybrid-1024` is the Laplacian of a
//! complex hybrid orbital, and `orbital-hybrid-1024-gradient` its gradient.

use std::sync::Arc;
use std::time::Instant;

use glam::DVec3;

use super::{Case, Family, Run, wrong_answer};
use crate::gpu::Job;
use crate::ops::orbital::{self, OrbitalSet, Plane, Show, Slice};
use crate::waves::{Band, Cell, Twist, Wavefunction};
use crate::{Gpu, OrbitalSettings, Result};

const NAMES: [&str; 3] = ["orbital-spline-1024", "orbital-hybrid-1024", "orbital-hybrid-1024-gradient"];
pub const FAMILY: Family = Family { names: || NAMES.map(String::from).into(), prepare };

fn prepare(gpu: &Gpu, name: &str) -> Option<Result<Case>> {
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
        box_corner: None,
        atoms: Vec::new(),
        twists: vec![Twist { k: DVec3::ZERO, energies: vec![vec![f64::NAN]] }],
        reader: Box::new(move |_| Ok(Band::Samples { size: [64; 3], values: values.clone() })),
    };
    Ok((file, first))
}

/// The built-in crystal, with what `show` is at its origin.
fn crystal(settings: &OrbitalSettings, show: Show) -> Result<(Wavefunction, f64)> {
    let file = Wavefunction::sample();
    let twist = settings.twist as usize;
    let waves = if let Band::Waves(waves) = file.band([twist, 0, 0])? { waves } else { Vec::new() };
    let waves = waves.iter().map(|&(g, c)| (file.cell.wave_vector(g.as_dvec3() + file.twists[twist].k), c));
    let (re, im, laplacian) = waves.fold((DVec3::ZERO, DVec3::ZERO, 0.0), |sums, (q, c)| {
        (sums.0 + q * c.re, sums.1 + q * c.im, sums.2 - q.length_squared() * c.re)
    });
    Ok((file, if show == Show::Gradient { re.length().hypot(im.length()) } else { laplacian }))
}

fn case(gpu: &Gpu, name: String, show: Show) -> Result<Case> {
    let settings = OrbitalSettings { twist: if show == Show::Value { 0 } else { 2 }, ..OrbitalSettings::default() };
    let ((file, expected), edges) = if show == Show::Value {
        (random_mesh()?, [[64.0, 0.0, 19.2], [0.0, 64.0, 12.8]])
    } else {
        (crystal(&settings, show)?, [[6.74, 6.74, 0.0], [0.0, 0.0, 6.74]])
    };
    let set = gpu.block_on(OrbitalSet::build(&mut Job::new(gpu), &Arc::new(file), &settings))?;
    let slice = Slice { plane: Plane::Edges([[0.0; 3], edges[0], edges[1]]), offset: 0.0, size: [1024; 2], show };
    let gpu = gpu.clone();
    Ok(Box::new(move |job| {
        gpu.block_on(async {
            let started = Instant::now();
            let (image, _) = orbital::slice(job, &set, &slice).await?;
            let run = Run { path: set.path_name(), wall: started.elapsed(), timing: job.take_timing() };
            let corner = f64::from(job.read::<f32>(&image.chunks()[0].buffer, 1).await?[0]);
            if (corner - expected).abs() < 1e-4 * expected.abs().max(1.0) {
                Ok(run)
            } else {
                Err(wrong_answer(&name, format!("{corner}, not {expected}")))
            }
        })
    }))
}
