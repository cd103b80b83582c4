//! The self-test of the adapter in use.

use eframe::egui::{self, Align, Align2, Layout, RichText, Ui, vec2};
use futures::future::RemoteHandle;
use lucide_icons::Icon;
use matchlight_core::background::take_ready;

use super::heading;
use crate::app::theme::{self, GAP};
use crate::app::{Context, Message, widgets};
use crate::selftest::{self, Report, Row, Verdict};

const WIDTH: f32 = 720.0;
const ROWS: f32 = 9.0;

#[derive(Default)]
pub struct Selftest {
    running: Option<RemoteHandle<Report>>,
    report: Option<Report>,
}

impl Selftest {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>) {
        self.report = take_ready(&mut self.running).or(self.report.take());
        if self.report.is_none() {
            let gpu = context.graphics.gpu().clone();
            self.running.get_or_insert_with(|| {
                context
                    .graphics
                    .handle()
                    .spawn(async move { selftest::run(&gpu).await })
            });
            context.graphics.keep_busy();
        }
        heading(ui, context, WIDTH, "Self-test", |_| {});
        ui.weak(format!(
            "Each path of each op runs on {}, and is compared with plain sums.",
            context.machine.adapter()
        ));
        ui.add_space(GAP);
        ui.allocate_ui(vec2(WIDTH, ROWS * theme::ROW), |ui| {
            ui.set_min_height(ROWS * theme::ROW);
            match &self.report {
                Some(report) => rows(ui, context, &report.rows),
                None => widgets::placeholder(ui, "Testing. The first time, compiling takes some seconds."),
            }
        });
        ui.add_space(GAP);
        ui.horizontal(|ui| {
            if let Some(report) = &self.report {
                let colours = theme::colours(ui);
                ui.label(RichText::new(report.summary()).color(if report.failures() == 0 {
                    colours.strong
                } else {
                    colours.error
                }));
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let copy = ui.add_enabled(self.report.is_some(), widgets::main_button(ui, "Copy the report"));
                if let Some(report) = self.report.as_ref()
                    && copy.clicked()
                {
                    context.send(Message::CopyText(report.to_string()));
                    context.send(Message::Say("Copied the report.".into()));
                }
            });
        });
    }
}

fn rows(ui: &mut Ui, context: &Context<'_>, rows: &[Row]) {
    ui.spacing_mut().item_spacing = vec2(4.0 * GAP, 0.0);
    ui.columns(2, |columns| {
        for (ui, rows) in columns.iter_mut().zip(rows.chunks(rows.len().div_ceil(2))) {
            for Row {
                op,
                path,
                verdict,
                detail,
            } in rows
            {
                let (row, response) =
                    ui.allocate_exact_size(vec2(ui.available_width(), theme::ROW), egui::Sense::hover());
                widgets::name(&response, egui::Role::Label, &format!("{op} {path}: {verdict}"));
                response.on_hover_text(detail);
                let colours = theme::colours(ui);
                let (icon, ink) = match verdict {
                    Verdict::Passed => (Icon::Check, colours.accent),
                    Verdict::Failed => (Icon::TriangleAlert, colours.error),
                    Verdict::Absent => (Icon::Minus, colours.weak),
                };
                widgets::line(
                    ui,
                    row,
                    Align2::LEFT_CENTER,
                    &icon.unicode().to_string(),
                    theme::body(),
                    ink,
                );
                let room = row.with_min_x(row.left() + 3.0 * GAP);
                let name = widgets::line(
                    ui,
                    room,
                    Align2::LEFT_CENTER,
                    &format!("{op}, {path}"),
                    theme::body(),
                    colours.text,
                );
                let (room, detail) = (row.with_min_x(name.right() + GAP), context.machine.finding(detail));
                widgets::line(ui, room, Align2::RIGHT_CENTER, detail, theme::small(), colours.weak);
            }
        }
    });
}
