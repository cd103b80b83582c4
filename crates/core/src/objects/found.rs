//! A match, and the geometry of its box.

use serde::{Deserialize, Serialize};

use super::Tracking;
use super::contour::Support;
use super::links::Lineage;

/// One place where a template was found.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Match {
    /// The leftmost column of the whole-pixel upright box. With `y`, this is OpenCV's location for a plain match.
    pub x: i32,
    /// The top row of the box.
    pub y: i32,
    /// The width of the box.
    pub width: u32,
    /// The height of the box.
    pub height: u32,
    /// The score, computed directly from the pixels whichever path found it. For a shape, the share of its outline.
    pub score: f32,
    /// The sub-pixel centre, with pixel centres at whole numbers.
    pub center_x: f64,
    /// See `center_x`.
    pub center_y: f64,
    /// Degrees, counter-clockwise on screen, in (−180, 180].
    pub angle: f64,
    /// The size in the scene over the size of the template.
    pub scale: f64,
    /// Which of the templates it is, from 0. Templates that are examples of one kind share a number.
    pub template: usize,
    /// Whether the template is flipped left to right before it is turned. See
    /// [`matchlight_ops::MatchSettings::mirror`].
    pub mirrored: bool,
    /// The match's number in its picture, which corrections and limits leave as it is. A near miss has 0.
    pub id: u32,
    #[doc(hidden)]
    pub template_size: [u32; 2],
    /// How far the middle of its box lies from its centre. Only an object with an outline of its own has such an
    /// offset.
    #[doc(hidden)]
    pub box_offset: [f32; 2],
    /// The template or model that scored it.
    #[doc(hidden)]
    pub example: u32,
    #[doc(hidden)]
    pub origin: Origin,
    #[doc(hidden)]
    pub means: [Option<f32>; 4],
    #[doc(hidden)]
    pub track: Option<(u32, Tracking)>,
    #[doc(hidden)]
    pub lineage: Option<Lineage>,
    #[doc(hidden)]
    #[serde(skip)]
    pub support: Option<Support>,
}

/// Which example scored it, and on which track it lies, do not make it another match.
impl PartialEq for Match {
    fn eq(&self, other: &Self) -> bool {
        let seen = |&Self {
                        x,
                        y,
                        width,
                        height,
                        score,
                        center_x,
                        center_y,
                        angle,
                        scale,
                        template,
                        mirrored,
                        template_size,
                        id: _,
                        box_offset: _,
                        example: _,
                        origin,
                        means,
                        track: _,
                        lineage: _,
                        support: _,
                    }| {
            (
                [x, y],
                [width, height],
                score,
                [center_x, center_y, angle, scale],
                (template, mirrored),
                template_size,
                origin,
                means,
            )
        };
        seen(self) == seen(other)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    Found,
    /// The search found the match, and the user agreed.
    Confirmed,
    Added,
}

pub type Point = [f64; 2];

impl Match {
    /// Whether a correction put it there.
    pub fn is_added(&self) -> bool {
        self.origin == Origin::Added
    }

    /// The mean of the finite samples in its outline or else its box, before any filter. It needs [`matchlight_ops::MatchSettings::means`].
    pub fn mean(&self, channel: u32) -> Option<f32> {
        *self.means.get(channel as usize)?
    }

    /// The number of the object that it is, from 1, when objects are followed through frames.
    pub fn track(&self) -> Option<u32> {
        Some(self.track?.0)
    }

    /// The track whose division this one's began with.
    pub fn parent(&self) -> Option<u32> {
        Some(self.lineage?.parent)
    }

    /// The first track of its lineage, which may be its own.
    #[doc(hidden)]
    pub fn founder(&self) -> Option<u32> {
        self.lineage.map(|lineage| lineage.founder).or(self.track())
    }

    /// How that object fared in this frame.
    pub fn tracking(&self) -> Option<Tracking> {
        Some(self.track?.1)
    }

    /// The same on another track, whose number is also its id.
    #[doc(hidden)]
    pub fn on_track(self, number: u32) -> Self {
        Self {
            id: number,
            track: Some((number, self.tracking().unwrap_or(Tracking::Found))),
            ..self
        }
    }

    #[doc(hidden)]
    pub fn tracked_as(self, status: Tracking) -> Self {
        Self {
            track: self.track().map(|number| (number, status)),
            ..self
        }
    }

    #[doc(hidden)]
    pub fn is_lost(&self) -> bool {
        self.tracking() == Some(Tracking::Lost)
    }

    /// An upright match with nothing but a place and a score.
    #[cfg(test)]
    #[doc(hidden)]
    pub fn square(x: u32, y: u32, side: u32, score: f32) -> Self {
        Self::upright([x, y], [side; 2], [0.0; 2], score)
    }

    #[doc(hidden)]
    pub fn upright([x, y]: [u32; 2], [width, height]: [u32; 2], offset: Point, score: f32) -> Self {
        Self {
            x: x as i32,
            y: y as i32,
            width,
            height,
            score: score + 0.0,
            center_x: f64::from(x) + f64::from(width - 1) / 2.0 + offset[0],
            center_y: f64::from(y) + f64::from(height - 1) / 2.0 + offset[1],
            angle: 0.0,
            scale: 1.0,
            template: 0,
            mirrored: false,
            template_size: [width, height],
            id: 0,
            box_offset: [0.0; 2],
            example: 0,
            origin: Origin::Found,
            means: [None; 4],
            track: None,
            lineage: None,
            support: None,
        }
    }

    #[doc(hidden)]
    pub fn posed(size: [u32; 2], [center_x, center_y]: Point, degrees: f64, scale: f64, score: f32) -> Self {
        // Rounded as it is printed, so that no angle reads −180.
        let angle = (1.8e6 - (1.8e6 - (degrees * 1e4).round()).rem_euclid(3.6e6)) / 1e4;
        let mut found = Self {
            center_x,
            center_y,
            angle,
            scale,
            ..Self::upright([0, 0], size, [0.0; 2], score)
        };
        let reach = |axis: usize| {
            found
                .corners()
                .map(|corner| corner[axis])
                .into_iter()
                .fold(f64::MIN, f64::max)
        };
        let sides = [reach(0) - center_x, reach(1) - center_y].map(|half| (2.0 * half).round().max(1.0));
        (found.width, found.height) = (sides[0] as u32, sides[1] as u32);
        found.x = (center_x - (sides[0] - 1.0) / 2.0).round() as i32;
        found.y = (center_y - (sides[1] - 1.0) / 2.0).round() as i32;
        found
    }

    /// An object that fills `bounds` and has this centroid.
    #[doc(hidden)]
    pub fn bounding(bounds: crate::Rect, [center_x, center_y]: Point) -> Self {
        let boxed = Self::upright(bounds.origin(), bounds.size(), [0.0; 2], 1.0);
        let box_offset = [boxed.center_x - center_x, boxed.center_y - center_y].map(|offset| offset as f32);
        Self {
            center_x,
            center_y,
            box_offset,
            ..boxed
        }
    }

    #[doc(hidden)]
    pub fn middle_of_box(&self) -> Point {
        [
            self.center_x + f64::from(self.box_offset[0]),
            self.center_y + f64::from(self.box_offset[1]),
        ]
    }

    /// The corners of the turned box as `[x, y]`, clockwise from the template's top left.
    pub fn corners(&self) -> [[f64; 2]; 4] {
        let (sin, cos) = self.angle.to_radians().sin_cos();
        let [across, down] = self.template_size.map(|side| f64::from(side) * self.scale / 2.0);
        let [x, y] = self.middle_of_box();
        [[-across, -down], [across, -down], [across, down], [-across, down]]
            .map(|[u, v]| [x + u * cos + v * sin, y + v * cos - u * sin])
    }

    #[doc(hidden)]
    pub fn is_upright(&self) -> bool {
        self.angle == 0.0 && self.scale == 1.0
    }

    #[doc(hidden)]
    pub fn area(&self) -> f64 {
        f64::from(self.template_size[0]) * f64::from(self.template_size[1]) * self.scale * self.scale
    }

    /// The side of a square of its area.
    #[doc(hidden)]
    pub fn size(&self) -> f64 {
        self.area().sqrt()
    }

    /// The part of its upright box that lies in `rect`.
    #[doc(hidden)]
    pub fn part_in(&self, rect: crate::Rect) -> Option<crate::Rect> {
        let [left, top, right, bottom] =
            [self.x, self.y, self.x + self.width as i32, self.y + self.height as i32].map(|at| at.max(0) as u32);
        crate::Rect::new(left, top, right - left, bottom - top).intersection(rect)
    }

    #[doc(hidden)]
    pub fn lies_in(&self, rect: crate::Rect) -> bool {
        self.part_in(rect)
            .is_some_and(|part| part.size() == [self.width, self.height])
    }

    #[doc(hidden)]
    pub fn centre(&self) -> Point {
        [self.center_x, self.center_y]
    }

    #[doc(hidden)]
    pub fn distance_to(&self, [x, y]: Point) -> f64 {
        (self.center_x - x).hypot(self.center_y - y)
    }

    /// The point along the box's own axes, on which its sides lie at −1 and 1.
    #[doc(hidden)]
    pub fn in_own_axes(&self, [x, y]: Point) -> Point {
        let (sin, cos) = self.angle.to_radians().sin_cos();
        let [across, down] = self.template_size.map(|side| f64::from(side) * self.scale / 2.0);
        let (x, y) = (x - self.middle_of_box()[0], y - self.middle_of_box()[1]);
        [(x * cos - y * sin) / across, (x * sin + y * cos) / down]
    }

    pub(crate) fn shares_upright_box(&self, other: &Self) -> bool {
        self.shared_upright_area(other) > 0.0
    }

    fn shared_upright_area(&self, other: &Self) -> f64 {
        let shared = |start: i32, side: u32, other_start: i32, other_side: u32| {
            f64::from(((start + side as i32).min(other_start + other_side as i32) - start.max(other_start)).max(0))
        };
        shared(self.x, self.width, other.x, other.width) * shared(self.y, self.height, other.y, other.height)
    }

    /// The area that the two turned boxes share, by clipping one to each edge of the other.
    #[doc(hidden)]
    pub fn shared_area(&self, other: &Self) -> f64 {
        let upright = self.shared_upright_area(other);
        if upright == 0.0 || (self.is_upright() && other.is_upright()) {
            return upright;
        }
        let mut polygon = self.corners().to_vec();
        for (from, to) in edges(&other.corners()) {
            let depth =
                |point: Point| (to[0] - from[0]) * (point[1] - from[1]) - (to[1] - from[1]) * (point[0] - from[0]);
            let mut clipped = Vec::new();
            for (a, b) in edges(&polygon) {
                if depth(a) >= 0.0 {
                    clipped.push(a);
                }
                if (depth(a) < 0.0) != (depth(b) < 0.0) {
                    clipped.push([0, 1].map(|axis| a[axis] + (b[axis] - a[axis]) * depth(a) / (depth(a) - depth(b))));
                }
            }
            polygon = clipped;
        }
        edges(&polygon)
            .map(|(a, b)| a[0] * b[1] - a[1] * b[0])
            .sum::<f64>()
            .abs()
            / 2.0
    }
}

pub(super) fn edges(polygon: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    polygon.iter().copied().zip(polygon.iter().copied().cycle().skip(1))
}
