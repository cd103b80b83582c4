//! Everything round the viewer.

mod cleaning;
mod cut;
mod display;
mod mask;
mod matching;
mod orbital;
mod plots;
mod sequence;
mod settings;
mod status;
mod steps;
mod table;
mod timing;

use eframe::egui::{self, Ui};

use super::{App, theme};

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Matches,
    Frames,
    Histogram,
    Profile,
    Timing,
}

#[derive(Default)]
pub struct Panels {
    tab: Tab,
    /// A step's name, and what is being typed for it.
    renaming: Option<(String, String)>,
    table: table::Table,
    brush: mask::Brush,
    plots: plots::Plots,
    history: timing::History,
}

impl Panels {
    pub fn shows_timing(&self) -> bool {
        self.tab == Tab::Timing
    }

    pub fn show_profile(&mut self) {
        self.tab = Tab::Profile;
    }
}

impl App {
    pub(super) fn panels(&mut self, ui: &mut Ui) {
        egui::Panel::bottom("status").frame(theme::bar(ui)).show(ui, |ui| self.status(ui));
        egui::Panel::left("steps")
            .frame(theme::panel(ui))
            .resizable(true)
            .default_size(176.0)
            .size_range(176.0..=320.0)
            .show(ui, |ui| self.steps(ui));
        egui::Panel::right("settings")
            .frame(egui::Frame::new().fill(ui.visuals().panel_fill))
            .resizable(false)
            .exact_size(276.0)
            .show(ui, |ui| {
                egui::ScrollArea::vertical()
                    .auto_shrink(false)
                    .show(ui, |ui| theme::panel(ui).show(ui, |ui| self.settings(ui)));
            });
        let tallest = (ui.available_height() - 220.0).max(150.0);
        egui::Panel::bottom("dock")
            .frame(theme::panel(ui))
            .resizable(true)
            .default_size((ui.available_height() * 0.3).max(176.0))
            .size_range(150.0..=tallest)
            .show(ui, |ui| self.dock(ui));
        if self.timeline.count() > 0 {
            egui::Panel::bottom("timeline").frame(theme::bar(ui)).show(ui, |ui| self.scrubber(ui));
        }
    }

    fn dock(&mut self, ui: &mut Ui) {
        ui.take_available_space();
        let tabs = [
            (Tab::Matches, "Matches"),
            (Tab::Frames, "Frames"),
            (Tab::Histogram, "Histogram"),
            (Tab::Profile, "Profile"),
            (Tab::Timing, "Timing"),
        ];
        let tabs: Vec<_> = tabs
            .into_iter()
            .filter(|&(tab, _)| match tab {
                Tab::Matches => self.document.matching().is_some(),
                Tab::Frames => self.document.matching().is_some() && self.timeline.count() > 0,
                _ => true,
            })
            .collect();
        let shown = tabs.iter().find(|(tab, _)| *tab == self.panels.tab).unwrap_or(&tabs[0]).0;
        ui.horizontal(|ui| {
            for (tab, name) in tabs {
                if ui.selectable_label(tab == shown, name).clicked() {
                    self.panels.tab = tab;
                }
            }
        });
        // Whatever a tab holds, the dock keeps the height that the user gave it.
        let room = ui.available_rect_before_wrap();
        let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(room));
        ui.shrink_clip_rect(room.expand(2.0));
        match shown {
            Tab::Matches => self.match_table(ui),
            Tab::Frames => self.frame_plots(ui),
            Tab::Histogram => self.histogram(ui),
            Tab::Profile => self.profile(ui),
            Tab::Timing => self.timing(ui),
        }
    }
}
