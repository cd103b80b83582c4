//! Builds some bands' coefficients on all cores.

use std::collections::HashMap;
use std::sync::Arc;

use glam::DVec3;
use matchlight_core::waves::{Band, Content, Wavefunction};
use matchlight_core::{Error, Result};
use num_complex::Complex64;
use rayon::prelude::*;

use super::radial::{self, Knots, Projection};
use super::spheres::{self, Nearby};
use super::{OrbitalSettings, Representation, accuracy, spline};

/// The errors that are promised and aimed at, as shares of the RMS. An automatic mesh aims below the promise, since its
/// estimate is from samples.
const PROMISED_ERROR: f64 = 1e-3;
const AIMED_ERROR: f64 = 0.9e-3;
/// An automatic mesh stops at this many nodes, which take a few seconds and half a gigabyte to build.
const MOST_AUTOMATIC_NODES: f64 = 1.6e7;
/// The error in the spheres is sampled about this many atoms, those with the largest values.
const SPHERES_SAMPLED: usize = 4;

/// What is known about the bands on the host. Each is one part; of spinors, their other components follow.
pub struct Tables {
    pub file: Arc<Wavefunction>,
    pub k: DVec3,
    pub bands: usize,
    pub mesh: [usize; 3],
    pub mesh_factor: f64,
    /// Every part is held as a real function.
    pub is_real: bool,
    /// The phase of each part that is real up to a phase.
    pub phases: Vec<Option<Complex64>>,
    /// Each atom's sphere. Empty without the hybrid form.
    pub radii: Vec<f64>,
    /// An estimate of the largest error in value, as a share of the RMS.
    pub error: Option<f64>,
    pub notes: Vec<String>,
    /// By part and then by atom, what no value in the sphere exceeds.
    pub(super) sphere_bounds: Vec<f64>,
    pub(super) nearby: Nearby,
    pub(super) first_band: Band,
    pub(super) knots: Knots,
}

/// The numbers for the GPU.
pub struct Coefficients {
    pub splines: Vec<f32>,
    pub radials: Vec<f32>,
}

/// The phase that leaves the band real when it is divided out, if one does.
fn real_phase(band: &Band, k: DVec3) -> Option<Complex64> {
    let Band::Waves(waves) = band else {
        return Some(Complex64::ONE);
    };
    let doubled = Some((2.0 * k).round())
        .filter(|doubled| doubled.abs_diff_eq(2.0 * k, 1e-6))?
        .as_ivec3();
    let by_vector: HashMap<_, _> = waves.iter().copied().collect();
    let square: Complex64 = waves
        .iter()
        .filter_map(|&(g, c)| Some(c * by_vector.get(&(-g - doubled))?))
        .sum();
    let norm: f64 = waves.iter().map(|(_, c)| c.norm_sqr()).sum();
    (square.norm() > (1.0 - 1e-10) * norm).then(|| Complex64::cis(square.arg() / 2.0))
}

fn too_large(bytes: f64, limit: u64) -> Result<()> {
    if bytes <= limit as f64 {
        return Ok(());
    }
    Err(Error::limit(format!(
        "the coefficients would take {:.0} MB, and the adapter allows {} MB. Lower the mesh factor, lmax or the number of bands.",
        bytes / 1e6,
        limit / 1_000_000
    )))
}

fn read_parts(file: &Wavefunction, settings: &OrbitalSettings, limit: u64) -> Result<Vec<Band>> {
    let [twist, spin, first, count] =
        [settings.twist, settings.spin, settings.band, settings.bands].map(|index| index as usize);
    file.check_index([twist, spin, first])?;
    file.check_index([twist, spin, first + count - 1])?;
    let mesh = spline::mesh(&file.band([twist, spin, first])?, settings.mesh_factor);
    too_large(4.0 * nodes(mesh) * count as f64, limit)?;
    let spins = std::iter::once(spin).chain((file.content == Content::Spinors).then(|| 1 - spin));
    let indices: Vec<_> = spins
        .flat_map(|spin| (first..first + count).map(move |band| [twist, spin, band]))
        .collect();
    indices.into_par_iter().map(|index| file.band(index)).collect()
}

fn nodes(mesh: [usize; 3]) -> f64 {
    mesh.iter().map(|&side| (side + 3) as f64).product()
}

impl Tables {
    pub fn build(file: Arc<Wavefunction>, settings: &OrbitalSettings, limit: u64) -> Result<(Self, Coefficients)> {
        settings.check()?;
        let mut parts = read_parts(&file, settings, limit)?;
        let (first_band, mut k) = (parts[0].clone(), file.twists[settings.twist as usize].k);
        let phases: Vec<_> = parts.par_iter().map(|band| real_phase(band, k)).collect();
        let is_real = !settings.complex && phases.iter().all(Option::is_some);
        if is_real {
            k = (2.0 * k).round() / 2.0;
            for (band, phase) in parts.iter_mut().zip(phases.iter().flatten()) {
                if let Band::Waves(waves) = band {
                    *waves = waves.iter().map(|&(g, c)| (g, c * phase.conj())).collect();
                }
            }
        }
        let mut notes = settings.unused(file.is_sampled());
        let radii = match settings.representation {
            Representation::Hybrid if !file.is_sampled() && file.atoms.is_empty() => {
                let note =
                    "there are no atoms, so only the spline is used. Put a POSCAR with this cell beside the file.";
                notes.push(note.into());
                Vec::new()
            }
            Representation::Hybrid if !file.is_sampled() => spheres::radii(&file, settings.radius, &mut notes),
            _ => Vec::new(),
        };
        notes.extend(file.notes.iter().cloned());
        let mut tables = Self {
            k,
            bands: settings.bands as usize,
            mesh: spline::mesh(&first_band, settings.mesh_factor),
            mesh_factor: settings.mesh_factor,
            is_real,
            phases,
            error: None,
            notes,
            sphere_bounds: Vec::new(),
            nearby: Nearby::of(&file, &radii),
            radii,
            first_band,
            knots: Knots::default(),
            file,
        };
        let coefficients = tables.fill(&parts, settings, limit)?;
        Ok((tables, coefficients))
    }

    fn fill(&mut self, parts: &[Band], settings: &OrbitalSettings, limit: u64) -> Result<Coefficients> {
        let by_length = |band: &Band| {
            let Band::Waves(waves) = band else { return None };
            let mut waves = self.file.cartesian(waves, self.k);
            waves.sort_by(|a, b| a.0.length_squared().total_cmp(&b.0.length_squared()));
            Some(waves)
        };
        let sorted: Vec<_> = parts.par_iter().filter_map(by_length).collect();
        let largest_wave = sorted
            .iter()
            .filter_map(|waves| waves.last())
            .map(|(q, _)| q.length())
            .fold(1.0, f64::max);
        self.knots = Knots::new(
            largest_wave,
            self.radii.iter().copied().fold(0.0, f64::max),
            settings.lmax as usize,
        );
        let (width, atoms) = (if self.is_real { 1 } else { 2 }, self.radii.len());
        let bytes_a_node = (4 * width * parts.len()) as f64;
        too_large(
            bytes_a_node * nodes(self.mesh).max((2 * self.knots.pairs_per_atom() * atoms) as f64),
            limit,
        )?;

        let about_atoms = |waves| {
            self.file.atoms[..atoms]
                .par_iter()
                .map(move |atom| (waves, atom.position))
        };
        let spheres = sorted.par_iter().flat_map(about_atoms);
        let projections: Vec<_> = spheres
            .map(|(waves, centre)| radial::project(waves, centre, self.knots))
            .collect();
        self.sphere_bounds = projections.iter().map(Projection::bound).collect();
        if !sorted.is_empty() {
            let most_nodes = if settings.has_automatic_mesh() {
                limit as f64 / bytes_a_node
            } else {
                0.0
            };
            let squares = |waves: &Vec<(DVec3, Complex64)>| waves.iter().map(|(_, c)| c.norm_sqr()).sum::<f64>();
            let rms = (sorted.iter().map(squares).sum::<f64>() / self.bands as f64)
                .sqrt()
                .max(f64::MIN_POSITIVE);
            let of_spline = self.refine_mesh(parts, rms, most_nodes.min(MOST_AUTOMATIC_NODES));
            let of_spheres = self.error_in_spheres(&sorted, &projections) / rms;
            self.error = Some(of_spline.max(of_spheres));
            if settings.has_automatic_mesh() && of_spline > PROMISED_ERROR {
                self.notes
                    .push("a mesh with an error under 0.1% would be too large, so a coarser one is used.".into());
            }
        }
        let narrow = |c: Complex64| [c.re as f32, c.im as f32].into_iter().take(width);
        let spline = |band| spline::coefficients(band, self.mesh, self.shift()).flat_map(narrow);
        Ok(Coefficients {
            splines: parts.par_iter().flat_map_iter(spline).collect(),
            radials: projections
                .par_iter()
                .flat_map_iter(|projection| projection.paired().flat_map(narrow))
                .collect(),
        })
    }

    /// A real function's spline holds its Bloch phase too.
    fn shift(&self) -> DVec3 {
        if self.is_real { self.k } else { DVec3::ZERO }
    }

    /// Makes the mesh finer while that is needed and stays within `most_nodes`. Returns the spline's error.
    fn refine_mesh(&mut self, parts: &[Band], rms: f64, most_nodes: f64) -> f64 {
        loop {
            let is_replaced = |place| self.nearby.is_atomic(&self.file, &self.radii, place);
            let of_part = |part: &Band| match part {
                Band::Waves(waves) => accuracy::of_spline(waves, self.mesh, self.shift(), is_replaced),
                Band::Samples { .. } => 0.0,
            };
            let error = parts.par_iter().map(of_part).reduce(|| 0.0, f64::max) / rms;
            // It falls as the fourth power of the factor, or a little faster.
            let factor = (20.0 * self.mesh_factor * (error / AIMED_ERROR).powf(0.24)).floor() / 20.0;
            let factor = factor.clamp(self.mesh_factor + 0.05, self.mesh_factor + 8.0);
            let finer = spline::mesh(&self.first_band, factor);
            if error <= AIMED_ERROR || factor > 8.0 || nodes(finer) > most_nodes {
                return error;
            }
            (self.mesh, self.mesh_factor) = (finer, factor);
        }
    }

    fn error_in_spheres(&self, sorted: &[Vec<(DVec3, Complex64)>], projections: &[Projection]) -> f64 {
        let mut order: Vec<_> = (0..projections.len()).collect();
        order.sort_by(|&a, &b| self.sphere_bounds[b].total_cmp(&self.sphere_bounds[a]));
        let of_sphere = |index: usize| {
            let (part, atom) = (index / self.radii.len(), index % self.radii.len());
            accuracy::of_sphere(
                &sorted[part],
                &projections[index],
                self.file.atoms[atom].position,
                self.radii[atom],
            )
        };
        order
            .into_iter()
            .take(SPHERES_SAMPLED)
            .map(of_sphere)
            .fold(0.0, f64::max)
    }

    /// The number of nodes of one part's spline.
    pub(super) fn nodes(&self) -> usize {
        nodes(self.mesh) as usize
    }

    /// The memory that the coefficients take.
    pub fn bytes(&self) -> usize {
        (self.nodes() + 2 * self.radii.len() * self.knots.pairs_per_atom())
            * self.phases.len()
            * if self.is_real { 4 } else { 8 }
    }

    /// The estimate of the error, in words.
    pub fn accuracy(&self) -> Option<String> {
        let (per_cent, [a, b, c]) = (100.0 * self.error?, self.mesh);
        let decimals = (1.0 - per_cent.log10().floor()).clamp(0.0, 5.0) as usize;
        Some(format!(
            "values are off by up to about {per_cent:.decimals$}% of their RMS, on a {a}×{b}×{c} mesh."
        ))
    }

    /// A note, if what is shown takes only the first of several bands.
    pub fn note_on(&self, show: super::Show) -> Option<String> {
        let takes_the_first = self.bands > 1 && show != super::Show::Density;
        takes_the_first.then(|| format!("only a density sums bands, so the {show} is that of the first."))
    }

    pub fn path_name(&self) -> &'static str {
        match (self.radii.is_empty(), self.is_real) {
            (true, true) => "real spline",
            (true, false) => "complex spline",
            (false, true) => "real hybrid",
            (false, false) => "complex hybrid",
        }
    }

    /// Cell coordinates within the first cell, then the Bloch phase of the whole cells left out, in turns. Done in
    /// f64, this keeps a far point as exact as a near one.
    pub(super) fn reduced(&self, position: DVec3) -> [f32; 4] {
        let u = self.file.cell.inverse * (position - self.file.corner);
        let cells = if self.file.is_boxed { DVec3::ZERO } else { u.floor() };
        (u - cells).extend(self.k.dot(cells).rem_euclid(1.0)).as_vec4().into()
    }

    /// Simple operations for one point of one band.
    pub(super) fn work(&self, derivatives: bool) -> u64 {
        let spheres = if self.radii.is_empty() {
            0
        } else {
            20 * self.knots.harmonics()
        };
        (500 + spheres as u64) * if derivatives { 3 } else { 1 }
    }
}
