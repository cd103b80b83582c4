//! The edge of an outline: its length, and its polygons.

use std::collections::BTreeMap;
use std::f64::consts::SQRT_2;

use glam::IVec2;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Outline, PixelRun};
use crate::objects::found::edges;
use crate::objects::{Point, Polygon};

/// One polygon with its holes. No ring touches itself, and pixel centres are at whole numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// Clockwise on screen. Holes run the other way.
    pub outer: Polygon,
    pub holes: Vec<Polygon>,
}

impl Part {
    pub fn rings(&self) -> impl Iterator<Item = &Polygon> {
        std::iter::once(&self.outer).chain(&self.holes)
    }
}

/// The parts of a run that have no pixel of the outline above them, and those that have none below.
fn exposed(outline: &Outline, run: &PixelRun) -> [Vec<PixelRun>; 2] {
    [-1, 1].map(|step| run.beside(outline.row(i64::from(run.y) + step)))
}

/// Each outermost pixel counts by how its outermost neighbours lie (Benkrid, Crookes and Benkrid, 2000).
pub fn perimeter(outline: &Outline) -> f64 {
    let mut outermost = FxHashSet::default();
    for run in outline.runs() {
        let sides = exposed(outline, run)
            .into_iter()
            .flatten()
            .flat_map(|part| part.columns);
        let columns = sides.chain([run.columns.start, run.columns.end - 1]);
        outermost.extend(columns.map(|x| IVec2::new(x as i32, run.y as i32)));
    }
    let length = |&pixel: &IVec2| {
        let count = |steps: [IVec2; 2]| {
            let around = steps.into_iter().flat_map(|step| [pixel + step, pixel - step]);
            around.filter(|other| outermost.contains(other)).count()
        };
        match (count([IVec2::X, IVec2::Y]), count([IVec2::ONE, IVec2::new(1, -1)])) {
            (2 | 3, 0..=2) => 1.0,
            (0, 2) | (1, 3) => SQRT_2,
            (1, 1 | 2) => SQRT_2.midpoint(1.0),
            _ => 0.0,
        }
    };
    outermost.iter().map(length).sum()
}

/// A pixel's top left corner, as its row and column.
type Corner = [i32; 2];

/// For each corner, where the edges lead that leave it with the object on their right.
fn edges_by_start(outline: &Outline) -> BTreeMap<Corner, Vec<Corner>> {
    let mut leaving = BTreeMap::<_, Vec<_>>::new();
    let mut add = |from: [u32; 2], to: [u32; 2]| {
        leaving
            .entry(from.map(u32::cast_signed))
            .or_default()
            .push(to.map(u32::cast_signed));
    };
    for run in outline.runs() {
        let (y, [tops, bottoms]) = (run.y, exposed(outline, run));
        for top in tops {
            add([y, top.columns.start], [y, top.columns.end]);
        }
        for bottom in bottoms {
            add([y + 1, bottom.columns.end], [y + 1, bottom.columns.start]);
        }
        add([y, run.columns.end], [y + 1, run.columns.end]);
        add([y + 1, run.columns.start], [y, run.columns.start]);
    }
    leaving
}

/// Positive for a turn to the right, on screen.
fn turn(from: Corner, at: Corner, to: Corner) -> i32 {
    (at[1] - from[1]) * (to[0] - at[0]) - (at[0] - from[0]) * (to[1] - at[1])
}

/// Where two pixels meet only at a corner, a walk turns right. It is cut into rings wherever it meets itself.
fn rings(outline: &Outline) -> Vec<Polygon> {
    let (mut leaving, mut rings) = (edges_by_start(outline), Vec::new());
    while let Some((&start, _)) = leaving.first_key_value() {
        let (mut path, mut places) = (Vec::new(), FxHashMap::default());
        let (mut from, mut at) = (start, start);
        while let Some(mut ends) = leaving.remove(&at) {
            ends.sort_by_key(|&to| turn(from, at, to));
            places.insert(at, path.len());
            path.push(at);
            from = at;
            at = ends.pop().unwrap_or(start);
            if !ends.is_empty() {
                leaving.insert(from, ends);
            }
            if let Some(&place) = places.get(&at) {
                let ring = path.split_off(place);
                for corner in &ring {
                    places.remove(corner);
                }
                rings.push(polygon(&ring));
            }
        }
    }
    rings
}

fn polygon(ring: &[Corner]) -> Polygon {
    let at = |index: usize| ring[index % ring.len()];
    let turning = (ring.len()..2 * ring.len()).filter(|&index| turn(at(index - 1), at(index), at(index + 1)) != 0);
    let point = |[y, x]: Corner| [x, y].map(|at| f64::from(at) - 0.5);
    Polygon(turning.map(at).map(point).collect())
}

fn signed_area(ring: &Polygon) -> f64 {
    edges(&ring.0).map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum::<f64>() / 2.0
}

/// The centre of the object's pixel beside a ring's first edge.
fn pixel_beside(ring: &Polygon) -> Point {
    let [from, to] = [0, 1].map(|index| glam::DVec2::from(ring.0[index]));
    let along = (to - from).normalize();
    (from + (along + along.perp()) / 2.0).into()
}

pub fn parts(outline: &Outline) -> Vec<Part> {
    let (mut outers, holes): (Vec<_>, Vec<_>) = rings(outline).into_iter().partition(|ring| signed_area(ring) > 0.0);
    // A hole belongs to the smallest ring round it.
    outers.sort_by_cached_key(|ring| signed_area(ring) as u64);
    let part = |outer| Part {
        outer,
        holes: Vec::new(),
    };
    let mut parts: Vec<_> = outers.into_iter().map(part).collect();
    let largest = parts.len() - 1;
    for hole in holes {
        let owner = parts[..largest]
            .iter()
            .position(|part| part.outer.contains(pixel_beside(&hole)));
        parts[owner.unwrap_or(largest)].holes.push(hole);
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objects::outline::{connected, runs_where};

    #[test]
    fn the_polygons_hold_exactly_the_pixels_and_no_ring_meets_itself() {
        let mut random = fastrand::Rng::with_seed(1);
        for share in [0.3, 0.5, 0.6, 0.7, 0.9] {
            let runs = (0..23).flat_map(|y| runs_where(y, 0, (0..31).map(|_| random.f64() < share)));
            for outline in connected(runs.collect()) {
                for at in (0..23).flat_map(|y| (0..31).map(move |x| [x, y].map(f64::from))) {
                    let holds =
                        |part: &&Part| part.outer.contains(at) && !part.holes.iter().any(|hole| hole.contains(at));
                    assert_eq!(
                        outline.parts().iter().filter(holds).count(),
                        usize::from(outline.contains(at))
                    );
                }
                for ring in outline.parts().iter().flat_map(Part::rings) {
                    let corners: FxHashSet<_> = ring.0.iter().map(|corner| corner.map(f64::to_bits)).collect();
                    assert_eq!(corners.len(), ring.0.len());
                }
            }
        }
    }
}
