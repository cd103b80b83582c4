//! The settings of filters and of pixel math.

use eframe::egui::{self, DragValue, RichText, Slider, Ui};

use crate::app::dialogs::Purpose;
use crate::app::{App, Command, widgets};
use crate::recipe::unused_letter;
use crate::{Border, FilterOp, FilterSettings};

const EXAMPLES: [(&str, &str); 5] = [
    ("luma(a)", "Grey from colour"),
    ("u8(255 - a)", "Invert"),
    ("a > 128", "Threshold"),
    ("u8(pow(a / 255.0, 0.5) * 255)", "Lift the shadows"),
    ("u8(abs(a - b) * 4)", "Difference from b"),
];

impl App {
    pub(super) fn filter_settings(
        &mut self,
        ui: &mut Ui,
        footprint: &mut Option<String>,
        settings: &mut FilterSettings,
    ) {
        widgets::choice(ui, "Take", &mut settings.op);
        if settings.op == FilterOp::Median {
            widgets::row(ui, "Percentile", |ui| {
                ui.add(
                    Slider::new(&mut settings.percentile, 0.0..=100.0)
                        .max_decimals(0)
                        .clamping(egui::SliderClamping::Edits),
                )
            });
        }
        if footprint.is_none() {
            let before = settings.size;
            if widgets::row(ui, "Size", |ui| {
                ui.add(Slider::new(&mut settings.size, 1..=255).logarithmic(true).drag_value_speed(2.0))
            })
            .changed()
            {
                // Sizes are odd, and a step to an even one goes on the same way.
                settings.size = if settings.size + 1 == before && !ui.input(|input| input.pointer.any_down()) {
                    settings.size - 1
                } else {
                    settings.size | 1
                }
                .max(1);
            }
            widgets::choice(ui, "Shape", &mut settings.shape);
        }
        let own = settings.border;
        widgets::pick(
            ui,
            "Border",
            &mut settings.border,
            Border::KINDS
                .map(|border| (if border.kind() == own.kind() { own } else { border }, border.kind().to_owned())),
        );
        if let Border::Constant(value) = &mut settings.border {
            widgets::row(ui, "Value", |ui| ui.add(DragValue::new(value).speed(1.0)));
        }
        if footprint.is_none() {
            self.command_button(ui, &Command::Ask(Purpose::Footprint));
        } else if ui.button("Use a shape instead").clicked() {
            *footprint = None;
        }
    }

    pub(super) fn math_settings(
        &mut self,
        ui: &mut Ui,
        name: &str,
        expression: &mut String,
        inputs: &mut Vec<(String, String)>,
    ) {
        ui.add(
            egui::TextEdit::multiline(expression)
                .font(egui::TextStyle::Monospace)
                .desired_rows(3)
                .desired_width(f32::INFINITY),
        )
        .accessible_name("Expression");
        if let Some(error) = self.live.error(name) {
            let (message, colour) = (error.to_string(), ui.visuals().error_fg_color);
            // The indented lines are the place and its caret, which must stay aligned.
            let caret = message
                .lines()
                .find_map(|line| line.find('^').filter(|_| line.trim().bytes().all(|byte| byte == b'^')));
            let hidden = caret.map_or(0, |caret| caret.saturating_sub(18).max(2));
            for line in message.lines() {
                if line.starts_with("  ") {
                    ui.add(
                        egui::Label::new(
                            RichText::new(line.chars().skip(hidden).collect::<String>()).monospace().color(colour),
                        )
                        .truncate(),
                    );
                } else {
                    ui.colored_label(colour, widgets::sentence(line));
                }
            }
        }
        widgets::section(ui, "Images");
        for (variable, input) in &mut *inputs {
            self.input_picker(ui, variable, name, input);
        }
        ui.horizontal_wrapped(|ui| {
            if ui.button("Add an input").on_hover_text("Names one more earlier step").clicked() {
                inputs.extend(unused_letter(inputs).zip(inputs.first().map(|(_, step)| step.clone())));
            }
            self.command_button(ui, &Command::Ask(Purpose::AddImage));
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
}
