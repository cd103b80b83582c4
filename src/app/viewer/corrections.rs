//! The marks of corrections: crosses, plus signs, and the areas that are left out.

use eframe::egui::{Mesh, Painter, Pos2, Rect, Stroke, vec2};
use glam::DVec2;
use matchlight_core::objects::{Corrections, Objects, Point, Polygon, Verdict};

use super::camera::Camera;
use super::marks::{outlined, ring};
use crate::Match;
use crate::app::theme::{self, MARK};

/// The height of the strips that fill an area, in points.
const STRIP: f32 = 1.0;

fn on_screen(camera: &Camera, pane: Rect, at: Point) -> Pos2 {
    camera.to_screen(pane, DVec2::from(at) + 0.5)
}

fn arm(camera: &Camera, found: &Match) -> f32 {
    ((found.size() * camera.zoom / 6.0) as f32).clamp(3.0, 8.0)
}

fn cross(painter: &Painter, at: Pos2, arm: f32, stroke: Stroke) {
    for way in [vec2(arm, arm), vec2(arm, -arm)] {
        outlined(painter, &[at - way, at + way], stroke);
    }
}

pub fn rejected(painter: &Painter, camera: &Camera, pane: Rect, set: &Objects) {
    for rejected in &set.rejected {
        cross(
            painter,
            on_screen(camera, pane, rejected.centre()),
            arm(camera, rejected),
            Stroke::new(1.5, theme::REJECTED),
        );
    }
}

pub fn added(painter: &Painter, camera: &Camera, pane: Rect, set: &Objects) {
    for added in set.matches.iter().filter(|found| found.is_added()) {
        let (at, arm) = (on_screen(camera, pane, added.centre()), arm(camera, added));
        for way in [vec2(arm, 0.0), vec2(0.0, arm)] {
            outlined(painter, &[at - way, at + way], Stroke::new(1.25, MARK));
        }
    }
}

/// Rejections where nothing is found under the present settings. They are kept, and can be clicked away.
pub fn idle(painter: &Painter, camera: &Camera, pane: Rect, set: &Objects, corrections: &Corrections) {
    let is_at_work = |at: Point| {
        set.rejected
            .iter()
            .any(|rejected| rejected.distance_to(at) < rejected.size() / 2.0)
    };
    for mark in corrections
        .marks
        .iter()
        .filter(|mark| mark.verdict == Verdict::Remove && !is_at_work(mark.at))
    {
        cross(
            painter,
            on_screen(camera, pane, mark.at),
            3.0,
            Stroke::new(1.0, theme::REJECTED),
        );
    }
}

pub fn left_out(painter: &Painter, camera: &Camera, pane: Rect, area: &Polygon) {
    let corners: Vec<_> = area.0.iter().map(|&corner| on_screen(camera, pane, corner)).collect();
    let seen = Rect::from_points(&corners)
        .intersect(pane)
        .intersect(painter.clip_rect());
    // egui fills only convex shapes.
    let mut fill = Mesh::default();
    for top in (0..(seen.height() / STRIP).ceil() as u32).map(|strip| seen.top() + strip as f32 * STRIP) {
        let y = camera.to_image(pane, Pos2::new(seen.left(), top + STRIP / 2.0)).y - 0.5;
        for span in area.spans(y) {
            let [left, right] = span.map(|x| on_screen(camera, pane, [x, y]).x);
            fill.add_colored_rect(Rect::from_x_y_ranges(left..=right, top..=top + STRIP), theme::LEFT_OUT);
        }
    }
    painter.add(fill);
    ring(painter, &corners, Stroke::new(1.0, theme::REJECTED));
}
