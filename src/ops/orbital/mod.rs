//! Orbitals as a periodic B-spline between the atoms, and as radial functions times harmonics near them.

mod exact;
mod outline;
mod plane;
mod points;
mod radial;
mod set;
mod settings;
mod slice;
mod spline;

pub use plane::Plane;
pub use points::{OrbitalValue, at_points};
pub use set::OrbitalSet;
pub use settings::{OrbitalSettings, Representation, Show, Slice};
pub use slice::{SliceFacts, slice};
