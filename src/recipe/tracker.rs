//! Follows one object from frame to frame.

use super::{Action, Engine, MatchStep, Recipe};
use crate::named::named_enum;
use crate::{Error, Image, Match, Method, Rect, Result, Threshold};

/// Below this score the object is lost, unless a threshold is given.
const LOST_BELOW: f32 = 0.4;
/// The template is renewed below this share of the best score that it has had. Each renewal adds its own error.
const FADED: f32 = 0.8;
/// Only the frame that a template was cut from scores this well, which says nothing about the others.
const OWN_FRAME: f32 = 0.9999;
const LEAST_REACH: u32 = 32;

named_enum! {
    /// How a tracked object fared in a frame.
    pub enum Tracking {
        /// It was found.
        Found = "found",
        /// It was found with a faded score, and the template was cut again from this frame.
        Renewed = "renewed",
        /// It was not found. The match holds its last known place, with this frame's best score.
        Lost = "lost",
    }
}

pub struct Tracker {
    name: String,
    step: MatchStep,
    last: Option<Match>,
    /// Where to look next. Without it, everywhere.
    near: Option<Rect>,
    /// The latest template, and how far the object's centre lies from that template's.
    renewed: Option<(Image, [f64; 2])>,
    best_score: f32,
}

impl Tracker {
    /// `None` if the recipe does not track.
    pub fn for_recipe(recipe: &Recipe) -> Result<Option<Self>> {
        let found = recipe.last_match().and_then(|name| Some((name, recipe.matching(name)?)));
        let Some((name, step)) = found.filter(|(_, step)| step.settings.track) else { return Ok(None) };
        if step.templates.len() != 1 || step.settings.method != Method::CcoeffNormed {
            return Err(Error::input("tracking follows one template by ccoeff-normed. Give one, and use that method."));
        }
        Ok(Some(Self { name: name.into(), step: step.clone(), last: None, near: None, renewed: None, best_score: 0.0 }))
    }

    /// The recipe for the next look.
    pub fn adjust(&self, recipe: &Recipe) -> Recipe {
        let (mut recipe, mut step) = (recipe.clone(), self.step.clone());
        step.settings.threshold = Threshold::Best;
        step.settings.region = self.near.or(step.settings.region);
        if let Some((pixels, _)) = &self.renewed {
            step.templates = vec![recipe.insert(0, "renewed", Action::Embedded { pixels: pixels.clone() })];
            step.clean_template = false;
        }
        if let Some(own) = recipe.matching_mut(&self.name) {
            *own = step;
        }
        recipe
    }

    /// What the look came to, or `None` if the whole frame should be searched first.
    pub fn observe(&mut self, engine: &Engine, best: Option<&Match>) -> Result<Option<(Tracking, Option<Match>)>> {
        let mut cut = if let Threshold::Score(cut) = self.step.settings.threshold { cut } else { LOST_BELOW };
        if self.near.is_none() {
            // Far from the last place, a look-alike is likelier than a faded object.
            cut = cut.max(FADED * self.best_score);
        }
        let Some(mut found) = best.copied().filter(|best| best.score >= cut) else {
            if self.near.take().is_some() {
                return Ok(None);
            }
            let score = best.map_or(0.0, |best| best.score);
            let place = self.last.map(|last| Match { score, ..last }).or(best.copied());
            self.near = self.last.map(|last| self.around(engine, &last)).transpose()?.flatten();
            return Ok(Some((Tracking::Lost, place)));
        };
        let [right, down] = self.renewed.as_ref().map_or([0.0; 2], |(_, offset)| *offset);
        (found.center_x, found.center_y) = (found.center_x + right, found.center_y + down);
        (self.last, self.near) = (Some(found), self.around(engine, &found)?);
        if found.score < OWN_FRAME {
            self.best_score = self.best_score.max(found.score);
        }
        // A new cut would lose the pose, or the transparent parts.
        let can_renew = !self.step.settings.has_poses() && !self.has_alpha_mask(engine)?;
        if found.score >= FADED * self.best_score || !can_renew {
            return Ok(Some((Tracking::Found, Some(found))));
        }
        let rect = Rect::new(found.x as u32, found.y as u32, found.width, found.height);
        let middle = |start: u32, side: u32| f64::from(start) + f64::from(side - 1) / 2.0;
        let offset = [found.center_x - middle(rect.x, rect.width), found.center_y - middle(rect.y, rect.height)];
        (self.renewed, self.best_score) = (Some((engine.download_part(&self.step.input, rect)?, offset)), 0.0);
        Ok(Some((Tracking::Renewed, Some(found))))
    }

    fn has_alpha_mask(&self, engine: &Engine) -> Result<bool> {
        let has_alpha = |step: &str| engine.output(step).map(|output| output.image.layout().has_alpha());
        Ok(has_alpha(&self.step.templates[0])? && !has_alpha(&self.step.input)?)
    }

    fn around(&self, engine: &Engine, place: &Match) -> Result<Option<Rect>> {
        let whole = self.step.settings.region.unwrap_or(engine.output(&self.step.input)?.image.layout().bounds());
        let reach = (place.width.max(place.height) / 2).max(LEAST_REACH);
        let [x, y] = [place.x, place.y].map(|start| (start - reach as i32).max(0) as u32);
        Ok(Rect::new(x, y, place.width + 2 * reach, place.height + 2 * reach).intersection(whole))
    }
}
