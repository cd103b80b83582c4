//! An object's own outline, over the picture.

use eframe::egui::{Painter, Pos2, Rect, Stroke};
use glam::DVec2;
use matchlight_core::objects::Polygon;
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
        for place in places(ring, camera.zoom >= SHOWS_PIXELS) {
            let point = camera.to_screen(pane, place + 0.5);
            if line.last().is_none_or(|last| last.distance(point) >= SHORTEST_STEP) {
                line.push(point);
            }
        }
        if line.len() > 2 {
            outlined(painter, &line, stroke);
        }
    }
}

/// A ring's corners, or else a line through the middles of its steps, which keeps the ends of its long edges.
fn places(ring: &Polygon, is_exact: bool) -> Vec<DVec2> {
    let corners = ring.0.iter().copied().map(DVec2::from);
    if is_exact {
        return corners.collect();
    }
    let edges = corners.clone().zip(corners.cycle().skip(1));
    let inset = |(from, to): (DVec2, DVec2)| {
        let step = ((to - from) / 2.0).clamp_length_max(2.0);
        [from + step, to - step]
    };
    edges.flat_map(inset).collect()
}
