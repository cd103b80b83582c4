//! One pane: its pictures, their title, and their values.

use eframe::egui::{self, Align2, Color32, Pos2, Rect, RichText, Sense, Stroke, Ui, UiBuilder, pos2, vec2};
use glam::DVec2;

use super::{Compare, Layer, Subject, TITLE_HEIGHT, View, colour_bar, marks};
use crate::Image;
use crate::app::lazy::Lazy;
use crate::app::theme::{self, GAP};
use crate::app::{App, widgets};
use crate::gpu::GpuImage;
use crate::ops::copy;
use crate::ops::view::Patch;

/// From this many points a pixel, its values are written on it.
const ZOOM_FOR_VALUES: f64 = 44.0;
const OVERLAY_OPACITY: f32 = 0.6;

#[derive(Default)]
pub struct Pane {
    layers: [Layer; 2],
    values: [Lazy<(GpuImage, crate::Rect), Image>; 2],
}

impl App {
    /// `stack` is one subject, or an input and the result that lies over it.
    pub(super) fn pane(&mut self, ui: &mut Ui, index: usize, frame: Rect, stack: &[Subject], pointer: Option<DVec2>) {
        let (title, rect) = frame.split_top_bottom_at_y(frame.top() + TITLE_HEIGHT);
        ui.painter().rect_filled(frame, 0.0, ui.visuals().extreme_bg_color);
        let wipe = (stack.len() == 2 && self.viewer.compare == Compare::Wipe).then(|| self.wipe_position(ui, rect));
        for (depth, subject) in stack.iter().enumerate() {
            let clip = match (wipe, depth) {
                (Some(x), 0) => rect.with_max_x(x),
                (Some(x), _) => rect.with_min_x(x),
                (None, _) => rect,
            };
            let opacity = if depth == 1 && wipe.is_none() { OVERLAY_OPACITY } else { 1.0 };
            self.picture(&ui.painter_at(clip), rect, [index, depth], subject, opacity);
            let writes_values =
                self.viewer.camera.zoom >= ZOOM_FOR_VALUES && (wipe.is_some() || depth + 1 == stack.len());
            self.values(&ui.painter_at(clip), rect, [index, depth], subject, pointer, writes_values);
        }
        let (Some(bottom), Some(top)) = (stack.first(), stack.last()) else {
            let hint =
                if index == 0 { "Drop a picture here, or open a sample." } else { "The scores will light up here." };
            let activity = self.intake.activity().map_or(hint.into(), |activity| format!("{activity}…"));
            return message(ui, rect, RichText::new(activity).weak());
        };
        self.marks(&ui.painter_at(rect), rect, bottom, pointer);
        if let Some(x) = wipe {
            marks::outlined(
                &ui.painter_at(rect),
                &[pos2(x, rect.top()), pos2(x, rect.bottom())],
                Stroke::new(1.5, theme::MARK),
            );
            ui.painter().circle(pos2(x, rect.center().y), 7.0, theme::MARK, Stroke::new(1.0, theme::MARK_EDGE));
        }
        let layer = &self.viewer.panes[index].layers[stack.len() - 1];
        let range = layer.range().filter(|_| top.output.is_some());
        if let Some(error) = top.error.as_ref().filter(|_| top.output.is_none()).or(layer.error()) {
            message(ui, rect, RichText::new(widgets::sentence(error)).color(ui.visuals().error_fg_color));
        }
        if self.compared_steps().1.as_ref() == Some(&top.name) {
            self.viewer.range = range.unwrap_or(self.viewer.range);
        }
        let names: Vec<_> = stack.iter().map(|subject| subject.name.as_str()).collect();
        colour_bar::title(ui, title, &names.join(if wipe.is_some() { "  |  " } else { "  +  " }), top, range);
    }

    fn wipe_position(&mut self, ui: &Ui, rect: Rect) -> f32 {
        let x = |wipe: f32| (rect.center().x + wipe * rect.width()).round();
        let grip = Rect::from_center_size(pos2(x(self.viewer.wipe), rect.center().y), vec2(14.0, rect.height()));
        let response = ui
            .interact(grip, ui.scope_id().with("wipe"), Sense::drag())
            .on_hover_cursor(egui::CursorIcon::ResizeHorizontal);
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Slider, true, "Wipe position"));
        self.viewer.wipe = (self.viewer.wipe + response.drag_delta().x / rect.width()).clamp(-0.49, 0.49);
        x(self.viewer.wipe)
    }

    fn picture(
        &mut self,
        painter: &egui::Painter,
        rect: Rect,
        [index, depth]: [usize; 2],
        subject: &Subject,
        opacity: f32,
    ) {
        let (camera, layer) = (&self.viewer.camera, &mut self.viewer.panes[index].layers[depth]);
        let Some(output) = subject.output.as_ref().filter(|_| rect.is_positive()) else {
            *layer = Layer::default();
            return;
        };
        let density = painter.pixels_per_point();
        let largest = self.graphics.gpu.device().limits().max_texture_dimension_2d;
        let size = [rect.width(), rect.height()].map(|side| ((side * density).ceil() as u32).clamp(1, largest));
        let patch = Patch {
            target: crate::Rect::new(0, 0, size[0], size[1]),
            origin: camera.to_image(rect, rect.min) - subject.corner,
            across: DVec2::X / (camera.zoom * f64::from(density)),
        };
        let Some((texture, held)) = layer.update(
            &self.graphics,
            &View { image: output.image.clone(), style: subject.style, size, patches: vec![patch] },
        ) else {
            return;
        };
        // An earlier view is put where its pixels now lie, so that it stays under the boxes.
        let (origin, extent) =
            (held.patches[0].origin + subject.corner, DVec2::from(held.size.map(f64::from)) * held.patches[0].across.x);
        let place = Rect::from_min_max(camera.to_screen(rect, origin), camera.to_screen(rect, origin + extent));
        painter.image(
            texture,
            place,
            Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)),
            Color32::WHITE.gamma_multiply(opacity),
        );
    }

    /// Reads the pixel under the pointer or, if they are to be written, all that are in view.
    fn values(
        &mut self,
        painter: &egui::Painter,
        rect: Rect,
        [index, depth]: [usize; 2],
        subject: &Subject,
        pointer: Option<DVec2>,
        writes: bool,
    ) {
        let (camera, Some(output)) = (&self.viewer.camera, &subject.output) else { return };
        let pixel = |at: DVec2| (at - subject.corner).floor();
        let probed = pointer.map(pixel).filter(|at| at.min_element() >= 0.0).map(|at| at.as_uvec2());
        let [low, high] = [pixel(camera.to_image(rect, rect.min)), pixel(camera.to_image(rect, rect.max)) + 1.0]
            .map(|at| at.as_uvec2());
        let wanted = if writes {
            Some(crate::Rect::new(low.x, low.y, high.x.saturating_sub(low.x), high.y.saturating_sub(low.y)))
        } else {
            probed.map(|at| crate::Rect::new(at.x, at.y, 1, 1))
        };
        let Some(wanted) = wanted.and_then(|wanted| wanted.intersection(output.image.layout().bounds())) else {
            return;
        };
        if self.viewer.gesture.is_some() && !writes && output.image.host().is_none() {
            return;
        }
        let image = output.image.clone();
        let read = self.viewer.panes[index].values[depth].get(
            &self.graphics,
            (image.clone(), wanted),
            |mut job, _| async move { copy::download_part(&mut job, &image, wanted).await },
        );
        let Some(((_, held), values)) = read else { return };
        let texts = |x: u32, y: u32, format: fn(f64) -> String| {
            (0..values.channels())
                .map(|channel| format(values.value(x - held.x, y - held.y, channel)))
                .collect::<Vec<_>>()
        };
        if let Some(at) =
            probed.map(|at| if writes { at } else { held.origin().into() }).filter(|at| held.contains(at.x, at.y))
        {
            if let (Some(pointer), true) = (pointer, self.viewer.probe.is_empty()) {
                self.viewer.probe.push(format!("x {}  y {}", pointer.x.floor(), pointer.y.floor()));
            }
            let exact: fn(f64) -> String = if values.sample_type() == crate::SampleType::F32 {
                |value| (value as f32).to_string()
            } else {
                |value| value.to_string()
            };
            let kind = if output.matched.is_some() { "score" } else { "value" };
            if self.viewer.probe.len() < 3 {
                self.viewer.probe.push(format!("{kind} {}", texts(at.x, at.y, exact).join(" ")));
            }
        }
        for cell in held.tiles([1, 1]).filter(|_| writes) {
            let centre = camera.to_screen(rect, subject.corner + DVec2::from(cell.origin().map(f64::from)) + 0.5);
            let font = egui::FontId::proportional((camera.zoom as f32 / 4.6).min(13.0));
            marks::tag(
                painter,
                centre,
                Align2::CENTER_CENTER,
                texts(cell.x, cell.y, widgets::number).join("\n"),
                font,
                theme::MARK,
            );
        }
    }
}

fn message(ui: &mut Ui, rect: Rect, text: RichText) {
    let layout = egui::Layout::centered_and_justified(egui::Direction::TopDown);
    ui.new_child(UiBuilder::new().max_rect(rect.shrink(3.0 * GAP)).layout(layout)).add(egui::Label::new(text).wrap());
}
