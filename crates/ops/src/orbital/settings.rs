//! What a user can choose about orbitals and their slices.

use std::fmt;
use std::str::FromStr;

use matchlight_core::choice::{read_by_name, serde_as_text};
use matchlight_core::formats::waves::{GammaHalf, Hints};
use matchlight_core::{Error, Result};
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::Plane;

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
pub struct OrbitalSettings {
    /// The twist, or k-point.
    pub twist: u32,
    /// The spin, or a spinor's component.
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
    /// Lets a mesh factor of 1, the default, grow until the spline's error is under 0.1% of the RMS.
    #[serde(skip_serializing_if = "Clone::clone")]
    pub refines_mesh: bool,
    /// Repeats a cube without end. Otherwise it is zero outside its box.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub periodic: bool,
    /// Without one, the half that a Γ-only WAVECAR's coefficients fit better.
    pub gamma_half: Option<GammaHalf>,
    /// Keeps a literal from listing every field, so that later releases can add some.
    #[doc(hidden)]
    #[serde(skip)]
    pub non_exhaustive: (),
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
            refines_mesh: true,
            periodic: false,
            gamma_half: None,
            non_exhaustive: (),
        }
    }
}

impl OrbitalSettings {
    #[doc(hidden)]
    pub fn hints(&self) -> Hints {
        Hints {
            is_periodic: self.periodic,
            gamma_half: self.gamma_half,
        }
    }

    #[doc(hidden)]
    pub fn has_automatic_mesh(&self) -> bool {
        self.refines_mesh && self.mesh_factor == 1.0
    }

    pub(super) fn check(&self) -> Result<()> {
        let refuse = |key, message: String| Err(Error::input(message).of_key(key));
        if !(0.5..=8.0).contains(&self.mesh_factor) {
            let message = format!("a mesh factor of {} is not possible. Give 0.5 to 8.", self.mesh_factor);
            return refuse("settings.mesh_factor", message);
        }
        if self.lmax > 9 {
            return refuse(
                "settings.lmax",
                format!("an lmax of {} is too high. Give 0 to 9.", self.lmax),
            );
        }
        if let Some(radius) = self.radius.filter(|radius| !(0.05..=10.0).contains(radius)) {
            return refuse(
                "settings.radius",
                format!("a radius of {radius} is not possible. Give 0.05 to 10 bohr."),
            );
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
    /// The distance along the plane's normal, in bohr.
    pub offset: f64,
    pub size: [u32; 2],
    pub show: Show,
}

impl Default for Slice {
    fn default() -> Self {
        Self {
            plane: Plane::default(),
            offset: 0.0,
            size: [512; 2],
            show: Show::Value,
        }
    }
}

/// Where an isosurface lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    /// The level that encloses this many per cent of the density.
    Enclosing(f64),
    /// The size of what is shown: |ψ|, or the density.
    Value(f64),
}

impl Level {
    pub const USUAL: Self = Self::Enclosing(85.0);
}

impl FromStr for Level {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let positive = |text: &str| {
            text.trim()
                .parse()
                .ok()
                .filter(|value: &f64| *value > 0.0 && value.is_finite())
        };
        let level = match text.trim().strip_suffix('%') {
            _ if text.trim().eq_ignore_ascii_case("auto") => Some(Self::USUAL),
            Some(share) => positive(share).filter(|&share| share < 100.0).map(Self::Enclosing),
            None => positive(text).map(Self::Value),
        };
        level.ok_or_else(|| {
            Error::input(format!(
                "`{text}` is not a level. Give auto, a share under 100 such as 70%, or a value above 0."
            ))
        })
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Enclosing(share) => write!(f, "{share}%"),
            Self::Value(value) => write!(f, "{value}"),
        }
    }
}

serde_as_text!(Level);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Surface {
    pub level: Level,
    /// Cells along each axis.
    pub repeat: [u32; 3],
}

impl Surface {
    pub const MOST_CELLS: u32 = 3;

    pub fn is_usual(&self) -> bool {
        *self == Self::default()
    }
}

impl Default for Surface {
    fn default() -> Self {
        Self {
            level: Level::USUAL,
            repeat: [1; 3],
        }
    }
}
