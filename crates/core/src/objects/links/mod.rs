//! Links each frame's objects to those of the frames before. Tracks begin, end, bridge gaps and divide.
//!
//! Each choice goes by how likely it is. How far objects step, and how often they blink, enter and divide, is learned from
//! the movie as it goes, so there is nothing to set.

mod division;
mod motion;
mod rates;
#[cfg(test)]
mod tests;
mod track;

use std::collections::HashMap;

use division::Division;
use glam::DVec2;
use motion::{Steps, median};
use rates::{Births, Rates};
use track::Track;

use super::tracks::assign::{Offers, assign, cost_of};
use super::tracks::peaks::{Grid, common_shift};
use super::{Match, Tracking};

/// A link is doubtful if another choice is at least a quarter as likely.
const CLOSE_CALL: f64 = 1.4;
/// Fewer objects say nothing about a shift that they have in common.
const FEWEST_FOR_A_SHIFT: usize = 4;
/// A link within so many spreads of the expected place is a hit.
const HIT: f64 = 3.0;
/// A jump of the stage must give so many times as many hits, since on a lattice several shifts do about equally well.
const GAIN_OF_A_SHIFT: usize = 2;
const FIRST_ROUNDS: usize = 2;
/// Objects may lie this many sizes apart and be found as one.
const MERGING: f64 = 0.8;

/// The track that an object is on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub track: u32,
    pub status: Tracking,
    pub lineage: Option<Lineage>,
}

/// Where a track comes from, if it began with a division.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Lineage {
    pub parent: u32,
    /// The track that the first of those divisions ended.
    pub founder: u32,
}

/// What is known of one movie after some frames.
#[derive(Default)]
pub struct Linker {
    tracks: Vec<Track>,
    steps: Steps,
    rates: Rates,
    /// How far all objects moved together in the last frame.
    flow: DVec2,
}

/// One frame's objects, as the tracks see them.
struct Scene<'a> {
    frame: u32,
    objects: &'a [Match],
    grid: Grid,
    births: Births,
    steps: Steps,
    /// The odds that an object which was just seen is seen again.
    odds: f64,
}

/// One way to link a frame. Costs are negative logarithms of odds, against leaving both ends without a link.
struct Attempt {
    shift: DVec2,
    offers: Offers,
    chosen: Vec<Option<usize>>,
}

impl Attempt {
    fn cost(&self, track: usize) -> f64 {
        cost_of(&self.offers[track], self.chosen[track]).unwrap_or(0.0)
    }

    fn total(&self) -> f64 {
        (0..self.chosen.len()).map(|track| self.cost(track)).sum()
    }

    /// The track that holds each object.
    fn holders(&self, objects: usize) -> Vec<Option<usize>> {
        let mut holders = vec![None; objects];
        for (track, object) in self.chosen.iter().enumerate() {
            if let Some(object) = object {
                holders[*object] = Some(track);
            }
        }
        holders
    }

    /// Whether each object could nearly as well be on another track, or a new one.
    fn close_calls(&self, objects: usize) -> Vec<bool> {
        let (holders, mut are_close) = (self.holders(objects), vec![false; objects]);
        for (track, offers) in self.offers.iter().enumerate() {
            let own = self.chosen[track];
            if let Some(object) = own {
                are_close[object] |= self.cost(track) > -CLOSE_CALL;
            }
            for &(object, cost) in offers.iter().filter(|(object, _)| Some(*object) != own) {
                let for_holder = |other: usize| cost_of(&self.offers[other], own).unwrap_or(0.0) - self.cost(other);
                if cost - self.cost(track) + holders[object].map_or(0.0, for_holder) < CLOSE_CALL {
                    own.into_iter()
                        .chain([object])
                        .for_each(|index| are_close[index] = true);
                }
            }
        }
        are_close
    }
}

fn place(found: &Match) -> DVec2 {
    found.centre().into()
}

impl Linker {
    /// Links the objects of the frame with this number, in a picture of this size. `numbered` counts the tracks.
    pub fn link(&mut self, frame: u32, objects: &[Match], picture: [u32; 2], numbered: &mut u32) -> Vec<Link> {
        self.tracks.retain(|track| track.may_return(frame));
        let steps = self.steps.or_guessed(objects, picture);
        let mut scene = Scene {
            frame,
            objects,
            grid: Grid::of(objects),
            births: self.rates.births(objects, picture, steps.fresh + self.flow.length()),
            steps,
            odds: self.rates.odds_of_being_seen(),
        };
        let attempt = self.best_attempt(&mut scene);
        let mut are_doubtful = attempt.close_calls(objects.len());
        let mut divisions = division::find(&self.tracks, &scene, &attempt, self.rates.of_division());
        self.learn(&scene, &attempt, &divisions);
        divisions.retain(|division| division.gain > 0.0);
        let mut chosen = attempt.chosen.clone();
        for division in &divisions {
            chosen[division.mother] = None;
        }
        self.flow = attempt.shift;
        self.tracks.iter_mut().for_each(|track| track.shift(attempt.shift));
        let are_shared = self.find_hosts(&scene, &attempt, &divisions);
        let mut tracks_of_objects = vec![None; objects.len()];
        for (index, object) in chosen.into_iter().enumerate() {
            if let Some(object) = object {
                self.tracks[index].see(&objects[object], &scene, are_shared[object]);
                tracks_of_objects[object] = Some(index);
            }
        }
        let mut lineages = vec![None; objects.len()];
        for division in &divisions {
            for daughter in division.daughters {
                lineages[daughter] = Some(self.tracks[division.mother].divide());
                are_doubtful[daughter] = division.gain < CLOSE_CALL;
            }
        }
        let link = |object: usize| {
            let index = tracks_of_objects[object].unwrap_or_else(|| {
                *numbered += 1;
                self.tracks
                    .push(Track::new(*numbered, lineages[object], &objects[object], frame));
                self.tracks.len() - 1
            });
            Link {
                track: self.tracks[index].number,
                lineage: self.tracks[index].lineage,
                status: if are_doubtful[object] || are_shared[object] {
                    Tracking::Doubtful
                } else {
                    Tracking::Found
                },
            }
        };
        (0..objects.len()).map(link).collect()
    }

    /// The links if the whole picture has moved by `shift`.
    fn attempt(&self, scene: &Scene<'_>, shift: DVec2) -> Attempt {
        let by_number: HashMap<_, _> = self.tracks.iter().map(|track| (track.number, track)).collect();
        let offers_of = |track: &Track| {
            let host = track.host.and_then(|host| by_number.get(&host));
            track.offers(scene, shift, host.copied())
        };
        let offers: Offers = self.tracks.iter().map(offers_of).collect();
        Attempt {
            shift,
            chosen: assign(&offers, scene.objects.len(), 0.0),
            offers,
        }
    }

    /// The tracks that were seen in the frame before, each with how far its object lies from where it was expected.
    fn misses<'a>(&'a self, scene: &'a Scene<'_>, attempt: &'a Attempt) -> impl Iterator<Item = (&'a Track, DVec2)> {
        let linked = self.tracks.iter().zip(&attempt.chosen);
        linked.filter_map(|(track, object)| {
            let miss = place(&scene.objects[(*object)?]) - attempt.shift - track.expected(scene);
            (track.gap(scene.frame) == 1).then_some((track, miss))
        })
    }

    /// The attempt again, if its misses have something in common that is more than chance.
    fn centred(&self, scene: &Scene<'_>, attempt: Attempt) -> Attempt {
        let misses: Vec<_> = self.misses(scene, &attempt).map(|(_, miss)| miss).collect();
        if misses.len() < FEWEST_FOR_A_SHIFT {
            return attempt;
        }
        let middle = DVec2::from([0, 1].map(|axis| median(misses.iter().map(|miss| miss[axis]))));
        let scatter = median(misses.iter().map(|miss| miss.distance(middle)));
        if middle.length() > 3.0 * scatter / (misses.len() as f64).sqrt() {
            self.attempt(scene, attempt.shift + middle)
        } else {
            attempt
        }
    }

    fn spread_of(&self, scene: &Scene<'_>, attempt: &Attempt) -> f64 {
        motion::spread_of(self.misses(scene, attempt).map(|(_, miss)| miss))
    }

    /// The number of links that end within so many pixels of where they were expected.
    fn hits(&self, scene: &Scene<'_>, attempt: &Attempt, within: impl Fn(&Track) -> f64) -> usize {
        let misses = self.misses(scene, attempt);
        misses.filter(|(track, miss)| miss.length() < within(track)).count()
    }

    /// The objects may stay, flow on as they did, or all jump with the stage.
    fn best_attempt(&self, scene: &mut Scene<'_>) -> Attempt {
        let in_view = self.tracks.iter().filter(|track| track.gap(scene.frame) == 1);
        let expected: Vec<_> = in_view.map(|track| track.expected(scene)).collect();
        let shifted = |scene: &Scene<'_>, shift| self.centred(scene, self.attempt(scene, shift));
        let mut best = shifted(scene, DVec2::ZERO);
        if self.flow != DVec2::ZERO {
            best = std::cmp::min_by(best, shifted(scene, self.flow), |a, b| a.total().total_cmp(&b.total()));
        }
        let is_first = !self.steps.are_known();
        if (is_first || 2 * self.hits(scene, &best, |track| HIT * track.spread(scene)) < expected.len())
            && let Some(shift) = common_shift(&expected, scene.objects)
        {
            let other = shifted(scene, shift);
            let spread = self.spread_of(scene, &other);
            let within = |track: &Track| HIT * track.spread(scene).min(spread);
            let [with, without] = [&other, &best].map(|attempt| self.hits(scene, attempt, within));
            if with > GAIN_OF_A_SHIFT * (without + 1) && other.total() < best.total() {
                best = other;
            }
        }
        // The first links say how far objects step and how many blink, and are then chosen again with that in mind.
        for _ in 0..FIRST_ROUNDS {
            if !is_first || self.misses(scene, &best).count() < FEWEST_FOR_A_SHIFT {
                break;
            }
            scene.steps.fresh = self.spread_of(scene, &best);
            let explained = self.hits(scene, &best, |_| HIT * scene.steps.fresh);
            scene.births.allow_for(scene.objects.len() - explained);
            scene.odds = scene
                .odds
                .min((explained + 1) as f64 / (expected.len() - explained + 1) as f64);
            best = shifted(scene, best.shift);
        }
        best
    }

    /// A division counts by its chance, even if that is too low to make it. Otherwise each that is missed would make the
    /// next one less likely.
    fn learn(&mut self, scene: &Scene<'_>, attempt: &Attempt, divisions: &[Division]) {
        let mut steps = self.steps;
        steps.learn(self.misses(scene, attempt).map(|(track, miss)| track.step(scene, miss)));
        let in_view = self.tracks.iter().filter(|track| track.gap(scene.frame) == 1);
        let (seen_again, divided) = (
            self.misses(scene, attempt).count(),
            divisions.iter().map(Division::chance),
        );
        self.rates.count(in_view.count(), seen_again, divided.sum());
        let holders = attempt.holders(scene.objects.len());
        let mut born: Vec<_> = holders.iter().map(|holder| f64::from(holder.is_none())).collect();
        for division in divisions {
            for daughter in division.daughters {
                born[daughter] *= 1.0 - division.chance();
            }
        }
        self.rates
            .count_births(&scene.births, scene.objects.iter().map(place).zip(born));
        self.steps = steps;
    }

    /// A track without an object may be hidden in one nearby, and comes out of that later. Returns which objects are
    /// likely to be two.
    fn find_hosts(&mut self, scene: &Scene<'_>, attempt: &Attempt, divisions: &[Division]) -> Vec<bool> {
        let (holders, mut are_shared) = (attempt.holders(scene.objects.len()), vec![false; scene.objects.len()]);
        for index in (0..self.tracks.len()).filter(|&index| attempt.chosen[index].is_none()) {
            let track = &self.tracks[index];
            let is_hidden = track.gap(scene.frame) == 1 || track.host.is_some();
            if !is_hidden || divisions.iter().any(|division| division.mother == index) {
                continue;
            }
            let (expected, reach) = (track.expected(scene), MERGING * track.size);
            let distance = |object: usize| place(&scene.objects[object]).distance(expected);
            let near = scene.grid.near(expected, reach);
            let nearest = near.min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
            if let Some((object, holder)) = nearest.and_then(|object| Some((object, holders[object]?))) {
                are_shared[object] = distance(object) < reach / 2.0;
                let number = self.tracks[holder].number;
                self.tracks[index].host.get_or_insert(number);
            }
        }
        are_shared
    }
}
