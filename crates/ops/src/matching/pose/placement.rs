//! Where a template lies, and where it may.

use std::f32::consts::TAU;

use glam::Vec2;
use matchlight_core::{Error, Result};

use crate::matching::FindSettings;

/// A template shrunk below this many pixels a side matches anything.
const SMALLEST_SIDE: f32 = 4.0;

/// The template offset (u, v) lies at `centre + scale × (u cos + v sin, v cos − u sin)`.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Pose {
    pub centre: [f32; 2],
    /// Radians, counter-clockwise on screen.
    pub angle: f32,
    pub scale: f32,
    pub score: f32,
    /// The pyramid level that it is refined on next.
    pub level: u32,
}

impl Pose {
    pub fn place(&self, offset: Vec2) -> Vec2 {
        Vec2::from(self.centre) + self.scale * Vec2::from_angle(-self.angle).rotate(offset)
    }

    /// The poses that move a rim of this radius by `distance`, each way along all that is free.
    pub fn all_round(self, distance: f32, radius: f32, [turns, grows]: [bool; 2]) -> impl Iterator<Item = Self> {
        let ([x, y], twist) = (self.centre, 1.5 * distance / (radius * self.scale));
        [-1.0, 1.0].into_iter().flat_map(move |way: f32| {
            let shifted = [[x + way * distance, y], [x, y + way * distance]].map(|centre| Self { centre, ..self });
            let turned = turns.then_some(Self {
                angle: self.angle + way * twist,
                ..self
            });
            let grown = grows.then_some(Self {
                scale: self.scale * (way * twist).exp(),
                ..self
            });
            shifted.into_iter().chain(turned).chain(grown)
        })
    }

    pub fn distance(&self, other: &Self) -> f32 {
        Vec2::from(self.centre).distance(other.centre.into())
    }

    /// The difference of their sizes, as a share of the mean.
    pub fn growth(&self, other: &Self) -> f32 {
        (self.scale - other.scale).abs() / self.scale.midpoint(other.scale)
    }

    /// How far the two differ in angle and size, as a share of the template's radius.
    pub fn twist(&self, other: &Self) -> f32 {
        let turn = ((self.angle - other.angle) / TAU).abs();
        let turn = turn - (turn + 0.5) as i32 as f32;
        Vec2::new(turn * TAU, self.growth(other)).length()
    }
}

#[derive(Clone, Copy)]
pub struct Bounds {
    /// Radians.
    pub angles: [f32; 2],
    pub scales: [f32; 2],
}

impl Bounds {
    /// Leaves out the scales at which the template is a speck, or cannot fit the scene.
    pub fn new(settings: &FindSettings, template: [u32; 2], scene: [u32; 2]) -> Result<Self> {
        let angles = settings
            .poses()
            .angles
            .map_or([0.0; 2], |span| [span.from, span.to].map(|a| a.to_radians() as f32));
        let wanted = settings
            .poses()
            .scales
            .map_or([1.0; 2], |span| [span.from as f32, span.to as f32]);
        let [short, long] = [template[0].min(template[1]) as f32, template[0].max(template[1]) as f32];
        let [width, height] = scene.map(|side| side as f32);
        let largest = 1.25 * (width.min(height) / short).min(width.hypot(height) / long);
        let scales = [wanted[0].max(SMALLEST_SIDE / long), wanted[1].min(largest)];
        if scales[0] > scales[1] {
            let (fault, way_out) = if wanted[0] > largest {
                ("larger than the scene", "Allow smaller scales, or crop the template")
            } else {
                ("under 4 pixels", "Allow larger scales, or use a larger template")
            };
            return Err(
                Error::input(format!("the template is {fault} at every scale searched. {way_out}."))
                    .of_key("settings.scales"),
            );
        }
        Ok(Self {
            angles: [angles[0], angles[1].min(angles[0] + TAU)],
            scales,
        })
    }

    /// Whether the angle may vary, and whether the scale may.
    pub fn freedoms(&self) -> [bool; 2] {
        [self.angles, self.scales].map(|[from, to]| from < to)
    }

    /// What refinement keeps an angle within.
    pub fn angle_limits(&self) -> [f32; 2] {
        if self.is_full_circle() {
            [-1e3, 1e3]
        } else {
            self.angles
        }
    }

    /// The pose within the bounds, if its angle is within `slack` of them by whole turns.
    pub fn admit(&self, pose: Pose, slack: f32) -> Option<Pose> {
        let ([from, to], [least, most]) = (self.angles, self.angle_limits());
        let scale = pose.scale.clamp(self.scales[0], self.scales[1]);
        let angle = from - slack + (pose.angle - from + slack).rem_euclid(TAU);
        (angle <= to + slack).then_some(Pose {
            angle: angle.clamp(least, most),
            scale,
            ..pose
        })
    }

    pub fn is_full_circle(&self) -> bool {
        self.angles[1] - self.angles[0] > TAU - 1e-4
    }
}
