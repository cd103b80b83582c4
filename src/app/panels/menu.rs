//! The menu bar, with the document's name.

use std::time::Duration;

use eframe::egui::{self, Button, RichText, Ui, ViewportCommand};
use strum::VariantArray;

use crate::app::command::MENUS;
use crate::app::{Command, Context, widgets};
use crate::formats::short_name;
use crate::project::recipe::SampleRecipe;

#[derive(Default)]
pub struct MenuBar {
    /// As the window's frame has it.
    title: String,
}

impl MenuBar {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>) {
        egui::MenuBar::new().ui(ui, |ui| {
            for (title, groups) in MENUS {
                if title == "Help" {
                    ui.menu_button("Samples", |ui| {
                        for &sample in SampleRecipe::VARIANTS {
                            widgets::menu_item(ui, context, &Command::Sample(sample));
                        }
                    });
                }
                ui.menu_button(title, |ui| menu(ui, context, groups));
            }
            ui.add_space(24.0);
            self.document_name(ui, context);
        });
    }

    fn document_name(&mut self, ui: &mut Ui, context: &Context<'_>) {
        let project = context.project;
        let title = format!("{}{}", project.title(), if project.is_changed() { " *" } else { "" });
        let place = project.path().map_or("This recipe has no file yet.".into(), |path| path.display().to_string());
        let state = if project.is_changed() { "\nIt has changes that are not saved." } else { "" };
        ui.add(egui::Label::new(RichText::new(&title).weak()).truncate()).on_hover_text(place + state);
        if title != self.title {
            ui.ctx().send_viewport_cmd(ViewportCommand::Title(format!("{title} - Matchlight")));
            self.title = title;
        }
    }
}

fn menu(ui: &mut Ui, context: &Context<'_>, groups: &[&[Command]]) {
    for (index, group) in groups.iter().enumerate() {
        if index > 0 {
            ui.separator();
        }
        for command in *group {
            widgets::menu_item(ui, context, command);
        }
        if group.contains(&Command::New) {
            recent_files(ui, context);
            recoverable_work(ui, context);
        }
    }
}

fn recent_files(ui: &mut Ui, context: &Context<'_>) {
    let recent = &context.settings().recent;
    ui.add_enabled_ui(!recent.is_empty(), |ui| {
        ui.menu_button("Recent", |ui| {
            for path in recent {
                if ui.button(short_name(path)).on_hover_text(path.to_string_lossy()).clicked() {
                    context.send(Command::OpenRecent(path.clone()));
                }
            }
        });
    });
}

fn recoverable_work(ui: &mut Ui, context: &Context<'_>) {
    let drafts = context.drafts();
    ui.add_enabled_ui(!drafts.is_empty(), |ui| {
        ui.menu_button("Recover", |ui| {
            ui.weak("Work that was replaced before it was saved");
            for draft in &drafts {
                let button = Button::new(&draft.title).shortcut_text(ago(draft.saved.elapsed().unwrap_or_default()));
                if ui.add(button).on_hover_text(draft.path.to_string_lossy()).clicked() {
                    context.send(Command::Recover(draft.path.clone()));
                }
            }
        });
    });
}

fn ago(time: Duration) -> String {
    match time.as_secs() / 60 {
        0 => "just now".into(),
        minutes @ ..120 => format!("{minutes} min ago"),
        minutes @ ..2880 => format!("{} hours ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}
