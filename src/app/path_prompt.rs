//! A field to type a path in, for desktops that have no file dialog.

use std::path::PathBuf;

use eframe::egui::{self, Key};

use super::Command;
use super::dialogs::Purpose;

pub struct PathPrompt {
    pub purpose: Purpose,
    pub typed: String,
}

impl PathPrompt {
    /// Once it is closed, the path that was given, if any.
    pub fn show(&mut self, context: &egui::Context) -> Option<Vec<PathBuf>> {
        let sheet = egui::Modal::new(egui::Id::unique("path"))
            .frame(super::theme::sheet(context))
            .show(context, |ui| {
                ui.set_width(420.0);
                ui.heading(Command::Ask(self.purpose).label().trim_end_matches('…'));
                ui.weak("No file dialog was found. Type a path, or install xdg-desktop-portal or zenity.");
                ui.add(egui::TextEdit::singleline(&mut self.typed).desired_width(f32::INFINITY))
                    .accessible_name("Path")
                    .request_focus();
                let path = PathBuf::from(self.typed.trim());
                let replaces = self.purpose.saves().is_some() && path.is_file();
                ui.horizontal(|ui| {
                    let is_given = ui.button(if replaces { "Replace the file" } else { "OK" }).clicked()
                        || (!replaces && ui.input(|input| input.key_pressed(Key::Enter)));
                    if ui.button("Cancel").clicked() {
                        Some(Vec::new())
                    } else {
                        (is_given && !self.typed.trim().is_empty()).then(|| vec![path])
                    }
                })
                .inner
            });
        if sheet.should_close() {
            Some(Vec::new())
        } else {
            sheet.inner
        }
    }
}
