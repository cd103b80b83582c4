//! Any command, filter, sample or picture, by a few letters of its name.

use eframe::egui::{self, Button, Key, Modifiers, Ui};
use matchlight_engine::project::NewStep;
use matchlight_engine::project::recipe::SampleRecipe;
use strum::VariantArray;

use super::close_with;
use crate::app::previews::{FILTERS, sized};
use crate::app::theme::{self, GAP, ROW};
use crate::app::view_state::Sheet;
use crate::app::{Command, Context, widgets};

const WIDTH: f32 = 440.0;
const SHOWN: usize = 12;

#[derive(Default)]
pub struct Palette {
    typed: String,
    chosen: usize,
}

fn offers(context: &Context<'_>) -> impl Iterator<Item = (String, Command)> {
    let commands = Command::listed().filter(|&command| *command != Command::Show(Sheet::Palette));
    let commands = commands.map(|command| (command.label().to_owned(), command.clone()));
    let filters = FILTERS.map(|(op, name, _)| {
        (
            format!("Add a filter: {name}"),
            Command::Add(NewStep::Filter(sized(op, context.view.preferences.filter_size))),
        )
    });
    let samples = SampleRecipe::VARIANTS.iter().map(|&sample| Command::Sample(sample));
    let samples = samples.map(|command| (format!("Sample: {}", command.label()), command));
    let entries = context.results.sequence().entries();
    let pictures = context.results.order().iter().enumerate();
    let pictures = pictures.map(|(place, &entry)| (format!("Go to {}", entries[entry].name), Command::GoTo(place)));
    commands.chain(filters).chain(samples).chain(pictures)
}

impl Palette {
    /// The commands that have every typed word. What can be done now, and what begins with the letters, comes first.
    fn found(&self, context: &Context<'_>) -> Vec<(String, Command)> {
        let typed = self.typed.trim().to_lowercase();
        let has_all_words = |title: &str| typed.split_whitespace().all(|word| title.to_lowercase().contains(word));
        let mut found: Vec<_> = offers(context).filter(|(title, _)| has_all_words(title)).collect();
        found.sort_by_cached_key(|(title, command)| {
            (!command.is_enabled(context), !title.to_lowercase().starts_with(&typed))
        });
        found
    }

    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>) {
        ui.set_width(WIDTH);
        let presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key));
        let (down, up, enters) = (presses(Key::ArrowDown), presses(Key::ArrowUp), presses(Key::Enter));
        let field =
            egui::TextEdit::singleline(&mut self.typed).hint_text("Type a command, a filter or a picture's name");
        let field = ui
            .add(field.margin(GAP).desired_width(f32::INFINITY))
            .accessible_name("Command");
        field.request_focus();
        let found = self.found(context);
        let before = if field.changed() { 0 } else { self.chosen };
        self.chosen = (before + down).saturating_sub(up).min(found.len().saturating_sub(1));
        ui.add_space(theme::HALF_GAP);
        ui.spacing_mut().item_spacing.y = 1.0;
        for (index, (title, command)) in found
            .iter()
            .enumerate()
            .skip((self.chosen + 1).saturating_sub(SHOWN))
            .take(SHOWN)
        {
            let (is_chosen, is_enabled) = (index == self.chosen, command.is_enabled(context));
            let button = Button::selectable(is_chosen, title).shortcut_text(widgets::keys(ui.ctx(), command));
            let button = ui.add_enabled(is_enabled, button.truncate().min_size(egui::vec2(WIDTH, ROW + 4.0)));
            if button.clicked() || (is_chosen && is_enabled && enters > 0) {
                close_with(context, command.clone());
            }
        }
        ui.add_space(theme::HALF_GAP);
        match found.len() {
            0 => widgets::note(ui, "Nothing has that name. Try fewer letters."),
            count if count > SHOWN => widgets::note(ui, format!("{SHOWN} of {count}. Type to narrow them down.")),
            _ => {}
        }
    }
}
