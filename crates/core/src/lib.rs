//! What Matchlight knows without a GPU: errors, images, wavefunctions, lists of matches, and their files.
//!
//! This crate serves `matchlight`, which has the public names.

pub mod background;
pub mod choice;
pub mod error;
pub mod formats;
pub mod memory;
pub mod objects;
pub mod pixels;
pub mod waves;
pub mod weights;

pub use error::{Error, ErrorKind, Result};
pub use formats::waves::GammaHalf;
pub use objects::{FrameMatches, Match, Method, Outline, Threshold, TrackSummary, Tracking};
pub use pixels::{Image, Rect, Sample, SampleType};
