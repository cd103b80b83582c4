//! Zoom and pan. Image positions have pixel corners at whole numbers.

use eframe::egui::{Pos2, Rect, Vec2, vec2};
use glam::DVec2;
use matchlight_engine::Visible;

use crate::Match;

const ZOOMS: [f64; 2] = [1e-3, 256.0];
const MARGIN: f32 = 16.0;

pub struct Camera {
    /// The image position in the middle of each pane.
    centre: DVec2,
    /// Points a pixel.
    pub zoom: f64,
    /// Whether the camera follows the sizes of the picture and the pane.
    pub is_fitted: bool,
    picture: DVec2,
    room: DVec2,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            centre: DVec2::ZERO,
            zoom: 1.0,
            is_fitted: true,
            picture: DVec2::ONE,
            room: DVec2::ONE,
        }
    }
}

fn widened(vector: Vec2) -> DVec2 {
    DVec2::new(vector.x.into(), vector.y.into())
}

impl Camera {
    /// A camera on the middle of a picture.
    pub fn showing(picture: DVec2, zoom: f64) -> Self {
        Self {
            centre: picture / 2.0,
            zoom,
            is_fitted: false,
            picture,
            room: picture * zoom,
        }
    }

    /// The middle of what is in view, with the shape of `most` and no larger.
    pub fn in_view(&self, most: DVec2) -> crate::Rect {
        let seen = (self.room / self.zoom).min(self.picture);
        let size = (most * (seen / most).min_element().min(1.0)).round().max(DVec2::ONE);
        let corner = (self.centre - size / 2.0)
            .round()
            .min(self.picture - size)
            .max(DVec2::ZERO)
            .as_uvec2();
        crate::Rect::new(corner.x, corner.y, size.x as u32, size.y as u32)
    }

    pub fn visible(&self) -> Visible {
        Visible {
            part: self.in_view((self.room / self.zoom).min(self.picture)),
            picture: self.picture.as_uvec2().into(),
        }
    }

    /// Another picture keeps the zoom and the pan, as far as it reaches.
    pub fn frame(&mut self, picture: DVec2, pane: Rect) {
        if self.picture != picture {
            self.picture = picture;
            self.centre = self.centre.min(picture);
        }
        self.room = widened(pane.size() - Vec2::splat(MARGIN)).max(DVec2::ONE);
        if self.is_fitted {
            (self.centre, self.zoom) = (picture / 2.0, (self.room / picture).min_element().min(32.0));
        }
    }

    pub fn to_screen(&self, pane: Rect, at: DVec2) -> Pos2 {
        let offset = (at - self.centre) * self.zoom;
        pane.center() + vec2(offset.x as f32, offset.y as f32)
    }

    pub fn to_image(&self, pane: Rect, at: Pos2) -> DVec2 {
        self.centre + widened(at - pane.center()) / self.zoom
    }

    pub fn box_on_screen(&self, pane: Rect, rect: crate::Rect) -> Rect {
        let corner = |x: u32, y: u32| self.to_screen(pane, DVec2::new(x.into(), y.into()));
        Rect::from_min_max(corner(rect.x, rect.y), corner(rect.right(), rect.bottom()))
    }

    pub fn set_zoom(&mut self, zoom: f64) {
        (self.zoom, self.is_fitted) = (zoom.clamp(ZOOMS[0], ZOOMS[1]), false);
    }

    pub fn zoom_about(&mut self, pane: Rect, pointer: Pos2, factor: f64) {
        let held = self.to_image(pane, pointer);
        self.set_zoom(self.zoom * factor);
        self.centre += held - self.to_image(pane, pointer);
    }

    pub fn pan(&mut self, by: Vec2) {
        (self.centre, self.is_fitted) = (
            (self.centre - widened(by) / self.zoom).clamp(DVec2::ZERO, self.picture),
            false,
        );
    }

    /// Pans only if the match is out of view.
    pub fn reveal(&mut self, found: &Match) {
        let centre = DVec2::new(found.center_x, found.center_y) + 0.5;
        if ((centre - self.centre).abs() * self.zoom).cmpgt(self.room / 2.0).any() {
            self.centre = centre;
        }
    }

    pub fn look_at(&mut self, found: &Match) {
        self.show_with(found, 2.5);
    }

    pub fn look_around(&mut self, found: &Match) {
        self.show_with(found, 5.0);
    }

    /// Shows a match so that `boxes` of its size fit the view.
    fn show_with(&mut self, found: &Match, boxes: f64) {
        self.centre = DVec2::new(found.center_x, found.center_y) + 0.5;
        self.set_zoom((self.room / DVec2::new(found.width.into(), found.height.into())).min_element() / boxes);
    }
}
