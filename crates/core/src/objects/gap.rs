//! The widest gap in the sorted candidates.
//!
//! The first gap counts for little, because a template cut from the scene scores 1 on itself. And objects rarely
//! overlap, so where the list turns from separate boxes to ones that lie on better matches, the real objects have run
//! out, even if the scores hardly show it.

use super::Method;
use super::suppress::Candidate;

/// No gap begins below this correlation, and differences above the ceiling never split the list.
const FLOOR: f32 = 0.25;
const CEILING: f32 = 0.9;
const MOST_FOR_FIRST_GAP: f32 = 0.12;
/// A candidate with this much of its box on a better match is taken for a side peak of that match.
const SIDE_PEAK_COVER: f32 = 0.25;
const SIDE_PEAK_BONUS: f32 = 0.15;
pub const SIDE_PEAKS_CHECKED: usize = 5;
/// A short list can turn to side peaks by chance.
const COUNT_FOR_FULL_BONUS: f32 = 16.0;

/// What follows the last candidate of a list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// Nothing.
    Whole,
    /// More candidates, which were not fetched. The end of the list is then no gap.
    CutOff,
    /// Scores up to this one, which chance gives anywhere.
    Chance(f32),
}

#[derive(Clone, Copy)]
pub struct Gap {
    /// The middle of the gap.
    pub threshold: f32,
    /// The gap's width as a share of `scale`, and more if side peaks follow.
    pub clarity: f32,
    /// The scores' whole range.
    pub scale: f32,
}

/// The widest gap between scores, or `None` if there are no candidates.
pub fn widest(method: Method, candidates: &[Candidate], ending: Ending) -> Option<Gap> {
    let mut peaks: Vec<_> = candidates
        .iter()
        .map(|candidate| Peak {
            score: candidate.found.score,
            covered: candidate.covered,
        })
        .collect();
    match ending {
        Ending::Whole => widest_gap(method, &peaks, peaks.len()),
        Ending::CutOff => widest_gap(method, &peaks, peaks.len().saturating_sub(SIDE_PEAKS_CHECKED).max(1)),
        Ending::Chance(chance) => {
            peaks.retain(|peak| peak.score > chance);
            peaks.push(Peak {
                score: chance,
                covered: 0.0,
            });
            widest_gap(method, &peaks, peaks.len() - 1).map(|gap| Gap {
                threshold: gap.threshold.max(chance),
                ..gap
            })
        }
    }
}

struct Peak {
    score: f32,
    covered: f32,
}

/// The gap after at most `most` peaks.
fn widest_gap(method: Method, peaks: &[Peak], most: usize) -> Option<Gap> {
    let (best, worst) = (peaks.first()?.score, peaks.last()?.score);
    let (zero, one) = if method.has_own_scale() {
        (0.0, 1.0)
    } else {
        (worst, best)
    };
    if zero == one {
        return Some(Gap {
            threshold: best,
            clarity: 1.0,
            scale: 0.0,
        });
    }
    let likeness = |index: usize| {
        peaks
            .get(index)
            .map_or(0.0, |peak| ((peak.score - zero) / (one - zero)).max(0.0))
    };
    let is_side_peak = |index: usize| peaks.get(index).is_none_or(|peak| peak.covered > SIDE_PEAK_COVER);
    let first_side_peak = (0..peaks.len())
        .find(|&index| is_side_peak(index))
        .unwrap_or(peaks.len());
    let clarity = |count: usize| {
        let gap = match count {
            1 => (likeness(0) - likeness(1)).min(MOST_FOR_FIRST_GAP),
            _ => likeness(count - 1).min(CEILING) - likeness(count).min(CEILING),
        };
        // A gap among the side peaks says less than one before them.
        let gap = if count > first_side_peak { gap / 2.0 } else { gap };
        let following = count..count + SIDE_PEAKS_CHECKED;
        let side_peaks = following
            .filter(|&index| count == first_side_peak && is_side_peak(index))
            .count();
        let trust = (count as f32 / COUNT_FOR_FULL_BONUS).min(1.0);
        gap + SIDE_PEAK_BONUS * side_peaks as f32 / SIDE_PEAKS_CHECKED as f32 * trust
    };
    let counts = (1..=most).take_while(|&count| likeness(count - 1) >= FLOOR);
    let clearest = counts
        .map(|count| (count, clarity(count)))
        .max_by(|a, b| a.1.total_cmp(&b.1));
    let share = clearest.map_or(FLOOR, |(count, _)| likeness(count - 1).midpoint(likeness(count)));
    let clarity = clearest.map_or(0.0, |(_, clarity)| clarity);
    Some(Gap {
        threshold: zero + share * (one - zero),
        clarity,
        scale: (one - zero).abs(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Match;

    fn apart(scores: impl IntoIterator<Item = f32>) -> Vec<Candidate> {
        scores
            .into_iter()
            .map(|score| Match::square(0, 0, 4, score).into())
            .collect()
    }

    fn count(candidates: &[Candidate], ending: Ending) -> usize {
        let threshold = widest(Method::CcoeffNormed, candidates, ending).unwrap().threshold;
        candidates
            .iter()
            .filter(|candidate| candidate.found.score >= threshold)
            .count()
    }

    #[test]
    fn the_cut_goes_in_the_widest_gap_but_not_after_the_template_itself() {
        assert_eq!(
            count(&apart([1.0, 0.7, 0.68, 0.65, 0.4, 0.35, 0.3, 0.2]), Ending::Whole),
            4
        );
        assert!(widest(Method::CcoeffNormed, &[], Ending::Whole).is_none());
    }

    #[test]
    fn the_end_of_a_list_is_a_gap_only_if_the_list_is_whole() {
        let background = (0..497).map(|rank| 0.75 - rank as f32 * 0.0006);
        let candidates = apart([1.0, 0.9, 0.88].into_iter().chain(background));
        assert_eq!(
            (count(&candidates, Ending::CutOff), count(&candidates, Ending::Whole)),
            (3, 500)
        );
    }

    #[test]
    fn a_turn_to_side_peaks_ends_the_count_without_a_gap() {
        let mut candidates = apart((0..40).map(|rank| 0.9 - rank as f32 * 0.02));
        candidates[20..]
            .iter_mut()
            .for_each(|candidate| candidate.covered = 0.4);
        assert_eq!(count(&candidates, Ending::Whole), 20);
    }

    #[test]
    fn nothing_that_chance_gives_is_counted() {
        assert_eq!(count(&apart([0.95, 0.9, 0.54, 0.53, 0.1]), Ending::Chance(0.55)), 2);
        assert_eq!(count(&apart([0.54, 0.1]), Ending::Chance(0.55)), 0);
    }

    #[test]
    fn differences_are_cut_from_below() {
        let threshold = widest(
            Method::Sqdiff,
            &apart([0.0, 40.0, 50.0, 900.0, 950.0, 1000.0]),
            Ending::Whole,
        )
        .unwrap()
        .threshold;
        assert!((50.0..900.0).contains(&threshold), "{threshold}");
    }
}
