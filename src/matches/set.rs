//! The matches of one search, as a value.

use super::{Match, Method, Selection};

pub const MAX_MATCHES: usize = 100_000;

#[derive(Clone, Debug, PartialEq)]
pub struct MatchSet {
    /// Best first.
    pub matches: Vec<Match>,
    /// The next best candidates, for show. They may lie at whole pixels and have the map's scores.
    pub near_misses: Vec<Match>,
    pub method: Method,
    /// The score that was required, if one was.
    pub cut: Option<f32>,
    /// More than [`MAX_MATCHES`] reached the cut, and only the best are here.
    pub is_cut_off: bool,
}

impl MatchSet {
    /// Splits survivors, which come best first, at the cut and the limit. The rest are near misses.
    pub fn select(mut matches: Vec<Match>, selection: &Selection, cut: Option<f32>) -> Self {
        let method = selection.method;
        let reaching = matches.partition_point(|found| cut.is_none_or(|cut| method.reaches(found.score, cut)));
        let wanted = reaching.min(selection.limit().unwrap_or(usize::MAX));
        let near_misses = matches.split_off(wanted.min(MAX_MATCHES));
        Self { matches, near_misses, method, cut, is_cut_off: wanted > MAX_MATCHES }
    }

    /// The best candidate, whether or not it is a match.
    pub fn best(&self) -> Option<&Match> {
        self.matches.first().or(self.near_misses.first())
    }

    pub fn note(&self) -> Option<&'static str> {
        self.is_cut_off
            .then_some("there are more than 100,000 matches, and only the best are listed. Tighten the threshold.")
    }

    /// Whether the template fits nearly as well a little way off, as a straight edge or a stripe does.
    pub fn is_ambiguous(&self) -> bool {
        let mut peaks = self.matches.iter().chain(&self.near_misses).take(200);
        let Some(best) = peaks.next().filter(|best| self.method == Method::CcoeffNormed && best.score > 0.8) else {
            return false;
        };
        peaks.take_while(|peak| peak.score > best.score - 0.03).any(|peak| peak.shared_area(best) > 0.15 * best.area())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Threshold;

    fn selected(scores: &[f32], method: Method, threshold: Threshold, max: Option<u32>) -> MatchSet {
        let selection = Selection { method, threshold, max, overlap: 0.3 };
        let matches = scores.iter().map(|&score| Match::square(0, 0, 4, score)).collect();
        MatchSet::select(matches, &selection, selection.fixed_cut())
    }

    #[test]
    fn each_kind_of_threshold_keeps_what_it_says() {
        let (falling, rising) = ([0.9, 0.8, 0.5, 0.1], [1.0, 2.0, 5.0, 9.0]);
        for (scores, method, threshold, max, count) in [
            (falling, Method::CcoeffNormed, Threshold::Default, None, 2),
            (falling, Method::CcoeffNormed, Threshold::Score(0.5), None, 3),
            (falling, Method::CcoeffNormed, Threshold::Score(0.5), Some(2), 2),
            (falling, Method::CcoeffNormed, Threshold::Score(0.95), None, 0),
            (falling, Method::CcoeffNormed, Threshold::Best, Some(3), 1),
            (falling, Method::Ccorr, Threshold::Default, None, 1),
            (falling, Method::Ccorr, Threshold::Default, Some(3), 3),
            (rising, Method::Sqdiff, Threshold::Score(5.0), None, 3),
        ] {
            let set = selected(&scores, method, threshold, max);
            assert_eq!((set.matches.len(), set.near_misses.len()), (count, 4 - count), "{method} {threshold} {max:?}");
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
