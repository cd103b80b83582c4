//! The objects method, and outlines for other methods.

mod correcting;
mod fetching;
mod finding;

use matchlight::Image;
use matchlight::SampleType::U8;

use crate::support::{Folder, image, network, normal};

/// The first disc's box.
pub const FIRST: &str = "--template-box 12,12,56,56 --method objects";

/// The centres and radii of the discs in [`discs`].
pub fn planted() -> impl Iterator<Item = ([f64; 2], f64)> {
    let radii = [23.0, 19.5, 26.0, 21.0, 29.0, 17.0, 24.5, 20.0, 27.5, 22.0, 18.0, 25.0];
    (0..)
        .zip(radii)
        .map(|(index, radius)| ([40 + index % 4 * 80, 40 + index / 4 * 80].map(f64::from), radius))
}

/// How much of a pixel an ellipse covers.
pub fn cover([x, y]: [u32; 2], centre: [f64; 2], radii: [f64; 2]) -> f64 {
    let distance = ((f64::from(x) - centre[0]) / radii[0]).hypot((f64::from(y) - centre[1]) / radii[1]);
    (0.5 + (1.0 - distance) * radii[0].min(radii[1])).clamp(0.0, 1.0)
}

/// Twelve light discs on a noisy ground.
pub fn discs() -> Image {
    let mut random = fastrand::Rng::with_seed(1);
    image(U8, [320, 240, 1], |x, y, _| {
        let covered: f64 = planted()
            .map(|(centre, radius)| cover([x, y], centre, [radius; 2]))
            .sum();
        50.0 + 130.0 * covered + 5.0 * normal(&mut random)
    })
}

/// A folder with `discs.png`, on a machine that has the network.
pub fn with_discs() -> Folder {
    network();
    let folder = Folder::new();
    folder.save("discs.png", &discs());
    folder
}
