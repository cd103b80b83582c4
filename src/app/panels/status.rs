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
            let activity = activity.map(|activity| (activity.to_owned(), None));
            if let Some((activity, share)) = activity.or_else(|| background_activity(context)) {
                ui.separator();
                let progress = match share {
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

/// With the share that is done, if that is known.
fn background_activity(context: &Context<'_>) -> Option<(String, Option<f32>)> {
    let sequence = context.results.sequence();
    let all = sequence.frames().len();
    match sequence.survey().map(|survey| survey.results().len()).filter(|&done| done < all) {
        _ if context.live.is_slow() => Some(("Working".into(), context.results.progress())),
        Some(done) => Some((format!("{done} of {all} frames"), Some(done as f32 / all as f32))),
        None => (sequence.is_listing() && all == 0).then(|| ("Listing the frames".into(), None)),
    }
}
