//! The menu bar and the help sheet.

use eframe::egui::{self, Button, RichText, Ui};

use super::App;
use super::commands::{Command, MENUS};
use super::files::short_name;
use super::theme::{self, GAP};
use crate::named::Named;
use crate::recipe::SampleRecipe;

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

impl App {
    pub(super) fn menu_bar(&mut self, ui: &mut Ui) {
        egui::Panel::top("menu").frame(theme::bar(ui)).show(ui, |ui| {
            egui::MenuBar::new().ui(ui, |ui| {
                for (title, groups) in MENUS {
                    if title == "Help" {
                        ui.menu_button("Samples", |ui| {
                            for &sample in SampleRecipe::ALL {
                                self.menu_item(ui, &Command::Sample(sample));
                            }
                        });
                    }
                    ui.menu_button(title, |ui| {
                        for (index, group) in groups.iter().enumerate() {
                            if index > 0 {
                                ui.separator();
                            }
                            group.iter().for_each(|command| self.menu_item(ui, command));
                            if (title, index) == ("File", 0) {
                                self.recent_files(ui);
                            }
                        }
                    });
                }
            });
        });
    }

    pub(super) fn menu_item(&mut self, ui: &mut Ui, command: &Command) {
        let keys = command.shortcut().map(|shortcut| ui.ctx().format_shortcut(&shortcut)).unwrap_or_default();
        let button = Button::new(command.label()).shortcut_text(keys).selected(self.is_on(command) == Some(true));
        if ui.add_enabled(self.is_enabled(command), button).clicked() {
            self.pending.push(command.clone());
        }
    }

    fn recent_files(&mut self, ui: &mut Ui) {
        ui.add_enabled_ui(!self.store.settings.recent.is_empty(), |ui| {
            ui.menu_button("Recent", |ui| {
                for path in &self.store.settings.recent {
                    if ui.button(short_name(path)).on_hover_text(path.to_string_lossy()).clicked() {
                        self.pending.push(Command::OpenRecent(path.clone()));
                    }
                }
            });
        });
    }

    pub(super) fn help(&mut self, context: &egui::Context) {
        if !self.shows_help {
            return;
        }
        let keys = Command::listed()
            .filter_map(|command| Some((command.label(), context.format_shortcut(&command.shortcut()?))));
        let rows: Vec<_> = GESTURES.iter().map(|&(what, how)| (what, how.to_owned())).chain(keys).collect();
        let sheet = egui::Modal::new(egui::Id::unique("help"))
            .frame(egui::Frame::popup(&context.global_style()).inner_margin(16))
            .show(context, |ui| {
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
        self.shows_help = !sheet.inner && !sheet.should_close();
    }
}
