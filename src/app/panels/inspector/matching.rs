//! The settings of a match.

use eframe::egui::{self, Ui};
use lucide_icons::Icon;

use super::mask::Brush;
use super::{cut, input_picker};
use crate::app::view_state::Tool;
use crate::app::{Command, Context, widgets};
use crate::project::recipe::{Action, MatchStep};
use crate::{MatchSettings, Method, Span, Threshold};

pub fn show(ui: &mut Ui, context: &Context<'_>, name: &str, step: &mut MatchStep, brush: &mut Brush) {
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
                context.send(Command::Use(Tool::Template));
            }
        });
    }
    widgets::section(ui, if step.templates.len() == 1 { "Template" } else { "Templates" });
    brush.template = brush.template.min(step.templates.len() - 1);
    brush.show(ui, context, name, step);
    if step.templates.len() > 1 {
        template_list(ui, context, name, step, &mut brush.template);
    }
    let is_uncleaned =
        |template: &String| context.recipe.action(template).and_then(Action::main_input) != Some(&step.input);
    if context.recipe.action(&step.input).is_some_and(Action::is_cleaning) && step.templates.iter().any(is_uncleaned) {
        ui.checkbox(&mut step.clean_template, "Clean it like the scene");
    }
    widgets::fold(ui, "More", false, |ui| {
        input_picker(ui, context, "Scene", name, &mut step.input);
        rare_settings(ui, &mut step.settings);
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
        if context.results.sequence().frames().len() > 1 || settings.track {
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

/// The one that is chosen has the brush.
fn template_list(ui: &mut Ui, context: &Context<'_>, name: &str, step: &mut MatchStep, chosen: &mut usize) {
    let listed = context.listed_by(name).filter(|listed| !listed.is_out_of_date);
    for (index, template) in step.templates.clone().iter().enumerate() {
        let count = listed.as_ref().map_or("–".into(), |listed| listed.count_of(index).to_string());
        ui.horizontal(|ui| {
            widgets::swatch(ui, index);
            let button =
                egui::Button::selectable(index == *chosen, egui::AtomExt::atom_shrink(template.as_str(), true));
            let button = button.right_text(count).truncate().min_size(egui::vec2(ui.available_width() - 34.0, 0.0));
            if ui.add(button).accessible_name(format!("Mask {template}")).clicked() {
                *chosen = index;
            }
            if widgets::icon_button(ui, Icon::X, &format!("Remove {template}"), false).clicked() {
                step.remove_part(template);
            }
        });
    }
}
