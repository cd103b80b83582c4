//! Operations on the GPU: typed settings in, recorded passes out. They know no file or front end.

pub mod align;
pub mod copy;
pub mod filter;
mod linear;
pub mod matching;
pub mod math;
pub mod neighbourhood;
pub mod network;
pub mod orbital;
pub mod projection;
mod rank;
pub mod reference;
pub mod sizes;
pub mod stats;
pub mod view;
pub mod warp;

pub use align::{Alignment, Fit};
pub use filter::{FilterOp, FilterPath, FilterSettings, Shape};
pub use matching::{Alpha, MatchPath, MatchSettings, Polarity, Span};
pub use neighbourhood::Border;
pub use orbital::{OrbitalSettings, OrbitalValue, Representation};
