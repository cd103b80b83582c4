//! What an exported picture has on it.

use eframe::egui::{self, Ui};

use super::{close_with, heading};
use crate::app::dialogs::Purpose;
use crate::app::panels::inspector::reading;
use crate::app::view_state::ViewChange;
use crate::app::viewer::Print;
use crate::app::{Command, Context, theme, widgets};

pub fn show(ui: &mut Ui, context: &Context<'_>) {
    heading(ui, context, 300.0, "Export the picture", |_| {});
    let [width, height] = Print::size(context);
    ui.weak(format!("The whole of this view, at {width}×{height} pixels."));
    ui.add_space(theme::HALF_GAP);
    let mut wanted = context.view.preferences.annotations.clone();
    ui.add_enabled(
        context.counted_step().is_some(),
        egui::Checkbox::new(&mut wanted.numbers, "Number the marks"),
    );
    ui.checkbox(&mut wanted.colour_bar, "Colour bar");
    ui.checkbox(&mut wanted.scale_bar, "Scale bar");
    let is_of_a_picture = context.about().is_some();
    ui.add_enabled_ui(wanted.scale_bar && is_of_a_picture, |ui| {
        reading::pixel_size(ui, context);
    });
    if wanted != context.view.preferences.annotations {
        context.send(ViewChange::Annotations(wanted));
    }
    ui.add_space(theme::GAP);
    ui.horizontal(|ui| {
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            if ui.add(widgets::main_button(ui, "Save…")).clicked() {
                close_with(context, Command::Ask(Purpose::SavePicture));
            }
            if ui.button("Copy").clicked() {
                close_with(context, Command::CopyPicture);
            }
        });
    });
}
