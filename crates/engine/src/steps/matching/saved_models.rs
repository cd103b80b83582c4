//! The models that a recipe holds: how they get there, and when they serve in place of new ones.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use matchlight_core::formats::{Fingerprint, short_name};
use matchlight_core::{ErrorKind, Result};
use matchlight_gpu::GpuImage;

use super::learn::{ApplyModels, SavedModel};
use super::objects::List;
use crate::graph::ancestry;
use crate::project::CorrectedPicture;
use crate::project::recipe::{Recipe, Step};
use crate::steps::picture::Load;
use crate::steps::{Action, MatchStep};
use crate::{Graph, Handle, Input, Value};

/// The files that these images are made from.
pub(super) fn files_behind<'a>(images: impl Iterator<Item = &'a Input<GpuImage>>) -> Vec<PathBuf> {
    let nodes = ancestry(images.map(|image| &image.node)).into_iter();
    let files = nodes.filter_map(|node| node.operation::<Load>()?.picture.source.as_path());
    files.map(Path::to_owned).collect()
}

/// Why the saved models serve, unless the examples' `files` and the corrected ones are still as they were.
pub(super) fn reason_to_use(step: &MatchStep, files: &[PathBuf]) -> Option<String> {
    let files = || files.iter().map(PathBuf::as_path);
    let corrected = step
        .corrected_pictures()
        .filter_map(|corrected| corrected.picture.as_path());
    let is_as_it_was = |file: &Path| step.learned_from.iter().any(|content| content.is_of(file));
    let replaced = || {
        step.corrected_pictures()
            .find_map(|corrected| corrected.replaced_file())
    };
    let cause = if let Some(file) = files().chain(corrected).find(|file| !file.exists()) {
        format!("{} is missing", short_name(file))
    } else {
        let file = files().find(|file| !is_as_it_was(file)).or_else(replaced)?;
        let how = if step.learned_from.is_empty() {
            "may have"
        } else {
            "has"
        };
        format!("{} {how} changed", short_name(file))
    };
    Some(format!(
        "{cause}, so the model that was saved with the recipe is used, and learns nothing new."
    ))
}

/// The recipe with what has been learned in it, ready to be saved.
///
/// A match that cannot learn as it stands is saved without a model, unless it is only a file that fails.
pub async fn with_models(handle: &Handle, recipe: &Recipe) -> Recipe {
    let graph = Graph::new(handle, recipe, None);
    let mut recipe = recipe.clone();
    for step in &mut recipe.steps {
        let Action::Match(matching) = &mut step.action else {
            continue;
        };
        // No one model stands for pictures that each have their own.
        if !matching.settings.has_model() || matching.own_examples {
            matching.forget_models();
        } else if !step.off {
            let outcome = store_models(handle, &graph, &step.name, matching).await;
            if outcome.is_err_and(|error| error.kind() != ErrorKind::File) {
                matching.forget_models();
            }
        }
    }
    recipe
}

async fn store_models(handle: &Handle, graph: &Graph, name: &str, step: &mut MatchStep) -> Result<()> {
    let list = graph.step(name)?.find::<List>();
    if let Some(list) = list.as_ref().and_then(Input::operation::<List>) {
        if list.stand_in.is_some() {
            return Ok(());
        }
        let models = values(handle, list.trained.iter().map(|trained| &trained.model)).await?;
        (step.models, step.object_models) = (Vec::new(), models);
    } else {
        let inputs = graph
            .image(name)?
            .operation::<ApplyModels>()
            .map_or(&[][..], |apply| &apply.models);
        if inputs.iter().any(|model| model.operation::<SavedModel>().is_some()) {
            return Ok(());
        }
        (step.models, step.object_models) = (values(handle, inputs).await?, Vec::new());
    }
    let parts = step.templates.iter().chain([&step.input]);
    let files = files_behind(parts.filter_map(|part| graph.image(part).ok()));
    step.learned_from = files.iter().filter_map(|file| Fingerprint::of(file)).collect();
    step.learned_from.sort();
    step.learned_from.dedup();
    Ok(())
}

async fn values<'a, T: Value + Clone>(
    handle: &Handle,
    inputs: impl IntoIterator<Item = &'a Input<T>>,
) -> Result<Vec<T>> {
    let mut values = Vec::new();
    for input in inputs {
        values.push(Rc::unwrap_or_clone(handle.get(input).await?));
    }
    Ok(values)
}

impl MatchStep {
    fn forget_models(&mut self) {
        self.models.clear();
        self.object_models.clear();
        self.learned_from.clear();
    }
}

impl Recipe {
    /// Whether running it takes the pretrained network.
    pub fn needs_network(&self) -> bool {
        let mut matches = self
            .steps
            .iter()
            .filter(|step| !step.off)
            .filter_map(|step| self.matching(&step.name));
        matches.any(|step| step.settings.has_outlines())
    }

    /// Drops the saved models whose examples the user has changed since `before`, so that they are learned anew.
    /// A model stays while a file that it would need is missing.
    pub(crate) fn forget_models_outdated_since(&mut self, before: &Self) {
        let is_outdated = |step: &&Step| {
            let Some((new, old)) = self.matching(&step.name).zip(before.matching(&step.name)) else {
                return false;
            };
            let corrections = |step: &MatchStep| {
                step.corrected_pictures()
                    .map(CorrectedPicture::corrections)
                    .collect::<Vec<_>>()
            };
            // A model that does not say what it was learned from would never learn from a correction.
            let has_more_to_learn = new.learned_from.is_empty() && corrections(new) != corrections(old);
            let is_changed = || {
                (&new.templates, &new.kinds, new.settings.grey) != (&old.templates, &old.kinds, old.settings.grey)
                    || new.own_examples != old.own_examples
                    || self.leading_to(new) != before.leading_to(old)
            };
            let has_models = !new.models.is_empty() || !new.object_models.is_empty();
            has_models && (has_more_to_learn || is_changed()) && self.files().all(Path::exists)
        };
        let names: Vec<_> = self
            .steps
            .iter()
            .filter(is_outdated)
            .map(|step| step.name.clone())
            .collect();
        for name in names {
            self.matching_mut(&name).into_iter().for_each(MatchStep::forget_models);
        }
    }

    /// The boxes, filters and other steps between the pictures and a match.
    fn leading_to<'a>(&'a self, matching: &'a MatchStep) -> Vec<&'a Step> {
        let mut wanted: Vec<_> = matching.templates.iter().chain([&matching.input]).collect();
        let mut steps = Vec::new();
        for step in self.steps.iter().rev() {
            if wanted.contains(&&step.name) && !matches!(step.action, Action::Picture(_)) {
                wanted.extend(step.action.inputs());
                steps.push(step);
            }
        }
        steps
    }
}
