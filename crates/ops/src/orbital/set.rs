//! Some bands' coefficients on the GPU.

use std::sync::Arc;

use glam::DVec3;
use matchlight_core::Result;
use matchlight_core::background::in_background;
use matchlight_core::waves::{Atom, Wavefunction};
use matchlight_gpu::{Buffer, Dispatch, Job};
use num_complex::Complex64;

use super::OrbitalSettings;
use super::radial::CORE_TERMS;
use super::tables::{Coefficients, Tables};

/// Up to this size, each node is held with the three after it. A row of the spline is then one load.
const MOST_BYTES_IN_FOURS: u64 = 32 << 20;

pub struct OrbitalSet {
    tables: Tables,
    splines: Buffer,
    is_in_fours: bool,
    radials: Buffer,
    atoms: Buffer,
    atoms_nearby: Buffer,
}

impl std::ops::Deref for OrbitalSet {
    type Target = Tables;

    fn deref(&self) -> &Tables {
        &self.tables
    }
}

/// For each node, four real parts, and then four imaginary ones if a number has that `width`.
fn in_fours(numbers: &[f32], width: usize) -> Vec<[f32; 4]> {
    let four = |first: usize| [0, 1, 2, 3].map(|step| numbers.get(first + step * width).copied().unwrap_or(0.0));
    (0..numbers.len()).map(four).collect()
}

impl OrbitalSet {
    pub async fn build(job: &mut Job, file: &Arc<Wavefunction>, settings: &OrbitalSettings) -> Result<Self> {
        let (file, settings, limit) = (Arc::clone(file), settings.clone(), job.capabilities().binding_bytes);
        let (tables, Coefficients { splines, radials }, is_in_fours) = in_background(move || {
            let (tables, mut coefficients) = Tables::build(file, &settings, limit)?;
            let is_in_fours = 16 * coefficients.splines.len() as u64 <= MOST_BYTES_IN_FOURS.min(limit / 4);
            if is_in_fours {
                coefficients.splines =
                    in_fours(&coefficients.splines, if tables.is_real { 1 } else { 2 }).into_flattened();
            }
            Ok((tables, coefficients, is_in_fours))
        })
        .await?;
        let place = |(atom, &radius): (&Atom, &f64)| {
            (tables.file.cell.inverse * atom.position)
                .extend(radius)
                .as_vec4()
                .to_array()
        };
        let (gpu, atoms) = (
            job.gpu(),
            tables
                .file
                .atoms
                .iter()
                .zip(&tables.radii)
                .map(place)
                .collect::<Vec<_>>(),
        );
        Ok(Self {
            splines: gpu.upload(&splines)?,
            is_in_fours,
            radials: gpu.upload(&radials)?,
            atoms: gpu.upload(&atoms)?,
            atoms_nearby: gpu.upload(&tables.nearby.list)?,
            tables,
        })
    }

    /// A dispatch of a shader that includes `orbital/evaluate.wgsl`.
    pub(super) fn dispatch(&self, shader: &'static str, derivatives: bool) -> Dispatch {
        let (cell, knots) = (&self.file.cell, self.knots);
        let vector = |v: DVec3| v.extend(0.0).as_vec4().to_array();
        let mut dispatch = Dispatch::new("orbital", shader)
            .define("complex", !self.is_real)
            .define("hybrid", !self.radii.is_empty())
            .define("derivatives", derivatives)
            .define("in_fours", self.is_in_fours)
            .define("lmax", if self.radii.is_empty() { 0 } else { knots.lmax as u32 })
            .define("core_terms", CORE_TERMS as u32);
        for (axis, (lattice, inverse)) in [
            ("lattice_a", "inverse_a"),
            ("lattice_b", "inverse_b"),
            ("lattice_c", "inverse_c"),
        ]
        .into_iter()
        .enumerate()
        {
            dispatch = dispatch
                .param(lattice, vector(cell.lattice.col(axis)))
                .param(inverse, vector(cell.inverse.row(axis)));
        }
        dispatch
            .param("twist", vector(self.k))
            .param(
                "mesh",
                [self.mesh[0], self.mesh[1], self.mesh[2], self.nodes()].map(|count| count as u32),
            )
            .param("is_boxed", self.file.is_boxed)
            .param("atoms", self.radii.len() as u32)
            .param("bins", self.nearby.bins.extend(0).to_array())
            .param("knot_step", knots.step as f32)
            .param("core_radius", knots.core_radius as f32)
            .param("per_atom", knots.pairs_per_atom() as u32)
            .bind("splines", &self.splines)
            .bind("radials", &self.radials)
            .bind("atoms", &self.atoms)
            .bind("nearby", &self.atoms_nearby)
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
