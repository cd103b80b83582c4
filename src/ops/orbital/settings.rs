//! What a user can choose about orbitals and their slices.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::Plane;
use crate::choice::read_by_name;
use crate::{Error, Result};

/// How an orbital is held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Representation {
    /// Radial functions times harmonics near the atoms, and the spline between them.
    #[default]
    Hybrid,
    /// A tricubic B-spline everywhere.
    Spline,
}

read_by_name!(Representation);

/// Which orbitals to build, and how finely. Start from [`Default`] and set fields. Indices count from 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct OrbitalSettings {
    /// The twist, or k-point.
    pub twist: u32,
    /// The spin.
    pub spin: u32,
    /// The first band.
    pub band: u32,
    /// The number of bands.
    pub bands: u32,
    /// How they are held.
    pub representation: Representation,
    /// The mesh has four times this many cells for each period of the shortest wave: 0.5 to 8.
    pub mesh_factor: f64,
    /// The highest angular momentum inside the spheres: 0 to 9.
    pub lmax: u32,
    /// The spheres' radius in bohr. Without one, the largest that fits with room to spare, up to 1.3.
    pub radius: Option<f64>,
    /// Holds a band as complex even if it is real up to a phase.
    pub complex: bool,
}

impl Default for OrbitalSettings {
    fn default() -> Self {
        Self {
            twist: 0,
            spin: 0,
            band: 0,
            bands: 1,
            representation: Representation::Hybrid,
            mesh_factor: 1.0,
            lmax: 7,
            radius: None,
            complex: false,
        }
    }
}

impl OrbitalSettings {
    pub(super) fn check(&self) -> Result<()> {
        let refuse = |key, message: String| Err(Error::input(message).of_key(key));
        if !(0.5..=8.0).contains(&self.mesh_factor) {
            let message = format!("a mesh factor of {} is not possible. Give 0.5 to 8.", self.mesh_factor);
            return refuse("settings.mesh_factor", message);
        }
        if self.lmax > 9 {
            return refuse("settings.lmax", format!("an lmax of {} is too high. Give 0 to 9.", self.lmax));
        }
        if let Some(radius) = self.radius.filter(|radius| !(0.05..=10.0).contains(radius)) {
            return refuse("settings.radius", format!("a radius of {radius} is not possible. Give 0.05 to 10 bohr."));
        }
        if self.bands == 0 {
            return refuse("settings.bands", "no band is asked for. Give at least one.".into());
        }
        Ok(())
    }

    /// A note for each setting that has no effect, for a file of plane waves or one of samples on a grid.
    pub(super) fn unused(&self, is_sampled: bool) -> Vec<String> {
        let usual = Self::default();
        let mut notes = Vec::new();
        let has_no_spheres = is_sampled || self.representation == Representation::Spline;
        if has_no_spheres && (self.lmax, self.radius) != (usual.lmax, usual.radius) {
            notes.push("only the spline is used, so lmax and the radius have no effect.".into());
        }
        if is_sampled && self.mesh_factor != usual.mesh_factor {
            notes.push("the file brings its own mesh, so the mesh factor has no effect.".into());
        }
        notes
    }
}

/// What a slice holds. Only the density covers more than the first band.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Show {
    /// The real function if the band is real up to a phase, and otherwise the real part.
    #[default]
    Value,
    Density,
    Phase,
    Gradient,
    Laplacian,
    /// The distance from the exact plane-wave sum.
    Error,
}

read_by_name!(Show);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Slice {
    pub plane: Plane,
    /// Along the plane's normal, in bohr.
    pub offset: f64,
    pub size: [u32; 2],
    pub show: Show,
}

impl Default for Slice {
    fn default() -> Self {
        Self { plane: Plane::default(), offset: 0.0, size: [512; 2], show: Show::Value }
    }
}
