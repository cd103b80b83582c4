//! Brief messages that do not block work.

use eframe::egui::{self, Align2, RichText};
use lucide_icons::Icon;

use super::theme::GAP;
use super::{Command, widgets};
use crate::{Error, Result};

const KEPT: usize = 3;
const SECONDS: f64 = 7.0;

struct Toast {
    content: Result<String>,
    offer: Option<Command>,
    shown_at: Option<f64>,
}

#[derive(Default)]
pub struct Toasts(Vec<Toast>);

impl Toasts {
    fn push(&mut self, content: Result<String>, offer: Option<Command>) {
        // An older offer would undo more than it says.
        self.0.retain(|toast| toast.content != content && toast.offer.is_none());
        self.0.push(Toast { content, offer, shown_at: None });
        self.0.drain(..self.0.len().saturating_sub(KEPT));
    }

    pub fn outcome(&mut self, outcome: Result<String>) {
        self.push(outcome, None);
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.push(Ok(text.into()), None);
    }

    pub fn error(&mut self, error: &Error) {
        self.push(Err(error.clone()), None);
    }

    pub fn offer(&mut self, text: String, command: Command) {
        self.push(Ok(text), Some(command));
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn first_error(&self) -> Option<Error> {
        self.0.iter().find_map(|toast| toast.content.clone().err())
    }

    /// Returns an offer that was taken. Errors stay until they are dismissed, and everything does unless `expires`.
    pub fn show(&mut self, context: &egui::Context, corner: egui::Pos2, expires: bool) -> Option<Command> {
        let (now, mut taken) = (context.input(|input| input.time), None);
        if self.0.is_empty() {
            return None;
        }
        egui::Area::new(egui::Id::unique("toasts"))
            .pivot(Align2::RIGHT_BOTTOM)
            .fixed_pos(corner - egui::Vec2::splat(GAP))
            .fade_in(false)
            .show(context, |ui| {
                ui.set_width(340.0);
                self.0.retain_mut(|toast| {
                    let left = *toast.shown_at.get_or_insert(now) + SECONDS - now;
                    let is_timed = expires && toast.content.is_ok();
                    if is_timed {
                        context.request_repaint_after_secs(left.max(0.0) as f32);
                    }
                    let frame = egui::Frame::popup(ui.style()).inner_margin(GAP).show(ui, |ui| {
                        ui.with_layout(egui::Layout::right_to_left(egui::Align::Min), |ui| {
                            let mut is_closed = widgets::icon_button(ui, Icon::X, "Dismiss", false).clicked();
                            if toast.offer.as_ref().is_some_and(|offer| ui.button(offer.label()).clicked()) {
                                (taken, is_closed) = (toast.offer.take(), true);
                            }
                            let text = match &toast.content {
                                Ok(text) => RichText::new(text),
                                Err(error) => {
                                    RichText::new(widgets::sentence(error)).color(ui.visuals().error_fg_color)
                                }
                            };
                            ui.vertical(|ui| {
                                ui.add_space(3.0);
                                ui.add(egui::Label::new(text).wrap());
                            });
                            is_closed
                        })
                        .inner
                    });
                    !frame.inner && (!is_timed || left > 0.0)
                });
            });
        taken
    }
}
