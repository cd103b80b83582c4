//! The settings of filters and of pixel math.

use eframe::egui::{self, DragValue, RichText, Ui};

use super::input_picker;
use crate::app::dialogs::Purpose;
use crate::app::{Command, Context, widgets};
use crate::project::recipe::unused_letter;
use crate::{Border, Error, FilterOp, FilterSettings};

/// So many characters of an expression fit in the panel before its mistake.
const SHOWN_BEFORE_MISTAKE: usize = 16;
const EXAMPLES: [(&str, &str); 5] = [
    ("luma(a)", "Grey from colour"),
    ("u8(255 - a)", "Invert"),
    ("a > 128", "Threshold"),
    ("u8(pow(a / 255.0, 0.5) * 255)", "Lift the shadows"),
    ("u8(abs(a - b) * 4)", "Difference from b"),
];

pub fn filter(ui: &mut Ui, context: &Context<'_>, footprint: &mut Option<String>, settings: &mut FilterSettings) {
    let op = settings.op;
    widgets::choice(ui, "Take", &mut settings.op);
    if settings.op != op {
        settings.percentile = FilterSettings::default().percentile;
    }
    if settings.op == FilterOp::Median {
        widgets::row(ui, "Percentile", |ui| {
            ui.add(widgets::slider(&mut settings.percentile, 0.0..=100.0).max_decimals(0))
        });
    }
    if footprint.is_none() {
        odd_size(ui, &mut settings.size);
        widgets::choice(ui, "Shape", &mut settings.shape);
    }
    let own = settings.border;
    let borders =
        Border::KINDS.map(|border| (if border.kind() == own.kind() { own } else { border }, border.kind().to_owned()));
    widgets::pick(ui, "Border", &mut settings.border, borders);
    if let Border::Constant(value) = &mut settings.border {
        widgets::row(ui, "Value", |ui| ui.add(DragValue::new(value).speed(1.0)));
    }
    if footprint.is_none() {
        widgets::command_button(ui, context, &Command::Ask(Purpose::Footprint));
    } else if ui.button("Use a shape instead").clicked() {
        *footprint = None;
    }
}

fn odd_size(ui: &mut Ui, size: &mut u32) {
    let before = *size;
    let slider = widgets::slider(size, 1..=255).logarithmic(true).drag_value_speed(2.0);
    if widgets::row(ui, "Size", |ui| ui.add(slider)).changed() {
        // A key's step to an even size goes on the same way.
        let was_stepped_down = *size + 1 == before && !ui.input(|input| input.pointer.any_down());
        *size = if was_stepped_down { *size - 1 } else { *size } | 1;
    }
}

pub fn math(
    ui: &mut Ui,
    context: &Context<'_>,
    name: &str,
    expression: &mut String,
    inputs: &mut Vec<(String, String)>,
) {
    let editor = egui::TextEdit::multiline(expression).font(egui::TextStyle::Monospace).desired_rows(3);
    ui.add(editor.desired_width(f32::INFINITY)).accessible_name("Expression");
    if let Some(error) = context.error(name) {
        explain(ui, &error);
    }
    widgets::section(ui, "Images");
    for (variable, input) in &mut *inputs {
        input_picker(ui, context, variable, name, input);
    }
    ui.horizontal_wrapped(|ui| {
        if ui.button("Add an input").on_hover_text("Names one more earlier step").clicked() {
            inputs.extend(unused_letter(inputs).zip(inputs.first().map(|(_, step)| step.clone())));
        }
        widgets::command_button(ui, context, &Command::Ask(Purpose::AddImage));
        if inputs.len() > 1 && ui.button("Drop the last").clicked() {
            inputs.pop();
        }
        ui.menu_button("Examples", |ui| {
            for (example, meaning) in EXAMPLES {
                if ui.add(egui::Button::new(meaning).shortcut_text(example)).clicked() {
                    *expression = example.into();
                }
            }
        });
    });
}

fn explain(ui: &mut Ui, error: &Error) {
    let colour = ui.visuals().error_fg_color;
    let Some(mistake) = error.mistake() else {
        ui.colored_label(colour, widgets::sentence(error));
        return;
    };
    ui.colored_label(colour, widgets::sentence(&mistake.problem));
    for line in [&mistake.excerpt, &mistake.carets()] {
        let shown: String = line.chars().skip(mistake.marked.start.saturating_sub(SHOWN_BEFORE_MISTAKE)).collect();
        ui.add(egui::Label::new(RichText::new(shown).monospace().color(colour)).truncate());
    }
    ui.colored_label(colour, widgets::sentence(&mistake.advice));
}
