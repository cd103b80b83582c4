//! The automatic threshold, corrections, learning, kinds and means.

mod automatic;
mod corrections;
mod edges;
mod groups;
mod invariance;
mod kernels;
mod learning;

use matchlight::Image;
use matchlight::SampleType::U8;

use crate::support::{column, image, normal};

pub const COIN: &str = "--template-box 182,102,48,46";

pub fn centres(rows: &str) -> Vec<[f64; 2]> {
    column(rows, "center_x")
        .into_iter()
        .zip(column(rows, "center_y"))
        .map(|(x, y)| [x, y])
        .collect()
}

pub fn has_one_near(places: &[[f64; 2]], [x, y]: [f64; 2], reach: f64) -> bool {
    places.iter().filter(|at| (at[0] - x).hypot(at[1] - y) <= reach).count() == 1
}

/// Where [`berries`] has its discs. Every third is green, and the others red.
pub fn berry_places() -> impl Iterator<Item = [f64; 2]> {
    (0..30).map(|index| {
        [
            30 + index % 6 * 52 + index * 7 % 11,
            30 + index / 6 * 48 + index * 5 % 9,
        ]
        .map(f64::from)
    })
}

/// Twenty red discs and ten green ones, which differ in nothing else.
pub fn berries() -> Image {
    let mut random = fastrand::Rng::with_seed(1);
    image(U8, [331, 263, 3], |x, y, channel| {
        let disc = berry_places().position(|at| (at[0] - f64::from(x)).hypot(at[1] - f64::from(y)) < 10.0);
        let colour = disc.map_or([60.0; 3], |index| {
            if index % 3 == 0 {
                [90.0, 200.0, 90.0]
            } else {
                [200.0, 90.0, 90.0]
            }
        });
        colour[channel as usize] + 6.0 * normal(&mut random)
    })
}

pub fn berry_box(index: usize) -> String {
    let [x, y] = berry_places().nth(index).unwrap();
    format!("{},{},25,25", x - 12.0, y - 12.0)
}
