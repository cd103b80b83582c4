//! Operations on the GPU: typed settings in, recorded passes out. They know no file or front end.

pub mod align;
pub mod copy;
#[cfg(all(test, feature = "gui"))]
mod every_shader;
pub mod filter;
mod linear;
pub mod matching;
pub mod math;
pub mod neighbourhood;
pub mod orbital;
pub mod projection;
mod rank;
pub mod reference;
pub mod sizes;
pub mod stats;
#[cfg(feature = "gui")]
pub mod view;
pub mod warp;
