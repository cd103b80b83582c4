//! Turns scores into objects, by the threshold and the overlap.

use matchlight_core::objects::auto_threshold::{SURE_BEST, SharedThreshold};
use matchlight_core::objects::{Limit, MAX_MATCHES, Objects, Polygon, Selection};
use matchlight_core::pixels::PixelSize;
use matchlight_core::{ErrorKind, Match, Result, Threshold};
use matchlight_gpu::GpuImage;
use matchlight_ops::matching::learn::{NEARLY_PRESENT, Picture, Resemblance};
use matchlight_ops::matching::{self, Extent, Listing, Scores};

use super::extent::{extent_of, stated_pixel_size};
use super::{Found, picture_behind};
use crate::operation::Role;
use crate::steps::MatchStep;
use crate::{Builder, Input, Inputs, Operation, Run, Value};

/// A list that has too few matches within the conditions is fetched again, so many times as long.
const GROWTH: usize = 8;

/// `kinds` has the kind of each template or model.
pub(super) fn select(
    builder: &Builder<'_>,
    step: &MatchStep,
    scene: &Input<GpuImage>,
    found: &Found,
    (selection, kinds): (Selection, Vec<usize>),
    conditions: Conditions,
) -> Input<Objects> {
    let settings = &step.settings;
    let mut notes = settings.unused();
    if settings.tracks() && builder.pinned().is_none() {
        notes.push("tracking needs several frames, so this picture is searched as usual.".into());
    }
    notes.extend(picture_behind(&found.scores).and_then(|picture| step.note_on_replaced(picture)));
    let has_conditions = !conditions.leave_out.is_empty() || !conditions.limits.is_empty();
    let has_maximum = selection.limit().is_some();
    let listing = Listing {
        selection,
        kinds,
        near_misses: builder.plan.near_misses,
        extent: None,
    };
    // A tracker follows whole windows only, and a model has dealt with margins already.
    let minds_the_edge = listing.selection.threshold == Threshold::Auto && !settings.learn && !settings.track;
    let extent = |picture| minds_the_edge.then(|| extent_of(builder, picture));
    let shared = found.at_box.as_ref().map(|(scores, picture)| {
        let objects = builder.add(Select {
            scores: scores.clone(),
            extent: extent(picture),
            shared: None,
            listing: listing.clone(),
            conditions: Conditions::default(),
            notes: settings.unused(),
        });
        builder.add(Share {
            objects,
            scores: scores.clone(),
            extent: extent(picture),
            is_grey: settings.grey,
        })
    });
    builder.add(Select {
        scores: found.scores.clone(),
        extent: extent(scene),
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
    pub given_pixel_size: Option<PixelSize>,
    /// The picture that means are measured in, if there are any.
    pub picture: Option<Input<GpuImage>>,
}

#[derive(Clone, PartialEq)]
struct Select {
    scores: Input<Scores>,
    extent: Option<Input<Extent>>,
    shared: Option<Input<Option<Shared>>>,
    listing: Listing,
    conditions: Conditions,
    /// Notes that say which of the step's settings have no effect.
    notes: Vec<String>,
}

impl Select {
    /// The shortest list in which `wanted` matches meet the conditions, or else the whole list.
    async fn list_enough(
        &self,
        run: &mut Run,
        mut listing: Listing,
        shared: Option<SharedThreshold>,
        wanted: usize,
    ) -> Result<Objects> {
        let (scores, picture) = (
            run.get(&self.scores)?,
            run.get_optional(self.conditions.picture.as_ref())?,
        );
        let pixel_size = self
            .conditions
            .given_pixel_size
            .clone()
            .or_else(|| stated_pixel_size(&self.scores));
        let mut length = wanted;
        loop {
            length = length.saturating_mul(GROWTH).min(MAX_MATCHES + 1);
            listing.selection.max = Some(length as u32);
            let mut all = matching::list(&mut run.job, &scores, &listing, shared).await?;
            let mut meeting = all.clone();
            meeting.measurements.picture = scores.scene().layout().size();
            meeting.leave_out(&self.conditions.leave_out);
            if let Some(picture) = &picture {
                matching::measure_means(&mut run.job, &mut meeting, picture).await?;
            }
            meeting.keep_within(&self.conditions.limits, pixel_size.as_ref());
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
        vec![
            &mut self.scores,
            &mut self.extent,
            &mut self.shared,
            &mut self.conditions.picture,
        ]
    }

    async fn run(&self, run: &mut Run) -> Result<Objects> {
        let (scores, extent) = (run.get(&self.scores)?, run.get_optional(self.extent.as_ref())?);
        let given = run.get_optional(self.shared.as_ref())?;
        let shared = given.as_deref().and_then(Option::as_ref);
        let threshold = shared.map(|shared| shared.threshold);
        let listing = Listing {
            extent: extent.as_deref().cloned(),
            ..self.listing.clone()
        };
        let mut objects = match listing.selection.limit() {
            Some(wanted) if self.conditions != Conditions::default() => {
                self.list_enough(run, listing, threshold, wanted).await?
            }
            _ => matching::list(&mut run.job, &scores, &listing, threshold).await?,
        };
        if let Some((shared, extent)) = shared.zip(extent.as_deref()) {
            let image = scores.scene();
            let presence = shared
                .presence(run, Picture { image, extent }, &objects.matches)
                .await?;
            if presence < 1.0 {
                objects.disown(self.listing.near_misses, presence >= NEARLY_PRESENT);
            }
        }
        objects.measurements.picture = scores.scene().layout().size();
        run.facts.notes.clone_from(&self.notes);
        run.facts.notes.extend(objects.note().map(String::from));
        if given.is_some() && shared.is_none() && objects.shared_threshold.is_some() {
            let note = "the picture in which the box was drawn gives no threshold, so each picture has its own.";
            run.facts.notes.push(note.into());
        }
        Ok(objects)
    }
}

/// What the picture in which the box was drawn settles for all others.
struct Shared {
    threshold: SharedThreshold,
    kinds: Vec<Resemblance>,
}

impl Shared {
    /// How like the box's picture's matches these are. From 1 up, the picture has the object.
    async fn presence(&self, run: &mut Run, picture: Picture<'_>, matches: &[Match]) -> Result<f32> {
        let mut whole = matches.iter().filter(|found| found.lies_in(picture.extent.content));
        let is_sure = whole
            .next()
            .or(matches.first())
            .is_none_or(|best| best.score >= SURE_BEST);
        if self.kinds.is_empty() || is_sure {
            return Ok(1.0);
        }
        let mut best = 0.0_f32;
        for kind in &self.kinds {
            best = best.max(kind.in_picture(&mut run.job, picture, matches).await?);
        }
        Ok(best)
    }
}

/// Yields what all pictures share, or `None` if the box's picture has no match.
#[derive(Clone, PartialEq)]
struct Share {
    objects: Input<Objects>,
    scores: Input<Scores>,
    extent: Option<Input<Extent>>,
    is_grey: bool,
}

impl Operation for Share {
    type Output = Option<Shared>;

    const ROLE: Role = Role::FromOtherPicture;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.objects, &mut self.scores, &mut self.extent]
    }

    async fn run(&self, run: &mut Run) -> Result<Option<Shared>> {
        let objects = match run.get(&self.objects) {
            Ok(objects) => objects,
            // These failures say nothing about the picture, and another try would give another threshold.
            Err(error) if error.is_shortage() || matches!(error.kind(), ErrorKind::Gpu | ErrorKind::Cancelled) => {
                return Err(error);
            }
            // One bad picture must not fail all the others.
            Err(_) => return Ok(None),
        };
        let Some(threshold) = objects.shared_threshold else {
            return Ok(None);
        };
        let (scores, mut kinds) = (run.get(&self.scores)?, Vec::new());
        if let Some(extent) = run.get_optional(self.extent.as_ref())?.as_deref()
            && threshold.is_of_upright_correlation()
        {
            let image = scores.scene();
            kinds = Resemblance::of_each_kind(&mut run.job, Picture { image, extent }, &objects.matches, self.is_grey)
                .await?;
        }
        Ok(Some(Shared { threshold, kinds }))
    }
}

impl Value for Option<Shared> {}
