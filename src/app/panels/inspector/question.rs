//! "What are you looking for?", with an illustrated answer for each way to find things.

use eframe::egui::{self, Align2, Color32, Painter, Pos2, Rect, Sense, Shape, Stroke, StrokeKind, Ui, Vec2, vec2};
use matchlight_core::weights;
use strum::VariantArray;

use crate::app::theme::{self, HALF_GAP, RADIUS};
use crate::app::widgets;
use crate::{MatchSettings, Method};

const CARD_HEIGHT: f32 = 56.0;

#[derive(Clone, Copy, PartialEq, VariantArray)]
pub enum Answer {
    Copies,
    Outline,
    Alike,
}

impl Answer {
    pub fn of(settings: &MatchSettings) -> Self {
        if settings.has_model() {
            Self::Alike
        } else if settings.is_by_shape() {
            Self::Outline
        } else {
            Self::Copies
        }
    }

    fn described(self) -> (&'static str, &'static str) {
        match self {
            Self::Copies => ("Copies", "For icons, marks and printed parts."),
            Self::Outline => ("Same outline", "For parts that overlap or glint."),
            Self::Alike => ("Things like it", "For cells, seeds, cars and fruit."),
        }
    }

    /// Nothing is downloaded for an answer, so without the network it is the learned model that finds things alike.
    fn applied_to(self, settings: &MatchSettings) -> MatchSettings {
        let plain = settings.finding_objects(false);
        match self {
            Self::Copies | Self::Outline => {
                let from = if settings.has_model() { &plain } else { settings };
                from.by_method(if self == Self::Outline {
                    Method::Shape
                } else {
                    Method::default()
                })
            }
            Self::Alike if weights::path().exists() => settings.finding_objects(true),
            Self::Alike => settings.learning(true),
        }
    }

    fn illustrate(self, painter: &Painter, centre: Pos2, ink: Color32) {
        let ring = |at: Vec2, radii: Vec2, turn: f32, corners: u8| -> Vec<_> {
            let corner = |step: u8| Vec2::angled(std::f32::consts::TAU * f32::from(step) / f32::from(corners)) * radii;
            (0..corners)
                .map(|step| centre + at + egui::emath::Rot2::from_angle(turn) * corner(step))
                .collect()
        };
        let (stroke, fill) = (Stroke::new(1.25, ink), ink.gamma_multiply(0.35));
        match self {
            Self::Copies => {
                for left in [-19.0, 0.0, 19.0] {
                    painter.add(Shape::convex_polygon(
                        ring(vec2(left, 0.0), Vec2::splat(9.0), std::f32::consts::FRAC_PI_4, 4),
                        fill,
                        stroke,
                    ));
                    painter.circle_filled(centre + vec2(left - 2.0, -2.0), 2.0, ink);
                }
            }
            Self::Outline => {
                for (at, turn) in [(vec2(-15.0, 1.0), 0.0), (vec2(-2.0, -2.0), 0.5), (vec2(15.0, 1.0), 0.2)] {
                    painter.add(Shape::closed_line(ring(at, Vec2::splat(10.5), turn, 6), stroke));
                }
            }
            Self::Alike => {
                for (at, radii, turn) in [
                    (vec2(-18.0, 1.0), vec2(9.0, 6.0), 1.0),
                    (vec2(-3.0, -5.0), vec2(5.5, 4.5), 0.0),
                    (vec2(1.0, 7.0), vec2(6.5, 4.0), 2.9),
                    (vec2(17.0, -1.0), vec2(10.0, 7.5), 2.2),
                ] {
                    painter.add(Shape::convex_polygon(ring(at, radii, turn, 20), fill, stroke));
                }
            }
        }
    }
}

pub fn show(ui: &mut Ui, settings: &mut MatchSettings) {
    widgets::section(ui, "What are you looking for?");
    let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), CARD_HEIGHT), Sense::hover());
    let (chosen, colours) = (Answer::of(settings), theme::colours(ui));
    let (pitch, mut explained) = ((row.width() + HALF_GAP) / 3.0, chosen);
    for (place, &answer) in (0_u8..).zip(Answer::VARIANTS) {
        let card = Rect::from_min_size(
            row.min + vec2(pitch * f32::from(place), 0.0),
            vec2(pitch - HALF_GAP, CARD_HEIGHT),
        );
        let (title, response) = (
            answer.described().0,
            ui.interact(card, ui.scope_id().with(("answer", place)), Sense::click()),
        );
        widgets::name(&response, egui::Role::RadioButton, title);
        let (fill, edge, ink) = match (answer == chosen, response.hovered() || response.has_focus()) {
            (true, _) => (colours.chosen, colours.accent, colours.strong),
            (false, true) => (colours.hovered, colours.hovered, colours.strong),
            (false, false) => (colours.control, colours.control, colours.text),
        };
        ui.painter()
            .rect(card, RADIUS, fill, Stroke::new(1.0, edge), StrokeKind::Inside);
        let drawing = if answer == chosen { colours.accent } else { colours.weak };
        answer.illustrate(ui.painter(), card.center_top() + vec2(0.0, 19.0), drawing);
        widgets::line(
            ui,
            card.shrink2(vec2(1.0, HALF_GAP)),
            Align2::CENTER_BOTTOM,
            title,
            theme::small(),
            ink,
        );
        if response.hovered() {
            explained = answer;
        }
        if response.clicked() && answer != chosen {
            *settings = answer.applied_to(settings);
        }
    }
    widgets::note(ui, explained.described().1);
}
