//! Projects plane waves onto real harmonics about an atom.

use std::f64::consts::PI;

use glam::DVec3;
use num_complex::Complex64;
use rayon::prelude::*;

/// The core's polynomial in ρ² has this many terms. Their rows come before the spline's.
pub const CORE_TERMS: usize = 6;

/// The radial knots, which all atoms share.
#[derive(Clone, Copy, Default)]
pub struct Knots {
    pub step: f64,
    pub core_radius: f64,
    /// The number of knots, from knot −1 on.
    pub count: usize,
    pub lmax: usize,
}

impl Knots {
    pub fn new(largest_wave: f64, radius: f64, lmax: usize) -> Self {
        let step = (0.3 / largest_wave).min(0.02);
        Self {
            step,
            core_radius: (3.0 / largest_wave).min(0.2),
            count: (radius / step).ceil() as usize + 4,
            lmax,
        }
    }

    pub fn harmonics(self) -> usize {
        (self.lmax + 1).pow(2)
    }

    /// The harmonics of +m and −m make a pair.
    pub fn pairs_per_atom(self) -> usize {
        (CORE_TERMS + self.count) * (self.lmax + 1) * (self.lmax + 2) / 2
    }
}

/// One band about one atom.
pub struct Projection {
    knots: Knots,
    /// Rows of one number a harmonic: the core's terms, then the spline's coefficients.
    rows: Vec<Complex64>,
}

impl Projection {
    fn rows(&self) -> std::slice::ChunksExact<'_, Complex64> {
        self.rows.chunks_exact(self.knots.harmonics())
    }

    /// Each row as pairs, in the order in which `atomic.wgsl` builds its harmonics.
    pub fn paired(&self) -> impl Iterator<Item = Complex64> {
        let lmax = self.knots.lmax;
        self.rows().flat_map(move |row| {
            let orders = (0..=lmax).flat_map(move |m| (m..=lmax).map(move |l| (l * (l + 1), m)));
            orders.flat_map(|(middle, m)| [row[middle + m], if m == 0 { Complex64::ZERO } else { row[middle - m] }])
        })
    }

    /// The distance of the last knot within `most`, and the value there in this direction.
    pub fn at_knot_within(&self, most: f64, unit: DVec3) -> (f64, Complex64) {
        let (knot, harmonics) = ((most / self.knots.step) as usize, harmonics(unit, self.knots.lmax));
        let along = |row: &[Complex64]| {
            row.iter()
                .zip(&harmonics)
                .map(|(radial, y)| radial * y)
                .sum::<Complex64>()
        };
        let near = self.rows().skip(CORE_TERMS + knot).zip([1.0, 4.0, 1.0]);
        (
            knot as f64 * self.knots.step,
            near.map(|(row, weight)| along(row) * weight / 6.0).sum(),
        )
    }

    /// No value within the sphere is larger. The harmonics of one l have a fixed sum of squares in any direction.
    pub fn bound(&self) -> f64 {
        let of_order = |row: &[Complex64], l: usize| {
            let squares: f64 = row[l * l..(l + 1).pow(2)].iter().map(Complex64::norm_sqr).sum();
            (squares * (2 * l + 1) as f64 / (4.0 * PI)).sqrt()
        };
        let of_row = |row| (0..=self.knots.lmax).map(|l| of_order(row, l)).sum();
        self.rows().skip(CORE_TERMS).map(of_row).fold(0.0, f64::max)
    }
}

/// The real harmonics of a unit vector, at l(l + 1) + m. Of the zero vector, only the first is not zero.
fn harmonics(unit: DVec3, lmax: usize) -> Vec<f64> {
    let mut all = vec![0.0; (lmax + 1).pow(2)];
    let mut sectoral = Complex64::from((4.0 * PI).sqrt().recip());
    for m in 0..=lmax {
        if m > 0 {
            sectoral *= Complex64::new(unit.x, unit.y) * f64::sqrt(if m == 1 { 3.0 } else { 1.0 + 0.5 / m as f64 });
        }
        let (mut here, mut below) = (sectoral, Complex64::ZERO);
        for l in m..=lmax {
            all[l * (l + 1) - m] = here.im;
            all[l * (l + 1) + m] = here.re;
            let gain = ((4 * (l + 1).pow(2) - 1) as f64 / ((l + 1).pow(2) - m * m) as f64).sqrt();
            (here, below) = (gain * (unit.z * here - unit.length_squared() * below), here / gain);
        }
    }
    all
}

/// The terms of the series of the spherical Bessel function of order `l`.
fn bessel_terms(l: usize, x: f64) -> impl Iterator<Item = f64> {
    let first = (1..=l).fold(1.0, |term, k| term * x / (2 * k + 1) as f64);
    (1..64).scan(first, move |term, n| {
        Some(std::mem::replace(
            term,
            *term * -x * x / (2 * n * (2 * (l + n) + 1)) as f64,
        ))
    })
}

fn bessels(x: f64, lmax: usize) -> [f64; 10] {
    let mut all = [0.0; 10];
    for l in 0..=lmax {
        all[l] = match l {
            // The upward recurrence is unstable below the order.
            _ if x.abs() <= l as f64 + 0.5 => bessel_terms(l, x).take_while(|term| term.abs() > 1e-20).sum(),
            0 => x.sin() / x,
            1 => (all[0] - x.cos()) / x,
            _ => (2 * l - 1) as f64 / x * all[l - 1] - all[l - 2],
        };
    }
    all
}

/// `waves` are sorted by length.
pub fn project(waves: &[(DVec3, Complex64)], centre: DVec3, knots: Knots) -> Projection {
    let order = |lm: usize| lm.isqrt();
    let shell = |waves: &[(DVec3, Complex64)]| {
        let mut sums = vec![Complex64::ZERO; knots.harmonics()];
        for &(q, c) in waves {
            let c = 4.0 * PI * c * Complex64::cis(q.dot(centre));
            sums.iter_mut()
                .zip(harmonics(q.normalize_or_zero(), knots.lmax))
                .for_each(|(sum, y)| *sum += c * y);
        }
        (waves[0].0.length(), sums)
    };
    let shells: Vec<_> = waves
        .par_chunk_by(|a, b| b.0.length() - a.0.length() < 1e-10)
        .map(shell)
        .collect();
    let row = |weights: &(dyn Fn(f64) -> [f64; 10] + Sync)| {
        let mut row = vec![Complex64::ZERO; knots.harmonics()];
        for (length, sums) in &shells {
            let weights = weights(*length);
            row.iter_mut()
                .zip(sums)
                .enumerate()
                .for_each(|(lm, (total, sum))| *total += sum * weights[order(lm)]);
        }
        row.into_iter()
            .enumerate()
            .map(|(lm, total)| total * Complex64::I.powu(order(lm) as u32))
            .collect::<Vec<_>>()
    };
    let core =
        (0..CORE_TERMS).flat_map(|n| row(&|q| std::array::from_fn(|l| bessel_terms(l, q).nth(n).unwrap_or(0.0))));
    let values: Vec<_> = (0..knots.count + 2)
        .into_par_iter()
        .map(|knot| row(&|q| bessels(q * (knot as f64 - 2.0) * knots.step, knots.lmax)))
        .collect();
    let spline = values
        .windows(3)
        .flat_map(|near| (0..knots.harmonics()).map(|lm| (8.0 * near[1][lm] - near[0][lm] - near[2][lm]) / 6.0));
    Projection {
        knots,
        rows: core.chain(spline).collect(),
    }
}
