//! One object: how it moves and scores, and so what a peak would cost it.

use glam::DVec2;

use super::OWN_FRAME;
use super::motion::Motion;
use crate::Match;

/// Shares of its usual score: below the first a peak is doubtful, and below the second it is something else.
const WEAK: f32 = 0.7;
pub const IMPLAUSIBLE: f32 = 0.55;
/// A weak peak counts only within this many spreads of the expected place.
pub const WEAK_REACH: f64 = 3.0;
/// Costs are like negative log-likelihoods. A score that differs by this much from the usual costs 1.
const SCORE_SPREAD: f32 = 0.05;
/// The cost for having been missed, so that an object in view keeps its own peak.
const COST_OF_RETURNING: f64 = 3.0;
const COST_OF_STOPPING: f64 = 2.0;
const SCORE_GAIN: f32 = 0.3;

#[derive(Clone)]
pub struct Track {
    /// Any other is a look-alike, which is followed only so that it is not mistaken for the object.
    pub is_object: bool,
    pub last: Match,
    pub motion: Motion,
    pub usual: Option<f32>,
    /// The highest usual score that it has had.
    pub best: f32,
    pub first_frame: u32,
    pub last_frame: u32,
    /// The number of further frames for which the track is doubtful.
    pub doubts: u32,
    /// It holds the object's old place, since that was picked up elsewhere.
    pub is_former: bool,
}

pub fn place(found: &Match) -> DVec2 {
    found.centre().into()
}

impl Track {
    pub fn new(is_object: bool, found: Match, frame: u32) -> Self {
        let usual = Some(found.score).filter(|&score| score < OWN_FRAME || !is_object);
        Self {
            is_object,
            last: found,
            motion: Motion::at(place(&found), found.size()),
            usual,
            best: usual.unwrap_or(0.0),
            first_frame: frame,
            last_frame: frame,
            doubts: 0,
            is_former: false,
        }
    }

    pub fn is_weak(&self, score: f32) -> bool {
        self.usual.is_some_and(|usual| score < WEAK * usual)
    }

    /// The cost of assigning `peak` to this track, or `None` if it cannot be. `shift` is how far the whole picture has
    /// jumped.
    pub fn cost(&self, peak: &Match, frame: u32, shift: DVec2) -> Option<f64> {
        let (frames, at) = (frame - self.last_frame, place(peak) - shift);
        let (expected, spread) = (at.distance(self.motion.expected(frames)), self.motion.spread(frames));
        let from_path = if frames > 1 {
            self.motion.distance_from_path(at, frames)
        } else {
            expected
        };
        let reach = if self.is_weak(peak.score) {
            WEAK_REACH * self.motion.spread(1)
        } else {
            self.motion.reach(frames)
        };
        if from_path > reach || self.usual.is_some_and(|usual| peak.score < IMPLAUSIBLE * usual) {
            return None;
        }
        // Heavy tails, since objects do swerve.
        let of_distance = |distance: f64| 1.5 * (distance / spread).powi(2).ln_1p();
        let of_place = of_distance(expected).min(of_distance(from_path) + COST_OF_STOPPING);
        let of_score = match self.usual {
            Some(usual) => (usual - peak.score).max((peak.score - usual) / 2.0) / SCORE_SPREAD,
            None => (1.0 - peak.score) / (2.0 * SCORE_SPREAD),
        };
        // A newcomer could be anywhere, and must not outbid a track whose place is well known.
        let is_newcomer = self.first_frame > 0 && self.first_frame == self.last_frame;
        let of_place = of_place + if is_newcomer { 2.0 * spread.ln() } else { 0.0 };
        Some(of_place + f64::from(of_score) + if frames > 1 { COST_OF_RETURNING } else { 0.0 })
    }

    /// A peak that it shares with another object lies between the two, and must not change its course.
    pub fn see(&mut self, peak: Match, frame: u32, is_shared: bool) {
        let frames = frame - self.last_frame;
        if is_shared {
            self.motion.place = self.motion.expected(frames).midpoint(place(&peak));
        } else {
            self.motion.see(place(&peak), frames);
        }
        self.last = peak;
        self.last_frame = frame;
    }

    pub fn learn_score(&mut self, score: f32) {
        if score < OWN_FRAME || self.usual.is_some() {
            let usual = self.usual.map_or(score, |usual| usual + SCORE_GAIN * (score - usual));
            (self.usual, self.best) = (Some(usual), self.best.max(usual));
        }
    }
}
