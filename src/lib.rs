//! Finds things in images on the GPU.
//!
//! ```
//! use matchlight::{Gpu, Image, MatchSettings, Rect};
//!
//! let scene = Image::open("assets/samples/coins.png")?;
//! let template = scene.crop(Rect::new(80, 37, 41, 38))?;
//! let found = Gpu::new()?.find(&scene, &template, &MatchSettings::default())?;
//! assert_eq!((found[0].x, found[0].y, found[0].score), (80, 37, 1.0));
//! # Ok::<(), matchlight::Error>(())
//! ```

// Parts of the project and the engine serve only the window.
#![cfg_attr(not(feature = "gui"), allow(dead_code, unused_imports))]

#[cfg(feature = "gui")]
mod app;
mod background;
mod choice;
#[cfg(feature = "cli")]
mod cli;
mod engine;
mod error;
mod formats;
mod gpu;
mod library;
mod matches;
mod ops;
mod pixels;
mod project;
#[cfg(feature = "cli")]
mod selftest;
mod waves;

pub use engine::suggestions::Suggestion;
pub use error::{Error, ErrorKind, Result};
pub use formats::waves::GammaHalf;
pub use gpu::{Cancel, Gpu};
pub use library::{Found, Frames, Orbitals, Recipe, Resident, Search, Template};
pub use matches::{FrameMatches, Match, Method, Threshold, Tracking};
pub use ops::align::{Alignment, Fit};
pub use ops::filter::{FilterOp, FilterPath, FilterSettings, Shape};
pub use ops::matching::{Alpha, MatchPath, MatchSettings, Polarity, Span};
pub use ops::neighbourhood::Border;
pub use ops::orbital::{OrbitalSettings, OrbitalValue, Representation};
pub use pixels::{Image, Rect, Sample, SampleType};
/// The versions of these crates that Matchlight's signatures use.
pub use {image, wgpu};

/// What the binary needs. It is not part of the API, and changes without notice.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod internal {
    pub use crate::cli::main;
}

/// What the project's own tests and fuzzers need. No build of the product has it.
#[cfg(feature = "testing")]
#[doc(hidden)]
pub mod testing {
    #[cfg(feature = "gui")]
    pub use crate::app::{App, Options, launch::shared_device};
    pub use crate::formats::read_every_way;
    pub use crate::gpu::{Disguise, Host, Omission, Setup};
    pub use crate::ops::matching::learn::background_covariance;
    pub use crate::ops::matching::outline_points;
    pub use crate::ops::math::check_expression;
    pub use crate::ops::orbital::traced_points;
    #[cfg(feature = "gui")]
    pub use crate::ops::stats::curves;
}
