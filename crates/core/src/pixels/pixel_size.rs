//! How large a pixel is in the world.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct PixelSize {
    /// A pixel's width and height.
    pub sides: [f64; 2],
    pub unit: String,
}

impl PixelSize {
    /// A pixel size, or `None` unless both sides are positive and finite.
    pub fn new(sides: [f64; 2], unit: &str) -> Option<Self> {
        let unit = match unit.trim() {
            "" | "px" | "pixel" | "pixels" => return None,
            "um" | "μm" | "micron" | "microns" | "micrometer" | "micrometre" => "µm",
            "A" | "angstrom" => "Å",
            other => other,
        };
        sides.iter().all(|side| side.is_normal() && *side > 0.0).then(|| Self {
            sides,
            unit: unit.into(),
        })
    }

    /// A place or a step in pixels, in the unit.
    pub fn measure(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [x * self.sides[0], y * self.sides[1]]
    }

    pub fn length_of(&self, step: [f64; 2]) -> f64 {
        let [across, down] = self.measure(step);
        across.hypot(down)
    }

    /// Files hold sizes as fractions or in single precision, which leaves noise in the last digits.
    #[must_use]
    pub fn tidied(self) -> Self {
        Self {
            sides: self.sides.map(|side| format!("{side:.6e}").parse().unwrap_or(side)),
            ..self
        }
    }
}

impl fmt::Display for PixelSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.sides {
            [across, down] if across == down => write!(f, "{across} {}", self.unit),
            [across, down] => write!(f, "{across}x{down} {}", self.unit),
        }
    }
}

impl FromStr for PixelSize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bare = text.trim().trim_end_matches("/px").trim_end_matches("/pixel");
        let (numbers, unit) = bare.split_at(bare.trim_end_matches(|c: char| !c.is_ascii_digit()).len());
        let (across, down) = numbers.split_once(['x', 'X', '×']).unwrap_or((numbers, numbers));
        let number = |text: &str| text.trim().replace(',', ".").parse().ok();
        number(across)
            .zip(number(down))
            .and_then(|sides| Self::new(sides.into(), unit))
            .ok_or_else(|| {
                Error::input(format!(
                    "`{text}` is not a pixel size. Give a length with its unit, as in 0.65um."
                ))
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_is_read_as_people_type_it() {
        for text in ["0.65um", " 0,65 µm ", "6.5e-1 micron", ".65 μm/px", "0.65x0.65um"] {
            assert_eq!(text.parse::<PixelSize>().unwrap().to_string(), "0.65 µm", "{text}");
        }
        assert_eq!("2 × 3 mm".parse::<PixelSize>().unwrap().length_of([2.0, 1.0]), 5.0);
        for text in ["0.65", "um", "0 um", "-1 um", "1 px", ""] {
            assert!(text.parse::<PixelSize>().is_err(), "{text}");
        }
    }
}
