//! Brief messages that do not block work, and the log that keeps them.

use std::collections::VecDeque;

use eframe::egui::{self, Align2, RichText, Ui};
use lucide_icons::Icon;
use matchlight_engine::project::roles::Guess;

use crate::app::theme::{self, GAP};
use crate::app::view_state::ViewChange;
use crate::app::{Context, widgets};
use crate::{Error, Result};

const SHOWN: usize = 3;
const LOGGED: usize = 50;
const WIDTH: f32 = 340.0;
/// How long a toast stays, in seconds.
const PLAIN_LIFE: f64 = 6.0;
/// How long a toast stays for an error, or an offer.
const LONG_LIFE: f64 = 15.0;

struct Toast {
    content: Result<String>,
    swap: Option<Guess>,
    shown_at: Option<f64>,
}

#[derive(Default)]
pub struct Toasts {
    shown: Vec<Toast>,
    /// The newest first.
    log: VecDeque<Result<String>>,
}

fn text(ui: &Ui, content: &Result<String>) -> egui::Label {
    let text = match content {
        Ok(text) => RichText::new(text),
        Err(error) => RichText::new(widgets::sentence(error.on_one_line())).color(theme::colours(ui).error),
    };
    egui::Label::new(text).wrap()
}

impl Toasts {
    fn push(&mut self, content: Result<String>, swap: Option<Guess>) {
        self.log.retain(|logged| *logged != content);
        self.log.push_front(content.clone());
        self.log.truncate(LOGGED);
        self.shown.retain(|toast| toast.content != content);
        self.shown.push(Toast {
            content,
            swap,
            shown_at: None,
        });
        if self.shown.len() > SHOWN {
            self.shown.remove(
                self.shown[..SHOWN]
                    .iter()
                    .position(|toast| toast.content.is_ok())
                    .unwrap_or(0),
            );
        }
    }

    pub fn say(&mut self, text: String) {
        self.push(Ok(text), None);
    }

    pub fn error(&mut self, error: Error) {
        self.push(Err(error), None);
    }

    pub fn offer_swap(&mut self, guess: Guess) {
        self.withdraw_offer();
        self.push(
            Ok(format!("{} is small, so it is an example.", guess.picture.name())),
            Some(guess),
        );
    }

    /// After a later edit, a swap would undo more than it says.
    pub fn withdraw_offer(&mut self) {
        self.shown.retain(|toast| toast.swap.is_none());
    }

    pub fn first_error(&self) -> Option<Error> {
        self.log.iter().rev().find_map(|content| content.clone().err())
    }

    /// Shows the log's button, so that an error which has left can still be read.
    pub fn log_button(&self, ui: &mut Ui) {
        let errors = self.log.iter().filter(|content| content.is_err()).count();
        if errors == 0 {
            return;
        }
        let title = RichText::new(format!("{} {errors}", Icon::TriangleAlert.unicode())).weak();
        let button = ui
            .add(egui::Button::new(title).frame_when_inactive(false))
            .accessible_name("Earlier messages");
        egui::Popup::menu(&button.on_hover_text("Earlier messages")).show(|ui| {
            ui.set_width(WIDTH);
            ui.spacing_mut().item_spacing.y = GAP;
            egui::ScrollArea::vertical().max_height(WIDTH).show(ui, |ui| {
                for content in &self.log {
                    ui.add(text(ui, content));
                }
            });
        });
    }

    pub fn show(&mut self, egui: &egui::Context, context: &Context<'_>, corner: egui::Pos2) {
        if self.shown.is_empty() {
            return;
        }
        let now = egui.input(|input| input.time);
        let area = egui::Area::new(egui::Id::unique("toasts"))
            .pivot(Align2::RIGHT_BOTTOM)
            .fade_in(false);
        area.fixed_pos(corner - egui::Vec2::splat(GAP)).show(egui, |ui| {
            ui.set_width(WIDTH);
            self.shown.retain_mut(|toast| {
                let frame = egui::Frame::popup(ui.style()).inner_margin(GAP);
                let layout = egui::Layout::right_to_left(egui::Align::Min);
                let shown = frame.show(ui, |ui| ui.with_layout(layout, |ui| toast.show(ui, context)).inner);
                if toast.shown_at.is_none() || shown.response.contains_pointer() || !context.machine.do_toasts_leave() {
                    toast.shown_at = Some(now);
                }
                let life = if toast.content.is_ok() && toast.swap.is_none() {
                    PLAIN_LIFE
                } else {
                    LONG_LIFE
                };
                let left = toast.shown_at.map_or(life, |shown_at| shown_at + life - now);
                egui.request_repaint_after_secs(left.max(0.0) as f32);
                !shown.inner && left > 0.0
            });
        });
    }
}

impl Toast {
    /// Returns whether the user has closed it.
    fn show(&mut self, ui: &mut Ui, context: &Context<'_>) -> bool {
        let mut is_closed = widgets::icon_button(ui, Icon::X, "Dismiss", false).clicked();
        if self.swap.is_some()
            && ui.button("Search it instead").clicked()
            && let Some(guess) = self.swap.take()
        {
            context.send(guess.swap);
            context.send(ViewChange::Frame(guess.picture));
            is_closed = true;
        }
        ui.vertical(|ui| {
            ui.add_space(3.0);
            ui.add(text(ui, &self.content));
        });
        is_closed
    }
}
