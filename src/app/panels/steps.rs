//! The list of steps.

use eframe::egui::{self, Button, RichText, Ui};
use lucide_icons::Icon;

use crate::app::dialogs::Purpose;
use crate::app::theme::ROW;
use crate::app::view_state::ViewChange;
use crate::app::{Command, Context, widgets};
use crate::project::recipe::{Action, Step};
use crate::project::{Edit, NewStep};

fn icon(action: &Action) -> Icon {
    match action {
        Action::File { .. } | Action::Sample { .. } | Action::Embedded { .. } | Action::Held(_) => Icon::Image,
        Action::Orbital { .. } => Icon::Atom,
        Action::Crop { .. } => Icon::SquareDashed,
        Action::Filter { .. } => Icon::Sparkles,
        Action::Math { .. } => Icon::SquareFunction,
        Action::Match(_) => Icon::ScanSearch,
    }
}

#[derive(Default)]
pub struct StepList {
    /// A step's name, and what is being typed for it.
    renaming: Option<(String, String)>,
}

impl StepList {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>) {
        widgets::section(ui, "Steps");
        let selected = context.selected().map(|step| &step.name);
        egui::ScrollArea::vertical().max_height(ui.available_height() - 3.0 * ROW).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            for step in &context.recipe.steps {
                match &self.renaming {
                    Some((name, _)) if *name == step.name => self.name_field(ui, context),
                    _ => self.row(ui, context, step, selected == Some(&step.name)),
                }
            }
        });
        ui.separator();
        ui.menu_button("Add step", |ui| {
            for command in [
                Command::Add(NewStep::Filter),
                Command::Add(NewStep::Math),
                Command::Ask(Purpose::AddImage),
                Command::Ask(Purpose::AddTemplates),
                Command::Add(NewStep::Orbital),
            ] {
                widgets::menu_item(ui, context, &command);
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
                widgets::command_icon(ui, context, icon, &command);
            }
        });
    }

    fn name_field(&mut self, ui: &mut Ui, context: &Context<'_>) {
        let Some((step, typed)) = &mut self.renaming else { return };
        let field = ui.add(egui::TextEdit::singleline(typed).desired_width(f32::INFINITY)).accessible_name("Step name");
        if !field.lost_focus() {
            return field.request_focus();
        }
        if !ui.input(|input| input.key_pressed(egui::Key::Escape)) {
            context.send(Edit::Rename { step: step.clone(), to: typed.trim().into() });
        }
        self.renaming = None;
    }

    fn row(&mut self, ui: &mut Ui, context: &Context<'_>, step: &Step, is_selected: bool) {
        let label = context.label(&step.name);
        let name = if step.off { RichText::new(&label).weak().strikethrough() } else { RichText::new(&label) };
        let button = Button::selectable(
            is_selected,
            (RichText::new(icon(&step.action).unicode()), egui::AtomExt::atom_shrink(name, true)),
        )
        .right_text(badge(ui, context, step))
        .truncate()
        .min_size(egui::vec2(ui.available_width(), ROW + 2.0));
        let response = ui.add(button).accessible_name(format!("Step {label}"));
        if response.clicked() || response.secondary_clicked() {
            context.send(ViewChange::Select(step.name.clone()));
        }
        let mut renames = response.double_clicked();
        response.context_menu(|ui| {
            renames |= ui.button("Rename").clicked();
            for command in [Command::ToggleStep, Command::MoveUp, Command::MoveDown, Command::Delete] {
                widgets::menu_item(ui, context, &command);
            }
        });
        if renames {
            self.renaming = Some((step.name.clone(), step.name.clone()));
        }
    }
}

fn badge(ui: &Ui, context: &Context<'_>, step: &Step) -> RichText {
    if step.off {
        return RichText::new("off").weak();
    }
    if context.error(&step.name).is_some() {
        return RichText::new(Icon::TriangleAlert.unicode()).color(ui.visuals().error_fg_color);
    }
    match context.listed_by(&step.name) {
        Some(listed) if listed.is_out_of_date => RichText::new("…").weak(),
        Some(listed) => RichText::new(listed.set.matches.len().to_string()).strong(),
        None => RichText::default(),
    }
}
