//! Chooses a threshold from the sorted candidates. `docs/counting.md` gives the rule and its reasons.

use std::ops::Range;

use super::Method;
use super::gap::{self, Ending, Gap, SIDE_PEAKS_CHECKED};
use super::suppress::Candidate;

/// What a template scores on the place that it was cut from.
pub const OWN_SCORE: f32 = 0.999;
/// The typical score is the median of so many of the best.
const FEW: usize = 10;
/// If no peak correlates this well, the object is not in the picture.
const LEAST_BEST: f32 = 0.5;
/// If a peak correlates this well, the object is in the picture, whatever chance gives.
pub const SURE_BEST: f32 = 0.92;
/// Between the two, the best must be this many times chance, after Fisher's transform.
const ABOVE_CHANCE: f32 = 1.3;
const CLEAR_GAP: f32 = 0.13;
/// Copies of the template correlate at least this well.
const COPY: f32 = 0.85;
/// This and the next constants are shares of the typical score.
const AS_GOOD: f32 = 0.9;
const STRONG: f32 = 0.75;
const SIDE_LOBE_SCORE: f32 = 0.7;
const CUT_SCORE: f32 = 0.6;
const PLAUSIBLE: f32 = 0.45;
const LOWEST_THRESHOLD: f32 = 0.35;
/// A side lobe has so much of its box on a better match.
const SIDE_LOBE_COVER: f32 = 0.3;
/// The contrast of an object, as a multiple of the best match's. A window with less is nearly flat, and one with more
/// reaches over a mark for missing data.
const CONTRASTS: Range<f32> = 0.4..16.0;
/// The most that are counted for each strong match.
const SWELL: f32 = 3.0;
/// One object is sought among its relatives, such as a key on a keypad, if it leads them by so much and they score so
/// many times chance.
const LONE_LEAD: f32 = 0.15;
const FAMILY: f32 = 2.5;
/// A template with fewer pixels fits many places by chance. Its typical match must then have this share of chance,
/// after Fisher's transform.
const FEW_PIXELS: f64 = 17.0 * 17.0;
const NEAR_CHANCE: f32 = 0.97;
const FAINTEST_FETCHED: f32 = 0.15;
const USUAL_FETCH: usize = 500;
/// Scores this near a threshold make the count uncertain.
const CLEAR_MARGIN: f32 = 0.04;
const UNCLEAR_MARGIN: f32 = 0.1;

/// What was settled in one picture, and serves for others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SharedThreshold {
    pub threshold: f32,
    pub margin: f32,
    /// What a good match scored, if the scores are upright correlations.
    typical: Option<f32>,
    drops_side_lobes: bool,
}

impl SharedThreshold {
    /// A model is scaled so that its own threshold is this.
    pub const LEARNED: Self = Self {
        threshold: 0.5,
        margin: UNCLEAR_MARGIN,
        typical: None,
        drops_side_lobes: false,
    };

    fn at(gap: Gap, typical: Option<f32>) -> Self {
        let margin = if gap.clarity >= CLEAR_GAP {
            CLEAR_MARGIN
        } else {
            UNCLEAR_MARGIN
        };
        Self {
            threshold: gap.threshold,
            margin: margin * gap.scale,
            typical,
            drops_side_lobes: false,
        }
    }

    /// Whether the scores fall off without a gap, as those of natural things do.
    pub(super) fn is_gradual(&self) -> bool {
        self.drops_side_lobes && self.margin == UNCLEAR_MARGIN
    }

    pub fn is_of_upright_correlation(&self) -> bool {
        self.typical.is_some()
    }

    /// The threshold for windows that the edge cuts. Chance gives those more, so the poorest are left out.
    pub fn for_cut_windows(&self, whole: &[Candidate]) -> f32 {
        let least = if self.is_gradual() {
            CUT_SCORE * typical(whole)
        } else {
            LEAST_BEST
        };
        self.threshold.max(least)
    }

    pub fn is_close(&self, score: f32) -> bool {
        (score - self.threshold).abs() < self.margin
    }
}

/// What else is known of upright correlations.
pub struct Background {
    /// The best score of the template's negative, which is in no picture.
    pub chance: f32,
    /// The standard deviation of each candidate's window.
    pub contrasts: Vec<f32>,
}

pub struct Decision {
    /// The threshold for other pictures to follow, or `None` if this one has no match.
    pub shared_threshold: Option<SharedThreshold>,
    /// The candidates that may be counted, or shown as near misses.
    pub candidates: Vec<Candidate>,
}

/// Whether later candidates no longer matter.
pub fn has_enough(method: Method, candidates: &[Candidate]) -> bool {
    let is_long = candidates.len() >= USUAL_FETCH;
    match candidates
        .len()
        .checked_sub(SIDE_PEAKS_CHECKED)
        .map(|index| candidates[index].found.score)
    {
        Some(score) if method == Method::CcoeffNormed => {
            let has_passed_any_threshold = || candidates.len() > 4 * most_counted(candidates, typical(candidates));
            score < FAINTEST_FETCHED || (is_long && score < LEAST_BEST && has_passed_any_threshold())
        }
        _ => is_long,
    }
}

/// `given` is another picture's threshold, which this one follows.
pub fn decide(
    method: Method,
    candidates: Vec<Candidate>,
    ending: Ending,
    background: Option<&Background>,
    given: Option<SharedThreshold>,
) -> Decision {
    let Some(background) = background else {
        // Objects may be covered to any degree, so among shapes a slight gap means nothing.
        let usual = |gap: Gap| match method.usual_threshold() {
            Some(threshold) if method == Method::Shape && gap.clarity < CLEAR_GAP => Gap { threshold, ..gap },
            _ => gap,
        };
        let from_gap = || gap::widest(method, &candidates, ending).map(|gap| SharedThreshold::at(usual(gap), None));
        return Decision {
            shared_threshold: given.or_else(from_gap),
            candidates,
        };
    };
    let best = candidates.first().map_or(0.0, |best| best.found.score);
    let shared_threshold = match given {
        _ if !stands_out(best, background.chance, given) => None,
        Some(given) => Some(given),
        None => {
            let typical = typical(&candidates);
            let things = without_side_lobes(&candidates, background, typical, 0.0);
            choose(&candidates, &things, ending, typical, background.chance)
        }
    };
    match shared_threshold {
        Some(settled) => follow(candidates, Some(background), settled),
        None => Decision {
            shared_threshold,
            candidates,
        },
    }
}

/// Applies a threshold to a picture that is known to have the object.
pub fn follow(candidates: Vec<Candidate>, background: Option<&Background>, settled: SharedThreshold) -> Decision {
    let candidates = match background.zip(settled.typical).filter(|_| settled.drops_side_lobes) {
        None => candidates,
        Some((background, typical)) => {
            // Objects may fade out gradually, so the faint ones below the threshold belong in the range and a review.
            let faint_from = if settled.is_gradual() { settled.threshold } else { 0.0 };
            without_side_lobes(&candidates, background, typical, faint_from)
        }
    };
    Decision {
        shared_threshold: Some(settled),
        candidates,
    }
}

pub(super) fn reaching(candidates: &[Candidate], score: f32) -> usize {
    candidates.partition_point(|candidate| candidate.found.score >= score)
}

pub(super) fn typical(candidates: &[Candidate]) -> f32 {
    let others = &candidates[reaching(candidates, OWN_SCORE)..];
    let best = &others[..others.len().min(FEW)];
    let Some(last) = best.len().checked_sub(1) else {
        return 1.0;
    };
    best[last / 2].found.score.midpoint(best[best.len() / 2].found.score)
}

/// Natural things of another shape than the box's score no more than chance does. So under another picture's gradual
/// threshold any fair score passes here, and the matches' looks decide later.
fn stands_out(best: f32, chance: f32, given: Option<SharedThreshold>) -> bool {
    let passes_elsewhere =
        |given: SharedThreshold| given.is_gradual() || given.typical.is_some_and(|typical| best >= AS_GOOD * typical);
    best >= LEAST_BEST && (best >= beyond_chance(chance) || given.is_some_and(passes_elsewhere))
}

fn beyond_chance(chance: f32) -> f32 {
    (ABOVE_CHANCE * chance.atanh()).tanh().min(SURE_BEST)
}

/// A side lobe is a poor peak on the flank of a better one, or a likeness that chance gives in a window of quite another
/// contrast and that scores at least `faint_from`.
fn without_side_lobes(
    candidates: &[Candidate],
    background: &Background,
    typical: f32,
    faint_from: f32,
) -> Vec<Candidate> {
    let Background { chance, contrasts } = background;
    let is_side_lobe = |candidate: &Candidate, contrast: f32| {
        let score = candidate.found.score;
        (candidate.covered > SIDE_LOBE_COVER && score < SIDE_LOBE_SCORE * typical)
            || (!CONTRASTS.contains(&(contrast / contrasts[0]))
                && (faint_from..(ABOVE_CHANCE * chance).min(SURE_BEST)).contains(&score))
    };
    let judged = candidates.iter().zip(contrasts);
    judged
        .filter(|&(candidate, &contrast)| !is_side_lobe(candidate, contrast))
        .map(|(thing, _)| *thing)
        .collect()
}

/// A list that swells far beyond its strong matches has reached the background.
fn most_counted(candidates: &[Candidate], typical: f32) -> usize {
    (SWELL * reaching(candidates, STRONG * typical) as f32) as usize
}

/// Raises a threshold over the side lobes in its gap, if there is room, so that the same number typed in gives the same
/// list.
fn above_side_lobes(threshold: f32, all: &[Candidate], things: &[Candidate]) -> f32 {
    let weakest = things[..reaching(things, threshold)]
        .last()
        .map_or(threshold, |thing| thing.found.score);
    let next = all.get(reaching(all, weakest)).map_or(0.0, |next| next.found.score);
    if weakest - next > 2.0 * CLEAR_MARGIN {
        weakest.midpoint(next).max(threshold)
    } else {
        threshold
    }
}

fn choose(
    all: &[Candidate],
    things: &[Candidate],
    ending: Ending,
    typical: f32,
    chance: f32,
) -> Option<SharedThreshold> {
    let is_tiny = all.iter().all(|candidate| candidate.found.area() < FEW_PIXELS);
    if is_tiny && typical < SURE_BEST && typical.atanh() < NEAR_CHANCE * chance.atanh() {
        return Some(SharedThreshold {
            threshold: beyond_chance(chance),
            margin: UNCLEAR_MARGIN,
            typical: Some(typical),
            drops_side_lobes: false,
        });
    }
    let widest = |candidates| gap::widest(Method::CcoeffNormed, candidates, ending);
    if reaching(things, PLAUSIBLE * typical) <= FEW {
        return widest(all).map(|gap| SharedThreshold::at(gap, Some(typical)));
    }
    let apart: Vec<_> = things.iter().map(|thing| Candidate::from(thing.found)).collect();
    let gap = widest(&apart)?;
    let at = |threshold, margin| {
        Some(SharedThreshold {
            threshold,
            margin,
            typical: Some(typical),
            drops_side_lobes: true,
        })
    };
    // The best few of many natural things often lie far apart by chance.
    let above = &things[..reaching(things, gap.threshold)];
    let is_by_chance = above.len() <= FEW && above.last().is_some_and(|last| last.found.score < COPY);
    if gap.clarity >= CLEAR_GAP && !is_by_chance {
        return at(above_side_lobes(gap.threshold, all, things), CLEAR_MARGIN);
    }
    let [best, second] = [0, 1].map(|rank| things[rank].found.score);
    if best - second > LONE_LEAD && typical > FAMILY * chance {
        return at(best.midpoint(second), CLEAR_MARGIN);
    }
    if typical < LEAST_BEST.min(chance) {
        return widest(all).map(|gap| SharedThreshold::at(gap, Some(typical)));
    }
    let most = most_counted(things, typical);
    let background = things
        .get(most)
        .map_or(0.0, |next| next.found.score.midpoint(things[most - 1].found.score));
    at(background.max(LOWEST_THRESHOLD * typical), UNCLEAR_MARGIN)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Match;

    /// How many are counted if these scores lead thirty that fall evenly from 0.59.
    fn counted(best: &[f32]) -> usize {
        let scores = best
            .iter()
            .copied()
            .chain((0..30).map(|rank| 0.59 - 0.015 * rank as f32));
        let candidates: Vec<Candidate> = scores.map(|score| Match::square(0, 0, 4, score).into()).collect();
        let background = Background {
            chance: 0.6,
            contrasts: vec![1.0; candidates.len()],
        };
        let decision = decide(Method::CcoeffNormed, candidates, Ending::Whole, Some(&background), None);
        reaching(&decision.candidates, decision.shared_threshold.unwrap().threshold)
    }

    #[test]
    fn a_gap_after_a_few_peaks_ends_the_count_only_if_they_are_copies() {
        assert_eq!(counted(&[0.97, 0.95, 0.93, 0.9, 0.88]), 5);
        assert_eq!(counted(&[0.88, 0.78, 0.76, 0.75, 0.74]), 29);
    }
}
