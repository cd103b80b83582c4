//! What a filter sees beyond the edge of an image.

use std::fmt;
use std::str::FromStr;

use matchlight_core::choice::serde_as_text;
use matchlight_core::{Error, Result, SampleType};

/// What lies beyond the edge, shown for the left of `a b c d`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Border {
    /// `a a a`
    #[default]
    Replicate,
    /// `c b a`
    Reflect,
    /// `d c b`
    Mirror,
    /// `b c d`
    Wrap,
    /// This value. For a rank filter, the image's type must hold it. As text it is `constant=V`.
    Constant(f64),
}

impl Border {
    #[doc(hidden)]
    pub const KINDS: [Self; 5] = [
        Self::Replicate,
        Self::Reflect,
        Self::Mirror,
        Self::Wrap,
        Self::Constant(0.0),
    ];

    /// Whether an image of this type could be padded with it.
    #[doc(hidden)]
    pub fn fits(self, sample: SampleType) -> bool {
        let Self::Constant(value) = self else { return true };
        let (low, high) = sample.limits();
        (low..=high).contains(&value) && (sample.is_float() || value.fract() == 0.0)
    }

    #[doc(hidden)]
    pub fn value(self) -> f64 {
        if let Self::Constant(value) = self { value } else { 0.0 }
    }

    /// Where an index comes from, as in `border.wgsl`. `None` stands for the constant.
    #[doc(hidden)]
    pub fn source(self, index: i32, length: u32) -> Option<u32> {
        let length = length as i32;
        let fold = |period: i32, repeated: i32| {
            let place = index.rem_euclid(period.max(1));
            if place < length {
                place
            } else {
                period - place - repeated
            }
        };
        let source = match self {
            Self::Replicate => index.clamp(0, length - 1),
            Self::Reflect => fold(2 * length, 1),
            Self::Mirror => fold(2 * length - 2, 0),
            Self::Wrap => fold(length, 0),
            Self::Constant(_) => index,
        };
        (0..length).contains(&source).then_some(source as u32)
    }

    #[doc(hidden)]
    pub fn kind(self) -> &'static str {
        match self {
            Self::Replicate => "replicate",
            Self::Reflect => "reflect",
            Self::Mirror => "mirror",
            Self::Wrap => "wrap",
            Self::Constant(_) => "constant",
        }
    }
}

impl FromStr for Border {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.trim().to_lowercase();
        let constant = || {
            lower
                .strip_prefix("constant=")?
                .trim()
                .parse()
                .ok()
                .filter(|value: &f64| !value.is_nan())
        };
        Self::KINDS
            .into_iter()
            .find(|border| border.kind() == lower)
            .or_else(|| constant().map(Self::Constant))
            .ok_or_else(|| {
                Error::input(format!(
                    "`{text}` is not a border. Use replicate, reflect, mirror, wrap or constant=V."
                ))
            })
    }
}

impl fmt::Display for Border {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(value) => write!(f, "constant={value}"),
            other => f.write_str(other.kind()),
        }
    }
}

serde_as_text!(Border);
