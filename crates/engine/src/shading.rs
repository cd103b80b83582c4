//! The values at the two ends of a step's colours. A result that means what its input did keeps its input's.

use matchlight_core::SampleType;
use matchlight_ops::FilterOp;

use super::value::Facts;
use crate::project::recipe::{Action, Step};

#[derive(Clone, Debug, PartialEq)]
pub struct Shading {
    /// The step whose range this is: the step itself, or the one that it takes after.
    pub origin: String,
    pub range: [f32; 2],
    /// The alpha of an opaque pixel, or 0 if alpha has lost its meaning.
    pub opaque: f32,
    /// Zero lies in the middle.
    pub is_signed: bool,
    /// The lowest and highest value that it holds.
    pub values: Option<[f32; 2]>,
}

impl Shading {
    /// `input` is that of the step's main input.
    pub fn of(step: &Step, facts: &Facts, input: Option<&Self>) -> Self {
        let sample = facts.layout.map_or(SampleType::F32, |layout| layout.sample);
        let own = Self::of_picture(&step.name, sample, facts.range);
        let own = Self { opaque: if facts.has_idle_alpha { 0.0 } else { own.opaque }, ..own };
        let Some(input) = input else { return own };
        let kept = Self { values: facts.range.or(input.values), ..input.clone() };
        let stretched = Self { range: spanning(facts.range), ..own };
        let difference = Self { opaque: 0.0, ..stretched.clone() };
        match &step.action {
            _ if step.off => kept,
            Action::Crop { .. } | Action::Align { .. } => kept,
            Action::Filter { settings, .. } => match settings.op {
                FilterOp::TopHat | FilterOp::Gradient | FilterOp::Edges => {
                    Self { range: [0.0, difference.range[1].max(f32::MIN_POSITIVE)], ..difference }
                }
                FilterOp::Laplace => difference.about_zero(),
                FilterOp::Kernel if !input.resembles(facts.range) && difference.range[0] < 0.0 => {
                    difference.about_zero()
                }
                FilterOp::Kernel if !input.resembles(facts.range) => difference,
                _ => kept,
            },
            Action::Math { .. } if input.resembles(facts.range) => kept,
            _ => stretched,
        }
    }

    /// 8-bit data has its full scale. Anything else spans its own values, so that 12 bits in 16 are not black.
    pub fn of_picture(name: &str, sample: SampleType, values: Option<[f32; 2]>) -> Self {
        let range = if sample == SampleType::U8 { [0.0, 255.0] } else { spanning(values) };
        Self { origin: name.into(), range, opaque: sample.full_scale() as f32, is_signed: false, values }
    }

    fn about_zero(self) -> Self {
        let reach = self.range[1].max(-self.range[0]);
        Self { range: [-reach, reach], is_signed: true, ..self }
    }

    /// Whether these values lie about in its range, and are spread about as widely as its own.
    ///
    /// That holds for `a`, `a / 2` and `a + 20`, but not for a comparison or a change of units.
    fn resembles(&self, values: Option<[f32; 2]>) -> bool {
        let Some(([low, high], [own_low, own_high])) = values.zip(self.values) else { return false };
        let slack = (self.range[1] - self.range[0]) / 4.0;
        let fits = low >= self.range[0] - slack && high <= self.range[1] + slack;
        let is_mask = [low, high] == [0.0, 1.0] && own_high > 1.0;
        let is_flat_grey = low == high && high != 1.0;
        fits && !is_mask && (is_flat_grey || 8.0 * (high - low) >= own_high - own_low)
    }
}

/// A flat picture is black if it is zero or below, and otherwise white.
fn spanning(values: Option<[f32; 2]>) -> [f32; 2] {
    match values {
        Some([low, high]) if low < high => [low, high],
        Some([flat, _]) if flat > 0.0 => [0.0, flat],
        Some([flat, _]) if flat < 0.0 => [flat, 0.0],
        _ => [0.0, 1.0],
    }
}
