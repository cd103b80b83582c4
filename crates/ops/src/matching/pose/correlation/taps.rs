//! The template at one pose, on the cells of a grid's plane. `taps.wgsl` does the same on a GPU.

use glam::Vec2;

use super::model::Model;
use crate::matching::pose::levels::Level;
use crate::matching::pose::{Entry, Grid};

/// An exhaustive search of a larger template samples it evenly.
const MAX_TAPS: usize = 32_768;

pub struct Tap {
    /// The offset from the centre's place in the plane.
    pub offset: i32,
    pub weight: f32,
}

/// No pose of the grid has more.
pub fn most_taps(grid: &Grid) -> usize {
    (4 * (grid.reach as usize).pow(2)).min(2 * MAX_TAPS)
}

/// The cells that a pose may cover: every `stride`th, up to `reach` from the centre.
pub struct Lattice<'a> {
    /// The level of the template, with about the plane's blur.
    pub level: &'a Level,
    /// The rotation and scale from the plane's cells to the template's pixels.
    pub turn: Vec2,
    pub reach: i32,
    pub stride: usize,
}

impl<'a> Lattice<'a> {
    pub fn of(grid: &Grid, model: &'a Model, entry: Entry) -> Self {
        let cell = (1 << grid.level) as f32 / entry.scale;
        let reach = (model.profile.radius / cell).ceil() as i32;
        Self {
            level: &model.levels[model.profile.own_level(grid.level, entry.scale)],
            turn: Vec2::from_angle(entry.angle) * cell,
            reach,
            stride: ((2 * reach as usize).pow(2) / (2 * MAX_TAPS)).isqrt() + 1,
        }
    }

    pub fn side(&self) -> usize {
        2 * self.reach as usize / self.stride + 1
    }

    /// About how many of the lattice's cells are covered.
    pub fn covered(&self) -> f32 {
        self.level.kept_cells() as f32 * (self.level.step / self.stride as f32).powi(2) / self.turn.length_squared()
    }
}

/// The weights have no mean and a norm of one.
pub fn taps(grid: &Grid, model: &Model, entry: Entry, pitch: u32) -> Vec<Tap> {
    let Lattice {
        level,
        turn,
        reach,
        stride,
    } = Lattice::of(grid, model, entry);
    let mut taps = Vec::new();
    for dy in (-reach..=reach).step_by(stride) {
        for dx in (-reach..=reach).step_by(stride) {
            let value = level.at(turn.rotate(Vec2::new(dx as f32, dy as f32) - grid.phase));
            taps.extend(value.map(|weight| Tap {
                offset: dy * pitch as i32 + dx,
                weight,
            }));
        }
    }
    let mean = taps.iter().map(|tap| tap.weight).sum::<f32>() / taps.len() as f32;
    let norm = taps
        .iter()
        .map(|tap| (tap.weight - mean).powi(2))
        .sum::<f32>()
        .sqrt()
        .max(1e-30);
    for tap in &mut taps {
        tap.weight = (tap.weight - mean) / norm;
    }
    taps
}
