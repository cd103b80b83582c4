//! From scores to a list of matches. The decisions are those of [`matchlight_core::objects`]; this fetches what they
//! need.

mod auto;
mod loose;
mod maxima;
mod peaks;
mod shortlist;

use futures::future::try_join_all;
pub use loose::{measured, peaks};
use matchlight_core::objects::auto_threshold::SharedThreshold;
use matchlight_core::objects::suppress::{self, Candidate, Overlap, Suppressor};
use matchlight_core::objects::{Objects, Selection};
use matchlight_core::{Match, Result};
use matchlight_gpu::Job;
pub use maxima::Maxima;
pub use peaks::{Peak, PeakReads, Peaks, Requested};
use shortlist::Shortlist;

use super::matcher::{ListRequest, TEMPLATES_KEPT_WHOLE};
use super::scores::Side;
use super::{Extent, MatchSettings, Scores};

/// The number of templates that wait for the GPU at the same time. Each holds a few megabytes meanwhile.
const AT_ONCE: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub struct Listing {
    pub selection: Selection,
    /// The kind of each template or model.
    pub kinds: Vec<usize>,
    /// How many candidates to list after the matches, which do not depend on it. If nothing matches there is one at
    /// least.
    pub near_misses: usize,
    /// With this, an automatic threshold leaves out the margins, and counts what the picture's edge cuts.
    pub extent: Option<Extent>,
}

impl Listing {
    /// Each template is a kind of its own.
    pub fn plain(settings: &MatchSettings, scores: &Scores) -> Self {
        Self {
            selection: settings.selection(),
            kinds: (0..scores.sizes.len()).collect(),
            near_misses: 0,
            extent: None,
        }
    }
}

/// An automatic threshold follows the `given` one, if there is one.
pub async fn list(
    job: &mut Job,
    scores: &Scores,
    listing: &Listing,
    given: Option<SharedThreshold>,
) -> Result<Objects> {
    let (Listing { kinds, near_misses, .. }, selection) = (listing, listing.selection);
    let hint = ListRequest::of(selection, scores.scoring.templates.len(), *near_misses);
    let shortlist = |side| Shortlist::new(job.sibling(), side, kinds, &scores.contours, selection, hint);
    let mut lists: Vec<_> = scores.sides().map(shortlist).collect();

    let mut set = if hint.is_auto {
        auto::list(job, scores, &mut lists, listing, given).await?
    } else {
        list_by_score(scores, &mut lists, &selection, hint, *near_misses).await?
    };
    // A template without a match needs its best miss, which must be fetched while it still has its map.
    let is_matched = |side: Side<'_>| set.matches.iter().any(|found| side.owns(found));
    let lacks_maps = scores.scoring.templates.len() > TEMPLATES_KEPT_WHOLE;
    let wants_misses = hint.wants_misses || (lacks_maps && !scores.sides().all(is_matched));
    scores.prepared.note_list(Some(ListRequest { wants_misses, ..hint }));
    for list in lists {
        job.absorb(list.into_job());
    }
    set.number();
    Ok(set)
}

async fn list_by_score(
    scores: &Scores,
    lists: &mut [Shortlist<'_>],
    selection: &Selection,
    hint: ListRequest,
    near_misses: usize,
) -> Result<Objects> {
    let (mut measured, mut lesser) = (Vec::new(), Vec::new());
    for some in lists.chunks_mut(AT_ONCE) {
        for offer in try_join_all(some.iter_mut().map(|list| list.offer(hint, near_misses))).await? {
            measured.extend(offer.measured);
            lesser.extend(offer.lesser);
        }
    }
    let mut set = decide(scores, measured, lesser, selection, hint.threshold);
    set.near_misses.truncate(near_misses.max(1));
    Ok(set)
}

fn decide(
    scores: &Scores,
    mut measured: Vec<Match>,
    mut lesser: Vec<Match>,
    selection: &Selection,
    threshold: Option<f32>,
) -> Objects {
    suppress::sort_best_first(&mut measured, selection.method);
    suppress::sort_best_first(&mut lesser, selection.method);
    let mut suppressor =
        Suppressor::new(Overlap::among(selection, measured.iter().chain(&lesser)).with(&scores.contours));
    suppressor.extend(measured.into_iter().map(Candidate::from));
    let contenders = suppressor.survivors().len();
    suppressor.extend(lesser.into_iter().map(Candidate::from));

    let mut survivors = suppressor.into_survivors().into_iter().map(|candidate| candidate.found);
    let mut set = Objects::select(survivors.by_ref().take(contenders).collect(), selection, threshold);
    set.near_misses.extend(survivors);
    set
}
