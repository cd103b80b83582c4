//! Chooses the tiles from which a background is modelled.

use matchlight_core::objects::Point;

use super::blocks::{BLOCK, Blocks};
use super::features::{EDGE, LIGHTNESS};
use super::whitening::{TILE, Tile};

/// A tile whose lightness spans so many deviations shows a glare or a hole in the data.
const OUTLIER: f32 = 30.0;

/// The tiles that show anything, nearest to the `anchor` first. They overlap by half.
pub fn busy(blocks: &Blocks, anchor: Point, least_edges: f32) -> Vec<Tile> {
    let side = TILE / BLOCK;
    let [columns, rows] = [0, 1].map(|axis| {
        let last = blocks.size[axis].saturating_sub(side);
        (((anchor[axis] / BLOCK as f64).round() as usize % 2).min(last)..=last).step_by(2)
    });
    let is_outlier = |corner| {
        let lightness = || blocks.square(corner, side).map(|block| block[LIGHTNESS]);
        lightness().fold(f32::MIN, f32::max) - lightness().fold(f32::MAX, f32::min) > OUTLIER
    };
    let corners = rows.flat_map(|row| columns.clone().map(move |column| [column, row]));
    let tile = |corner: [usize; 2]| Tile {
        corner: corner.map(|at| (at * BLOCK) as i32),
        levels: blocks.mean(corner, side),
    };
    let mut tiles: Vec<_> = corners.filter(|&corner| !is_outlier(corner)).map(tile).collect();
    let most_edges = tiles.iter().map(|tile| tile.levels[EDGE]).fold(0.0, f32::max);
    tiles.retain(|tile| tile.levels[EDGE] >= least_edges.min(most_edges));
    let distance = |tile: &Tile| {
        let [x, y] = [0, 1].map(|axis| f64::from(tile.corner[axis]) + TILE as f64 / 2.0 - anchor[axis]);
        x.hypot(y)
    };
    tiles.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    tiles
}
