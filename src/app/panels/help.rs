//! The sheet of keys and gestures.

use eframe::egui::{self, RichText};

use crate::app::theme::{self, GAP};
use crate::app::{Command, Context};

const GESTURES: [(&str, &str); 9] = [
    ("Cut a template", "Drag"),
    ("Cut one more template", "Shift+drag"),
    ("Move or resize its box", "Drag the box or an edge"),
    ("Nudge the box", "Arrows"),
    ("Resize it by a pixel", "Shift+arrows"),
    ("Zoom about the pointer", "Scroll"),
    ("Pan with any tool", "Right or middle drag"),
    ("See the step's input", "Hold I"),
    ("Rename a step", "Double-click it"),
];

pub fn show(egui: &egui::Context, context: &Context<'_>) {
    if !context.view.shows_help {
        return;
    }
    let keys =
        Command::listed().filter_map(|command| Some((command.label(), egui.format_shortcut(&command.shortcut()?))));
    let rows: Vec<_> = GESTURES.iter().map(|&(what, how)| (what, how.to_owned())).chain(keys).collect();
    let sheet =
        egui::Modal::new(egui::Id::unique("help")).frame(egui::Frame::popup(&egui.global_style()).inner_margin(16));
    let sheet = sheet.show(egui, |ui| {
        ui.heading("Drop a picture, drag a box, read the count");
        ui.add_space(GAP);
        ui.horizontal_top(|ui| {
            for (index, column) in rows.chunks(rows.len().div_ceil(3)).enumerate() {
                egui::Grid::new(("help", index)).spacing([2.0 * GAP, 0.0]).show(ui, |ui| {
                    for (what, how) in column {
                        ui.label(what.trim_end_matches('…'));
                        ui.label(RichText::new(how).color(theme::accent(ui)));
                        ui.end_row();
                    }
                });
                ui.add_space(2.0 * GAP);
            }
        });
        ui.button("Close").clicked()
    });
    if sheet.inner || sheet.should_close() {
        context.send(Command::Help);
    }
}
