//! Follows one object from frame to frame: where to look, and what a look comes to.

use strum::{Display, IntoStaticStr, VariantArray};

use super::{Match, Threshold};
use crate::Rect;
use crate::choice::read_by_name;

/// Below this score the object is lost, unless a threshold is given.
const LOST_BELOW: f32 = 0.4;
/// The template is renewed below this share of the best score that it has had. Each renewal adds its own error.
const FADED: f32 = 0.8;
/// Only the frame that a template was cut from scores this well, which says nothing about the others.
const OWN_FRAME: f32 = 0.9999;
const LEAST_REACH: u32 = 32;

/// How a tracked object fared in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Tracking {
    /// It was found.
    Found,
    /// It was found with a faded score, and the template was cut again from this frame.
    Renewed,
    /// It was not found. The match holds its last known place, with this frame's best score.
    Lost,
}

read_by_name!(Tracking);

/// One search of one frame.
#[derive(Clone, Copy)]
pub struct Look {
    pub best: Option<Match>,
    /// All that may be searched.
    pub bounds: Rect,
    /// A cut from this frame would serve as the template.
    pub can_renew: bool,
}

pub struct Track {
    cut: f32,
    last: Option<Match>,
    near: Option<Rect>,
    /// How far the object's centre lies from that of the template in use.
    offset: [f64; 2],
    best_score: f32,
}

impl Track {
    pub fn new(threshold: Threshold) -> Self {
        let cut = if let Threshold::Score(cut) = threshold { cut } else { LOST_BELOW };
        Self { cut, last: None, near: None, offset: [0.0; 2], best_score: 0.0 }
    }

    /// Where to look next. Without it, everywhere.
    pub fn near(&self) -> Option<Rect> {
        self.near
    }

    /// What the look came to, or `None` if the whole frame should be searched first.
    ///
    /// After [`Tracking::Renewed`], the match's box must be used as the template.
    pub fn observe(&mut self, Look { best, bounds, can_renew }: Look) -> Option<(Tracking, Option<Match>)> {
        // Far from the last place, a look-alike is likelier than a faded object.
        let cut = if self.near.is_some() { self.cut } else { self.cut.max(FADED * self.best_score) };
        let Some(mut found) = best.filter(|best| best.score >= cut) else {
            if self.near.take().is_some() {
                return None;
            }
            let score = best.map_or(0.0, |best| best.score);
            self.near = self.last.and_then(|last| around(&last, bounds));
            return Some((Tracking::Lost, self.last.map(|last| Match { score, ..last }).or(best)));
        };
        found.center_x += self.offset[0];
        found.center_y += self.offset[1];
        self.last = Some(found);
        self.near = around(&found, bounds);
        if found.score < OWN_FRAME {
            self.best_score = self.best_score.max(found.score);
        }
        if found.score >= FADED * self.best_score || !can_renew {
            return Some((Tracking::Found, Some(found)));
        }
        let middle = |start: i32, side: u32| f64::from(start) + f64::from(side - 1) / 2.0;
        self.offset = [found.center_x - middle(found.x, found.width), found.center_y - middle(found.y, found.height)];
        self.best_score = 0.0;
        Some((Tracking::Renewed, Some(found)))
    }
}

fn around(place: &Match, bounds: Rect) -> Option<Rect> {
    let reach = (place.width.max(place.height) / 2).max(LEAST_REACH);
    let [x, y] = [place.x, place.y].map(|start| (start - reach as i32).max(0) as u32);
    Rect::new(x, y, place.width + 2 * reach, place.height + 2 * reach).intersection(bounds)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn see(track: &mut Track, x: u32, score: f32) -> Option<(Tracking, i32)> {
        let look =
            Look { best: Some(Match::square(x, 100, 10, score)), bounds: Rect::new(0, 0, 500, 500), can_renew: true };
        track.observe(look).map(|(status, found)| (status, found.unwrap().x))
    }

    #[test]
    fn a_track_looks_nearby_then_everywhere_and_distrusts_a_distant_look_alike() {
        let mut track = Track::new(Threshold::Default);
        assert_eq!(see(&mut track, 100, 0.95), Some((Tracking::Found, 100)));
        assert_eq!(track.near(), Some(Rect::new(68, 68, 74, 74)));
        assert_eq!((see(&mut track, 110, 0.3), track.near()), (None, None));
        assert_eq!(see(&mut track, 400, 0.7), Some((Tracking::Lost, 100)));
        assert_eq!(see(&mut track, 105, 0.7), Some((Tracking::Renewed, 105)));
        assert_eq!(see(&mut track, 107, 0.7), Some((Tracking::Found, 107)));
    }
}
