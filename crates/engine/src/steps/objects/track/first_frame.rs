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
    first_frame: Image,
    /// Where each object was in that frame, and its best score since.
    objects: Vec<(Match, f32)>,
}

impl FirstFrame {
    pub fn new(first_frame: Image, objects: &[Match]) -> Self {
        Self {
            first_frame,
            objects: objects.iter().map(|found| (*found, 0.0)).collect(),
        }
    }

    pub fn best_score(&self, object: usize) -> f32 {
        self.objects[object].1
    }

    /// Whether the object has faded, at a place that it did not hide in the first frame.
    pub fn may_hide(&mut self, object: usize, found: &Match, likeness: f32) -> bool {
        let (start, best) = &mut self.objects[object];
        if likeness < OWN_FRAME || *best > 0.0 {
            *best = best.max(likeness);
        }
        likeness < VERDICTS[1].0 * *best && found.distance_to(start.centre()) > found.size() / 2.0
    }

    /// `window` is what the match covers now.
    pub fn verdict(&self, object: usize, found: &Match, window: &Image, likeness: f32) -> Result<Option<Tracking>> {
        let (place, home, first) = (
            window_of(found),
            window_of(&self.objects[object].0),
            self.first_frame.layout(),
        );
        let is_comparable = [place, home]
            .iter()
            .all(|rect| rect.intersection(first.bounds()) == Some(*rect))
            && place.size() == home.size()
            && window.channels() == first.channels;
        if !is_comparable {
            return Ok(None);
        }
        let (before, at_home) = (self.first_frame.crop(place)?, self.first_frame.crop(home)?);
        let correlation = |a, b| reference::window(a, [0, 0], b, None, Method::CcoeffNormed).score as f32;
        // On a strong background the object is the lesser part of its window, but it still adds its own look.
        if correlation(window, &at_home) > correlation(&before, &at_home) + OWN_SHARE {
            return Ok(None);
        }
        let sameness = correlation(window, &before);
        let holds = |&&(share, margin, _): &&(f32, f32, _)| {
            likeness < share * self.best_score(object) && sameness > likeness + margin
        };
        Ok(VERDICTS.iter().find(holds).map(|&(.., status)| status))
    }
}
