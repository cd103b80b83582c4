//! The tabs under the viewer.

use eframe::egui::{self, Ui};
use strum::VariantArray;

use super::{plots, sequence, table, timing};
use crate::app::Context;
use crate::app::view_state::{Tab, ViewChange};

#[derive(Default)]
pub struct Dock {
    table: table::Table,
    plots: plots::Plots,
}

impl Dock {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>) {
        ui.take_available_space();
        let applies = |tab: &Tab| match tab {
            Tab::Matches => context.matching().is_some(),
            Tab::Frames => context.matching().is_some() && context.results.frame().is_some(),
            Tab::Histogram | Tab::Profile | Tab::Timing => true,
        };
        let tabs: Vec<_> = Tab::VARIANTS.iter().copied().filter(applies).collect();
        let shown = Some(context.view.tab).filter(applies).unwrap_or(tabs[0]);
        ui.horizontal(|ui| {
            for tab in tabs {
                if ui.selectable_label(tab == shown, tab.to_string()).clicked() {
                    context.send(ViewChange::Tab(tab));
                }
            }
        });
        // Whatever a tab holds, the dock keeps the height that the user gave it.
        let room = ui.available_rect_before_wrap();
        let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(room));
        ui.shrink_clip_rect(room.expand(2.0));
        match shown {
            Tab::Matches => self.table.show(ui, context),
            Tab::Frames => sequence::show(ui, context),
            Tab::Histogram => self.plots.histogram(ui, context),
            Tab::Profile => self.plots.profile(ui, context),
            Tab::Timing => timing::show(ui, context),
        }
    }
}
