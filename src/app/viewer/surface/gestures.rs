//! What the pointer does in the 3D view: it turns, pans and zooms, and moves the slice's plane by a knob.

use eframe::egui::{self, CursorIcon, PointerButton, Pos2, Rect, Response, Sense, Stroke, Ui, Vec2};
use glam::{DVec2, DVec3};
use matchlight_ops::orbital::surface::{Field, Orbit, Projection, Shot};

use crate::app::orbital::Orbital;
use crate::app::view_state::{Tool, ViewChange};
use crate::app::{Context, theme, widgets};

const DEGREES_A_POINT: f64 = 0.45;
const ZOOMS: [f64; 2] = [0.3, 60.0];
const KNOB: f32 = 6.0;
/// A normal that looks shorter than this share of its length gives a drag no direction. Then up is towards it.
const SHORTEST_NORMAL: f64 = 0.25;

#[derive(Default)]
pub struct Gestures {
    /// Where the knob was pressed, and the plane's offset then.
    held: Option<(Pos2, f64)>,
}

fn widened(vector: Vec2) -> DVec2 {
    DVec2::new(vector.x.into(), vector.y.into())
}

impl Gestures {
    pub fn read(
        &mut self,
        ui: &Ui,
        context: &Context<'_>,
        orbital: &Orbital<'_>,
        rect: Rect,
        field: &Field,
        shot: &Shot,
    ) {
        let response = ui.interact(rect, ui.scope_id().with("surface"), Sense::CLICK | Sense::DRAG);
        widgets::name(&response, egui::Role::Image, "3D view");
        let projection = Projection::new(field, shot.orbit, widened(rect.size()), true);
        let orbit = moved(ui, context, &response, projection.pixels_per_bohr);
        if orbit != context.view.orbit {
            context.send(ViewChange::Orbit(orbit));
        }
        let Some([through, normal]) = shot.plane else { return };
        // Once the plane has left the cells, its knob stays where it would pass their middle.
        let middle = field.set.file.place(field.repeat.as_dvec3() / 2.0);
        let (corners, outside) = (field.section(shot), middle - normal * (middle - through).dot(normal));
        let seen = corners.iter().map(|&corner| projection.of_point(corner));
        let place = seen
            .min_by(|a, b| a.z.total_cmp(&b.z))
            .unwrap_or_else(|| projection.of_point(outside));
        let knob = rect
            .shrink(2.0 * KNOB)
            .clamp(rect.min + Vec2::new(place.x as f32, place.y as f32));
        self.knob(ui, context, orbital, knob, projection.of_direction(normal));
    }

    /// `normal` is one bohr along it, in points.
    fn knob(&mut self, ui: &Ui, context: &Context<'_>, orbital: &Orbital<'_>, at: Pos2, normal: DVec3) {
        let response = ui.interact(
            Rect::from_center_size(at, Vec2::splat(4.0 * KNOB)),
            ui.scope_id().with("knob"),
            Sense::DRAG,
        );
        widgets::name(&response, egui::Role::Slider, "The plane's knob");
        let response = response
            .on_hover_cursor(CursorIcon::Move)
            .on_hover_text("Drag to move the plane");
        let is_seen = normal.truncate().length() >= SHORTEST_NORMAL * normal.length();
        let way = if is_seen {
            normal.truncate()
        } else {
            DVec2::NEG_Y * normal.length()
        };
        let (colours, stalk) = (
            theme::colours(ui),
            Vec2::new(way.x as f32, way.y as f32).normalized() * 2.5 * KNOB,
        );
        ui.painter()
            .line_segment([at - stalk, at + stalk], Stroke::new(2.0, colours.accent));
        ui.painter().circle(
            at,
            KNOB,
            if response.hovered() {
                colours.strong
            } else {
                colours.accent
            },
            Stroke::new(1.0, theme::MARK_EDGE),
        );
        if response.drag_started() {
            self.held = ui
                .input(|input| input.pointer.press_origin())
                .map(|origin| (origin, orbital.slice.offset));
        }
        if let Some(((origin, start), pointer)) = self.held.zip(response.interact_pointer_pos())
            && response.dragged()
        {
            let offset = (100.0 * (start + widened(pointer - origin).dot(way) / way.length_squared())).round() / 100.0;
            if offset != orbital.slice.offset {
                context.send(orbital.edit(|_, slice, _| slice.offset = offset));
            }
        }
    }
}

fn moved(ui: &Ui, context: &Context<'_>, response: &Response, points_a_bohr: f64) -> Orbit {
    if response.double_clicked() {
        return Orbit::default();
    }
    let (mut orbit, drag) = (context.view.orbit, widened(response.drag_delta()));
    let pans = context.view.preferences.tool == Tool::Pan || ui.input(|input| input.modifiers.shift);
    if response.dragged_by(PointerButton::Primary) && !pans {
        let turned = orbit.angles + drag * DVec2::new(-DEGREES_A_POINT, DEGREES_A_POINT);
        orbit.angles = turned.with_y(turned.y.clamp(-90.0, 90.0));
    } else {
        orbit.shift += drag / points_a_bohr;
    }
    if let Some(pointer) = response.hover_pos() {
        ui.ctx().set_cursor_icon(if response.dragged() {
            CursorIcon::Grabbing
        } else {
            CursorIcon::Grab
        });
        let factor = ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 200.0).exp());
        let zoom = (orbit.zoom * f64::from(factor)).clamp(ZOOMS[0], ZOOMS[1]);
        // What lies under the pointer stays there.
        orbit.shift += widened(pointer - response.rect.center()) / points_a_bohr * (orbit.zoom / zoom - 1.0);
        orbit.zoom = zoom;
    }
    orbit
}
