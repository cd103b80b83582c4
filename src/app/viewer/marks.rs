//! What is drawn over the pictures: boxes, lines, and a slice's cell and atoms.

use eframe::egui::{Align2, Color32, FontId, Mesh, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, Vec2, vec2};
use glam::DVec2;
use matchlight_core::formats::annotate::colour_of;
use matchlight_core::objects::{Objects, Row};
use matchlight_ops::orbital::SliceFacts;
use matchlight_ops::stats::Ruler;

use super::camera::Camera;
use super::pane::Stage;
use super::{Subject, contours, corrections, legend, outlines, pointer, trails, zones};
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
    for stroke in [Stroke::new(stroke.width + 1.0, MARK_EDGE), stroke] {
        painter.add(if points.len() > 2 {
            Shape::closed_line(points.to_vec(), stroke)
        } else {
            Shape::line(points.to_vec(), stroke)
        });
    }
}

/// The same for a ring that was drawn by hand. Its edges are separate lines, since a hairpin would have a long mitre.
pub fn ring(painter: &Painter, corners: &[Pos2], stroke: Stroke) {
    for stroke in [Stroke::new(stroke.width + 1.0, MARK_EDGE), stroke] {
        for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            painter.line_segment([from, to], stroke);
        }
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
            let picture = camera
                .box_on_screen(pane, output.layout.bounds())
                .intersect(painter.clip_rect());
            let painter = &dimmed(&painter.with_clip_rect(picture), listed.is_out_of_date);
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
            found(painter, stage, pane, &listed.set, numbers);
            zones::draw(painter, camera, pane, &listed.set);
            if let Some(frame) = (!context.classes().is_empty())
                .then(|| context.frame_matches())
                .flatten()
            {
                legend::classes(painter, picture, &frame);
            }
        }
        if let Some(region) = context.matching().and_then(|step| step.settings.region) {
            widgets::dashed(painter, camera.box_on_screen(pane, region), Stroke::new(1.5, MARK));
        }
    } else if let Some(set) = output.objects.as_ref()
        && context.compare() == Compare::Methods
    {
        found(
            &dimmed(painter, subject.is_out_of_date),
            stage,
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
            corrections::rejected(painter, camera, pane, &listed.set);
            corrections::added(painter, camera, pane, &listed.set);
            if context.view.preferences.shows_boxes {
                near_misses(painter, camera, pane, &listed.set);
            }
            corrections::idle(painter, camera, pane, &listed.set, &context.corrections());
            let is_correcting = pointer::show(painter, stage, pane, &listed.set);
            singled_out(painter, stage, pane, &listed.set, is_correcting);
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

fn label(found: &Match) -> String {
    let number = widgets::number_of(found);
    match found.tracking() {
        Some(Tracking::Lost) => format!("{number} lost"),
        Some(Tracking::Doubtful) => format!("{number}?"),
        _ => number.to_string(),
    }
}

/// An object is marked by its outline, or else by a dot. Boxes and numbers are the user's choice.
fn found(painter: &Painter, Stage { context, camera, .. }: &Stage<'_>, pane: Rect, set: &Objects, numbers: Numbers) {
    let boxes = set.matches.iter().map(|found| (found, box_of(camera, pane, found)));
    let seen: Vec<_> = boxes
        .filter(|(_, points)| Rect::from_points(points).intersects(pane))
        .collect();
    let (is_crowded, groups) = (
        seen.len() > MOST_BOXES && numbers != Numbers::All,
        &set.measurements.groups,
    );
    let shows_boxes = context.view.preferences.shows_boxes && !is_crowded;
    // Kinds and classes need the colours more.
    let shows_lineages = groups.classes.is_empty() && context.kinds().names.len() <= 1;
    let mut dots = Mesh::default();
    for (found, points) in &seen {
        let row = Row {
            pixel_size: context.pixel_size(),
            ..Row::new(found, &set.measurements)
        };
        let colour = match found.founder() {
            Some(founder) if shows_lineages => theme::lineage_colour(founder),
            _ => theme::colour(colour_of(
                found.template,
                groups.class_of(&row),
                !groups.classes.is_empty(),
            )),
        };
        let (side, centre) = (
            side_on_screen(camera, found),
            camera.to_screen(pane, DVec2::from(found.centre()) + 0.5),
        );
        let outline = set
            .measurements
            .outline(found)
            .filter(|_| !is_crowded && side >= SMALLEST_OUTLINE);
        if found.is_lost() {
            let ring = [&points[..], &points[..1]].concat();
            painter.extend(Shape::dashed_line(&ring, Stroke::new(1.0, theme::NEAR_MISS), 3.0, 3.0));
        } else if shows_boxes && side >= SMALLEST_BOX {
            outlined(painter, points, Stroke::new(1.0, colour));
        } else if is_crowded {
            let dot = Rect::from_center_size(centre.round(), Vec2::splat(3.0));
            dots.add_colored_rect(dot.expand(1.0), MARK_EDGE);
            dots.add_colored_rect(dot, colour);
        } else if outline.is_none() {
            painter.circle(
                centre,
                (side / 9.0).clamp(2.0, 4.5),
                colour,
                Stroke::new(1.0, MARK_EDGE),
            );
        }
        if let Some(outline) = outline {
            outlines::draw(painter, camera, pane, outline, Stroke::new(1.5, colour));
        }
    }
    painter.add(dots);
    // The best go last, so that their numbers lie on top.
    for (found, _) in seen.iter().rev() {
        let side = side_on_screen(camera, found);
        let fits = seen.len() <= MOST_NUMBERED && side >= SMALLEST_BOX;
        let is_in_doubt = matches!(found.tracking(), Some(Tracking::Lost | Tracking::Doubtful));
        if numbers == Numbers::All || (fits && (numbers == Numbers::WhereTheyFit || is_in_doubt)) {
            let centre = camera.to_screen(pane, DVec2::from(found.centre()) + 0.5);
            let has_dot = set.measurements.outline(found).is_none() && !shows_boxes;
            let (at, anchor) = if has_dot {
                (centre + vec2(3.0, -3.0), Align2::LEFT_BOTTOM)
            } else {
                (centre, Align2::CENTER_CENTER)
            };
            tag(
                painter,
                at,
                anchor,
                label(found),
                FontId::proportional((side / 2.5).clamp(8.0, 11.0)),
                MARK,
            );
        }
    }
}

/// An object's outline, or else its box.
pub fn around(painter: &Painter, camera: &Camera, pane: Rect, set: &Objects, found: &Match, stroke: Stroke) {
    match set.measurements.outline(found) {
        Some(outline) => outlines::draw(painter, camera, pane, outline, stroke),
        None => outlined(painter, &box_of(camera, pane, found), stroke),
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
    is_correcting: bool,
) {
    let matches = &set.matches;
    let hovered = match pointer {
        Some(pointer) if !is_dragging && !is_correcting => super::gestures::match_at(matches, camera, *pointer),
        _ => None,
    };
    for (index, width) in [(hovered, 1.5), (context.view.chosen, 3.0)] {
        let Some(found) = index.and_then(|index| matches.get(index)) else {
            continue;
        };
        let points = box_of(camera, pane, found);
        around(painter, camera, pane, set, found, Stroke::new(width, MARK));
        number(
            painter,
            pane,
            &points,
            format!("{}  ·  {}", label(found), widgets::score(found.score)),
            MARK,
        );
    }
}

pub fn drawn_box(painter: &Painter, rect: Rect) {
    outlined(painter, &corners(rect), Stroke::new(1.25, MARK));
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
