//! One pane: its pictures and their title.

use eframe::egui::{self, Align2, Color32, Pos2, Rect, RichText, Sense, Stroke, Ui, UiBuilder, Vec2, pos2, vec2};
use glam::DVec2;
use lucide_icons::Icon;
use matchlight_gpu::GpuImage;
use matchlight_ops::view::{ColourMap, Patch, Style};

use super::camera::Camera;
use super::marks::{self, Numbers};
use super::values::Values;
use super::{Layer, Subject, View, legend, states};
use crate::app::theme::{self, GAP};
use crate::app::view_state::{Compare, ViewChange};
use crate::app::{Command, Context, widgets};

/// A pixel has its values written on it once it is this many points wide.
const ZOOM_FOR_VALUES: f64 = 44.0;
pub const OVERLAY_OPACITY: f32 = 0.6;

/// What all panes share.
pub struct Stage<'a> {
    pub context: &'a Context<'a>,
    pub camera: &'a Camera,
    /// The pointer, as an image position.
    pub pointer: Option<DVec2>,
    pub is_dragging: bool,
}

#[derive(Default)]
pub struct Pane {
    /// The lower picture's, and the upper one's.
    layers: [(Layer, Values); 2],
}

impl Pane {
    pub fn holds(&self, image: &GpuImage) -> bool {
        self.layers[0].0.holds(image)
    }

    /// `stack` is one subject, or two of which the second lies over the first.
    pub fn show(&mut self, ui: &mut Ui, stage: &Stage<'_>, rect: Rect, stack: &[Subject<'_>], probe: &mut Vec<String>) {
        let context = stage.context;
        ui.painter().rect_filled(rect, 0.0, theme::colours(ui).canvas);
        let wipe = (stack.len() == 2 && context.compare() == Compare::Wipe).then(|| wipe_position(ui, stage, rect));
        let mut is_own_picture = true;
        for (depth, (layer, values)) in self.layers.iter_mut().enumerate() {
            let Some(subject) = stack
                .get(depth)
                .filter(|subject| subject.image().is_some() && rect.is_positive())
            else {
                (*layer, *values) = Default::default();
                continue;
            };
            let painter = ui.painter_at(match (wipe, depth) {
                (Some(x), 0) => rect.with_max_x(x),
                (Some(x), _) => rect.with_min_x(x),
                (None, _) => rect,
            });
            let opacity = if depth == 1 && wipe.is_none() {
                OVERLAY_OPACITY
            } else {
                1.0
            };
            let is_own = picture(&painter, stage, rect, layer, subject, opacity * subject.opacity());
            is_own_picture &= is_own || depth > 0;
            let writes = stage.camera.zoom >= ZOOM_FOR_VALUES && (wipe.is_some() || depth + 1 == stack.len());
            values.show(writes.then_some(&painter), stage, rect, subject, probe);
        }
        let painter = ui.painter_at(rect);
        let own_part = match wipe {
            Some(x) if context.is_against_other_picture() => rect.with_max_x(x),
            _ => rect,
        };
        let own_painter = ui.painter_at(own_part);
        // The texture may lag a frame, and one picture's matches must not lie over another.
        let is_hiding = !ui.ctx().egui_wants_keyboard_input() && ui.input(|input| input.key_down(egui::Key::Space));
        if is_own_picture && !is_hiding {
            let numbers = if context.view.preferences.shows_numbers {
                Numbers::WhereTheyFit
            } else {
                Numbers::None
            };
            marks::results(&own_painter, stage, rect, &stack[0], numbers);
        }
        if !is_hiding {
            marks::handles(&own_painter, stage, rect, &stack[0]);
        }
        if let Some(x) = wipe {
            marks::outlined(
                &painter,
                &[pos2(x, rect.top()), pos2(x, rect.bottom())],
                Stroke::new(1.5, theme::MARK),
            );
            painter.circle(
                pos2(x, rect.center().y),
                11.0,
                theme::MARK,
                Stroke::new(1.0, theme::MARK_EDGE),
            );
            let icon = Icon::ChevronsLeftRight.unicode();
            painter.text(
                pos2(x, rect.center().y),
                Align2::CENTER_CENTER,
                icon,
                theme::icon(),
                theme::ON_MARK,
            );
        }

        let (top, (layer, _)) = (&stack[stack.len() - 1], &self.layers[stack.len() - 1]);
        let step_error = if top.image().is_none() { top.error } else { None };
        if step_error.is_some() && context.awaits_network() {
            states::working(ui, rect, "Waiting for the network", None);
        } else if let Some(error) = step_error.or(layer.error()) {
            states::failed(ui, rect, error);
        } else if top.image().is_none() && (context.live.is_slow() || context.live.is_settled()) {
            states::working(
                ui,
                rect,
                &format!("Working on {}", top.title),
                Some(context.live.progress()),
            );
        }
        titles(ui, context, rect, stack, wipe.is_some());
    }
}

fn titles(ui: &mut Ui, context: &Context<'_>, pane: Rect, stack: &[Subject<'_>], is_wiped: bool) {
    let (top, mut room) = (&stack[stack.len() - 1], pane.shrink(GAP));
    let is_plain = |range: &[f32; 2]| top.colours() == ColourMap::Grey && *range == [0.0, 255.0];
    if let Some(range) = top.range().filter(|range| !is_plain(range) && !top.is_out_of_date) {
        // In a narrow pane it would leave the title no room.
        let is_narrow = pane.width() < 320.0;
        let corner = if is_narrow {
            room.right_bottom() - vec2(0.0, theme::ROW)
        } else {
            room.right_top()
        };
        let bar = legend::colour_bar(&ui.painter_at(pane), corner, top.colours(), range, 1.0);
        room.max.x = if is_narrow { room.max.x } else { bar.left() - GAP };
    }
    let names: Vec<_> = stack.iter().map(|subject| subject.title.as_str()).collect();
    let mut ui = ui.new_child(UiBuilder::new().max_rect(room));
    ui.shrink_clip_rect(pane);
    ui.spacing_mut().interact_size.y = 0.0;
    theme::chip(&ui).show(&mut ui, |ui| {
        ui.horizontal(|ui| {
            if stack.iter().any(|subject| subject.is_out_of_date) {
                ui.label(RichText::new(context.why_not_current()).color(theme::colours(ui).warning));
            }
            if stack.iter().any(|subject| subject.has_raised_contrast) {
                let sign = RichText::new(format!("{} contrast raised", Icon::Contrast.unicode()));
                ui.label(sign.color(theme::colours(ui).accent))
                    .on_hover_text(widgets::tip(ui, &Command::Contrast));
            }
            ui.add(egui::Label::new(names.join(if is_wiped { "  |  " } else { "  +  " })).truncate());
            if let Some(output) = top
                .output
                .filter(|output| output.scores().is_some() && !top.is_out_of_date)
            {
                let timing = context.machine.timing(output.timing.clone());
                if !timing.total.is_zero() && ui.available_width() > 110.0 {
                    ui.weak(format!(
                        "{} {}",
                        widgets::duration(timing.total),
                        if timing.is_wall_time { "wall time" } else { "on the GPU" }
                    ));
                }
            }
        });
    });
}

/// Where the wipe lies on screen. It is kept as a share of the picture's width, so that an export is wiped at the same
/// place.
fn wipe_position(ui: &Ui, Stage { context, camera, .. }: &Stage<'_>, rect: Rect) -> f32 {
    let width = context.canvas_size().map_or(1.0, |size| size.x);
    let x = camera
        .to_screen(rect, DVec2::new(f64::from(0.5 + context.view.wipe) * width, 0.0))
        .x;
    let x = x
        .clamp(
            rect.left() + 2.0 * GAP,
            (rect.right() - 2.0 * GAP).max(rect.left() + 2.0 * GAP),
        )
        .round();
    let grip = Rect::from_center_size(pos2(x, rect.center().y), vec2(2.0 * GAP, rect.height()));
    let response = ui
        .interact(grip, ui.scope_id().with("wipe"), Sense::drag())
        .on_hover_cursor(egui::CursorIcon::ResizeHorizontal);
    widgets::name(&response, egui::Role::Slider, "Wipe position");
    if let Some(pointer) = response.interact_pointer_pos() {
        context.send(ViewChange::Wipe(
            (camera.to_image(rect, pointer).x / width).clamp(0.0, 1.0) as f32 - 0.5,
        ));
    }
    x
}

/// Returns whether the texture is of the subject's image yet.
fn picture(
    painter: &egui::Painter,
    stage: &Stage<'_>,
    rect: Rect,
    layer: &mut Layer,
    subject: &Subject<'_>,
    opacity: f32,
) -> bool {
    let (Stage { context, camera, .. }, Some(image)) = (stage, subject.image()) else {
        return false;
    };
    let density = painter.pixels_per_point();
    let largest = context.graphics.gpu().device().limits().max_texture_dimension_2d;
    let size = [rect.width(), rect.height()].map(|side| ((side * density).ceil() as u32).clamp(1, largest));
    let patch = Patch {
        target: crate::Rect::new(0, 0, size[0], size[1]),
        origin: camera.to_image(rect, rect.min) - subject.corner,
        across: DVec2::X / (camera.zoom * f64::from(density)),
    };
    let view = View {
        image: image.clone(),
        style: Style {
            range: subject.range(),
            ..subject.style
        },
        size,
        patches: vec![patch],
    };
    let Some((texture, held)) = layer.update(context.graphics, &view) else {
        return false;
    };
    let on_screen =
        |from: DVec2, to: DVec2| Rect::from_min_max(camera.to_screen(rect, from), camera.to_screen(rect, to));
    if let Some((colour, extent)) = subject.margin_colour().zip(subject.extent(context)) {
        let scores = on_screen(
            subject.corner,
            subject.corner + DVec2::from(image.layout().size().map(f64::from)),
        );
        margin(
            painter,
            on_screen(DVec2::ZERO, extent),
            scores,
            colour.gamma_multiply(opacity),
        );
    }
    // An earlier view is put where its pixels now lie, so that it stays under the boxes.
    let origin = held.patches[0].origin + subject.corner;
    let extent = DVec2::from(held.size.map(f64::from)) * held.patches[0].across.x;
    let whole = Rect::from_min_size(Pos2::ZERO, Vec2::splat(1.0));
    painter.image(
        texture,
        on_screen(origin, origin + extent),
        whole,
        Color32::WHITE.gamma_multiply(opacity),
    );
    held.image == *image
}

/// Fills `outer` but for `inner`. A mesh has no soft edges, so it meets the texture without a seam.
pub fn margin(painter: &egui::Painter, outer: Rect, inner: Rect, colour: Color32) {
    let sides = inner.with_min_x(outer.left()).with_max_x(outer.right());
    let mut mesh = egui::Mesh::default();
    for part in [
        outer.with_max_y(inner.top()),
        outer.with_min_y(inner.bottom()),
        sides.with_max_x(inner.left()),
        sides.with_min_x(inner.right()),
    ] {
        mesh.add_colored_rect(part, colour);
    }
    painter.add(mesh);
}
