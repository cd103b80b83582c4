//! Applies the user's corrections of one picture.

use matchlight_core::Result;
use matchlight_core::objects::{Corrections, Objects};
use matchlight_ops::matching::{self, Example, Scores};

use crate::{Input, Inputs, Operation, Run};

#[derive(Clone, PartialEq)]
pub struct Correct {
    pub objects: Input<Objects>,
    /// An added object moves to a peak of these, and takes its score from them.
    pub scores: Input<Scores>,
    pub corrections: Corrections,
    /// What each mark stands for, where nothing is found.
    pub examples: Vec<Example>,
    /// The scores come from a model that has learned from these corrections.
    pub is_trained: bool,
}

impl Operation for Correct {
    type Output = Objects;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.objects, &mut self.scores]
    }

    async fn run(&self, run: &mut Run) -> Result<Objects> {
        let (objects, scores) = (run.get(&self.objects)?, run.get(&self.scores)?);
        let (corrected, notes) = matching::correct(
            &run.job,
            &objects,
            &scores,
            &self.corrections,
            &self.examples,
            self.is_trained,
        )
        .await?;
        run.facts.notes = notes;
        Ok(corrected)
    }
}
