//! Where the cells are seen from. The projection is parallel, and z is up.

use glam::{DMat3, DVec2, DVec3};

use super::{Field, model};

/// The room round the cells in bohr, for the atoms on the cell's corners.
const MARGIN: f64 = 0.5;
const FILLED_SHARE: f64 = 0.92;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orbit {
    /// The view's angles in degrees: about z from the x axis, and above the xy plane.
    pub angles: DVec2,
    /// At 1, the cells fill the picture as they are first seen.
    pub zoom: f64,
    /// The view's shift in bohr, along the picture's axes.
    pub shift: DVec2,
}

impl Default for Orbit {
    fn default() -> Self {
        // No face of a cubic, face-centred, body-centred or hexagonal cell is seen edge on from here.
        Self {
            angles: DVec2::new(-72.0, 20.0),
            zoom: 1.0,
            shift: DVec2::ZERO,
        }
    }
}

impl Orbit {
    /// Right, down and forward.
    fn axes(self) -> DMat3 {
        let [turn, tilt] = self
            .angles
            .to_array()
            .map(|degrees| DVec2::from_angle(degrees.to_radians()));
        let (right, forward) = (turn.perp().extend(0.0), -(turn * tilt.x).extend(tilt.y));
        DMat3::from_cols(right, forward.cross(right), forward)
    }
}

/// The mapping between space and a picture's pixels, whose corners are at whole numbers. Depth is in pixels too, from
/// the middle.
#[derive(Clone, Copy)]
pub struct Projection {
    /// The columns are one pixel right, down and forward.
    pub axes: DMat3,
    /// The picture's corner, at the depth of the cells' middle.
    pub corner: DVec3,
    pub pixels_per_bohr: f64,
    /// The radius of a ball round the cells, in pixels.
    pub radius: f64,
}

impl Projection {
    /// A picture that is not turned freely is framed for its own direction, not for the first one.
    pub fn new(field: &Field, orbit: Orbit, size: DVec2, is_turned_freely: bool) -> Self {
        let middle = field.set.file.place(field.repeat.as_dvec3() / 2.0);
        let corners = || {
            model::edges(&field.set.file, field.repeat)
                .flatten()
                .map(|corner| corner - middle)
        };
        let framing = if is_turned_freely { Orbit::default() } else { orbit }
            .axes()
            .transpose();
        let reach = corners()
            .map(|corner| (framing * corner).truncate().abs())
            .fold(DVec2::ZERO, DVec2::max)
            + MARGIN;
        let pixels_per_bohr = orbit.zoom * FILLED_SHARE * (size / 2.0 / reach).min_element();
        let axes = orbit.axes() / pixels_per_bohr;
        let corner = middle - axes * (size / 2.0 + orbit.shift * pixels_per_bohr).extend(0.0);
        let radius = corners().map(DVec3::length).fold(0.0, f64::max) * pixels_per_bohr;
        Self {
            axes,
            corner,
            pixels_per_bohr,
            radius,
        }
    }

    pub fn of_direction(&self, direction: DVec3) -> DVec3 {
        self.axes.transpose() * direction * self.pixels_per_bohr.powi(2)
    }

    pub fn of_point(&self, point: DVec3) -> DVec3 {
        self.of_direction(point - self.corner)
    }
}
