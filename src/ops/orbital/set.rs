//! Builds some bands' coefficients on all cores, and holds them on the GPU.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DVec3, IVec3};
use num_complex::Complex64;
use rayon::prelude::*;

use super::radial::{self, CORE_TERMS, Knots};
use super::{OrbitalSettings, Representation, spline};
use crate::background::in_background;
use crate::gpu::{Buffer, Dispatch, Job};
use crate::waves::{Band, PlaneWaves, Wavefunction, triples};
use crate::{Error, Result};

const USUAL_RADIUS: f64 = 1.3;

/// What is known about the bands on the host.
pub struct Tables {
    pub file: Arc<Wavefunction>,
    pub k: DVec3,
    pub mesh: [usize; 3],
    /// Every band is held as a real function.
    pub is_real: bool,
    /// For each band that is real up to a phase, that phase.
    pub phases: Vec<Option<Complex64>>,
    /// Each atom's sphere. Empty without the hybrid form.
    pub radii: Vec<f64>,
    pub notes: Vec<String>,
    pub(super) first_band: Band,
    knots: Knots,
}

pub struct OrbitalSet {
    tables: Tables,
    splines: Buffer,
    radials: Buffer,
    atoms: Buffer,
}

impl std::ops::Deref for OrbitalSet {
    type Target = Tables;

    fn deref(&self) -> &Tables {
        &self.tables
    }
}

/// The phase that leaves the band real when it is divided out, if one does.
fn real_phase(band: &Band, k: DVec3) -> Option<Complex64> {
    let Band::Waves(waves) = band else { return Some(Complex64::ONE) };
    let doubled = Some((2.0 * k).round()).filter(|doubled| doubled.abs_diff_eq(2.0 * k, 1e-6))?.as_ivec3();
    let by_vector: HashMap<_, _> = waves.iter().copied().collect();
    let square: Complex64 = waves.iter().filter_map(|&(g, c)| Some(c * by_vector.get(&(-g - doubled))?)).sum();
    let norm: f64 = waves.iter().map(|(_, c)| c.norm_sqr()).sum();
    (square.norm() > (1.0 - 1e-10) * norm).then(|| Complex64::cis(square.arg() / 2.0))
}

fn radii(file: &Wavefunction, wanted: Option<f64>, notes: &mut Vec<String>) -> Vec<f64> {
    let (cell, half_height) = (&file.cell, file.cell.heights().min_element() / 2.0);
    let radius = |centre: DVec3| {
        let offsets =
            file.atoms.iter().map(|atom| cell.inverse * (atom.position - centre)).map(|offset| offset - offset.round());
        let distances = offsets.flat_map(|offset| {
            triples(IVec3::ONE).map(move |image| (cell.lattice * (offset + image.as_dvec3())).length())
        });
        let nearest = distances.filter(|&distance| distance > 1e-6).fold(f64::MAX, f64::min);
        wanted.map_or(USUAL_RADIUS.min(0.45 * nearest), |wanted| wanted.min(0.5 * nearest)).min(half_height)
    };
    let radii: Vec<_> = file.atoms.par_iter().map(|atom| radius(atom.position)).collect();
    let smallest = radii.iter().copied().fold(f64::MAX, f64::min);
    if wanted.is_some_and(|wanted| smallest < wanted) {
        notes.push(format!("spheres that large would overlap, so they are cut to {smallest:.3} bohr."));
    }
    radii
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

impl Tables {
    /// Also returns the splines' and the radial functions' numbers.
    fn build(file: Arc<Wavefunction>, settings: &OrbitalSettings, limit: u64) -> Result<(Self, Vec<f32>, Vec<f32>)> {
        settings.check()?;
        let [twist, spin, first, count] =
            [settings.twist, settings.spin, settings.band, settings.bands].map(|index| index as usize);
        file.check_index([twist, spin, first])?;
        file.check_index([twist, spin, first + count - 1])?;
        let (first_band, mut k) = (file.band([twist, spin, first])?, file.twists[twist].k);
        let mesh = spline::mesh(&first_band, settings.mesh_factor);
        let nodes = mesh.iter().map(|&side| (side + 3) as f64).product::<f64>() * count as f64;
        too_large(4.0 * nodes, limit)?;
        let mut bands: Vec<_> = (first + 1..first + count)
            .into_par_iter()
            .map(|band| file.band([twist, spin, band]))
            .collect::<Result<_>>()?;
        bands.insert(0, first_band.clone());
        let phases: Vec<_> = bands.par_iter().map(|band| real_phase(band, k)).collect();
        let is_real = !settings.complex && phases.iter().all(Option::is_some);
        let width = if is_real { 1 } else { 2 };
        if is_real {
            k = (2.0 * k).round() / 2.0;
            for (band, phase) in bands.iter_mut().zip(phases.iter().flatten()) {
                if let Band::Waves(waves) = band {
                    *waves = waves.iter().map(|&(g, c)| (g, c * phase.conj())).collect();
                }
            }
        }
        let mut notes = settings.unused(matches!(first_band, Band::Samples { .. }));
        let radii = match (settings.representation, &first_band) {
            (Representation::Spline, _) | (_, Band::Samples { .. }) => Vec::new(),
            _ if file.atoms.is_empty() => {
                notes.push(
                    "there are no atoms, so only the spline is used. Put a POSCAR with this cell beside the file."
                        .into(),
                );
                Vec::new()
            }
            _ => radii(&file, settings.radius, &mut notes),
        };
        let cartesian = |waves: &PlaneWaves| {
            let kept = waves.iter().filter(|(_, c)| *c != Complex64::ZERO);
            let mut waves: Vec<_> = kept.map(|&(g, c)| (file.cell.wave_vector(g.as_dvec3() + k), c)).collect();
            waves.sort_by(|a, b| a.0.length_squared().total_cmp(&b.0.length_squared()));
            waves
        };
        let sorted: Vec<_> = bands
            .par_iter()
            .filter_map(|band| match band {
                Band::Waves(waves) if !radii.is_empty() => Some(cartesian(waves)),
                _ => None,
            })
            .collect();
        let largest_wave = sorted.iter().filter_map(|waves| waves.last()).map(|(q, _)| q.length()).fold(1.0, f64::max);
        let knots = Knots::new(largest_wave, radii.iter().copied().fold(0.0, f64::max), settings.lmax as usize);
        too_large(
            4.0 * width as f64 * nodes.max(knots.numbers_per_atom() as f64 * (radii.len() * count) as f64),
            limit,
        )?;
        let narrow = |c: Complex64| [c.re as f32, c.im as f32].into_iter().take(width);
        let shift = if is_real { k } else { DVec3::ZERO };
        let splines =
            bands.par_iter().flat_map_iter(|band| spline::coefficients(band, mesh, shift).flat_map(narrow)).collect();
        let spheres = sorted
            .par_iter()
            .flat_map(|waves| file.atoms.par_iter().map(move |atom| radial::project(waves, atom.position, knots)));
        let radials = spheres.flat_map_iter(|numbers| numbers.into_iter().flat_map(narrow)).collect();
        Ok((Self { file, k, mesh, is_real, phases, radii, notes, first_band, knots }, splines, radials))
    }

    fn nodes(&self) -> usize {
        self.mesh.iter().map(|side| side + 3).product()
    }

    /// The memory that the coefficients take.
    pub fn bytes(&self) -> usize {
        (self.nodes() + self.radii.len() * self.knots.numbers_per_atom())
            * self.phases.len()
            * if self.is_real { 4 } else { 8 }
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
        let u = self.file.cell.inverse * (position - self.file.corner());
        let cells = if self.file.box_corner.is_some() { DVec3::ZERO } else { u.floor() };
        (u - cells).extend(self.k.dot(cells).rem_euclid(1.0)).as_vec4().into()
    }

    /// Simple operations for one point of one band.
    pub(super) fn work(&self, derivatives: bool) -> u64 {
        let spheres = if self.radii.is_empty() { 0 } else { 40 * self.radii.len() + 40 * self.knots.harmonics() };
        (500 + spheres as u64) * if derivatives { 3 } else { 1 }
    }
}

impl OrbitalSet {
    pub async fn build(job: &mut Job, file: &Arc<Wavefunction>, settings: &OrbitalSettings) -> Result<Self> {
        let (file, settings, limit) = (Arc::clone(file), settings.clone(), job.capabilities().binding_bytes);
        let (tables, splines, radials) = in_background(move || Tables::build(file, &settings, limit)).await?;
        let place = |(atom, &radius): (&crate::waves::Atom, &f64)| {
            (tables.file.cell.inverse * atom.position).extend(radius).as_vec4().to_array()
        };
        let (gpu, atoms) = (job.gpu(), tables.file.atoms.iter().zip(&tables.radii).map(place).collect::<Vec<_>>());
        Ok(Self { splines: gpu.upload(&splines)?, radials: gpu.upload(&radials)?, atoms: gpu.upload(&atoms)?, tables })
    }

    /// A dispatch of a shader that includes `orbital/evaluate.wgsl`.
    pub(super) fn dispatch(&self, shader: &'static str, derivatives: bool) -> Dispatch {
        let (cell, knots) = (&self.file.cell, self.knots);
        let vector = |v: DVec3| v.extend(0.0).as_vec4().to_array();
        let mut dispatch = Dispatch::new("orbital", shader)
            .define("complex", !self.is_real)
            .define("hybrid", !self.radii.is_empty())
            .define("derivatives", derivatives)
            .define("core_terms", CORE_TERMS as u32);
        for (axis, (lattice, inverse)) in
            [("lattice_a", "inverse_a"), ("lattice_b", "inverse_b"), ("lattice_c", "inverse_c")].into_iter().enumerate()
        {
            dispatch =
                dispatch.param(lattice, vector(cell.lattice.col(axis))).param(inverse, vector(cell.inverse.row(axis)));
        }
        dispatch
            .param("twist", vector(self.k))
            .param("mesh", [self.mesh[0], self.mesh[1], self.mesh[2], self.nodes()].map(|count| count as u32))
            .param("is_boxed", self.file.box_corner.is_some())
            .param("atoms", self.radii.len() as u32)
            .param("lmax", knots.lmax as u32)
            .param("knot_step", knots.step as f32)
            .param("core_radius", knots.core_radius as f32)
            .param("per_atom", knots.numbers_per_atom() as u32)
            .bind("splines", &self.splines)
            .bind("radials", &self.radials)
            .bind("atoms", &self.atoms)
    }

    /// What a band as it is held must be multiplied by, to be as in the file or else real if it can be.
    pub(super) fn turn(&self, band: usize, as_in_file: bool) -> [f32; 2] {
        let phase = self.phases[band].unwrap_or(Complex64::ONE);
        let turn = match (self.is_real, as_in_file) {
            (true, true) => phase,
            (false, false) => phase.conj(),
            _ => Complex64::ONE,
        };
        [turn.re as f32, turn.im as f32]
    }
}
