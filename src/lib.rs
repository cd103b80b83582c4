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

#![warn(missing_docs)]

#[cfg(feature = "gui")]
mod app;
#[cfg(feature = "cli")]
mod cli;
mod device;
mod library;
#[cfg(feature = "cli")]
mod selftest;

pub use library::{Found, Frames, Gpu, Orbitals, Recipe, Resident, Search, Template, fetch_model};
pub use matchlight_core::{
    Error, ErrorKind, FrameMatches, GammaHalf, Image, Match, Method, Outline, Rect, Result, Sample, SampleType,
    Threshold, TrackSummary, Tracking,
};
pub use matchlight_engine::Suggestion;
pub use matchlight_engine::steps::blobs::{BlobSettings, GreyLevel};
pub use matchlight_gpu::Cancel;
pub use matchlight_ops::{
    Alignment, Alpha, Border, FilterOp, FilterPath, FilterSettings, Fit, MatchPath, MatchSettings, OrbitalSettings,
    OrbitalValue, Polarity, Representation, Shape, Span,
};
/// The versions of these crates that Matchlight's signatures use.
pub use {image, wgpu};

/// What the binary and the Python package need. It is not part of the API, and changes without notice.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "gui")]
    pub use crate::app::launch::state_folder;
    pub use crate::cli::main;
    pub use crate::device::open_gpu;

    /// The library's view of a device that is open already.
    pub fn library_gpu(gpu: &matchlight_gpu::Gpu) -> crate::Gpu {
        crate::Gpu(gpu.clone())
    }
}

/// What the project's own tests and fuzzers need. No build of the product has it.
#[cfg(feature = "testing")]
#[doc(hidden)]
pub mod testing {
    #[cfg(feature = "gui")]
    pub use crate::app::{App, Options, launch::shared_device};
    pub use crate::device::usual_setup;

    /// The device behind the library's view of it, for calling an op directly.
    pub fn inner_gpu(gpu: &crate::Gpu) -> &matchlight_gpu::Gpu {
        &gpu.0
    }
}
