//! The plane-wave sum in f64, from files read afresh.

use std::f64::consts::TAU;
use std::path::Path;

use num_complex::Complex64;

type Vector = [f64; 3];

pub struct Waves {
    pub lattice: [Vector; 3],
    pub atoms: Vec<Vector>,
    terms: Vec<(Vector, Complex64)>,
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub fn combination(weights: Vector, rows: [Vector; 3]) -> Vector {
    [0, 1, 2].map(|axis| dot(weights, rows.map(|row| row[axis])))
}

fn wave_vector(lattice: [Vector; 3], g: Vector, k: Vector) -> Vector {
    let cross =
        |a: Vector, b: Vector| [0, 1, 2].map(|i| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]);
    let faces = [0, 1, 2].map(|i| cross(lattice[(i + 1) % 3], lattice[(i + 2) % 3]));
    combination(
        [0, 1, 2].map(|i| TAU * (g[i] + k[i]) / dot(lattice[0], faces[0])),
        faces,
    )
}

fn vectors(numbers: &[f64]) -> Vec<Vector> {
    numbers.as_chunks().0.to_vec()
}

impl Waves {
    pub fn read(path: &Path, twist: u32, band: u32) -> Self {
        if path.extension().is_some_and(|extension| extension == "h5") {
            Self::es_hdf(path, twist, band)
        } else {
            Self::wavecar(path, twist as usize, band as usize)
        }
    }

    /// The first four bands of the built-in crystal: Gaussian s and p functions on the two atoms of diamond.
    pub fn built_in(twist: usize, band: usize) -> Self {
        let lattice = [[0.0, 3.37, 3.37], [3.37, 0.0, 3.37], [3.37, 3.37, 0.0]];
        let (bond, k) = ([1.685; 3], [[0.0; 3], [0.0, 0.0, 0.5], [0.25, 0.25, 0.125]][twist]);
        let term = |q: Vector| {
            let radial = (-dot(q, q) / 1.6).exp() + 0.03 * (-dot(q, q) / 11.0).exp();
            let second_atom = Complex64::cis(-dot(q, bond));
            let p = |direction| -Complex64::I * dot(q, direction) * (1.0 - second_atom);
            (
                q,
                radial * [1.0 + second_atom, p([1.0; 3]), p([1.0, 1.0, -2.0]), p([1.0, -1.0, 0.0])][band],
            )
        };
        let indices =
            (0..19 * 19 * 19).map(|index| [index % 19, index / 19 % 19, index / 361].map(|part| f64::from(part - 9)));
        let inside = indices
            .map(|g| wave_vector(lattice, g, k))
            .filter(|&q| dot(q, q) < 100.0);
        let terms: Vec<_> = inside.map(term).collect();
        let norm = terms.iter().map(|(_, c)| c.norm_sqr()).sum::<f64>().sqrt();
        Self {
            lattice,
            atoms: vec![[0.0; 3], bond],
            terms: terms.into_iter().map(|(q, c)| (q, c / norm)).collect(),
        }
    }

    fn es_hdf(path: &Path, twist: u32, band: u32) -> Self {
        let file = hdf5_pure::File::open(path).unwrap();
        let read = |name: &str| file.dataset(name).unwrap().read_f64().unwrap();
        let (lattice, k) = (
            vectors(&read("supercell/primitive_vectors")).try_into().unwrap(),
            vectors(&read(&format!("electrons/kpoint_{twist}/reduced_k")))[0],
        );
        let coefficients = read(&format!("electrons/kpoint_{twist}/spin_0/state_{band}/psi_g"));
        let terms = vectors(&read("electrons/kpoint_0/gvectors"))
            .into_iter()
            .zip(coefficients.chunks(2))
            .map(|(g, c)| (wave_vector(lattice, g, k), Complex64::new(c[0], c[1])));
        Self {
            lattice,
            atoms: vectors(&read("atoms/positions")),
            terms: terms.collect(),
        }
    }

    /// Reads the standard layout in single precision, with a header of one record and atoms in cell coordinates.
    fn wavecar(path: &Path, twist: usize, band: usize) -> Self {
        const BOHR: f64 = 0.529_177_210_903;
        let bytes = std::fs::read(path).unwrap();
        let doubles: Vec<f64> = bytemuck::pod_collect_to_vec(&bytes);
        let record = doubles[0] as usize / 8;
        let lattice = <[Vector; 3]>::try_from(vectors(&doubles[record + 3..record + 12]))
            .unwrap()
            .map(|row| row.map(|length| length / BOHR));
        let header = record * (2 + twist * (doubles[record + 1] as usize + 1));
        let singles: Vec<f32> =
            bytemuck::pod_collect_to_vec(&doubles[header + record * (1 + band)..][..doubles[header] as usize]);
        let index = |place: i32| f64::from((place % 41 + 20) % 41 - 20);
        let all = (0..41 * 41 * 41).map(|i| {
            wave_vector(
                lattice,
                [index(i), index(i / 41), index(i / 41 / 41)],
                vectors(&doubles[header + 1..header + 4])[0],
            )
        });
        let inside = all.filter(|&q| dot(q, q) / BOHR / BOHR < 0.262_465_831 * doubles[record + 2]);
        let poscar = std::fs::read_to_string(path.with_file_name("POSCAR.Ga4")).unwrap();
        let positions: Vec<f64> = poscar
            .lines()
            .skip(8)
            .take(4)
            .flat_map(str::split_whitespace)
            .map(|word| word.parse().unwrap())
            .collect();
        Self {
            lattice,
            atoms: vectors(&positions)
                .into_iter()
                .map(|u| combination(u, lattice))
                .collect(),
            terms: inside
                .zip(singles.chunks(2))
                .map(|(q, c)| (q, Complex64::new(c[0].into(), c[1].into())))
                .collect(),
        }
    }

    /// The value, the gradient and the Laplacian.
    pub fn at(&self, point: Vector) -> [Complex64; 5] {
        self.terms.iter().fold([Complex64::ZERO; 5], |sums, &(q, c)| {
            let (term, i) = (c * Complex64::cis(dot(q, point)), Complex64::I);
            [
                sums[0] + term,
                sums[1] + i * q[0] * term,
                sums[2] + i * q[1] * term,
                sums[3] + i * q[2] * term,
                sums[4] - dot(q, q) * term,
            ]
        })
    }

    /// The value alone, which is much quicker.
    pub fn value_at(&self, point: Vector) -> Complex64 {
        self.terms.iter().map(|&(q, c)| c * Complex64::cis(dot(q, point))).sum()
    }
}
