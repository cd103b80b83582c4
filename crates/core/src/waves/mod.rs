//! Wavefunctions in host memory. Lengths are in bohr and energies in eV.

pub mod elements;
mod sample;

use std::f64::consts::TAU;

use glam::{DMat3, DVec3, IVec3};
use num_complex::Complex64;

use crate::{Error, Result};

pub const BOHR_IN_ANGSTROM: f64 = 0.529_177_210_903;

#[derive(Clone, Copy, Debug)]
pub struct Cell {
    /// The lattice vectors as columns, so that the matrix takes cell coordinates to Cartesian ones.
    pub lattice: DMat3,
    pub inverse: DMat3,
}

impl Cell {
    pub fn new([a, b, c]: [DVec3; 3]) -> Result<Self> {
        let (lattice, lengths) = (DMat3::from_cols(a, b, c), [a, b, c].map(DVec3::length));
        if lengths.iter().all(|length| (1e-2..1e5).contains(length))
            && lattice.determinant().abs() > 1e-4 * lengths.iter().product::<f64>()
        {
            return Ok(Self {
                lattice,
                inverse: lattice.inverse(),
            });
        }
        Err(Error::file("its lattice vectors do not span a cell. Export it again."))
    }

    pub fn rows(&self) -> [[f64; 3]; 3] {
        self.lattice.to_cols_array_2d()
    }

    pub fn wave_vector(&self, reduced: DVec3) -> DVec3 {
        TAU * (self.inverse.transpose() * reduced)
    }

    /// The distances between opposite faces.
    pub fn heights(&self) -> DVec3 {
        DVec3::from([0, 1, 2].map(|axis| self.inverse.row(axis).length_recip()))
    }
}

#[derive(Clone, Debug)]
pub struct Atom {
    pub element: String,
    pub position: DVec3,
}

pub struct Twist {
    pub k: DVec3,
    /// The energies by spin and band, with NaN where the file has none.
    pub energies: Vec<Vec<f64>>,
    /// Likewise, from 0 to 1.
    pub occupations: Vec<Vec<f64>>,
}

impl Twist {
    /// A twist of one spin, with nothing known of its bands.
    pub fn bare(k: DVec3, bands: usize) -> Self {
        Self {
            k,
            energies: vec![vec![f64::NAN; bands]],
            occupations: vec![vec![f64::NAN; bands]],
        }
    }
}

/// What a file's bands are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    Waves,
    /// Half of each real band's waves.
    HalfWaves,
    /// Plane waves, whose two spins are the components of one state.
    Spinors,
    /// Samples of orbitals.
    Cube,
    /// Samples of a density and its magnetisation, which are not to be squared.
    Densities,
}

/// ψ(r) = Σ c·exp(2πi (g + k)·u), at cell coordinates u.
pub type PlaneWaves = Vec<(IVec3, Complex64)>;

#[derive(Clone)]
pub enum Band {
    Waves(PlaneWaves),
    /// Real samples over the cell, the last axis fastest.
    Samples {
        size: [usize; 3],
        values: Vec<f64>,
    },
}

/// Takes a twist, a spin and a band.
pub type BandReader = Box<dyn Fn([usize; 3]) -> Result<Band> + Send + Sync>;

/// What a file says about its system. Bands are read when they are asked for.
pub struct Wavefunction {
    pub format: &'static str,
    pub cell: Cell,
    pub content: Content,
    /// Where the cell starts.
    pub corner: DVec3,
    /// The orbitals are zero outside the cell.
    pub is_boxed: bool,
    pub atoms: Vec<Atom>,
    /// The twists. There is at least one, with at least one spin.
    pub twists: Vec<Twist>,
    pub reader: BandReader,
    /// What had to be assumed in reading it.
    pub notes: Vec<String>,
}

impl Wavefunction {
    pub fn spins(&self) -> usize {
        self.twists[0].energies.len()
    }

    pub fn bands(&self) -> usize {
        self.twists[0].energies[0].len()
    }

    pub fn check_index(&self, [twist, spin, band]: [usize; 3]) -> Result<()> {
        let check = |name: &str, key, index: usize, count: usize| match count.checked_sub(1) {
            Some(last) if index <= last => Ok(()),
            last => Err(Error::input(format!(
                "there is no {name} {index}: the file has {count}. Give 0 to {}.",
                last.unwrap_or(0)
            ))
            .of_key(key)),
        };
        check("twist", "settings.twist", twist, self.twists.len())?;
        check("spin", "settings.spin", spin, self.spins())?;
        check("band", "settings.band", band, self.twists[twist].energies[spin].len())
    }

    pub fn band(&self, index: [usize; 3]) -> Result<Band> {
        self.check_index(index)?;
        let band = (self.reader)(index)?;
        if matches!(&band, Band::Waves(waves) if waves.is_empty() || waves.iter().any(|(_, c)| !c.is_finite())) {
            return Err(Error::file(format!(
                "band {} is empty or holds NaN. Export the file again.",
                index[2]
            )));
        }
        Ok(band)
    }

    pub fn is_sampled(&self) -> bool {
        matches!(self.content, Content::Cube | Content::Densities)
    }

    /// The point at these cell coordinates.
    pub fn place(&self, in_cells: DVec3) -> DVec3 {
        self.corner + self.cell.lattice * in_cells
    }

    /// A band's plane waves with their Cartesian vectors, less those that are zero.
    pub fn cartesian(&self, waves: &PlaneWaves, k: DVec3) -> Vec<(DVec3, Complex64)> {
        let kept = waves.iter().filter(|(_, c)| *c != Complex64::ZERO);
        kept.map(|&(g, c)| (self.cell.wave_vector(g.as_dvec3() + k), c))
            .collect()
    }
}

/// Every triple within `reach` of zero on each axis.
pub fn triples(reach: IVec3) -> impl Iterator<Item = IVec3> {
    // In WAVECAR's order: up from zero and then the negative ones, the first axis fastest.
    let axis = |reach: i32| (0..=reach).chain(-reach..0);
    axis(reach.z).flat_map(move |z| axis(reach.y).flat_map(move |y| axis(reach.x).map(move |x| IVec3::new(x, y, z))))
}

/// The sum of Cartesian waves at a point.
pub fn sum_at(waves: &[(DVec3, Complex64)], point: DVec3) -> Complex64 {
    waves.iter().map(|&(q, c)| c * Complex64::cis(q.dot(point))).sum()
}
