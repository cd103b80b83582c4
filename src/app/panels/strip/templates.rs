//! The templates' side of the strip.

use eframe::egui::{self, Align2, Sense, Stroke, StrokeKind, Ui, Vec2, vec2};
use lucide_icons::Icon;
use matchlight_engine::project::Edit;
use matchlight_engine::steps::Action;

use super::{Dragged, NAME_HEIGHT, PICTURE_HEIGHT, choose, titled};
use crate::app::dialogs::Purpose;
use crate::app::theme::{self, GAP, RADIUS};
use crate::app::view_state::ViewChange;
use crate::app::{Command, Context, thumbnails, widgets};

const TILE: Vec2 = vec2(PICTURE_HEIGHT, PICTURE_HEIGHT + NAME_HEIGHT);

pub fn width(context: &Context<'_>) -> f32 {
    context.matching().map_or(0, |step| step.templates.len()) as f32 * (TILE.x + GAP) + TILE.x
}

pub fn show(ui: &mut Ui, context: &Context<'_>, previews: &mut thumbnails::OfSteps) {
    egui::ScrollArea::horizontal().auto_shrink(false).show(ui, |ui| {
        ui.horizontal_top(|ui| {
            ui.spacing_mut().item_spacing.x = GAP;
            for (name, kind) in context
                .matching()
                .iter()
                .flat_map(|step| &step.templates)
                .zip(context.kinds().of_template)
            {
                tile(ui, context, previews, kind, name);
            }
            adder(ui, context);
        });
    });
}

fn tile(ui: &mut Ui, context: &Context<'_>, previews: &mut thumbnails::OfSteps, kind: usize, name: &str) {
    let (rect, response) = ui.allocate_exact_size(TILE, Sense::click_and_drag());
    widgets::name(&response, egui::Role::Button, &format!("Template {name}"));
    if !ui.is_rect_visible(rect) {
        return;
    }
    let (colours, error) = (theme::colours(ui), context.error(name));
    let title = context
        .matching()
        .and_then(|step| step.kind_of(name))
        .map_or(name, String::as_str);
    let picture = titled(
        ui,
        rect,
        title,
        if error.is_some() { colours.error } else { colours.weak },
    );
    previews.paint(ui, context, name, picture);
    ui.painter().rect_stroke(
        picture,
        RADIUS,
        Stroke::new(2.0, theme::template_colour(kind)),
        StrokeKind::Inside,
    );

    let is_a_picture = context.recipe.action(name).and_then(Action::picture).is_some();
    if is_a_picture {
        response.dnd_set_drag_payload(Dragged::Template(name.into()));
    }
    let choices = [(Icon::X, "Remove the example"), (Icon::Image, "Search it instead")];
    match choose(ui, &response, &choices[..=usize::from(is_a_picture)]) {
        Some(0) => context.send(Edit::Remove(name.into())),
        Some(_) => context.send(Edit::UseAsPicture(name.into())),
        None => {}
    }
    if response
        .on_hover_text(error.map_or(name.into(), |error| widgets::sentence(error.on_one_line())))
        .clicked()
    {
        context.send(ViewChange::Select(name.into()));
    }
}

fn adder(ui: &mut Ui, context: &Context<'_>) {
    let (rect, response) = ui.allocate_exact_size(TILE, Sense::click());
    widgets::name(&response, egui::Role::Button, "Add an example");
    let colours = theme::colours(ui);
    let ink = if response.hovered() || response.has_focus() {
        colours.accent
    } else {
        colours.weak
    };
    let picture = titled(
        ui,
        rect,
        if context.matching().is_some() { "Add" } else { "Example" },
        ink,
    );
    widgets::dashed(
        ui.painter(),
        picture.shrink(1.0),
        Stroke::new(1.0, ink.gamma_multiply(0.7)),
    );
    widgets::line(
        ui,
        picture,
        Align2::CENTER_CENTER,
        &Icon::Plus.unicode().to_string(),
        theme::icon(),
        ink,
    );
    if response
        .on_hover_text("Choose a file, or drag a picture here from the strip")
        .clicked()
    {
        context.send(Command::Ask(Purpose::AddTemplates));
    }
}
