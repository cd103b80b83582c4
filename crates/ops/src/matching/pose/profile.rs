//! What the search knows of a template, whatever scores it.

use glam::Vec2;

use super::pruning::Pruning;
use super::symmetries::Symmetries;

#[derive(Default)]
pub struct Profile {
    /// The distance from the centre to the farthest point that counts, in pixels.
    pub radius: f32,
    /// The most template pixels that a cell of the grid may span. Zero if there is nothing to find.
    pub reduction: f32,
    /// For each of the template's levels, the share of its score that a copy keeps when it lies worst on the grid.
    pub kept_on_grid: Vec<f32>,
    pub symmetries: Symmetries,
}

impl Profile {
    /// The coarsest level of the scene that shows the template at this scale.
    pub fn coarse_level(&self, scale: f32) -> usize {
        (1.001 * self.reduction * scale).log2() as usize
    }

    /// The template's level whose blur is nearest that of the scene's `level`. The shaders choose alike.
    pub fn own_level(&self, level: usize, scale: f32) -> usize {
        ((level as f32 - scale.log2()).round() as usize).min(self.kept_on_grid.len() - 1)
    }
}

/// Where an offset lands when a copy lies halfway between the grid's places, angles and scales, in each of two ways.
pub fn worst_misfits(radius: f32, level: usize, [turns, grows]: [bool; 2]) -> [impl Fn(Vec2) -> Vec2; 2] {
    let cell = (1 << level) as f32;
    let half_step = 0.5 * Pruning::USUAL.rim_step_on(level) * cell / radius;
    let twist = Vec2::new(1.0 + half_step * f32::from(grows), half_step * f32::from(turns));
    [0.5, -0.5].map(|down| move |offset: Vec2| twist.rotate(offset) + cell * Vec2::new(0.5, down))
}
