//! Plain f64 versions of the kernels, written from the definitions and sharing nothing with them.

pub mod learning;
pub mod linear;
pub mod matching;
pub mod math;
pub mod network;
pub mod orbitals;
pub mod rank;
pub mod shapes;
pub mod warp;
