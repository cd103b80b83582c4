//! The settings of the step in hand. The widgets work on a copy of the step, and a changed copy becomes an edit.

mod cleaning;
mod cut;
mod display;
mod mask;
mod matching;
mod orbital;

use std::path::Path;

use eframe::egui::{self, RichText, Ui};

use crate::Rect;
use crate::app::dialogs::Purpose;
use crate::app::view_state::ViewChange;
use crate::app::{Command, Context, widgets};
use crate::formats::short_name;
use crate::project::Edit;
use crate::project::recipe::Action;

#[derive(Default)]
pub struct Inspector {
    brush: mask::Brush,
}

impl Inspector {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>) {
        let Some(step) = context.selected() else { return };
        let (name, mut action) = (step.name.as_str(), step.action.clone());
        ui.set_width(ui.available_width());
        if !matches!(action, Action::Match(_)) {
            ui.add(egui::Label::new(RichText::new(context.label(name)).heading()).truncate());
            if let Some(output) = context.output(name) {
                ui.label(RichText::new(output.layout.to_string()).weak());
            }
        }
        if let Some(error) = context.error(name).filter(|_| !matches!(action, Action::Math { .. })) {
            widgets::callout(ui, ui.visuals().error_fg_color, error.on_one_line(), |_| {});
        }
        match &mut action {
            Action::File { path, .. } => file_settings(ui, context, name, path),
            Action::Sample { .. } | Action::Embedded { .. } | Action::Held(_) => {}
            Action::Orbital { settings, slice, .. } => orbital::show(ui, context, name, settings, slice),
            Action::Crop { rect, .. } => box_settings(ui, context, name, *rect),
            Action::Filter { input, footprint, settings } => {
                input_picker(ui, context, "Input", name, input);
                cleaning::filter(ui, context, footprint, settings);
            }
            Action::Math { expression, inputs } => cleaning::math(ui, context, name, expression, inputs),
            Action::Match(matching) => matching::show(ui, context, name, matching, &mut self.brush),
        }
        for note in context.output(name).filter(|_| !step.off).iter().flat_map(|output| &output.notes) {
            widgets::note(ui, note);
        }
        if changes_meaning(&step.action, &action) {
            context.send(ViewChange::Style(name.into(), None));
        }
        if action != step.action {
            context.send(Edit::Set { step: name.into(), action });
        }
        display::show(ui, context, matches!(step.action, Action::Match(_)));
    }
}

/// Offers the steps before `step`.
fn input_picker(ui: &mut Ui, context: &Context<'_>, label: &str, step: &str, input: &mut String) {
    let earlier = context.recipe.steps.iter().take_while(|earlier| earlier.name != step);
    widgets::pick(ui, label, input, earlier.map(|earlier| (earlier.name.clone(), context.label(&earlier.name))));
}

/// Whether the values are now of another kind, for which a chosen range makes no sense.
fn changes_meaning(before: &Action, after: &Action) -> bool {
    match (before, after) {
        (Action::Match(before), Action::Match(after)) => before.settings.method != after.settings.method,
        (Action::Orbital { slice: before, .. }, Action::Orbital { slice: after, .. }) => before.show != after.show,
        _ => false,
    }
}

fn file_settings(ui: &mut Ui, context: &Context<'_>, name: &str, own: &Path) {
    let frame = context.live.frame().filter(|_| context.is_scene(name));
    let path = frame.map_or(own, |frame| &frame.path);
    ui.add(egui::Label::new(RichText::new(short_name(path)).weak()).truncate()).on_hover_text(path.to_string_lossy());
    widgets::command_button(ui, context, &Command::Ask(Purpose::Locate));
}

fn box_settings(ui: &mut Ui, context: &Context<'_>, name: &str, rect: Rect) {
    let mut to = rect;
    for (label, value, least) in
        [("Left", &mut to.x, 0), ("Top", &mut to.y, 0), ("Width", &mut to.width, 1), ("Height", &mut to.height, 1)]
    {
        widgets::row(ui, label, |ui| ui.add(widgets::field(value, least..=crate::pixels::MAX_SIDE)));
    }
    if to != rect {
        context.send(Edit::MoveBox { template: name.into(), to });
    }
}
