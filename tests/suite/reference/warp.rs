//! Resampling in f64.

use matchlight::Image;

/// Catmull-Rom interpolation, with the edge repeated.
pub fn cubic(image: &Image, x: f64, y: f64, channel: u32) -> f64 {
    let weight = |t: f64| {
        if t < 1.0 {
            (1.5 * t - 2.5) * t * t + 1.0
        } else {
            ((2.5 - 0.5 * t) * t - 4.0) * t + 2.0
        }
    };
    let taps = |at: f64, side: u32| {
        (-1..3)
            .map(move |step| at.floor() + f64::from(step))
            .map(move |tap| ((tap as u32).min(side - 1), weight((tap - at).abs())))
    };
    taps(y, image.height())
        .flat_map(|(row, tall)| {
            taps(x, image.width()).map(move |(column, wide)| tall * wide * image.value(column, row, channel))
        })
        .sum()
}

/// A centre, degrees counter-clockwise on screen, and a scale.
#[derive(Clone, Copy, Debug)]
pub struct Pose(pub [f64; 2], pub f64, pub f64);

impl Pose {
    /// A scene position as an offset from the template's centre.
    pub fn offset(self, x: f64, y: f64) -> [f64; 2] {
        let (Self([centre_x, centre_y], _, scale), (sin, cos)) = (self, self.1.to_radians().sin_cos());
        [
            ((x - centre_x) * cos - (y - centre_y) * sin) / scale,
            ((x - centre_x) * sin + (y - centre_y) * cos) / scale,
        ]
    }
}
