//! Lists matches under an automatic threshold.

use futures::future::{try_join, try_join_all};
use matchlight_core::objects::auto_threshold::{self, Background, Decision, SharedThreshold};
use matchlight_core::objects::gap::Ending;
use matchlight_core::objects::suppress::{Candidate, Overlap};
use matchlight_core::objects::{MAX_MATCHES, Objects, Selection};
use matchlight_core::{Match, Method, Result};
use matchlight_gpu::Job;

use super::shortlist::Shortlist;
use super::{AT_ONCE, Listing, decide};
use crate::matching::Scores;
use crate::stats::{self, Moments, Sampling};

pub async fn list(
    job: &mut Job,
    scores: &Scores,
    lists: &mut [Shortlist<'_>],
    listing: &Listing,
    given: Option<SharedThreshold>,
) -> Result<Objects> {
    let selection = listing.selection;
    let method = selection.method;
    let given = if selection.is_learned {
        Some(SharedThreshold::LEARNED)
    } else {
        given
    };
    let is_upright_correlation =
        method == Method::CcoeffNormed && !selection.is_learned && scores.scoring.chance.is_none();
    let fetch = async {
        for some in lists.chunks_mut(AT_ONCE) {
            try_join_all(
                some.iter_mut()
                    .map(|list| list.fetch_for_auto(given, listing.near_misses)),
            )
            .await?;
        }
        Ok(())
    };
    let range = async {
        match scores.scoring.range {
            _ if !is_upright_correlation => Ok(None),
            None => stats::range(job, scores.heatmap()).await,
            known => Ok(known),
        }
    };
    let (range, ()) = try_join(range, fetch).await?;

    let (candidates, ending) = known(scores, lists, &selection);
    let background = match range {
        Some([lowest, _]) => Some(Background {
            chance: (-lowest).clamp(0.0, 1.0),
            contrasts: contrasts(job, scores, &candidates).await?,
        }),
        None => None,
    };
    let Decision {
        shared_threshold,
        candidates,
    } = auto_threshold::decide(method, candidates, ending, background.as_ref(), given);
    let mut all: Vec<_> = candidates.into_iter().map(|candidate| candidate.found).collect();
    let Some(shared_threshold) = shared_threshold else {
        all.truncate(listing.near_misses.max(1));
        return Ok(Objects {
            is_absent: !all.is_empty(),
            near_misses: all,
            method,
            ..Objects::default()
        });
    };

    let tolerance = scores
        .scoring
        .templates
        .iter()
        .map(|scored| scored.tolerance())
        .fold(0.0, f32::max);
    let contenders = all
        .partition_point(|found| method.reaches(found.score, method.loosened(shared_threshold.threshold, tolerance)));
    let mut lesser = all.split_off(contenders.min(MAX_MATCHES + 1));
    let close = lesser.partition_point(|miss| shared_threshold.is_close(miss.score));
    lesser.truncate(close + listing.near_misses.max(1));
    let mut measured = Vec::new();
    for some in lists.chunks_mut(AT_ONCE) {
        measured.extend(
            try_join_all(some.iter_mut().map(|list| list.measure_own(&all)))
                .await?
                .concat(),
        );
    }
    let mut set = decide(scores, measured, lesser, &selection, Some(shared_threshold.threshold));
    // The close ones make the count's range, so they stay whether or not they will be shown.
    let is_needed =
        |miss: &Match| method.reaches(miss.score, shared_threshold.threshold) || shared_threshold.is_close(miss.score);
    set.near_misses.truncate(
        set.near_misses
            .partition_point(is_needed)
            .max(listing.near_misses)
            .max(1),
    );
    Ok(Objects {
        shared_threshold: Some(shared_threshold),
        ..set
    })
}

fn known(scores: &Scores, lists: &[Shortlist<'_>], selection: &Selection) -> (Vec<Candidate>, Ending) {
    // Below the point at which any template's list was cut off, the joint list would have holes.
    let horizon = lists.iter().filter_map(Shortlist::horizon).reduce(f32::max);
    let known = lists
        .iter()
        .flat_map(Shortlist::survivors)
        .map(|candidate| candidate.found);
    let known = known.filter(|found| horizon.is_none_or(|horizon| selection.method.merit(found.score) >= horizon));
    let ending = match (scores.scoring.chance, horizon) {
        (Some(chance), _) => Ending::Chance(chance),
        (None, Some(_)) => Ending::CutOff,
        (None, None) => Ending::Whole,
    };
    let known: Vec<_> = known.collect();
    (
        Overlap::among(selection, &known)
            .with(&scores.outlines)
            .compete(known, selection.method),
        ending,
    )
}

async fn contrasts(job: &mut Job, scores: &Scores, candidates: &[Candidate]) -> Result<Vec<f32>> {
    let windows: Vec<_> = candidates.iter().map(|candidate| candidate.found).collect();
    let colours = scores.scene.layout().colour_channels() as usize;
    let deviation =
        |channels: [Moments; 4]| channels[..colours].iter().map(Moments::variance).sum::<f64>().sqrt() as f32;
    let prefetched = |found: &Match| {
        scores
            .sides()
            .find(|side| side.owns(found))?
            .scored
            .moments(&scores.scene, found)
    };
    let moments = match windows.iter().map(prefetched).collect() {
        Some(all) => all,
        None => stats::moments(job, &scores.scene, &windows, Sampling::Sparse).await?,
    };
    Ok(moments.into_iter().map(deviation).collect())
}
