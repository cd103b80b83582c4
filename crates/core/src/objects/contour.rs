//! The outline that a shape is found by, and the part of it that each match has.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use glam::Vec2;

use super::Match;

pub const MOST_POINTS: usize = 1024;
/// A match remembers what was found for this many runs of points, and so stays small.
const RUNS: usize = 256;
/// Two points lie on one edge if they are within this many cells across it, and their normals agree this well.
const SAME_EDGE: f32 = 1.5;
const SAME_DIRECTION: f32 = 0.85;

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct EdgePoint {
    /// The offset from the template's centre, in its pixels.
    pub offset: [f32; 2],
    /// The direction towards the lighter side.
    pub normal: [f32; 2],
}

/// A template's edges on one level of the template's pyramid.
pub struct Contour {
    /// The points, in order along each edge.
    pub points: Vec<EdgePoint>,
    /// The distance from one point to the next, in template pixels.
    pub spacing: f32,
    /// The share of the strongest edges' contrast that an edge needed.
    pub contrast: f32,
    cell: f32,
    nearest: OnceLock<Nearest>,
}

/// For each cell of a square about the centre, the nearest point, if one is near.
struct Nearest {
    side: usize,
    points: Vec<Option<u16>>,
}

impl Contour {
    /// The points were chosen from `length` cells of edge, each of `cell` template pixels.
    pub fn new(points: Vec<EdgePoint>, cell: f32, length: usize, contrast: f32) -> Self {
        let spacing = cell * length as f32 / points.len() as f32;
        Self {
            points,
            spacing,
            contrast,
            cell,
            nearest: OnceLock::new(),
        }
    }

    fn point_near(&self, offset: Vec2) -> Option<usize> {
        let Nearest { side, points } = self.nearest.get_or_init(|| self.nearest_points());
        let at = offset / self.cell + (side / 2) as f32 + 0.5;
        let is_inside = at.min_element() >= 0.0 && at.max_element() < *side as f32;
        if is_inside {
            points[at.y as usize * side + at.x as usize].map(usize::from)
        } else {
            None
        }
    }

    fn nearest_points(&self) -> Nearest {
        let reach = ((SAME_EDGE + self.spacing / self.cell / 2.0) as usize).min(6);
        let in_cells = |point: &EdgePoint| Vec2::from(point.offset) / self.cell;
        let half = self
            .points
            .iter()
            .map(|point| in_cells(point).abs().max_element() as usize)
            .max()
            .unwrap_or(0)
            + reach
            + 1;
        let side = 2 * half + 1;
        let (mut points, mut distances) = (vec![None; side * side], vec![f32::INFINITY; side * side]);
        for (index, point) in self.points.iter().enumerate() {
            let at = in_cells(point) + half as f32;
            let [columns, rows] = at
                .to_array()
                .map(|at| (at + 0.5) as usize)
                .map(|at| at - reach..=at + reach);
            for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
                let distance = at.distance_squared(Vec2::new(x as f32, y as f32));
                if distance < distances[y * side + x] {
                    (points[y * side + x], distances[y * side + x]) = (Some(index as u16), distance);
                }
            }
        }
        Nearest { side, points }
    }
}

/// Which of an outline's points a match has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Support {
    level: u8,
    runs: [u32; RUNS / 32],
}

impl Support {
    pub fn new(level: usize, points: usize, is_found: impl Fn(usize) -> bool) -> Self {
        let mut runs = [0; RUNS / 32];
        for run in 0..RUNS {
            // The last point of each run stands for it.
            let point = ((run + 1) * points - 1) / RUNS;
            runs[run / 32] |= u32::from(is_found(point)) << (run % 32);
        }
        Self {
            level: level as u8,
            runs,
        }
    }

    fn has(&self, point: usize, points: usize) -> bool {
        let run = point * RUNS / points;
        self.runs[run / 32] >> (run % 32) & 1 == 1
    }
}

/// Each level's outline, by template and by whether it is mirrored. It is empty unless shapes were searched for.
#[derive(Default)]
pub struct Contours(pub HashMap<(u32, bool), Arc<[Contour]>>);

impl Contours {
    pub fn finest(&self, template: usize) -> Option<&Contour> {
        self.0.get(&(template as u32, false))?.first()
    }

    pub fn of(&self, found: &Match) -> Option<Traced<'_>> {
        let support = found.support?;
        let outline = self
            .0
            .get(&(found.example, found.mirrored))?
            .get(usize::from(support.level))?;
        let (centre, turn) = (
            found.centre().map(|at| at as f32).into(),
            Vec2::from_angle(-found.angle.to_radians() as f32),
        );
        Some(Traced {
            outline,
            support,
            centre,
            turn,
            scale: found.scale as f32,
        })
    }
}

/// An outline as it lies in the scene.
pub struct Traced<'a> {
    outline: &'a Contour,
    support: Support,
    centre: Vec2,
    turn: Vec2,
    scale: f32,
}

pub struct TracedPoint {
    pub place: Vec2,
    pub normal: Vec2,
    pub is_found: bool,
}

impl Traced<'_> {
    /// The distance between points, in scene pixels.
    pub fn spacing(&self) -> f32 {
        self.outline.spacing * self.scale
    }

    pub fn points(&self) -> impl ExactSizeIterator<Item = TracedPoint> {
        self.outline
            .points
            .iter()
            .enumerate()
            .map(|(index, point)| TracedPoint {
                place: self.centre + self.scale * self.turn.rotate(point.offset.into()),
                normal: self.turn.rotate(point.normal.into()),
                is_found: self.support.has(index, self.outline.points.len()),
            })
    }

    /// The length of the whole outline, found or not, in scene pixels.
    pub fn length(&self) -> f32 {
        self.spacing() * self.outline.points.len() as f32
    }

    fn has_edge_at(&self, point: &TracedPoint) -> bool {
        let back = Vec2::new(self.turn.x, -self.turn.y);
        let offset = back.rotate(point.place - self.centre) / self.scale;
        self.outline.point_near(offset).is_some_and(|index| {
            let point_here = self.outline.points[index];
            let normal = Vec2::from(point_here.normal);
            self.support.has(index, self.outline.points.len())
                && normal.dot(offset - Vec2::from(point_here.offset)).abs() <= SAME_EDGE * self.outline.cell
                && normal.dot(back.rotate(point.normal)).abs() >= SAME_DIRECTION
        })
    }

    /// The share of the edges found here that one of the `others` has found too.
    pub fn share_on(&self, others: &[Traced<'_>]) -> f32 {
        let (mut found, mut shared) = (0_u32, 0_u32);
        for point in self
            .points()
            .step_by(self.outline.points.len().div_ceil(128))
            .filter(|point| point.is_found)
        {
            found += 1;
            shared += u32::from(others.iter().any(|other| other.has_edge_at(&point)));
        }
        shared as f32 / found.max(1) as f32
    }
}
