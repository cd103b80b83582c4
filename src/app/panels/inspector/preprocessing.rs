//! The settings of filters and of pixel math.

use eframe::egui::{self, DragValue, RichText, Ui};
use matchlight_engine::project::recipe::{REFERENCE_NAME, unused_letter};

use super::input_picker;
use crate::app::dialogs::Purpose;
use crate::app::previews::sized;
use crate::app::{Command, Context, widgets};
use crate::{Border, Error, FilterOp, FilterSettings};

/// The number of an expression's characters that fit in the panel before its mistake.
const SHOWN_BEFORE_MISTAKE: usize = 16;
const EXAMPLES: [(&str, &str); 6] = [
    ("luma(a)", "Grey from colour"),
    ("u8(255 - a)", "Invert"),
    ("a > 128", "Threshold"),
    ("u8(pow(a / 255.0, 0.5) * 255)", "Lift the shadows"),
    ("u8(abs(a - b) * 4)", "Difference from b"),
    ("a - ref", "Less the pinned reference"),
];

pub fn filter(ui: &mut Ui, context: &Context<'_>, footprint: &mut Option<String>, settings: &mut FilterSettings) {
    let op = settings.op;
    widgets::choice(ui, "Filter", &mut settings.op);
    if settings.op != op {
        *settings = switched(settings, op);
        // A footprint is no kernel, and a kernel no footprint.
        if op.is_linear() || settings.op.is_linear() {
            *footprint = None;
        }
    }
    if settings.op == FilterOp::Median {
        widgets::row(ui, "Percentile", |ui| {
            ui.add(widgets::slider(&mut settings.percentile, 0.0..=100.0).max_decimals(0))
        });
    }
    if settings.op.takes_sigma() {
        let sigma = widgets::slider(&mut settings.sigma, 0.3..=50.0)
            .logarithmic(true)
            .max_decimals(2);
        widgets::row(ui, "Sigma", |ui| ui.add(sigma));
    }
    if settings.op.takes_size() && footprint.is_none() {
        widgets::row(ui, "Size", |ui| widgets::odd_slider(ui, &mut settings.size, 1..=255));
    }
    if !settings.op.is_linear() && footprint.is_none() {
        widgets::choice(ui, "Shape", &mut settings.shape);
    }
    let current = settings.border;
    let borders = Border::KINDS.map(|border| {
        (
            if border.kind() == current.kind() {
                current
            } else {
                border
            },
            border.kind().to_owned(),
        )
    });
    widgets::pick(ui, "Border", &mut settings.border, borders);
    if let Border::Constant(value) = &mut settings.border {
        widgets::row(ui, "Value", |ui| ui.add(DragValue::new(value).speed(1.0)));
    }
    match (settings.op, &footprint) {
        (FilterOp::Kernel, _) => widgets::command_button(ui, context, &Command::Ask(Purpose::Kernel)),
        (op, _) if op.is_linear() => {}
        (_, None) => widgets::command_button(ui, context, &Command::Ask(Purpose::Footprint)),
        (_, Some(_)) => {
            if ui.button("Use a shape instead").clicked() {
                *footprint = None;
            }
        }
    }
}

/// Another filter starts with about the reach of the one before.
fn switched(settings: &FilterSettings, before: FilterOp) -> FilterSettings {
    let size = if before.takes_sigma() {
        ((settings.sigma * 12_f64.sqrt()) as u32 | 1).min(255)
    } else {
        settings.size
    };
    let sigma = if before.takes_sigma() {
        settings.sigma
    } else {
        sized(FilterOp::Gaussian, size).sigma
    };
    FilterSettings {
        size,
        sigma,
        ..settings.clone()
    }
    .in_effect(false)
}

pub fn math(
    ui: &mut Ui,
    context: &Context<'_>,
    name: &str,
    expression: &mut String,
    inputs: &mut Vec<(String, String)>,
) {
    let editor = egui::TextEdit::multiline(expression)
        .font(egui::TextStyle::Monospace)
        .desired_rows(3);
    ui.add(editor.desired_width(f32::INFINITY))
        .accessible_name("Expression");
    if let Some(error) = context.error(name) {
        explain(ui, &error);
    }
    widgets::section(ui, "Images");
    for (variable, input) in &mut *inputs {
        let is_pinned = variable == REFERENCE_NAME && context.recipe.reference.as_ref() == Some(input);
        ui.add_enabled_ui(!is_pinned, |ui| input_picker(ui, context, variable, name, input));
    }
    ui.horizontal_wrapped(|ui| {
        if ui
            .button("Add an input")
            .on_hover_text("Names one more earlier step")
            .clicked()
        {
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
        let shown: String = line
            .chars()
            .skip(mistake.marked.start.saturating_sub(SHOWN_BEFORE_MISTAKE))
            .collect();
        ui.add(egui::Label::new(RichText::new(shown).monospace().color(colour)).truncate());
    }
    ui.colored_label(colour, widgets::sentence(&mistake.advice));
}
