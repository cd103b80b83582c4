//! The panes in the middle of the window. They share one zoom and pan.

mod camera;
mod colour_bar;
mod gestures;
mod layer;
mod marks;
mod pane;
mod subject;
mod toolbar;

use std::collections::HashMap;

use eframe::egui::{self, Pos2, Rect, Sense, Ui, vec2};
use glam::DVec2;

use super::App;
use super::live::Live;
use crate::named::Named;
use crate::ops::view::Style;
use crate::recipe::{Action, MatchStep};
use crate::{MatchSettings, Method, Threshold};
use camera::Camera;
pub use layer::{Layer, View};
use pane::Pane;
pub use subject::Subject;

const SEAM: f32 = 2.0;
pub const TITLE_HEIGHT: f32 = 24.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tool {
    #[default]
    Template,
    Region,
    Profile,
    Pan,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Compare {
    #[default]
    SideBySide,
    Overlay,
    Wipe,
    Methods,
}

#[derive(Default)]
pub struct Viewer {
    pub camera: Camera,
    pub tool: Tool,
    pub compare: Compare,
    /// From the middle, as a share of the width.
    wipe: f32,
    /// By step, where the user has changed them.
    pub styles: HashMap<String, Style>,
    /// The range that the step in hand is shown with.
    pub range: [f32; 2],
    pub line: Option<[DVec2; 2]>,
    /// The place of the chosen match in the list.
    pub chosen: usize,
    /// What lies under the pointer.
    pub probe: Vec<String>,
    pub area: Option<Rect>,
    first_pane: Option<Rect>,
    /// Columns and rows of panes.
    grid: Option<[usize; 2]>,
    panes: [Pane; 6],
    methods: Option<Live>,
    gesture: Option<gestures::Gesture>,
    gesture_pane: Option<Rect>,
}

impl Viewer {
    pub fn start_over(&mut self) {
        (self.camera.is_fitted, self.line, self.chosen) = (true, None, 0);
        self.styles.clear();
    }

    pub fn screen_position(&self, at: DVec2) -> Pos2 {
        self.camera.to_screen(self.first_pane.unwrap_or(Rect::ZERO), at)
    }
}

fn cells(area: Rect, [columns, rows]: [usize; 2]) -> Vec<Rect> {
    let step = (area.size() + egui::Vec2::splat(SEAM)) / vec2(columns as f32, rows as f32);
    let corner = |index: usize| (area.min + step * vec2((index % columns) as f32, (index / columns) as f32)).round();
    (0..columns * rows)
        .map(|index| Rect::from_min_size(corner(index), (step - egui::Vec2::splat(SEAM)).floor()))
        .collect()
}

impl App {
    pub(super) fn viewer(&mut self, ui: &mut Ui) {
        self.toolbar(ui);
        let area = ui.available_rect_before_wrap();
        self.viewer.area = Some(area);
        ui.painter().rect_filled(area.expand(1.0), 0.0, ui.visuals().widgets.noninteractive.bg_stroke.color);
        let (input, result) = self.compared_steps();
        let is_match = result.as_ref().is_some_and(|name| self.document.recipe.matching(name).is_some());
        let compare = match self.viewer.compare {
            Compare::Methods if !is_match => Compare::SideBySide,
            compare => compare,
        };
        let awaits_box = self.document.matching().is_none()
            && self.document.selected().is_some_and(|step| !matches!(step.action, Action::Orbital { .. }));
        let size = self.ground_size();
        // Wide pictures are larger one above the other.
        let zoom_in = |[columns, rows]: [usize; 2]| {
            (f64::from(area.width()) / columns as f64 / size.x)
                .min((f64::from(area.height()) / rows as f64 - f64::from(TITLE_HEIGHT)) / size.y)
        };
        let grid = match compare {
            Compare::Methods => [3, 2],
            Compare::SideBySide if input.is_some() || awaits_box => {
                if zoom_in([1, 2]) > 1.2 * zoom_in([2, 1]) {
                    [1, 2]
                } else {
                    [2, 1]
                }
            }
            _ => [1, 1],
        };
        // The picture must hold still under the pointer, though the drag changes what is shown.
        let grid = self.viewer.grid.filter(|_| self.viewer.gesture.is_some()).unwrap_or(grid);
        self.viewer.grid = Some(grid);
        let frames = cells(area, grid);
        let pictures: Vec<_> = frames.iter().map(|frame| frame.with_min_y(frame.top() + TITLE_HEIGHT)).collect();
        self.viewer.first_pane = Some(pictures[0]);
        let responses: Vec<_> = pictures
            .iter()
            .enumerate()
            .map(|(index, &rect)| ui.interact(rect, ui.scope_id().with(("pane", index)), Sense::click_and_drag()))
            .collect();
        for (index, response) in responses.iter().enumerate() {
            response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, format!("Pane {}", index + 1)));
            if index == 0 || input.is_some() || self.viewer.gesture.is_some() {
                self.handle_gestures(ui, response);
            }
        }
        self.nudge(ui);
        self.evaluate();
        self.viewer.camera.frame(self.ground_size(), pictures[0], self.is_up_to_date());
        self.viewer.probe.clear();
        let pointer = responses
            .iter()
            .find_map(|response| Some(self.viewer.camera.to_image(response.rect, response.hover_pos()?)));
        let (input, result) = self.compared_steps();
        let [input, result] = [input, result].map(|name| name.map(|name| self.subject(&self.live, &name)));
        let is_flipped = !ui.ctx().text_edit_focused() && ui.input(|input| input.key_down(egui::Key::I));
        let result = input.clone().filter(|_| is_flipped).or(result);
        if compare != Compare::Methods {
            self.viewer.methods = None;
        }
        let stacks = match (compare, input, result) {
            (_, _, None) => vec![Vec::new()],
            (Compare::Methods, _, _) => self.six_methods(),
            (_, None, Some(only)) => vec![vec![only]],
            (Compare::SideBySide, Some(input), Some(result)) => vec![vec![input], vec![result]],
            (_, Some(input), Some(result)) => vec![vec![input, result]],
        };
        for (index, frame) in frames.into_iter().enumerate() {
            self.pane(ui, index, frame, stacks.get(index).map_or(&[], Vec::as_slice), pointer);
        }
    }

    /// The size of the picture in whose pixels positions are given.
    pub(super) fn ground_size(&self) -> DVec2 {
        let size = self
            .ground()
            .and_then(|name| self.live.output(&name))
            .map_or([1; 2], |output| output.image.layout().size());
        size.map(f64::from).into()
    }

    fn six_methods(&mut self) -> Vec<Vec<Subject>> {
        let (mut recipe, Some(step)) = (self.document.recipe.clone(), self.document.matching()) else {
            return Vec::new();
        };
        recipe.steps.truncate(self.document.active_match().and_then(|name| recipe.position(name)).unwrap_or(0));
        let variant = |method| MatchStep {
            settings: MatchSettings {
                method,
                threshold: Threshold::Best,
                angles: None,
                scales: None,
                ..step.settings.clone()
            },
            ..step.clone()
        };
        let names: Vec<_> =
            Method::ALL.iter().map(|&method| recipe.push(method.name(), Action::Match(variant(method)))).collect();
        let mut live = self.viewer.methods.take().unwrap_or_else(|| Live::new(&self.graphics.gpu, 0));
        live.follow_beside(&self.live, &recipe, self.timeline.frame(), super::FRAME_BUDGET);
        if !live.is_current(&recipe, self.timeline.frame()) {
            self.graphics.keep_busy();
        }
        let stacks = names.iter().map(|name| vec![self.subject(&live, name)]).collect();
        self.viewer.methods = Some(live);
        stacks
    }
}
