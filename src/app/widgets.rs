//! Small controls, each with a label that a screen reader can find.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use eframe::egui::emath::Numeric;
use eframe::egui::{self, Button, ComboBox, DragValue, Response, RichText, Slider, SliderClamping, Ui};
use lucide_icons::Icon;
use matchlight_core::choice::Choice;
use matchlight_core::objects::{Column, Size};
use matchlight_core::pixels::PixelSize;

use super::theme::{self, GAP, HALF_GAP, RADIUS, ROW};
use super::{Command, Context};
use crate::{Error, Match};

const LABEL_WIDTH: f32 = 72.0;

pub fn icon_button(ui: &mut Ui, icon: Icon, label: &str, is_on: bool) -> Response {
    let button = Button::selectable(is_on, RichText::new(icon.unicode()).font(theme::icon()))
        .min_size(egui::vec2(ROW + 4.0, ROW));
    ui.scope(|ui| {
        ui.spacing_mut().button_padding.x = 5.0;
        ui.add(button).accessible_name(label)
    })
    .inner
}

pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(HALF_GAP);
    ui.label(caption(title));
}

/// A section that opens and closes.
pub fn fold(ui: &mut Ui, title: &str, starts_open: bool, content: impl FnOnce(&mut Ui)) {
    let header = egui::CollapsingHeader::new(caption(title))
        .id_salt((title, starts_open))
        .default_open(starts_open);
    name(
        &header.show_unindented(ui, content).header_response,
        egui::Role::Button,
        title,
    );
}

pub fn caption(title: &str) -> RichText {
    RichText::new(title.to_uppercase())
        .font(theme::strong(&theme::tiny()))
        .extra_letter_spacing(0.6)
        .weak()
}

/// Gives a control that is painted by hand its accessible name.
pub fn name(response: &Response, role: egui::Role, label: &str) {
    response.widget_info(|| egui::WidgetInfo::labeled(role, response.enabled(), label));
}

/// What lies behind a row or tile that is chosen, or about to be.
pub fn highlight(ui: &Ui, response: &Response, is_chosen: bool) -> Option<egui::Color32> {
    let colours = theme::colours(ui);
    if is_chosen {
        Some(colours.chosen)
    } else if response.hovered() || response.has_focus() {
        Some(colours.control)
    } else {
        None
    }
}

/// A template's colour.
pub fn swatch(ui: &mut Ui, template: usize) {
    colour_swatch(ui, theme::template_colour(template));
}

pub fn colour_swatch(ui: &mut Ui, colour: egui::Color32) {
    let (rect, _) = ui.allocate_exact_size(egui::Vec2::splat(GAP), egui::Sense::hover());
    ui.painter().rect_filled(rect, RADIUS / 2.0, colour);
}

/// Draws a cell of a table. Numbers stand on the right.
pub fn cell(ui: &mut Ui, text: RichText, is_number: bool) {
    let direction = if is_number {
        egui::Layout::right_to_left
    } else {
        egui::Layout::left_to_right
    };
    ui.with_layout(direction(egui::Align::Center), |ui| {
        ui.add(egui::Label::new(text).truncate())
    });
}

/// The one thing to do next.
pub fn main_button(ui: &Ui, text: &str) -> Button<'static> {
    let colours = theme::colours(ui);
    Button::new(
        RichText::new(text)
            .font(theme::strong(&theme::body()))
            .color(colours.on_accent),
    )
    .fill(colours.accent)
}

pub fn progress(ui: &mut Ui, share: f32) {
    let (rect, response) = ui.allocate_exact_size(egui::vec2(96.0, HALF_GAP), egui::Sense::hover());
    name(&response, egui::Role::ProgressIndicator, "Progress");
    ui.painter().rect_filled(rect, RADIUS, theme::colours(ui).hovered);
    ui.painter().rect_filled(
        rect.with_max_x(rect.left() + share * rect.width()),
        RADIUS,
        theme::colours(ui).accent,
    );
}

pub fn dashed(painter: &egui::Painter, rect: egui::Rect, stroke: egui::Stroke) {
    // At deep zoom, nearly all of its dashes would be far out of view.
    let rect = rect.intersect(painter.clip_rect().expand(GAP));
    let corners = [
        rect.left_top(),
        rect.right_top(),
        rect.right_bottom(),
        rect.left_bottom(),
        rect.left_top(),
    ];
    painter.extend(egui::Shape::dashed_line(&corners, stroke, 5.0, 4.0));
}

/// One line, cut short with an ellipsis. Returns where it lies.
pub fn line(
    ui: &Ui,
    room: egui::Rect,
    anchor: egui::Align2,
    text: &str,
    font: egui::FontId,
    colour: egui::Color32,
) -> egui::Rect {
    let mut job = egui::text::LayoutJob::simple_singleline(text.replace(char::is_control, " "), font, colour);
    job.wrap = egui::text::TextWrapping::truncate_at_width(room.width().max(1.0));
    let text = ui.painter().layout_job(job);
    let place = anchor.align_size_within_rect(text.size(), room);
    ui.painter().galley(place.min, text, colour);
    place
}

/// A word in the middle of a panel that has nothing else to show.
pub fn placeholder(ui: &mut Ui, text: &str) {
    ui.centered_and_justified(|ui| ui.weak(text));
}

/// A remark that stands out by its colour.
pub fn callout(ui: &mut Ui, colour: egui::Color32, text: impl Display, rest: impl FnOnce(&mut Ui)) {
    egui::Frame::new()
        .fill(colour.gamma_multiply(0.12))
        .corner_radius(RADIUS)
        .inner_margin(GAP)
        .show(ui, |ui| {
            ui.set_width(ui.available_width());
            ui.colored_label(colour, sentence(text));
            ui.visuals_mut().widgets.inactive.weak_bg_fill = colour.gamma_multiply(0.25);
            rest(ui);
        });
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
        ui.spacing_mut().slider_width = (ui.available_width() - 56.0).max(48.0);
        controls(ui).labelled_by(label.inner.id)
    })
    .inner
}

pub fn pick<T: PartialEq>(ui: &mut Ui, label: &str, value: &mut T, options: impl IntoIterator<Item = (T, String)>) {
    let options: Vec<_> = options.into_iter().collect();
    let chosen = options
        .iter()
        .find(|(option, _)| option == value)
        .map(|(_, text)| text.clone())
        .unwrap_or_default();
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
    pick(
        ui,
        label,
        value,
        T::VARIANTS.iter().map(|&option| (option, option.name().to_owned())),
    );
}

/// A field for a value that is taken once it has been typed to the end. An empty one means none.
pub fn typed<T: Display + FromStr<Err = Error>>(
    ui: &mut Ui,
    label: &str,
    hint: &str,
    tip: &str,
    value: &mut Option<T>,
) {
    let (id, held) = (
        ui.scope_id().with(label),
        value.as_ref().map(T::to_string).unwrap_or_default(),
    );
    // A draft holds only for the value that it was begun on.
    let draft = ui
        .data(|data| data.get_temp::<(String, String)>(id))
        .filter(|(of, _)| *of == held);
    let mut text = draft.map_or(held.clone(), |(_, text)| text);
    let field = egui::TextEdit::singleline(&mut text)
        .hint_text(hint)
        .desired_width(f32::INFINITY);
    let field = row(ui, label, |ui| ui.add(field)).on_hover_text(tip);
    match Some(text.trim())
        .filter(|text| !text.is_empty())
        .map(str::parse)
        .transpose()
    {
        Ok(parsed) if field.lost_focus() => *value = parsed,
        Err(error) if !field.has_focus() => drop(ui.colored_label(ui.visuals().error_fg_color, sentence(error))),
        _ => {}
    }
    let is_taken = !field.has_focus() && (text.trim().is_empty() || text.parse::<T>().is_ok());
    ui.data_mut(|data| data.remove::<(String, String)>(id));
    if !is_taken {
        ui.data_mut(|data| data.insert_temp(id, (held, text)));
    }
}

/// Gives a new name once it has been typed to the end.
pub fn name_field(ui: &mut Ui, name: &str, width: f32) -> Option<String> {
    let id = ui.scope_id().with("name");
    let mut text = ui
        .data_mut(|data| data.remove_temp(id))
        .unwrap_or_else(|| name.to_owned());
    let field = ui.add_sized(
        [width, ROW],
        egui::TextEdit::singleline(&mut text).align(egui::Align2::LEFT_CENTER),
    );
    let field = field.accessible_name(format!("Name of {name}"));
    if field.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text.clone()));
    }
    Some(text.trim().to_owned()).filter(|text| field.lost_focus() && !text.is_empty() && text != name)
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
            ui.spacing_mut().slider_width = (ui.available_width() - 56.0).max(48.0);
            controls(ui, value);
        }
    });
}

/// A message as a sentence of its own.
pub fn sentence(message: impl Display) -> String {
    let text = message.to_string();
    let mut letters = text.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}

/// Four significant digits.
pub fn number(value: f64) -> String {
    match value.abs() {
        size if value.fract() == 0.0 && size < 1e7 => format!("{:.0}", value + 0.0),
        size @ 1e-3..1e5 => format!("{value:.*}", (3.0 - size.log10().floor().max(-1.0)).max(0.0) as usize),
        _ => format!("{value:.2e}"),
    }
}

/// Scores about 1 all have four decimals, so that they line up.
pub fn score(score: f32) -> String {
    if score.abs() < 10.0 {
        format!("{score:.4}")
    } else {
        number(score.into())
    }
}

/// A length, to about a hundredth of a pixel.
pub fn length(value: f64, pixel: &PixelSize) -> String {
    let decimals = (2.0 - pixel.sides[0].log10().round()).clamp(0.0, 12.0) as usize;
    format!("{value:.decimals$}")
}

/// An object's id, which an export has too. A tracked one keeps its number from frame to frame.
pub fn number_of(found: &Match) -> u32 {
    found.track().unwrap_or(found.id)
}

impl Context<'_> {
    /// A column in words, with the unit that its numbers are in.
    pub fn column_title(&self, column: Column) -> String {
        let unit = self.pixel_size().map_or("", |size| &size.unit);
        let of_size = |size: Size| match size {
            Size::MajorAxis => "Length".into(),
            Size::MinorAxis => "Width".into(),
            _ => sentence(<&str>::from(size)),
        };
        let picture = self
            .searched_step()
            .and_then(|step| self.output(step))
            .map(|output| output.layout);
        match column {
            Column::X => "Left".into(),
            Column::Y => "Top".into(),
            Column::CenterX => "Centre x".into(),
            Column::CenterY => "Centre y".into(),
            Column::PositionX => format!("x ({unit})"),
            Column::PositionY => format!("y ({unit})"),
            Column::InPixels(size) => of_size(size),
            Column::InUnit(Size::Area) => format!("Area ({unit}²)"),
            Column::InUnit(size) => format!("{} ({unit})", of_size(size)),
            Column::Mean(channel) => match picture.map(|layout| (layout.colour_channels(), channel)) {
                Some((1, 0)) => "Brightness".into(),
                Some((3, ..3)) => ["Red", "Green", "Blue"][channel as usize].into(),
                _ => format!("Channel {channel}"),
            },
            _ => sentence(column.to_string().replace('_', " ")),
        }
    }
}

/// A frame's time.
pub fn seconds(time: f64) -> String {
    format!("{time:.*} s", if time < 1.0 { 3 } else { 2 })
}

pub fn duration(time: Duration) -> String {
    match time.as_secs_f64() * 1e3 {
        ms @ ..1.0 => format!("{:.0} µs", ms * 1e3),
        ms @ ..100.0 => format!("{ms:.2} ms"),
        ms => format!("{ms:.0} ms"),
    }
}

/// One that is named after a file goes without its folder.
pub fn kind_name(name: &str) -> String {
    let path = std::path::Path::new(name);
    if path.is_absolute() {
        matchlight_core::formats::short_name(path)
    } else {
        name.into()
    }
}

pub fn pictures(count: usize) -> String {
    format!("{count} {}", if count == 1 { "picture" } else { "pictures" })
}

/// A plot that is only read.
pub fn still_plot(name: &str) -> egui_plot::Plot<'_> {
    egui_plot::Plot::new(name)
        .grid_color(theme::GRID)
        .show_background(false)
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

pub fn odd_slider(ui: &mut Ui, size: &mut u32, range: RangeInclusive<u32>) -> Response {
    let before = *size;
    let response = ui.add(slider(size, range).logarithmic(true).drag_value_speed(2.0));
    if response.changed() {
        // A key's step to an even size goes on the same way.
        let was_stepped_down = *size + 1 == before && !ui.input(|input| input.pointer.any_down());
        *size = if was_stepped_down { *size - 1 } else { *size } | 1;
    }
    response
}

/// A field to drag or type in, which treats its range as [`slider`] does.
pub fn field<T: Numeric>(value: &mut T, range: RangeInclusive<T>) -> DragValue<'_> {
    DragValue::new(value).range(range).clamp_existing_to_range(false)
}

pub fn note(ui: &mut Ui, text: impl Display) {
    ui.label(RichText::new(sentence(text)).small().weak());
}

pub fn keys(egui: &egui::Context, command: &Command) -> String {
    command
        .shortcut()
        .map(|shortcut| egui.format_shortcut(&shortcut))
        .unwrap_or_default()
}

pub fn tip(ui: &Ui, command: &Command) -> String {
    match keys(ui.ctx(), command).as_str() {
        "" => command.label().into(),
        keys => format!("{}  ({keys})", command.label()),
    }
}

pub fn command_icon(ui: &mut Ui, context: &Context<'_>, icon: Icon, command: &Command) {
    let button = ui.add_enabled_ui(command.is_enabled(context), |ui| {
        icon_button(ui, icon, command.label(), command.is_on(context))
    });
    if button.inner.on_hover_text(tip(ui, command)).clicked() {
        context.send(command.clone());
    }
}

pub fn command_button(ui: &mut Ui, context: &Context<'_>, command: &Command) {
    if ui
        .add_enabled(command.is_enabled(context), Button::new(command.label()))
        .clicked()
    {
        context.send(command.clone());
    }
}

pub fn menu_item(ui: &mut Ui, context: &Context<'_>, command: &Command) {
    let keys = keys(ui.ctx(), command);
    let button = Button::new(command.label())
        .shortcut_text(keys)
        .selected(command.is_on(context));
    if ui.add_enabled(command.is_enabled(context), button).clicked() {
        context.send(command.clone());
    }
}
