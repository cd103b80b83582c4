//! The panes in the middle of the window. They share one zoom and pan.

mod camera;
pub mod contours;
mod corrections;
mod gestures;
mod layer;
mod legend;
pub mod marks;
mod outlines;
mod pane;
mod pointer;
mod print;
mod stacks;
mod states;
mod subject;
mod surface;
mod trails;
mod values;
mod zones;

pub use camera::Camera;
use eframe::egui::{self, Pos2, Rect, Sense, Ui, vec2};
use gestures::Gestures;
use glam::DVec2;
pub use layer::{Layer, View};
use matchlight_ops::orbital::surface::Shot;
use pane::{Pane, Stage};
pub use print::Print;
pub use subject::{Subject, plain_style};

use super::{Context, theme, widgets};

const SEAM: f32 = 2.0;

#[derive(Default)]
pub struct Viewer {
    pub camera: Camera,
    /// The room at the foot of the picture that toasts must leave free.
    pub prompt_height: f32,
    /// What lies under the pointer.
    probe: Vec<String>,
    area: Option<Rect>,
    first_pane: Option<Rect>,
    /// Columns and rows of panes.
    grid: Option<[usize; 2]>,
    panes: [Pane; 6],
    /// The panes that took the pointer when they were last drawn.
    active_panes: Vec<egui::Id>,
    gestures: Gestures,
    surface: surface::SurfacePane,
}

fn cells(area: Rect, [columns, rows]: [usize; 2]) -> Vec<Rect> {
    let step = (area.size() + egui::Vec2::splat(SEAM)) / vec2(columns as f32, rows as f32);
    let corner = |index: usize| (area.min + step * vec2((index % columns) as f32, (index / columns) as f32)).round();
    (0..columns * rows)
        .map(|index| Rect::from_min_size(corner(index), (step - egui::Vec2::splat(SEAM)).floor()))
        .collect()
}

impl Viewer {
    pub fn screen_position(&self, at: DVec2) -> Pos2 {
        self.camera.to_screen(self.first_pane.unwrap_or(Rect::ZERO), at)
    }

    pub fn probe(&self) -> &[String] {
        &self.probe
    }

    /// Whether the first pane's texture is of the image that it should show.
    pub fn has_drawn(&self, context: &Context<'_>) -> bool {
        let stacks = stacks::of(context, false);
        stacks
            .first()
            .and_then(|stack| stack.first()?.image())
            .is_some_and(|image| self.panes[0].holds(image))
    }

    /// How the 3D view was last seen.
    pub fn surface_shot(&self) -> Option<Shot> {
        self.surface.shot
    }

    pub fn area(&self) -> Option<Rect> {
        self.area
    }

    /// Reads the pointer and keys by the last frame's layout, so that this frame can show what a drag finds.
    pub fn read_gestures(&mut self, egui: &egui::Context, context: &Context<'_>) {
        for response in self.active_panes.iter().filter_map(|&id| egui.read_response(id)) {
            self.gestures.read(context, &mut self.camera, &response);
        }
        self.gestures.read_keys(egui, context);
    }

    /// `activity` is said while there is no picture.
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>, activity: Option<&str>) {
        let area = ui.available_rect_before_wrap();
        self.area = Some(area);
        self.probe.clear();
        self.prompt_height = 0.0;
        self.active_panes.clear();
        let is_key_held = !ui.ctx().text_edit_focused() && ui.input(|input| input.key_down(egui::Key::I));
        let stacks = stacks::of(context, is_key_held);
        // The panes that are not shown let go of their images.
        self.panes
            .iter_mut()
            .skip(stacks.len())
            .for_each(|pane| *pane = Pane::default());
        if stacks.is_empty() {
            self.surface = surface::SurfacePane::default();
            ui.painter().rect_filled(area, 0.0, theme::colours(ui).canvas);
            return match activity {
                Some(activity) => states::working(ui, area, activity, None),
                None => states::empty(ui, context, area),
            };
        }
        let area = self.beside_the_surface(ui, context, area);
        // The picture must hold still under the pointer, though the drag changes what is shown.
        let held = if self.gestures.is_active() { self.grid } else { None };
        let grid = held.unwrap_or_else(|| grid(area, stacks.len(), context.canvas_size().unwrap_or(DVec2::ONE)));
        self.grid = Some(grid);
        let frames = cells(area, grid);
        // Only what the panes leave free is filled, since a weak GPU pays for every layer.
        for (index, frame) in frames.iter().enumerate() {
            let covered = if index < stacks.len() {
                frame.shrink(1.0)
            } else {
                frame.with_max_y(frame.top())
            };
            pane::margin(
                ui.painter(),
                frame.expand(SEAM).intersect(area),
                covered,
                theme::colours(ui).line,
            );
        }
        self.first_pane = Some(frames[0]);
        if let Some(size) = context.canvas_size() {
            self.camera.frame(size, frames[0]);
        }

        let pointer = self.take_pointer(ui, &frames);
        let stage = Stage {
            context,
            camera: &self.camera,
            pointer,
            is_dragging: self.gestures.is_active(),
        };
        for ((pane, frame), stack) in self.panes.iter_mut().zip(frames).zip(&stacks) {
            pane.show(ui, &stage, frame, stack, &mut self.probe);
            if let Some(area) = self.gestures.lasso() {
                corrections::left_out(&ui.painter_at(frame), &self.camera, frame, area);
            }
            for zone in self.gestures.new_zones(context, pointer) {
                zones::boundary(&ui.painter_at(frame), &self.camera, frame, &zone.shape);
            }
            if let Some(rect) = self.gestures.redrawn() {
                marks::drawn_box(&ui.painter_at(frame), self.camera.box_on_screen(frame, rect));
            }
        }
        if !self.gestures.is_active() {
            self.prompt_height = states::prompt(ui, context, area);
        }
    }

    /// Shows an orbital's 3D view, if there is one. Returns what is left of the area.
    fn beside_the_surface(&mut self, ui: &mut Ui, context: &Context<'_>, area: Rect) -> Rect {
        let Some(orbital) = context.orbital_in_3d() else {
            self.surface = surface::SurfacePane::default();
            return area;
        };
        let halves = cells(area, grid(area, 2, DVec2::ONE));
        ui.painter().rect_filled(area, 0.0, theme::colours(ui).line);
        self.surface.show(ui, context, &orbital, halves[1]);
        halves[0]
    }

    /// Returns the image position under the pointer.
    fn take_pointer(&mut self, ui: &Ui, frames: &[Rect]) -> Option<DVec2> {
        let mut pointer = None;
        for (index, &rect) in frames.iter().enumerate() {
            let response = ui.interact(rect, ui.scope_id().with(("pane", index)), Sense::click_and_drag());
            widgets::name(&response, egui::Role::Image, &format!("Pane {}", index + 1));
            self.active_panes.push(response.id);
            pointer = pointer.or(response.hover_pos().map(|at| self.camera.to_image(rect, at)));
        }
        pointer
    }
}

/// Wide pictures are larger one above the other.
fn grid(area: Rect, panes: usize, picture: DVec2) -> [usize; 2] {
    let zoom_in = |columns: f64, rows: f64| {
        let room = DVec2::new(f64::from(area.width()) / columns, f64::from(area.height()) / rows);
        (room / picture).min_element()
    };
    match panes {
        ..=1 => [1, 1],
        2 if zoom_in(1.0, 2.0) > 1.2 * zoom_in(2.0, 1.0) => [1, 2],
        2 => [2, 1],
        _ => [3, 2],
    }
}
