//! The line at the bottom: the probe, the count, the time and the adapter.

use eframe::egui::{self, RichText, Ui};

use crate::app::viewer::Readout;
use crate::app::{Context, widgets};

pub fn show(ui: &mut Ui, context: &Context<'_>, readout: &Readout, activity: Option<&str>) {
    ui.horizontal(|ui| {
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            ui.label(RichText::new(context.machine.adapter()).weak());
            let timing = context.timing();
            let clock = if timing.is_wall_time { "wall time" } else { "on the GPU" };
            ui.separator();
            ui.label(format!("{} {clock}", widgets::duration(timing.total)));
            if let Some(listed) = context.listed() {
                let count = widgets::counted(listed.set.matches.len());
                ui.separator();
                ui.label(if listed.is_out_of_date {
                    RichText::new(count + ", out of date").weak()
                } else {
                    RichText::new(count).strong()
                });
            }
            if let Some(activity) = activity.map(String::from).or_else(|| background_activity(context)) {
                ui.separator();
                let progress = match context.results.progress() {
                    Some(share) => ui.add(egui::ProgressBar::new(share).desired_width(100.0).desired_height(6.0)),
                    None => ui.spinner(),
                };
                progress.accessible_name("Progress");
                ui.label(activity);
            }
            ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                ui.add(egui::Label::new(readout.probe.join("     ")).truncate())
            });
        });
    });
}

fn background_activity(context: &Context<'_>) -> Option<String> {
    let sequence = context.results.sequence();
    match sequence.survey().filter(|survey| !survey.is_done()) {
        _ if context.live.is_slow() => Some("Working".into()),
        Some(survey) => Some(format!("{} of {} frames", survey.results().len(), sequence.frames().len())),
        None => (sequence.is_listing() && sequence.frames().is_empty()).then(|| "Listing the frames".into()),
    }
}
