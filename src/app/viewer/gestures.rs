//! What the pointer and the arrow keys do in a pane.

use eframe::egui::{self, CursorIcon, Key, PointerButton, Pos2, Response, Ui};
use glam::{DVec2, IVec2};

use super::Tool;
use crate::app::App;
use crate::recipe::Action;
use crate::{Rect, Result};

/// How near an edge the pointer takes hold of it, in points.
const GRIP: f32 = 5.0;
/// A smaller box is a slip of the hand.
const SMALLEST_SIDE: u32 = 3;

/// Which of the left, top, right and bottom edges move.
type Edges = [bool; 4];

pub enum Gesture {
    /// A box that is still too small to be a template.
    Starting {
        from: DVec2,
        adds: bool,
    },
    Drawing {
        from: DVec2,
        step: String,
    },
    Adjusting {
        from: DVec2,
        step: String,
        start: Rect,
        edges: Edges,
    },
    Region {
        from: DVec2,
    },
    Line {
        from: DVec2,
    },
}

fn spanned(a: DVec2, b: DVec2, size: DVec2) -> Rect {
    let [low, high] = [a.min(b), a.max(b)].map(|corner| corner.round().clamp(DVec2::ZERO, size).as_uvec2());
    Rect::new(low.x, low.y, high.x - low.x, high.y - low.y)
}

fn adjusted(start: Rect, edges: Edges, by: DVec2, size: DVec2) -> Rect {
    let (low, high) =
        (DVec2::new(start.x.into(), start.y.into()), DVec2::new(start.right().into(), start.bottom().into()));
    let by = if edges == [true; 4] { by.round().min(size - high).max(-low) } else { by.round() };
    let [left, top, right, bottom] = edges.map(f64::from);
    spanned(low + by * DVec2::new(left, top), high + by * DVec2::new(right, bottom), size)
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

impl App {
    /// The templates that were cut from the picture on show.
    pub(in crate::app) fn template_boxes(&self) -> Vec<(String, Rect)> {
        let (recipe, Some(step)) = (&self.document.recipe, self.document.matching()) else { return Vec::new() };
        let is_own_frame = self.timeline.frame().is_none_or(|frame| recipe.scene_action() == Some(&frame.action()));
        let own_box = |name: &String| match recipe.action(name)? {
            Action::Crop { input, rect } if *input == step.input && is_own_frame => Some((name.clone(), *rect)),
            _ => None,
        };
        step.templates.iter().filter_map(own_box).collect()
    }

    fn grip(&self, pane: egui::Rect, at: Pos2) -> Option<(String, Rect, Edges)> {
        let is_shown = self.document.matching().map(|step| &step.input) == self.ground().as_ref();
        self.template_boxes().into_iter().rev().filter(|_| is_shown).find_map(|(step, rect)| {
            let shown = self.viewer.camera.box_on_screen(pane, rect);
            let inner = shown.shrink(GRIP.min(shown.size().min_elem() / 4.0));
            let edges = [at.x < inner.left(), at.y < inner.top(), at.x > inner.right(), at.y > inner.bottom()];
            shown.expand(GRIP).contains(at).then_some((step, rect, if edges == [false; 4] { [true; 4] } else { edges }))
        })
    }

    pub(super) fn handle_gestures(&mut self, ui: &Ui, response: &Response) {
        let (pane, tool) = (response.rect, self.viewer.tool);
        let (scroll, pinch, shift, pressed_at) = ui.input(|input| {
            (input.smooth_scroll_delta.y, input.zoom_delta(), input.modifiers.shift, input.pointer.press_origin())
        });
        if let Some(pointer) = response.hover_pos() {
            if scroll != 0.0 || pinch != 1.0 {
                self.viewer.camera.zoom_about(pane, pointer, f64::from(pinch * (scroll / 200.0).exp()));
            }
            let grip = self.grip(pane, pointer).filter(|_| tool == Tool::Template && !shift);
            ui.ctx().set_cursor_icon(if tool == Tool::Pan {
                CursorIcon::Grab
            } else {
                grip.map_or(CursorIcon::Crosshair, |(_, _, edges)| cursor(edges))
            });
        }
        if response.dragged() && (tool == Tool::Pan || !response.dragged_by(PointerButton::Primary)) {
            return self.viewer.camera.pan(response.drag_delta());
        }
        if let Some(pressed_at) = pressed_at.filter(|_| response.drag_started_by(PointerButton::Primary)) {
            let from = self.viewer.camera.to_image(pane, pressed_at);
            self.viewer.gesture_pane = Some(pane);
            self.viewer.gesture = Some(match (tool, self.grip(pane, pressed_at).filter(|_| !shift)) {
                (Tool::Region, _) => Gesture::Region { from },
                (Tool::Profile, _) => Gesture::Line { from },
                (_, Some((step, start, edges))) => Gesture::Adjusting { from, step, start, edges },
                _ => Gesture::Starting { from, adds: shift },
            });
        }
        let Some(to) = response.interact_pointer_pos().map(|pointer| self.viewer.camera.to_image(pane, pointer)) else {
            return;
        };
        if let Some(gesture) = self.viewer.gesture.take() {
            self.report(|app| {
                app.drag(gesture, to).map(|gesture| app.viewer.gesture = response.dragged().then_some(gesture))
            });
        } else if response.clicked() {
            let is_under = |found: &crate::Match| {
                (to.x - found.center_x).abs() < f64::from(found.width) / 2.0
                    && (to.y - found.center_y).abs() < f64::from(found.height) / 2.0
            };
            self.viewer.chosen = self.matches().iter().position(is_under).unwrap_or(0);
        }
    }

    /// Follows a drag before anything is laid out, so that the GPU works on it meanwhile.
    pub(in crate::app) fn anticipate_drag(&mut self, context: &egui::Context) {
        let pointer = context.input(|input| input.pointer.interact_pos().filter(|_| input.pointer.primary_down()));
        let Some((pane, pointer)) = self.viewer.gesture_pane.zip(pointer) else { return };
        if let Some(gesture) = self.viewer.gesture.take() {
            self.report(|app| {
                app.drag(gesture, app.viewer.camera.to_image(pane, pointer))
                    .map(|gesture| app.viewer.gesture = Some(gesture))
            });
            if self.live.engine.is_idle() {
                self.live.update(&self.document.recipe, self.timeline.frame(), std::time::Duration::ZERO);
            }
        }
    }

    fn drag(&mut self, gesture: Gesture, to: DVec2) -> Result<Gesture> {
        let size = self.ground_size();
        let usable = |rect: Rect| Some(rect).filter(|rect| rect.width.min(rect.height) >= SMALLEST_SIDE);
        match &gesture {
            &Gesture::Starting { from, adds } => {
                if let Some(step) = usable(spanned(from, to, size)).and_then(|rect| self.cut_template(rect, adds)) {
                    return Ok(Gesture::Drawing { from, step });
                }
            }
            Gesture::Drawing { from, step } => {
                usable(spanned(*from, to, size)).map_or(Ok(()), |rect| self.document.recipe.move_box(step, rect))?;
            }
            Gesture::Adjusting { from, step, start, edges } => usable(adjusted(*start, *edges, to - *from, size))
                .map_or(Ok(()), |rect| self.document.recipe.move_box(step, rect))?,
            Gesture::Region { from } => self
                .document
                .matching_mut()
                .into_iter()
                .for_each(|step| step.settings.region = usable(spanned(*from, to, size))),
            Gesture::Line { from } => {
                self.viewer.line = Some([*from, to]);
                self.panels.show_profile();
            }
        }
        Ok(gesture)
    }

    fn cut_template(&mut self, rect: Rect, adds: bool) -> Option<String> {
        let ground = self.ground().filter(|ground| self.live.output(ground).is_some())?;
        let recipe = &self.document.recipe;
        // A box on any stage of the cleaning is cut from the picture that is searched.
        let source = |name: &str| recipe.source_of(name).map(|step| &step.name);
        let same_scene = self.document.matching().filter(|step| {
            source(&step.input) == source(&ground)
                && self
                    .live
                    .output(&step.input)
                    .is_some_and(|input| DVec2::from(input.image.layout().size().map(f64::from)) == self.ground_size())
        });
        let (matching, input) = same_scene
            .map_or((None, ground), |step| (self.document.active_match().map(str::to_owned), step.input.clone()));
        let recipe = &mut self.document.recipe;
        // A template stays pinned to the frame that it was cut from.
        if let (Some(frame), Some(scene)) = (self.timeline.frame(), recipe.scene.clone()) {
            recipe.pin_scene(&scene, frame.action(), adds);
        }
        let input = matching.as_ref().and_then(|name| recipe.matching(name)).map_or(input, |step| step.input.clone());
        let (matching, template) =
            recipe.use_template(matching.as_deref(), "template", Action::Crop { input, rect }, adds)?;
        self.document.select(&matching);
        self.viewer.chosen = 0;
        Some(template)
    }

    pub(super) fn nudge(&mut self, ui: &Ui) {
        if ui.ctx().egui_wants_keyboard_input() {
            return;
        }
        let presses = |key| ui.input(|input| if input.modifiers.command { 0 } else { input.num_presses(key) as i32 });
        let by = IVec2::new(
            presses(Key::ArrowRight) - presses(Key::ArrowLeft),
            presses(Key::ArrowDown) - presses(Key::ArrowUp),
        );
        let selected = self.document.selected().map(|step| &step.name);
        let Some((step, rect)) = self
            .template_boxes()
            .into_iter()
            .max_by_key(|(step, _)| Some(step) == selected)
            .filter(|_| by != IVec2::ZERO)
        else {
            return;
        };
        let moves = !ui.input(|input| input.modifiers.shift);
        let to = adjusted(rect, [moves, moves, true, true], by.as_dvec2(), self.ground_size());
        if to.area() > 0 {
            self.report(|app| app.document.recipe.move_box(&step, to));
        }
    }
}
