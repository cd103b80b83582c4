//! Chooses what to suggest when a match finds little.

use matchlight_core::objects::Tally;
use matchlight_core::{Match, Method, Result, Threshold, weights};

use crate::by_outline::{ByOutline, try_outline};
use crate::project::Frame;
use crate::project::recipe::Recipe;
use crate::suggestions::{Suggestion, suggest};
use crate::{Graph, Handle, Priority};

/// A count whose range is wider than this share of it is worth another try.
const UNSURE: f64 = 0.15;

pub enum Advice {
    /// The template matches at another size or turn.
    Pose(Suggestion),
    Outline(ByOutline),
    /// The objects method finds so many, and is surer of them.
    Objects(usize),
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
    if !suggestion.as_ref().is_some_and(Suggestion::is_conclusive)
        && let Some(count) = try_objects(handle, recipe, matching, frame, found).await
    {
        return Ok(Some(Advice::Objects(count)));
    }
    Ok(suggestion.map(Advice::Pose))
}

/// Tries the objects method if the count is unsure and the network is at hand. Whatever fails here only costs the offer.
async fn try_objects(
    handle: &Handle,
    recipe: &Recipe,
    matching: &str,
    frame: Option<&Frame>,
    found: usize,
) -> Option<usize> {
    let step = recipe
        .matching(matching)
        .filter(|_| found > 0 && weights::path().exists())?;
    let settings = &step.settings;
    let is_plain = settings.method == Method::CcoeffNormed && !settings.track && !settings.has_poses();
    let are_boxes = step
        .templates
        .iter()
        .filter_map(|name| recipe.step(name))
        .all(|step| recipe.is_cut_template(step));
    if !is_plain || !are_boxes || settings.threshold != Threshold::Auto || !step.corrections.is_empty() {
        return None;
    }
    let count_of = async |recipe: &Recipe| {
        let request = handle.request(
            Graph::new(handle, recipe, frame).objects(matching).ok()?,
            Priority::Speculative,
        );
        let tally = request.value().await.ok()?.tallies(0).iter().sum::<Tally>();
        Some((
            tally.count(),
            (tally.may_go + tally.may_come) as f64 / tally.count().max(1) as f64,
        ))
    };
    let (_, width) = count_of(recipe).await.filter(|(_, width)| *width > UNSURE)?;
    let mut trial = recipe.clone();
    trial.matching_mut(matching)?.settings = settings.finding_objects(true);
    let (count, narrower) = count_of(&trial).await?;
    (count > 1 && count != found && narrower < 0.6 * width).then_some(count)
}
