//! What has been learned of one kind of object, in the form that a recipe keeps.

use base64::prelude::{BASE64_STANDARD, Engine};
use matchlight_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::features::Scaling;
use super::patch::{Cell, Patch, SIDE};

/// An object is this many cells across.
pub const CELLS_ACROSS: f64 = 8.0;

/// The first filter's response, plus the length of the other two's, is the best over all angles.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Filters(pub [Patch; 3]);

impl Filters {
    pub fn score(&self, patch: &Patch) -> f32 {
        self.0[0].dot(patch) + self.0[1].dot(patch).hypot(self.0[2].dot(patch))
    }

    #[must_use]
    pub fn times(self, factor: f32) -> Self {
        Self(self.0.map(|filter| filter.times(factor)))
    }
}

impl From<Filters> for String {
    fn from(filters: Filters) -> Self {
        let weights = filters.0.iter().flat_map(|filter| filter.0.as_flattened());
        BASE64_STANDARD.encode(weights.flat_map(|weight| weight.to_le_bytes()).collect::<Vec<_>>())
    }
}

impl TryFrom<String> for Filters {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let bytes = BASE64_STANDARD.decode(text).unwrap_or_default();
        let weights: Vec<_> = bytes
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| f32::from_le_bytes(bytes))
            .collect();
        if bytes.len() != 3 * SIDE * SIDE * size_of::<Cell>() || !weights.iter().all(|weight| weight.is_finite()) {
            return Err("the model's weights are damaged. Delete the model, and it is learned again.");
        }
        let cells: &[Cell] = weights.as_chunks().0;
        Ok(Self(std::array::from_fn(|index| {
            Patch(cells[index * SIDE * SIDE..][..SIDE * SIDE].to_vec())
        })))
    }
}

/// A learned detector. It scores 0.5 at its own threshold, and 1 for a typical object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    /// The size of the box that each object gets.
    pub(super) size: [u32; 2],
    pub(super) bias: f32,
    pub(super) scaling: Scaling,
    pub(super) weights: Filters,
}

/// The side of a cell, in pixels, for objects with this box.
pub fn cell_for([width, height]: [u32; 2]) -> f64 {
    ((f64::from(width) * f64::from(height)).sqrt() / CELLS_ACROSS).max(1.0)
}

impl Model {
    /// Checks a model that comes from a file.
    pub fn check(&self) -> Result<()> {
        let Scaling {
            softness,
            offsets,
            gains,
            ..
        } = self.scaling;
        let is_finite = offsets
            .iter()
            .chain(&gains)
            .chain([&softness, &self.bias])
            .all(|number| number.is_finite());
        if is_finite && self.size.iter().all(|side| (1..=32_768).contains(side)) {
            return Ok(());
        }
        Err(Error::file("the model is damaged. Delete it, and it is learned again."))
    }
}
