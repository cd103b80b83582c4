//! The values at the two ends of a step's colours. A result that means what its input did keeps its input's.

use matchlight_core::SampleType;

use crate::project::recipe::Step;
use crate::{Facts, Levels};

/// How a kind of step chooses the two ends of its colours.
#[derive(Clone, Copy)]
pub enum ColourRange {
    /// The image's values mean what its input's did.
    OfInput,
    /// The colours run from the image's lowest value to its highest.
    Stretched,
    /// The image keeps its input's range if its values are like those.
    OfInputOrStretched,
    /// The same, but other values are differences, which may have a sign.
    OfInputOrDifference,
    FromZero,
    AboutZero,
    /// Zero is black, and any larger whole number is white.
    Mask,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Shading {
    /// The step whose range this is: the step itself, or the one that it takes after.
    pub origin: String,
    pub range: [f32; 2],
    /// The alpha of an opaque pixel, or 0 if alpha has lost its meaning.
    pub opaque: f32,
    /// Whether zero lies in the middle of the colours.
    pub is_signed: bool,
    /// The lowest and highest value that it holds.
    pub values: Option<[f32; 2]>,
    /// Those of the picture whose range this is.
    pub levels: Option<Levels>,
}

impl Shading {
    /// `input` is that of the step's main input.
    pub fn of(step: &Step, facts: &Facts, input: Option<&Self>) -> Self {
        let sample = facts.layout.map_or(SampleType::F32, |layout| layout.sample);
        let whole = Self::of_picture(&step.name, sample, facts.range);
        let whole = Self {
            opaque: if facts.has_idle_alpha { 0.0 } else { whole.opaque },
            levels: facts.levels,
            ..whole
        };
        let Some(input) = input else { return whole };
        let kept = Self {
            values: facts.range.or(input.values),
            ..input.clone()
        };
        let stretched = Self {
            range: spanning(facts.range),
            ..whole
        };
        let difference = Self {
            opaque: 0.0,
            ..stretched.clone()
        };
        let resembles_input = input.resembles(facts.range);
        match step.action.colour_range() {
            _ if step.off => kept,
            ColourRange::OfInput => kept,
            ColourRange::OfInputOrStretched | ColourRange::OfInputOrDifference if resembles_input => kept,
            ColourRange::Stretched | ColourRange::OfInputOrStretched => stretched,
            ColourRange::Mask => Self {
                range: [0.0, 1.0],
                ..difference
            },
            ColourRange::FromZero => Self {
                range: [0.0, difference.range[1].max(f32::MIN_POSITIVE)],
                ..difference
            },
            ColourRange::OfInputOrDifference if difference.range[0] >= 0.0 => difference,
            ColourRange::OfInputOrDifference | ColourRange::AboutZero => difference.about_zero(),
        }
    }

    /// 8-bit data has its full scale. Anything else spans its own values, so that 12 bits in 16 are not black.
    pub fn of_picture(name: &str, sample: SampleType, values: Option<[f32; 2]>) -> Self {
        let range = if sample == SampleType::U8 {
            [0.0, 255.0]
        } else {
            spanning(values)
        };
        Self {
            origin: name.into(),
            range,
            opaque: sample.full_scale() as f32,
            is_signed: false,
            values,
            levels: None,
        }
    }

    fn about_zero(self) -> Self {
        let reach = self.range[1].max(-self.range[0]);
        Self {
            range: [-reach, reach],
            is_signed: true,
            ..self
        }
    }

    /// Whether these values lie about in its range, and are spread about as widely as its own.
    ///
    /// That holds for `a`, `a / 2` and `a + 20`, but not for a comparison or a change of units.
    fn resembles(&self, values: Option<[f32; 2]>) -> bool {
        let Some(([low, high], [own_low, own_high])) = values.zip(self.values) else {
            return false;
        };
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
