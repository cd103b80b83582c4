//! Where the time goes.

use std::collections::VecDeque;
use std::time::Duration;

use eframe::egui::{self, RichText, Ui};
use egui_plot::Line;

use crate::app::{App, theme, widgets};
use crate::gpu::Timing;

const RUNS_KEPT: usize = 240;

/// Milliseconds, by run.
pub type History = VecDeque<f64>;

impl App {
    /// Of all steps together.
    pub(crate) fn total_timing(&self) -> Timing {
        let mut timing = Timing::default();
        self.document
            .recipe
            .steps
            .iter()
            .filter(|step| !step.off)
            .filter_map(|step| self.live.output(&step.name))
            .for_each(|output| timing.add(&output.timing));
        if self.hides_machine {
            (1..).zip(&mut timing.passes).for_each(|(place, (_, time))| *time = Duration::from_micros(10 * place));
            (timing.total, timing.is_wall_time) = (Duration::from_micros(250), false);
        }
        timing
    }

    pub(in crate::app) fn record_timing(&mut self) {
        let (time, history) = (self.total_timing().total, &mut self.panels.history);
        history.push_back(time.as_secs_f64() * 1e3);
        history.drain(..history.len().saturating_sub(RUNS_KEPT));
        if self.hides_machine {
            history.resize(60, time.as_secs_f64() * 1e3);
        }
    }

    pub(super) fn timing(&mut self, ui: &mut Ui) {
        let timing = self.total_timing();
        let outputs =
            || self.document.recipe.steps.iter().filter_map(|step| Some((step, self.live.output(&step.name)?)));
        let paths: Vec<_> =
            outputs().filter_map(|(step, output)| Some(format!("{}: {}", step.name, output.path?))).collect();
        let pixels = outputs().map(|(_, output)| output.image.layout().pixels()).max().unwrap_or(0);
        let memory = if self.hides_machine { 10_000_000 } else { self.graphics.gpu.memory() };
        let rate = if timing.total.is_zero() { 0.0 } else { pixels as f64 / 1e6 / timing.total.as_secs_f64() };
        let (slowest, accent) =
            (timing.passes.iter().map(|(_, time)| *time).max().unwrap_or_default(), theme::accent(ui));
        ui.columns_const(|[passes, overall]| {
            passes.label(
                RichText::new(if timing.is_wall_time {
                    "Wall time: this adapter has no timestamps"
                } else {
                    "GPU time by pass"
                })
                .small()
                .weak(),
            );
            egui::ScrollArea::vertical().min_scrolled_height(0.0).auto_shrink(false).show(passes, |ui| {
                for (label, time) in &timing.passes {
                    let (row, _) = ui
                        .allocate_exact_size(egui::vec2(ui.available_width() - theme::GAP, 15.0), egui::Sense::hover());
                    let share = time.as_secs_f32() / slowest.as_secs_f32().max(1e-9);
                    ui.painter().rect_filled(
                        row.with_max_x(row.left() + row.width() * share),
                        2.0,
                        accent.gamma_multiply(0.25),
                    );
                    for (text, anchor) in [
                        ((*label).to_owned(), egui::Align2::LEFT_CENTER),
                        (widgets::duration(*time), egui::Align2::RIGHT_CENTER),
                    ] {
                        ui.painter().text(
                            anchor.pos_in_rect(&row.shrink2(egui::vec2(4.0, 0.0))),
                            anchor,
                            text,
                            theme::small(),
                            ui.visuals().text_color(),
                        );
                    }
                }
            });
            overall.add(
                egui::Label::new(format!("{rate:.0} megapixels a second, {:.1} MB", memory as f64 / 1e6)).truncate(),
            );
            overall.horizontal(|ui| {
                ui.checkbox(&mut self.runs_every_frame, "Run every frame");
                ui.add(egui::Label::new(RichText::new(paths.join(", ")).weak()).truncate());
            });
            let runs: Vec<_> = self.panels.history.iter().enumerate().map(|(run, &time)| [run as f64, time]).collect();
            let highest = runs.iter().map(|run| run[1]).fold(0.0, f64::max);
            widgets::still_plot("history")
                .include_y(0.0)
                .include_y(1.2 * highest)
                .show_axes([false, true])
                .show_grid([false, true])
                .y_axis_formatter(|mark, _| format!("{} ms", mark.value as f32))
                .show(overall, |plot| plot.line(Line::new("", runs).color(accent).fill(0.0).fill_alpha(0.15)))
                .response
                .accessible_name("Time by run");
        });
    }
}
