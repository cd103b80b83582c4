//! An object's own outline, over the picture.

use eframe::egui::{Painter, Pos2, Rect, Stroke};
use glam::DVec2;
use matchlight_core::objects::outline::Part;

use super::camera::Camera;
use super::marks::outlined;
use crate::Outline;

/// From this zoom on, the pixels are large enough for the line to show exactly which of them count.
const SHOWS_PIXELS: f64 = 8.0;
/// Points on screen that are nearer to one another add nothing to a line.
const SHORTEST_STEP: f32 = 1.5;

pub fn draw(painter: &Painter, camera: &Camera, pane: Rect, outline: &Outline, stroke: Stroke) {
    for ring in outline.parts().iter().flat_map(Part::rings) {
        let mut line: Vec<Pos2> = Vec::new();
        let ring = if camera.zoom >= SHOWS_PIXELS {
            ring.clone()
        } else {
            ring.smoothed()
        };
        for place in ring.0 {
            let point = camera.to_screen(pane, DVec2::from(place) + 0.5);
            if line.last().is_none_or(|last| last.distance(point) >= SHORTEST_STEP) {
                line.push(point);
            }
        }
        if line.len() > 2 {
            outlined(painter, &line, stroke);
        }
    }
}
