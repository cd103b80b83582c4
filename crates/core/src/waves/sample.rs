//! A model of diamond: Bloch sums of Gaussian s and p functions on its two atoms. It has no energies.

use glam::{DMat3, DVec3, IVec3};
use num_complex::Complex64;

use super::{Atom, Band, Cell, Content, Twist, Wavefunction, triples};

const CUBE_SIDE: f64 = 6.74;
const CUTOFF: f64 = 10.0;
/// Each band's p direction (none for s), and the sign on the second atom.
const BANDS: [(Option<DVec3>, f64); 8] = [
    (None, 1.0),
    (Some(ALONG_BOND), -1.0),
    (Some(ACROSS_BOND), -1.0),
    (Some(SIDEWAYS), -1.0),
    (Some(ALONG_BOND), 1.0),
    (Some(ACROSS_BOND), 1.0),
    (Some(SIDEWAYS), 1.0),
    (None, -1.0),
];
const OCCUPATIONS: [f64; 8] = [1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0];
const ALONG_BOND: DVec3 = DVec3::ONE;
const ACROSS_BOND: DVec3 = DVec3::new(1.0, 1.0, -2.0);
const SIDEWAYS: DVec3 = DVec3::new(1.0, -1.0, 0.0);
/// One periodic, one that changes sign across the cell, and one complex.
const TWISTS: [DVec3; 3] = [DVec3::ZERO, DVec3::new(0.0, 0.0, 0.5), DVec3::new(0.25, 0.25, 0.125)];

impl Wavefunction {
    pub fn sample() -> Self {
        let lattice = DMat3::from_cols(
            DVec3::new(0.0, 1.0, 1.0),
            DVec3::new(1.0, 0.0, 1.0),
            DVec3::new(1.0, 1.0, 0.0),
        ) * (CUBE_SIDE / 2.0);
        let (cell, bond) = (
            Cell {
                lattice,
                inverse: lattice.inverse(),
            },
            DVec3::splat(CUBE_SIDE / 4.0),
        );
        let reader = move |[twist, _, band]: [usize; 3]| {
            let (direction, sign) = BANDS[band];
            let inside = triples(IVec3::splat(9))
                .map(|g| (g, cell.wave_vector(g.as_dvec3() + TWISTS[twist])))
                .filter(|(_, q)| q.length() < CUTOFF);
            let mut waves: Vec<_> = inside
                .map(|(g, q)| {
                    let radial = (-q.length_squared() / 1.6).exp() + 0.03 * (-q.length_squared() / 11.0).exp();
                    let angular = direction.map_or(Complex64::ONE, |direction| -Complex64::I * q.dot(direction));
                    (g, radial * angular * (1.0 + sign * Complex64::cis(-q.dot(bond))))
                })
                .collect();
            let norm = waves.iter().map(|(_, c)| c.norm_sqr()).sum::<f64>().sqrt();
            for (_, c) in &mut waves {
                *c /= norm;
            }
            Ok(Band::Waves(waves))
        };
        Self {
            format: "built-in model of diamond",
            cell,
            content: Content::Waves,
            corner: DVec3::ZERO,
            is_boxed: false,
            atoms: [DVec3::ZERO, bond]
                .map(|position| Atom {
                    element: "C".into(),
                    position,
                })
                .into(),
            twists: TWISTS
                .map(|k| Twist {
                    occupations: vec![OCCUPATIONS.into()],
                    ..Twist::bare(k, BANDS.len())
                })
                .into(),
            reader: Box::new(reader),
            notes: Vec::new(),
        }
    }
}
