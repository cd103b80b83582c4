//! What is worked out once for all views of an orbital: its levels, where it is faint, and its atoms.

use std::rc::Rc;

use glam::{DVec3, UVec3};
use matchlight_core::background::in_background;
use matchlight_core::waves::Content;
use matchlight_core::{Error, Result};
use matchlight_gpu::{Buffer, Job};

use super::model::{self, Rod};
use crate::orbital::{Level, OrbitalSet, Surface, at_points, spheres};

const MOST_VOXELS: usize = 48;
/// The density's shares are taken from this many points.
const SAMPLES: u32 = 1 << 17;
/// Multiples of these fill a cube evenly, whatever lattice the orbital has (Roberts, 2018).
const SCATTER: DVec3 = DVec3::new(
    0.819_172_513_396_164_5,
    0.671_043_606_703_789_3,
    0.549_700_477_901_970_3,
);

pub struct Field {
    pub set: Rc<OrbitalSet>,
    /// The root of the sum of all parts' squares is traced, not the first part's size.
    pub shows_density: bool,
    pub repeat: UVec3,
    pub(super) voxels: UVec3,
    pub(super) bounds: Buffer,
    pub(super) rods: Vec<Rod>,
    /// Magnitudes from the largest down, each with the share of the density at it and above.
    shares: Vec<(f32, f32)>,
}

impl Field {
    pub async fn new(job: &mut Job, set: Rc<OrbitalSet>, shows_density: bool, repeat: [u32; 3]) -> Result<Self> {
        if repeat.iter().any(|cells| !(1..=Surface::MOST_CELLS).contains(cells)) {
            let message = format!(
                "the cell is repeated 1 to {} times along each axis. Choose within that.",
                Surface::MOST_CELLS
            );
            return Err(Error::input(message).of_key("surface.repeat"));
        }
        let (file, is_density) = (&set.file, set.file.content == Content::Densities);
        let shows_density = shows_density && !is_density;
        let (repeat, parts) = (
            if file.is_boxed { UVec3::ONE } else { repeat.into() },
            parts(&set, shows_density),
        );
        let voxels = UVec3::from(set.mesh.map(|cells| cells.min(MOST_VOXELS) as u32));
        let bounds = record_bounds(job, &set, parts, voxels)?;

        let points: Vec<_> = (0..SAMPLES)
            .map(|index| file.place((SCATTER * f64::from(index) + 0.5).fract()).into())
            .collect();
        let mut squares = Vec::new();
        for some in points.chunks((1 << 22) / parts) {
            let values = at_points(job, &set, parts, some, false, None).await?;
            squares.extend(
                values
                    .chunks_exact(2 * parts)
                    .map(|at_point| at_point.iter().map(|part| part * part).sum::<f32>()),
            );
        }
        let file = file.clone();
        let (shares, rods) =
            in_background(move || Ok((shares(squares, is_density), model::rods(&file, repeat)))).await?;
        Ok(Self {
            set,
            shows_density,
            repeat,
            voxels,
            bounds,
            rods,
            shares,
        })
    }

    pub(super) fn parts(&self) -> usize {
        parts(&self.set, self.shows_density)
    }

    /// The size of the orbital on the surface.
    pub fn magnitude(&self, level: Level) -> f64 {
        match level {
            Level::Value(value) if self.shows_density => value.sqrt(),
            Level::Value(value) => value,
            Level::Enclosing(per_cent) => {
                let inside = self
                    .shares
                    .partition_point(|&(_, share)| 100.0 * f64::from(share) < per_cent);
                // An orbital that is zero everywhere has no surface.
                f64::from(self.shares[inside.min(self.shares.len() - 1)].0).max(1e-15)
            }
        }
    }

    /// The level both ways: the value shown on the surface, and the per cent of the density within it.
    pub fn value_and_share(&self, level: Level) -> [f64; 2] {
        let magnitude = self.magnitude(level);
        let inside = &self.shares[..self.shares.partition_point(|&(size, _)| f64::from(size) >= magnitude)];
        let share = match level {
            Level::Enclosing(per_cent) => per_cent,
            Level::Value(_) => inside.last().map_or(0.0, |&(_, share)| 100.0 * f64::from(share)),
        };
        [
            if self.shows_density {
                magnitude * magnitude
            } else {
                magnitude
            },
            share,
        ]
    }
}

fn parts(set: &OrbitalSet, shows_density: bool) -> usize {
    if shows_density { set.phases.len() } else { 1 }
}

fn shares(mut squares: Vec<f32>, is_density: bool) -> Vec<(f32, f32)> {
    squares.sort_unstable_by(|a, b| b.total_cmp(a));
    let weight = |square: f32| f64::from(if is_density { square.sqrt() } else { square });
    let total = squares
        .iter()
        .map(|&square| weight(square))
        .sum::<f64>()
        .max(f64::MIN_POSITIVE);
    let running = squares.iter().scan(0.0, |sum, &square| {
        *sum += weight(square);
        Some((square.sqrt(), (*sum / total) as f32))
    });
    running.collect()
}

/// A blend lies between its two forms, so each voxel takes the larger of their bounds.
fn record_bounds(job: &mut Job, set: &OrbitalSet, parts: usize, voxels: UVec3) -> Result<Buffer> {
    let mut squares = vec![0.0_f32; voxels.element_product() as usize];
    for (index, (atom, &radius)) in set.file.atoms.iter().zip(&set.radii).enumerate() {
        let of_atom = set.sphere_bounds[index..].iter().step_by(set.radii.len()).take(parts);
        let square = of_atom.map(|bound| bound * bound).sum::<f64>() as f32;
        spheres::touched(&set.file, atom.position, radius, voxels)
            .for_each(|voxel| squares[voxel] = square.max(squares[voxel]));
    }
    let (bounds, [first, second, third]) = (job.gpu().upload(&squares)?, set.mesh.map(|cells| cells as u32));
    job.dispatch(
        set.dispatch("orbital/bounds.wgsl", false)
            .param("voxels", voxels.extend(0).to_array())
            .param("parts", parts as u32)
            .bind("bounds", &bounds)
            .cover([second * third, first], [64, 1])
            .work(3000 * (set.nodes() * parts) as u64),
    );
    Ok(bounds)
}
