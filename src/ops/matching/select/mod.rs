//! From scores to a list of matches. The decisions are those of [`crate::matches`]; this fetches what they need.

mod peaks;
mod shortlist;

pub use peaks::{Peak, Peaks};

use futures::future::try_join_all;

use super::matcher::Aim;
use super::{MatchSettings, Scores};
use crate::gpu::Job;
use crate::matches::auto_cut::{self, Ending};
use crate::matches::suppress::{self, Candidate, Overlap, Suppressor};
use crate::matches::{MatchSet, Selection};
use crate::{Match, Result, Threshold};
use shortlist::Shortlist;

/// So many templates wait for the GPU at the same time. Each holds a few megabytes meanwhile.
const AT_ONCE: usize = 16;

/// Lists the matches, and up to `near_misses` candidates after them. If nothing matches there is at least one of those.
///
/// The matches do not depend on `near_misses`.
pub async fn list(job: &mut Job, scores: &Scores, settings: &MatchSettings, near_misses: usize) -> Result<MatchSet> {
    settings.check()?;
    let selection = settings.selection();
    let templates = &scores.scoring.templates;
    // Some of a template's best may lose their place to another's, so each offers more than its share.
    let own_selection =
        Selection { max: selection.max.map(|max| max.saturating_mul(templates.len() as u32)), ..selection };
    let mut aim = Aim {
        cut: selection.fixed_cut(),
        limit: own_selection.limit(),
        is_auto: selection.threshold == Threshold::Auto,
        wants_misses: near_misses > 0,
    };
    let mut lists: Vec<_> = templates
        .iter()
        .enumerate()
        .filter(|(_, scored)| scored.blank().is_none())
        .map(|(index, scored)| Shortlist::new(job.sibling(), scored.as_ref(), index, selection, aim))
        .collect();

    if aim.is_auto {
        for some in lists.chunks_mut(AT_ONCE) {
            try_join_all(some.iter_mut().map(Shortlist::fetch_for_auto)).await?;
        }
        aim.cut = choose_cut(&lists, &selection, scores.scoring.chance);
    }
    let (mut measured, mut lesser) = (Vec::new(), Vec::new());
    for some in lists.chunks_mut(AT_ONCE) {
        for offer in try_join_all(some.iter_mut().map(|list| list.offer(aim, near_misses))).await? {
            measured.extend(offer.measured);
            lesser.extend(offer.lesser);
        }
    }
    for list in lists {
        job.absorb(list.into_job());
    }
    Ok(decide(measured, lesser, &selection, aim.cut, near_misses.max(1)))
}

fn choose_cut(lists: &[Shortlist<'_>], selection: &Selection, chance: Option<f32>) -> Option<f32> {
    let method = selection.method;
    // Below the point at which any template's list was cut off, the joint list would have holes.
    let horizon = lists.iter().filter_map(Shortlist::horizon).reduce(f32::max);
    let known = lists.iter().flat_map(Shortlist::survivors).map(|candidate| candidate.found);
    let known = known.filter(|found| horizon.is_none_or(|horizon| method.merit(found.score) >= horizon));
    let ending = match (chance, horizon) {
        (Some(chance), _) => Ending::Chance(chance),
        (None, Some(_)) => Ending::CutOff,
        (None, None) => Ending::Whole,
    };
    auto_cut::choose(method, &suppress::compete(known.collect(), method, selection.overlap), ending)
}

fn decide(
    mut measured: Vec<Match>,
    mut lesser: Vec<Match>,
    selection: &Selection,
    cut: Option<f32>,
    near_misses: usize,
) -> MatchSet {
    suppress::sort_best_first(&mut measured, selection.method);
    suppress::sort_best_first(&mut lesser, selection.method);
    let mut suppressor = Suppressor::new(Overlap::among(selection.overlap, measured.iter().chain(&lesser)));
    suppressor.extend(measured.into_iter().map(Candidate::from));
    let contenders = suppressor.survivors().len();
    suppressor.extend(lesser.into_iter().map(Candidate::from));

    let mut survivors = suppressor.into_survivors().into_iter().map(|candidate| candidate.found);
    let mut set = MatchSet::select(survivors.by_ref().take(contenders).collect(), selection, cut);
    set.near_misses.extend(survivors);
    set.near_misses.truncate(near_misses);
    set
}
