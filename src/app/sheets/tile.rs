//! The grid that both galleries are.

use eframe::egui::{self, Align2, Rect, Response, Sense, Stroke, StrokeKind, Ui, Vec2, vec2};

use crate::app::theme::{self, GAP, HALF_GAP, RADIUS};
use crate::app::widgets;

pub const PICTURE: Vec2 = vec2(168.0, 112.0);
const ROWS: usize = 3;
const SPACING: f32 = 1.5 * GAP;
const LINE: f32 = 15.0;

/// The width of a grid of this many tiles. Three rows are as many as the smallest window has room for.
pub fn width(count: usize) -> f32 {
    count.div_ceil(ROWS) as f32 * (PICTURE.x + SPACING) - SPACING
}

pub fn grid(ui: &mut Ui, count: usize, mut tile: impl FnMut(&mut Ui, usize)) {
    let columns = count.div_ceil(ROWS);
    for first in (0..count).step_by(columns) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = SPACING;
            (first..count.min(first + columns)).for_each(|index| tile(ui, index));
        });
        ui.add_space(HALF_GAP);
    }
}

pub fn show(ui: &mut Ui, sense: Sense, title: &str, remark: &str, paint: impl FnOnce(&Ui, Rect)) -> Response {
    let (whole, response) = ui.allocate_exact_size(PICTURE + vec2(0.0, HALF_GAP + 2.0 * LINE), sense);
    widgets::name(&response, egui::Role::Button, title);
    let (colours, picture) = (theme::colours(ui), Rect::from_min_size(whole.min, PICTURE));
    paint(ui, picture);
    if sense.senses_click() && (response.hovered() || response.has_focus()) {
        ui.painter()
            .rect_stroke(picture, RADIUS, Stroke::new(2.0, colours.accent), StrokeKind::Outside);
    }
    let text = whole.with_min_y(picture.bottom() + HALF_GAP);
    widgets::line(
        ui,
        text,
        Align2::LEFT_TOP,
        title,
        theme::strong(&theme::body()),
        colours.text,
    );
    widgets::line(ui, text, Align2::LEFT_BOTTOM, remark, theme::small(), colours.weak);
    response
}
