//! A frame's peaks: which are one object, which lie near a place, and how they have all moved.

use std::collections::HashMap;

use glam::{DVec2, IVec2};

use super::track::place;
use crate::Match;
use crate::objects::suppress::{Rule, Suppressor};

/// Noise splits a broad peak into several that lie this near. A lattice's lie further apart, however much they overlap.
const SPLIT: f64 = 4.0;
/// The number of tracks and peaks that vote on a common shift, and the side of their bins.
const VOTERS: usize = 40;
const MOST_PEAKS: usize = 4000;
const BIN: f64 = 3.0;
/// Fewer objects agree by chance.
const FEWEST_VOTES: usize = 4;

pub fn are_one(a: &Match, b: &Match) -> bool {
    let size = a.size().min(b.size());
    let is_same_view = a.example == b.example && a.is_upright() && b.is_upright();
    a.distance_to(b.centre())
        < if is_same_view {
            SPLIT.min(size / 4.0)
        } else {
            size / 4.0
        }
        .max(1.5)
}

struct Apart(f64);

impl Rule for Apart {
    type Item = Match;

    fn reach(&self) -> [f64; 2] {
        [self.0; 2]
    }

    fn place(item: &Match) -> [f64; 2] {
        item.centre()
    }

    fn judge<'a>(&self, item: Match, mut better: impl Iterator<Item = &'a Match>) -> Option<Match> {
        (!better.any(|other| are_one(other, &item))).then_some(item)
    }
}

/// Keeps one peak for each object. The peaks must come best first.
pub fn distinct(peaks: Vec<Match>) -> Vec<Match> {
    let mut suppressor = Suppressor::new(Apart(peaks.iter().map(|peak| peak.size() / 4.0).fold(2.0, f64::max)));
    suppressor.extend(peaks);
    suppressor.into_survivors()
}

pub struct Grid {
    side: f64,
    cells: HashMap<IVec2, Vec<(usize, DVec2)>>,
    bounds: [IVec2; 2],
}

impl Grid {
    pub fn of(peaks: &[Match]) -> Self {
        let side = peaks.first().map_or(0.0, Match::size).max(32.0);
        let mut grid = Self {
            side,
            cells: HashMap::new(),
            bounds: [IVec2::MAX, IVec2::MIN],
        };
        for (index, at) in peaks.iter().map(place).enumerate() {
            let cell = grid.cell(at);
            grid.bounds = [grid.bounds[0].min(cell), grid.bounds[1].max(cell)];
            grid.cells.entry(cell).or_default().push((index, at));
        }
        grid
    }

    fn cell(&self, at: DVec2) -> IVec2 {
        (at / self.side).floor().as_ivec2()
    }

    pub fn near(&self, at: DVec2, reach: f64) -> impl Iterator<Item = usize> {
        let (low, high) = (
            self.cell(at - reach).max(self.bounds[0]),
            self.cell(at + reach).min(self.bounds[1]),
        );
        let cells = (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| IVec2::new(x, y)));
        let all = cells.filter_map(|cell| self.cells.get(&cell)).flatten();
        all.filter(move |(_, position)| position.distance(at) <= reach)
            .map(|(index, _)| *index)
    }
}

/// The shortest of the shifts that bring the most of these places onto peaks.
pub fn common_shift(expected: &[DVec2], peaks: &[Match]) -> Option<DVec2> {
    let mut votes: HashMap<IVec2, (usize, DVec2)> = HashMap::new();
    for from in expected.iter().step_by(expected.len().div_ceil(VOTERS).max(1)) {
        for shift in peaks
            .iter()
            .take(MOST_PEAKS.min(4 * expected.len()))
            .map(|peak| place(peak) - *from)
        {
            // Into the four nearest bins, so that no border splits the vote.
            for corner in [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE] {
                let (count, sum) = votes.entry((shift / BIN).floor().as_ivec2() + corner).or_default();
                (*count, *sum) = (*count + 1, *sum + shift);
            }
        }
    }
    let best = votes
        .into_iter()
        .max_by_key(|(bin, (count, _))| (*count, -bin.length_squared(), bin.to_array()));
    best.filter(|(_, (count, _))| *count >= FEWEST_VOTES)
        .map(|(_, (count, sum))| sum / count as f64)
}
