//! What has been learned of one kind of object, in the form that a recipe keeps.

use base64::prelude::{BASE64_STANDARD, Engine};
use matchlight_core::pixels::PixelSize;
use matchlight_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::features::Scaling;
use super::patch::{Cell, Patch, SIDE};
use crate::matching::Extent;

/// An object is this many cells across.
pub const CELLS_ACROSS: f64 = 8.0;
/// No example of a kind is more times as large as another.
pub const MOST_SPREAD: f64 = 32.0;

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
    /// The models of recipe version 2 have none. They take each picture as it is, at one size, and check no candidate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) reference: Option<Reference>,
}

/// What the objects were like in the picture that was studied. Other pictures are compared with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reference {
    /// The sizes that the examples span, as multiples of the model's.
    pub sizes: [f64; 2],
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pixel_size: Option<PixelSize>,
    /// The slope of the picture's strongest details.
    pub slope: f32,
    /// The contrast of its best objects, and their likeness to the prototype.
    pub contrast: f32,
    pub likeness: f32,
    /// A picture has the object if its best candidates have this presence.
    pub present_from: f32,
    /// The object's longer side, in cells.
    pub length: f32,
    /// The mean object: its round part, and the two that steer it.
    pub prototype: Filters,
}

impl Reference {
    fn is_sound(&self) -> bool {
        let [least, most] = self.sizes;
        let positive = [self.slope, self.contrast, self.length];
        positive.iter().all(|number| number.is_normal() && *number > 0.0)
            && (self.likeness + self.present_from).is_finite()
            && (1.0 / MOST_SPREAD..=most).contains(&least)
            && most <= MOST_SPREAD
    }
}

/// The side of a cell, in pixels, for objects with this box.
pub fn cell_for([width, height]: [u32; 2]) -> f64 {
    ((f64::from(width) * f64::from(height)).sqrt() / CELLS_ACROSS).max(1.0)
}

impl Model {
    /// A score without the bias, so that 0 is no response and 1 a typical object's.
    pub(super) fn response(&self, score: f32) -> f32 {
        (score - self.bias) / (1.0 - self.bias)
    }

    pub(super) fn magnification(&self, extent: &Extent) -> Result<f64> {
        let studied = self
            .reference
            .as_ref()
            .and_then(|reference| reference.pixel_size.as_ref());
        extent.magnification(self.size, studied)
    }

    pub(super) fn score_of(&self, response: f32) -> f32 {
        self.bias + response * (1.0 - self.bias)
    }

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
        let is_sound = is_finite && self.bias < 1.0 && self.reference.as_ref().is_none_or(Reference::is_sound);
        if is_sound && self.size.iter().all(|side| (1..=32_768).contains(side)) {
            return Ok(());
        }
        Err(Error::file("the model is damaged. Delete it, and it is learned again."))
    }
}
