//! Agreement of direction, and the share of an outline that is found, in f64.

use std::f64::consts::{PI, TAU};

use matchlight::{Image, Match};

pub struct Edges<'a> {
    pub scene: &'a Image,
    /// Offsets and normals.
    pub points: Vec<[f64; 4]>,
    pub weak: f64,
    pub either_polarity: bool,
}

impl Edges<'_> {
    /// Scharr's, and none outside the scene.
    fn gradient(&self, x: f64, y: f64) -> [f64; 2] {
        let [right, bottom] = [self.scene.width(), self.scene.height()].map(|side| f64::from(side - 1));
        if !(0.0..=right).contains(&x) || !(0.0..=bottom).contains(&y) {
            return [0.0; 2];
        }
        let at = |x: f64, y: f64| {
            self.scene
                .value(x.clamp(0.0, right) as u32, y.clamp(0.0, bottom) as u32, 0)
        };
        let taps = [(-1.0, 3.0 / 32.0), (0.0, 10.0 / 32.0), (1.0, 3.0 / 32.0)];
        [
            taps.iter()
                .map(|(step, weight)| weight * (at(x + 1.0, y + step) - at(x - 1.0, y + step)))
                .sum(),
            taps.iter()
                .map(|(step, weight)| weight * (at(x + step, y + 1.0) - at(x + step, y - 1.0)))
                .sum(),
        ]
    }

    fn gradient_between(&self, x: f64, y: f64) -> [f64; 2] {
        let corners =
            [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)].map(|(right, down)| (x.floor() + right, y.floor() + down));
        let share = |(column, row): (f64, f64)| (1.0 - (column - x).abs()) * (1.0 - (row - y).abs());
        [0, 1].map(|axis| {
            corners
                .iter()
                .map(|&corner| share(corner) * self.gradient(corner.0, corner.1)[axis])
                .sum()
        })
    }

    /// The agreement of an upright template of odd sides, with its normals rounded to 16 directions.
    pub fn agreement(&self, x: u32, y: u32) -> f64 {
        let step = if self.either_polarity { PI } else { TAU } / 16.0;
        let of_point = |&[u, v, across, down]: &[f64; 4]| {
            let [gx, gy] = self.gradient((f64::from(x) + u + 0.5).floor(), (f64::from(y) + v + 0.5).floor());
            let cosine = (gy.atan2(gx) - (down.atan2(across) / step).round() * step).cos();
            let weight = (gx.hypot(gy) / self.weak - 1.0).clamp(0.0, 1.0);
            if cosine > 0.0 || self.either_polarity {
                weight * cosine.powi(8)
            } else {
                0.0
            }
        };
        self.points.iter().map(of_point).sum::<f64>() / self.points.len() as f64
    }

    /// The share of the outline that is found within a pixel and 23 degrees.
    pub fn share_found(&self, found: &Match) -> f64 {
        let (sin, cos) = found.angle.to_radians().sin_cos();
        let turned = |u: f64, v: f64| [u * cos + v * sin, v * cos - u * sin];
        let is_found = |&&[u, v, across, down]: &&[f64; 4]| {
            let ([x, y], [nx, ny]) = (turned(u, v), turned(across, down));
            let gradient = |t: f64| self.gradient_between(found.center_x + x + t * nx, found.center_y + y + t * ny);
            let along = |t: f64| gradient(t)[0] * nx + gradient(t)[1] * ny;
            [-1.0, 0.0, 1.0].into_iter().any(|t| {
                let sense = if self.either_polarity { along(t).signum() } else { 1.0 };
                let [before, here, after] = [t - 1.0, t, t + 1.0].map(|t| sense * along(t));
                here >= before
                    && here > after
                    && here > self.weak.max(0.92 * gradient(t)[0].hypot(gradient(t)[1]))
                    && (t + 0.5 * (before - after) / (before + after - 2.0 * here)).abs() <= 1.0
            })
        };
        self.points.iter().filter(is_found).count() as f64 / self.points.len() as f64
    }
}
