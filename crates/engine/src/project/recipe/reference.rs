//! The picture or step that others are compared with.

use super::Recipe;
use crate::steps::{Action, MathStep};

/// What an expression calls the reference.
pub const REFERENCE_NAME: &str = "ref";
const PINNED_PICTURE: &str = "reference";

#[derive(Clone, Debug, PartialEq)]
pub enum Pinned {
    /// A picture that stays the same whichever one is on show.
    Picture(Box<Action>),
    /// A step of the picture on show.
    Step(String),
}

impl Recipe {
    pub fn pin(&mut self, pinned: Option<Pinned>) {
        let before = self.reference.take();
        self.reference = pinned.map(|pinned| match pinned {
            Pinned::Picture(action) => self.insert(0, PINNED_PICTURE, *action),
            Pinned::Step(name) => name,
        });
        self.bind_reference();
        let was_added = |name: &String| {
            name.starts_with(PINNED_PICTURE) && self.action(name).is_some_and(|action| action.inputs().is_empty())
        };
        let Some(before) = before.filter(was_added) else { return };
        self.remove_if_unused(&before);
        if let Some(numbered) = self.reference.clone().filter(|name| name.starts_with(PINNED_PICTURE)) {
            // It fails only if the earlier picture is still in use, and keeps the name.
            let _ = self.rename(&numbered, PINNED_PICTURE);
        }
    }

    /// Gives the reference to each later expression that names it, and takes it from those that no longer do.
    pub fn bind_reference(&mut self) {
        let Some((reference, index)) = self
            .reference
            .clone()
            .and_then(|name| Some((name.clone(), self.position(&name)?)))
        else {
            return;
        };
        for step in &mut self.steps[index + 1..] {
            let Action::Math(MathStep { expression, inputs }) = &mut step.action else {
                continue;
            };
            if inputs.first().is_none_or(|(main, _)| main == REFERENCE_NAME) {
                continue;
            }
            inputs.retain(|(name, _)| name != REFERENCE_NAME);
            if expression
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|word| word == REFERENCE_NAME)
            {
                inputs.push((REFERENCE_NAME.into(), reference.clone()));
            }
        }
    }
}
