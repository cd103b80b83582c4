//! Where a slice lies.

use std::fmt;
use std::str::FromStr;

use glam::{DVec2, DVec3, IVec3};
use matchlight_core::choice::serde_as_text;
use matchlight_core::waves::Wavefunction;
use matchlight_core::{Error, Result};

use super::Slice;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Plane {
    /// The first pixel's centre, and from there to the last column's and the last row's.
    Edges([[f64; 3]; 3]),
    /// A lattice plane through the first atom of a crystal, or the middle of a box.
    Miller([i32; 3]),
    Atoms([u32; 3]),
}

impl Default for Plane {
    fn default() -> Self {
        Self::Miller([1, -1, 0])
    }
}

fn triple<T: FromStr>(text: &str) -> Option<[T; 3]> {
    text.split(',')
        .map(|part| part.trim().parse().ok())
        .collect::<Option<Vec<_>>>()?
        .try_into()
        .ok()
}

impl FromStr for Plane {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let plane = match text.split_once('=') {
            Some(("miller", indices)) => triple(indices).map(Self::Miller),
            Some(("atoms", indices)) => triple(indices).map(Self::Atoms),
            _ => text
                .split(':')
                .map(triple)
                .collect::<Option<Vec<_>>>()
                .and_then(|parts| parts.try_into().ok())
                .map(Self::Edges),
        };
        plane.ok_or_else(|| {
            Error::input(format!(
                "`{text}` is not a plane. Write 0,0,0:6,0,0:0,6,0 or miller=1,1,0 or atoms=0,1,2."
            ))
        })
    }
}

impl fmt::Display for Plane {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Edges(parts) => f.write_str(&parts.map(|[x, y, z]| format!("{x},{y},{z}")).join(":")),
            Self::Miller([h, k, l]) => write!(f, "miller={h},{k},{l}"),
            Self::Atoms([a, b, c]) => write!(f, "atoms={a},{b},{c}"),
        }
    }
}

serde_as_text!(Plane);

/// Pixel (x, y) lies at `origin + x × across + y × down`.
#[derive(Clone, Copy, PartialEq)]
pub struct Raster {
    pub origin: DVec3,
    pub across: DVec3,
    pub down: DVec3,
    pub normal: DVec3,
}

impl Raster {
    pub fn place(&self, pixel: DVec2) -> DVec3 {
        self.origin + self.across * pixel.x + self.down * pixel.y
    }

    pub fn new(file: &Wavefunction, slice: &Slice) -> Result<Self> {
        let [columns, rows] = slice.size.map(|side| f64::from(side.max(2) - 1));
        let edges = [0, 1, 2].map(|axis| file.cell.lattice.col(axis));
        let middle = file.place(DVec3::splat(0.5));
        let side = edges.iter().map(|edge| edge.length()).fold(0.0, f64::max) * if file.is_boxed { 1.0 } else { 2.5 };
        let centred = |through: DVec3, normal: DVec3, along: DVec3| {
            let (normal, step) = (normal.normalize(), side / columns.max(rows));
            let across = along.reject_from_normalized(normal).normalize() * step;
            let (centre, down) = (
                through + (middle - through).reject_from_normalized(normal),
                across.cross(normal),
            );
            [centre - (across * columns + down * rows) / 2.0, across, down]
        };
        let [origin, across, down] = match slice.plane {
            Plane::Edges([origin, u, v]) => [origin.into(), DVec3::from(u) / columns, DVec3::from(v) / rows],
            Plane::Miller(indices) => {
                let normal = file.cell.wave_vector(IVec3::from(indices).as_dvec3());
                let flattest = edges
                    .into_iter()
                    .min_by(|a, b| a.dot(normal).abs().total_cmp(&b.dot(normal).abs()));
                let through = match file.atoms.first() {
                    Some(atom) if !file.is_boxed => atom.position,
                    _ => middle,
                };
                centred(through, normal, flattest.unwrap_or_default())
            }
            Plane::Atoms(indices) => {
                let [Some(a), Some(b), Some(c)] =
                    indices.map(|index| file.atoms.get(index as usize).map(|atom| atom.position))
                else {
                    return Err(Error::input(format!(
                        "{} names an atom that is not there. The file has {}, counted from 0.",
                        slice.plane,
                        file.atoms.len()
                    )));
                };
                let normal = Some((b - a).cross(c - a)).filter(|normal| normal.length() > 1e-6);
                centred(a, normal.unwrap_or_default(), b - a)
            }
        };
        match down
            .cross(across)
            .try_normalize()
            .map(|normal| (origin + normal * slice.offset, normal))
        {
            Some((origin, normal)) if origin.is_finite() => Ok(Self {
                origin,
                across,
                down,
                normal,
            }),
            _ => Err(Error::input(format!(
                "{} does not span a plane. Give two different directions, indices that are not all 0, or three atoms that are not in line.",
                slice.plane
            ))),
        }
    }
}
