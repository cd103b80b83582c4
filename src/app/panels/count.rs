//! The count, how sure it is, and what to do next. All have a fixed height, so that no control moves.

use eframe::egui::{self, Align2, Sense, Ui, vec2};
use lucide_icons::Icon;
use matchlight_core::objects::{Objects, Tally};

use crate::app::context::Listed;
use crate::app::theme::{self, GAP, ROW};
use crate::app::view_state::{Sheet, Tool, ViewChange};
use crate::app::{Command, Context, widgets};
use crate::{Match, Tracking};

pub fn show(ui: &mut Ui, context: &Context<'_>) {
    let Some(name) = context.counted_step() else { return };
    let listed = context.listed();
    ui.spacing_mut().item_spacing.y = 0.0;
    figure(ui, context, listed.as_ref(), context.error(name).is_some());
    let (room, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW + 14.0), Sense::hover());
    if let Some(listed) = listed.filter(|listed| !listed.is_out_of_date) {
        let (ui, tally) = (
            &mut ui.new_child(egui::UiBuilder::new().max_rect(room)),
            listed.set.tallies(0).iter().sum::<Tally>(),
        );
        if tally.range().is_some() {
            uncertainty(ui, context, &tally);
        }
        breakdown(ui, &listed.set, &tally);
    }
}

pub fn next_steps(ui: &mut Ui, context: &Context<'_>) {
    let (is_done, export) = (context.is_done_here(), Command::Show(Sheet::Export));
    let done = context.matching().map_or(0, |step| {
        step.corrections.iter().filter(|own| own.done.is_some()).count()
    });
    let is_all_done = is_done && done >= context.results.sequence().entries().len();
    ui.columns(2, |columns| {
        let done = if is_done {
            "Reopen".into()
        } else {
            format!("{} Done", Icon::Check.unicode())
        };
        let can_finish = context.can_correct() && !is_done;
        let buttons = [
            (Command::Done, done, can_finish),
            (export, "Export…".into(), is_all_done || !context.can_correct()),
        ];
        for (ui, (command, title, is_next)) in columns.iter_mut().zip(buttons) {
            let button = if is_next {
                widgets::main_button(ui, &title)
            } else {
                egui::Button::new(&title)
            };
            // It would flicker if it were greyed for every moment that the count lags.
            let is_offered = command != Command::Done || context.can_correct();
            let button = ui
                .add_enabled_ui(is_offered, |ui| ui.add_sized([ui.available_width(), ROW + 4.0], button))
                .inner;
            let name = title.trim_start_matches(|letter: char| !letter.is_ascii_alphabetic());
            if button
                .accessible_name(name)
                .on_hover_text(widgets::tip(ui, &command))
                .clicked()
            {
                context.send(command);
            }
        }
    });
}

fn figure(ui: &mut Ui, context: &Context<'_>, listed: Option<&Listed>, has_failed: bool) {
    let colours = theme::colours(ui);
    let is_off = context
        .counted_step()
        .and_then(|name| context.recipe.step(name))
        .is_some_and(|step| step.off);
    let (ink, word, word_ink) = match listed {
        Some(listed) if listed.is_out_of_date => (colours.weak, context.why_not_current(), colours.warning),
        Some(listed) if listed.set.is_done => (colours.strong, "done", colours.accent),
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
pub fn kinds(ui: &mut Ui, context: &Context<'_>) {
    let Some(listed) = context.listed() else { return };
    let names = context.kinds().names;
    let is_correcting = context.view.preferences.tool == Tool::Add;
    if names.len() < 2 {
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
                context.send(Command::Use(Tool::Add));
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
        let text = egui::RichText::new(format!("{} found, {}", tally.found, others.join(", ")));
        ui.add(egui::Label::new(text.small()).truncate());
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
