//! Judges a match by the scores of the frames in which the object was surely found.
//!
//! An object that changes does so by degrees. A sudden fall means that it is hidden, or that this is something else.

use super::{OWN_FRAME, Tracking};
use crate::Match;

/// So far below the usual score, a match is doubtful, and so far below it one that is lost or turned is not the object.
const SUDDEN: f32 = 0.18;
const UNLIKE: f32 = 0.25;
/// Scores that differ by less than this are alike.
const ALIKE: f32 = 0.05;
const GAIN: f32 = 0.4;
/// Below this share of its best score, the object may have turned.
const FALLEN: f32 = 0.85;
/// A turned object scores at most this much less than is usual, or than this guess if it turns from the start.
const TURNING_COSTS: f32 = 0.12;
const FIRST_GUESS: f32 = 0.87;
/// A search for the turned object is given up after so many frames in a row without it.
const TRIES: u32 = 4;
/// An object that has been found turned in so many frames is looked for even once it is lost.
const SURELY_TURNS: u32 = 3;

#[derive(Clone, Default)]
pub struct Trust {
    usual: Option<f32>,
    best: Option<f32>,
    /// How the object fared in the last frame.
    last: Option<Tracking>,
    /// It has been lost, and has not scored as well as before since.
    is_recovering: bool,
    /// The frames in which it has been turned since it was last upright, and the fruitless searches since then.
    turned: u32,
    tries: u32,
}

impl Trust {
    /// Whether it was turned when it was last surely found.
    pub fn is_turned(&self) -> bool {
        self.turned > 0
    }

    /// Whether a search for the turned object is due. Once it is out of sight, that would find something else.
    pub fn suspects_a_turn(&mut self, status: Tracking, score: f32) -> bool {
        let has_fallen = status == Tracking::Lost || score < FALLEN * self.best.unwrap_or(1.0);
        self.tries = if has_fallen { self.tries + 1 } else { 0 };
        let is_in_sight = matches!(self.last, Some(Tracking::Found | Tracking::Renewed)) || self.turned >= SURELY_TURNS;
        (has_fallen || self.is_turned()) && is_in_sight && self.tries <= TRIES
    }

    /// The score that a turned match needs. A search over all angles gives chance many tries.
    pub fn least_when_turned(&self) -> f32 {
        let level = if self.is_turned() { self.usual } else { self.best };
        level.unwrap_or(FIRST_GUESS) - TURNING_COSTS
    }

    /// The score that the object needs in the next frame.
    pub fn least_score(&self) -> f32 {
        let usual = self.usual.filter(|_| self.is_recovering || self.is_turned());
        usual.map_or(0.0, |usual| usual - UNLIKE)
    }

    fn is_as_before(&self, score: f32) -> bool {
        self.best.is_none_or(|best| score > best - ALIKE)
    }

    /// What a match's status becomes, in a frame whose best peak has the `highest` score.
    pub fn judge(&self, status: Tracking, score: f32, highest: f32) -> Tracking {
        let has_fallen = self.usual.is_some_and(|usual| score < usual - SUDDEN);
        let is_outdone = self.is_recovering && !self.is_as_before(score) && highest > score + ALIKE;
        if status == Tracking::Found && (has_fallen || is_outdone) {
            Tracking::Doubtful
        } else {
            status
        }
    }

    /// Takes in how the frame was judged in the end.
    pub fn learn(&mut self, status: Tracking, found: &Match, is_turned: bool) {
        let is_first = self.last.replace(status).is_none();
        match status {
            Tracking::Lost => self.is_recovering = true,
            Tracking::Doubtful => {}
            _ if found.score >= OWN_FRAME && is_first => {}
            _ => {
                self.is_recovering &= !self.is_as_before(found.score);
                let usual = self
                    .usual
                    .map_or(found.score, |usual| usual + GAIN * (found.score - usual));
                (self.usual, self.best) = (Some(usual), Some(self.best.unwrap_or(0.0).max(usual)));
                (self.turned, self.tries) = if is_turned {
                    (self.turned + 1, 0)
                } else {
                    (0, self.tries)
                };
            }
        }
    }
}
