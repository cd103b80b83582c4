//! The line at the bottom: the probe or a hint, the work in hand, the time and the adapter.

use eframe::egui::{self, Align, Layout, RichText, Ui};
use matchlight_engine::steps::Action;

use super::Readout;
use super::toasts::Toasts;
use crate::app::view_state::{Tool, ZoneShape};
use crate::app::{Command, Context, theme, widgets};

pub fn show(ui: &mut Ui, context: &Context<'_>, readout: &Readout<'_>, toasts: &Toasts) {
    ui.style_mut().override_font_id = Some(theme::small());
    ui.spacing_mut().interact_size.y = 20.0;
    ui.spacing_mut().button_padding.y = 1.0;
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            toasts.log_button(ui);
            ui.weak(context.machine.adapter());
            let timing = context.timing();
            if !context.recipe.steps.is_empty() && !timing.total.is_zero() {
                let clock = if timing.is_wall_time { "wall time" } else { "on the GPU" };
                ui.separator();
                ui.label(format!("{} {clock}", widgets::duration(timing.total)));
            }
            if let Some(listed) = context.listed()
                && context.settings().layout.is_side_folded
            {
                let word = if listed.is_out_of_date {
                    context.why_not_current()
                } else {
                    "found"
                };
                ui.separator();
                ui.strong(format!("{} {word}", listed.count()));
            }
            work(ui, context, readout.activity);
            let text = match readout.probe {
                [] => RichText::new(hint(context)).weak(),
                probe => RichText::new(probe.join("     ")),
            };
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.add(egui::Label::new(text).truncate())
            });
        });
    });
}

/// The picture on show is spoken of in the viewer too, while that has nothing else.
fn work(ui: &mut Ui, context: &Context<'_>, activity: Option<&str>) {
    let sequence = context.results.sequence();
    let batch = sequence
        .batch()
        .map(|batch| batch.progress())
        .filter(|(done, all)| done < all && *all > 1);
    let (text, share, button) = match (activity, batch) {
        _ if context.live.is_slow() => ("Working".into(), Some(context.live.progress()), None),
        (_, Some((done, all))) => {
            let (text, button) = if sequence.is_stopped() {
                ("Stopped at", "Resume")
            } else {
                ("Counted", "Stop")
            };
            let also = activity.map(|activity| format!("{activity}. ")).unwrap_or_default();
            (
                format!("{also}{text} {done} of {all}"),
                Some(done as f32 / all as f32),
                Some((button, Command::StopCounting)),
            )
        }
        (Some(activity), None) => (format!("{activity}…"), None, None),
        _ if context.results.is_trying_for_long() => (
            "Trying other ways to search…".into(),
            None,
            Some(("Stop", Command::StopTrials)),
        ),
        _ => return,
    };
    ui.separator();
    if let Some((_, command)) = button.filter(|(title, _)| ui.button(*title).clicked()) {
        context.send(command);
    }
    if let Some(share) = share {
        widgets::progress(ui, share);
    }
    ui.label(text);
}

fn hint(context: &Context<'_>) -> &'static str {
    let Some(step) = context.selected() else { return "" };
    match context.view.preferences.tool {
        Tool::Add if context.matching().is_some_and(|step| step.settings.is_by_objects()) => {
            "Click a missed one to add it, or drag a box to redraw one. Right-click removes. Hold Space to hide the marks."
        }
        Tool::Zone if context.view.preferences.zone_drawing.shape == ZoneShape::Polygon => {
            "Click each corner and then the first again, or drag round the zone."
        }
        Tool::Add => {
            "Click a missed one to add it. Right-click a wrong one to remove it. Hold Space to hide the marks."
        }
        Tool::Remove => "Click a wrong one to remove it. Hold Space to hide the marks.",
        Tool::Zone => "Drag to draw a zone. The tab below has its shape, name and count.",
        Tool::LeaveOut => "Draw round an area to leave it out. Click it to take it back.",
        Tool::Region => "Drag round the part to search.",
        Tool::Profile => "Drag a line to plot the values along it.",
        Tool::Pan => "Drag to pan, and scroll to zoom.",
        _ if context.keeps_examples() => "Drag a box to add an example. Remove one in the strip of pictures.",
        _ if context.matching().is_some() => "Drag the box to move it, or drag a new one. Shift+drag adds an example.",
        _ if matches!(step.action, Action::Orbital(_)) => {
            "Drag the 3D view to turn it, or its knob to move the plane. Arrows change the band."
        }
        Tool::Template => "Drag a box round one thing, and the others light up.",
    }
}
