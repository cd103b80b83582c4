//! Judges a fit by what the same features give at every other shift.
//!
//! Among a few cells, one always fits another. Then each other pair of cells gives a peak of the cross-correlation that
//! is just as high. A true fit leaves no such rivals, except those of a picture that resembles itself, as a lattice does.

use glam::{DVec2, Vec2};
use num_complex::Complex32;
use rustfft::{FftDirection, FftPlanner};

use super::slopes::Slopes;
use crate::warp::Transform;

/// A larger picture is wrapped round, which keeps the true peak.
const LONGEST_SIDE: usize = 1024;
/// Peaks within this share of the picture's side are one, since cells that crawl spread it.
const SAME_PEAK: f64 = 0.025;

#[derive(Clone, Copy, Debug)]
pub struct Rivals {
    /// The highest other peak, as a share of the fit's.
    pub highest: f32,
    /// The number of rivals for each pixel of shift.
    pub density: f64,
    /// The move of the reference that leads to a clearly higher peak than the fit's, if there is one.
    pub better: Option<DVec2>,
}

/// Values that repeat beyond their edges.
struct Torus {
    size: [usize; 2],
    values: Vec<Complex32>,
}

impl Torus {
    /// The picture's features, each moved by `transform` and shared among the four nearest places.
    fn of(slopes: &Slopes, transform: Transform, size: [usize; 2]) -> Self {
        let (turn, mut values) = (
            transform.turn.normalize().as_vec2(),
            vec![Complex32::ZERO; size[0] * size[1]],
        );
        for (at, slope) in slopes.features().filter(|(_, slope)| *slope != Vec2::ZERO) {
            let (place, slope) = (transform.apply(at), turn.rotate(slope));
            let (corner, part) = (place.floor(), (place - place.floor()).as_vec2());
            let [columns, rows] = [0, 1].map(|axis| {
                let first = (corner[axis] as i32).rem_euclid(size[axis] as i32) as usize;
                let second = if first + 1 == size[axis] { 0 } else { first + 1 };
                [(first, 1.0 - part[axis]), (second, part[axis])]
            });
            for (y, down) in rows {
                for (x, across) in columns {
                    values[y * size[0] + x] += Complex32::new(slope.x, slope.y) * (across * down);
                }
            }
        }
        Self { size, values }
    }

    /// The result is transposed, so a transform and its inverse restore the layout.
    fn transformed(mut self, planner: &mut FftPlanner<f32>, direction: FftDirection) -> Self {
        let [width, height] = self.size;
        planner.plan_fft(width, direction).process(&mut self.values);
        let columns = (0..width).flat_map(|x| self.values[x..].iter().step_by(width).copied());
        let mut values: Vec<_> = columns.collect();
        planner.plan_fft(height, direction).process(&mut values);
        Self {
            size: [height, width],
            values,
        }
    }

    /// The shortest shift that an index stands for.
    fn shift(&self, index: usize) -> DVec2 {
        let signed = |at: usize, side: usize| at as f64 - if 2 * at > side { side as f64 } else { 0.0 };
        let [width, height] = self.size;
        DVec2::new(signed(index % width, width), signed(index / width, height))
    }

    fn is_peak(&self, index: usize) -> bool {
        let [width, height] = self.size;
        let around = |at: usize, side: usize| [side - 1, 0, 1].map(|step| (at + step) % side);
        let (columns, rows) = (around(index % width, width), around(index / width, height));
        let is_lower = |x: usize, y: usize| self.values[y * width + x].re <= self.values[index].re;
        rows.iter().all(|&y| columns.iter().all(|&x| is_lower(x, y)))
    }
}

/// `transform` takes a place of the reference to the picture. A rival has `share` of the fit's height.
pub fn rivals(reference: &Slopes, picture: &Slopes, transform: Transform, share: f32) -> Rivals {
    let (size, mut planner) = (reference.size.map(|side| side.min(LONGEST_SIDE)), FftPlanner::new());
    let [wanted, seen] = [(reference, Transform::IDENTITY), (picture, transform.inverse())]
        .map(|(slopes, transform)| Torus::of(slopes, transform, size).transformed(&mut planner, FftDirection::Forward));
    let [cross, own] = [&seen, &wanted].map(|other| {
        let products = wanted.values.iter().zip(&other.values).map(|(a, b)| a.conj() * b);
        let spectrum = Torus {
            size: wanted.size,
            values: products.collect(),
        };
        spectrum.transformed(&mut planner, FftDirection::Inverse)
    });
    let (height, near) = (cross.values[0].re, (SAME_PEAK * size[0].max(size[1]) as f64).max(3.0));
    let elsewhere = || (0..cross.values.len()).filter(|&index| cross.shift(index).length_squared() > near * near);
    // Noise raises the reference's own peak, so the two are scaled to each other away from it.
    let (mut shared, mut total) = (0.0, f64::MIN_POSITIVE);
    for index in elsewhere() {
        let expected = f64::from(own.values[index].re);
        shared += expected * f64::from(cross.values[index].re);
        total += expected * expected;
    }
    let scale = (shared / total).max(0.0) as f32;
    let (mut highest, mut count, mut best) = (0.0_f32, 0, 0);
    for index in elsewhere() {
        let value = cross.values[index].re;
        let unexplained = (value - scale * own.values[index].re.max(0.0)) / height.max(f32::MIN_POSITIVE);
        if (unexplained > highest.min(share) || value > cross.values[best].re) && cross.is_peak(index) {
            highest = highest.max(unexplained);
            count += usize::from(unexplained >= share);
            if value > cross.values[best].re {
                best = index;
            }
        }
    }
    Rivals {
        highest,
        density: count as f64 / cross.values.len() as f64,
        better: (best > 0 && cross.values[best].re > 1.05 * height).then(|| cross.shift(best)),
    }
}
