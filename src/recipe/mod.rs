//! The one model behind every front end: a list of named steps, and the engine that evaluates it.

mod bindings;
mod drawn;
mod edit;
mod embedded;
mod engine;
pub mod file;
mod frames;
mod graph;
mod operation;
pub mod report;
mod samples;
pub mod script;
mod sequence;
mod steps;
mod tracker;

pub use edit::unused_letter;
pub use engine::Engine;
pub use frames::{Frame, expand, frames_of};
pub use operation::{FileStamp, Matched, Output};
pub use samples::{SampleImage, SampleRecipe};
pub use sequence::{FrameMatches, Sequence};
pub use steps::{Action, MatchStep, Recipe, Step};
pub use tracker::Tracking;
