//! The list of steps.

use eframe::egui::{self, Button, RichText, Ui};
use lucide_icons::Icon;

use crate::app::dialogs::Purpose;
use crate::app::theme::ROW;
use crate::app::{App, Command, widgets};
use crate::recipe::{Action, Step};

fn icon(action: &Action) -> Icon {
    match action {
        Action::File { .. } | Action::Sample { .. } | Action::Embedded { .. } => Icon::Image,
        Action::Orbital { .. } => Icon::Atom,
        Action::Crop { .. } => Icon::SquareDashed,
        Action::Filter { .. } => Icon::Sparkles,
        Action::Math { .. } => Icon::SquareFunction,
        Action::Match(_) => Icon::ScanSearch,
    }
}

impl App {
    pub(super) fn steps(&mut self, ui: &mut Ui) {
        widgets::section(ui, "Steps");
        egui::ScrollArea::vertical().max_height(ui.available_height() - 3.0 * ROW).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            self.document.recipe.steps.clone().iter().for_each(|step| self.step_row(ui, step));
        });
        ui.separator();
        ui.menu_button("Add step", |ui| {
            for command in [
                Command::AddFilter,
                Command::AddMath,
                Command::Ask(Purpose::AddImage),
                Command::Ask(Purpose::AddTemplates),
                Command::AddOrbital,
            ] {
                self.menu_item(ui, &command);
            }
        });
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            for (icon, command) in [
                (Icon::ArrowUp, Command::MoveUp),
                (Icon::ArrowDown, Command::MoveDown),
                (Icon::EyeOff, Command::ToggleStep),
                (Icon::Trash2, Command::Delete),
                (Icon::Undo2, Command::Undo),
                (Icon::Redo2, Command::Redo),
            ] {
                self.command_icon(ui, icon, &command);
            }
        });
    }

    fn step_row(&mut self, ui: &mut Ui, step: &Step) {
        if let Some((_, typed)) = self.panels.renaming.as_mut().filter(|(name, _)| *name == step.name) {
            let field =
                ui.add(egui::TextEdit::singleline(typed).desired_width(f32::INFINITY)).accessible_name("Step name");
            if !field.lost_focus() {
                return field.request_focus();
            }
            let typed = typed.trim().to_owned();
            self.panels.renaming = None;
            if !ui.input(|input| input.key_pressed(egui::Key::Escape)) {
                self.report(|app| app.document.recipe.rename(&step.name, &typed).map(|()| app.document.select(&typed)));
            }
            return;
        }
        let count = self
            .live
            .output(&step.name)
            .and_then(|output| output.matched.as_ref())
            .map(|matched| matched.listing.matches.len());
        let count = count
            .map(|count| if self.document.active_match() == Some(&step.name) { self.matches().len() } else { count });
        let badge = match self.live.error(&step.name) {
            _ if step.off => RichText::new("off").weak(),
            Some(_) => RichText::new(Icon::TriangleAlert.unicode()).color(ui.visuals().error_fg_color),
            None => RichText::new(count.map(|count| count.to_string()).unwrap_or_default()).strong(),
        };
        let name = if step.off { RichText::new(&step.name).weak().strikethrough() } else { RichText::new(&step.name) };
        let is_selected = self.document.selected().is_some_and(|selected| selected.name == step.name);
        let button = Button::selectable(
            is_selected,
            (RichText::new(icon(&step.action).unicode()), egui::AtomExt::atom_shrink(name, true)),
        )
        .right_text(badge)
        .truncate()
        .min_size(egui::vec2(ui.available_width(), ROW + 2.0));
        let response = ui.add(button).accessible_name(format!("Step {}", step.name));
        if response.clicked() || response.secondary_clicked() {
            self.document.select(&step.name);
        }
        let mut renames = response.double_clicked();
        response.context_menu(|ui| {
            renames |= ui.button("Rename").clicked();
            for command in [Command::ToggleStep, Command::MoveUp, Command::MoveDown, Command::Delete] {
                self.menu_item(ui, &command);
            }
        });
        if renames {
            self.panels.renaming = Some((step.name.clone(), step.name.clone()));
        }
    }
}
