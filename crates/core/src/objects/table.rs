//! The table of objects that steps pass on to one another.

use super::auto_threshold::{OWN_SCORE, SharedThreshold};
use super::{Doubt, Limit, Match, Measurements, Method, Polygon, Row, Selection, Tally};
use crate::pixels::PixelSize;

pub const MAX_MATCHES: usize = 100_000;
/// Objects of one kind that vary as much as tree crowns still correlate this well.
const LIKENESS: f32 = 0.35;

/// The objects of one picture. Each row is a [`Match`], with an identity, a pose and an origin.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Objects {
    /// The rows that count. A search lists its best first.
    pub matches: Vec<Match>,
    /// The next best candidates, for show. They may lie at whole pixels and have the map's scores.
    pub near_misses: Vec<Match>,
    pub method: Method,
    /// The score that was required, if one was.
    pub threshold: Option<f32>,
    /// More than [`MAX_MATCHES`] reached the threshold, and only the best are here.
    pub is_cut_off: bool,
    /// What an automatic threshold settled on.
    pub shared_threshold: Option<SharedThreshold>,
    /// An automatic threshold found nothing that stands out from chance.
    pub is_absent: bool,
    /// How far an automatic count may be off, for each kind or, if there is only one of these, for all.
    pub doubts: Vec<Doubt>,
    /// What corrections took off the list.
    pub rejected: Vec<Match>,
    /// How many lay in areas that are left out.
    pub left_out: usize,
    /// The objects that lay outside a [`Limit`].
    pub filtered: Vec<Match>,
    /// The user has called the picture done, and these are the objects that it had then.
    pub is_done: bool,
    pub measurements: Measurements,
    /// The number of channels that the rows have means for.
    pub mean_channels: u32,
}

impl Objects {
    /// Splits survivors, which come best first, at the threshold and the limit. The rest are near misses.
    pub fn select(mut matches: Vec<Match>, selection: &Selection, threshold: Option<f32>) -> Self {
        let method = selection.method;
        let reaching =
            matches.partition_point(|found| threshold.is_none_or(|threshold| method.reaches(found.score, threshold)));
        let wanted = reaching.min(selection.limit().unwrap_or(usize::MAX));
        let near_misses = matches.split_off(wanted.min(MAX_MATCHES));
        Self {
            matches,
            near_misses,
            method,
            threshold,
            is_cut_off: wanted > MAX_MATCHES,
            ..Self::default()
        }
    }

    /// Gives the matches their ids, from 1 in their present order.
    pub fn number(&mut self) {
        for (id, found) in (1..).zip(&mut self.matches) {
            found.id = id;
        }
    }

    /// Drops the objects whose centres lie in any of the areas.
    pub fn leave_out(&mut self, areas: &[Polygon]) {
        let is_left_out = |found: &Match| areas.iter().any(|area| area.contains(found.centre()));
        self.left_out += self.matches.extract_if(.., |found| is_left_out(found)).count();
        self.near_misses.retain(|miss| !is_left_out(miss));
    }

    /// Drops the objects that lie outside any of the limits. A near miss has no outline, so no size drops it.
    pub fn keep_within(&mut self, limits: &[Limit], pixel_size: Option<&PixelSize>) {
        let holds = |limit: &Limit, found: &Match| {
            limit.holds(&Row {
                pixel_size,
                ..Row::new(found, &self.measurements)
            })
        };
        let is_outside = |found: &mut Match| !limits.iter().all(|limit| holds(limit, found));
        self.filtered.extend(self.matches.extract_if(.., is_outside));
        self.near_misses.retain(|miss| {
            limits
                .iter()
                .all(|limit| limit.column.needs_outline() || holds(limit, miss))
        });
    }

    /// Leaves so many of those that were found, and whatever has been added. The others become near misses.
    pub fn keep_best(&mut self, most: usize) {
        let mut seen = 0;
        let beyond = self.matches.extract_if(.., |found| {
            seen += usize::from(!found.is_added());
            seen > most && !found.is_added()
        });
        self.near_misses
            .splice(..0, beyond.map(|found| Match { id: 0, ..found }));
    }

    /// Counts none of the matches, since the picture does not have the object. So many stay as near misses.
    pub fn disown(&mut self, near_misses: usize, is_in_doubt: bool) {
        let doubt = |tally: &Tally| Doubt {
            missed_anyway: if is_in_doubt { tally.found } else { 0 },
            ..Doubt::default()
        };
        self.doubts = self.tallies(1).iter().map(doubt).collect();
        let matches = self.matches.drain(..).map(|found| Match { id: 0, ..found });
        self.near_misses.splice(..0, matches);
        self.near_misses.truncate(near_misses.max(1));
        (self.is_absent, self.is_cut_off, self.threshold, self.shared_threshold) = (true, false, None, None);
    }

    /// The best candidate, whether or not it is a match.
    pub fn best(&self) -> Option<&Match> {
        self.matches.first().or(self.near_misses.first())
    }

    pub fn note(&self) -> Option<&'static str> {
        if self.is_absent {
            return Some("where no match stands out from chance and looks like the example, nothing is counted.");
        }
        if self.is_only_a_copy() {
            return Some(
                "only an exact copy is counted. If there are more, they vary too much: learn from three boxes.",
            );
        }
        self.is_cut_off
            .then_some("there are more than 100,000 matches, and only the best are listed. Tighten the threshold.")
    }

    /// A box always finds itself, so the gap below it says nothing of whether it is the only one.
    fn is_only_a_copy(&self) -> bool {
        let ([only], Some(next), Some(shared_threshold)) =
            (&self.matches[..], self.near_misses.first(), self.shared_threshold)
        else {
            return false;
        };
        self.method == Method::CcoeffNormed
            && shared_threshold != SharedThreshold::LEARNED
            && only.score >= OWN_SCORE
            && (LIKENESS..shared_threshold.threshold).contains(&next.score)
    }

    /// Whether the template fits nearly as well a little way off, as a straight edge or a stripe does.
    pub fn is_ambiguous(&self) -> bool {
        let mut peaks = self.matches.iter().chain(&self.near_misses).take(200);
        let Some(best) = peaks
            .next()
            .filter(|best| self.method == Method::CcoeffNormed && best.score > 0.8)
        else {
            return false;
        };
        peaks
            .take_while(|peak| peak.score > best.score - 0.03)
            .any(|peak| peak.shared_area(best) > 0.15 * best.area())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Threshold;

    fn selected(scores: &[f32], method: Method, threshold: Threshold, max: Option<u32>) -> Objects {
        let selection = Selection {
            threshold,
            max,
            ..Selection::of(method, 0.3)
        };
        let matches = scores.iter().map(|&score| Match::square(0, 0, 4, score)).collect();
        Objects::select(matches, &selection, selection.fixed_threshold())
    }

    #[test]
    fn each_kind_of_threshold_keeps_what_it_says() {
        let (falling, rising) = ([0.9, 0.8, 0.5, 0.1], [1.0, 2.0, 5.0, 9.0]);
        for (scores, method, threshold, max, count) in [
            (falling, Method::CcoeffNormed, Threshold::Default, None, 2),
            (falling, Method::CcoeffNormed, Threshold::Score(0.5), None, 3),
            (falling, Method::CcoeffNormed, Threshold::Score(0.5), Some(2), 2),
            (falling, Method::CcoeffNormed, Threshold::Score(0.95), None, 0),
            (falling, Method::CcoeffNormed, Threshold::Best, None, 1),
            (falling, Method::Ccorr, Threshold::Default, None, 1),
            (falling, Method::Ccorr, Threshold::Default, Some(3), 3),
            (rising, Method::Sqdiff, Threshold::Score(5.0), None, 3),
        ] {
            let set = selected(&scores, method, threshold, max);
            assert_eq!(
                (set.matches.len(), set.near_misses.len()),
                (count, 4 - count),
                "{method} {threshold} {max:?}"
            );
        }
    }

    #[test]
    fn a_list_knows_when_it_was_cut_off() {
        for (count, is_cut_off) in [(MAX_MATCHES, false), (MAX_MATCHES + 1, true)] {
            let set = selected(&vec![0.9; count], Method::CcoeffNormed, Threshold::Default, None);
            assert_eq!((set.matches.len(), set.is_cut_off), (MAX_MATCHES, is_cut_off));
        }
    }
}
