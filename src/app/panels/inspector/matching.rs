//! The settings of a match.

use eframe::egui::{self, Ui};
use lucide_icons::Icon;
use matchlight_core::objects::Objects;
use matchlight_engine::steps::{Action, MatchStep};

use super::mask::Brush;
use super::question::{self, Answer};
use super::{input_picker, threshold};
use crate::app::panels::count;
use crate::app::view_state::{Compare, Sheet, Tab, Tool};
use crate::app::{Command, Context, widgets};
use crate::{MatchSettings, Polarity, Span};

pub fn show(ui: &mut Ui, context: &Context<'_>, name: &str, step: &mut MatchStep, brush: &mut Brush) {
    question::show(ui, &mut step.settings);
    views(ui, context);
    match Answer::of(&step.settings) {
        Answer::Alike => with_outlines(ui, &mut step.settings),
        Answer::Copies | Answer::Outline => poses(ui, &mut step.settings),
    }
    if step.settings.has_model() && (context.results.sequence().entries().len() > 1 || step.own_examples) {
        let tip = "For pictures of different things. One without a box goes by all the examples.";
        ui.checkbox(&mut step.own_examples, "Each picture by its own boxes")
            .on_hover_text(tip);
    }
    let is_a_movie = context.has_a_movie() || step.settings.tracks();
    if is_a_movie {
        tracking(ui, context);
    }
    let none = Objects::default();
    let set = context.output(name).and_then(|output| output.objects.as_deref());
    widgets::section(ui, "Scores, from best to worst");
    threshold::plot(ui, set.unwrap_or(&none), &mut step.settings.threshold);
    threshold::fields(ui, set.unwrap_or(&none), &mut step.settings.threshold);
    count::kinds(ui, context);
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
        if !step.settings.has_model() {
            method(ui, &mut step.settings);
        }
        if !step.settings.is_by_objects() {
            widgets::row(ui, "Overlap", |ui| {
                ui.add(widgets::slider(&mut step.settings.overlap, 0.0..=1.0).max_decimals(2))
            });
        }
        rare_settings(ui, &mut step.settings);
        if !is_a_movie && context.results.sequence().frames().len() > 1 {
            tracking(ui, context);
        }
    });
}

/// The marks' looks, and the work behind any answer.
fn views(ui: &mut Ui, context: &Context<'_>) {
    let heatmap = Command::View(if context.shows_scores_beside() {
        Compare::Alone
    } else {
        Compare::SideBySide
    });
    let buttons = [
        ("Boxes", Command::ShowBoxes.is_on(context), Command::ShowBoxes),
        ("Numbers", Command::ShowNumbers.is_on(context), Command::ShowNumbers),
        ("Heatmap", context.shows_scores_beside(), heatmap),
        ("Filters", false, Command::Show(Sheet::Filters)),
        ("Timing", false, Command::ShowTab(Tab::Timing)),
    ];
    ui.horizontal(|ui| {
        (ui.spacing_mut().item_spacing.x, ui.spacing_mut().button_padding.x) = (2.0, 4.0);
        for (title, is_on, command) in buttons {
            let button = egui::Button::new(egui::RichText::new(title).small()).selected(is_on);
            let button = ui.add(button).accessible_name(format!("Show {}", title.to_lowercase()));
            if button.on_hover_text(widgets::tip(ui, &command)).clicked() {
                context.send(command);
            }
        }
    });
}

fn with_outlines(ui: &mut Ui, settings: &mut MatchSettings) {
    let mut finds_objects = settings.is_by_objects();
    let tip = "A pretrained network finds more, and measures each. Without it, a model is learned from the examples.";
    if ui
        .checkbox(&mut finds_objects, Command::FindObjects.label())
        .on_hover_text(tip)
        .changed()
    {
        let changed = settings.finding_objects(finds_objects);
        *settings = if finds_objects { changed } else { changed.learning(true) };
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
    if settings.is_by_shape() {
        widgets::row(ui, "Polarity", |ui| {
            let same = ui.selectable_value(&mut settings.polarity, Polarity::Same, "Same");
            let any = ui.selectable_value(&mut settings.polarity, Polarity::Any, "Any");
            any.on_hover_text("Light and dark may swap along the outline")
                .accessible_name("Any polarity");
            same.on_hover_text("Each edge is lighter on the same side as in the example")
        });
    }
}

fn tracking(ui: &mut Ui, context: &Context<'_>) {
    switch(ui, context, Command::Track(false));
    switch(ui, context, Command::Track(true));
}

pub(super) fn switch(ui: &mut Ui, context: &Context<'_>, command: Command) {
    let mut is_on = command.is_on(context);
    let checkbox = egui::Checkbox::new(&mut is_on, command.label());
    if ui.add_enabled(command.is_enabled(context), checkbox).changed() {
        context.send(command);
    }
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
    widgets::section(ui, if count == 1 { "Example" } else { "Examples" });
    // A new template is the one to name or to mask.
    let id = ui.scope_id().with(("templates", name));
    let before = ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or(id, count), count));
    brush.template = if count > before {
        count - 1
    } else {
        brush.template.min(count - 1)
    };
    if count > 1 {
        widgets::pick(
            ui,
            "Example",
            &mut brush.template,
            step.templates.iter().cloned().enumerate(),
        );
    }
    if !learns {
        brush.show(ui, context, name, step);
    }
    let chosen = step.templates[brush.template].clone();
    let mut kind = step.kind_of(&chosen).cloned().unwrap_or_default();
    let field = egui::TextEdit::singleline(&mut kind)
        .hint_text("Name what it shows")
        .desired_width(f32::INFINITY);
    if widgets::row(ui, "Kind", |ui| ui.add(field))
        .on_hover_text("Examples with the same name are counted together")
        .changed()
    {
        step.set_kind(&chosen, kind.trim_start());
    }
    if learns && count < 3 {
        widgets::note(ui, "Shift+drag boxes round a few more, as unlike as you can find.");
    }
}
