//! The sub-pixel position of a match.
//!
//! At the best shift, what is left of the window after fitting brightness and contrast has no part along the
//! template's slopes: the Gauss-Newton condition. It is linear in the scene, so its values at the 5×5 whole shifts
//! give it at every shift under cubic interpolation, and Newton's steps need no further pass over the pixels.

use glam::{DVec2, DVec3, DVec4, Vec3Swizzles, Vec4, Vec4Swizzles};

const SHIFTS: usize = 25;
const TEMPLATE: usize = 25;
const ONES: usize = 26;
const STEPS: usize = 8;

/// Sums of the basis (1, T, ∂T/∂x, ∂T/∂y) with each shifted window, with the template, and with ones.
#[derive(Clone, Default)]
pub struct ShiftSums([DVec4; 27]);

impl ShiftSums {
    /// Adds a tile whose scene and template pivots lie `gaps` above these sums' own.
    pub fn add(&mut self, tile: &[[f32; 4]], gaps: [f64; 2]) {
        // T moves with its pivot, and so do its sums with anything.
        let moved = |sums: [f32; 4]| {
            let sums = Vec4::from(sums).as_dvec4();
            sums.with_y(sums.y + gaps[1] * sums.x)
        };
        let ones = moved(tile[ONES]);
        for (total, &sums) in self.0[..SHIFTS].iter_mut().zip(tile) {
            *total += moved(sums) + gaps[0] * ones;
        }
        self.0[TEMPLATE] += moved(tile[TEMPLATE]) + gaps[1] * ones;
        self.0[ONES] += ones;
    }

    /// Adds the sums with T and its slopes, after taking out the mean.
    fn add_centred_to(&self, totals: &mut [DVec3; ONES]) {
        let ones = self.0[ONES];
        if ones.x > 0.0 {
            let means = ones.yzw() / ones.x;
            for (total, sums) in totals.iter_mut().zip(&self.0) {
                *total += sums.yzw() - means * sums.x;
            }
        }
    }
}

/// Catmull-Rom weights of the samples at −2 to 2 for the position `at`, and their derivatives.
fn cubic_weights(at: f64) -> [[f64; 2]; 5] {
    [-2.0, -1.0, 0.0, 1.0, 2.0].map(|sample: f64| {
        let (t, sign) = ((at - sample).abs(), (at - sample).signum());
        match t {
            ..1.0 => [(1.5 * t - 2.5) * t * t + 1.0, sign * (4.5 * t - 5.0) * t],
            ..2.0 => [
                ((2.5 - 0.5 * t) * t - 4.0) * t + 2.0,
                sign * ((5.0 - 1.5 * t) * t - 4.0),
            ],
            _ => [0.0; 2],
        }
    })
}

/// The best shift, or none at all if there is no clear one within a pixel.
pub fn solve<'a>(channels: impl Iterator<Item = &'a ShiftSums>) -> [f64; 2] {
    let mut totals = [DVec3::ZERO; ONES];
    for sums in channels {
        sums.add_centred_to(&mut totals);
    }
    let along_template = totals[TEMPLATE].yz() / totals[TEMPLATE].x;
    let residuals: [DVec2; SHIFTS] = std::array::from_fn(|index| totals[index].yz() - along_template * totals[index].x);
    let mut shift = [0.0; 2];
    for _ in 0..STEPS {
        let [across, down] = shift.map(cubic_weights);
        let [mut value, mut by_x, mut by_y] = [DVec2::ZERO; 3];
        for (row, [weight, slope]) in residuals.chunks_exact(5).zip(down) {
            let sum = |order: usize| {
                row.iter()
                    .zip(&across)
                    .map(|(residual, weights)| residual * weights[order])
                    .sum::<DVec2>()
            };
            value += weight * sum(0);
            by_x += weight * sum(1);
            by_y += slope * sum(0);
        }
        let dot = DVec2::dot;
        // Damping leaves the position alone along an edge, where nothing fixes it.
        let damping = 1e-6 * (dot(by_x, by_x) + dot(by_y, by_y));
        let (xx, xy, yy) = (dot(by_x, by_x) + damping, dot(by_x, by_y), dot(by_y, by_y) + damping);
        let (along_x, along_y, determinant) = (dot(by_x, value), dot(by_y, value), xx * yy - xy * xy);
        let step = [
            (yy * along_x - xy * along_y) / determinant,
            (xx * along_y - xy * along_x) / determinant,
        ];
        shift = [0, 1].map(|axis| (shift[axis] - step[axis]).clamp(-1.0, 1.0));
        if step[0].hypot(step[1]) < 1e-5 {
            break;
        }
    }
    if shift.iter().all(|part| part.abs() < 1.0) {
        shift
    } else {
        [0.0; 2]
    }
}
