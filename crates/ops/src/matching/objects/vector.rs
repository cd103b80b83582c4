//! Vectors of features, and their form in a recipe.

use base64::prelude::{BASE64_STANDARD, Engine};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use fearless_simd_macros::simd;
use half::f16;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Vector(pub Vec<f32>);

#[simd]
fn dot_with<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest), mut sums) = (a.as_chunks::<16>(), b.as_chunks::<16>(), f32x16::splat(simd, 0.0));
    for (a, b) in a.iter().zip(b) {
        sums = f32x16::from_slice(simd, a).mul_add(f32x16::from_slice(simd, b), sums);
    }
    sums.reduce_sum() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// The slices are equally long.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    dispatch!(Level::new(), simd => dot_with(simd, a, b))
}

#[simd]
fn add_scaled_with<S: Simd>(simd: S, sums: &mut [f32], weight: f32, values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += weight * value;
    }
}

pub fn add_scaled(sums: &mut [f32], weight: f32, values: &[f32]) {
    dispatch!(Level::new(), simd => add_scaled_with(simd, sums, weight, values));
}

impl Vector {
    /// The same direction with a length of 1, or else zeros.
    pub fn unit(values: impl IntoIterator<Item = f32>) -> Self {
        let values: Vec<_> = values.into_iter().collect();
        let scale = (dot(&values, &values).sqrt() + 1e-9).recip();
        Self(values.into_iter().map(|value| value * scale).collect())
    }

    pub fn weighted_sum<'a>(terms: impl IntoIterator<Item = (f32, &'a Self)>) -> Self {
        let mut sums = Vec::new();
        for (weight, Self(values)) in terms {
            sums.resize(values.len(), 0.0);
            add_scaled(&mut sums, weight, values);
        }
        Self(sums)
    }

    pub fn dot(&self, other: &Self) -> f32 {
        dot(&self.0, &other.0)
    }

    /// The numbers as a recipe holds them, so that a saved model gives what a new one does.
    pub fn rounded(&self) -> Self {
        Self(self.0.iter().map(|&value| f16::from_f32(value).to_f32()).collect())
    }
}

impl From<Vector> for String {
    fn from(vector: Vector) -> Self {
        let bytes = vector
            .0
            .into_iter()
            .flat_map(|value| f16::from_f32(value).to_le_bytes());
        BASE64_STANDARD.encode(bytes.collect::<Vec<_>>())
    }
}

impl TryFrom<String> for Vector {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let bytes = BASE64_STANDARD.decode(text).unwrap_or_default();
        let values: Vec<_> = bytes
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| f16::from_le_bytes(bytes).to_f32())
            .collect();
        if values.is_empty() || !values.iter().all(|value| value.is_finite()) {
            return Err("the model's numbers are damaged. Delete the model, and it is learned again.");
        }
        Ok(Self(values))
    }
}
