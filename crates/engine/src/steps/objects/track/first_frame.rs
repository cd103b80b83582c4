//! Tells an object that has faded from the background that it has faded into.

use matchlight_core::objects::tracks::OWN_FRAME;
use matchlight_core::{Image, Match, Method, Result, Tracking};
use matchlight_ops::reference;

use super::tracker::window_of;

/// Below these shares of its best score, a match that is so much more like the first frame there is doubtful, or lost.
const VERDICTS: [(f32, f32, Tracking); 2] = [(0.85, 0.1, Tracking::Lost), (0.92, 0.05, Tracking::Doubtful)];
const OWN_SHARE: f32 = 0.1;

#[derive(Clone)]
pub struct FirstFrame {
    pixels: Image,
    /// Where the object was in that frame, and its best score since.
    start: Match,
    pub best_score: f32,
}

impl FirstFrame {
    pub fn new(pixels: Image, start: Match) -> Self {
        Self {
            pixels,
            start,
            best_score: 0.0,
        }
    }

    /// Whether the object has faded, at a place that it did not hide in the first frame.
    pub fn may_hide(&mut self, found: &Match, likeness: f32) -> bool {
        if likeness < OWN_FRAME || self.best_score > 0.0 {
            self.best_score = self.best_score.max(likeness);
        }
        likeness < VERDICTS[1].0 * self.best_score && found.distance_to(self.start.centre()) > found.size() / 2.0
    }

    /// `window` is what the match covers now.
    pub fn verdict(&self, found: &Match, window: &Image, likeness: f32) -> Result<Option<Tracking>> {
        let (place, home, first) = (window_of(found), window_of(&self.start), self.pixels.layout());
        let is_comparable = [place, home]
            .iter()
            .all(|rect| rect.intersection(first.bounds()) == Some(*rect))
            && place.size() == home.size()
            && window.channels() == first.channels;
        if !is_comparable {
            return Ok(None);
        }
        let (before, at_home) = (self.pixels.crop(place)?, self.pixels.crop(home)?);
        let correlation = |a, b| reference::window(a, [0, 0], b, None, Method::CcoeffNormed).score as f32;
        // On a strong background the object is the lesser part of its window, but it still adds its own look.
        if correlation(window, &at_home) > correlation(&before, &at_home) + OWN_SHARE {
            return Ok(None);
        }
        let sameness = correlation(window, &before);
        let holds =
            |&&(share, margin, _): &&(f32, f32, _)| likeness < share * self.best_score && sameness > likeness + margin;
        Ok(VERDICTS.iter().find(holds).map(|&(.., status)| status))
    }
}
