//! Turns scores into objects, by the threshold and the overlap.

use matchlight_core::objects::Objects;
use matchlight_core::objects::auto_threshold::SharedThreshold;
use matchlight_core::{ErrorKind, Result, Threshold};
use matchlight_ops::matching::{self, Listing, Scores};

use crate::operation::Role;
use crate::steps::MatchStep;
use crate::{Builder, Input, Inputs, Operation, Run, Value};

/// `kinds` has the kind of each template or model.
pub(super) fn select(
    builder: &Builder<'_>,
    step: &MatchStep,
    scores: &Input<Scores>,
    kinds: Vec<usize>,
) -> Input<Objects> {
    let settings = &step.settings;
    let shares_a_threshold = settings.threshold == Threshold::Auto && !settings.learn && !settings.track;
    let shared = match builder.pinned() {
        Some(pinned) if shares_a_threshold && pinned.image.id() != scores.id() => pinned.find::<Select>(),
        _ => None,
    };
    let mut notes = settings.unused();
    if settings.tracks() && builder.pinned().is_none() {
        notes.push("tracking needs several frames, so this picture is searched as usual.".into());
    }
    builder.add(Select {
        scores: scores.clone(),
        shared: shared.map(|first_list| builder.add(ShareThreshold(first_list))),
        listing: Listing {
            selection: settings.selection(),
            kinds,
            near_misses: builder.plan.near_misses,
        },
        notes,
    })
}

#[derive(Clone, PartialEq)]
struct Select {
    scores: Input<Scores>,
    shared: Option<Input<Option<SharedThreshold>>>,
    listing: Listing,
    /// Notes that say which of the step's settings have no effect.
    notes: Vec<String>,
}

impl Operation for Select {
    type Output = Objects;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.scores, &mut self.shared]
    }

    async fn run(&self, run: &mut Run) -> Result<Objects> {
        let scores = run.get(&self.scores)?;
        let shared = run.get_optional(self.shared.as_ref())?.map(|shared| *shared);
        let objects = matching::list(&mut run.job, &scores, &self.listing, shared.flatten()).await?;
        run.facts.notes.clone_from(&self.notes);
        run.facts.notes.extend(objects.note().map(String::from));
        if shared == Some(None) && objects.shared_threshold.is_some() {
            let note = "the first picture does not show the template, so each picture has a cut of its own. \
                        For one cut, give a threshold, or put a picture first that shows it.";
            run.facts.notes.push(note.into());
        }
        Ok(objects)
    }
}

/// Yields the automatic threshold that all pictures share, or `None` if the first picture has no match.
#[derive(Clone, PartialEq)]
struct ShareThreshold(Input<Objects>);

impl Operation for ShareThreshold {
    type Output = Option<SharedThreshold>;

    const ROLE: Role = Role::FromOtherPicture;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.0]
    }

    async fn run(&self, run: &mut Run) -> Result<Option<SharedThreshold>> {
        match run.get(&self.0) {
            Ok(objects) => Ok(objects.shared_threshold),
            // These failures say nothing about the picture, and another try would give another threshold.
            Err(error) if error.is_shortage() || matches!(error.kind(), ErrorKind::Gpu | ErrorKind::Cancelled) => {
                Err(error)
            }
            // One bad picture must not fail all the others.
            Err(_) => Ok(None),
        }
    }
}

impl Value for Option<SharedThreshold> {}
