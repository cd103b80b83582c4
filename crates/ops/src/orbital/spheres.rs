//! The spheres about the atoms, and which of them lie where.

use glam::{DVec3, IVec3, UVec3};
use matchlight_core::waves::{Wavefunction, triples};
use rayon::prelude::*;

const USUAL_RADIUS: f64 = 1.3;
/// The two forms are blended over this much of a sphere's edge, or half of a small one. `evaluate.wgsl` agrees.
const SHELL: f64 = 0.3;
/// The side of a bin, in bohr.
const BIN_SIDE: f64 = 1.0;

pub fn shell(radius: f64) -> f64 {
    SHELL.min(radius / 2.0)
}

pub fn radii(file: &Wavefunction, wanted: Option<f64>, notes: &mut Vec<String>) -> Vec<f64> {
    let (cell, half_height) = (&file.cell, file.cell.heights().min_element() / 2.0);
    let radius = |centre: DVec3| {
        let offsets = file
            .atoms
            .iter()
            .map(|atom| cell.inverse * (atom.position - centre))
            .map(|offset| offset - offset.round());
        let distances = offsets.flat_map(|offset| {
            triples(IVec3::ONE).map(move |image| (cell.lattice * (offset + image.as_dvec3())).length())
        });
        let nearest = distances.filter(|&distance| distance > 1e-6).fold(f64::MAX, f64::min);
        wanted
            .map_or(USUAL_RADIUS.min(0.45 * nearest), |wanted| wanted.min(0.5 * nearest))
            .min(half_height)
    };
    let radii: Vec<_> = file.atoms.par_iter().map(|atom| radius(atom.position)).collect();
    let smallest = radii.iter().copied().fold(f64::MAX, f64::min);
    if wanted.is_some_and(|wanted| smallest < wanted) {
        notes.push(format!(
            "spheres that large would overlap, so they are cut to {smallest:.3} bohr."
        ));
    }
    radii
}

/// The parts that a sphere may touch, of a cell that is cut into so many along each axis. The last axis is fastest.
pub fn touched(file: &Wavefunction, centre: DVec3, radius: f64, parts: UVec3) -> impl Iterator<Item = usize> {
    let (cell, counts) = (&file.cell, parts.as_dvec3());
    let in_voxels = cell.inverse * centre * counts;
    let corners = triples(IVec3::ONE).map(|corner| (cell.lattice * (corner.as_dvec3() / counts)).length() / 2.0);
    let reach = radius + corners.fold(0.0, f64::max);
    let near = triples((radius / cell.heights() * counts).ceil().as_ivec3())
        .map(move |step| in_voxels.floor() + step.as_dvec3());
    near.filter(move |part| (cell.lattice * ((part + 0.5 - in_voxels) / counts)).length() <= reach)
        .map(move |part| {
            part.rem_euclid(counts)
                .dot(DVec3::new(counts.y * counts.z, counts.z, 1.0)) as usize
        })
}

/// Where each of the lists starts in the result, and where the last ends. Then their items.
pub fn in_one_list(lists: Vec<Vec<u32>>) -> Vec<u32> {
    let mut all = vec![lists.len() as u32 + 1];
    for list in &lists {
        all.push(all[all.len() - 1] + list.len() as u32);
    }
    all.extend(lists.into_iter().flatten());
    all
}

/// The cell in bins, each with the spheres that may touch it.
pub struct Nearby {
    pub bins: UVec3,
    /// The bins' atoms, [in one list](in_one_list).
    pub list: Vec<u32>,
}

impl Nearby {
    pub fn of(file: &Wavefunction, radii: &[f64]) -> Self {
        let bins = if radii.is_empty() {
            DVec3::ONE
        } else {
            file.cell.heights() / BIN_SIDE
        };
        let bins = bins.as_uvec3().clamp(UVec3::ONE, UVec3::splat(32));
        let mut atoms = vec![Vec::new(); bins.element_product() as usize];
        for (index, (atom, &radius)) in (0..).zip(file.atoms.iter().zip(radii)) {
            touched(file, atom.position, radius, bins).for_each(|bin| atoms[bin].push(index));
        }
        atoms.iter_mut().for_each(Vec::dedup);
        Self {
            bins,
            list: in_one_list(atoms),
        }
    }

    /// Whether the atom's own form has the larger share at these cell coordinates, which lie in the first cell.
    pub fn is_atomic(&self, file: &Wavefunction, radii: &[f64], place: DVec3) -> bool {
        let at = (place * self.bins.as_dvec3()).as_uvec3().min(self.bins - 1);
        let bin = ((at.x * self.bins.y + at.y) * self.bins.z + at.z) as usize;
        self.list[self.list[bin] as usize..self.list[bin + 1] as usize]
            .iter()
            .any(|&atom| {
                let (apart, radius) = (
                    place - file.cell.inverse * file.atoms[atom as usize].position,
                    radii[atom as usize],
                );
                (file.cell.lattice * (apart - apart.round())).length() < radius - shell(radius) / 2.0
            })
    }
}
