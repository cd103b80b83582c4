//! Choices that go by one name on the command line, in recipes and in the window. `strum` derives the names.

use crate::{Error, Result};

/// An enum whose variants are chosen by name.
pub trait Choice: strum::VariantArray + Into<&'static str> + Copy + PartialEq {
    /// The variant's name.
    fn name(self) -> &'static str {
        self.into()
    }
}

impl<T: strum::VariantArray + Into<&'static str> + Copy + PartialEq> Choice for T {}

/// Unlike `strum`'s own parser, this one forgives spaces and lists the choices.
pub fn parse<T: Choice>(text: &str) -> Result<T> {
    T::VARIANTS
        .iter()
        .copied()
        .find(|choice| choice.name().eq_ignore_ascii_case(text.trim()))
        .ok_or_else(|| {
            let names: Vec<_> = T::VARIANTS.iter().map(|choice| choice.name()).collect();
            Error::input(format!(
                "`{text}` is not a choice here. Use one of: {}.",
                names.join(", ")
            ))
        })
}

/// Reads and writes a type as the text of its `FromStr` and `Display`.
#[macro_export]
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
                String::deserialize(deserializer)?
                    .parse()
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}
pub use serde_as_text;

/// Lets a [`Choice`] be parsed and saved by its name.
#[macro_export]
macro_rules! read_by_name {
    ($type:ty) => {
        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                $crate::choice::parse(text)
            }
        }

        $crate::choice::serde_as_text!($type);
    };
}
pub use read_by_name;

/// Lets serde leave a setting out of a file when it has its default.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
