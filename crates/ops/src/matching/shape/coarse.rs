//! The mean agreement of direction at every place and pose of a grid.
//!
//! Each cell's agreement with each of 16 directions is worked out once. A word holds the same cell of the plane's four
//! quarters, so that one load and one addition serve four places.

use std::f32::consts::{PI, TAU};

use glam::Vec2;
use matchlight_core::Result;
use matchlight_core::objects::contour::Contour;
use matchlight_gpu::{Dispatch, Job};

use super::ByShape;
use super::model::thinned;
use crate::matching::pose::{Entry, Grid, Plane, Stack, TAG_BITS};
use crate::sizes::area;

const DIRECTIONS: u32 = 16;
/// Responses go up to 15, so this many add up within a byte.
const TAPS_IN_A_BYTE: usize = 16;
const USUAL_TAPS: usize = 64;
/// Keeps a thread's loops, and a row of workgroups, short.
const TAPS_IN_A_RUN: usize = 8192;
const TAPS_AT_ONCE: usize = 1 << 18;

/// The size of one direction's responses: a quarter of the plane, with room for the taps and for a thread's four rows.
fn map_size([width, height]: [u32; 2], reach: u32) -> [u32; 2] {
    [width + 2 * reach, height.div_ceil(4) + 2 * reach + 3]
}

pub fn bytes(size: [u32; 2], reach: u32) -> u64 {
    4 * u64::from(DIRECTIONS) * area(map_size(size, reach + 1))
}

impl ByShape {
    /// The offsets and the angles of the normals. They fill whole bytes, so some may repeat.
    fn coarse_points(&self, outline: &Contour) -> Vec<(Vec2, f32)> {
        // A few points more are not worth their time, but a long outline has details that few would miss.
        let usual = if outline.points.len() < 2 * USUAL_TAPS {
            USUAL_TAPS
        } else {
            2 * USUAL_TAPS
        };
        let chosen: Vec<_> = thinned(&outline.points, if self.is_exhaustive { usize::MAX } else { usual }).collect();
        let count = chosen.len().next_multiple_of(TAPS_IN_A_BYTE);
        let points = (0..count).map(|index| chosen[index * chosen.len() / count]);
        points
            .map(|point| (point.offset.into(), Vec2::from(point.normal).to_angle()))
            .collect()
    }

    /// Each pose with its offsets into the responses, from the corner of a place's reach.
    fn taps<'a>(&self, grid: &'a Grid, reach: u32, [width, height]: [u32; 2]) -> Vec<(&'a Entry, Vec<u32>)> {
        let levels: Vec<_> = self
            .model
            .contours
            .iter()
            .map(|outline| self.coarse_points(outline))
            .collect();
        let step = if self.either_polarity { PI } else { TAU } / DIRECTIONS as f32;
        let of_pose = |entry: &'a Entry| {
            let turn = Vec2::from_angle(-entry.angle) * entry.scale / (1 << grid.level) as f32;
            let tap = |&(offset, normal): &(Vec2, f32)| {
                let [x, y] = (turn.rotate(offset) + grid.phase)
                    .to_array()
                    .map(|at| ((at + reach as f32 + 0.5) as u32).min(2 * reach));
                let direction = ((normal - entry.angle + 2.0 * TAU) / step + 0.5) as u32 % DIRECTIONS;
                (direction * height + y) * width + x
            };
            (
                entry,
                levels[self.model.profile.own_level(grid.level, entry.scale)]
                    .iter()
                    .map(tap)
                    .collect(),
            )
        };
        grid.entries.iter().map(of_pose).collect()
    }

    pub(super) fn score_grid(&self, job: &mut Job, grid: &Grid, plane: &Plane) -> Result<Stack> {
        let (stack, reach) = (Stack::zeroed(job, grid, plane.size)?, grid.reach + 1);
        let (size, quarter) = (map_size(plane.size, reach), plane.size[1].div_ceil(4));
        let responses = job.buffer(bytes(plane.size, grid.reach))?;
        job.dispatch(
            plane
                .bind(Dispatch::new("edge responses", "matching/shape/responses.wgsl"))
                .define("directions", DIRECTIONS)
                .param("size", size)
                .param("reach", reach)
                .param("quarter", quarter)
                .param("either_polarity", self.either_polarity)
                .bind("responses", &responses)
                .cover(size, [32, 8])
                .work(800 * area(size)),
        );
        let mut poses = self.taps(grid, reach, size);
        poses.sort_by_key(|(entry, _)| (entry.layer, entry.tag));
        let most_taps = poses.iter().map(|(_, taps)| taps.len()).max().unwrap_or(1);
        for batch in poses.chunks(TAPS_AT_ONCE / most_taps) {
            let alike = batch.chunk_by(|a, b| a.0.layer == b.0.layer && a.1.len() == b.1.len());
            let (mut taps, mut runs) = (Vec::<u32>::new(), Vec::new());
            for run in alike.flat_map(|alike| alike.chunks(TAPS_IN_A_RUN / most_taps)) {
                let ((first, each), start) = (&run[0], taps.len() as u32 / 4);
                runs.push([
                    start,
                    each.len() as u32,
                    run.len() as u32,
                    first.tag,
                    stack.start_of(first.layer),
                ]);
                taps.extend(run.iter().flat_map(|(_, taps)| taps));
            }
            job.dispatch(
                Dispatch::new("coarse shapes", "matching/shape/coarse.wgsl")
                    .define("tag_bits", TAG_BITS)
                    .param("size", plane.size)
                    .param("quarter", quarter)
                    .param("pitch", size[0])
                    .param("layer_pitch", stack.layers.pitch())
                    .bind("responses", &responses)
                    .bind("taps", &job.gpu().upload(&taps)?)
                    .bind("runs", &job.gpu().upload(&runs)?)
                    .bind("layers", &stack.layers.chunks()[0].buffer)
                    .bind("best", &stack.best.buffer)
                    .cover([plane.size[0], quarter], [32, 8])
                    .layers(runs.len() as u32)
                    .work(area(plane.size) * taps.len() as u64),
            );
        }
        Ok(stack)
    }
}
