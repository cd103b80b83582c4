//! What is drawn over the pictures: boxes, lines, and a slice's cell and atoms.

use eframe::egui::{Align2, Color32, FontId, Mesh, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, Vec2, vec2};
use glam::DVec2;
use matchlight_core::objects::Objects;
use matchlight_ops::orbital::SliceFacts;
use matchlight_ops::stats::Ruler;

use super::camera::Camera;
use super::pane::Stage;
use super::{Subject, contours, corrections, legend, outlines, trails};
use crate::app::theme::{self, MARK, MARK_EDGE};
use crate::app::view_state::Compare;
use crate::app::widgets;
use crate::{Match, Tracking};

/// Boxes that are smaller on screen would hide what they mark, and become dots.
const SMALLEST_BOX: f32 = 12.0;
const SMALLEST_OUTLINE: f32 = 5.0;
/// All boxes become dots when more than this many are in view.
const MOST_BOXES: usize = 1500;
const SMALLEST_NUMBERED: f32 = 26.0;
const MOST_NUMBERED: usize = 400;
const MOST_NEAR_MISSES: usize = 10;

/// Which marks carry their row's number.
#[derive(Clone, Copy, PartialEq)]
pub enum Numbers {
    None,
    WhereTheyFit,
    All,
}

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
    [
        rect.left_top(),
        rect.right_top(),
        rect.right_bottom(),
        rect.left_bottom(),
    ]
}

/// What was found, which an export has too.
pub fn results(painter: &Painter, stage: &Stage<'_>, pane: Rect, subject: &Subject<'_>, numbers: Numbers) {
    let (Stage { context, camera, .. }, Some(output)) = (stage, subject.output) else {
        return;
    };
    if let Some(facts) = output.slice() {
        let picture = camera.box_on_screen(pane, output.layout.bounds()).intersect(pane);
        crystal(&painter.with_clip_rect(picture), pane, camera, facts);
    }
    if context.searched_step() == Some(subject.name) {
        context
            .corrections()
            .leave_out
            .iter()
            .for_each(|area| corrections::left_out(painter, camera, pane, area));
        if let Some(listed) = context.listed() {
            let painter = &dimmed(painter, listed.is_out_of_date);
            if listed.set.matches.first().is_some_and(|found| found.track().is_some()) {
                trails::draw(painter, stage, pane, listed.set.matches.len());
            }
            if let Some(scores) = context.counted_step().and_then(|name| context.output(name)?.scores()) {
                let shows = |found: &&Match| {
                    let is_in_view = Rect::from_points(&box_of(camera, pane, found)).intersects(pane);
                    is_in_view && !found.is_lost() && side_on_screen(camera, found) >= SMALLEST_NUMBERED
                };
                let shapes = listed
                    .set
                    .matches
                    .iter()
                    .filter(|found| found.support.is_some())
                    .filter(shows);
                contours::on_matches(painter, camera, pane, &scores.contours, shapes);
            }
            found(painter, camera, pane, &listed.set, numbers);
            corrections::verdicts(painter, camera, pane, &listed.set);
        }
        if let Some(region) = context.matching().and_then(|step| step.settings.region) {
            widgets::dashed(painter, camera.box_on_screen(pane, region), Stroke::new(1.5, MARK));
        }
    } else if let Some(set) = output.objects.as_ref()
        && context.compare() == Compare::Methods
    {
        found(
            &dimmed(painter, subject.is_out_of_date),
            camera,
            pane,
            set,
            Numbers::None,
        );
    }
}

/// What is there only to work with.
pub fn handles(painter: &Painter, stage: &Stage<'_>, pane: Rect, subject: &Subject<'_>) {
    let (Stage { context, camera, .. }, Some(output)) = (stage, subject.output) else {
        return;
    };
    if context.searched_step() == Some(subject.name) {
        for (_, rect) in context.template_boxes() {
            template_box(painter, camera.box_on_screen(pane, rect));
        }
        if let Some(listed) = context.listed().filter(|listed| !listed.is_out_of_date) {
            near_misses(painter, camera, pane, &listed.set);
            corrections::idle(painter, camera, pane, &listed.set, &context.corrections());
            singled_out(painter, stage, pane, &listed.set);
            if let Some(doubt) = context.in_question()
                && context.view.chosen.is_none()
            {
                let points = box_of(camera, pane, &doubt.found);
                outlined(painter, &points, Stroke::new(3.0, MARK));
                number(painter, pane, &points, "Is this one?".into(), MARK);
            }
        }
    }
    if let Some((length, unit)) = subject.pixel_size() {
        let picture = camera.box_on_screen(pane, output.layout.bounds()).intersect(pane);
        legend::scale_bar(painter, picture, camera.zoom / length, unit, 1.0);
    }
    if let Some(line) = context.view.line {
        let ends = line.map(|end| camera.to_screen(pane, end));
        outlined(painter, &ends, Stroke::new(1.5, MARK));
        painter.circle(ends[0], 3.0, MARK, Stroke::new(1.0, MARK_EDGE));
        let step = line[1] - line[0];
        let in_units = subject
            .pixel
            .as_ref()
            .map(|size| format!(", {} {}", widgets::length(size.length_of(step.into()), size), size.unit));
        let text = match subject.slice() {
            Some(slice) => format!("{:.3} bohr", Ruler::new(line, Some(slice), None).length(step.length())),
            None => format!("{:.1} px{}", step.length(), in_units.unwrap_or_default()),
        };
        tag(
            painter,
            ends[1] + vec2(6.0, -6.0),
            Align2::LEFT_BOTTOM,
            text,
            theme::small(),
            MARK,
        );
    }
}

fn dimmed(painter: &Painter, is_out_of_date: bool) -> Painter {
    let mut painter = painter.clone();
    painter.multiply_opacity(if is_out_of_date { theme::DIMMED } else { 1.0 });
    painter
}

fn box_of(camera: &Camera, pane: Rect, found: &Match) -> [Pos2; 4] {
    found
        .corners()
        .map(|corner| camera.to_screen(pane, DVec2::from(corner) + 0.5))
}

fn side_on_screen(camera: &Camera, found: &Match) -> f32 {
    (f64::from(found.width.min(found.height)) * camera.zoom) as f32
}

/// Dark text on the mark's own colour, at its highest corner.
fn number(painter: &Painter, pane: Rect, points: &[Pos2; 4], text: String, colour: Color32) {
    let corner = points
        .iter()
        .copied()
        .min_by(|a, b| (a.y + 0.5 * a.x).total_cmp(&(b.y + 0.5 * b.x)))
        .unwrap_or_default();
    // The darkest of the templates' colours needs light text.
    let ink = if colour.intensity() < 0.4 { MARK } else { theme::ON_MARK };
    let text = painter.layout_no_wrap(text, theme::strong(&theme::tiny()), ink);
    let rect = Align2::LEFT_BOTTOM.anchor_size(corner + vec2(-0.75, 0.0), text.size() + vec2(5.0, 0.0));
    let rect = rect.translate(vec2(0.0, (pane.top() - rect.top()).clamp(0.0, rect.height())));
    painter.rect(rect, 2.0, colour, Stroke::new(0.75, MARK_EDGE), StrokeKind::Outside);
    painter.galley(rect.min + vec2(2.5, 0.0), text, ink);
}

fn label(index: usize, found: &Match) -> String {
    let number = widgets::row_number(index, found);
    match found.tracking() {
        Some(Tracking::Lost) => format!("{number} lost"),
        Some(Tracking::Doubtful) => format!("{number}?"),
        _ => number.to_string(),
    }
}

fn found(painter: &Painter, camera: &Camera, pane: Rect, set: &Objects, numbers: Numbers) {
    let boxes = set
        .matches
        .iter()
        .enumerate()
        .map(|(index, found)| (index, found, box_of(camera, pane, found)));
    let seen: Vec<_> = boxes
        .filter(|(_, _, points)| Rect::from_points(points).intersects(pane))
        .collect();
    let is_crowded = seen.len() > MOST_BOXES && numbers == Numbers::WhereTheyFit;
    let mut dots = Mesh::default();
    for (_, found, points) in &seen {
        let (colour, side) = (theme::template_colour(found.template), side_on_screen(camera, found));
        if found.is_lost() {
            painter.extend(Shape::dashed_line(
                &[&points[..], &points[..1]].concat(),
                Stroke::new(1.0, theme::NEAR_MISS),
                3.0,
                3.0,
            ));
        } else if let Some(outline) = set
            .measurements
            .outline(found)
            .filter(|_| !is_crowded && side >= SMALLEST_OUTLINE)
        {
            outlines::draw(painter, camera, pane, outline, Stroke::new(1.25, colour));
        } else if is_crowded || side < SMALLEST_BOX {
            let dot = Rect::from_center_size(
                points[0].lerp(points[2], 0.5).round(),
                Vec2::splat(if is_crowded { 3.0 } else { 4.0 }),
            );
            dots.add_colored_rect(dot.expand(1.0), MARK_EDGE);
            dots.add_colored_rect(dot, colour);
        } else if found.support.is_some() && side >= SMALLEST_NUMBERED {
            // Its outline is the mark, and boxes that cross would hide that.
            painter.add(Shape::closed_line(
                points.to_vec(),
                Stroke::new(1.0, colour.gamma_multiply(0.6)),
            ));
        } else {
            outlined(
                painter,
                points,
                Stroke::new(if side < SMALLEST_NUMBERED { 1.0 } else { 1.5 }, colour),
            );
        }
    }
    painter.add(dots);
    // The best go last, so that their numbers lie on top.
    for (index, found, points) in seen.iter().rev() {
        // A label at the corner of a box would hide a neighbour's outline.
        let has_room = seen.len() <= MOST_NUMBERED && set.measurements.outline(found).is_none();
        let fits = has_room && side_on_screen(camera, found) >= SMALLEST_NUMBERED;
        if numbers == Numbers::All || (numbers == Numbers::WhereTheyFit && fits) {
            let colour = if found.is_lost() {
                theme::NEAR_MISS.to_opaque()
            } else {
                theme::template_colour(found.template)
            };
            number(painter, pane, points, label(*index, found), colour);
        }
    }
}

fn near_misses(painter: &Painter, camera: &Camera, pane: Rect, set: &Objects) {
    let is_near = |miss: &&Match| !set.method.has_own_scale() || set.threshold.is_none_or(|cut| miss.score > cut - 0.1);
    let misses = set.near_misses.iter().filter(is_near).take(MOST_NEAR_MISSES);
    for miss in misses.filter(|miss| side_on_screen(camera, miss) >= SMALLEST_BOX) {
        painter.add(Shape::closed_line(
            box_of(camera, pane, miss).to_vec(),
            Stroke::new(1.0, theme::NEAR_MISS),
        ));
    }
}

/// The chosen match and the one under the pointer always have their boxes, numbers and scores.
fn singled_out(
    painter: &Painter,
    Stage {
        context,
        camera,
        pointer,
        is_dragging,
    }: &Stage<'_>,
    pane: Rect,
    set: &Objects,
) {
    let matches = &set.matches;
    let hovered = match pointer {
        Some(pointer) if !is_dragging => super::gestures::match_at(matches, camera, *pointer),
        _ => None,
    };
    for (index, width) in [(hovered, 1.5), (context.view.chosen, 3.0)] {
        let Some((index, found)) = index.and_then(|index| Some((index, matches.get(index)?))) else {
            continue;
        };
        let points = box_of(camera, pane, found);
        match set.measurements.outline(found) {
            Some(outline) => outlines::draw(painter, camera, pane, outline, Stroke::new(width, MARK)),
            None => outlined(painter, &points, Stroke::new(width, MARK)),
        }
        number(
            painter,
            pane,
            &points,
            format!("{}  ·  {}", label(index, found), widgets::score(found.score)),
            MARK,
        );
    }
}

pub fn drawn_box(painter: &Painter, rect: Rect) {
    outlined(painter, &corners(rect), Stroke::new(2.0, MARK));
}

fn template_box(painter: &Painter, rect: Rect) {
    drawn_box(painter, rect);
    if rect.size().length() <= 24.0 {
        return;
    }
    for corner in corners(rect) {
        let grip = Rect::from_center_size(corner, Vec2::splat(5.0));
        painter.rect(grip, 0.0, MARK, Stroke::new(1.0, MARK_EDGE), StrokeKind::Outside);
    }
}

fn crystal(painter: &Painter, pane: Rect, camera: &Camera, facts: &SliceFacts) {
    let on_screen = |at: DVec2| camera.to_screen(pane, at + 0.5);
    facts
        .outline
        .cell
        .iter()
        .for_each(|edge| outlined(painter, &edge.map(on_screen), Stroke::new(1.0, MARK)));
    let (near, far): (Vec<_>, Vec<_>) = facts.outline.atoms.iter().partition(|atom| !atom.is_far);
    let mut named: Vec<Pos2> = Vec::new();
    for atom in near.into_iter().chain(far) {
        let mut painter = painter.clone();
        painter.multiply_opacity(if atom.is_far { 0.5 } else { 1.0 });
        if let Some([first, second]) = atom.sphere {
            let turns = (0..=48).map(|step| DVec2::from_angle(f64::from(step) * std::f64::consts::TAU / 48.0));
            let circle: Vec<_> = turns
                .map(|turn| on_screen(atom.centre + first * turn.x + second * turn.y))
                .collect();
            painter.add(Shape::line(circle.clone(), Stroke::new(1.0, MARK_EDGE)));
            painter.extend(Shape::dashed_line(&circle, Stroke::new(1.0, MARK), 3.0, 3.0));
        }
        painter.circle(on_screen(atom.centre), 2.0, MARK, Stroke::new(1.0, MARK_EDGE));
        // A name would be unreadable on top of another.
        if named.iter().any(|other| other.distance(on_screen(atom.centre)) < 16.0) {
            continue;
        }
        named.push(on_screen(atom.centre));
        tag(
            &painter,
            on_screen(atom.centre) + vec2(4.0, -4.0),
            Align2::LEFT_BOTTOM,
            atom.element.clone(),
            theme::small(),
            MARK,
        );
    }
}
