//! When the template of a changing object is cut afresh.
//!
//! Each new cut adds its own error, and one that is mostly background would be found for ever. So a threshold is made
//! only when the score has faded, and whatever it finds must still resemble the first template.

use super::{OWN_FRAME, Tracking};

/// The template is renewed below this share of the best score that it has had.
const FADED: f32 = 0.8;
const LEAST_SCORE: f32 = 0.55;
/// Correlations with the first template: to be cut, to be trusted, and to be the object at all.
const LIKE_ENOUGH: [f32; 3] = [0.5, 0.35, 0.2];

#[derive(Clone, Default)]
pub struct Renewal {
    best_score: f32,
}

impl Renewal {
    /// What a match's status becomes, given its score and its `likeness` to the first template.
    pub fn judge(&mut self, status: Tracking, score: f32, likeness: f32) -> Tracking {
        if status == Tracking::Found && score < OWN_FRAME {
            self.best_score = self.best_score.max(score);
        }
        let has_faded = (LEAST_SCORE..FADED * self.best_score).contains(&score);
        let judged = match status {
            _ if likeness < LIKE_ENOUGH[2].min(score) => Tracking::Lost,
            _ if likeness < LIKE_ENOUGH[1].min(score) => Tracking::Doubtful,
            Tracking::Found if has_faded && likeness >= LIKE_ENOUGH[0] => Tracking::Renewed,
            other => other,
        };
        if matches!(judged, Tracking::Renewed | Tracking::Lost) {
            self.best_score = 0.0;
        }
        judged
    }
}
