//! Follows objects from one frame to the next.
//!
//! Each frame's operation takes the [`Tracker`] that the frame before has left, and yields the next one. It takes that
//! as a value and not as a node, because a chain of nodes would keep every earlier frame of a long video alive.

mod first_frame;
mod tracker;

use std::rc::Rc;
use std::sync::Arc;

use matchlight_core::objects::{Measurements, Objects};
use matchlight_core::{Error, Rect, Result, Threshold};
use matchlight_ops::MatchSettings;
use matchlight_ops::matching::{FindSettings, Scores, Template};
pub use tracker::Tracker;

use crate::operation::Same;
use crate::steps::MatchStep;
use crate::{Input, Inputs, Operation, Run, Value};

/// What tracking needs of a match's settings.
#[derive(Clone, PartialEq)]
pub struct Settings {
    find: FindSettings,
    threshold: Threshold,
    /// The kind of each template or model.
    kinds: Vec<usize>,
}

impl Settings {
    pub fn new(settings: &MatchSettings, kinds: Vec<usize>) -> Self {
        Self {
            find: settings.into(),
            threshold: settings.threshold,
            kinds,
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Track {
    /// The objects to follow, in the frame where all of them are taken up.
    pub first_list: Option<Input<Objects>>,
    pub scores: Input<Scores>,
    pub template: Option<Input<Arc<Template>>>,
    /// Among exact copies of the template, a lone object is the one in this box.
    pub drawn_box: Option<Rect>,
    pub settings: Settings,
    pub before: Same<Tracker>,
}

/// One frame's objects, and what the next frame starts from.
pub struct Tracked {
    objects: Objects,
    pub tracker: Rc<Tracker>,
}

impl Value for Tracked {}

/// The table has a row for each object, even if that is lost.
impl AsRef<Objects> for Tracked {
    fn as_ref(&self) -> &Objects {
        &self.objects
    }
}

impl Operation for Track {
    type Output = Tracked;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.first_list, &mut self.scores, &mut self.template]
    }

    async fn run(&self, run: &mut Run) -> Result<Tracked> {
        let (list, scores) = (run.get_optional(self.first_list.as_ref())?, run.get(&self.scores)?);
        let template = run.get_optional(self.template.as_ref())?;
        let search = tracker::Search {
            scores: &scores,
            list: list.as_deref(),
            template: template.as_deref().map(Arc::as_ref),
            drawn_box: self.drawn_box,
            settings: &self.settings,
        };
        // A copy is changed, so that a retry starts from the same state.
        let mut tracker = Tracker::clone(&self.before.0);
        let matches = tracker.follow(&mut run.job, &search).await?;
        let rest = list.map_or_else(
            || Objects {
                method: scores.method,
                ..Objects::default()
            },
            Rc::unwrap_or_clone,
        );
        // The rows now have their tracks' ids, which no earlier outline goes by.
        let mut measurements = Measurements::default();
        measurements.picture = scores.scene().layout().size();
        Ok(Tracked {
            objects: Objects {
                matches,
                measurements,
                ..rest
            },
            tracker: Rc::new(tracker),
        })
    }
}

/// Refuses a match that cannot be tracked.
pub fn check(step: &MatchStep) -> Result<()> {
    let settings = &step.settings;
    if settings.track && (step.templates.len() != 1 || !settings.method.has_own_scale()) {
        let message = "tracking follows one template by ccoeff-normed or shape. Give one, and use one of those.";
        return Err(Error::input(message).of_key("settings.track"));
    }
    if settings.track_all && !settings.scoring_method().has_own_scale() {
        let message = "tracking goes by ccoeff-normed or shape. Use one of those.";
        return Err(Error::input(message).of_key("settings.track_all"));
    }
    Ok(())
}

/// A note for each setting that has no effect on the track of a lone object.
pub fn notes(step: &MatchStep) -> Vec<String> {
    if !step.settings.track {
        return Vec::new();
    }
    let unused = [
        (step.settings.max.is_some_and(|max| max > 1), "the maximum has"),
        (step.has_corrections(), "corrections have"),
        (!step.limits.is_empty(), "limits have"),
    ];
    let unused = unused.into_iter().filter(|(is_set, _)| *is_set);
    unused
        .map(|(_, setting)| format!("tracking follows one object, so {setting} no effect."))
        .collect()
}
