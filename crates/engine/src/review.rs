//! What a click or a key means for one picture's corrections, and which objects to review next.

use matchlight_core::objects::{Corrections, Frozen, Mark, Objects, Origin, Point, Verdict, Zone};
use matchlight_core::{Match, Rect};

use crate::project::recipe::Recipe;
use crate::project::{Change, Done, Edit, Frame};
use crate::steps::{MatchStep, Picture};

/// A mark this near a match, as a share of its size, is about that match.
const MARK_REACH: f64 = 0.35;
/// How far out in a box a click still means its object. Beyond the first, a click that adds means a missed neighbour.
const ADDING_REACH: f64 = 0.5;
const REMOVING_REACH: f64 = 1.0;
/// The most objects on each side of the threshold that are offered for review.
const MOST_A_SIDE: usize = 24;

/// A match or a near miss that the user has yet to judge.
#[derive(Clone, Copy, PartialEq)]
pub struct Doubt {
    pub found: Match,
    pub is_counted: bool,
}

/// What a click does.
pub enum Click {
    Adds(Change),
    /// It takes back a rejection.
    Restores(Change),
    Removes(Match, Change),
    /// It would add what is counted already.
    IsCounted(Match),
    /// It would remove something, and there is nothing.
    Misses,
}

impl Click {
    pub fn change(self) -> Option<Change> {
        match self {
            Self::Adds(change) | Self::Restores(change) | Self::Removes(_, change) => Some(change),
            Self::IsCounted(_) | Self::Misses => None,
        }
    }
}

/// A match step on one picture, which the user can correct.
pub struct Review<'a> {
    recipe: &'a Recipe,
    name: &'a str,
    step: &'a MatchStep,
    picture: Picture,
}

impl<'a> Review<'a> {
    /// `frame` is on show in the scene's place. Returns `None` if the step cannot be corrected.
    pub fn new(recipe: &'a Recipe, name: &'a str, frame: Option<&Frame>) -> Option<Self> {
        let step = recipe.matching(name).filter(|step| !step.settings.track)?;
        let source = recipe.source_of(name)?;
        let picture = match frame {
            Some(frame) if recipe.scene.as_ref() == Some(&source.name) => frame.picture(),
            _ => {
                let picture = source.action.picture()?;
                Picture {
                    source: picture.source_named(&source.name),
                    page: picture.page,
                }
            }
        };
        Some(Self {
            recipe,
            name,
            step,
            picture,
        })
    }

    pub fn corrections(&self) -> Corrections {
        self.step.corrections_in(&self.picture)
    }

    pub fn is_done(&self) -> bool {
        self.step.is_done(&self.picture)
    }

    pub fn own_zones(&self) -> &'a [Zone] {
        self.step.own_zones(&self.picture)
    }

    /// The change that keeps these objects as they are, whatever is done to the search or to other pictures.
    pub fn freeze(&self, objects: &Objects) -> Change {
        let kinds = self.recipe.kinds(self.step);
        let first = |kind: usize| Some(self.step.templates[kinds.templates_of(kind).next()?].clone());
        Change::Done(Some(Done {
            kinds: (0..kinds.names.len()).filter_map(first).collect(),
            objects: Frozen::of(objects),
        }))
    }

    /// The change that lets these objects keep their numbers.
    pub fn keep_numbers(&self, objects: &Objects) -> Change {
        let mut numbers = self
            .step
            .entry_of(&self.picture)
            .map(|own| own.numbers.clone())
            .unwrap_or_default();
        numbers.note(objects);
        Change::Numbers(numbers)
    }

    /// The edit that makes a change to this picture's corrections.
    pub fn edit(&self, change: Change) -> Edit {
        Edit::Correct {
            step: self.name.into(),
            picture: self.picture.clone(),
            change,
        }
    }

    /// The user's yes or no to an object. To say no to what was added only takes that back.
    pub fn verdict_on(&self, Doubt { found, is_counted }: Doubt, is_one: bool) -> Change {
        let replaced = match found.origin {
            Origin::Found => None,
            Origin::Added | Origin::Confirmed => nearest_mark(&self.corrections(), &found, Verdict::is_for),
        };
        let verdict = match (is_counted, is_one) {
            _ if found.is_added() && is_one => Some(Verdict::Add),
            _ if found.is_added() => None,
            (true, true) => Some(Verdict::Keep),
            (true, false) => Some(Verdict::Remove),
            (false, true) => Some(Verdict::Add),
            (false, false) => Some(Verdict::Dismiss),
        };
        Change::Mark {
            replaced,
            new: verdict.map(|verdict| self.mark(verdict, found.centre(), found.template)),
        }
    }

    /// The nearest of the rows that a click hits. It hits anything within `grip` pixels, and `reach` into a box.
    fn hit(objects: &Objects, rows: &[Match], at: Point, grip: f64, reach: f64) -> Option<Match> {
        let is_hit = |found: &&Match| {
            let [across, down] = found.in_own_axes(at);
            let is_inside = objects.measurements.outline(found).map(|outline| outline.contains(at));
            is_inside.unwrap_or(across.hypot(down) <= reach) || found.distance_to(at) <= grip
        };
        rows.iter()
            .filter(is_hit)
            .min_by(|a, b| a.distance_to(at).total_cmp(&b.distance_to(at)))
            .copied()
    }

    /// A click that adds takes back a rejection, or adds one of `kind`. It never takes anything off the list.
    pub fn add_at(&self, objects: &Objects, at: Point, grip: f64, kind: usize) -> Click {
        let corrections = self.corrections();
        let rejected = Self::hit(objects, &objects.rejected, at, grip, ADDING_REACH);
        let is_under_pointer =
            |mark: &Mark| mark.verdict == Verdict::Remove && (mark.at[0] - at[0]).hypot(mark.at[1] - at[1]) <= grip;
        let undone = rejected.and_then(|rejected| nearest_mark(&corrections, &rejected, |verdict| !verdict.is_for()));
        if let Some(index) = undone.or_else(|| corrections.marks.iter().position(is_under_pointer)) {
            return Click::Restores(Change::Mark {
                replaced: Some(index),
                new: None,
            });
        }
        let is_one_kind = self.recipe.kinds(self.step).names.len() == 1;
        match Self::hit(objects, &objects.matches, at, 0.0, ADDING_REACH) {
            Some(counted) if is_one_kind || counted.template == kind => Click::IsCounted(counted),
            _ => Click::Adds(Change::Mark {
                replaced: None,
                new: Some(self.mark(Verdict::Add, at, kind)),
            }),
        }
    }

    /// A click that removes rejects the nearest match, or takes back one that was added.
    pub fn remove_at(&self, objects: &Objects, at: Point, grip: f64) -> Click {
        Self::hit(objects, &objects.matches, at, grip, REMOVING_REACH).map_or(Click::Misses, |found| {
            Click::Removes(
                found,
                self.verdict_on(
                    Doubt {
                        found,
                        is_counted: true,
                    },
                    false,
                ),
            )
        })
    }

    /// A box that is drawn round one object of `kind`, in place of whatever was found there.
    pub fn redraw(&self, rect: Rect, kind: usize) -> Change {
        let drawn = Mark::redrawing(rect);
        Change::Mark {
            replaced: None,
            new: Some(Mark {
                size: drawn.size,
                ..self.mark(Verdict::Add, drawn.at, kind)
            }),
        }
    }

    /// The objects to review, the least certain first. One that has just been judged is gone even while the list lags.
    pub fn doubts(&self, objects: &Objects) -> Vec<Doubt> {
        let corrections = self.corrections();
        let is_open =
            |found: &&Match| found.origin == Origin::Found && nearest_mark(&corrections, found, |_| true).is_none();
        let above = objects.matches.iter().rev().filter(is_open).take(MOST_A_SIDE);
        let below = objects.near_misses.iter().filter(is_open).take(MOST_A_SIDE);
        let mut doubts: Vec<_> = above
            .map(|&found| Doubt {
                found,
                is_counted: true,
            })
            .collect();
        doubts.extend(below.map(|&found| Doubt {
            found,
            is_counted: false,
        }));
        let threshold = objects
            .threshold
            .or(doubts.first().map(|doubt| doubt.found.score))
            .unwrap_or(0.0);
        doubts.sort_by(|a, b| {
            (a.found.score - threshold)
                .abs()
                .total_cmp(&(b.found.score - threshold).abs())
        });
        doubts
    }

    /// A mark names a template of its kind only where there are several kinds to tell apart.
    fn mark(&self, verdict: Verdict, at: Point, kind: usize) -> Mark {
        let kinds = self.recipe.kinds(self.step);
        let mut template = None;
        if kinds.names.len() > 1 && verdict.is_for() {
            let first = kinds.templates_of(kind.min(kinds.names.len() - 1)).next();
            template = first.map(|index| self.step.templates[index].clone());
        }
        Mark {
            template,
            ..Mark::new(verdict, at.map(|at| (at * 100.0).round() / 100.0))
        }
    }
}

fn nearest_mark(corrections: &Corrections, found: &Match, is_wanted: impl Fn(Verdict) -> bool) -> Option<usize> {
    let marks = corrections
        .marks
        .iter()
        .enumerate()
        .filter(|(_, mark)| is_wanted(mark.verdict));
    let distances = marks.map(|(index, mark)| (index, found.distance_to(mark.at)));
    let near = distances.filter(|(_, distance)| *distance <= MARK_REACH * found.size());
    near.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::recipe::SampleRecipe;
    use crate::project::{Origin as Document, Project};

    /// Clicks in the coins sample, where one object has been found, and gives the verdicts of the marks that result.
    fn verdicts_after(clicks: &[(Point, bool)]) -> Vec<Verdict> {
        let found = Objects {
            matches: vec![Match::upright([10, 10], [21, 21], [0.0; 2], 0.9)],
            ..Objects::default()
        };
        let mut project = Project::new(SampleRecipe::Count.recipe(), Document::BuiltIn);
        for &(at, adds) in clicks {
            let review = Review::new(project.recipe(), "match", None).unwrap();
            let corrections = review.corrections();
            let stand_in = |mark: &Mark| Match::posed([21, 21], mark.at, 0.0, 1.0, 0.5);
            let stand_ins: Vec<_> = corrections.marks.iter().map(stand_in).collect();
            let (objects, _) = corrections.apply(&found, &stand_ins, false);
            let click = if adds {
                review.add_at(&objects, at, 2.0, 0)
            } else {
                review.remove_at(&objects, at, 2.0)
            };
            if let Some(edit) = click.change().map(|change| review.edit(change)) {
                project.apply(edit).unwrap();
            }
        }
        let corrections = Review::new(project.recipe(), "match", None).unwrap().corrections();
        corrections.marks.iter().map(|mark| mark.verdict).collect()
    }

    #[test]
    fn adding_never_rejects_and_each_takes_the_other_back() {
        let (inside, rim, apart) = ([22.0, 18.0], [26.0, 25.0], [90.0, 90.0]);
        assert_eq!(verdicts_after(&[(inside, true), (apart, false)]), []);
        assert_eq!(verdicts_after(&[(rim, true)]), [Verdict::Add]);
        assert_eq!(
            verdicts_after(&[(apart, true), (rim, false)]),
            [Verdict::Add, Verdict::Remove]
        );
        assert_eq!(
            verdicts_after(&[(inside, false), (apart, true), (inside, true), (apart, false)]),
            []
        );
    }

    #[test]
    fn a_tracked_match_cannot_be_corrected() {
        assert!(Review::new(&SampleRecipe::Track.recipe(), "match", None).is_none());
    }
}
