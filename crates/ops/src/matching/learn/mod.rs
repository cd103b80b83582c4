//! Learns a kind of object from a few examples. `docs/counting.md` gives the method.
//!
//! | Stage | Does |
//! |---|---|
//! | `features` | Describes a picture on a grid of cells, eight to an object |
//! | `background` | Measures one picture's background, and finds more examples in it |
//! | `train` | Adds the user's corrections, and yields a [`Model`] |
//! | `apply` | Scores any picture with models |
//!
//! Whatever grows with the picture runs on the GPU. What is left is sums over a few dozen patches, which the host does
//! in less time than a round trip to the GPU takes.

mod apply;
mod background;
#[cfg(feature = "testing")]
mod dry_run;
mod features;
mod gather;
mod model;
mod patch;
mod train;
mod whitening;

pub use apply::apply;
pub use background::{BackgroundModel, model_background};
#[cfg(feature = "testing")]
pub use dry_run::dry_run;
pub use features::Site;
pub use model::Model;
pub use train::{Annotations, Class, TrainingSet, train, training_set};
#[cfg(feature = "testing")]
pub use whitening::background_covariance;
