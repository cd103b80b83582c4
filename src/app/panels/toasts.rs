//! Brief messages that do not block work.

use eframe::egui::{self, Align2, RichText, Ui};
use lucide_icons::Icon;

use crate::app::theme::GAP;
use crate::app::{Context, widgets};
use crate::project::Edit;
use crate::{Error, Result};

const KEPT: usize = 3;

struct Toast {
    content: Result<String>,
    swap: Option<Edit>,
    shown_at: Option<f64>,
}

#[derive(Default)]
pub struct Toasts(Vec<Toast>);

impl Toasts {
    fn push(&mut self, content: Result<String>, swap: Option<Edit>) {
        self.0.retain(|toast| toast.content != content);
        self.0.push(Toast { content, swap, shown_at: None });
        if self.0.len() > KEPT {
            self.0.remove(self.0[..KEPT].iter().position(|toast| toast.content.is_ok()).unwrap_or(0));
        }
    }

    pub fn say(&mut self, text: String) {
        self.push(Ok(text), None);
    }

    pub fn error(&mut self, error: Error) {
        self.push(Err(error), None);
    }

    pub fn offer_swap(&mut self, text: String, swap: Edit) {
        self.withdraw_offer();
        self.push(Ok(text), Some(swap));
    }

    /// After a later edit, a swap would undo more than it says.
    pub fn withdraw_offer(&mut self) {
        self.0.retain(|toast| toast.swap.is_none());
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn first_error(&self) -> Option<Error> {
        self.0.iter().find_map(|toast| toast.content.clone().err())
    }

    /// Errors stay until they are dismissed.
    pub fn show(&mut self, egui: &egui::Context, context: &Context<'_>, corner: egui::Pos2) {
        if self.0.is_empty() {
            return;
        }
        let now = egui.input(|input| input.time);
        let area = egui::Area::new(egui::Id::unique("toasts")).pivot(Align2::RIGHT_BOTTOM).fade_in(false);
        area.fixed_pos(corner - egui::Vec2::splat(GAP)).show(egui, |ui| {
            ui.set_width(340.0);
            self.0.retain_mut(|toast| {
                let age = now - *toast.shown_at.get_or_insert(now);
                let left = context.machine.toast_life().filter(|_| toast.content.is_ok()).map(|life| life - age);
                if let Some(left) = left {
                    egui.request_repaint_after_secs(left.max(0.0) as f32);
                }
                let frame = egui::Frame::popup(ui.style()).inner_margin(GAP);
                let layout = egui::Layout::right_to_left(egui::Align::Min);
                let is_closed = frame.show(ui, |ui| ui.with_layout(layout, |ui| toast.show(ui, context)).inner).inner;
                !is_closed && left.is_none_or(|left| left > 0.0)
            });
        });
    }
}

impl Toast {
    /// Returns whether the user has closed it.
    fn show(&mut self, ui: &mut Ui, context: &Context<'_>) -> bool {
        let mut is_closed = widgets::icon_button(ui, Icon::X, "Dismiss", false).clicked();
        if let Some(swap) = self.swap.take_if(|_| ui.button("Swap").clicked()) {
            context.send(swap);
            is_closed = true;
        }
        let text = match &self.content {
            Ok(text) => RichText::new(text),
            Err(error) => RichText::new(widgets::sentence(error.on_one_line())).color(ui.visuals().error_fg_color),
        };
        ui.vertical(|ui| {
            ui.add_space(3.0);
            ui.add(egui::Label::new(text).wrap());
        });
        is_closed
    }
}
