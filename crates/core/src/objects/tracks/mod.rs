//! Follows one object from frame to frame, given each frame's peaks.
//!
//! Every peak that could be mistaken for the object is followed too. So when the object vanishes, its neighbours are
//! known to be others, and it is lost instead of jumping to one.

pub(super) mod assign;
mod motion;
pub mod peaks;
mod renewal;
mod summary;
mod track;
mod trust;

use assign::{Offers, assign, cost_of};
use glam::DVec2;
use peaks::Grid;
pub use renewal::Renewal;
use strum::{Display, IntoStaticStr, VariantArray};
pub use summary::{Summaries, TrackSummary};
use track::{IMPLAUSIBLE, Track, WEAK_REACH, place};
pub use trust::Trust;

use super::Match;
use crate::choice::read_by_name;

/// Below this score an object is lost, unless a threshold is given.
pub const LOST_BELOW: f32 = 0.4;
/// Only the frame that a template was cut from scores this well, which says nothing about the others.
pub const OWN_FRAME: f32 = 0.9999;
/// Below this, a score must stand out from the frame's other peaks to be trusted.
const CLEAR_SCORE: f32 = 0.6;
const STANDS_OUT: f32 = 0.8;
const COST_OF_MISSING: f64 = 14.0;
/// Two choices whose costs are this close cannot be told apart.
const CLOSE_CALL: f64 = 0.7;
/// A track that gets no peak may be hidden in one that would have cost it this much more than its holder.
const SHARED: f64 = 3.5;
/// When the mean cost is above this, the whole picture may have jumped.
const COST_OF_A_JOLT: f64 = 5.0;
/// A look-alike is remembered for this many frames after it was last seen.
const MEMORY: u32 = 50;
/// A lost object is picked up only with this share of its usual score and, among look-alikes, within this many sizes.
const STRONG: f32 = 0.85;
const PICK_UP_REACH: f64 = 1.5;
/// An object's room is this share of the way to the nearest peak that has `ALIKE` of its score.
const ROOM: f64 = 0.6;
const ALIKE: f32 = 0.75;

/// How a tracked object fared in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Tracking {
    /// The object was found.
    Found,
    /// The object was found with a faded score, and the template was cut again from this frame.
    Renewed,
    /// The object was not found. The match holds its last known place, with the best score near there, or 0.
    Lost,
    /// The match may be something else: it is weak, has a close rival, or was picked up far from the last place.
    Doubtful,
}

read_by_name!(Tracking);

#[derive(Clone)]
pub struct Tracks {
    /// The object, and then its look-alikes.
    all: Vec<Track>,
    frame: u32,
    threshold: f32,
    /// The score that the object needs in this frame.
    least: f32,
}

impl Tracks {
    /// `peaks` are all of the object's frame.
    pub fn new(object: Match, peaks: &[Match], threshold: f32) -> Self {
        let mut tracks = Self {
            all: vec![Track::new(true, object, 0)],
            frame: 0,
            threshold,
            least: threshold,
        };
        tracks.note_look_alikes(peaks.iter().filter(|peak| !peaks::are_one(&object, peak)));
        tracks.measure_room(0, peaks, &Grid::of(peaks));
        tracks
    }

    /// Lesser peaks say nothing.
    pub fn lowest_score(&self) -> f32 {
        let plausible = self.all[0].usual.map_or(0.0, |usual| IMPLAUSIBLE * usual);
        plausible.max(STANDS_OUT * self.threshold)
    }

    fn note_look_alikes<'a>(&mut self, peaks: impl Iterator<Item = &'a Match>) {
        let (frame, lowest) = (self.frame, self.lowest_score().max(self.threshold));
        self.all.extend(
            peaks
                .filter(|peak| peak.score >= lowest)
                .map(|peak| Track::new(false, *peak, frame)),
        );
    }

    /// For the tracks from `first` on, which are new.
    fn measure_room(&mut self, first: usize, peaks: &[Match], grid: &Grid) {
        for track in &mut self.all[first..] {
            let last = track.last;
            let near = grid
                .near(place(&last), 2.0 * track.motion.reach(1))
                .map(|peak| &peaks[peak]);
            let alike = near.filter(|peak| peak.score >= ALIKE * last.score && !peaks::are_one(peak, &last));
            track.motion.room = ROOM
                * alike
                    .map(|peak| peak.distance_to(last.centre()))
                    .fold(f64::INFINITY, f64::min);
        }
    }

    /// Whether a match of the next frame lies about where the object is expected.
    pub fn expects(&self, found: &Match) -> bool {
        let (motion, frames) = (self.all[0].motion, self.frame + 1 - self.all[0].last_frame);
        place(found).distance(motion.expected(frames)) <= (WEAK_REACH * motion.spread(frames)).max(found.size() / 6.0)
    }

    /// Takes the next frame's peaks, best first, and gives the object's match in it with how it fared. A peak below
    /// `least` can only be a look-alike, which may be picked up once it scores well.
    pub fn follow(&mut self, peaks: &[Match], least: f32) -> (Match, Tracking) {
        self.least = least.max(self.threshold);
        self.frame += 1;
        let grid = Grid::of(peaks);
        let (offers, chosen) = self.choose(peaks, &grid);
        let mut wanted_at = vec![f64::INFINITY; peaks.len()];
        for ((track, offers), _) in self
            .all
            .iter()
            .zip(&offers)
            .zip(&chosen)
            .filter(|(_, peak)| peak.is_none())
        {
            // One that has only just gone missing, or an object, may be hidden in the same peak.
            if track.last_frame + 1 == self.frame || track.is_object || track.first_frame == 0 {
                for &(peak, cost) in offers {
                    wanted_at[peak] = wanted_at[peak].min(cost);
                }
            }
        }
        let mut status = Tracking::Lost;
        let mut is_taken = vec![false; peaks.len()];
        for (index, track) in self.all.iter_mut().enumerate() {
            let Some((peak, cost)) = chosen[index].zip(cost_of(&offers[index], chosen[index])) else {
                continue;
            };
            is_taken[peak] = true;
            let is_shared = wanted_at[peak] < cost + SHARED;
            let has_rival = offers[index]
                .iter()
                .any(|&(other, other_cost)| other != peak && other_cost < cost + CLOSE_CALL);
            let is_faint = is_faint(track, peaks, peak);
            track.see(peaks[peak], self.frame, is_shared);
            if !is_faint || !track.is_object {
                track.learn_score(peaks[peak].score);
            }
            let is_doubtful = is_shared || has_rival || is_faint || track.doubts > 0;
            track.doubts = track.doubts.saturating_sub(1);
            if track.is_object {
                status = if is_doubtful {
                    Tracking::Doubtful
                } else {
                    Tracking::Found
                };
            }
        }
        let known = self.all.len();
        self.note_look_alikes(
            peaks
                .iter()
                .zip(is_taken)
                .filter(|(_, is_taken)| !is_taken)
                .map(|(peak, _)| peak),
        );
        self.measure_room(known, peaks, &grid);
        if self.pick_up() {
            status = Tracking::Doubtful;
        }
        self.forget();
        let Track { mut last, motion, .. } = self.all[0];
        if status == Tracking::Lost {
            let nearby = grid.near(motion.place, last.size() / 2.0);
            last.score = nearby.map(|peak| peaks[peak].score).fold(0.0, f32::max);
        }
        (last, status)
    }

    fn choose(&mut self, peaks: &[Match], grid: &Grid) -> (Offers, Vec<Option<usize>>) {
        let attempt = |shift: DVec2| {
            let offers: Offers = self
                .all
                .iter()
                .map(|track| self.offers(track, peaks, grid, shift))
                .collect();
            let chosen = assign(&offers, peaks.len(), COST_OF_MISSING);
            (offers, chosen)
        };
        let is_clear = |track: &Track| track.last.score >= CLEAR_SCORE;
        let was_in_view = |track: &Track| is_clear(track) && track.last_frame + 1 == self.frame;
        let total = |(offers, chosen): &(Offers, Vec<Option<usize>>), counts: &dyn Fn(&Track) -> bool| -> f64 {
            let counted = self
                .all
                .iter()
                .zip(offers.iter().zip(chosen))
                .filter(|(track, _)| counts(track));
            counted
                .map(|(_, (offers, peak))| cost_of(offers, *peak).unwrap_or(COST_OF_MISSING))
                .sum()
        };
        let plain = attempt(DVec2::ZERO);
        let trouble = total(&plain, &was_in_view);
        let expected: Vec<_> = self
            .all
            .iter()
            .filter(|track| was_in_view(track))
            .map(|track| track.motion.expected(1))
            .collect();
        // The gain counts the missing too, or the peaks of those that blink back on would pass for a jolt.
        if trouble > COST_OF_A_JOLT * expected.len() as f64
            && let Some(shift) = peaks::common_shift(&expected, peaks)
            && let shifted = attempt(shift)
            && total(&plain, &is_clear) - total(&shifted, &is_clear) > trouble / 2.0
        {
            self.all.iter_mut().for_each(|track| track.motion.place += shift);
            return shifted;
        }
        plain
    }

    fn offers(&self, track: &Track, peaks: &[Match], grid: &Grid, shift: DVec2) -> Vec<(usize, f64)> {
        let frames = self.frame - track.last_frame;
        let (from, to) = (track.motion.place + shift, track.motion.expected(frames) + shift);
        let near = grid.near(from.midpoint(to), from.distance(to) / 2.0 + track.motion.reach(frames));
        let cost = |peak: usize| Some((peak, track.cost(&peaks[peak], self.frame, shift)?));
        let least = if track.is_object { self.least } else { self.threshold };
        near.filter(|&peak| peaks[peak].score >= least)
            .filter_map(cost)
            .collect()
    }

    /// A lost object may be a look-alike that has only appeared since. If it shows up at its old place, it was not.
    /// Returns whether it has changed places with one.
    fn pick_up(&mut self) -> bool {
        let (frame, lost) = (self.frame, &self.all[0]);
        let in_view = || (1..self.all.len()).filter(|&other| self.all[other].last_frame == frame);
        if let Some(former) = in_view().find(|&other| self.all[other].is_former) {
            self.all[former].is_former = false;
            self.exchange(former);
            return true;
        }
        let is_strong = |other: &Track| other.last.score >= STRONG * lost.usual.unwrap_or(lost.last.score);
        let is_new = |other: &Track| other.first_frame > lost.last_frame;
        let is_rival = |other: &Track| is_strong(other) && !is_new(other) && !other.is_former;
        let is_alone = !self.all[1..].iter().any(is_rival);
        let may_be = |&other: &usize| {
            let candidate = &self.all[other];
            let distance = lost
                .motion
                .distance_from_path(candidate.motion.place, frame - lost.last_frame);
            let is_near = distance <= (PICK_UP_REACH * lost.last.size()).min(lost.motion.room);
            is_new(candidate) && is_strong(candidate) && (is_alone || is_near)
        };
        let [other] = in_view().filter(may_be).collect::<Vec<_>>()[..] else {
            return false;
        };
        self.exchange(other);
        self.all[other].is_former = true;
        self.all[0].doubts = if is_alone { 0 } else { 4 };
        true
    }

    /// The object takes the look-alike's place and course, and leaves it its own.
    fn exchange(&mut self, other: usize) {
        self.all.swap(0, other);
        (self.all[0].is_object, self.all[other].is_object) = (true, false);
    }

    /// A peak that was there for one frame was noise.
    fn forget(&mut self) {
        let frame = self.frame;
        self.all.retain(|track| {
            let was_seen_again = track.last_frame > track.first_frame || track.first_frame == 0 || track.is_former;
            track.is_object || frame - track.last_frame <= if was_seen_again { MEMORY } else { 0 }
        });
    }

    /// Gives the object its exact place, which its row repeats once it is lost.
    pub fn refine(&mut self, exact: Match) {
        self.all[0].last = exact;
    }

    /// What the object has just taken is something else, and is followed as a look-alike from now on.
    pub fn disown(&mut self, usual: f32) {
        let disowned = &mut self.all[0];
        let other = Track {
            is_object: false,
            first_frame: 0,
            usual: None,
            ..disowned.clone()
        };
        (disowned.last_frame, disowned.usual) = (self.frame.saturating_sub(1), Some(usual));
        self.all.push(other);
    }

    /// Forgets the earlier scores, which say nothing about another template.
    pub fn forget_scores(&mut self) {
        for track in &mut self.all {
            (track.usual, track.best) = (None, 0.0);
        }
    }
}

fn is_faint(track: &Track, peaks: &[Match], chosen: usize) -> bool {
    let score = peaks[chosen].score;
    let is_unproven = track.usual.is_none() || score < STRONG * track.best;
    let has_equals = peaks
        .get(usize::from(chosen == 0))
        .is_some_and(|other| other.score > STANDS_OUT * score);
    track.is_weak(score) || (score < CLEAR_SCORE && is_unproven && has_equals) || score < IMPLAUSIBLE * track.best
}
