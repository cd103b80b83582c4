//! Any text is either an expression or a mistake with a message.
#![no_main]

use matchlight_core::SampleType::{F32, F64, U8, U32};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let images = [("a", U8, 3), ("b", F32, 1), ("c", U32, 4), ("d", F64, 2)];
    if let Err(error) = matchlight_ops::math::check_expression(text, &images) {
        assert!(!error.to_string().is_empty());
    }
});
