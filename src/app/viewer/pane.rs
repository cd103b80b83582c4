//! One pane: its pictures and their title.

use eframe::egui::{self, Color32, Pos2, Rect, RichText, Sense, Stroke, Ui, UiBuilder, pos2, vec2};
use glam::DVec2;

use super::camera::Camera;
use super::values::Values;
use super::{Layer, Readout, Subject, TITLE_HEIGHT, View, colour_bar, marks};
use crate::app::theme::{self, GAP};
use crate::app::view_state::Compare;
use crate::app::{Context, widgets};
use crate::ops::view::Patch;

/// From this many points a pixel, its values are written on it.
const ZOOM_FOR_VALUES: f64 = 44.0;
const OVERLAY_OPACITY: f32 = 0.6;

/// What all panes share.
pub struct Stage<'a> {
    pub context: &'a Context<'a>,
    pub camera: &'a Camera,
    /// As an image position.
    pub pointer: Option<DVec2>,
    pub is_dragging: bool,
}

#[derive(Default)]
pub struct Pane {
    /// The lower picture's, and the upper one's.
    layers: [(Layer, Values); 2],
    /// From the middle, as a share of the width.
    wipe: f32,
}

impl Pane {
    /// Lets go of the images that it showed.
    pub fn clear(&mut self) {
        self.layers = Default::default();
    }

    pub fn show_empty(&mut self, ui: &mut Ui, frame: Rect, is_first: bool, activity: Option<&str>) {
        self.clear();
        ui.painter().rect_filled(frame, 0.0, ui.visuals().extreme_bg_color);
        let hint = if is_first { "Drop a picture here, or open a sample." } else { "The scores will light up here." };
        let text = activity.map_or(hint.into(), |activity| format!("{activity}…"));
        message(ui, frame.with_min_y(frame.top() + TITLE_HEIGHT), RichText::new(text).weak());
    }

    /// `stack` is one subject, or an input and the result that lies over it.
    pub fn show(&mut self, ui: &mut Ui, stage: &Stage<'_>, frame: Rect, stack: &[Subject<'_>], readout: &mut Readout) {
        let context = stage.context;
        let (title, rect) = frame.split_top_bottom_at_y(frame.top() + TITLE_HEIGHT);
        ui.painter().rect_filled(frame, 0.0, ui.visuals().extreme_bg_color);
        let wipe = (stack.len() == 2 && context.view.compare == Compare::Wipe).then(|| self.wipe_position(ui, rect));
        for (depth, (layer, values)) in self.layers.iter_mut().enumerate() {
            let Some(subject) = stack.get(depth).filter(|subject| subject.image().is_some() && rect.is_positive())
            else {
                (*layer, *values) = Default::default();
                continue;
            };
            let painter = ui.painter_at(match (wipe, depth) {
                (Some(x), 0) => rect.with_max_x(x),
                (Some(x), _) => rect.with_min_x(x),
                (None, _) => rect,
            });
            let opacity = if depth == 1 && wipe.is_none() { OVERLAY_OPACITY } else { 1.0 };
            picture(&painter, stage, rect, layer, subject, opacity * subject.opacity());
            let writes = stage.camera.zoom >= ZOOM_FOR_VALUES && (wipe.is_some() || depth + 1 == stack.len());
            values.show(writes.then_some(&painter), stage, rect, subject, &mut readout.probe);
        }
        marks::draw(&ui.painter_at(rect), stage, rect, &stack[0]);
        if let Some(x) = wipe {
            let line = [pos2(x, rect.top()), pos2(x, rect.bottom())];
            marks::outlined(&ui.painter_at(rect), &line, Stroke::new(1.5, theme::MARK));
            ui.painter().circle(pos2(x, rect.center().y), 7.0, theme::MARK, Stroke::new(1.0, theme::MARK_EDGE));
        }

        let (top, (layer, _)) = (&stack[stack.len() - 1], &self.layers[stack.len() - 1]);
        if let Some(error) = top.error.filter(|_| top.image().is_none()).or(layer.error()) {
            message(ui, rect, RichText::new(widgets::sentence(error.on_one_line())).color(ui.visuals().error_fg_color));
        } else if top.image().is_none() && context.live.is_slow() {
            message(ui, rect, RichText::new("Working…").weak());
        }
        if context.compared_steps().1 == Some(top.name) {
            readout.range = layer.range().unwrap_or(readout.range);
        }
        let names: Vec<_> = stack.iter().map(|subject| context.label(subject.name)).collect();
        colour_bar::title(ui, title, &names.join(if wipe.is_some() { "  |  " } else { "  +  " }), top, layer.range());
    }

    fn wipe_position(&mut self, ui: &Ui, rect: Rect) -> f32 {
        let x = |wipe: f32| (rect.center().x + wipe * rect.width()).round();
        let grip = Rect::from_center_size(pos2(x(self.wipe), rect.center().y), vec2(14.0, rect.height()));
        let response = ui
            .interact(grip, ui.scope_id().with("wipe"), Sense::drag())
            .on_hover_cursor(egui::CursorIcon::ResizeHorizontal);
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Slider, true, "Wipe position"));
        self.wipe = (self.wipe + response.drag_delta().x / rect.width()).clamp(-0.49, 0.49);
        x(self.wipe)
    }
}

fn picture(
    painter: &egui::Painter,
    stage: &Stage<'_>,
    rect: Rect,
    layer: &mut Layer,
    subject: &Subject<'_>,
    opacity: f32,
) {
    let (Stage { context, camera, .. }, Some(image)) = (stage, subject.image()) else { return };
    let density = painter.pixels_per_point();
    let largest = context.graphics.gpu().device().limits().max_texture_dimension_2d;
    let size = [rect.width(), rect.height()].map(|side| ((side * density).ceil() as u32).clamp(1, largest));
    let patch = Patch {
        target: crate::Rect::new(0, 0, size[0], size[1]),
        origin: camera.to_image(rect, rect.min) - subject.corner,
        across: DVec2::X / (camera.zoom * f64::from(density)),
    };
    let view = View { image: image.clone(), style: subject.style, size, patches: vec![patch] };
    let Some((texture, held)) = layer.update(context.graphics, &view) else { return };
    // An earlier view is put where its pixels now lie, so that it stays under the boxes.
    let origin = held.patches[0].origin + subject.corner;
    let extent = DVec2::from(held.size.map(f64::from)) * held.patches[0].across.x;
    let place = Rect::from_min_max(camera.to_screen(rect, origin), camera.to_screen(rect, origin + extent));
    painter.image(
        texture,
        place,
        Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)),
        Color32::WHITE.gamma_multiply(opacity),
    );
}

fn message(ui: &mut Ui, rect: Rect, text: RichText) {
    let layout = egui::Layout::centered_and_justified(egui::Direction::TopDown);
    ui.new_child(UiBuilder::new().max_rect(rect.shrink(3.0 * GAP)).layout(layout)).add(egui::Label::new(text).wrap());
}
