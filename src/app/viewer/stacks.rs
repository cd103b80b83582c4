//! Which two steps are compared, and what each pane shows of them.

use matchlight_core::pixels::Layout;
use matchlight_engine::Levels;
use matchlight_engine::steps::Action;

use super::Subject;
use crate::app::Context;
use crate::app::previews::Topic;
use crate::app::view_state::Compare;

impl<'a> Context<'a> {
    /// The picture and the reference if one is pinned, and otherwise the step in hand after its input.
    pub fn pair(&self) -> (Option<&'a str>, Option<&'a str>) {
        match (self.compared_steps(), self.reference()) {
            (_, Some(reference)) => (self.main_step(), Some(reference)),
            ((None, only), None) => (only, None),
            (both, None) => both,
        }
    }

    /// The reference to compare with, unless it is the very step on show.
    fn reference(&self) -> Option<&'a str> {
        self.recipe
            .reference
            .as_deref()
            .filter(|&reference| Some(reference) != self.main_step())
    }

    /// Whether the reference is of another picture, which the marks do not fit.
    pub fn is_against_other_picture(&self) -> bool {
        let source = |step: Option<&str>| Some(&self.recipe.source_of(step?)?.name);
        self.reference().is_some() && source(self.reference()) != source(self.main_step())
    }

    /// What is shown alone: the picture in which a step's objects lie, or else its result, once there is one.
    fn main_step(&self) -> Option<&'a str> {
        let (input, result) = self.compared_steps();
        let lists_objects = |name: &str| self.recipe.action(name).is_some_and(Action::lists_objects);
        let is_picture = |name: &&str| !lists_objects(name) && self.output(name).is_some();
        result.filter(is_picture).or(input).or(result)
    }

    /// The step whose colours the Display settings and the plots are about.
    pub fn displayed_step(&self) -> Option<&'a str> {
        match self.compare() {
            Compare::Alone => self.alone(false),
            _ if self.reference().is_some() => self.main_step(),
            _ => self.compared_steps().1,
        }
    }

    fn alone(&self, is_key_held: bool) -> Option<&'a str> {
        let (main, (first, second)) = (self.main_step(), self.pair());
        let other = if main == first { second } else { first };
        if self.view.is_flipped == is_key_held {
            main
        } else {
            other.or(main)
        }
    }

    pub fn can_compare(&self, compare: Compare) -> bool {
        let is_match = |name: Option<&str>| name.is_some_and(|name| self.recipe.matching(name).is_some());
        let (_, second) = self.pair();
        match compare {
            Compare::Alone => true,
            Compare::Methods => is_match(self.compared_steps().1),
            Compare::Difference => second.is_some() && !is_match(second),
            _ => second.is_some(),
        }
    }

    /// Where nearly all values of the picture on show lie.
    pub fn levels(&self) -> Option<Levels> {
        self.output(self.main_step()?)?.shading.levels
    }

    /// Whether the second of two panes has a step's heatmap or labels.
    pub fn shows_scores_beside(&self) -> bool {
        let second = self.pair().1.and_then(|name| self.recipe.action(name));
        self.compare() == Compare::SideBySide && second.is_some_and(Action::lists_objects)
    }

    /// The user's choice, where it applies.
    pub fn compare(&self) -> Compare {
        Some(self.view.preferences.compare)
            .filter(|&compare| self.can_compare(compare))
            .unwrap_or_default()
    }

    /// The picture less the reference, or a result less its input.
    pub fn subtracted(&self) -> Option<[(String, Layout); 2]> {
        let (first, second) = self.pair();
        let [first, second] = [first?, second?].map(|name| Some((name.to_owned(), self.output(name)?.layout)));
        Some(if self.reference().is_some() {
            [first?, second?]
        } else {
            [second?, first?]
        })
    }
}

/// For each pane, one subject or two, of which the second lies over the first. `is_key_held` flips while it lasts.
pub fn of<'a>(context: &Context<'a>, is_key_held: bool) -> Vec<Vec<Subject<'a>>> {
    let subject = |name| Subject::new(context, context.live, name);
    match (context.compare(), context.pair(), context.results.comparison()) {
        (_, (None, _), _) => Vec::new(),
        (Compare::Alone, ..) | (_, (_, None), _) => vec![context.alone(is_key_held).map(subject).into_iter().collect()],
        (_, (Some(first), Some(_)), _) if is_key_held => vec![vec![subject(context.alone(true).unwrap_or(first))]],
        (Compare::Methods | Compare::Difference, _, Some(preview)) => {
            let shown = |name: &'a String| match &preview.topic {
                Topic::Difference(pair) => Subject::new(context, &preview.live, name).into_difference(context, pair),
                _ => Subject::new(context, &preview.live, name),
            };
            preview.names.iter().map(|name| vec![shown(name)]).collect()
        }
        (Compare::Overlay | Compare::Wipe, (Some(first), Some(second)), _) => {
            vec![vec![subject(first), subject(second)]]
        }
        // That includes a difference of which one side has failed, or has yet to come.
        (_, (Some(first), Some(second)), _) => vec![vec![subject(first)], vec![subject(second)]],
    }
}
