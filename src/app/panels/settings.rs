//! The settings of the step in hand.

use eframe::egui::{self, DragValue, RichText, Ui};

use crate::Rect;
use crate::app::dialogs::Purpose;
use crate::app::{App, Command, widgets};
use crate::recipe::Action;

impl App {
    pub(super) fn settings(&mut self, ui: &mut Ui) {
        let Some(step) = self.document.selected().cloned() else { return };
        let (name, mut action) = (step.name.as_str(), step.action.clone());
        ui.set_width(ui.available_width());
        if !matches!(action, Action::Match(_)) {
            ui.add(egui::Label::new(RichText::new(name).heading()).truncate());
            if let Some(output) = self.live.output(name) {
                ui.label(RichText::new(output.image.layout().to_string()).weak());
            }
        }
        match &mut action {
            Action::File { path, .. } => {
                ui.add(egui::Label::new(RichText::new(crate::app::files::short_name(path)).weak()).truncate())
                    .on_hover_text(path.to_string_lossy());
                self.command_button(ui, &Command::Ask(Purpose::Locate));
            }
            Action::Sample { .. } | Action::Embedded { .. } => {}
            Action::Orbital { settings, slice, .. } => self.orbital_settings(ui, name, settings, slice),
            Action::Crop { rect, .. } => {
                let mut moved = *rect;
                box_fields(ui, &mut moved);
                if moved != *rect {
                    self.report(|app| app.document.recipe.move_box(name, moved));
                }
            }
            Action::Filter { input, footprint, settings } => {
                self.input_picker(ui, "Input", name, input);
                self.filter_settings(ui, footprint, settings);
            }
            Action::Math { expression, inputs } => self.math_settings(ui, name, expression, inputs),
            Action::Match(matching) => self.match_settings(ui, name, matching),
        }
        if let Some(error) = self.live.error(name).filter(|_| !matches!(action, Action::Math { .. })) {
            ui.colored_label(ui.visuals().error_fg_color, widgets::sentence(error));
        }
        if action != step.action {
            self.document.recipe.action_mut(name).into_iter().for_each(|own| *own = action.clone());
            let dropped = step
                .action
                .inputs()
                .into_iter()
                .skip(1)
                .filter(|input| !action.inputs().contains(input) && !matches!(action, Action::Math { .. }));
            dropped.for_each(|input| self.document.recipe.remove_if_unused(input));
            if changes_meaning(&step.action, &action) {
                self.viewer.styles.remove(name);
            }
        }
        self.display_settings(ui);
    }

    /// Offers the steps before `step`.
    pub(super) fn input_picker(&self, ui: &mut Ui, label: &str, step: &str, input: &mut String) {
        let earlier = self.document.recipe.steps.iter().take_while(|earlier| earlier.name != step);
        widgets::pick(ui, label, input, earlier.map(|earlier| (earlier.name.clone(), earlier.name.clone())));
    }
}

/// Whether the values are now of another kind, for which a chosen range makes no sense.
fn changes_meaning(before: &Action, after: &Action) -> bool {
    match (before, after) {
        (Action::Match(before), Action::Match(after)) => before.settings.method != after.settings.method,
        (Action::Orbital { slice: before, .. }, Action::Orbital { slice: after, .. }) => before.show != after.show,
        _ => false,
    }
}

fn box_fields(ui: &mut Ui, rect: &mut Rect) {
    for (label, value, least) in [
        ("Left", &mut rect.x, 0),
        ("Top", &mut rect.y, 0),
        ("Width", &mut rect.width, 1),
        ("Height", &mut rect.height, 1),
    ] {
        widgets::row(ui, label, |ui| ui.add(DragValue::new(value).range(least..=crate::pixels::MAX_SIDE)));
    }
}
