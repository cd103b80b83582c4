//! Learns a kind of object from a few examples. `docs/counting.md` gives the method.
//!
//! | Stage | Does |
//! |---|---|
//! | `features` | Describes a picture on a grid of cells, eight to an object |
//! | `search` | Scores a picture with a model at several sizes, and fetches the peaks |
//! | `examples` | Describes the examples, which set the features' scale |
//! | `background` | Measures one picture's background, and finds more examples in it |
//! | `train` | Adds the user's corrections, and yields a [`Model`] |
//! | `exposure` | Brings any picture to the examples' contrast |
//! | `likeness` | Checks candidates against the examples |
//! | `apply` | Scores any picture with models |
//! | `resemblance` | Lends the features to a plain search, to tell whether another picture has the thing |
//!
//! Whatever grows with the picture runs on the GPU. What is left is sums over a few dozen patches, which the host does
//! in less time than a round trip to the GPU takes.

mod apply;
mod background;
mod blocks;
#[cfg(feature = "testing")]
mod dry_run;
mod examples;
mod exposure;
mod features;
mod gather;
mod likeness;
mod model;
mod patch;
mod resemblance;
mod search;
mod tiles;
mod train;
mod whitening;

pub use apply::apply;
pub use background::{BackgroundModel, model_background};
#[cfg(feature = "testing")]
pub use dry_run::dry_run;
pub use exposure::Exposure;
pub use features::{Picture, Site};
pub use likeness::NEARLY_PRESENT;
pub use model::Model;
pub use resemblance::Resemblance;
pub use train::{Annotations, Class, TrainingSet, train, training_set};
#[cfg(feature = "testing")]
pub use whitening::{Tile, background_covariance};
