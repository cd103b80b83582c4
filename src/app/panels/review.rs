//! The matches just above the cut and the near misses just below it, to be judged one by one.

use eframe::egui::{self, Align2, Rect, RichText, Sense, Stroke, StrokeKind, Ui, UiBuilder, Vec2, vec2};
use matchlight_engine::Doubt;

use super::cutouts::{Cell, Cutouts};
use crate::app::theme::{self, GAP, HALF_GAP};
use crate::app::view_state::ViewChange;
use crate::app::viewer::marks;
use crate::app::{Command, Context, Message, widgets};

const QUESTION_WIDTH: f32 = 168.0;
const TITLE_WIDTH: f32 = 76.0;
const SURROUNDINGS: f64 = 1.5;

#[derive(Default)]
pub struct Review {
    cutouts: Cutouts,
}

impl Review {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>) {
        let doubts = context.doubts();
        let Some(asked) = context.in_question() else {
            return widgets::placeholder(
                ui,
                if context.live.is_settled() {
                    "Nothing is left to review."
                } else {
                    "Searching…"
                },
            );
        };
        if context.view.follows_review && context.live.is_settled() {
            context.send(Message::LookAround(asked.found));
        }
        if context.listed().is_some_and(|listed| listed.is_out_of_date) {
            ui.multiply_opacity(theme::DIMMED);
        }
        let whole = ui.available_rect_before_wrap();
        let (left, right) = whole.split_left_right_at_x(whole.left() + QUESTION_WIDTH);
        query(
            &mut ui.new_child(UiBuilder::new().max_rect(left.shrink2(vec2(HALF_GAP, GAP)))),
            context,
            asked,
        );

        let (upper, lower) = right.split_top_bottom_at_fraction(0.5);
        let mut cells = Vec::new();
        for (room, is_counted, title) in [(upper, true, "Counted"), (lower, false, "Not counted")] {
            let on_this_side = doubts
                .iter()
                .copied()
                .enumerate()
                .filter(|(_, doubt)| doubt.is_counted == is_counted);
            cells.extend(row(ui, context, room.shrink2(vec2(0.0, HALF_GAP)), title, on_this_side));
        }
        self.cutouts.paint(context, &cells, SURROUNDINGS);
        for (painter, rect, found) in &cells {
            marks::tag(
                painter,
                rect.left_bottom() + vec2(2.0, -2.0),
                Align2::LEFT_BOTTOM,
                if found.score.abs() < 10.0 {
                    format!("{:.2}", found.score)
                } else {
                    widgets::score(found.score)
                },
                theme::tiny(),
                theme::MARK,
            );
            if *found == asked.found {
                painter.rect_stroke(
                    *rect,
                    0.0,
                    Stroke::new(3.0, theme::colours(ui).accent),
                    StrokeKind::Outside,
                );
            }
        }
    }
}

fn query(ui: &mut Ui, context: &Context<'_>, asked: Doubt) {
    ui.label(RichText::new("Is this one?").heading());
    let (state, score) = (
        if asked.is_counted { "Counted" } else { "Not counted" },
        widgets::score(asked.found.score),
    );
    ui.weak(format!("{state}, at {score}"));
    let kinds = context.kinds();
    if let Some(name) = kinds.names.get(asked.found.template)
        && kinds.names.len() > 1
    {
        ui.horizontal(|ui| {
            widgets::swatch(ui, asked.found.template);
            ui.add(egui::Label::new(widgets::kind_name(name)).truncate());
        });
    }
    ui.horizontal(|ui| {
        for (answer, command) in [("Yes", Command::Judge(true)), ("No", Command::Judge(false))] {
            let button = egui::Button::new(answer)
                .shortcut_text(widgets::keys(ui.ctx(), &command))
                .min_size(vec2(68.0, theme::ROW + HALF_GAP));
            if ui.add(button).accessible_name(answer).clicked() {
                context.send(command);
            }
        }
    });
}

/// Lays out as many doubts as fit, each with its place among them all.
fn row(
    ui: &Ui,
    context: &Context<'_>,
    room: Rect,
    title: &str,
    doubts: impl Iterator<Item = (usize, Doubt)>,
) -> Vec<Cell> {
    let side = room.height().min(128.0);
    widgets::line(
        ui,
        room.with_max_x(room.left() + TITLE_WIDTH - HALF_GAP),
        Align2::LEFT_CENTER,
        title,
        theme::small(),
        theme::colours(ui).weak,
    );
    let corner = |place: u16| room.left_center() + vec2(TITLE_WIDTH + f32::from(place) * (side + GAP), -side / 2.0);
    let squares = (0..u16::MAX).map(|place| Rect::from_min_size(corner(place), Vec2::splat(side)));
    let cell = |(rect, (index, doubt)): (Rect, (usize, Doubt))| {
        // Part of the square may lie beyond the picture.
        ui.painter().rect_filled(rect, 0.0, theme::colours(ui).control);
        let response = ui.interact(rect, ui.scope_id().with(("doubt", index)), Sense::click());
        widgets::name(
            &response,
            egui::Role::Button,
            &format!("{title} at {}", widgets::score(doubt.found.score)),
        );
        if response.clicked() {
            context.send(ViewChange::Review(index));
        }
        (ui.painter().clone(), rect, doubt.found)
    };
    squares
        .take_while(|rect| rect.right() + HALF_GAP <= room.right())
        .zip(doubts)
        .map(cell)
        .collect()
}
