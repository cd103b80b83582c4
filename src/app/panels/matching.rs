//! The settings of a match.

use eframe::egui::{self, DragValue, RichText, Slider, Ui};
use lucide_icons::Icon;

use super::cut;
use crate::app::viewer::Tool;
use crate::app::{App, theme, widgets};
use crate::recipe::{Action, MatchStep};
use crate::{MatchSettings, Method, Span, Threshold};

fn span_fields(ui: &mut Ui, name: &str, span: &mut Span, [least, most]: [f64; 2], suffix: &str) {
    let field = |value, range| {
        DragValue::new(value)
            .range(range)
            .clamp_existing_to_range(false)
            .speed((most - least) / 1000.0)
            .suffix(suffix)
            .max_decimals(2)
    };
    let Span { from, to } = *span;
    ui.add(field(&mut span.from, least..=to)).accessible_name(format!("{name} from"));
    ui.label("to");
    ui.add(field(&mut span.to, from..=most)).accessible_name(format!("{name} to"));
}

impl App {
    pub(super) fn match_settings(&mut self, ui: &mut Ui, name: &str, step: &mut MatchStep) {
        let matched = self.live.output(name).and_then(|output| output.matched.clone());
        ui.horizontal(|ui| {
            let count = matched.as_ref().map_or("–".into(), |_| self.matches().len().to_string());
            ui.label(RichText::new(count).size(28.0).strong());
            ui.label(RichText::new("found").weak());
        });
        if let Some(matched) = &matched {
            cut::plot(ui, matched, &mut step.settings.threshold);
            cut::fields(ui, matched, &mut step.settings.threshold);
        }
        let before = step.settings.method;
        widgets::choice(ui, "Method", &mut step.settings.method);
        if step.settings.method != before {
            // No threshold carries over, and only one method searches poses.
            step.settings = MatchSettings {
                threshold: Threshold::Auto,
                angles: None,
                scales: None,
                track: false,
                ..step.settings.clone()
            };
        }
        let settings = &mut step.settings;
        widgets::row(ui, "Overlap", |ui| {
            ui.add(Slider::new(&mut settings.overlap, 0.0..=1.0).max_decimals(2).clamping(egui::SliderClamping::Edits))
        });
        ui.add_enabled_ui(settings.method == Method::CcoeffNormed, |ui| {
            widgets::optional(ui, "Angles", &mut settings.angles, Span::new(-180.0, 180.0), |ui, span| {
                span_fields(ui, "Angles", span, [-360.0, 360.0], "°");
            });
            widgets::optional(ui, "Scales", &mut settings.scales, Span::new(0.5, 2.0), |ui, span| {
                span_fields(ui, "Scales", span, [0.05, 20.0], "×");
            });
            if self.timeline.count() > 0 {
                ui.checkbox(&mut settings.track, "Track one object");
            }
        });
        if let Some(region) = settings.region {
            ui.horizontal(|ui| {
                ui.label(format!("Only in {}×{} at {}, {}", region.width, region.height, region.x, region.y));
                if widgets::icon_button(ui, Icon::X, "Search everywhere", false).clicked() {
                    (settings.region, self.viewer.tool) = (None, Tool::Template);
                }
            });
        }
        self.templates(ui, name, step);
        egui::CollapsingHeader::new("More").show_unindented(ui, |ui| {
            self.input_picker(ui, "Scene", name, &mut step.input);
            let settings = &mut step.settings;
            widgets::choice(ui, "Alpha", &mut settings.alpha);
            widgets::choice(ui, "Path", &mut settings.path);
            widgets::optional(ui, "At most", &mut settings.max, 10, |ui, max| {
                drop(ui.add(DragValue::new(max).range(1..=100_000)).accessible_name("Most matches"));
            });
            ui.checkbox(&mut settings.grey, "Compare in grey");
            ui.add_enabled(
                settings.has_poses(),
                egui::Checkbox::new(&mut settings.exhaustive, "Every pose at full resolution"),
            );
        });
        for note in matched.iter().flat_map(crate::recipe::Matched::notes) {
            ui.label(RichText::new(widgets::sentence(note)).small().weak());
        }
    }

    fn templates(&mut self, ui: &mut Ui, name: &str, step: &mut MatchStep) {
        widgets::section(ui, if step.templates.len() == 1 { "Template" } else { "Templates" });
        if step.templates.len() == 1 {
            self.mask_editor(ui, name, step);
        } else {
            let (matches, mut removed) = (self.matches(), None);
            for (index, template) in step.templates.iter().enumerate() {
                ui.horizontal(|ui| {
                    ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                        if widgets::icon_button(ui, Icon::X, &format!("Remove {template}"), false).clicked() {
                            removed = Some(index);
                        }
                        ui.strong(matches.iter().filter(|found| found.template == index).count().to_string());
                        ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                            let swatch = ui.allocate_exact_size(egui::Vec2::splat(10.0), egui::Sense::hover()).0;
                            ui.painter().rect_filled(swatch, 2.0, theme::template_colour(index));
                            ui.add(egui::Label::new(template).truncate());
                        });
                    });
                });
            }
            removed.map(|index| step.templates.remove(index));
        }
        let recipe = &self.document.recipe;
        let is_uncleaned =
            |template: &String| recipe.action(template).and_then(Action::main_input) != Some(&step.input);
        if recipe.action(&step.input).is_some_and(Action::is_cleaning) && step.templates.iter().any(is_uncleaned) {
            ui.checkbox(&mut step.clean_template, "Clean it like the scene");
        }
    }
}
