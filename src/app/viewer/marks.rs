//! What is drawn over the pictures: boxes, lines, and a slice's cell and atoms.

use eframe::egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, Vec2, vec2};
use glam::DVec2;

use super::Subject;
use super::camera::Camera;
use super::pane::Stage;
use crate::app::theme::{self, MARK, MARK_EDGE};
use crate::app::widgets;
use crate::matches::MatchSet;
use crate::ops::orbital::SliceFacts;
use crate::{Match, Method};

/// More boxes than this in view would hide the picture, and slow the frame.
const MOST_BOXES: usize = 5000;
const MOST_NEAR_MISSES: usize = 10;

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

pub fn draw(painter: &Painter, stage: &Stage<'_>, pane: Rect, subject: &Subject<'_>) {
    let (Stage { context, camera, .. }, Some(output)) = (stage, subject.output) else { return };
    if let Some(facts) = output.value.as_ref().and_then(|value| value.slice_facts()) {
        let picture = camera.box_on_screen(pane, output.layout.bounds()).intersect(pane);
        crystal(&painter.with_clip_rect(picture), pane, camera, facts);
    }
    if let Some(step) = context.matching().filter(|step| step.input == subject.name) {
        if let Some(listed) = context.listed() {
            found_boxes(&dimmed(painter, listed.is_out_of_date), stage, pane, &listed.set);
        }
        if let Some(region) = step.settings.region {
            let points = corners(camera.box_on_screen(pane, region));
            painter.extend(Shape::dashed_line(&[&points[..], &points[..1]].concat(), Stroke::new(1.5, MARK), 6.0, 4.0));
        }
        for (_, rect) in context.template_boxes() {
            template_box(painter, camera.box_on_screen(pane, rect));
        }
    } else if let Some(set) = output.matches.as_ref().filter(|_| context.results.methods().is_some()) {
        for best in &set.matches {
            let stroke = Stroke::new(1.5, theme::template_colour(0));
            outlined(&dimmed(painter, subject.is_out_of_date), &outline(camera, pane, best), stroke);
        }
    }
    if let Some(line) = context.view.line {
        let ends = line.map(|end| camera.to_screen(pane, end));
        outlined(painter, &ends, Stroke::new(1.5, MARK));
        painter.circle(ends[0], 3.0, MARK, Stroke::new(1.0, MARK_EDGE));
    }
}

fn dimmed(painter: &Painter, is_out_of_date: bool) -> Painter {
    let mut painter = painter.clone();
    painter.multiply_opacity(if is_out_of_date { theme::DIMMED } else { 1.0 });
    painter
}

fn outline(camera: &Camera, pane: Rect, found: &Match) -> [Pos2; 4] {
    found.corners().map(|corner| camera.to_screen(pane, DVec2::from(corner) + 0.5))
}

fn found_boxes(painter: &Painter, Stage { context, camera, pointer, .. }: &Stage<'_>, pane: Rect, set: &MatchSet) {
    let is_seen = |points: &[Pos2; 4]| Rect::from_points(points).intersects(pane);
    let is_near =
        |miss: &&Match| set.method != Method::CcoeffNormed || set.cut.is_none_or(|cut| miss.score > cut - 0.1);
    let misses = set.near_misses.iter().filter(is_near).take(MOST_NEAR_MISSES);
    for points in misses.map(|miss| outline(camera, pane, miss)).filter(is_seen) {
        painter.add(Shape::closed_line(points.to_vec(), Stroke::new(1.0, theme::NEAR_MISS)));
    }
    let outlines = set.matches.iter().enumerate().map(|(index, found)| (index, found, outline(camera, pane, found)));
    for (index, found, points) in outlines.filter(|(_, _, points)| is_seen(points)).take(MOST_BOXES) {
        let colour = theme::template_colour(found.template);
        let width = if index == context.view.chosen && index > 0 { 3.0 } else { 1.5 };
        outlined(painter, &points, Stroke::new(width, colour));
        let around = Rect::from_points(&points);
        if around.width() > 120.0 || pointer.is_some_and(|pointer| around.contains(camera.to_screen(pane, pointer))) {
            let score = widgets::number(found.score.into());
            tag(painter, points[0] + vec2(0.0, -2.0), Align2::LEFT_BOTTOM, score, theme::small(), colour);
        }
    }
}

fn template_box(painter: &Painter, rect: Rect) {
    outlined(painter, &corners(rect), Stroke::new(2.0, theme::TEMPLATE_BOX));
    for corner in corners(rect).into_iter().filter(|_| rect.size().length() > 24.0) {
        let grip = Rect::from_center_size(corner, Vec2::splat(5.0));
        painter.rect(grip, 0.0, theme::TEMPLATE_BOX, Stroke::new(1.0, MARK_EDGE), StrokeKind::Outside);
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
