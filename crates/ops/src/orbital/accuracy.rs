//! Estimates how far the two forms lie from the plane-wave sum, at the points where they lie furthest.

use std::f64::consts::TAU;

use glam::DVec3;
use matchlight_core::waves::{PlaneWaves, sum_at};
use num_complex::Complex64;
use rayon::prelude::*;
use rustfft::FftDirection;

use super::radial::Projection;
use super::{spheres, spline};

const DIRECTIONS: u32 = 24;

/// The spline's largest error at the middles of all mesh cells, but for those that `is_replaced`.
///
/// Interpolation scales each wave there by a known factor, so one transform gives them all.
pub fn of_spline(waves: &PlaneWaves, mesh: [usize; 3], shift: DVec3, is_replaced: impl Fn(DVec3) -> bool) -> f64 {
    let cells = DVec3::from(mesh.map(|side| side as f64));
    let kept = |angle: f64| (23.0 * (angle / 2.0).cos() + (1.5 * angle).cos()) / (8.0 * (2.0 + angle.cos()));
    let mut spectrum = vec![Complex64::ZERO; mesh.iter().product()];
    for (g, c) in waves {
        let angles = TAU * (g.as_dvec3() + shift) / cells;
        let lost = 1.0 - angles.map(kept).element_product();
        spectrum[spline::index(mesh, g.as_dvec3())] += c * Complex64::from_polar(lost, angles.element_sum() / 2.0);
    }
    let mut largest = 0.0;
    for (index, error) in spline::transform(spectrum, mesh, FftDirection::Inverse)
        .iter()
        .enumerate()
    {
        let middle =
            || [index / mesh[2] / mesh[1], index / mesh[2] % mesh[1], index % mesh[2]].map(|at| at as f64 + 0.5);
        if error.norm_sqr() > largest && !is_replaced(DVec3::from(middle()) / cells) {
            largest = error.norm_sqr();
        }
    }
    largest.sqrt()
}

/// What the missing harmonics cost, all round a sphere where it still has nine tenths of the blend.
pub fn of_sphere(waves: &[(DVec3, Complex64)], projection: &Projection, centre: DVec3, radius: f64) -> f64 {
    let error = |index: u32| {
        // A spiral by the golden angle covers the sphere evenly.
        let height = 1.0 - f64::from(2 * index + 1) / f64::from(DIRECTIONS);
        let unit =
            (glam::DVec2::from_angle(2.399_963 * f64::from(index)) * (1.0 - height * height).sqrt()).extend(height);
        let (distance, value) = projection.at_knot_within(radius - 0.75 * spheres::shell(radius), unit);
        (value - sum_at(waves, centre + unit * distance)).norm()
    };
    (0..DIRECTIONS).into_par_iter().map(error).reduce(|| 0.0, f64::max)
}
