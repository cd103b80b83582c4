//! Orbitals against the exact plane-wave sum.

mod accuracy;
mod files;
mod layouts;
mod slices;
mod surfaces;

use matchlight::{OrbitalSettings, OrbitalValue, Representation};
use num_complex::Complex64;

fn settings(twist: u32, band: u32, representation: Representation, mesh_factor: f64) -> OrbitalSettings {
    let mut settings = OrbitalSettings::default();
    (
        settings.twist,
        settings.band,
        settings.representation,
        settings.mesh_factor,
    ) = (twist, band, representation, mesh_factor);
    settings.refines_mesh = false;
    settings
}

fn parts(found: &OrbitalValue) -> [Complex64; 5] {
    [
        found.value,
        found.gradient[0],
        found.gradient[1],
        found.gradient[2],
        found.laplacian,
    ]
    .map(|[re, im]| Complex64::new(re.into(), im.into()))
}
