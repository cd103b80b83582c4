//! Lists matches under an automatic threshold.

use std::collections::{HashMap, HashSet};

use futures::future::{try_join, try_join_all};
use matchlight_core::objects::auto_threshold::{self, Background, Decision, SharedThreshold};
use matchlight_core::objects::gap::Ending;
use matchlight_core::objects::suppress::{self, Candidate, Overlap};
use matchlight_core::objects::{Doubt, MAX_MATCHES, Objects, Selection};
use matchlight_core::{Match, Method, Rect, Result};
use matchlight_gpu::Job;

use super::shortlist::Shortlist;
use super::{AT_ONCE, Listing, decide};
use crate::copy;
use crate::matching::Scores;
use crate::matching::correlate::border::Cut;
use crate::stats::{self, Moments, Sampling};

/// Half a template also fits a slope of light. So a match that the edge cuts needs this share of the others' contrast.
const FAINTEST_CUT: f32 = 0.6;

/// Fetches the candidates and decides among them. Also gives those that the edge cuts, which are measured already, and
/// how far the count may be off.
async fn decision(
    job: &mut Job,
    scores: &Scores,
    lists: &mut [Shortlist<'_>],
    listing: &Listing,
    given: Option<SharedThreshold>,
) -> Result<(Decision, Vec<Cut>, Vec<Doubt>)> {
    let selection = listing.selection;
    let method = selection.method;
    let given = if selection.is_learned {
        Some(SharedThreshold::LEARNED)
    } else {
        given
    };
    let is_upright_correlation =
        method == Method::CcoeffNormed && !selection.is_learned && scores.scoring.chance.is_none();
    let extent = listing.extent.as_ref().filter(|_| is_upright_correlation);
    let content = extent.map(|extent| extent.for_objects(scores.scene.layout(), &scores.sizes).content);
    let within = content.filter(|&content| content != scores.scene.layout().bounds());
    let fetch = async {
        for some in lists.chunks_mut(AT_ONCE) {
            try_join_all(some.iter_mut().map(|list| {
                list.within = within;
                list.fetch_for_auto(given, listing.near_misses)
            }))
            .await?;
        }
        Ok(())
    };
    let chance = async {
        if is_upright_correlation {
            chance(job, scores, within).await
        } else {
            Ok(None)
        }
    };
    let (chance, ()) = try_join(chance, fetch).await?;

    let (mut candidates, ending) = known(scores, lists, &selection);
    let (mut background, mut settled, mut cuts) = (None, given, Vec::new());
    if let Some(chance) = chance {
        let contrasts = contrasts(job, scores, &candidates).await?;
        let background = background.insert(Background { chance, contrasts });
        // Half a template fits by chance more often than a whole one, so whole windows alone settle the threshold.
        let settle = || auto_threshold::decide(method, candidates.clone(), ending, Some(background), None);
        settled = given.or_else(|| settle().shared_threshold);
        if let Some((content, settled)) = content.zip(settled) {
            for list in lists.iter_mut() {
                cuts.extend(
                    list.cut_by_the_edge(content, settled.for_cut_windows(&candidates))
                        .await?,
                );
            }
            let least = FAINTEST_CUT * usual_contrast(&candidates, background, settled.threshold);
            cuts.retain(|cut| cut.contrast >= least);
            candidates = with_cuts(&candidates, background, &cuts, &selection);
        }
    }
    let decision = match (given, settled) {
        (None, Some(own)) => auto_threshold::follow(candidates, background.as_ref(), own),
        _ => auto_threshold::decide(method, candidates, ending, background.as_ref(), given),
    };
    let bounds = content.unwrap_or(scores.scene.layout().bounds());
    let doubts = match decision.shared_threshold.zip(chance) {
        Some((settled, chance)) => vec![Doubt::of_correlations(&decision.candidates, settled, chance, bounds)],
        None => scores.sides().filter_map(|side| side.scored.doubt()).collect(),
    };
    Ok((decision, cuts, doubts))
}

pub async fn list(
    job: &mut Job,
    scores: &Scores,
    lists: &mut [Shortlist<'_>],
    listing: &Listing,
    given: Option<SharedThreshold>,
) -> Result<Objects> {
    let (selection, method) = (listing.selection, listing.selection.method);
    let (
        Decision {
            shared_threshold,
            candidates,
        },
        cuts,
        doubts,
    ) = decision(job, scores, lists, listing, given).await?;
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
    let cuts: HashSet<_> = cuts.iter().map(|cut| key(&cut.found)).collect();
    let mut measured: Vec<_> = all.extract_if(.., |found| cuts.contains(&key(found))).collect();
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
        doubts,
        ..set
    })
}

/// The best score of the templates' negatives, in windows that lie `within` the margins.
async fn chance(job: &mut Job, scores: &Scores, within: Option<Rect>) -> Result<Option<f32>> {
    let inner = within.and_then(|content| {
        let [[left, width], [top, height]] = [0, 1].map(|axis| {
            let reach = f64::from(scores.sizes.iter().map(|size| size[axis]).max().unwrap_or(1) - 1);
            let start = f64::from(content.origin()[axis]) + reach / 2.0 - scores.centre[axis];
            [start.max(0.0), f64::from(content.size()[axis]) - reach + start.min(0.0)].map(|at| at as u32)
        });
        Rect::new(left, top, width, height).intersection(scores.heatmap().layout().bounds())
    });
    let range = match (inner, scores.scoring.range) {
        (Some(inner), _) => {
            let part = copy::crop(job, scores.heatmap(), inner)?;
            stats::range(job, &part).await?
        }
        (None, None) => stats::range(job, scores.heatmap()).await?,
        (None, known) => known,
    };
    Ok(range.map(|[lowest, _]| (-lowest).clamp(0.0, 1.0)))
}

/// The median contrast of the candidates that reach the threshold, or 0.
fn usual_contrast(candidates: &[Candidate], background: &Background, threshold: f32) -> f32 {
    let mut contrasts = background.contrasts[..candidates.partition_point(|one| one.found.score >= threshold)].to_vec();
    contrasts.sort_by(f32::total_cmp);
    contrasts.get(contrasts.len() / 2).copied().unwrap_or(0.0)
}

fn key(found: &Match) -> (i32, i32, u32, bool, u32) {
    (found.x, found.y, found.example, found.mirrored, found.score.to_bits())
}

/// Lets the matches that the edge cuts compete with the others, and keeps the background's contrasts in step.
fn with_cuts(whole: &[Candidate], background: &mut Background, cuts: &[Cut], selection: &Selection) -> Vec<Candidate> {
    let whole = whole
        .iter()
        .map(|candidate| candidate.found)
        .zip(background.contrasts.iter().copied());
    let all: Vec<_> = whole.chain(cuts.iter().map(|cut| (cut.found, cut.contrast))).collect();
    let contrasts: HashMap<_, _> = all.iter().map(|(found, contrast)| (key(found), *contrast)).collect();
    let survivors = suppress::compete(all.into_iter().map(|(found, _)| found).collect(), selection);
    background.contrasts = survivors
        .iter()
        .map(|survivor| contrasts[&key(&survivor.found)])
        .collect();
    survivors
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
            .with(&scores.contours)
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
