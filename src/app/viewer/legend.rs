//! What a pane's colours and lengths mean. `size` is 1 on screen, and more on a large print.

use eframe::egui::{Align2, Color32, FontId, Mesh, Painter, Pos2, Rect, Vec2, vec2};
use matchlight_core::formats::annotate::colour_of;
use matchlight_ops::view::ColourMap;

use super::marks::tag;
use crate::FrameMatches;
use crate::app::theme::{self, GAP, HALF_GAP, MARK, MARK_EDGE, RADIUS};

const SEGMENTS: u32 = 32;
const COLOUR_BAR: Vec2 = vec2(72.0, 8.0);
const LONGEST_SCALE_BAR: f32 = 120.0;

fn font(size: f32) -> FontId {
    FontId {
        size: theme::small().size * size,
        ..theme::small()
    }
}

/// Two or three digits.
fn brief(value: f32) -> String {
    match value.abs() {
        size if size < f32::EPSILON.powi(4) => "0".into(),
        0.01..10.0 => ((value * 100.0).round() / 100.0).to_string(),
        10.0..1e5 => format!("{value:.0}"),
        _ => format!("{value:.1e}"),
    }
}

/// Returns the room that it took.
pub fn colour_bar(painter: &Painter, right_top: Pos2, colours: ColourMap, range: [f32; 2], size: f32) -> Rect {
    let [first, last] = range.map(|end| painter.layout_no_wrap(brief(end), font(size), MARK));
    let (bar, gap) = (COLOUR_BAR * size, 6.0 * size);
    let whole = vec2(
        first.size().x + bar.x + last.size().x + 4.0 * gap,
        first.size().y + GAP * size,
    );
    let whole = Align2::RIGHT_TOP.anchor_size(right_top, whole);
    painter.rect_filled(whole, RADIUS * size, MARK_EDGE);
    let bar = Align2::LEFT_CENTER.anchor_size(whole.left_center() + vec2(first.size().x + 2.0 * gap, 0.0), bar);
    let top = whole.top() + HALF_GAP * size;
    painter.galley(Pos2::new(whole.left() + gap, top), first, MARK);
    painter.galley(Pos2::new(bar.right() + gap, top), last, MARK);

    let mut mesh = Mesh::default();
    for step in 0..=SEGMENTS {
        let share = step as f32 / SEGMENTS as f32;
        let [r, g, b] = colours.colour(share.into());
        for down in [0.0, 1.0] {
            mesh.colored_vertex(bar.lerp_inside(vec2(share, down)), Color32::from_rgb(r, g, b));
        }
        if step > 0 {
            mesh.indices
                .extend([2, 1, 0, 2, 3, 1].map(|corner| 2 * step - 2 + corner));
        }
    }
    painter.rect_filled(bar.expand(size), 0.0, theme::NEAR_MISS);
    painter.add(mesh);
    whole
}

/// A round length, in the lower left corner of `picture`.
pub fn scale_bar(painter: &Painter, picture: Rect, points_per_unit: f64, unit: &str, size: f32) {
    let longest = f64::from((LONGEST_SCALE_BAR * size).min(picture.width() / 3.0)) / points_per_unit;
    let decade = 10_f64.powf(longest.log10().floor());
    let length = [5.0, 2.0]
        .map(|digit| digit * decade)
        .into_iter()
        .find(|length| *length <= longest)
        .unwrap_or(decade);
    let text = painter.layout_no_wrap(format!("{} {unit}", length as f32), font(size), MARK);
    let (bar, gap) = (vec2((length * points_per_unit) as f32, 3.0 * size), 6.0 * size);
    let whole = vec2(bar.x.max(text.size().x) + 2.0 * gap, bar.y + text.size().y + 2.0 * gap);
    let whole = Align2::LEFT_BOTTOM.anchor_size(picture.left_bottom() + vec2(GAP, -GAP) * size, whole);
    painter.rect_filled(whole, RADIUS * size, MARK_EDGE);
    painter.rect_filled(
        Align2::CENTER_BOTTOM.anchor_size(whole.center_bottom() - vec2(0.0, gap), bar),
        0.0,
        MARK,
    );
    painter.galley(whole.center_top() + vec2(-text.size().x / 2.0, gap / 2.0), text, MARK);
}

/// Each class's name and share in its colour, in the picture's lower right corner.
pub fn classes(painter: &Painter, picture: Rect, frame: &FrameMatches) {
    let classes = frame.measurements.groups.classes.iter().enumerate().rev();
    for (line, (index, class)) in (0_u16..).zip(classes) {
        let at = picture.right_bottom() - vec2(HALF_GAP, HALF_GAP + 15.0 * f32::from(line));
        let (text, colour) = (
            format!("{}: {}", class.name, frame.share_of(index)),
            colour_of(0, Some(index), true),
        );
        tag(
            painter,
            at,
            Align2::RIGHT_BOTTOM,
            text,
            theme::strong(&theme::small()),
            theme::colour(colour),
        );
    }
}
