//! The panes in the middle of the window. They share one zoom and pan.

mod camera;
mod colour_bar;
mod gestures;
mod layer;
mod marks;
mod pane;
mod subject;
mod toolbar;
mod values;

use eframe::egui::{self, Pos2, Rect, Sense, Ui, vec2};
use glam::DVec2;

use super::Context;
use super::view_state::Compare;
use crate::project::recipe::Action;
use camera::Camera;
use gestures::Gestures;
pub use layer::{Layer, View};
use pane::{Pane, Stage};
pub use subject::Subject;

const SEAM: f32 = 2.0;
pub const TITLE_HEIGHT: f32 = 24.0;

/// What the panes have found out while drawing, for other panels to show.
#[derive(Default)]
pub struct Readout {
    /// What lies under the pointer.
    pub probe: Vec<String>,
    /// The range that the step in hand is shown with.
    pub range: [f32; 2],
}

#[derive(Default)]
pub struct Viewer {
    pub camera: Camera,
    readout: Readout,
    area: Option<Rect>,
    first_pane: Option<Rect>,
    /// Columns and rows of panes.
    grid: Option<[usize; 2]>,
    panes: [Pane; 6],
    /// The panes that took the pointer when they were last drawn.
    active_panes: Vec<egui::Id>,
    gestures: Gestures,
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

    pub fn readout(&self) -> &Readout {
        &self.readout
    }

    pub fn area(&self) -> Option<Rect> {
        self.area
    }

    /// It goes by the last frame's layout, so that this frame can show what a drag finds.
    pub fn read_gestures(&mut self, egui: &egui::Context, context: &Context<'_>) {
        for response in self.active_panes.iter().filter_map(|&id| egui.read_response(id)) {
            self.gestures.read(context, &mut self.camera, &response);
        }
        self.gestures.read_keys(egui, context);
    }

    /// `activity` is said in a pane that is still empty.
    pub fn show(&mut self, ui: &mut Ui, context: &Context<'_>, activity: Option<&str>) {
        toolbar::show(ui, context, self.camera.zoom);
        let area = ui.available_rect_before_wrap();
        self.area = Some(area);
        ui.painter().rect_filled(area.expand(1.0), 0.0, ui.visuals().widgets.noninteractive.bg_stroke.color);
        let is_flipped = !ui.ctx().text_edit_focused() && ui.input(|input| input.key_down(egui::Key::I));
        let stacks = stacks(context, is_flipped);
        // The picture must hold still under the pointer, though the drag changes what is shown.
        let held = self.grid.filter(|_| self.gestures.is_active());
        let grid = held.unwrap_or_else(|| grid(area, stacks.len(), context.canvas_size().unwrap_or(DVec2::ONE)));
        self.grid = Some(grid);
        let frames = cells(area, grid);
        let first_pane = frames[0].with_min_y(frames[0].top() + TITLE_HEIGHT);
        self.first_pane = Some(first_pane);
        if let Some(size) = context.canvas_size() {
            self.camera.frame(size, first_pane, context.live.is_settled());
        }

        let pointer = self.take_pointer(ui, &frames, &stacks);
        self.readout.probe.clear();
        let stage = Stage { context, camera: &self.camera, pointer, is_dragging: self.gestures.is_active() };
        for (index, pane) in self.panes.iter_mut().enumerate() {
            match (frames.get(index), stacks.get(index).filter(|stack| !stack.is_empty())) {
                (Some(&frame), Some(stack)) => pane.show(ui, &stage, frame, stack, &mut self.readout),
                (Some(&frame), None) => pane.show_empty(ui, frame, index == 0, activity),
                (None, _) => pane.clear(),
            }
        }
    }

    /// Returns the image position under the pointer.
    fn take_pointer(&mut self, ui: &Ui, frames: &[Rect], stacks: &[Vec<Subject<'_>>]) -> Option<DVec2> {
        self.active_panes.clear();
        let mut pointer = None;
        for (index, frame) in frames.iter().enumerate() {
            let rect = frame.with_min_y(frame.top() + TITLE_HEIGHT);
            let response = ui.interact(rect, ui.scope_id().with(("pane", index)), Sense::click_and_drag());
            response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, format!("Pane {}", index + 1)));
            if stacks.get(index).is_some_and(|stack| !stack.is_empty()) || self.gestures.is_active() {
                self.active_panes.push(response.id);
            }
            pointer = pointer.or(response.hover_pos().map(|at| self.camera.to_image(rect, at)));
        }
        pointer
    }
}

/// What each pane shows: nothing, one subject, or an input and the result that lies over it.
fn stacks<'a>(context: &Context<'a>, is_flipped: bool) -> Vec<Vec<Subject<'a>>> {
    let (input, result) = context.compared_steps();
    let is_match = result.is_some_and(|name| context.recipe.matching(name).is_some());
    if let Some((live, names)) = context.results.methods().filter(|_| is_match) {
        return names.iter().map(|name| vec![Subject::new(context, live, name)]).collect();
    }
    let is_side_by_side = matches!(context.view.compare, Compare::SideBySide | Compare::Methods);
    let awaits_box = context.matching().is_none()
        && context.selected().is_some_and(|step| !matches!(step.action, Action::Orbital { .. }));
    let result = input.filter(|_| is_flipped).or(result);
    match [input, result].map(|name| name.map(|name| Subject::new(context, context.live, name))) {
        [_, None] => vec![Vec::new()],
        [None, Some(only)] if is_side_by_side && awaits_box => vec![vec![only], Vec::new()],
        [None, Some(only)] => vec![vec![only]],
        [Some(input), Some(result)] if is_side_by_side => vec![vec![input], vec![result]],
        [Some(input), Some(result)] => vec![vec![input, result]],
    }
}

/// Wide pictures are larger one above the other.
fn grid(area: Rect, panes: usize, picture: DVec2) -> [usize; 2] {
    let zoom_in = |columns: f64, rows: f64| {
        let room =
            DVec2::new(f64::from(area.width()) / columns, f64::from(area.height()) / rows - f64::from(TITLE_HEIGHT));
        (room / picture).min_element()
    };
    match panes {
        ..=1 => [1, 1],
        2 if zoom_in(1.0, 2.0) > 1.2 * zoom_in(2.0, 1.0) => [1, 2],
        2 => [2, 1],
        _ => [3, 2],
    }
}
