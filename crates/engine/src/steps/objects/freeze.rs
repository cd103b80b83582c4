//! What a picture keeps from the user's last look at it: its objects' numbers and, once it is done, the objects.

use std::rc::Rc;

use matchlight_core::Result;
use matchlight_core::objects::{Frozen, Numbers, Objects};

use crate::{Input, Inputs, Operation, Run};

#[derive(Clone, PartialEq)]
pub struct Renumber {
    pub objects: Input<Objects>,
    pub numbers: Numbers,
}

impl Operation for Renumber {
    type Output = Objects;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.objects]
    }

    async fn run(&self, run: &mut Run) -> Result<Objects> {
        let mut objects = Rc::unwrap_or_clone(run.get(&self.objects)?);
        self.numbers.apply(&mut objects);
        Ok(objects)
    }
}

/// The search still runs, since a model learns from this picture and its heatmap is shown.
#[derive(Clone, PartialEq)]
pub struct Freeze {
    pub objects: Input<Objects>,
    pub frozen: Frozen,
    /// Today's number of each kind that the frozen objects have.
    pub kinds: Vec<usize>,
}

impl Operation for Freeze {
    type Output = Objects;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.objects]
    }

    async fn run(&self, run: &mut Run) -> Result<Objects> {
        let found = run.get(&self.objects)?;
        let objects = self.frozen.in_place_of(&found, &self.kinds)?;
        if found.measurements.has_outlines() && !objects.measurements.has_outlines() && !objects.matches.is_empty() {
            let note =
                "a picture that was done before its objects had outlines has no sizes. Reopen it to measure them.";
            run.facts.notes.push(note.into());
        }
        Ok(objects)
    }
}
