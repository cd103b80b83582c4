//! The review of the picture on show, and the object that the keys for yes and no are about.

use matchlight_core::objects::{Corrections, Point};
use matchlight_engine::project::recipe::Kinds;
use matchlight_engine::{Click, Doubt, Review};

use super::Context;
use super::view_state::Tab;

impl<'a> Context<'a> {
    /// The kinds of the match in hand.
    pub fn kinds(&self) -> Kinds {
        self.matching().map(|step| self.recipe.kinds(step)).unwrap_or_default()
    }

    /// The match in hand on the picture on show, if that can be corrected.
    pub fn review(&self) -> Option<Review<'a>> {
        Review::new(self.recipe, self.counted_step()?, self.live.frame())
    }

    pub fn can_correct(&self) -> bool {
        self.review().is_some()
    }

    pub fn is_done_here(&self) -> bool {
        self.review().is_some_and(|review| review.is_done())
    }

    /// What a click at this place in the picture would do. It hits anything within `grip` pixels.
    pub fn click_at(&self, at: Point, grip: f64, removes: bool) -> Option<Click> {
        let (review, listed) = self.review().zip(self.listed())?;
        Some(if removes {
            review.remove_at(&listed.set, at, grip)
        } else {
            review.add_at(&listed.set, at, grip, self.view.kind)
        })
    }

    /// Whether a new box is one more example. It replaces a lone one only while no other work would be lost.
    pub fn keeps_examples(&self) -> bool {
        self.matching()
            .is_some_and(|step| step.templates.len() > 1 || step.goes_by_own_examples() || !step.corrections.is_empty())
    }

    pub fn corrections(&self) -> Corrections {
        self.review().map(|review| review.corrections()).unwrap_or_default()
    }

    pub fn doubts(&self) -> Vec<Doubt> {
        self.review()
            .filter(|review| !review.is_done())
            .zip(self.listed())
            .map(|(review, listed)| review.doubts(&listed.set))
            .unwrap_or_default()
    }

    pub fn is_reviewing(&self) -> bool {
        let is_shown = !self.settings().layout.is_dock_folded && !self.view.preferences.hides_panels;
        self.view.preferences.tab == Tab::Review && is_shown && self.can_correct()
    }

    pub fn chosen_doubt(&self) -> Option<Doubt> {
        Some(Doubt {
            found: *self.listed()?.set.matches.get(self.view.chosen?)?,
            is_counted: true,
        })
    }

    /// What yes and no are about: the chosen match, or else the one in review.
    pub fn in_question(&self) -> Option<Doubt> {
        match self.chosen_doubt() {
            None if self.is_reviewing() => self.doubts().get(self.view.in_review).copied(),
            chosen => chosen,
        }
    }
}
