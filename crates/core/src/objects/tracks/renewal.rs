//! When the template of a changing object is cut afresh.
//!
//! Each new cut adds its own error, and one that is mostly background would be found for ever. So a cut is made
//! only when the score has faded, and whatever it finds must still resemble the first template.

use super::{OWN_FRAME, Tracking};

/// The template is renewed below this share of the best score that it has had.
const FADED: f32 = 0.8;
/// It must have been so in this many frames in a row, or one damaged frame would become the template.
const FADED_FRAMES: u32 = 3;
const LEAST_SCORE: f32 = 0.55;
/// Correlations with the first template: to be cut, to be trusted, and to be the object at all.
const LIKE_ENOUGH: [f32; 3] = [0.5, 0.35, 0.2];

#[derive(Clone, Default)]
pub struct Renewal {
    best_score: f32,
    faded_frames: u32,
}

impl Renewal {
    /// What a match's status becomes, given its score and its `likeness` to the first template.
    pub fn judge(&mut self, status: Tracking, score: f32, likeness: f32) -> Tracking {
        if status == Tracking::Found && score < OWN_FRAME {
            self.best_score = self.best_score.max(score);
        }
        let has_faded = (LEAST_SCORE..FADED * self.best_score).contains(&score);
        self.faded_frames = if has_faded { self.faded_frames + 1 } else { 0 };
        let judged = match status {
            _ if likeness < LIKE_ENOUGH[2].min(score) => Tracking::Lost,
            _ if likeness < LIKE_ENOUGH[1].min(score) => Tracking::Doubtful,
            Tracking::Found if self.faded_frames >= FADED_FRAMES && likeness >= LIKE_ENOUGH[0] => Tracking::Renewed,
            other => other,
        };
        if matches!(judged, Tracking::Renewed | Tracking::Lost) {
            *self = Self::default();
        }
        judged
    }
}
