//! The eight sample types.

use strum::{Display, IntoStaticStr, VariantArray};

use crate::choice::read_by_name;

/// How one channel of one pixel is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum SampleType {
    /// 0 to 255.
    U8,
    /// −128 to 127.
    I8,
    /// 0 to 65,535.
    U16,
    /// −32,768 to 32,767.
    I16,
    /// Unsigned, 32 bits.
    U32,
    /// Signed, 32 bits.
    I32,
    /// Single precision.
    F32,
    /// Double precision.
    F64,
}

read_by_name!(SampleType);

impl SampleType {
    #[doc(hidden)]
    pub fn bytes(self) -> u32 {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    #[doc(hidden)]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The lowest and highest value that the type holds.
    #[doc(hidden)]
    pub fn limits(self) -> (f64, f64) {
        match self {
            Self::U8 => (0.0, 255.0),
            Self::I8 => (-128.0, 127.0),
            Self::U16 => (0.0, 65_535.0),
            Self::I16 => (-32_768.0, 32_767.0),
            Self::U32 => (0.0, u32::MAX.into()),
            Self::I32 => (i32::MIN.into(), i32::MAX.into()),
            Self::F32 | Self::F64 => (f64::NEG_INFINITY, f64::INFINITY),
        }
    }

    /// The value that stands for white.
    #[doc(hidden)]
    pub fn full_scale(self) -> f64 {
        if self.is_float() { 1.0 } else { self.limits().1 }
    }
}

mod sealed {
    pub trait Sealed {}
}

/// A Rust number type that an [`Image`](crate::Image) can hold.
pub trait Sample: bytemuck::Pod + Into<f64> + sealed::Sealed {
    /// The matching [`SampleType`].
    const TYPE: SampleType;

    /// Rounds to the nearest value that the type holds, ties to even. NaN becomes an integer 0.
    fn saturating_from(value: f64) -> Self;
}

macro_rules! samples {
    ($($rust:ty => $variant:ident),+) => {$(
        impl sealed::Sealed for $rust {}

        impl Sample for $rust {
            const TYPE: SampleType = SampleType::$variant;

            fn saturating_from(value: f64) -> Self {
                (if Self::TYPE.is_float() { value } else { value.round_ties_even() }) as Self
            }
        }
    )+};
}
samples!(u8 => U8, i8 => I8, u16 => U16, i16 => I16, u32 => U32, i32 => I32, f32 => F32, f64 => F64);

/// Evaluates `$body` with `$alias` naming the Rust type of a [`SampleType`].
#[macro_export]
macro_rules! with_sample_type {
    ($sample:expr, $alias:ident => $body:expr) => {
        $crate::with_sample_type!($sample, $alias => $body; U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, F32 f32, F64 f64)
    };
    ($sample:expr, $alias:ident => $body:expr; $($variant:ident $rust:ty),+) => {
        match $sample {
            $($crate::SampleType::$variant => {
                type $alias = $rust;
                $body
            })+
            #[allow(unreachable_patterns, reason = "other crates see the enum as non-exhaustive")]
            _ => unreachable!("every sample type is listed"),
        }
    };
}
pub use with_sample_type;
