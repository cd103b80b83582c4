//! The bar at the top: the menus, the document's name and the ways to view it.

use std::time::Duration;

use eframe::egui::{self, Align, Button, Layout, RichText, Ui, ViewportCommand};
use lucide_icons::Icon;
use matchlight_core::formats::short_name;

use super::Readout;
use crate::app::command::MENUS;
use crate::app::view_state::{Compare, Sheet};
use crate::app::{Command, Context, theme, widgets};

const VIEWS: [(Compare, &str); 6] = [
    (Compare::Alone, "Picture"),
    (Compare::SideBySide, "Side by side"),
    (Compare::Overlay, "Overlay"),
    (Compare::Wipe, "Wipe"),
    (Compare::Difference, "Difference"),
    (Compare::Methods, "Methods"),
];

#[derive(Default)]
pub struct MenuBar {
    /// The title, as the window's frame has it.
    title: String,
}

fn title(context: &Context<'_>) -> String {
    format!(
        "{}{}",
        context.project.title(),
        if context.project.is_changed() { " *" } else { "" }
    )
}

impl MenuBar {
    pub fn name_window(&mut self, egui: &egui::Context, context: &Context<'_>) {
        let title = title(context);
        if title != self.title {
            egui.send_viewport_cmd(ViewportCommand::Title(format!("{title} - Matchlight")));
            self.title = title;
        }
    }
}

pub fn show(ui: &mut Ui, context: &Context<'_>, readout: &Readout<'_>) {
    egui::MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.spacing_mut().button_padding.x = 6.0;
        for (title, groups) in MENUS {
            ui.menu_button(title, |ui| menu(ui, context, groups));
        }
        if ui.button("Samples").clicked() {
            context.send(Command::Show(Sheet::Samples));
        }
        ui.separator();
        widgets::command_icon(ui, context, Icon::Undo2, &Command::Undo);
        widgets::command_icon(ui, context, Icon::Redo2, &Command::Redo);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            widgets::command_icon(ui, context, Icon::PanelRight, &Command::FoldSide);
            let (palette, title) = (
                Command::Show(Sheet::Palette),
                format!("{} Commands", Icon::Search.unicode()),
            );
            if ui
                .button(title)
                .accessible_name("Commands")
                .on_hover_text(widgets::tip(ui, &palette))
                .clicked()
            {
                context.send(palette);
            }
            if !context.recipe.steps.is_empty() {
                ui.separator();
                views(ui, context, readout.zoom);
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| document_name(ui, context));
        });
    });
}

/// Adds the view's controls, from the right.
fn views(ui: &mut Ui, context: &Context<'_>, zoom: f64) {
    let percent = 100.0 * zoom * f64::from(ui.pixels_per_point());
    let button = Button::new(RichText::new(format!("{percent:.*}%", usize::from(percent < 10.0))).weak());
    let button = ui.add_sized([52.0, theme::ROW], button).accessible_name("Zoom");
    if button.on_hover_text(widgets::tip(ui, &Command::ActualSize)).clicked() {
        context.send(Command::ActualSize);
    }
    for (compare, title) in VIEWS.into_iter().rev() {
        let command = Command::View(compare);
        let button = ui.add_enabled(
            command.is_enabled(context),
            Button::selectable(command.is_on(context), title),
        );
        let why_not = match compare {
            Compare::Methods => "It needs a match.",
            _ => "Choose a filter step, or pin a picture as the reference.",
        };
        let button = button.accessible_name(command.label()).on_disabled_hover_text(why_not);
        if button.on_hover_text(widgets::tip(ui, &command)).clicked() {
            context.send(command);
        }
    }
}

fn document_name(ui: &mut Ui, context: &Context<'_>) {
    let project = context.project;
    let place = project
        .path()
        .map_or("This recipe has no file yet.".into(), |path| path.display().to_string());
    let state = if project.is_changed() {
        "\nIt has changes that are not saved."
    } else {
        ""
    };
    ui.add_space(theme::GAP);
    ui.add(egui::Label::new(RichText::new(title(context)).weak()).truncate())
        .on_hover_text(place + state);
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
        if group.contains(&Command::LightTheme) {
            adapters(ui, context);
        }
    }
}

fn adapters(ui: &mut Ui, context: &Context<'_>) {
    ui.menu_button("Adapter", |ui| {
        for label in [None]
            .into_iter()
            .chain(context.graphics.adapters.iter().cloned().map(Some))
        {
            let (text, command) = (
                label.clone().unwrap_or("The fastest".into()),
                Command::UseAdapter(label),
            );
            if ui
                .add(
                    Button::new(text)
                        .selected(command.is_on(context))
                        .wrap_mode(egui::TextWrapMode::Extend),
                )
                .clicked()
            {
                context.send(command);
            }
        }
    });
}

fn recent_files(ui: &mut Ui, context: &Context<'_>) {
    let recent = &context.settings().recent;
    ui.add_enabled_ui(!recent.is_empty(), |ui| {
        ui.menu_button("Recent", |ui| {
            for path in recent {
                if ui
                    .button(short_name(path))
                    .on_hover_text(path.to_string_lossy())
                    .clicked()
                {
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
