//! Chooses what to suggest when a match finds little.

use matchlight_core::{Match, Result};

use crate::Handle;
use crate::by_outline::{ByOutline, try_outline};
use crate::project::Frame;
use crate::project::recipe::Recipe;
use crate::suggestions::{Suggestion, suggest};

pub enum Advice {
    /// The template matches at another size or turn.
    Pose(Suggestion),
    Outline(ByOutline),
}

/// Runs the trials. `best` is the best candidate of the match as it is, and `found` is how many it lists.
pub async fn advise(
    handle: &Handle,
    recipe: &Recipe,
    matching: &str,
    frame: Option<&Frame>,
    best: Option<Match>,
    found: usize,
) -> Result<Option<Advice>> {
    let suggestion = suggest(handle, recipe, matching, frame, best).await?;
    if !suggestion.as_ref().is_some_and(Suggestion::is_conclusive)
        && let Some(by_outline) = try_outline(handle, recipe, matching, frame, found).await?
    {
        return Ok(Some(Advice::Outline(by_outline)));
    }
    Ok(suggestion.map(Advice::Pose))
}
