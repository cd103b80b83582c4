//! What floats over the 3D view: its level, and how many cells it has.

use eframe::egui::{Align, Layout, Rect, RichText, Ui, UiBuilder};
use lucide_icons::Icon;
use matchlight_core::waves::Content;
use matchlight_ops::orbital::surface::Field;
use matchlight_ops::orbital::{Level, Surface};

use crate::app::dialogs::Purpose;
use crate::app::orbital::Orbital;
use crate::app::theme::{self, GAP};
use crate::app::{Command, Context, widgets};

pub fn show(ui: &mut Ui, context: &Context<'_>, orbital: &Orbital<'_>, pane: Rect, field: &Field, is_current: bool) {
    let mut surface = *orbital.surface;
    floating(ui, pane, pane.shrink(GAP).top(), |ui| {
        if !is_current {
            ui.label(RichText::new("out of date").color(theme::colours(ui).warning));
        }
        if !field.set.file.is_boxed {
            ui.label("Cells");
            for (cells, axis) in surface.repeat.iter_mut().zip(["a", "b", "c"]) {
                ui.add(widgets::field(cells, 1..=Surface::MOST_CELLS).speed(0.03))
                    .accessible_name(format!("Cells along {axis}"));
            }
        }
        widgets::command_icon(ui, context, Icon::Download, &Command::Ask(Purpose::SaveSurface));
    });
    floating(ui, pane, pane.bottom() - 2.0 * GAP - theme::ROW, |ui| {
        level(ui, field, &mut surface.level);
    });
    if surface != *orbital.surface {
        context.send(orbital.edit(|_, _, saved| *saved = surface));
    }
}

fn floating(ui: &mut Ui, pane: Rect, top: f32, content: impl FnOnce(&mut Ui)) {
    let room = pane.shrink(GAP).with_min_y(top).with_max_y(top + theme::ROW + GAP);
    let mut ui = ui.new_child(
        UiBuilder::new()
            .max_rect(room)
            .layout(Layout::left_to_right(Align::Center)),
    );
    ui.shrink_clip_rect(pane);
    ui.spacing_mut().interact_size.x = 24.0;
    theme::chip(&ui).show(&mut ui, content);
}

/// Whichever of the share and the value was set last holds when the band changes.
fn level(ui: &mut Ui, field: &Field, level: &mut Level) {
    let [mut value, mut share] = field.value_and_share(*level);
    ui.spacing_mut().slider_width = (ui.available_width() - 170.0).clamp(24.0, 160.0);
    let slider = widgets::slider(&mut share, 1.0..=99.0).fixed_decimals(0).suffix("%");
    if ui
        .add(slider)
        .accessible_name("Share of the density")
        .on_hover_text("The share of the density inside")
        .changed()
    {
        *level = Level::Enclosing(share);
    }
    ui.label(if field.shows_density || field.set.file.content == Content::Densities {
        "at ρ"
    } else {
        "at |ψ|"
    });
    let speed = value / 200.0;
    let field = widgets::field(&mut value, 1e-9..=1e9)
        .speed(speed)
        .custom_formatter(|value, _| widgets::number(value));
    if ui.add(field).accessible_name("Value on the surface").changed() {
        *level = Level::Value(value);
    }
}
