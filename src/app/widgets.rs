//! Small controls, each with a label that a screen reader can find.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::time::Duration;

use eframe::egui::emath::Numeric;
use eframe::egui::{self, Button, ComboBox, DragValue, Response, RichText, Slider, SliderClamping, Ui};
use lucide_icons::Icon;

use super::theme::{GAP, ROW};
use super::{Command, Context};
use crate::choice::Choice;

const LABEL_WIDTH: f32 = 76.0;

pub fn icon_button(ui: &mut Ui, icon: Icon, label: &str, is_on: bool) -> Response {
    let button =
        Button::selectable(is_on, RichText::new(icon.unicode()).size(14.0)).min_size(egui::vec2(ROW + 4.0, ROW));
    ui.scope(|ui| {
        ui.spacing_mut().button_padding.x = 5.0;
        ui.add(button).accessible_name(label)
    })
    .inner
}

pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(GAP / 2.0);
    ui.label(RichText::new(title.to_uppercase()).small().weak());
}

/// A label, and then controls that it names.
pub fn row(ui: &mut Ui, label: &str, controls: impl FnOnce(&mut Ui) -> Response) -> Response {
    ui.horizontal(|ui| {
        let label = ui.allocate_ui_with_layout(
            egui::vec2(LABEL_WIDTH, ROW),
            egui::Layout::left_to_right(egui::Align::Center),
            |ui| {
                ui.set_min_width(LABEL_WIDTH);
                ui.label(label)
            },
        );
        controls(ui).labelled_by(label.inner.id)
    })
    .inner
}

pub fn pick<T: PartialEq>(ui: &mut Ui, label: &str, value: &mut T, options: impl IntoIterator<Item = (T, String)>) {
    let options: Vec<_> = options.into_iter().collect();
    let chosen = options.iter().find(|(option, _)| option == value).map(|(_, text)| text.clone()).unwrap_or_default();
    row(ui, label, |ui| {
        ComboBox::from_id_salt(label)
            .selected_text(chosen)
            .width(ui.available_width())
            .truncate()
            .height(320.0)
            .show_ui(ui, |ui| {
                for (option, text) in options {
                    ui.selectable_value(value, option, text);
                }
            })
            .response
    });
}

pub fn choice<T: Choice>(ui: &mut Ui, label: &str, value: &mut T) {
    pick(ui, label, value, T::VARIANTS.iter().map(|&option| (option, option.name().to_owned())));
}

/// A check box, and controls for the value while it is ticked.
pub fn optional<T>(
    ui: &mut Ui,
    label: &str,
    value: &mut Option<T>,
    initial: T,
    controls: impl FnOnce(&mut Ui, &mut T),
) {
    ui.horizontal(|ui| {
        let (mut is_on, start) = (value.is_some(), ui.cursor().left());
        if ui.checkbox(&mut is_on, label).changed() {
            *value = is_on.then_some(initial);
        }
        if let Some(value) = value {
            ui.add_space((start + LABEL_WIDTH + ui.spacing().item_spacing.x - ui.cursor().left()).max(0.0));
            controls(ui, value);
        }
    });
}

/// A message as a sentence of its own.
pub fn sentence(message: impl Display) -> String {
    let text = message.to_string();
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Four significant digits.
pub fn number(value: f64) -> String {
    match value.abs() {
        size if value.fract() == 0.0 && size < 1e7 => format!("{:.0}", value + 0.0),
        size @ 1e-3..1e5 => format!("{value:.*}", (3.0 - size.log10().floor().max(-1.0)).max(0.0) as usize),
        _ => format!("{value:.2e}"),
    }
}

pub fn duration(time: Duration) -> String {
    match time.as_secs_f64() * 1e3 {
        ms @ ..1.0 => format!("{:.0} µs", ms * 1e3),
        ms @ ..100.0 => format!("{ms:.2} ms"),
        ms => format!("{ms:.0} ms"),
    }
}

pub fn counted(count: usize) -> String {
    format!("{count} {}", if count == 1 { "match" } else { "matches" })
}

/// A plot that is only read.
pub fn still_plot(name: &str) -> egui_plot::Plot<'_> {
    egui_plot::Plot::new(name)
        .grid_color(super::theme::GRID)
        .allow_zoom(false)
        .allow_drag(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .allow_double_click_reset(false)
        .y_axis_min_width(28.0)
}

/// Showing it leaves the value alone, even if that lies outside the range.
pub fn slider<T: Numeric>(value: &mut T, range: RangeInclusive<T>) -> Slider<'_> {
    Slider::new(value, range).clamping(SliderClamping::Edits)
}

/// Like [`slider`], for a field to drag or type in.
pub fn field<T: Numeric>(value: &mut T, range: RangeInclusive<T>) -> DragValue<'_> {
    DragValue::new(value).range(range).clamp_existing_to_range(false)
}

pub fn note(ui: &mut Ui, text: impl Display) {
    ui.label(RichText::new(sentence(text)).small().weak());
}

pub fn command_icon(ui: &mut Ui, context: &Context<'_>, icon: Icon, command: &Command) {
    let keys = command.shortcut().map(|shortcut| format!("  ({})", ui.ctx().format_shortcut(&shortcut)));
    let button = ui.add_enabled_ui(command.is_enabled(context), |ui| {
        icon_button(ui, icon, command.label(), command.is_on(context))
    });
    if button.inner.on_hover_text(format!("{}{}", command.label(), keys.unwrap_or_default())).clicked() {
        context.send(command.clone());
    }
}

pub fn command_button(ui: &mut Ui, context: &Context<'_>, command: &Command) {
    if ui.add_enabled(command.is_enabled(context), Button::new(command.label())).clicked() {
        context.send(command.clone());
    }
}

pub fn menu_item(ui: &mut Ui, context: &Context<'_>, command: &Command) {
    let keys = command.shortcut().map(|shortcut| ui.ctx().format_shortcut(&shortcut)).unwrap_or_default();
    let button = Button::new(command.label()).shortcut_text(keys).selected(command.is_on(context));
    if ui.add_enabled(command.is_enabled(context), button).clicked() {
        context.send(command.clone());
    }
}
