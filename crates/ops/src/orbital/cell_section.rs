//! The cell and the atoms as they cross a slice, in its pixels.

use glam::{DMat3, DVec2, DVec3, IVec3};
use matchlight_core::waves::triples;

use super::OrbitalSet;
use super::plane::Raster;

/// Atoms without a sphere are marked within this distance of the plane. In a box the others are marked too, as far
/// ones.
const NEARBY: f64 = 1.0;
const MAX_MARKS: usize = 400;

pub struct AtomMark {
    pub element: String,
    pub centre: DVec2,
    pub is_far: bool,
    /// The half axes of the circle in which the plane cuts its sphere.
    pub sphere: Option<[DVec2; 2]>,
}

pub struct CellSection {
    /// Where the cell's faces cross the plane.
    pub cell: Vec<[DVec2; 2]>,
    pub atoms: Vec<AtomMark>,
}

impl CellSection {
    pub fn new(set: &OrbitalSet, raster: &Raster, [width, height]: [u32; 2]) -> Self {
        let (file, size) = (&set.file, DVec2::new(width.into(), height.into()));
        let to_pixels = DMat3::from_cols(raster.across, raster.down, raster.normal).inverse();
        let place = |position: DVec3| to_pixels * (position - raster.origin);
        let face = |index: usize| {
            let [across_face, first, second] = [0, 1, 2].map(|step| file.cell.lattice.col((index + step) % 3));
            let start = file.corner + across_face * (index / 3) as f64;
            // The nudge keeps a face that lies in the plane from hiding the others' edges.
            let corners = [start, start + first, start + first + second, start + second, start]
                .map(|corner| place(corner) - DVec3::Z * 1e-7 * place(file.place(DVec3::splat(0.5))).z.signum());
            let crossing = |pair: &[DVec3]| {
                (pair[0].z * pair[1].z < 0.0)
                    .then(|| pair[0].lerp(pair[1], pair[0].z / (pair[0].z - pair[1].z)).truncate())
            };
            corners
                .windows(2)
                .filter_map(crossing)
                .collect::<Vec<_>>()
                .try_into()
                .ok()
        };
        let half = (raster.across * size.x + raster.down * size.y) / 2.0;
        let reach = f64::midpoint((raster.across * size.x).length(), (raster.down * size.y).length())
            / file.cell.heights()
            + 1.0;
        let reach = if file.is_boxed {
            IVec3::ZERO
        } else {
            reach.as_ivec3().min(IVec3::splat(6))
        };
        let (right, mut atoms) = (raster.across.normalize(), Vec::new());
        for (index, atom) in file.atoms.iter().enumerate() {
            let radius = set.radii.get(index).copied();
            let nearest = if file.is_boxed {
                DVec3::ZERO
            } else {
                (file.cell.inverse * (raster.origin + half - atom.position)).round()
            };
            let images =
                triples(reach).map(|cell| place(atom.position + file.cell.lattice * (nearest + cell.as_dvec3())));
            let seen = images.filter(|at| {
                (at.z.abs() < radius.unwrap_or(NEARBY) || file.is_boxed)
                    && at.truncate().cmpge(DVec2::ZERO).all()
                    && at.truncate().cmplt(size).all()
            });
            atoms.extend(seen.take(MAX_MARKS - atoms.len()).map(|at| AtomMark {
                element: atom.element.clone(),
                centre: at.truncate(),
                is_far: file.is_boxed && at.z.abs() >= NEARBY,
                sphere: radius.map(|radius| {
                    [right, right.cross(raster.normal)]
                        .map(|axis| (to_pixels * axis).truncate() * (radius * radius - at.z * at.z).sqrt())
                }),
            }));
        }
        Self {
            cell: (0..6).filter_map(face).collect(),
            atoms,
        }
    }
}
