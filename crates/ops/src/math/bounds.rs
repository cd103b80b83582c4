//! The lowest and highest that a whole number can be. They decide which type holds a result.

use matchlight_core::SampleType;

#[derive(Clone, Copy)]
pub struct Bounds {
    low: f64,
    high: f64,
}

impl Bounds {
    pub fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    pub fn of_type(sample: SampleType) -> Self {
        let (low, high) = sample.limits();
        Self { low, high }
    }

    fn around(values: impl IntoIterator<Item = f64>) -> Self {
        let widen = |bounds: Self, value| Self::new(bounds.low.min(value), bounds.high.max(value));
        values
            .into_iter()
            .fold(Self::new(f64::INFINITY, f64::NEG_INFINITY), widen)
    }

    pub fn union(all: &[Self]) -> Self {
        Self::around(all.iter().flat_map(|bounds| [bounds.low, bounds.high]))
    }

    pub fn fit(self, sample: SampleType) -> bool {
        let (low, high) = sample.limits();
        low <= self.low && self.high <= high
    }

    pub fn saturated(self, sample: SampleType) -> Self {
        let (low, high) = sample.limits();
        Self::new(self.low.clamp(low, high), self.high.clamp(low, high))
    }

    /// The bounds of a function's result, or `None` if that need not be whole or nothing is known of it.
    pub fn after(function: &str, operands: &[Self]) -> Option<Self> {
        let least = |a: Self, b: Self| Self::new(a.low.min(b.low), a.high.min(b.high));
        let greatest = |a: Self, b: Self| Self::new(a.low.max(b.low), a.high.max(b.high));
        Some(match (function, operands) {
            ("floor", &[a]) => a,
            ("negate", &[a]) => Self::new(-a.high, -a.low),
            ("abs", &[a]) => Self::new(0.0, a.high.max(-a.low)),
            ("add", &[a, b]) => Self::new(a.low + b.low, a.high + b.high),
            ("subtract", &[a, b]) => Self::new(a.low - b.high, a.high - b.low),
            ("multiply", &[a, b]) => Self::around([a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high]),
            ("div", &[a, b]) if b.low >= 0.0 => Self::around([a.low, a.high, 0.0]),
            ("div", &[a, _]) => Self::around([a.low, a.high, -a.low, -a.high]),
            ("min", &[a, b]) => least(a, b),
            ("max", &[a, b]) => greatest(a, b),
            ("clamp", &[a, low, high]) => least(greatest(a, low), high),
            ("select", &[a, b, _]) => Self::union(&[a, b]),
            ("and", _) => {
                let unsigned = operands.iter().filter(|operand| operand.low >= 0.0);
                Self::new(0.0, unsigned.map(|operand| operand.high).reduce(f64::min)?)
            }
            ("or" | "xor", &[a, b]) if a.low >= 0.0 && b.low >= 0.0 => Self::new(0.0, a.high + b.high),
            _ => return None,
        })
    }
}
