//! The settings of a match.

use eframe::egui::{self, Ui};
use lucide_icons::Icon;
use matchlight_engine::steps::{Action, MatchStep};

use super::mask::Brush;
use super::{input_picker, threshold};
use crate::app::view_state::Tool;
use crate::app::{Command, Context, widgets};
use crate::{MatchSettings, Polarity, Span};

pub fn show(ui: &mut Ui, context: &Context<'_>, name: &str, step: &mut MatchStep, brush: &mut Brush) {
    if let Some(set) = context.output(name).and_then(|output| output.objects.as_ref()) {
        threshold::plot(ui, set, &mut step.settings.threshold);
        threshold::fields(ui, set, &mut step.settings.threshold);
    }
    finder(ui, &mut step.settings);
    if (context.results.sequence().frames().len() > 1 || step.settings.tracks()) && !step.settings.is_by_objects() {
        tracking(ui, &mut step.settings);
    }
    if let Some(region) = step.settings.region {
        ui.horizontal(|ui| {
            ui.label(format!(
                "Only in {}×{} at {}, {}",
                region.width, region.height, region.x, region.y
            ));
            if widgets::icon_button(ui, Icon::X, "Search everywhere", false).clicked() {
                step.settings.region = None;
                context.send(Command::Use(Tool::Template));
            }
        });
    }
    if !step.templates.is_empty() {
        templates(ui, context, name, step, brush);
    }
    let is_uncleaned =
        |template: &String| context.recipe.action(template).and_then(Action::main_input) != Some(&step.input);
    if context
        .recipe
        .action(&step.input)
        .is_some_and(|action| action.is_preprocessing())
        && step.templates.iter().any(is_uncleaned)
    {
        ui.checkbox(&mut step.clean_template, "Clean it like the scene");
    }
    widgets::fold(ui, "More", false, |ui| {
        input_picker(ui, context, "Scene", name, &mut step.input);
        rare_settings(ui, &mut step.settings);
    });
}

fn finder(ui: &mut Ui, settings: &mut MatchSettings) {
    let mut finds_objects = settings.is_by_objects();
    let tip = "A pretrained network finds things like the examples, at any angle, and measures each.";
    if ui
        .checkbox(&mut finds_objects, Command::FindObjects.label())
        .on_hover_text(tip)
        .changed()
    {
        *settings = settings.finding_objects(finds_objects);
    }
    if finds_objects {
        return;
    }
    let mut learns = settings.learn;
    let tip = "Finds things that only resemble the examples, at any angle. Each correction teaches it.";
    if ui
        .checkbox(&mut learns, Command::Learn.label())
        .on_hover_text(tip)
        .changed()
    {
        *settings = settings.learning(learns);
    }
    if !learns {
        method(ui, settings);
    }
    widgets::row(ui, "Overlap", |ui| {
        ui.add(widgets::slider(&mut settings.overlap, 0.0..=1.0).max_decimals(2))
    });
    if !learns {
        poses(ui, settings);
    }
}

fn method(ui: &mut Ui, settings: &mut MatchSettings) {
    let before = settings.method;
    widgets::choice(ui, "Method", &mut settings.method);
    if settings.is_by_objects() {
        *settings = settings.finding_objects(true);
    } else if settings.method != before {
        *settings = settings.by_method(settings.method);
    }
    if settings.is_by_shape() {
        widgets::row(ui, "Polarity", |ui| {
            let same = ui.selectable_value(&mut settings.polarity, Polarity::Same, "Same");
            let any = ui.selectable_value(&mut settings.polarity, Polarity::Any, "Any");
            any.on_hover_text("Light and dark may swap along the outline")
                .accessible_name("Any polarity");
            same.on_hover_text("Each edge is lighter on the same side as in the template")
        });
    }
}

fn poses(ui: &mut Ui, settings: &mut MatchSettings) {
    ui.add_enabled_ui(settings.method.has_own_scale(), |ui| {
        widgets::optional(
            ui,
            "Angles",
            &mut settings.angles,
            Span::new(-180.0, 180.0),
            |ui, span| {
                span_fields(ui, "Angles", span, [-360.0, 360.0], "°");
            },
        );
        widgets::optional(ui, "Scales", &mut settings.scales, Span::new(0.5, 2.0), |ui, span| {
            span_fields(ui, "Scales", span, [0.05, 20.0], "×");
        });
    });
}

fn tracking(ui: &mut Ui, settings: &mut MatchSettings) {
    ui.add_enabled_ui(settings.scoring_method().has_own_scale(), |ui| {
        if !settings.learn && ui.checkbox(&mut settings.track, "Track one object").changed() {
            settings.track_all = false;
        }
        let tip = "Follows every match of the first frame";
        if ui
            .checkbox(&mut settings.track_all, "Track them all")
            .on_hover_text(tip)
            .changed()
        {
            settings.track = false;
        }
    });
}

fn span_fields(ui: &mut Ui, name: &str, span: &mut Span, [least, most]: [f64; 2], suffix: &str) {
    let field = |value, range| {
        widgets::field(value, range)
            .speed((most - least) / 1000.0)
            .suffix(suffix)
            .max_decimals(2)
    };
    let Span { from, to } = *span;
    ui.add(field(&mut span.from, least..=to))
        .accessible_name(format!("{name} from"));
    ui.label("to");
    ui.add(field(&mut span.to, from..=most))
        .accessible_name(format!("{name} to"));
}

fn rare_settings(ui: &mut Ui, settings: &mut MatchSettings) {
    if !settings.has_model() {
        widgets::choice(ui, "Alpha", &mut settings.alpha);
        widgets::choice(ui, "Path", &mut settings.path);
        ui.checkbox(&mut settings.mirror, "Mirror images too")
            .on_hover_text("For parts that lie face down");
    }
    widgets::optional(ui, "At most", &mut settings.max, 10, |ui, max| {
        ui.add(widgets::field(max, 1..=100_000)).accessible_name("Most matches");
    });
    ui.checkbox(&mut settings.grey, "Compare in grey");
    let can_choose = settings.uses_pose_search() || settings.exhaustive;
    ui.add_enabled(
        can_choose,
        egui::Checkbox::new(&mut settings.exhaustive, "Every pose at full resolution"),
    );
}

fn templates(ui: &mut Ui, context: &Context<'_>, name: &str, step: &mut MatchStep, brush: &mut Brush) {
    let (learns, count) = (step.settings.has_model(), step.templates.len());
    widgets::section(
        ui,
        &format!(
            "{}{}",
            if learns { "Example" } else { "Template" },
            if count == 1 { "" } else { "s" }
        ),
    );
    // A new template is the one to name or to mask.
    let id = ui.scope_id().with(("templates", name));
    let before = ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or(id, count), count));
    brush.template = if count > before {
        count - 1
    } else {
        brush.template.min(count - 1)
    };
    if !learns {
        brush.show(ui, context, name, step);
    }
    let chosen = step.templates[brush.template].clone();
    let mut kind = step.kind_of(&chosen).cloned().unwrap_or_default();
    let field = egui::TextEdit::singleline(&mut kind)
        .hint_text("Name what it shows")
        .desired_width(f32::INFINITY);
    if widgets::row(ui, "Kind", |ui| ui.add(field))
        .on_hover_text("Templates with the same name are counted together")
        .changed()
    {
        step.set_kind(&chosen, kind.trim_start());
    }
    if count > 1 {
        template_list(ui, context, name, step, &mut brush.template);
    }
    if learns && count < 3 {
        widgets::note(ui, "Shift+drag boxes round a few more, as unlike as you can find.");
    }
}

/// The one that is chosen has the brush and the name field.
fn template_list(ui: &mut Ui, context: &Context<'_>, name: &str, step: &mut MatchStep, chosen: &mut usize) {
    let listed = context.listed_by(name).filter(|listed| !listed.is_out_of_date);
    let kinds = context.recipe.kinds(step).of_template;
    for (index, template) in step.templates.clone().iter().enumerate() {
        let count = match (step.kind_of(template), &listed) {
            (Some(kind), _) => kind.clone(),
            _ if step.settings.has_model() => String::new(),
            (None, Some(listed)) => listed
                .set
                .matches
                .iter()
                .filter(|found| found.template == kinds[index])
                .count()
                .to_string(),
            (None, None) => "–".into(),
        };
        ui.horizontal(|ui| {
            widgets::swatch(ui, kinds[index]);
            let button =
                egui::Button::selectable(index == *chosen, egui::AtomExt::atom_shrink(template.as_str(), true));
            let button = button
                .right_text(count)
                .truncate()
                .min_size(egui::vec2(ui.available_width() - 34.0, 0.0));
            if ui.add(button).accessible_name(format!("Mask {template}")).clicked() {
                *chosen = index;
            }
            if widgets::icon_button(ui, Icon::X, &format!("Remove {template}"), false).clicked() {
                step.remove_part(template);
            }
        });
    }
}
