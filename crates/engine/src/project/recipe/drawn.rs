//! The sample pictures that are computed rather than stored.

use matchlight_core::pixels::Layout;
use matchlight_core::{Image, Result, SampleType};

type Point = [f64; 2];

/// Each key's centre and its angle in degrees. The first is upright, to be cut as the template.
const KEYS: [[f64; 3]; 9] = [
    [90.0, 70.0, 0.0],
    [250.0, 90.0, 35.0],
    [420.0, 80.0, -110.0],
    [555.0, 130.0, 160.0],
    [120.0, 220.0, 75.0],
    [310.0, 230.0, -20.0],
    [480.0, 290.0, 118.0],
    [95.0, 350.0, -155.0],
    [300.0, 355.0, 12.5],
];

fn disk([x, y]: Point, [centre_x, centre_y]: Point, radius: f64) -> f64 {
    (x - centre_x).hypot(y - centre_y) - radius
}

/// The distance to a line with round ends.
fn stroke([x, y]: Point, from: Point, to: Point, radius: f64) -> f64 {
    let (across, down) = (to[0] - from[0], to[1] - from[1]);
    let along = (((x - from[0]) * across + (y - from[1]) * down) / (across * across + down * down)).clamp(0.0, 1.0);
    disk([x, y], [from[0] + along * across, from[1] + along * down], radius)
}

/// How much of a pixel a shape covers, from the distance to its edge.
fn cover(distance: f64) -> f64 {
    (0.5 - distance).clamp(0.0, 1.0)
}

fn grey(width: u64, height: u64, mut value: impl FnMut(Point) -> f64) -> Result<Image> {
    Image::from_fn(Layout::new(width, height, 1, SampleType::U8)?, |x, y, _| {
        value([x.into(), y.into()])
    })
}

pub fn keys() -> Result<Image> {
    let mut random = fastrand::Rng::with_seed(1);
    grey(640, 420, |[x, y]| {
        let key = |&[centre_x, centre_y, angle]: &[f64; 3]| {
            let (sin, cos) = angle.to_radians().sin_cos();
            let at = [
                (x - centre_x) * cos - (y - centre_y) * sin,
                (x - centre_x) * sin + (y - centre_y) * cos,
            ];
            let teeth = stroke(at, [42.0, 0.0], [42.0, 16.0], 3.5).min(stroke(at, [28.0, 0.0], [28.0, 11.0], 3.5));
            cover(
                (disk(at, [-30.0, 0.0], 15.0).abs() - 5.0)
                    .min(stroke(at, [-13.0, 0.0], [46.0, 0.0], 4.5))
                    .min(teeth),
            )
        };
        let metal = KEYS
            .iter()
            .filter(|key| (x - key[0]).abs().max((y - key[1]).abs()) < 56.0)
            .map(key)
            .fold(0.0, f64::max);
        (50.0 + 140.0 * metal) * (1.15 - x / 1800.0 - y / 2600.0) + 14.0 * random.f64()
    })
}

/// One of six icons, about its centre in a box of 24.
fn icon(kind: usize, at: Point) -> f64 {
    let line = |from, to| stroke(at, from, to, 1.0);
    match kind % 6 {
        0 => (disk(at, [-2.0, -2.0], 6.0).abs() - 1.0).min(line([3.0, 3.0], [8.0, 8.0])),
        1 => line([-7.0, 0.0], [7.0, 0.0]).min(line([0.0, -7.0], [0.0, 7.0])),
        2 => line([-7.0, 1.0], [-2.0, 6.0]).min(line([-2.0, 6.0], [8.0, -6.0])),
        3 => line([-7.0, -5.0], [7.0, -5.0])
            .min(line([-7.0, 0.0], [7.0, 0.0]))
            .min(line([-7.0, 5.0], [7.0, 5.0])),
        4 => line([-6.0, -6.0], [6.0, 6.0]).min(line([-6.0, 6.0], [6.0, -6.0])),
        _ => line([-7.0, 0.0], [7.0, 0.0])
            .min(line([7.0, 0.0], [1.0, -6.0]))
            .min(line([7.0, 0.0], [1.0, 6.0])),
    }
}

/// The magnifier, as a screen of normal density shows it.
pub fn magnifier() -> Result<Image> {
    grey(24, 24, |[x, y]| 240.0 - 190.0 * cover(icon(0, [x - 11.5, y - 11.5])))
}

/// Rows of buttons on a screen of double density.
pub fn toolbar() -> Result<Image> {
    grey(640, 320, |[x, y]| {
        let at = [x, y].map(|along| (along % 80.0 - 39.5) / 2.0);
        let kind = ((x / 80.0) as usize * 5 + (y / 80.0) as usize * 7 + 2) % 11;
        let button = cover(2.0 * (at[0].abs().max(at[1].abs()) - 17.0));
        205.0 + 35.0 * button - 190.0 * cover(2.0 * icon(if kind == 0 { 0 } else { 1 + kind % 5 }, at))
    })
}

/// One pixel in four is stuck at black or white.
pub fn speckled(photograph: &Image) -> Result<Image> {
    let mut random = fastrand::Rng::with_seed(1);
    Image::from_fn(photograph.layout(), |x, y, channel| match random.u8(..8) {
        0 => 0.0,
        1 => 255.0,
        _ => photograph.value(x, y, channel),
    })
}

/// A part of the photograph that moves right by a quarter of a pixel a frame, and sways.
pub fn drifting(photograph: &Image, frame: u32) -> Result<Image> {
    let mut random = fastrand::Rng::with_seed(frame.into());
    let (left, top) = (
        24.0 - 0.25 * f64::from(frame),
        12.0 - 4.0 * (f64::from(frame) / 9.0).sin(),
    );
    let (across, down) = (left.fract(), top.fract());
    grey(352, 280, |[x, y]| {
        let (x, y) = ((x + left) as u32, (y + top) as u32);
        let row = |y| (1.0 - across) * photograph.value(x, y, 0) + across * photograph.value(x + 1, y, 0);
        (1.0 - down) * row(y) + down * row(y + 1) + 10.0 * (random.f64() - 0.5)
    })
}

/// The copper of a circuit board: pads in rows, joined by tracks with a bend.
fn copper(at: Point) -> f64 {
    let mut distance = f64::MAX;
    for row in 0..7 {
        let (y, bend) = (50.0 + 46.0 * f64::from(row), 110.0 + f64::from(row * 83 % 210));
        let (rise, end) = (
            if row % 3 == 1 { -16.0 } else { 16.0 },
            470.0 - f64::from(row * 37 % 90),
        );
        let corners = [[50.0, y], [bend, y], [bend + 16.0, y + rise], [end, y + rise]];
        let track = corners
            .windows(2)
            .map(|ends| stroke(at, ends[0], ends[1], 3.5))
            .fold(f64::MAX, f64::min);
        let pad = disk(at, corners[0], 0.0).min(disk(at, corners[3], 0.0));
        distance = distance.min(track.min(pad - 11.0).max(4.0 - pad));
    }
    distance
}

/// The golden board, or one that lies a little aside and has four faults: a break, a bridge, a speck and a filled hole.
pub fn board(is_faulty: bool) -> Result<Image> {
    let mut random = fastrand::Rng::with_seed(is_faulty.into());
    grey(520, 390, |[x, y]| {
        let at = if is_faulty { [x - 6.4, y + 3.7] } else { [x, y] };
        let mut distance = copper(at);
        if is_faulty {
            let extra = stroke(at, [350.0, 66.0], [352.0, 80.0], 2.5).min(disk(at, [130.0, 257.0], 5.0));
            distance = distance
                .min(extra)
                .min(disk(at, [50.0, 188.0], 6.0))
                .max(-disk(at, [230.0, 142.0], 5.0));
        }
        60.0 + 130.0 * cover(distance / 1.5) + 10.0 * random.f64()
    })
}
