//! What lies over the whole window until it is closed.

mod export;
mod filters;
mod help;
mod palette;
mod samples;
mod selftest;
mod tile;

use eframe::egui::{self, Align, Align2, Layout, RichText, Ui};
pub use filters::LARGEST_PART;
use lucide_icons::Icon;

use super::theme::{self, GAP};
use super::view_state::{Sheet, ViewChange};
use super::{Command, Context, widgets};

#[derive(Default)]
pub struct Sheets {
    palette: palette::Palette,
    samples: samples::Gallery,
    filters: filters::Gallery,
    selftest: selftest::Selftest,
}

impl Sheets {
    pub fn show(&mut self, egui: &egui::Context, context: &Context<'_>) {
        let Some(sheet) = context.view.sheet else {
            (self.palette, self.filters, self.selftest) = Default::default();
            return;
        };
        let id = egui::Id::unique(("sheet", sheet as u8));
        let mut area = egui::Modal::default_area(id).fade_in(false);
        // These change their height, and must not move their upper controls with it.
        if matches!(sheet, Sheet::Palette | Sheet::Export) {
            area = area.anchor(Align2::CENTER_TOP, [0.0, 8.0 * GAP]);
        }
        let modal = egui::Modal::new(id)
            .area(area)
            .frame(theme::sheet(egui))
            .backdrop_color(theme::VEIL);
        let shown = modal.show(egui, |ui| match sheet {
            Sheet::Help => help::show(ui, context),
            Sheet::Selftest => self.selftest.show(ui, context),
            Sheet::Palette => self.palette.show(ui, context),
            Sheet::Samples => self.samples.show(ui, context),
            Sheet::Filters => self.filters.show(ui, context),
            Sheet::Export => export::show(ui, context),
        });
        if shown.should_close() {
            context.send(ViewChange::CloseSheet);
        }
    }
}

/// Draws a sheet's heading, which sets its width. `controls` go in from the right.
fn heading(ui: &mut Ui, context: &Context<'_>, width: f32, title: &str, controls: impl FnOnce(&mut Ui)) {
    ui.set_width(width);
    ui.horizontal(|ui| {
        ui.label(RichText::new(title).heading().color(theme::colours(ui).strong));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if widgets::icon_button(ui, Icon::X, "Close", false).clicked() {
                context.send(ViewChange::CloseSheet);
            }
            controls(ui);
        });
    });
    ui.add_space(GAP);
}

fn close_with(context: &Context<'_>, command: Command) {
    context.send(ViewChange::CloseSheet);
    context.send(command);
}
