//! Where the time goes.

use eframe::egui::{self, Align2, RichText, Ui};
use egui_plot::Line;
use matchlight_gpu::Timing;

use crate::app::{Command, Context, theme, widgets};

pub fn show(ui: &mut Ui, context: &Context<'_>) {
    let timing = context.timing();
    ui.columns_const(|[left, right]| {
        passes(left, &timing);
        summary(right, context, &timing);
        history(right, context);
    });
}

fn passes(ui: &mut Ui, timing: &Timing) {
    let title = if timing.is_wall_time {
        "Wall time: this adapter gave no timestamps"
    } else {
        "GPU time by pass"
    };
    ui.label(RichText::new(title).small().weak());
    let slowest = timing.passes.iter().map(|(_, time)| *time).max().unwrap_or_default();
    egui::ScrollArea::vertical()
        .min_scrolled_height(0.0)
        .auto_shrink(false)
        .show(ui, |ui| {
            for &(label, time) in &timing.passes {
                let (row, _) = ui.allocate_exact_size(
                    egui::vec2(ui.available_width() - theme::GAP, 15.0),
                    egui::Sense::hover(),
                );
                let share = time.as_secs_f32() / slowest.as_secs_f32().max(1e-9);
                ui.painter().rect_filled(
                    row.with_max_x(row.left() + row.width() * share),
                    2.0,
                    theme::colours(ui).accent.gamma_multiply(0.25),
                );
                for (text, anchor) in [
                    (label.to_owned(), Align2::LEFT_CENTER),
                    (widgets::duration(time), Align2::RIGHT_CENTER),
                ] {
                    let place = anchor.pos_in_rect(&row.shrink2(egui::vec2(4.0, 0.0)));
                    ui.painter()
                        .text(place, anchor, text, theme::small(), ui.visuals().text_color());
                }
            }
        });
}

fn summary(ui: &mut Ui, context: &Context<'_>, timing: &Timing) {
    let outputs = || {
        context
            .recipe
            .steps
            .iter()
            .filter_map(|step| Some((step, context.output(&step.name)?)))
    };
    let paths: Vec<_> = outputs()
        .filter_map(|(step, output)| Some(format!("{}: {}", step.name, output.path?)))
        .collect();
    let pixels = outputs().map(|(_, output)| output.layout.pixels()).max().unwrap_or(0);
    let rate = if timing.total.is_zero() {
        0.0
    } else {
        pixels as f64 / 1e6 / timing.total.as_secs_f64()
    };
    let megabytes = context.machine.memory() as f64 / 1e6;
    ui.add(egui::Label::new(format!("{rate:.0} megapixels a second, {megabytes:.1} MB")).truncate());
    ui.horizontal(|ui| {
        if ui
            .checkbox(&mut { context.view.preferences.runs_every_frame }, "Run every frame")
            .changed()
        {
            context.send(Command::RunEveryFrame);
        }
        ui.add(egui::Label::new(RichText::new(paths.join(", ")).weak()).truncate());
    });
}

fn history(ui: &mut Ui, context: &Context<'_>) {
    let times = context
        .machine
        .history(context.results.history().iter().copied().collect());
    let runs: Vec<_> = times
        .iter()
        .enumerate()
        .map(|(run, time)| [run as f64, time.as_secs_f64() * 1e3])
        .collect();
    let highest = runs.iter().map(|run| run[1]).fold(0.0, f64::max);
    let line = Line::new("", runs)
        .color(theme::colours(ui).accent)
        .fill(0.0)
        .fill_alpha(0.15);
    widgets::still_plot("history")
        .include_y(0.0)
        .include_y(1.2 * highest)
        .show_axes([false, true])
        .show_grid([false, true])
        .y_axis_formatter(|mark, _| format!("{} ms", mark.value as f32))
        .show(ui, |plot| plot.line(line))
        .response
        .accessible_name("Time by run");
}
