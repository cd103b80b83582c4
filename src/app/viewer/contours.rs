//! The outlines of shapes: on each match, and on the template.

use eframe::egui::{Color32, Painter, Pos2, Rect, Shape, Stroke};
use glam::Vec2;
use matchlight_core::objects::contour::{Contour, Contours};

use super::camera::Camera;
use crate::Match;
use crate::app::theme::{EDGE_FOUND, EDGE_MISSING};

/// More would slow a frame down, and outlines this many are too small to read.
const MOST_DASHES: usize = 60_000;
/// The shortest dash on screen, in points.
const SHORTEST_DASH: f32 = 2.0;

/// A piece of edge about `place` that meets its neighbours, which lie `spacing` apart along the nearer axis.
fn dash(place: Vec2, normal: Vec2, spacing: f32, to_screen: impl Fn(Vec2) -> Pos2, stroke: Stroke) -> Shape {
    let half = normal.perp() * 0.55 * spacing / normal.abs().max_element();
    Shape::line_segment([place - half, place + half].map(to_screen), stroke)
}

fn colour(is_found: bool) -> Color32 {
    if is_found { EDGE_FOUND } else { EDGE_MISSING }
}

pub fn on_matches<'a>(
    painter: &Painter,
    camera: &Camera,
    pane: Rect,
    contours: &Contours,
    matches: impl Iterator<Item = &'a Match>,
) {
    let to_screen = |place: Vec2| camera.to_screen(pane, place.as_dvec2() + 0.5);
    let mut dashes = Vec::new();
    for traced in matches.filter_map(|found| contours.of(found)) {
        let stride = (SHORTEST_DASH / (traced.spacing() * camera.zoom as f32)).max(1.0) as usize;
        let spacing = traced.spacing() * stride as f32;
        let points = traced.points().step_by(stride);
        dashes.extend(points.map(|point| {
            dash(
                point.place,
                point.normal,
                spacing,
                to_screen,
                Stroke::new(2.0, colour(point.is_found)),
            )
        }));
        if dashes.len() > MOST_DASHES {
            return;
        }
    }
    painter.extend(dashes);
}

/// The template lies in `shown`, at `zoom` points for each of its pixels.
pub fn on_template(painter: &Painter, shown: Rect, zoom: f32, outline: &Contour) {
    let to_screen = |offset: Vec2| shown.center() + (offset * zoom).to_array().into();
    let (stroke, spacing) = (
        Stroke::new(1.5, EDGE_FOUND),
        outline.spacing.max(SHORTEST_DASH / 2.0 / zoom),
    );
    painter.extend(
        outline
            .points
            .iter()
            .map(|point| dash(point.offset.into(), point.normal.into(), spacing, to_screen, stroke)),
    );
}
