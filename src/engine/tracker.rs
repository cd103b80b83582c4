//! Turns a [`Track`]'s wishes into searches, and cuts the templates that it asks for.

use std::sync::Arc;

use super::graph::Graph;
use super::request::{Handle, Priority};
use crate::gpu::Job;
use crate::matches::{Look, Track};
use crate::ops::copy;
use crate::ops::matching::Template;
use crate::project::recipe::{Action, Held, MatchStep, Recipe};
use crate::{Error, Match, Method, Rect, Result, Threshold, Tracking};

pub struct Tracker {
    name: String,
    step: MatchStep,
    track: Track,
    renewed: Option<Arc<Template>>,
}

impl Tracker {
    /// `None` if the step does not track.
    pub fn new(recipe: &Recipe, name: &str) -> Result<Option<Self>> {
        let Some(step) = recipe.matching(name).filter(|step| step.settings.track) else { return Ok(None) };
        if step.templates.len() != 1 || step.settings.method != Method::CcoeffNormed {
            let message = "tracking follows one template by ccoeff-normed. Give one, and use that method.";
            return Err(Error::input(message).of_key("settings.track"));
        }
        Ok(Some(Self {
            name: name.into(),
            step: step.clone(),
            track: Track::new(step.settings.threshold),
            renewed: None,
        }))
    }

    /// For settings that have no effect on a track.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let has_maximum = self.step.settings.max.is_some_and(|max| max > 1);
        let unused = [
            (has_maximum, "the maximum has"),
            (!self.step.corrections.is_empty(), "corrections have"),
            (!self.step.limits.is_empty(), "limits have"),
        ];
        unused
            .into_iter()
            .filter(|(is_set, _)| *is_set)
            .map(|(_, setting)| format!("tracking follows one object, so {setting} no effect."))
    }

    /// The recipe for the next look.
    pub fn adjust(&self, recipe: &Recipe) -> Recipe {
        let mut recipe = recipe.clone();
        let mut step = self.step.clone();
        step.settings.threshold = Threshold::Best;
        step.settings.max = None;
        step.settings.means = step.has_means();
        step.limits.clear();
        step.settings.region = self.track.near().or(step.settings.region);
        if let Some(template) = &self.renewed {
            step.templates = vec![recipe.insert(0, "renewed", Action::Held(Held::Template(Arc::clone(template))))];
            step.mask = None;
            step.masks.clear();
            step.kinds.clear();
            step.clean_template = false;
        }
        if let Some(own) = recipe.matching_mut(&self.name) {
            *own = step;
        }
        recipe
    }

    /// The step whose image must be kept for [`Self::observe`].
    pub fn scene(&self) -> &str {
        &self.step.input
    }

    /// What the look came to, or `None` if there must be another at this frame.
    pub async fn observe(
        &mut self,
        handle: &Handle,
        graph: &Graph,
        best: Option<Match>,
    ) -> Result<Option<(Tracking, Option<Match>)>> {
        let scene = graph.value(handle, &self.step.input).await?;
        let template = handle.request(&graph.step(&self.name)?.image.inputs[1], Priority::Asked).value().await?;
        let (scene, template) = (scene.image()?, template.template()?);
        // A new cut would lose the pose, or the transparent parts.
        let has_alpha_mask = template.image().layout().has_alpha() && !scene.layout().has_alpha();
        let can_renew = !self.step.settings.has_poses() && !has_alpha_mask;
        let bounds = self.step.settings.region.unwrap_or(scene.layout().bounds());
        let outcome = self.track.observe(Look { best, bounds, can_renew });

        if let Some((Tracking::Renewed, Some(found))) = outcome {
            let job = &mut Job::new(handle.gpu());
            let cut = copy::crop(job, scene, Rect::new(found.x as u32, found.y as u32, found.width, found.height))?;
            job.launch().await?;
            self.renewed = Some(Arc::new(Template::new(cut, template.mask().cloned())));
        }
        Ok(outcome)
    }
}
