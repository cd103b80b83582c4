//! The histogram and the line profile of the step in hand.

use eframe::egui::Ui;
use egui_plot::Line;
use glam::DVec2;

use crate::app::lazy::Lazy;
use crate::app::{App, theme, widgets};
use crate::gpu::GpuImage;
use crate::ops::stats::{self, Curves};

#[derive(Default)]
pub struct Plots {
    histogram: Lazy<GpuImage, Curves>,
    profile: Lazy<(GpuImage, [DVec2; 2]), Curves>,
}

fn draw(ui: &mut Ui, name: &str, curves: &Curves, is_filled: bool) {
    let colours = if curves.len() == 1 { [theme::accent(ui); 3] } else { theme::CHANNELS };
    widgets::still_plot(name)
        .show(ui, |plot| {
            for (curve, colour) in curves.iter().zip(colours) {
                let line = Line::new("", curve.clone()).color(colour);
                plot.line(if is_filled { line.fill(0.0).fill_alpha(0.2) } else { line });
            }
        })
        .response
        .accessible_name(name);
}

impl App {
    fn plotted(&self) -> Option<(GpuImage, DVec2)> {
        let subject = self.subject(&self.live, &self.compared_steps().1?);
        Some((subject.output?.image.clone(), subject.corner))
    }

    pub(super) fn histogram(&mut self, ui: &mut Ui) {
        let Some((image, _)) = self.plotted() else { return };
        if let Some((_, curves)) =
            self.panels.plots.histogram.get(&self.graphics, image.clone(), |mut job, _| async move {
                stats::histogram(&mut job, &image).await
            })
        {
            draw(ui, "Pixels by value", curves, true);
        }
    }

    pub(super) fn profile(&mut self, ui: &mut Ui) {
        let (Some((image, corner)), Some(line)) = (self.plotted(), self.viewer.line) else {
            ui.weak("Choose the line profile tool (L), and drag a line across the picture.");
            return;
        };
        let line = line.map(|end| end - corner);
        if let Some((_, curves)) =
            self.panels.plots.profile.get(&self.graphics, (image.clone(), line), |mut job, _| async move {
                stats::profile(&mut job, &image, line).await
            })
        {
            draw(ui, "Values along the line", curves, false);
        }
    }
}
