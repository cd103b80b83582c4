//! The recipe being edited, its history, and the step in hand.

use std::path::PathBuf;

use crate::recipe::{Action, MatchStep, Recipe, Step};

const UNDO_STEPS: usize = 200;

pub struct Document {
    pub recipe: Recipe,
    /// Where it was opened from or saved to.
    pub path: Option<PathBuf>,
    selected: Option<String>,
    /// The recipe when the last gesture ended.
    settled: Recipe,
    past: Vec<Recipe>,
    future: Vec<Recipe>,
}

impl Document {
    pub fn new(recipe: Recipe) -> Self {
        Self { settled: recipe.clone(), recipe, path: None, selected: None, past: Vec::new(), future: Vec::new() }
    }

    /// Starts on another recipe. Undo still leads back.
    pub fn replace(&mut self, recipe: Recipe, path: Option<PathBuf>) {
        self.settle();
        (self.recipe, self.path, self.selected) = (recipe, path, None);
    }

    /// Makes everything since the last call one step to undo.
    pub fn settle(&mut self) {
        if self.recipe != self.settled {
            self.past.push(std::mem::replace(&mut self.settled, self.recipe.clone()));
            self.past.drain(..self.past.len().saturating_sub(UNDO_STEPS));
            self.future.clear();
        }
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty() || self.recipe != self.settled
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    pub fn undo(&mut self) {
        self.settle();
        if let Some(earlier) = self.past.pop() {
            self.future.push(std::mem::replace(&mut self.settled, earlier));
            self.recipe = self.settled.clone();
        }
    }

    pub fn redo(&mut self) {
        self.settle();
        if let Some(later) = self.future.pop() {
            self.past.push(std::mem::replace(&mut self.settled, later));
            self.recipe = self.settled.clone();
        }
    }

    pub fn select(&mut self, name: &str) {
        self.selected = Some(name.into());
    }

    /// The last step, unless another was chosen.
    pub fn selected(&self) -> Option<&Step> {
        self.selected.as_ref().and_then(|name| self.recipe.step(name)).or(self.recipe.steps.last())
    }

    /// The match that the step in hand is or feeds, or else the last one.
    pub fn active_match(&self) -> Option<&str> {
        let selected = &self.selected()?.name;
        let mut matches = self.recipe.steps.iter().filter(|step| !step.off && matches!(step.action, Action::Match(_)));
        let own = matches.find(|step| step.name == *selected || step.action.inputs().contains(&selected));
        own.map(|step| step.name.as_str()).or(self.recipe.last_match())
    }

    pub fn matching(&self) -> Option<&MatchStep> {
        self.recipe.matching(self.active_match()?)
    }

    pub fn matching_mut(&mut self) -> Option<&mut MatchStep> {
        let name = self.active_match()?.to_owned();
        self.recipe.matching_mut(&name)
    }

    /// Whether the user has yet to bring a picture.
    pub fn is_sample(&self) -> bool {
        self.recipe.steps.is_empty()
            || matches!(self.recipe.scene_action(), Some(Action::Sample { .. } | Action::Orbital { path: None, .. }))
    }
}
