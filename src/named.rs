//! Choices that go by one name on the command line, in recipes and in the window.

use crate::Error;

/// An enum whose variants are chosen by name.
pub trait Named: Copy + PartialEq + 'static {
    /// Every variant, in the order that menus list them.
    const ALL: &'static [Self];

    /// The variant's name.
    fn name(self) -> &'static str;
}

pub fn parse<T: Named>(text: &str) -> Result<T, Error> {
    T::ALL.iter().copied().find(|choice| choice.name().eq_ignore_ascii_case(text.trim())).ok_or_else(|| {
        let names: Vec<_> = T::ALL.iter().map(|choice| choice.name()).collect();
        Error::input(format!("`{text}` is not a choice here. Use one of: {}.", names.join(", ")))
    })
}

/// Reads and writes a type as the text of its `FromStr` and `Display`.
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use serde_as_text;

/// Declares an enum with a name for each variant, and derives everything that uses the names.
macro_rules! named_enum {
    ($(#[$meta:meta])* $vis:vis enum $type:ident { $($(#[$doc:meta])* $variant:ident = $name:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        $vis enum $type { $($(#[$doc])* $variant,)+ }

        impl $crate::named::Named for $type {
            const ALL: &'static [Self] = &[$(Self::$variant,)+];

            fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)+ }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad($crate::named::Named::name(*self))
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                $crate::named::parse(text)
            }
        }

        $crate::named::serde_as_text!($type);
    };
}
pub(crate) use named_enum;
