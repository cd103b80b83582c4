//! Decides which tile an object belongs to.
//!
//! Two tiles may place one centre a little differently, and each on the other's side of their seam. So a tile also
//! hands in the objects just outside it, and of two sightings the one that lies deeper in its own tile stays.

use std::collections::HashMap;

use matchlight_core::{FrameMatches, Match, Rect};

/// Two sightings of one object lie within this share of its size, and their boxes share this much of their union.
const NEAR: f64 = 0.25;
const SAME: f64 = 0.5;

fn slack(object: &Match) -> f64 {
    NEAR * f64::from(object.width.min(object.height))
}

/// How far inside its tile an object's centre is. The mosaic's own edges are no seams.
fn depth(object: &Match, core: Rect, whole: Option<Rect>) -> f64 {
    let [x, y] = [object.center_x + 0.5, object.center_y + 0.5];
    let sides = |rect: Rect| [rect.x, rect.y, rect.right(), rect.bottom()];
    let [left, top, right, bottom] = sides(core).map(f64::from);
    let depths = [x - left, y - top, right - x, bottom - y].into_iter().enumerate();
    let is_seam = |side: usize| whole.is_none_or(|whole| sides(whole)[side] != sides(core)[side]);
    depths
        .filter(|&(side, _)| is_seam(side))
        .map(|(_, depth)| depth)
        .fold(f64::MAX, f64::min)
}

pub fn may_belong(object: &Match, core: Rect) -> bool {
    depth(object, core, None) >= -slack(object)
}

fn is_same(a: &Match, b: &Match) -> bool {
    let shared = a.shared_area(b);
    shared > SAME * (a.area() + b.area() - shared)
}

pub fn each_once<'a>(tiles: &'a [FrameMatches], cores: &[Rect], whole: Rect) -> Vec<(&'a FrameMatches, &'a Match)> {
    let (mut kept, mut at_seams) = (Vec::new(), Vec::new());
    for (index, (tile, &core)) in tiles.iter().zip(cores).enumerate() {
        for object in &tile.matches {
            match depth(object, core, Some(whole)) {
                depth if depth > slack(object) => kept.push((tile, object)),
                depth => at_seams.push((depth, index, object)),
            }
        }
    }
    at_seams.sort_by(|a, b| b.0.total_cmp(&a.0));
    // Sightings of one object lie in the same cell of this grid, or in neighbouring ones.
    let side = at_seams
        .iter()
        .map(|(.., object)| f64::from(object.width.max(object.height)))
        .fold(1.0, f64::max);
    let cell = |object: &Match| [object.center_x, object.center_y].map(|at| (at / side).floor() as i64);
    let mut grid = HashMap::<_, Vec<usize>>::new();
    for (rank, (.., object)) in at_seams.iter().enumerate() {
        grid.entry(cell(object)).or_default().push(rank);
    }
    let mut is_taken = vec![false; at_seams.len()];
    for (rank, &(depth, tile, object)) in at_seams.iter().enumerate() {
        if std::mem::replace(&mut is_taken[rank], true) {
            continue;
        }
        let [x, y] = cell(object);
        let near = (0..9)
            .filter_map(|step| grid.get(&[x + step % 3 - 1, y + step / 3 - 1]))
            .flatten();
        let mut others: Vec<_> = near
            .copied()
            .filter(|&other| !is_taken[other] && at_seams[other].1 != tile && is_same(object, at_seams[other].2))
            .collect();
        // Each other tile has seen it once at most, and what else it has there is another object.
        let distance = |other: usize| {
            (at_seams[other].2.center_x - object.center_x).hypot(at_seams[other].2.center_y - object.center_y)
        };
        others.sort_by(|&a, &b| {
            at_seams[a]
                .1
                .cmp(&at_seams[b].1)
                .then(distance(a).total_cmp(&distance(b)))
        });
        others.dedup_by_key(|other| at_seams[*other].1);
        for &other in &others {
            is_taken[other] = true;
        }
        if depth >= 0.0 || !others.is_empty() {
            kept.push((&tiles[tile], object));
        }
    }
    kept
}
