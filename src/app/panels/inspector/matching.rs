//! The settings of a match.

use eframe::egui::{self, RichText, Ui};
use lucide_icons::Icon;

use super::mask::Brush;
use super::{cut, input_picker};
use crate::app::view_state::Tool;
use crate::app::{Command, Context, theme, widgets};
use crate::project::recipe::{Action, MatchStep};
use crate::{MatchSettings, Method, Span, Threshold};

pub fn show(ui: &mut Ui, context: &Context<'_>, name: &str, step: &mut MatchStep, brush: &mut Brush) {
    count(ui, context, name);
    if let Some(set) = context.output(name).and_then(|output| output.matches.as_ref()) {
        cut::plot(ui, set, &mut step.settings.threshold);
        cut::fields(ui, set, &mut step.settings.threshold);
    }
    method(ui, &mut step.settings);
    poses(ui, context, &mut step.settings);
    if let Some(region) = step.settings.region {
        ui.horizontal(|ui| {
            ui.label(format!("Only in {}×{} at {}, {}", region.width, region.height, region.x, region.y));
            if widgets::icon_button(ui, Icon::X, "Search everywhere", false).clicked() {
                step.settings.region = None;
                context.send(Command::Tool(Tool::Template));
            }
        });
    }
    widgets::section(ui, if step.templates.len() == 1 { "Template" } else { "Templates" });
    if step.templates.len() == 1 {
        brush.show(ui, context, name, step);
    } else {
        template_list(ui, context, name, step);
    }
    let is_uncleaned =
        |template: &String| context.recipe.action(template).and_then(Action::main_input) != Some(&step.input);
    if context.recipe.action(&step.input).is_some_and(Action::is_cleaning) && step.templates.iter().any(is_uncleaned) {
        ui.checkbox(&mut step.clean_template, "Clean it like the scene");
    }
    egui::CollapsingHeader::new("More").show_unindented(ui, |ui| {
        input_picker(ui, context, "Scene", name, &mut step.input);
        rare_settings(ui, &mut step.settings);
    });
}

fn count(ui: &mut Ui, context: &Context<'_>, name: &str) {
    let listed = context.listed_by(name);
    let count =
        RichText::new(listed.as_ref().map_or("–".into(), |listed| listed.set.matches.len().to_string())).size(28.0);
    ui.horizontal(|ui| {
        if listed.is_some_and(|listed| listed.is_out_of_date) {
            ui.label(count.weak());
            ui.colored_label(ui.visuals().warn_fg_color, "out of date");
        } else {
            ui.label(count.strong());
            ui.label(RichText::new("found").weak());
        }
    });
}

fn method(ui: &mut Ui, settings: &mut MatchSettings) {
    let before = settings.method;
    widgets::choice(ui, "Method", &mut settings.method);
    if settings.method != before {
        // No threshold carries over, and only one method searches poses.
        *settings =
            MatchSettings { threshold: Threshold::Auto, angles: None, scales: None, track: false, ..settings.clone() };
    }
    widgets::row(ui, "Overlap", |ui| ui.add(widgets::slider(&mut settings.overlap, 0.0..=1.0).max_decimals(2)));
}

fn poses(ui: &mut Ui, context: &Context<'_>, settings: &mut MatchSettings) {
    ui.add_enabled_ui(settings.method == Method::CcoeffNormed, |ui| {
        widgets::optional(ui, "Angles", &mut settings.angles, Span::new(-180.0, 180.0), |ui, span| {
            span_fields(ui, "Angles", span, [-360.0, 360.0], "°");
        });
        widgets::optional(ui, "Scales", &mut settings.scales, Span::new(0.5, 2.0), |ui, span| {
            span_fields(ui, "Scales", span, [0.05, 20.0], "×");
        });
        if context.results.frame().is_some() || settings.track {
            ui.checkbox(&mut settings.track, "Track one object");
        }
    });
}

fn span_fields(ui: &mut Ui, name: &str, span: &mut Span, [least, most]: [f64; 2], suffix: &str) {
    let field =
        |value, range| widgets::field(value, range).speed((most - least) / 1000.0).suffix(suffix).max_decimals(2);
    let Span { from, to } = *span;
    ui.add(field(&mut span.from, least..=to)).accessible_name(format!("{name} from"));
    ui.label("to");
    ui.add(field(&mut span.to, from..=most)).accessible_name(format!("{name} to"));
}

fn rare_settings(ui: &mut Ui, settings: &mut MatchSettings) {
    widgets::choice(ui, "Alpha", &mut settings.alpha);
    widgets::choice(ui, "Path", &mut settings.path);
    widgets::optional(ui, "At most", &mut settings.max, 10, |ui, max| {
        ui.add(widgets::field(max, 1..=100_000)).accessible_name("Most matches");
    });
    ui.checkbox(&mut settings.grey, "Compare in grey");
    let can_choose = settings.has_poses() || settings.exhaustive;
    ui.add_enabled(can_choose, egui::Checkbox::new(&mut settings.exhaustive, "Every pose at full resolution"));
}

fn template_list(ui: &mut Ui, context: &Context<'_>, name: &str, step: &mut MatchStep) {
    let listed = context.listed_by(name).filter(|listed| !listed.is_out_of_date);
    let mut removed = None;
    for (index, template) in step.templates.iter().enumerate() {
        let count =
            listed.as_ref().map(|listed| listed.set.matches.iter().filter(|found| found.template == index).count());
        ui.horizontal(|ui| {
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                if widgets::icon_button(ui, Icon::X, &format!("Remove {template}"), false).clicked() {
                    removed = Some(index);
                }
                ui.strong(count.map_or("–".into(), |count| count.to_string()));
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    let swatch = ui.allocate_exact_size(egui::Vec2::splat(10.0), egui::Sense::hover()).0;
                    ui.painter().rect_filled(swatch, 2.0, theme::template_colour(index));
                    ui.add(egui::Label::new(template).truncate());
                });
            });
        });
    }
    if let Some(index) = removed {
        step.templates.remove(index);
    }
}
