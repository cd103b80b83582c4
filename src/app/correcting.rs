//! Turns clicks and keys into corrections of the picture on show, and says what to review next.

use matchlight_core::objects::{Corrections, Mark, Origin, Point, Verdict};
use matchlight_engine::project::recipe::Kinds;
use matchlight_engine::project::{Change, Edit, Frame};
use matchlight_engine::steps::Picture;

use super::Context;
use super::view_state::Tab;
use crate::Match;

/// A mark this near a match, as a share of its size, is about that match.
const ABOUT: f64 = 0.35;
/// A click further out in a box than this may be meant for a neighbour that was missed.
const HEART: f64 = 0.8;

/// A match or a near miss that the user has yet to judge.
#[derive(Clone, Copy, PartialEq)]
pub struct Doubt {
    pub found: Match,
    pub is_counted: bool,
}

fn nearest_mark(corrections: &Corrections, found: &Match, is_wanted: impl Fn(Verdict) -> bool) -> Option<usize> {
    let marks = corrections.marks.iter().enumerate().filter(|(_, mark)| is_wanted(mark.verdict));
    let near = marks
        .map(|(index, mark)| (index, found.distance_to(mark.at)))
        .filter(|(_, away)| *away <= ABOUT * found.size());
    near.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}

impl Context<'_> {
    /// Of the active match.
    pub fn kinds(&self) -> Kinds {
        self.matching().map(|step| self.recipe.kinds(step)).unwrap_or_default()
    }

    /// The picture that the active match is searching.
    fn searched(&self) -> Option<Picture> {
        let source = self.recipe.source_of(self.counted_step()?)?;
        match self.live.frame() {
            Some(frame) if self.is_scene(&source.name) => Some(frame.picture()),
            _ => Some(Frame::of_step(&source.name, &source.action)?.picture()),
        }
    }

    pub fn can_correct(&self) -> bool {
        self.matching().is_some_and(|step| !step.settings.tracks()) && self.searched().is_some()
    }

    pub fn corrections(&self) -> Corrections {
        let step = self.matching().filter(|step| !step.corrections.is_empty() && !step.settings.tracks());
        step.and_then(|step| Some(step.corrections_in(&self.searched()?))).unwrap_or_default()
    }

    pub fn correction(&self, change: Change) -> Option<Edit> {
        let picture = self.searched().filter(|_| self.can_correct())?;
        Some(Edit::Correct { step: self.counted_step()?.into(), picture, change })
    }

    fn mark(&self, verdict: Verdict, at: Point, kind: usize) -> Mark {
        let kinds = self.kinds();
        let first = kinds.templates_of(kind).next().filter(|_| kinds.names.len() > 1 && verdict.is_for());
        let template = first.and_then(|index| self.matching()?.templates.get(index).cloned());
        Mark { verdict, at: at.map(|at| (at * 100.0).round() / 100.0), template }
    }

    /// To say no to what was added only takes that back.
    pub fn verdict_on(&self, Doubt { found, is_counted }: Doubt, is_one: bool) -> Change {
        let replaced =
            nearest_mark(&self.corrections(), &found, Verdict::is_for).filter(|_| found.origin != Origin::Found);
        let verdict = match (is_counted, is_one) {
            _ if found.is_added() && is_one => Some(Verdict::Add),
            _ if found.is_added() => None,
            (true, true) => Some(Verdict::Keep),
            (true, false) => Some(Verdict::Remove),
            (false, true) => Some(Verdict::Add),
            (false, false) => Some(Verdict::Dismiss),
        };
        Change::Mark { replaced, new: verdict.map(|verdict| self.mark(verdict, found.centre(), found.template)) }
    }

    /// A click takes back a rejection, rejects a match, or else adds one. Anything within `grip` pixels is hit.
    pub fn click_at(&self, at: Point, grip: f64) -> Option<Change> {
        let (listed, corrections) = (self.listed()?, self.corrections());
        let is_hit = |found: &&Match| {
            let [across, down] = found.in_own_axes(at);
            across.hypot(down) <= HEART || found.distance_to(at) <= grip
        };
        let hit = |all: &[Match]| {
            all.iter().filter(is_hit).min_by(|a, b| a.distance_to(at).total_cmp(&b.distance_to(at))).copied()
        };
        let counted = hit(&listed.set.matches);
        let rejected = hit(&listed.set.rejected)
            .filter(|own| counted.is_none_or(|other| own.distance_to(at) < other.distance_to(at)));
        let is_under_pointer =
            |mark: &Mark| mark.verdict == Verdict::Remove && (mark.at[0] - at[0]).hypot(mark.at[1] - at[1]) <= grip;
        let undone = rejected.and_then(|own| nearest_mark(&corrections, &own, |verdict| !verdict.is_for()));
        Some(match (undone.or_else(|| corrections.marks.iter().position(is_under_pointer)), counted) {
            (Some(index), _) => Change::Mark { replaced: Some(index), new: None },
            (None, Some(found)) => self.verdict_on(Doubt { found, is_counted: true }, false),
            (None, None) => {
                let kind = self.view.kind.min(self.kinds().names.len().saturating_sub(1));
                Change::Mark { replaced: None, new: Some(self.mark(Verdict::Add, at, kind)) }
            }
        })
    }

    /// The least certain first. What has just been judged is gone at once, even while the list lags.
    pub fn doubts(&self) -> Vec<Doubt> {
        const MOST_A_SIDE: usize = 24;
        let Some(listed) = self.listed().filter(|_| self.can_correct()) else { return Vec::new() };
        let (set, corrections) = (&listed.set, self.corrections());
        let is_open =
            |found: &&Match| found.origin == Origin::Found && nearest_mark(&corrections, found, |_| true).is_none();
        let above =
            set.matches.iter().rev().filter(is_open).take(MOST_A_SIDE).map(|&found| Doubt { found, is_counted: true });
        let below =
            set.near_misses.iter().filter(is_open).take(MOST_A_SIDE).map(|&found| Doubt { found, is_counted: false });
        let mut doubts: Vec<_> = above.chain(below).collect();
        let cut = set.cut.or(doubts.first().map(|doubt| doubt.found.score)).unwrap_or(0.0);
        doubts.sort_by(|a, b| (a.found.score - cut).abs().total_cmp(&(b.found.score - cut).abs()));
        doubts
    }

    pub fn is_reviewing(&self) -> bool {
        let is_shown = !self.settings().layout.is_dock_folded && !self.view.habits.hides_panels;
        self.view.habits.tab == Tab::Review && is_shown && self.can_correct()
    }

    pub fn chosen_doubt(&self) -> Option<Doubt> {
        Some(Doubt { found: *self.listed()?.set.matches.get(self.view.chosen?)?, is_counted: true })
    }

    /// What yes and no are about: the chosen match, or else the one in review.
    pub fn in_question(&self) -> Option<Doubt> {
        let in_review = || self.is_reviewing().then(|| self.doubts().get(self.view.in_review).copied())?;
        self.chosen_doubt().or_else(in_review)
    }
}
