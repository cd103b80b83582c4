//! Learns a kind of thing from a few examples. `docs/counting.md` gives the method.
//!
//! | Stage | Does |
//! |---|---|
//! | `features` | Describes a picture on a grid of cells, eight to an object |
//! | `study` | Measures one picture's background, and finds more examples in it |
//! | `teach` | Adds the user's corrections, and yields a [`Model`] |
//! | `apply` | Scores any picture with models |
//!
//! Whatever grows with the picture runs on the GPU. What is left is sums over a few dozen patches, which the host does
//! in less time than a trip to the GPU takes.

mod apply;
mod features;
mod gather;
mod model;
mod patch;
#[cfg(test)]
mod rehearsal;
mod study;
mod teach;
mod whitening;

pub use apply::apply;
pub use features::Place;
pub use model::Model;
#[cfg(test)]
pub use rehearsal::rehearse;
pub use study::{Study, study};
pub use teach::{Lesson, Role, Syllabus, lesson, teach};
#[cfg(feature = "testing")]
pub use whitening::background_covariance;
