//! The histogram and the line profile of the step in hand.

use eframe::egui::Ui;
use egui_plot::Line;
use glam::DVec2;
use matchlight_gpu::GpuImage;
use matchlight_ops::stats::{self, Curves, Ruler};

use crate::app::lazy::Lazy;
use crate::app::viewer::Subject;
use crate::app::{Context, theme, widgets};

#[derive(Default)]
pub struct Plots {
    histogram: Lazy<GpuImage, Curves>,
    profile: Lazy<(GpuImage, [DVec2; 2]), Curves>,
}

fn draw(ui: &mut Ui, name: &str, curves: &Curves, is_filled: bool) {
    let colours = if curves.len() == 1 {
        [theme::colours(ui).accent; 3]
    } else {
        theme::CHANNELS
    };
    widgets::still_plot(name)
        .show(ui, |plot| {
            for (curve, colour) in curves.iter().zip(colours) {
                let line = Line::new("", curve.clone()).color(colour);
                plot.line(if is_filled {
                    line.fill(0.0).fill_alpha(0.2)
                } else {
                    line
                });
            }
        })
        .response
        .accessible_name(name);
}

/// The plot is dimmed with the picture.
fn plotted<'a>(ui: &mut Ui, context: &Context<'a>) -> Option<(GpuImage, Subject<'a>)> {
    let subject = Subject::new(context, context.live, context.displayed_step()?);
    ui.multiply_opacity(subject.opacity());
    Some((subject.image()?.clone(), subject))
}

impl Plots {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>) {
        ui.columns_const(|[left, right]| {
            widgets::note(left, "Histogram");
            self.histogram(left, context);
            self.profile(right, context);
        });
    }

    fn histogram(&mut self, ui: &mut Ui, context: &Context<'_>) {
        let Some((image, _)) = plotted(ui, context) else { return };
        let curves = self
            .histogram
            .get(context.graphics, image.clone(), |mut job, _| async move {
                stats::histogram(&mut job, &image).await
            });
        if let Some((_, curves)) = curves {
            draw(ui, "Pixels by value", curves, true);
        }
    }

    fn profile(&mut self, ui: &mut Ui, context: &Context<'_>) {
        let (Some((image, subject)), Some(line)) = (plotted(ui, context), context.view.line) else {
            widgets::note(ui, "Line profile");
            return widgets::placeholder(ui, "Choose the Profile tool, and drag a line.");
        };
        let ruler = Ruler::new(line, subject.slice(), subject.pixel.clone());
        widgets::note(ui, format!("Line profile, by distance in {}", ruler.unit()));
        let line = line.map(|end| end - subject.corner);
        let curves = self
            .profile
            .get(context.graphics, (image.clone(), line), |mut job, _| async move {
                stats::profile(&mut job, &image, line).await
            });
        if let Some((_, curves)) = curves {
            let in_units =
                |curve: &Vec<[f64; 2]>| curve.iter().map(|&[step, value]| [ruler.length(step), value]).collect();
            draw(
                ui,
                "Values along the line",
                &curves.iter().map(in_units).collect(),
                false,
            );
        }
    }
}
