//! The line at the bottom: the probe, the count, the time and the adapter.

use eframe::egui::{self, RichText, Ui};

use crate::app::{App, widgets};

impl App {
    pub(super) fn status(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                ui.label(
                    RichText::new(if self.hides_machine { "Test adapter" } else { self.graphics.gpu.name() }).weak(),
                );
                let timing = self.total_timing();
                ui.separator();
                ui.label(format!(
                    "{} {}",
                    widgets::duration(timing.total),
                    if timing.is_wall_time { "wall time" } else { "on the GPU" }
                ));
                if self.matched().is_some() {
                    ui.separator();
                    ui.label(RichText::new(widgets::counted(self.matches().len())).strong());
                }
                if let Some(activity) = self.intake.activity().or_else(|| self.live.is_slow().then(|| "Working".into()))
                {
                    ui.separator();
                    match self.live.engine.progress() {
                        Some(share) => ui.add(egui::ProgressBar::new(share).desired_width(100.0).desired_height(6.0)),
                        None => ui.spinner(),
                    }
                    .accessible_name("Progress");
                    ui.label(activity);
                }
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    ui.add(egui::Label::new(self.viewer.probe.join("     ")).truncate())
                });
            });
        });
    }
}
