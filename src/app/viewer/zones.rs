//! The zones, over the picture.

use eframe::egui::{Align2, Painter, Rect, Stroke, vec2};
use glam::DVec2;
use matchlight_core::objects::{Objects, Point, Shape};

use super::camera::Camera;
use super::marks::{self, tag};
use crate::app::theme::{self, MARK};

pub fn boundary(painter: &Painter, camera: &Camera, pane: Rect, shape: &Shape) {
    for ring in shape.rings() {
        let corners: Vec<_> = ring
            .0
            .iter()
            .map(|&at| camera.to_screen(pane, DVec2::from(at) + 0.5))
            .collect();
        marks::ring(painter, &corners, Stroke::new(1.25, MARK));
    }
}

/// Each has its name and its count at its top.
pub fn draw(painter: &Painter, camera: &Camera, pane: Rect, set: &Objects) {
    for (zone, _) in &set.measurements.groups.zones {
        boundary(painter, camera, pane, &zone.shape);
        let count = set
            .matches
            .iter()
            .filter(|found| !found.is_lost() && zone.shape.contains(found.centre()))
            .count();
        let Some(top): Option<Point> = zone.shape.top() else {
            continue;
        };
        let (anchor, inset) = match zone.shape {
            Shape::Rectangle(_) => (Align2::LEFT_TOP, vec2(3.0, 3.0)),
            _ => (Align2::CENTER_TOP, vec2(0.0, 3.0)),
        };
        let at = camera.to_screen(pane, DVec2::from(top) + 0.5) + inset;
        tag(
            painter,
            at,
            anchor,
            format!("{}: {count}", zone.name),
            theme::small(),
            MARK,
        );
    }
}
