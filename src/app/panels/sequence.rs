//! The timeline, and plots over all its frames.

use eframe::egui::{self, RichText, Slider, Ui};
use egui_plot::{Line, VLine};
use lucide_icons::Icon;

use crate::app::files::short_name;
use crate::app::{App, Command, theme, widgets};
use crate::recipe::FrameMatches;

type Series = Vec<[f64; 2]>;

impl App {
    pub(super) fn scrubber(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for (icon, command) in [
                (Icon::SkipBack, Command::StepFrame(-1)),
                (if self.timeline.is_playing { Icon::Pause } else { Icon::Play }, Command::Play),
                (Icon::SkipForward, Command::StepFrame(1)),
            ] {
                self.command_icon(ui, icon, &command);
            }
            ui.spacing_mut().item_spacing.x = theme::GAP;
            ui.spacing_mut().slider_width = (ui.available_width() - 220.0).max(80.0);
            let last = self.timeline.count() - 1;
            ui.add(Slider::new(&mut self.timeline.index, 0..=last)).accessible_name("Frame");
            let status = self
                .timeline
                .tracked(&self.document.recipe)
                .and_then(|found| found.tracking)
                .map(|status| format!("{status}, "))
                .unwrap_or_default();
            let name = self.timeline.frame().map(|frame| short_name(&frame.path)).unwrap_or_default();
            ui.add(egui::Label::new(RichText::new(status + &name).weak()).truncate());
        });
    }

    pub(super) fn frame_plots(&mut self, ui: &mut Ui) {
        let frames = || {
            self.timeline
                .results
                .iter()
                .enumerate()
                .filter_map(|(index, found)| Some((index as f64, found.as_ref().ok()?)))
        };
        let series = |value: &dyn Fn(&FrameMatches) -> Option<f64>| {
            frames().filter_map(|(index, found)| Some([index, value(found)?])).collect::<Series>()
        };
        let start = frames()
            .find_map(|(_, found)| found.matches.first())
            .map_or([0.0; 2], |best| [best.center_x, best.center_y]);
        let drift = |axis: usize| {
            series(&|found| found.matches.first().map(|best| [best.center_x, best.center_y][axis] - start[axis]))
        };
        let plots = [
            ("Count", vec![series(&|found| Some(found.matches.len() as f64))]),
            ("Best score", vec![series(&|found| Some(found.matches.first()?.score.into()))]),
            ("Drift in x (red) and y (green)", vec![drift(0), drift(1)]),
        ];
        let (accent, marker) = (theme::accent(ui), ui.visuals().weak_text_color());
        ui.columns(3, |columns| {
            for (ui, (title, lines)) in columns.iter_mut().zip(plots) {
                ui.add(egui::Label::new(RichText::new(title).small().weak()).truncate());
                let colours = if lines.len() == 1 { [accent; 3] } else { theme::CHANNELS };
                let plot = widgets::still_plot(title)
                    .show_axes([false, true])
                    .include_x(0.0)
                    .include_x(self.timeline.count() as f64 - 1.0)
                    .include_y(0.0)
                    .include_y(1.0)
                    .show(ui, |plot| {
                        lines
                            .into_iter()
                            .zip(colours)
                            .for_each(|(line, colour)| plot.line(Line::new("", line).color(colour)));
                        plot.vline(VLine::new("", self.timeline.index as f64).color(marker));
                    });
                if let Some(pointer) = plot.response.accessible_name(format!("{title} by frame")).interact_pointer_pos()
                {
                    self.timeline.index =
                        (plot.transform.value_from_position(pointer).x.round() as usize).min(self.timeline.count() - 1);
                }
            }
        });
    }
}
