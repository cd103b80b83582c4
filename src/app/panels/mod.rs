//! Everything round the viewer. A panel keeps only what its own widgets need, and changes nothing else.

mod comparison;
mod dock;
mod help;
mod inspector;
mod menu;
mod plots;
mod scrubber;
mod sequence;
mod status;
mod steps;
mod table;
mod timing;
mod toasts;

use eframe::egui::{self, Rect, Ui};

use super::viewer::Readout;
use super::{Context, theme};

#[derive(Default)]
pub struct Panels {
    menu: menu::MenuBar,
    steps: steps::StepList,
    inspector: inspector::Inspector,
    dock: dock::Dock,
    scrubber: scrubber::Scrubber,
    pub toasts: toasts::Toasts,
}

impl Panels {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>, readout: &Readout, activity: Option<&str>) {
        egui::Panel::top("menu").frame(theme::bar(ui)).show(ui, |ui| self.menu.show(ui, context));
        let status = egui::Panel::bottom("status").frame(theme::bar(ui));
        status.show(ui, |ui| status::show(ui, context, readout, activity));
        egui::Panel::left("steps")
            .frame(theme::panel(ui))
            .resizable(true)
            .default_size(176.0)
            .size_range(176.0..=320.0)
            .show(ui, |ui| self.steps.show(ui, context));
        egui::Panel::right("settings")
            .frame(egui::Frame::new().fill(ui.visuals().panel_fill))
            .resizable(false)
            .exact_size(276.0)
            .show(ui, |ui| {
                let area = egui::ScrollArea::vertical().auto_shrink(false);
                area.show(ui, |ui| theme::panel(ui).show(ui, |ui| self.inspector.show(ui, context, readout)));
            });
        let tallest = (ui.available_height() - 220.0).max(150.0);
        egui::Panel::bottom("dock")
            .frame(theme::panel(ui))
            .resizable(true)
            .default_size((ui.available_height() * 0.3).max(176.0))
            .size_range(150.0..=tallest)
            .show(ui, |ui| self.dock.show(ui, context));
        if context.results.frame().is_some() {
            egui::Panel::bottom("timeline").frame(theme::bar(ui)).show(ui, |ui| self.scrubber.show(ui, context));
        }
    }

    /// What lies over the rest of the window.
    pub fn show_over(&mut self, egui: &egui::Context, context: &Context<'_>, panes: Option<Rect>) {
        help::show(egui, context);
        self.toasts.show(egui, context, panes.unwrap_or(egui.content_rect()).max);
    }
}
