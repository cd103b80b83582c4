//! How large a pixel is in the world.

use std::fmt;
use std::str::FromStr;

use crate::choice::serde_as_text;
use crate::{Error, Result};

/// Magnifications that differ by less than this share are the same.
const SAME_MAGNIFICATION: f64 = 0.03;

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

    /// How many times as large a thing looks with these pixels as with the `other`, or 1 if the units are unlike.
    pub fn magnification_over(&self, other: &Self) -> f64 {
        let units = match metres(&other.unit).zip(metres(&self.unit)) {
            Some((other, own)) => other / own,
            None if self.unit == other.unit => 1.0,
            None => return 1.0,
        };
        let times = units * (other.sides[0] / self.sides[0] * other.sides[1] / self.sides[1]).sqrt();
        if (times - 1.0).abs() < SAME_MAGNIFICATION {
            1.0
        } else {
            times
        }
    }

    /// The same size in another unit, if both are lengths.
    pub fn converted_to(&self, unit: &str) -> Option<Self> {
        let times = metres(&self.unit)? / metres(unit)?;
        Self::new(self.sides.map(|side| side * times), unit)
    }

    /// Reads a number with its unit, which may also say how many pixels go to a length.
    fn stated_as(numbers: [f64; 2], unit: &str) -> Option<Self> {
        let (above, below) = unit.split_once('/').or(unit.split_once("per ")).unwrap_or((unit, ""));
        match above.trim().to_lowercase().as_str() {
            "dpi" | "ppi" => Self::new(numbers.map(|count| 25.4 / count), "mm"),
            "" | "px" | "pixel" | "pixels" | "dots" => Self::new(numbers.map(f64::recip), below),
            _ if ["px", "pixel"].contains(&below.trim()) => Self::new(numbers, above),
            _ => Self::new(numbers, unit),
        }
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

fn metres(unit: &str) -> Option<f64> {
    Some(match unit {
        "pm" => 1e-12,
        "Å" => 1e-10,
        "nm" => 1e-9,
        "µm" => 1e-6,
        "mm" => 1e-3,
        "cm" => 1e-2,
        "in" | "inch" => 0.0254,
        "ft" => 0.3048,
        "m" => 1.0,
        "km" => 1e3,
        _ => return None,
    })
}

serde_as_text!(PixelSize);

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
        let bare = text.trim();
        let (numbers, unit) = bare.split_at(bare.trim_end_matches(|c: char| !c.is_ascii_digit()).len());
        let (across, down) = numbers.split_once(['x', 'X', '×']).unwrap_or((numbers, numbers));
        let number = |text: &str| text.trim().replace(',', ".").parse().ok();
        number(across)
            .zip(number(down))
            .and_then(|sides| Self::stated_as(sides.into(), unit))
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
    fn magnifications_compare_across_units_of_length() {
        for (own, other, times) in [
            ("325 nm", "0.65 um", 2.0),
            ("2 arcsec", "1 arcsec", 0.5),
            ("0.66 um", "0.65 um", 1.0),
            ("2 arcsec", "1 mm", 1.0),
        ] {
            let [own, other] = [own, other].map(|text| text.parse::<PixelSize>().unwrap());
            assert!((own.magnification_over(&other) - times).abs() < 1e-12, "{own}, {other}");
        }
    }

    #[test]
    fn a_size_is_read_as_people_type_it() {
        for text in ["0.65um", " 0,65 µm ", "6.5e-1 micron", ".65 μm/px", "0.65x0.65um"] {
            assert_eq!(text.parse::<PixelSize>().unwrap().to_string(), "0.65 µm", "{text}");
        }
        assert_eq!("2 × 3 mm".parse::<PixelSize>().unwrap().length_of([2.0, 1.0]), 5.0);
        for text in [
            "254dpi",
            "254 PPI",
            "10 px/mm",
            "10 pixels per mm",
            "10/mm",
            "0.1 mm per pixel",
        ] {
            let size = text.parse::<PixelSize>().unwrap().tidied();
            assert_eq!(size.to_string(), "0.1 mm", "{text}");
        }
        for text in ["0.65", "um", "0 um", "-1 um", "1 px", ""] {
            assert!(text.parse::<PixelSize>().is_err(), "{text}");
        }
    }
}
