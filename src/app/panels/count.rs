//! The count, and whatever there is to say about it.

use eframe::egui::{self, Align2, Sense, Ui, vec2};
use matchlight_core::objects::{Objects, Tally};
use matchlight_engine::Advice;
use matchlight_engine::project::Edit;
use matchlight_engine::steps::{Action, MatchStep};

use crate::app::context::Listed;
use crate::app::theme::{self, GAP};
use crate::app::trial::TrialState;
use crate::app::view_state::{Tool, ViewChange};
use crate::app::{Command, Context, download, widgets};
use crate::{Match, Tracking};

pub fn show(ui: &mut Ui, context: &Context<'_>) {
    let Some(name) = context.counted_step() else { return };
    let listed = context.listed();
    figure(ui, context, listed.as_ref(), context.error(name).is_some());
    if context.awaits_network() {
        download::offer(ui, context);
    }
    if let Some(listed) = listed.filter(|listed| !listed.is_out_of_date) {
        kinds(ui, context, &listed);
        remarks(ui, context, name, &listed);
    }
    if context.selected().is_some_and(|step| step.name != name) {
        ui.separator();
    } else {
        ui.add_space(theme::HALF_GAP);
    }
}

fn figure(ui: &mut Ui, context: &Context<'_>, listed: Option<&Listed>, has_failed: bool) {
    let colours = theme::colours(ui);
    let is_off = context
        .counted_step()
        .and_then(|name| context.recipe.step(name))
        .is_some_and(|step| step.off);
    let (ink, word, word_ink) = match listed {
        Some(listed) if listed.is_out_of_date => (colours.weak, context.why_not_current(), colours.warning),
        Some(listed) if listed.set.is_cut_off => (colours.strong, "listed, of more", colours.warning),
        Some(listed) if listed.set.matches.iter().any(Match::is_added) => (colours.strong, "counted", colours.text),
        Some(_) => (colours.strong, "found", colours.text),
        None if context.awaits_network() => (colours.weak, "no count yet", colours.weak),
        None if has_failed => (colours.weak, "no count", colours.error),
        None if is_off => (colours.weak, "switched off", colours.weak),
        None => (colours.weak, "working…", colours.weak),
    };
    let number = listed.map_or("–".into(), |listed| listed.count().to_string());
    let (row, response) = ui.allocate_exact_size(vec2(ui.available_width(), 38.0), Sense::hover());
    let number_rect = widgets::line(ui, row, Align2::LEFT_CENTER, &number, theme::count(), ink);
    let (rest, total) = (
        row.with_min_x(number_rect.right() + GAP).shrink2(vec2(0.0, 4.0)),
        total(context),
    );
    let anchor = if total.is_empty() {
        Align2::LEFT_BOTTOM
    } else {
        Align2::LEFT_TOP
    };
    widgets::line(ui, rest, anchor, word, theme::body(), word_ink);
    widgets::line(ui, rest, Align2::LEFT_BOTTOM, &total, theme::small(), colours.weak);
    widgets::name(
        &response,
        egui::Role::Label,
        format!("{number} {word} {total}").trim_end(),
    );
}

/// The total of all the pictures that have a count.
fn total(context: &Context<'_>) -> String {
    let (sequence, is_counted) = (
        context.results.sequence(),
        context.counted_step() == context.recipe.counted_step(),
    );
    let all = sequence.frames().len();
    if all < 2 || !is_counted {
        return String::new();
    }
    let Some(batch) = sequence.batch() else {
        return "…".into();
    };
    let counts = (0..all).filter_map(|frame| batch.count(frame));
    let (sum, done) = counts.fold((0, 0), |(sum, done), count| (sum + count, done + 1));
    let kind = if all == sequence.entries().len() {
        "pictures"
    } else {
        "frames"
    };
    if done == all {
        format!("{sum} in {all} {kind}")
    } else {
        format!("{sum} in {done} of {all} {kind}")
    }
}

/// The one that is chosen is what a click adds.
fn kinds(ui: &mut Ui, context: &Context<'_>, listed: &Listed) {
    let (names, is_named) = (
        context.kinds().names,
        context.matching().is_some_and(|step| !step.kinds.is_empty()),
    );
    let is_correcting = context.view.preferences.tool == Tool::Correct;
    if names.len() < 2 || !(is_named || is_correcting) {
        return;
    }
    for (kind, (name, tally)) in names.iter().zip(listed.set.tallies(names.len())).enumerate() {
        ui.horizontal(|ui| {
            widgets::swatch(ui, kind);
            let (name, is_chosen) = (
                widgets::kind_name(name),
                is_correcting && context.view.kind.min(names.len() - 1) == kind,
            );
            let button = egui::Button::selectable(is_chosen, egui::AtomExt::atom_shrink(name.as_str(), true));
            let button = button
                .right_text(egui::RichText::new(tally.count().to_string()).strong())
                .truncate()
                .min_size(vec2(ui.available_width(), 0.0));
            if ui
                .add(button)
                .accessible_name(format!("{name}: {}", tally.count()))
                .on_hover_text("Add this kind by a click")
                .clicked()
            {
                context.send(ViewChange::Kind(kind));
                context.send(Command::Use(Tool::Correct));
            }
        });
    }
}

/// How the count came about, if not all of it was simply found.
fn breakdown(ui: &mut Ui, set: &Objects, tally: &Tally) {
    let tracked_as = |status| {
        set.matches
            .iter()
            .filter(|found| found.tracking() == Some(status))
            .count()
    };
    let others = [
        (tally.added, "added"),
        (tally.rejected, "rejected"),
        (tracked_as(Tracking::Doubtful), "of them doubtful"),
        (tracked_as(Tracking::Lost), "lost"),
        (set.left_out, "left out"),
        (set.filtered.len(), "outside the limits"),
    ];
    let others: Vec<_> = others
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"))
        .collect();
    if !others.is_empty() {
        ui.label(egui::RichText::new(format!("{} found, {}", tally.found, others.join(", "))).small());
    }
}

fn uncertainty(ui: &mut Ui, context: &Context<'_>, tally: &Tally) {
    ui.horizontal(|ui| {
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            if context.can_correct()
                && ui
                    .small_button("Review")
                    .accessible_name("Review the doubtful")
                    .clicked()
            {
                context.send(Command::Review);
            }
            let text = egui::RichText::new(format!("Uncertain: {} to {}", tally.at_least(), tally.at_most()));
            widgets::cell(ui, text.color(theme::colours(ui).warning), false);
        });
    })
    .response
    .on_hover_text(
        "The true count probably lies in this range. It allows for wrong marks, and for faint or touching things.",
    );
}

fn remarks(ui: &mut Ui, context: &Context<'_>, name: &str, listed: &Listed) {
    // They would come and go under the pointer, and move the controls with them.
    let id = ui.scope_id().with("remarks");
    let (top, is_held) = (
        ui.cursor().top(),
        ui.input(|input| input.pointer.is_decidedly_dragging()),
    );
    if is_held {
        return ui.add_space(ui.data(|data| data.get_temp(id)).unwrap_or(0.0));
    }
    let (colours, tally) = (theme::colours(ui), listed.set.tallies(0).iter().sum::<Tally>());
    breakdown(ui, &listed.set, &tally);
    if tally.range().is_some() {
        uncertainty(ui, context, &tally);
    }
    match (
        context.output(name).and_then(|output| output.scores()?.blank()),
        context.results.trial_state(),
    ) {
        (Some(blank), _) => widgets::callout(ui, colours.warning, blank, |_| {}),
        _ if !Command::Learn.is_on(context) && listed.set.is_ambiguous() => {
            let text = "The template is ambiguous: it fits as well when shifted. Include a corner.";
            widgets::callout(ui, colours.warning, text, |_| {});
        }
        (_, TrialState::Done(Some(Advice::Pose(suggestion)))) => {
            widgets::callout(ui, colours.accent, suggestion, |ui| {
                if let Some(mut step) = context.matching().cloned()
                    && ui.button("Search that way").clicked()
                {
                    (step.settings.angles, step.settings.scales) = (suggestion.angles, suggestion.scales);
                    context.send(Edit::Set {
                        step: name.into(),
                        action: Action::Match(step),
                    });
                }
            });
        }
        (_, TrialState::Done(Some(Advice::Outline(advice)))) => widgets::callout(ui, colours.accent, advice, |ui| {
            if let Some(step) = context.matching()
                && ui.button("Search by shape").clicked()
            {
                let step = MatchStep {
                    settings: advice.settings.clone(),
                    ..step.clone()
                };
                context.send(Edit::Set {
                    step: name.into(),
                    action: Action::Match(step),
                });
            }
        }),
        (_, TrialState::Stopped) => {
            widgets::callout(
                ui,
                colours.warning,
                "Other sizes and angles have not all been tried.",
                |ui| {
                    if ui.button("Keep trying").clicked() {
                        context.send(Command::StopTrials);
                    }
                },
            );
        }
        (_, TrialState::Done(None) | TrialState::Running) => {}
    }
    let height = ui.cursor().top() - top;
    ui.data_mut(|data| data.insert_temp(id, height));
}
