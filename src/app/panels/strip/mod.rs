//! The film strip: the templates, and then the pictures. A tile dragged from one side to the other changes its role.

mod pictures;
mod templates;

use eframe::egui::{self, Align2, DragAndDrop, Rect, Response, Sense, Stroke, StrokeKind, Ui, UiBuilder, Vec2, vec2};
use lucide_icons::Icon;
use matchlight_engine::project::Edit;

use crate::app::theme::{self, GAP, RADIUS};
use crate::app::{Context, thumbnails, widgets};

const PICTURE_HEIGHT: f32 = 60.0;
const NAME_HEIGHT: f32 = 16.0;
const CORNER_BUTTON: f32 = 20.0;

enum Dragged {
    /// A picture, by its place among the entries.
    Picture(usize),
    Template(String),
}

#[derive(Default)]
pub struct Strip {
    pictures: pictures::Pictures,
}

impl Strip {
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>, previews: &mut thumbnails::OfSteps) {
        let whole = ui.max_rect();
        let (left, right) =
            whole.split_left_right_at_x(whole.left() + templates::width(context).min(whole.width() / 3.0));
        let right = right.with_min_x(right.left() + 2.0 * GAP);
        ui.painter().vline(
            left.right() + GAP,
            whole.y_range(),
            Stroke::new(1.0, theme::colours(ui).line),
        );
        templates::show(
            &mut ui.new_child(UiBuilder::new().id_salt("templates").max_rect(left)),
            context,
            previews,
        );
        self.pictures.show(
            &mut ui.new_child(UiBuilder::new().id_salt("pictures").max_rect(right)),
            context,
        );

        let Some(dragged) = DragAndDrop::payload::<Dragged>(ui.ctx()) else {
            return;
        };
        let (target, promise) = match *dragged {
            Dragged::Picture(_) => (left, "Example"),
            Dragged::Template(_) => (right, "Drop here to search it"),
        };
        if !invite(ui, target, promise) {
            return;
        }
        match &*dragged {
            &Dragged::Picture(entry) if entry < context.results.sequence().entries().len() => {
                context.send(context.as_template(entry));
            }
            Dragged::Template(step) => context.send(Edit::UseAsPicture(step.clone())),
            Dragged::Picture(_) => {}
        }
    }
}

/// Marks where the drag may end, and returns whether it has.
fn invite(ui: &Ui, target: Rect, promise: &str) -> bool {
    let (colours, is_over) = (theme::colours(ui), ui.rect_contains_pointer(target));
    let fill = if is_over { colours.chosen } else { colours.panel }.gamma_multiply(0.9);
    ui.painter().rect(
        target,
        RADIUS,
        fill,
        Stroke::new(1.0, colours.accent),
        StrokeKind::Inside,
    );
    widgets::line(
        ui,
        target,
        Align2::CENTER_CENTER,
        promise,
        theme::strong(&theme::small()),
        colours.strong,
    );
    is_over && ui.input(|input| input.pointer.any_released())
}

/// The picture's part of a tile, after its name has been put under that.
fn titled(ui: &Ui, tile: Rect, name: &str, colour: egui::Color32) -> Rect {
    widgets::line(ui, tile, Align2::CENTER_BOTTOM, name, theme::small(), colour);
    tile.with_max_y(tile.top() + PICTURE_HEIGHT)
}

/// A word or number in a corner of a picture.
fn badge(ui: &Ui, picture: Rect, corner: Align2, text: String, fill: egui::Color32, ink: egui::Color32) {
    let text = ui.painter().layout_no_wrap(text, theme::strong(&theme::small()), ink);
    let rect = corner.align_size_within_rect(text.size() + vec2(GAP, 2.0), picture.shrink(3.0));
    ui.painter().rect_filled(rect, RADIUS, fill);
    ui.painter().galley(rect.center() - text.size() / 2.0, text, ink);
}

/// What can be done with a tile, as buttons while the pointer is on it and as its menu. Returns the one chosen.
fn choose(ui: &Ui, tile: &Response, choices: &[(Icon, &str)]) -> Option<usize> {
    let mut chosen = None;
    tile.context_menu(|ui| {
        for (index, (_, title)) in choices.iter().enumerate() {
            if ui.button(*title).clicked() {
                chosen = Some(index);
            }
        }
    });
    if !ui.rect_contains_pointer(tile.rect) || DragAndDrop::has_any_payload(ui.ctx()) {
        return chosen;
    }
    for (index, &(icon, title)) in choices.iter().enumerate() {
        let corner = tile.rect.right_top() + vec2(-((choices.len() - index) as f32) * (CORNER_BUTTON + 2.0), 2.0);
        let rect = Rect::from_min_size(corner, Vec2::splat(CORNER_BUTTON));
        let (button, colours) = (
            ui.interact(rect, tile.id.with(index), Sense::click()),
            theme::colours(ui),
        );
        widgets::name(&button, egui::Role::Button, title);
        ui.painter().rect_filled(
            rect,
            RADIUS,
            if button.hovered() {
                colours.chosen
            } else {
                colours.control
            },
        );
        widgets::line(
            ui,
            rect,
            Align2::CENTER_CENTER,
            &icon.unicode().to_string(),
            theme::body(),
            colours.strong,
        );
        if button.on_hover_text(title).clicked() {
            chosen = Some(index);
        }
    }
    chosen
}
