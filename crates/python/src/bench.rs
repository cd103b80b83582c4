//! Times the Rust library's calls in this process, as the yardstick for the package's own.
#![expect(clippy::needless_pass_by_value, reason = "PyO3 hands over what it has extracted")]

use std::time::Instant;

use matchlight::{FilterSettings, MatchSettings};
use matchlight_core::formats::Wanted;
use pyo3::prelude::*;

use crate::call::{Noted, call, gpu};
use crate::input::Given;

/// The seconds of each of so many calls of `find`, `search`, `math` or a median, on images that Rust has already.
#[pyfunction]
pub fn seconds_in_rust(py: Python<'_>, name: &str, images: [Given<'_>; 2], size: u32, calls: usize) -> Noted<Vec<f64>> {
    let images = images.each_ref().map(Given::view);
    call(py, |notes| {
        let [a, b] = images.map(|image| image.picture("image", &Wanted::Usual, notes)?.read(&Wanted::Usual));
        let (a, b, gpu) = (a?.image, b?.image, matchlight::internal::library_gpu(&gpu()?));
        let (settings, median) = (
            MatchSettings::default(),
            FilterSettings {
                size,
                ..FilterSettings::default()
            },
        );
        let timed = |_| {
            let started = Instant::now();
            match name {
                "find" => drop(gpu.find(&a, &b, &settings)?),
                "search" => drop(gpu.search(&a, &b, None, &settings)?),
                "math" => drop(gpu.math("a / b", &[("a", &a), ("b", &b)])?),
                _ => drop(gpu.filter(&a, &median)?),
            }
            Ok(started.elapsed().as_secs_f64())
        };
        (0..calls).map(timed).collect()
    })
}
