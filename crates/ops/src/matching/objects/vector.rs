//! Vectors of features, and their form in a recipe.

use base64::prelude::{BASE64_STANDARD, Engine};
use half::f16;
use ndarray::aview1;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Vector(pub Vec<f32>);

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    aview1(a).dot(&aview1(b))
}

pub fn add_scaled(sums: &mut [f32], weight: f32, values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += weight * value;
    }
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
