//! Turns scores into objects, by the threshold and the overlap.

use matchlight_core::objects::auto_threshold::SharedThreshold;
use matchlight_core::objects::{Limit, MAX_MATCHES, Objects, Polygon};
use matchlight_core::{ErrorKind, Result};
use matchlight_gpu::GpuImage;
use matchlight_ops::matching::{self, Listing, Scores};

use super::Found;
use crate::operation::Role;
use crate::steps::MatchStep;
use crate::{Builder, Input, Inputs, Operation, Run, Value};

/// A list that has too few matches within the conditions is fetched again, so many times as long.
const GROWTH: usize = 8;

/// `kinds` has the kind of each template or model.
pub(super) fn select(
    builder: &Builder<'_>,
    step: &MatchStep,
    found: &Found,
    kinds: Vec<usize>,
    conditions: Conditions,
) -> Input<Objects> {
    let settings = &step.settings;
    let mut notes = settings.unused();
    if settings.tracks() && builder.pinned().is_none() {
        notes.push("tracking needs several frames, so this picture is searched as usual.".into());
    }
    let has_conditions = !conditions.leave_out.is_empty() || !conditions.limits.is_empty();
    let has_maximum = settings.selection().limit().is_some();
    let listing = Listing {
        selection: settings.selection(),
        kinds,
        near_misses: builder.plan.near_misses,
    };
    let shared = found.scores_at_box.clone().map(|scores| {
        builder.add(ShareThreshold(builder.add(Select {
            scores,
            shared: None,
            listing: listing.clone(),
            conditions: Conditions::default(),
            notes: notes.clone(),
        })))
    });
    builder.add(Select {
        scores: found.scores.clone(),
        shared,
        listing,
        conditions: if has_conditions && has_maximum {
            conditions
        } else {
            Conditions::default()
        },
        notes,
    })
}

/// What later stages will ask of a match. Only those that meet it count towards a maximum.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Conditions {
    pub leave_out: Vec<Polygon>,
    pub limits: Vec<Limit>,
    /// The picture that means are measured in, if there are any.
    pub picture: Option<Input<GpuImage>>,
}

#[derive(Clone, PartialEq)]
struct Select {
    scores: Input<Scores>,
    shared: Option<Input<Option<SharedThreshold>>>,
    listing: Listing,
    conditions: Conditions,
    /// Notes that say which of the step's settings have no effect.
    notes: Vec<String>,
}

impl Select {
    /// The shortest list in which `wanted` matches meet the conditions, or else the whole list.
    async fn list_enough(&self, run: &mut Run, shared: Option<SharedThreshold>, wanted: usize) -> Result<Objects> {
        let (scores, picture) = (
            run.get(&self.scores)?,
            run.get_optional(self.conditions.picture.as_ref())?,
        );
        let (mut listing, mut length) = (self.listing.clone(), wanted);
        loop {
            length = length.saturating_mul(GROWTH).min(MAX_MATCHES + 1);
            listing.selection.max = Some(length as u32);
            let mut all = matching::list(&mut run.job, &scores, &listing, shared).await?;
            let mut meeting = all.clone();
            meeting.leave_out(&self.conditions.leave_out);
            if let Some(picture) = &picture {
                matching::measure_means(&mut run.job, &mut meeting, picture).await?;
            }
            meeting.keep_within(&self.conditions.limits);
            if let Some(last) = meeting.matches.get(wanted - 1) {
                // An id is the match's rank in the whole list, from 1.
                let beyond = all.matches.split_off(last.id as usize);
                all.near_misses.splice(..0, beyond);
                all.near_misses.truncate(listing.near_misses.max(1));
                all.is_cut_off = false;
                return Ok(all);
            }
            if all.matches.len() < length {
                return Ok(all);
            }
        }
    }
}

impl Operation for Select {
    type Output = Objects;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.scores, &mut self.shared, &mut self.conditions.picture]
    }

    async fn run(&self, run: &mut Run) -> Result<Objects> {
        let scores = run.get(&self.scores)?;
        let shared = run.get_optional(self.shared.as_ref())?.map(|shared| *shared);
        let objects = match self.listing.selection.limit() {
            Some(wanted) if self.conditions != Conditions::default() => {
                self.list_enough(run, shared.flatten(), wanted).await?
            }
            _ => matching::list(&mut run.job, &scores, &self.listing, shared.flatten()).await?,
        };
        run.facts.notes.clone_from(&self.notes);
        run.facts.notes.extend(objects.note().map(String::from));
        if shared == Some(None) && objects.shared_threshold.is_some() {
            let note = "the picture in which the box was drawn gives no threshold, so each picture has its own.";
            run.facts.notes.push(note.into());
        }
        Ok(objects)
    }
}

/// Yields the automatic threshold that all pictures share, or `None` if the box's picture has no match.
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
