//! The plane-wave sum on a plane, to measure errors by.

use std::f64::consts::TAU;

use matchlight_core::waves::Band;
use matchlight_core::{Error, Result};
use matchlight_gpu::{Dispatch, Job};
use num_complex::Complex64;

use super::OrbitalSet;
use super::plane::Raster;
use crate::sizes::area;

/// Keeps a thread's loop under the count at which Mesa's software driver silently ends it.
const WAVES_PER_PASS: usize = 4096;
const PIXELS_PER_THREAD: u32 = 16;

/// Takes the first band's sum from the `values` that `target` binds, and writes what is left to its image.
pub fn subtract(
    job: &mut Job,
    set: &OrbitalSet,
    raster: &Raster,
    size: [u32; 2],
    target: impl Fn(Dispatch) -> Dispatch,
) -> Result<()> {
    let Band::Waves(waves) = &set.first_band else {
        return Err(Error::input(
            "a file of samples has no plane waves to measure an error by. Show its value instead.",
        ));
    };
    let wave = |(q, c): (glam::DVec3, Complex64)| {
        let (c, step) = (
            c * Complex64::cis(q.dot(raster.origin)),
            Complex64::cis(q.dot(raster.across)),
        );
        [
            c.re,
            c.im,
            step.re,
            step.im,
            q.dot(raster.across) / TAU,
            q.dot(raster.down) / TAU,
        ]
        .map(|part| part as f32)
    };
    let mut waves: Vec<_> = set.file.cartesian(waves, set.k).into_iter().map(wave).collect();
    // Small terms first, so that rounding stays small.
    waves.sort_by(|a, b| a[0].hypot(a[1]).total_cmp(&b[0].hypot(b[1])));
    waves.resize(waves.len().max(1), [0.0; 6]);
    for part in waves.chunks(WAVES_PER_PASS) {
        job.dispatch(
            target(Dispatch::new("exact sum", "orbital/exact.wgsl"))
                .define("run", PIXELS_PER_THREAD)
                .param("waves", part.len() as u32)
                .bind("waves", &job.gpu().upload(part)?)
                .cover(size, [4 * PIXELS_PER_THREAD, 8])
                .work(8 * area(size) * part.len() as u64),
        );
    }
    Ok(())
}
