//! What is drawn over the pictures: boxes, lines, and a slice's cell and atoms.

use eframe::egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, Vec2, vec2};
use glam::DVec2;

use super::Subject;
use super::camera::Camera;
use crate::Match;
use crate::app::theme::{self, MARK, MARK_EDGE};
use crate::app::{App, widgets};
use crate::ops::orbital::SliceFacts;

/// More boxes than this in view would hide the picture, and slow the frame.
const MOST_BOXES: usize = 5000;

/// A line with a dark edge, which shows on any picture.
pub fn outlined(painter: &Painter, points: &[Pos2], stroke: Stroke) {
    for stroke in [Stroke::new(stroke.width + 1.5, MARK_EDGE), stroke] {
        painter.add(if points.len() > 2 {
            Shape::closed_line(points.to_vec(), stroke)
        } else {
            Shape::line(points.to_vec(), stroke)
        });
    }
}

pub fn tag(painter: &Painter, at: Pos2, anchor: Align2, text: String, font: FontId, colour: Color32) {
    let text = painter.layout_no_wrap(text, font, colour);
    let rect = anchor.anchor_size(at, text.size() + vec2(4.0, 0.0));
    painter.rect_filled(rect, 2.0, MARK_EDGE);
    painter.galley(rect.min + vec2(2.0, 0.0), text, colour);
}

fn corners(rect: Rect) -> [Pos2; 4] {
    [rect.left_top(), rect.right_top(), rect.right_bottom(), rect.left_bottom()]
}

impl App {
    pub(super) fn marks(&self, painter: &Painter, pane: Rect, subject: &Subject, pointer: Option<DVec2>) {
        let (camera, Some(output)) = (&self.viewer.camera, &subject.output) else { return };
        let outline = |found: &Match| found.corners().map(|corner| camera.to_screen(pane, DVec2::from(corner) + 0.5));
        if let Some(facts) = &output.sliced {
            let picture = camera.box_on_screen(pane, output.image.layout().bounds()).intersect(pane);
            crystal(&painter.with_clip_rect(picture), pane, camera, facts);
        }
        if let Some(step) = self.document.matching().filter(|step| step.input == subject.name) {
            let is_seen = |points: &[Pos2; 4]| Rect::from_points(points).intersects(pane);
            let misses = self.matched().filter(|_| self.timeline.tracked(&self.document.recipe).is_none());
            let cut = misses.and_then(|matched| matched.listing.cut);
            let is_near = |miss: &&Match| {
                step.settings.method != crate::Method::CcoeffNormed || cut.is_none_or(|cut| miss.score > cut - 0.1)
            };
            for miss in misses
                .iter()
                .flat_map(|matched| &matched.listing.near_misses)
                .filter(is_near)
                .take(10)
                .map(outline)
                .filter(is_seen)
            {
                painter.add(Shape::closed_line(miss.to_vec(), Stroke::new(1.0, theme::NEAR_MISS)));
            }
            for (index, found) in
                self.matches().iter().enumerate().filter(|(_, found)| is_seen(&outline(found))).take(MOST_BOXES)
            {
                let (points, colour) = (outline(found), theme::template_colour(found.template));
                outlined(
                    painter,
                    &points,
                    Stroke::new(if index == self.viewer.chosen && index > 0 { 3.0 } else { 1.5 }, colour),
                );
                let around = Rect::from_points(&points);
                if around.width() > 120.0
                    || pointer.is_some_and(|pointer| around.contains(camera.to_screen(pane, pointer)))
                {
                    tag(
                        painter,
                        points[0] + vec2(0.0, -2.0),
                        Align2::LEFT_BOTTOM,
                        widgets::number(found.score.into()),
                        theme::small(),
                        colour,
                    );
                }
            }
            if let Some(region) = step.settings.region {
                let points = corners(camera.box_on_screen(pane, region));
                painter.extend(Shape::dashed_line(
                    &[&points[..], &points[..1]].concat(),
                    Stroke::new(1.5, MARK),
                    6.0,
                    4.0,
                ));
            }
            for (_, rect) in self.template_boxes() {
                let points = corners(camera.box_on_screen(pane, rect));
                outlined(painter, &points, Stroke::new(2.0, theme::TEMPLATE_BOX));
                for corner in points.into_iter().filter(|_| points[0].distance(points[2]) > 24.0) {
                    painter.rect(
                        Rect::from_center_size(corner, Vec2::splat(5.0)),
                        0.0,
                        theme::TEMPLATE_BOX,
                        Stroke::new(1.0, MARK_EDGE),
                        StrokeKind::Outside,
                    );
                }
            }
        } else if let (Some(matched), true) = (&output.matched, self.viewer.methods.is_some()) {
            matched
                .listing
                .matches
                .iter()
                .for_each(|best| outlined(painter, &outline(best), Stroke::new(1.5, theme::template_colour(0))));
        }
        if let Some(line) = self.viewer.line {
            let ends = line.map(|end| camera.to_screen(pane, end));
            outlined(painter, &ends, Stroke::new(1.5, MARK));
            painter.circle(ends[0], 3.0, MARK, Stroke::new(1.0, MARK_EDGE));
        }
    }
}

fn crystal(painter: &Painter, pane: Rect, camera: &Camera, facts: &SliceFacts) {
    let on_screen = |at: DVec2| camera.to_screen(pane, at + 0.5);
    facts.outline.cell.iter().for_each(|edge| outlined(painter, &edge.map(on_screen), Stroke::new(1.0, MARK)));
    for atom in &facts.outline.atoms {
        if let Some([first, second]) = atom.sphere {
            let turns = (0..=48).map(|step| DVec2::from_angle(f64::from(step) * std::f64::consts::TAU / 48.0));
            let circle: Vec<_> = turns.map(|turn| on_screen(atom.centre + first * turn.x + second * turn.y)).collect();
            painter.add(Shape::line(circle.clone(), Stroke::new(1.0, MARK_EDGE)));
            painter.extend(Shape::dashed_line(&circle, Stroke::new(1.0, MARK), 3.0, 3.0));
        }
        painter.circle(on_screen(atom.centre), 2.0, MARK, Stroke::new(1.0, MARK_EDGE));
        tag(
            painter,
            on_screen(atom.centre) + vec2(4.0, -4.0),
            Align2::LEFT_BOTTOM,
            atom.element.clone(),
            theme::small(),
            MARK,
        );
    }
    let points_per_bohr = camera.zoom / facts.bohr_per_pixel;
    let decade = 10_f64.powf((120.0 / points_per_bohr).log10().floor());
    let bohr = [5.0, 2.0, 1.0]
        .map(|digit| digit * decade)
        .into_iter()
        .find(|bohr| bohr * points_per_bohr <= 120.0)
        .unwrap_or(decade);
    let start = painter.clip_rect().left_bottom() + vec2(12.0, -12.0);
    outlined(painter, &[start, start + vec2((bohr * points_per_bohr) as f32, 0.0)], Stroke::new(3.0, MARK));
    tag(painter, start + vec2(0.0, -5.0), Align2::LEFT_BOTTOM, format!("{} bohr", bohr as f32), theme::small(), MARK);
}
