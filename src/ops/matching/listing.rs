//! From a score map to a list of matches.

use std::collections::VecDeque;

use super::inspect::inspect;
use super::peaks::{Peak, Peaks};
use super::thinning::Thinning;
use super::{Match, MatchSettings, Method, ScoreMap, Threshold, auto_threshold};
use crate::Result;
use crate::gpu::Job;

pub const MAX_MATCHES: usize = 100_000;
const TOO_MANY: &str = "there are more than 100,000 matches, and only the best are listed. Tighten the threshold.";
/// Peaks this many past the last wanted one are also scored directly, if the map cannot tell them from it.
const MAX_TIES: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// Best first.
    pub matches: Vec<Match>,
    /// The next best peaks, at whole pixels and with the map's scores.
    pub near_misses: Vec<Match>,
    /// The score that was required, if one was.
    pub cut: Option<f32>,
    pub notes: Vec<String>,
}

/// Ties go to the upper, then the left, then the earlier template.
pub fn sort_best_first(matches: &mut [Match], method: Method) {
    let order = |found: &Match| (found.y, found.x, found.template);
    matches.sort_by(|a, b| method.merit(b.score).total_cmp(&method.merit(a.score)).then(order(a).cmp(&order(b))));
}

impl Listing {
    /// Splits sorted matches at the cut and the limit. All the rest are near misses.
    pub(super) fn split(mut matches: Vec<Match>, method: Method, cut: Option<f32>, limit: Option<usize>) -> Self {
        let passes = |found: &&Match| cut.is_none_or(|cut| method.merit(found.score) >= method.merit(cut));
        let wanted = matches.iter().take_while(passes).count().min(limit.unwrap_or(usize::MAX));
        let near_misses = matches.split_off(wanted.min(MAX_MATCHES));
        let notes = (wanted > MAX_MATCHES).then(|| TOO_MANY.into()).into_iter().collect();
        Self { matches, near_misses, cut, notes }
    }

    /// Whether the template fits nearly as well a little way off, as a straight edge or a stripe does.
    pub fn is_ambiguous(&self, method: Method) -> bool {
        let mut peaks = self.matches.iter().chain(&self.near_misses).take(200);
        let Some(best) = peaks.next().filter(|best| method == Method::CcoeffNormed && best.score > 0.8) else {
            return false;
        };
        peaks.take_while(|peak| peak.score > best.score - 0.03).any(|peak| peak.shared_area(best) > 0.15 * best.area())
    }
}

/// The peaks that survive thinning, best first, fetched as they are needed.
struct Survivors<'a> {
    peaks: Peaks<'a>,
    waiting: VecDeque<Peak>,
    thinning: Thinning,
    kept: Vec<Peak>,
    fetched: usize,
}

impl Survivors<'_> {
    /// Goes on until `is_enough` accepts the kept peaks, or none are left.
    async fn extend(&mut self, job: &mut Job, is_enough: impl Fn(&[Peak]) -> bool) -> Result<()> {
        while !is_enough(&self.kept) {
            if self.waiting.is_empty() {
                self.waiting = self.peaks.next(job, self.fetched.max(1024)).await?.into();
                self.fetched += self.waiting.len();
            }
            let Some(peak) = self.waiting.pop_front() else { break };
            self.kept.extend(self.thinning.admit(peak));
        }
        Ok(())
    }
}

/// Lists the matches, and up to `near_misses` peaks after them. If nothing matches there is at least one of those.
pub async fn list(job: &mut Job, map: &ScoreMap, settings: &MatchSettings, near_misses: usize) -> Result<Listing> {
    if map.blank_reason.is_some() {
        return Ok(Listing::default());
    }
    let method = map.method();
    let (mut cut, limit) = settings.cut_and_limit();
    let loosened = |score: f32| method.merit(score) - map.tolerance - 1e-5 * score.abs();
    let survivors = |worst| Survivors {
        peaks: Peaks::new(&map.scores, method.lowest_is_best(), worst),
        waiting: VecDeque::new(),
        thinning: Thinning::new(map.template_size(), settings.overlap),
        kept: Vec::new(),
        fetched: 0,
    };
    let mut found = survivors(cut.filter(|_| near_misses == 0).map(|cut| method.merit(loosened(cut))));
    if settings.threshold == Threshold::Auto {
        found.extend(job, |kept| kept.len() > MAX_MATCHES || auto_threshold::has_enough(method, kept)).await?;
        cut = auto_threshold::cut(method, &found.kept, true);
    }

    let wanted = limit.unwrap_or(usize::MAX).min(MAX_MATCHES + 1);
    let is_candidate = |kept: &[Peak], index: usize| {
        let merit = method.merit(kept[index].score);
        cut.is_none_or(|cut| merit >= loosened(cut))
            && (index < wanted || (index < wanted + MAX_TIES && merit >= loosened(kept[wanted - 1].score)))
    };
    found.extend(job, |kept| !kept.is_empty() && !is_candidate(kept, kept.len() - 1)).await?;
    let candidates = (0..found.kept.len()).take_while(|&index| is_candidate(&found.kept, index)).count();
    found.extend(job, |kept| kept.len() >= candidates + near_misses).await?;

    let inspections = inspect(job, map, &found.kept[..candidates]).await?;
    let mut matches: Vec<_> =
        found.kept.iter().zip(inspections).map(|(peak, seen)| place(map, peak, seen.score, seen.offset)).collect();
    sort_best_first(&mut matches, method);
    let mut listing = Listing::split(matches, method, cut, limit);
    if found.kept.is_empty() {
        found = survivors(None);
        found.extend(job, |kept| !kept.is_empty()).await?;
    }
    listing.near_misses.extend(
        found.kept[candidates..].iter().take(near_misses.max(1)).map(|peak| place(map, peak, peak.score, [0.0; 2])),
    );
    listing.near_misses.truncate(near_misses.max(1));
    Ok(listing)
}

fn place(map: &ScoreMap, peak: &Peak, score: f32, offset: [f64; 2]) -> Match {
    let [left, top] = map.origin();
    Match::upright([left + peak.x, top + peak.y], map.template_size(), offset, score)
}
