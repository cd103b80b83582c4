//! What the viewer says when it has no picture, or one that needs a word.

use eframe::egui::{self, Align, Align2, Color32, Layout, Rect, RichText, Stroke, Ui, UiBuilder, vec2};
use lucide_icons::Icon;

use crate::Error;
use crate::app::dialogs::Purpose;
use crate::app::theme::{self, GAP};
use crate::app::view_state::{Compare, Sheet};
use crate::app::{Command, Context, widgets};

const CARD_WIDTH: f32 = 360.0;
const CARD_HEIGHT: f32 = 150.0;

fn card(ui: &mut Ui, area: Rect, icon: Icon, colour: Color32, rest: impl FnOnce(&mut Ui)) {
    let size = vec2(CARD_WIDTH, CARD_HEIGHT)
        .min(area.size() - egui::Vec2::splat(2.0 * GAP))
        .max(egui::Vec2::ZERO);
    let builder = UiBuilder::new().max_rect(Rect::from_center_size(area.center(), size));
    let mut ui = ui.new_child(builder.layout(Layout::top_down(Align::Center)));
    ui.shrink_clip_rect(area);
    ui.spacing_mut().item_spacing.y = GAP;
    ui.label(RichText::new(icon.unicode()).font(theme::large_icon()).color(colour));
    rest(&mut ui);
}

pub fn empty(ui: &mut Ui, context: &Context<'_>, area: Rect) {
    let colours = theme::colours(ui);
    widgets::dashed(
        ui.painter(),
        area.shrink(3.0 * GAP),
        Stroke::new(1.0, colours.weak.gamma_multiply(0.5)),
    );
    card(ui, area, Icon::Images, colours.accent, |ui| {
        ui.label(RichText::new("Drop pictures here").heading().color(colours.strong));
        ui.weak("One, a hundred or a whole folder.\nThen drag a box round one of the things to count.");
        let commands = [
            Command::Ask(Purpose::Open),
            Command::Ask(Purpose::OpenFolder),
            Command::Show(Sheet::Samples),
        ];
        ui.columns(commands.len(), |columns| {
            for (index, (ui, command)) in columns.iter_mut().zip(&commands).enumerate() {
                let button = if index == 0 {
                    widgets::main_button(ui, command.label())
                } else {
                    egui::Button::new(command.label())
                };
                if ui.add_sized([ui.available_width(), theme::ROW + GAP], button).clicked() {
                    context.send(command.clone());
                }
            }
        });
    });
}

pub fn working(ui: &mut Ui, area: Rect, activity: &str, share: Option<f32>) {
    card(ui, area, Icon::Hourglass, theme::colours(ui).weak, |ui| {
        ui.add(egui::Label::new(format!("{activity}…")).truncate());
        if let Some(share) = share {
            widgets::progress(ui, share);
        }
    });
}

pub fn failed(ui: &mut Ui, area: Rect, error: &Error) {
    card(ui, area, Icon::TriangleAlert, theme::colours(ui).error, |ui| {
        let text = widgets::sentence(error.clone().without_folder().on_one_line());
        theme::chip(ui).show(ui, |ui| ui.add(egui::Label::new(text).wrap()));
    });
}

/// One line at the foot of the picture: what to do first, or why there are no marks. Gives the height that it takes.
pub fn prompt(ui: &Ui, context: &Context<'_>, area: Rect) -> f32 {
    let colours = theme::colours(ui);
    let (input, result) = context.compared_steps();
    let has_picture = input.or(result).is_some_and(|step| context.output(step).is_some());
    let has_failed = result.is_some_and(|step| context.error(step).is_some());
    let is_untouched_sample = context.recipe.is_sample()
        && !context.project.can_undo()
        && matches!(context.compare(), Compare::Alone | Compare::SideBySide);
    let (text, colour) = match context.selected() {
        _ if !has_picture => return 0.0,
        _ if context.awaits_network() => ("Download the network in the side panel".into(), colours.text),
        Some(step) if has_failed => (
            format!("The step “{}” has failed. The side panel says why.", step.name),
            colours.error,
        ),
        _ if is_untouched_sample => (
            "Drag a box round any one thing, or drop pictures of your own".into(),
            colours.text,
        ),
        _ if context.awaits_box() => ("Drag a box round one of the things to count".into(), colours.text),
        _ => return 0.0,
    };
    let text = ui.painter().layout_no_wrap(text, theme::body(), colour);
    let rect = Align2::CENTER_BOTTOM.anchor_size(
        area.center_bottom() - vec2(0.0, 1.5 * GAP),
        text.size() + vec2(3.0, 1.5) * GAP,
    );
    let painter = ui.painter_at(area);
    painter.rect(
        rect,
        rect.height() / 2.0,
        colours.panel,
        Stroke::new(1.0, colours.hovered),
        egui::StrokeKind::Inside,
    );
    painter.galley(rect.center() - text.size() / 2.0, text, colour);
    area.bottom() - rect.top()
}
