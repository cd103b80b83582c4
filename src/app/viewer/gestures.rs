//! What the pointer and the arrow keys do in a pane.

use eframe::egui::{self, CursorIcon, Key, PointerButton, Pos2, Response};
use glam::{DVec2, IVec2};
use matchlight_core::objects::{Polygon, Shape, Zone};
use matchlight_engine::Click;
use matchlight_engine::project::{Change, Edit, Frame};
use matchlight_engine::steps::Action;

use super::camera::Camera;
use crate::app::Context;
use crate::app::view_state::{Tab, Tool, ViewChange, ZoneShape};
use crate::{Match, Rect};

/// How near an edge the pointer takes hold of it, in points.
const GRIP: f32 = 5.0;
/// A smaller box is a slip of the hand.
const SMALLEST_SIDE: u32 = 3;

/// Which of the left, top, right and bottom edges move.
type Edges = [bool; 4];

enum Gesture {
    /// A box that is still too small to be a template.
    Starting {
        adds: bool,
    },
    /// The box of the active match's last template.
    Drawing,
    Adjusting {
        template: String,
        start: Rect,
        edges: Edges,
    },
    Region,
    Line,
    Lasso(Polygon),
    /// A box round one object, whose outline it replaces. It counts once the drag ends.
    Redraw(Option<Rect>),
    Zone(Option<Rect>),
    ZoneLasso(Polygon),
}

#[derive(Default)]
pub struct Gestures {
    /// The drag in progress, with the image position at which it began.
    drag: Option<(Gesture, DVec2)>,
    /// The corners of a zone that is being drawn click by click.
    corners: Vec<[f64; 2]>,
}

fn spanned(a: DVec2, b: DVec2, size: DVec2) -> Rect {
    let [low, high] = [a.min(b), a.max(b)].map(|corner| corner.round().clamp(DVec2::ZERO, size).as_uvec2());
    Rect::new(low.x, low.y, high.x - low.x, high.y - low.y)
}

fn adjusted(start: Rect, edges: Edges, by: DVec2, size: DVec2) -> Rect {
    let (low, high) = (
        DVec2::new(start.x.into(), start.y.into()),
        DVec2::new(start.right().into(), start.bottom().into()),
    );
    let by = if edges == [true; 4] {
        by.round().min(size - high).max(-low)
    } else {
        by.round()
    };
    let [left, top, right, bottom] = edges.map(f64::from);
    spanned(
        low + by * DVec2::new(left, top),
        high + by * DVec2::new(right, bottom),
        size,
    )
}

fn draws_polygons(context: &Context<'_>) -> bool {
    let preferences = &context.view.preferences;
    preferences.tool == Tool::Zone && preferences.zone_drawing.shape == ZoneShape::Polygon
}

fn cursor(edges: Edges) -> CursorIcon {
    match edges {
        [true, true, true, true] => CursorIcon::Move,
        [true, true, _, _] | [_, _, true, true] => CursorIcon::ResizeNwSe,
        [true, _, _, true] | [_, true, true, _] => CursorIcon::ResizeNeSw,
        [_, false, _, false] => CursorIcon::ResizeHorizontal,
        _ => CursorIcon::ResizeVertical,
    }
}

fn grip<'a>(context: &Context<'a>, camera: &Camera, pane: egui::Rect, at: Pos2) -> Option<(&'a str, Rect, Edges)> {
    if context.matching().map(|step| step.input.as_str()) != context.canvas() {
        return None;
    }
    context.template_boxes().into_iter().rev().find_map(|(step, rect)| {
        let shown = camera.box_on_screen(pane, rect);
        let inner = shown.shrink(GRIP.min(shown.size().min_elem() / 4.0));
        let edges = [
            at.x < inner.left(),
            at.y < inner.top(),
            at.x > inner.right(),
            at.y > inner.bottom(),
        ];
        shown
            .expand(GRIP)
            .contains(at)
            .then_some((step, rect, if edges == [false; 4] { [true; 4] } else { edges }))
    })
}

/// The place in the list of the nearest match that covers an image position. A dot covers what is near it on screen.
pub fn match_at(matches: &[Match], camera: &Camera, at: DVec2) -> Option<usize> {
    let offset = |found: &Match| at - 0.5 - DVec2::new(found.center_x, found.center_y);
    let covers = |found: &Match| {
        let reach = DVec2::new(found.width.into(), found.height.into()) / 2.0;
        offset(found)
            .abs()
            .cmplt(reach.max(DVec2::splat(f64::from(GRIP) / camera.zoom)))
            .all()
    };
    let covering = matches.iter().enumerate().filter(|(_, found)| covers(found));
    covering
        .min_by(|(_, a), (_, b)| offset(a).length().total_cmp(&offset(b).length()))
        .map(|(index, _)| index)
}

impl Gestures {
    pub fn is_active(&self) -> bool {
        self.drag.is_some()
    }

    /// The area that is being drawn.
    pub fn lasso(&self) -> Option<&Polygon> {
        if let Some((Gesture::Lasso(area), _)) = &self.drag {
            Some(area)
        } else {
            None
        }
    }

    /// The box that is being drawn round an object.
    pub fn redrawn(&self) -> Option<Rect> {
        if let Some((Gesture::Redraw(rect), _)) = self.drag {
            rect
        } else {
            None
        }
    }

    /// The zones that are being drawn.
    pub fn new_zones(&self, context: &Context<'_>, pointer: Option<DVec2>) -> Vec<Zone> {
        if !self.corners.is_empty() {
            let ring = Polygon(self.corners.iter().copied().chain(pointer.map(place)).collect());
            return vec![context.next_zone(Shape::Polygon(vec![ring]))];
        }
        self.drag
            .as_ref()
            .map(|(gesture, _)| gesture.zones(context))
            .unwrap_or_default()
    }

    pub fn read(&mut self, context: &Context<'_>, camera: &mut Camera, response: &Response) {
        let (egui, pane, tool) = (&response.ctx, response.rect, context.view.preferences.tool);
        let shift = egui.input(|input| input.modifiers.shift);
        if let Some(pointer) = response.hover_pos() {
            let factor = egui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 200.0).exp());
            if factor != 1.0 {
                camera.zoom_about(pane, pointer, factor.into());
            }
            let grip = if tool == Tool::Template && !shift {
                grip(context, camera, pane, pointer)
            } else {
                None
            };
            let plain = if tool == Tool::Pan {
                CursorIcon::Grab
            } else {
                CursorIcon::Crosshair
            };
            egui.set_cursor_icon(grip.map_or(plain, |(_, _, edges)| cursor(edges)));
        }
        let redraws = context.matching().is_some_and(|step| step.settings.is_by_objects());
        let pans = tool == Tool::Pan || tool == Tool::Remove || (tool == Tool::Add && !redraws);
        if response.dragged() && (pans || !response.dragged_by(PointerButton::Primary)) {
            return camera.pan(response.drag_delta());
        }
        let pressed_at = egui.input(|input| input.pointer.press_origin());
        if let Some(pressed_at) = pressed_at
            && response.drag_started_by(PointerButton::Primary)
        {
            let gripped = if shift {
                None
            } else {
                grip(context, camera, pane, pressed_at)
            };
            let gesture = match (tool, gripped) {
                (Tool::Region, _) => Gesture::Region,
                (Tool::LeaveOut, _) => Gesture::Lasso(Polygon(vec![place(camera.to_image(pane, pressed_at))])),
                (Tool::Add, _) => Gesture::Redraw(None),
                _ if draws_polygons(context) => {
                    Gesture::ZoneLasso(Polygon(vec![place(camera.to_image(pane, pressed_at))]))
                }
                (Tool::Zone, _) => Gesture::Zone(None),
                (Tool::Profile, _) => Gesture::Line,
                (_, Some((template, start, edges))) => Gesture::Adjusting {
                    template: template.into(),
                    start,
                    edges,
                },
                _ => Gesture::Starting {
                    adds: shift || context.keeps_examples(),
                },
            };
            self.drag = Some((gesture, camera.to_image(pane, pressed_at)));
        }
        let Some(to) = response
            .interact_pointer_pos()
            .map(|pointer| camera.to_image(pane, pointer))
        else {
            return;
        };
        if let Some((gesture, from)) = &mut self.drag {
            gesture.follow(context, camera, *from, to);
            match self.drag.take_if(|_| !response.dragged()) {
                Some((Gesture::Lasso(area), _)) => {
                    correct(context, (area.0.len() > 2).then_some(Change::LeaveOut(area)));
                }
                Some((Gesture::Redraw(Some(rect)), _)) => {
                    correct(
                        context,
                        context.review().map(|review| review.redraw(rect, context.view.kind)),
                    );
                }
                Some((gesture, _)) => context.add_zones(gesture.zones(context)),
                None => {}
            }
        } else if response.clicked() && draws_polygons(context) {
            self.add_corner(context, camera, to);
        } else if response.clicked() {
            click(context, camera, to);
        } else if response.secondary_clicked() && matches!(tool, Tool::Add | Tool::Remove) {
            correct(context, click_at(context, camera, to, true).and_then(Click::change));
        }
    }

    /// A click on the first corner or on the last closes the polygon.
    fn add_corner(&mut self, context: &Context<'_>, camera: &Camera, at: DVec2) {
        let is_near = |corner: &[f64; 2]| DVec2::from(*corner).distance(at - 0.5) * camera.zoom < (2.0 * GRIP).into();
        if self.corners.first().into_iter().chain(self.corners.last()).any(is_near) {
            let ring = Polygon(std::mem::take(&mut self.corners));
            context.add_zones(vec![context.next_zone(Shape::Polygon(vec![ring]))]);
        } else {
            self.corners.push(place(at));
        }
    }

    pub fn read_keys(&mut self, egui: &egui::Context, context: &Context<'_>) {
        if !draws_polygons(context) || self.drag.is_some() || egui.input(|input| input.key_pressed(Key::Escape)) {
            self.corners.clear();
        }
        // The pane that a drag began in may have gone before it ended.
        if !egui.input(|input| input.pointer.any_down()) {
            self.drag = None;
        }
        let modifiers = egui.input(|input| input.modifiers);
        if !(modifiers.alt || modifiers.shift) || egui.egui_wants_keyboard_input() || context.view.sheet.is_some() {
            return;
        }
        let presses = |key| egui.input_mut(|input| input.count_and_consume_key(egui::Modifiers::NONE, key) as i32);
        let by = IVec2::new(
            presses(Key::ArrowRight) - presses(Key::ArrowLeft),
            presses(Key::ArrowDown) - presses(Key::ArrowUp),
        );
        if by == IVec2::ZERO {
            return;
        }
        let selected = context.selected().map(|step| step.name.as_str());
        let chosen = context
            .template_boxes()
            .into_iter()
            .max_by_key(|&(step, _)| Some(step) == selected);
        let Some(((template, rect), size)) = chosen.zip(context.canvas_size()) else {
            return;
        };
        let moves = !modifiers.shift;
        let to = adjusted(rect, [moves, moves, true, true], by.as_dvec2(), size);
        if to.area() > 0 {
            context.send(Edit::MoveBox {
                template: template.into(),
                to,
            });
        }
    }
}

impl Gesture {
    fn zones(&self, context: &Context<'_>) -> Vec<Zone> {
        match self {
            Self::Zone(Some(rect)) => context.zones_for(*rect),
            Self::ZoneLasso(ring) if ring.0.len() > 2 => vec![context.next_zone(Shape::Polygon(vec![ring.clone()]))],
            _ => Vec::new(),
        }
    }

    fn follow(&mut self, context: &Context<'_>, camera: &Camera, from: DVec2, to: DVec2) {
        let Some(size) = context.canvas_size() else { return };
        let usable = |rect: Rect| Some(rect).filter(|rect| rect.width.min(rect.height) >= SMALLEST_SIDE);
        let drawn = usable(spanned(from, to, size));
        let edit = match self {
            Self::Starting { adds } => {
                let cut = drawn.and_then(|rect| cut_template(context, rect, *adds));
                if cut.is_some() {
                    *self = Self::Drawing;
                    context.send(ViewChange::Choose(None));
                }
                cut
            }
            Self::Drawing => {
                let template = context.matching().and_then(|step| step.templates.last());
                template.zip(drawn).map(|(template, to)| Edit::MoveBox {
                    template: template.clone(),
                    to,
                })
            }
            Self::Adjusting { template, start, edges } => {
                usable(adjusted(*start, *edges, to - from, size)).map(|to| Edit::MoveBox {
                    template: template.clone(),
                    to,
                })
            }
            Self::Region => context
                .counted_step()
                .zip(context.matching().cloned())
                .map(|(name, mut step)| {
                    step.settings.region = drawn;
                    Edit::Set {
                        step: name.into(),
                        action: Action::Match(step),
                    }
                }),
            Self::Lasso(Polygon(corners)) | Self::ZoneLasso(Polygon(corners)) => {
                let is_new = corners
                    .last()
                    .is_none_or(|&last| DVec2::from(last).distance(to - 0.5) * camera.zoom > GRIP.into());
                if is_new {
                    corners.push(place(to));
                }
                None
            }
            Self::Redraw(rect) | Self::Zone(rect) => {
                *rect = drawn;
                None
            }
            Self::Line => {
                context.send(ViewChange::Line([from, to]));
                context.send(ViewChange::Tab(Tab::Plots));
                None
            }
        };
        if let Some(edit) = edit {
            context.send(edit);
        }
    }
}

/// An image position as matches give it, with no more digits than a hand can mean.
fn place(at: DVec2) -> [f64; 2] {
    (((at - 0.5) * 10.0).round() / 10.0).into()
}

fn correct(context: &Context<'_>, change: Option<Change>) {
    if let Some((review, change)) = context.review().zip(change) {
        context.send(review.edit(change));
    }
}

/// What a click that adds or removes would do. Beside the picture it does nothing.
pub fn click_at(context: &Context<'_>, camera: &Camera, at: DVec2, removes: bool) -> Option<Click> {
    context
        .canvas_size()
        .filter(|size| at.cmpge(DVec2::ZERO).all() && at.cmplt(*size).all())?;
    context.click_at(place(at), f64::from(GRIP) / camera.zoom, removes)
}

fn click(context: &Context<'_>, camera: &Camera, at: DVec2) {
    match context.view.preferences.tool {
        tool @ (Tool::Add | Tool::Remove) => {
            correct(
                context,
                click_at(context, camera, at, tool == Tool::Remove).and_then(Click::change),
            );
        }
        Tool::LeaveOut => {
            let area = context
                .corrections()
                .leave_out
                .iter()
                .rposition(|area| area.contains(place(at)));
            correct(context, area.map(Change::Readmit));
        }
        _ => context.send(ViewChange::Choose(match_at(&context.matches(), camera, at))),
    }
}

/// A box on any stage of the cleaning is cut from the picture that is searched.
fn cut_template(context: &Context<'_>, rect: Rect, adds: bool) -> Option<Edit> {
    let canvas = context.canvas()?;
    let origin = |name: &str| {
        (
            context.recipe.source_of(name).map(|step| &step.name),
            context.output(name).map(|output| output.layout.size()),
        )
    };
    let same_scene = context.matching().filter(|step| origin(&step.input) == origin(canvas));
    Some(Edit::CutTemplate {
        matching: same_scene.and(context.counted_step()).map(String::from),
        input: same_scene.map_or(canvas, |step| &step.input).into(),
        rect,
        frame: context.live.frame().map(Frame::action),
        adds,
    })
}
