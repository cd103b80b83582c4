//! The settings of the step in hand. The widgets work on a copy of the step, and a changed copy becomes an edit.

pub mod blobs;
mod display;
mod mask;
mod matching;
mod orbital;
mod preprocessing;
mod question;
pub mod reading;
mod threshold;

use std::path::Path;

use eframe::egui::{self, RichText, Ui};
use matchlight_core::formats::short_name;
use matchlight_engine::project::{Edit, Source};
use matchlight_engine::steps::{
    Action, AlignStep, CropStep, FilterStep, MathStep, OrbitalStep, Picture, ProjectionStep,
};

use crate::app::dialogs::Purpose;
use crate::app::view_state::ViewChange;
use crate::app::{Command, Context, widgets};
use crate::{Fit, Rect};

#[derive(Default)]
pub struct Inspector {
    brush: mask::Brush,
}

impl Inspector {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>) {
        let Some(step) = context.selected() else { return };
        let (name, mut action) = (step.name.as_str(), step.action.clone());
        ui.set_width(ui.available_width());
        if let Some(place) = context
            .matching()
            .and_then(|matching| matching.templates.iter().position(|other| other == name))
        {
            self.brush.template = place;
            if ui.button("Back to the search").clicked() {
                context.send(ViewChange::Select(context.counted_step().unwrap_or_default().into()));
            }
        }
        if !matches!(action, Action::Match(_)) {
            ui.add(egui::Label::new(RichText::new(context.label(name)).heading()).truncate());
            if let Some(output) = context.output(name) {
                ui.label(RichText::new(output.layout.to_string()).weak());
            }
        }
        if let Some(error) = context.error(name)
            && !matches!(action, Action::Math(_))
            && !context.awaits_network()
        {
            widgets::callout(ui, ui.visuals().error_fg_color, error.on_one_line(), |_| {});
        }
        match &mut action {
            Action::Picture(Picture {
                source: Source::Path { path },
                page,
            }) => {
                file_settings(ui, context, name, path, page);
            }
            Action::Picture(_) | Action::Held(_) => {}
            Action::Orbital(OrbitalStep { settings, slice, .. }) => orbital::show(ui, context, name, settings, slice),
            Action::Projection(ProjectionStep { op }) => widgets::choice(ui, "Take the", op),
            Action::Align(AlignStep {
                input,
                reference,
                model,
                on_channel,
            }) => {
                input_picker(ui, context, "Input", name, input);
                input_picker(ui, context, "Onto", name, reference);
                widgets::choice(ui, "By", model);
                let channels = context
                    .output(input)
                    .map_or(1, |output| output.layout.colour_channels());
                if channels > 1 || on_channel.is_some() {
                    let each = (0..channels).map(|channel| (Some(channel), format!("channel {channel}")));
                    let all = (None, "channels that agree".to_owned());
                    widgets::pick(ui, "Fit on", on_channel, std::iter::once(all).chain(each));
                }
                if let Some(fit) = context.output(name).and_then(|output| output.fit) {
                    describe_fit(ui, context, &fit);
                }
            }
            Action::Crop(CropStep { rect, .. }) => box_settings(ui, context, name, *rect),
            Action::Filter(FilterStep {
                input,
                footprint,
                settings,
            }) => {
                input_picker(ui, context, "Input", name, input);
                preprocessing::filter(ui, context, footprint, settings);
            }
            Action::Math(MathStep { expression, inputs }) => preprocessing::math(ui, context, name, expression, inputs),
            Action::Blobs(step) => blobs::show(ui, context, name, step),
            Action::Match(matching) => matching::show(ui, context, name, matching, &mut self.brush),
        }
        if context.is_scene(name) && !matches!(action, Action::Orbital(_)) {
            reading::show(ui, context, name);
        }
        if !step.off
            && let Some(output) = context.output(name)
        {
            let unused = context.results.sequence().note_on_unused(name);
            for note in output.notes.iter().map(String::as_str).chain(unused) {
                widgets::note(ui, note);
            }
        }
        if changes_meaning(&step.action, &action) {
            context.send(ViewChange::Style(name.into(), None));
        }
        if action != step.action {
            context.send(Edit::Set {
                step: name.into(),
                action,
            });
        }
        display::show(ui, context, matches!(step.action, Action::Match(_)));
    }
}

/// Offers the steps before `step`.
fn input_picker(ui: &mut Ui, context: &Context<'_>, label: &str, step: &str, input: &mut String) {
    let earlier = context.recipe.steps.iter().take_while(|earlier| earlier.name != step);
    widgets::pick(
        ui,
        label,
        input,
        earlier.map(|earlier| (earlier.name.clone(), context.label(&earlier.name))),
    );
}

/// Whether the values are now of another kind, for which a chosen range makes no sense.
fn changes_meaning(before: &Action, after: &Action) -> bool {
    match (before, after) {
        (Action::Match(before), Action::Match(after)) => before.settings.method != after.settings.method,
        (Action::Orbital(OrbitalStep { slice: before, .. }), Action::Orbital(OrbitalStep { slice: after, .. })) => {
            before.show != after.show
        }
        _ => false,
    }
}

fn file_settings(ui: &mut Ui, context: &Context<'_>, name: &str, step_path: &Path, page: &mut u32) {
    let frame = if context.is_scene(name) {
        context.live.frame()
    } else {
        None
    };
    let path = frame.map_or(step_path, |frame| &frame.path);
    ui.add(egui::Label::new(RichText::new(short_name(path)).weak()).truncate())
        .on_hover_text(path.to_string_lossy());
    let pages = context
        .output(name)
        .and_then(|output| output.about.as_ref())
        .map_or(1, |about| about.file.pages);
    if pages > 1 && !(context.is_scene(name) && context.results.sequence().is_collection()) {
        widgets::row(ui, "Page", |ui| ui.add(widgets::field(page, 0..=pages - 1)));
    }
    widgets::command_button(ui, context, &Command::Ask(Purpose::Locate));
}

fn describe_fit(ui: &mut Ui, context: &Context<'_>, fit: &Fit) {
    let mut lines = vec![("Moved", format!("{:+.2}, {:+.2} px", fit.shift[0], fit.shift[1]))];
    lines.extend(context.pixel_size().map(|size| {
        (
            "Distance",
            format!("{} {}", widgets::length(size.length_of(fit.shift), size), size.unit),
        )
    }));
    if (fit.angle, fit.scale) != (0.0, 1.0) {
        lines.push(("Turned", format!("{:+.2}°, at {:.4}×", fit.angle, fit.scale)));
    }
    lines.push(("Score", widgets::score(fit.score as f32)));
    for (label, text) in lines {
        widgets::row(ui, label, |ui| ui.weak(text));
    }
}

fn box_settings(ui: &mut Ui, context: &Context<'_>, name: &str, rect: Rect) {
    let mut to = rect;
    for (label, value, least) in [
        ("Left", &mut to.x, 0),
        ("Top", &mut to.y, 0),
        ("Width", &mut to.width, 1),
        ("Height", &mut to.height, 1),
    ] {
        widgets::row(ui, label, |ui| {
            ui.add(widgets::field(value, least..=matchlight_core::pixels::MAX_SIDE))
        });
    }
    if to != rect {
        context.send(Edit::MoveBox {
            template: name.into(),
            to,
        });
    }
}
