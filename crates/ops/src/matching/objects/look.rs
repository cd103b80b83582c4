//! What a mask holds, in a form that compares across pictures.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::features::Features;
use super::masks::{CELLS, Mask};
use super::vector::{Vector, add_scaled};
use crate::network::{DEEP, DEPTH, FINE};

const FINE_CHANNELS: usize = 32;
pub const ASPECTS: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Look {
    /// Directions: of its deep features from the picture's mean and from its own surroundings, of its fine features
    /// from the picture's mean, and of the token that the decoder made it from.
    pub aspects: [Vector; ASPECTS],
    /// The directions of its deep and its fine features as they are. These tell one kind of picture from another.
    pub plain: [Vector; 2],
    pub log_area: f32,
    /// The logarithm of its length over its width.
    pub elongation: f32,
}

/// The axes of a mask whose cells are squares and not points, so that neither is 0.
pub fn axes(mask: &Mask) -> [f32; 2] {
    mask.cells.axes().map(|axis| (axis * axis + 16.0 / 12.0).sqrt() as f32)
}

/// The mean of a token's features over its cells.
fn pooled(features: &[f32]) -> [Vec<f32>; 2] {
    let mut fine = vec![0.0; FINE_CHANNELS];
    for cell in features[FINE].chunks_exact(FINE_CHANNELS) {
        add_scaled(&mut fine, 1.0 / (CELLS * CELLS) as f32, cell);
    }
    [features[DEEP].to_vec(), fine]
}

fn mean_over(features: &Features, cells: impl IntoIterator<Item = [u32; 2]>) -> [Vec<f32>; 2] {
    let mut counts = BTreeMap::<_, f32>::new();
    for cell in cells {
        *counts.entry(cell.map(|at| (at / CELLS) as usize)).or_default() += 1.0;
    }
    let (all, mut mean, mut token) = (counts.values().sum::<f32>(), [0.0; DEPTH], [0.0; DEPTH]);
    for (place, count) in counts {
        features.tokens.read(place, 0..DEPTH, &mut token);
        add_scaled(&mut mean, count / all, &token);
    }
    pooled(&mean)
}

impl Look {
    pub fn of(features: &Features, mask: &Mask) -> Self {
        let ([deep, fine], [around, _]) = (
            mean_over(features, mask.cells.pixels()),
            mean_over(features, mask.surroundings()),
        );
        let ([usual_deep, usual_fine], [length, width]) = (pooled(&features.background.mean), axes(mask));
        let from = |own: &[f32], other: &[f32]| Vector::unit(own.iter().zip(other).map(|(own, other)| own - other));
        Self {
            aspects: [
                from(&deep, &usual_deep),
                from(&deep, &around),
                from(&fine, &usual_fine),
                mask.token.clone(),
            ],
            plain: [Vector::unit(deep), Vector::unit(fine)],
            log_area: mask.log_area(),
            elongation: (length / width).ln(),
        }
    }

    pub fn rounded(&self) -> Self {
        Self {
            aspects: self.aspects.each_ref().map(Vector::rounded),
            plain: self.plain.each_ref().map(Vector::rounded),
            ..*self
        }
    }

    /// The mean cosine of the first so many aspects.
    pub fn likeness(&self, other: &Self, aspects: usize) -> f32 {
        let each = self.aspects.iter().zip(&other.aspects).take(aspects);
        each.map(|(own, other)| own.dot(other)).sum::<f32>() / aspects as f32
    }

    pub fn has_plain_lengths(plain: &[Vector; 2]) -> bool {
        plain.each_ref().map(|vector| vector.0.len()) == [DEEP.len(), FINE_CHANNELS]
    }

    /// Checks one that comes from a file.
    pub fn is_sound(&self) -> bool {
        self.aspects.each_ref().map(|vector| vector.0.len()) == [DEEP.len(), DEEP.len(), FINE_CHANNELS, 256]
            && Self::has_plain_lengths(&self.plain)
            && (self.log_area + self.elongation).is_finite()
    }
}
