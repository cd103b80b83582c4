//! Orbitals as a periodic B-spline between the atoms, and as radial functions times harmonics near them.

mod accuracy;
mod cell_section;
mod exact;
mod plane;
mod points;
mod radial;
mod set;
mod settings;
mod slice;
mod spheres;
mod spline;
pub mod surface;
mod tables;

pub use plane::{Plane, Raster};
pub use points::{OrbitalValue, at_points};
pub use set::OrbitalSet;
pub use settings::{Level, OrbitalSettings, Representation, Show, Slice, Surface};
pub use slice::{SliceFacts, sample, slice};
#[cfg(feature = "testing")]
pub use surface::traced_points;
