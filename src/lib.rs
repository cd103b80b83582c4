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

// Parts of the engine serve only the window.
#![cfg_attr(not(feature = "gui"), allow(dead_code, unused_imports))]

#[cfg(feature = "gui")]
mod app;
mod cli;
mod error;
mod formats;
mod gpu;
mod library;
mod named;
mod ops;
mod pixels;
mod recipe;
mod waves;

pub use error::{Error, ErrorKind, Result};
pub use gpu::Gpu;
pub use library::{Frames, Orbitals, Search};
pub use ops::matching::{Alpha, Match, MatchPath, MatchSettings, Method, Span, Threshold};
pub use ops::orbital::{OrbitalSettings, OrbitalValue, Representation};
pub use ops::rank::{Border, FilterOp, FilterPath, FilterSettings, Shape};
pub use pixels::{Image, Rect, Sample, SampleType};
pub use recipe::{FrameMatches, Tracking};
/// The versions of these crates that Matchlight's signatures use.
pub use {image, wgpu};

/// What the binary and the tests need. It is not part of the API, and changes without notice.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "gui")]
    pub use crate::app::{
        App, Options,
        headless::{harness, settle},
    };
    pub use crate::cli::main;
    pub use crate::formats::read_every_way;
    pub use crate::gpu::Host;
    pub use crate::named::Named;
    pub use crate::ops::math::check_expression;
    #[cfg(feature = "gui")]
    pub use crate::ops::stats::curves;
}
