//! What the checker knows of a term.

use matchlight_core::SampleType::{self, F32, I32, U32};

use super::bounds::Bounds;
use super::program::Id;

#[derive(Clone)]
pub struct Value {
    pub sample: SampleType,
    pub lanes: Lanes,
    /// A whole number has bounds, even where only a float can hold it.
    pub bounds: Option<Bounds>,
    /// The low 32 bits of a sum or product that has become a float, for the operators on bits.
    pub low_bits: Option<Box<Self>>,
}

#[derive(Clone)]
pub enum Lanes {
    /// A number that is not yet rounded to its type, so that it can be an f64 beside an f64.
    Literal(f64),
    Computed(Vec<Id>),
}

impl Value {
    pub fn literal(value: f64, is_decimal: bool) -> Self {
        let sample = if is_decimal {
            F32
        } else if value > i32::MAX.into() {
            U32
        } else {
            I32
        };
        Self {
            sample,
            lanes: Lanes::Literal(value),
            bounds: (!is_decimal).then_some(Bounds::new(value, value)),
            low_bits: None,
        }
    }

    /// An integer gets its type's bounds, unless it is given narrower ones.
    pub fn computed(sample: SampleType, lanes: Vec<Id>, mut bounds: Option<Bounds>) -> Self {
        if !sample.is_float() && !bounds.is_some_and(|bounds| bounds.fit(sample)) {
            bounds = Some(Bounds::of_type(sample));
        }
        Self {
            sample,
            lanes: Lanes::Computed(lanes),
            bounds,
            low_bits: None,
        }
    }

    pub fn width(&self) -> usize {
        if let Lanes::Computed(lanes) = &self.lanes {
            lanes.len()
        } else {
            1
        }
    }
}

/// Each value's bounds, if all are whole numbers.
pub fn bounds_of(values: &[Value]) -> Option<Vec<Bounds>> {
    values.iter().map(|value| value.bounds).collect()
}

/// The values, with their low bits in place of those that have become floats.
pub fn as_bits(values: &[Value]) -> Vec<Value> {
    values
        .iter()
        .map(|value| value.low_bits.as_deref().unwrap_or(value).clone())
        .collect()
}

/// The type that the values meet in under `rule`. A whole literal that is not negative follows a u32.
pub fn meet(values: &[Value], rule: fn(SampleType, SampleType) -> SampleType) -> SampleType {
    let has_u32 = values.iter().any(|value| value.sample == U32);
    let types = values.iter().map(|value| match value.lanes {
        Lanes::Literal(literal) if has_u32 && value.sample == I32 && literal >= 0.0 => U32,
        _ => value.sample,
    });
    // One value meets itself.
    types.cycle().take(values.len().max(2)).reduce(rule).unwrap_or(I32)
}
