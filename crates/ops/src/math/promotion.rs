//! The types that mixed operands meet in.

use matchlight_core::SampleType::{self, F32, F64, I16, I32, U16, U32};

/// The smallest type that holds both, except that any integer gives way to f32.
pub fn common(a: SampleType, b: SampleType) -> SampleType {
    let holds = |wide: SampleType, narrow: SampleType| {
        wide.limits().0 <= narrow.limits().0 && narrow.limits().1 <= wide.limits().1
    };
    if a.is_float() || b.is_float() {
        return if a == F64 || b == F64 { F64 } else { F32 };
    }
    [a, b, I16, U16, I32]
        .into_iter()
        .find(|&wide| holds(wide, a) && holds(wide, b))
        .unwrap_or(F64)
}

/// For `+ - *` and `div`, where nothing narrower than 32 bits is left.
pub fn arithmetic(a: SampleType, b: SampleType) -> SampleType {
    Some(common(a, b)).filter(|sample| sample.bytes() >= 4).unwrap_or(I32)
}

/// The result's type for functions of real numbers.
pub fn real(a: SampleType, b: SampleType) -> SampleType {
    common(common(a, F32), b)
}

/// The result's type for `& | ^`. u32 beside a signed type takes that type's bit pattern.
pub fn bitwise(a: SampleType, b: SampleType) -> SampleType {
    Some(common(a, b)).filter(|sample| !sample.is_float()).unwrap_or(U32)
}
