//! Finds the new objects that are perhaps one half of a division.

use glam::DVec2;

use super::motion::Bell;
use super::track::Track;
use super::{Attempt, Scene, place};

/// In sizes of the mother: the spread of the way from one daughter to the other, and its most.
const APART: f64 = 0.7;
const FARTHEST: f64 = 2.5;
/// The daughters' middle lies within about this many sizes of the mother's place.
const OFF_CENTRE: f64 = 0.12;
/// In this share of divisions, one daughter keeps the mother's place.
const ONE_STAYS: f64 = 0.3;
/// A mother may have been missed in so many frames, since a cell looks different while it divides.
const LONGEST_GAP: u32 = 3;
/// A daughter does not divide in its first frames.
const YOUNGEST: u32 = 3;

/// Less likely divisions are not worth counting.
const LEAST_GAIN: f64 = -4.0;

pub struct Division {
    /// The index of a track, and those of two objects.
    pub mother: usize,
    pub daughters: [usize; 2],
    /// The logarithm of how much likelier it is than the links without it.
    pub gain: f64,
}

impl Division {
    pub fn chance(&self) -> f64 {
        1.0 / (1.0 + (-self.gain).exp())
    }
}

/// The density of two daughters at these places.
fn density(mother: &Track, expected: DVec2, spread: f64, [a, b]: [DVec2; 2]) -> f64 {
    let bell = |centre, spread, weight| Bell { centre, spread, weight };
    let around = bell(expected, spread.hypot(OFF_CENTRE * mother.size), 1.0 - ONE_STAYS);
    let stays = bell(expected, spread, ONE_STAYS / 2.0);
    let of_pair = around.density_at(a.midpoint(b)) + stays.density_at(a) + stays.density_at(b);
    // Either daughter may be the first.
    2.0 * of_pair * bell(a, APART * mother.size, 1.0).density_at(b)
}

/// `rate` is the chance that an object divides in a frame.
pub fn find(tracks: &[Track], scene: &Scene<'_>, attempt: &Attempt, rate: f64) -> Vec<Division> {
    let (holders, mut candidates) = (attempt.holders(scene.objects.len()), Vec::new());
    for (index, mother) in tracks.iter().enumerate() {
        let is_young = mother.lineage.is_some() && scene.frame < mother.first_frame + YOUNGEST;
        if is_young || mother.gap(scene.frame) > LONGEST_GAP + 1 {
            continue;
        }
        let (expected, spread) = (mother.expected(scene) + attempt.shift, mother.spread(scene));
        let near = scene.grid.near(expected, FARTHEST * mother.size + 3.0 * spread);
        let new: Vec<_> = near.filter(|&object| holders[object].is_none()).collect();
        for (position, &second) in new.iter().enumerate() {
            let firsts = attempt.chosen[index]
                .as_ref()
                .map_or(&new[..position], std::slice::from_ref);
            for &first in firsts {
                let places = [first, second].map(|object| place(&scene.objects[object]));
                let as_births: f64 = places.map(|at| scene.births.density_at(at)).iter().product();
                let odds = mother.odds(scene) * rate * density(mother, expected, spread, places) / as_births;
                let gain = odds.ln() + attempt.cost(index);
                if gain > LEAST_GAIN && places[0].distance(places[1]) <= FARTHEST * mother.size {
                    candidates.push(Division {
                        mother: index,
                        daughters: [first, second],
                        gain,
                    });
                }
            }
        }
    }
    candidates.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    let (mut has_divided, mut is_daughter) = (vec![false; tracks.len()], vec![false; scene.objects.len()]);
    candidates.retain(|&Division { mother, daughters, .. }| {
        let is_free = !has_divided[mother] && daughters.iter().all(|&object| !is_daughter[object]);
        if is_free {
            has_divided[mother] = true;
            (is_daughter[daughters[0]], is_daughter[daughters[1]]) = (true, true);
        }
        is_free
    });
    candidates
}
