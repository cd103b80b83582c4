//! Puts what has been learned into a recipe that is about to be saved.

use matchlight_core::ErrorKind;

use super::{Graph, Handle};
use crate::project::recipe::{Action, Recipe};

/// A match that cannot learn as it stands is saved without a model, unless it is only a file that fails.
pub async fn with_models(handle: &Handle, recipe: &Recipe) -> Recipe {
    let graph = Graph::new(handle, recipe, None);
    let mut recipe = recipe.clone();
    for step in &mut recipe.steps {
        let Action::Match(matching) = &mut step.action else { continue };
        if !matching.settings.learn {
            matching.models.clear();
        } else if !step.off {
            match graph.models(handle, &step.name).await {
                Ok(models) => matching.models = models,
                Err(error) if error.kind() == ErrorKind::File => {}
                Err(_) => matching.models.clear(),
            }
        }
    }
    recipe
}
