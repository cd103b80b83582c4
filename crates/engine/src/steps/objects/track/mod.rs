//! Follows one object from one frame to the next.
//!
//! Each frame's operation takes the [`Tracker`] that the frame before has left, and yields the next one. It takes that
//! as a value and not as a node, because a chain of nodes would keep every earlier frame of a long video alive.

mod first_frame;
mod tracker;
mod turn;

use std::rc::Rc;
use std::sync::Arc;

use matchlight_core::objects::{Measurements, Objects};
use matchlight_core::{Error, Rect, Result, Threshold};
use matchlight_ops::matching::{FindSettings, Scores, Template};
use matchlight_ops::{MatchSettings, Span};
pub use tracker::Tracker;

use crate::operation::Same;
use crate::steps::MatchStep;
use crate::{Input, Inputs, Operation, Run, Value};

/// What tracking needs of a match's settings.
#[derive(Clone, PartialEq)]
pub struct Settings {
    find: FindSettings,
    /// The same search over all angles and the whole of a picture, unless it has angles already.
    at_any_angle: Option<FindSettings>,
    threshold: Threshold,
}

impl Settings {
    pub fn new(settings: &MatchSettings) -> Self {
        let mut turning = settings.clone();
        (turning.angles, turning.region) = (Some(Span::new(-180.0, 180.0)), None);
        Self {
            find: settings.into(),
            at_any_angle: settings.angles.is_none().then(|| (&turning).into()),
            threshold: settings.threshold,
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Track {
    pub scores: Input<Scores>,
    pub template: Option<Input<Arc<Template>>>,
    /// Among exact copies of the template, a lone object is the one in this box.
    pub drawn_box: Option<Rect>,
    pub settings: Settings,
    pub before: Same<Tracker>,
}

/// One frame's object, and what the next frame starts from.
pub struct Tracked {
    objects: Objects,
    pub tracker: Rc<Tracker>,
}

impl Value for Tracked {}

/// The table has a row for the object, even if that is lost.
impl AsRef<Objects> for Tracked {
    fn as_ref(&self) -> &Objects {
        &self.objects
    }
}

impl Operation for Track {
    type Output = Tracked;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.scores, &mut self.template]
    }

    async fn run(&self, run: &mut Run) -> Result<Tracked> {
        let scores = run.get(&self.scores)?;
        let template = run.get_optional(self.template.as_ref())?;
        let search = tracker::Search {
            scores: &scores,
            template: template.as_deref(),
            drawn_box: self.drawn_box,
            settings: &self.settings,
        };
        // A copy is changed, so that a retry starts from the same state.
        let mut tracker = Tracker::clone(&self.before.0);
        let matches = Vec::from_iter(tracker.follow(&mut run.job, &search).await?);
        let mut measurements = Measurements::default();
        measurements.picture = scores.scene().layout().size();
        Ok(Tracked {
            objects: Objects {
                matches,
                measurements,
                method: scores.method,
                ..Objects::default()
            },
            tracker: Rc::new(tracker),
        })
    }
}

/// Refuses a match that cannot be tracked.
pub fn check(step: &MatchStep) -> Result<()> {
    let settings = &step.settings;
    if step.templates.len() != 1 || !settings.method.has_own_scale() {
        let message = "tracking follows one template by ccoeff-normed or shape. Give one, and use one of those.";
        return Err(Error::input(message).of_key("settings.track"));
    }
    Ok(())
}

/// A note for each setting that has no effect on the track of a lone object.
pub fn notes(step: &MatchStep) -> Vec<String> {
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
