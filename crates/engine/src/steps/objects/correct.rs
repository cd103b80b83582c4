//! Applies the user's corrections of one picture.

use matchlight_core::objects::{Corrections, Objects, Polygon};
use matchlight_core::{Match, Rect, Result};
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
    /// The part of the picture that was searched. Nothing is added outside it.
    pub region: Option<Rect>,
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
        let (mut corrected, notes) = matching::correct(
            &run.job,
            &objects,
            &scores,
            &self.corrections,
            &self.examples,
            self.is_trained,
        )
        .await?;
        run.facts.notes = notes;
        run.facts.notes.extend(count_only_within(self.region, &mut corrected));
        Ok(corrected)
    }
}

/// Drops what marks have put outside the searched region, and gives a note for each such object.
pub fn count_only_within(region: Option<Rect>, corrected: &mut Objects) -> Vec<String> {
    let Some(region) = region.map(Polygon::from) else {
        return Vec::new();
    };
    corrected.rejected.retain(|found| region.contains(found.centre()));
    let is_outside = |found: &mut Match| found.is_added() && !region.contains(found.centre());
    let note =
        |[x, y]: [f64; 2]| format!("the object added at {x:.0},{y:.0} lies outside the region, so it is not counted.");
    corrected
        .matches
        .extract_if(.., is_outside)
        .map(|outside| note(outside.centre()))
        .collect()
}
