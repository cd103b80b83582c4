//! The one model behind every front end: a list of named steps, and the engine that evaluates it.

mod bindings;
mod embedded;
mod engine;
mod graph;
mod operation;
pub mod report;
mod samples;
mod steps;

pub use engine::Engine;
pub use operation::{Matched, Output};
pub use samples::SampleImage;
pub use steps::{Action, MatchStep, Recipe, Step};
