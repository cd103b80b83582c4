//! Checks candidates against the examples.
//!
//! A filter says how far a place stands out from the background that was studied, and anything with enough contrast
//! can do so. Likeness is the correlation with the mean object, which contrast does not raise.

use matchlight_core::Match;
use matchlight_core::objects::auto_threshold::SharedThreshold;

use super::features::{COLOUR, EDGE, LIGHTNESS, TONES};
use super::model::{Filters, Model, Reference};
use super::patch::{Patch, Taper};

/// A candidate needs this share of the likeness that the best objects had.
const LEAST_LIKENESS: f32 = 0.4;
/// A picture's best candidates need this share of the presence that the best objects had.
pub const PRESENT_FROM: f32 = 0.68;
/// A picture with this share of what it needs counts none, but its range allows for all.
pub const NEARLY_PRESENT: f32 = 0.85;
/// So many of the best candidates speak for a picture.
pub const SAMPLE: usize = 32;
/// The contrast of a picture's objects is that of the best few, if they have this share of the best response.
const FEW: usize = 10;
const GOOD: f32 = 0.6;
/// A candidate gains nothing from more than this many times that contrast.
const MOST_CONTRAST: f32 = 1.25;
const LEVELLED: [usize; 4] = [LIGHTNESS, EDGE, COLOUR[0], COLOUR[1]];

/// How a patch compares with the mean object.
#[derive(Clone, Copy)]
pub struct Look {
    pub likeness: f32,
    /// The likeness to the mean over all angles. Straight edges fit that far less than they fit a turned object.
    pub presence: f32,
    pub contrast: f32,
}

#[derive(Clone, Copy)]
pub struct Checked {
    pub found: Match,
    pub look: Look,
}

pub struct Prototype {
    taper: Taper,
    /// Their score is the likeness times the patch's norm.
    filters: Filters,
    /// The same for the presence.
    round: Patch,
}

impl Prototype {
    pub fn new(means: &Filters, length: f32) -> Self {
        let taper = Taper::new(length);
        let centred = means.0.each_ref().map(|mean| taper.centred(mean, &LEVELLED));
        let filters = Filters(centred.each_ref().map(|mean| taper.apply(mean)));
        let norm = (filters.0[0].dot(&centred[0]) + filters.0[1].dot(&centred[1])).sqrt();
        let [round, ..] = centred[0].symmetric().harmonics();
        let round = taper.centred(&round, &LEVELLED);
        let round_norm = taper.apply(&round).dot(&round).sqrt();
        Self {
            round: taper.apply(&round).times(round_norm.max(1e-9).recip()),
            filters: filters.times(norm.max(1e-9).recip()),
            taper,
        }
    }

    pub fn compare(&self, patch: &Patch) -> Look {
        let centred = self.taper.centred(patch, &LEVELLED);
        let squares = self.taper.squares(&centred);
        let norm = squares.iter().sum::<f32>().sqrt().max(1e-9);
        Look {
            likeness: self.filters.score(&centred) / norm,
            presence: self.round.dot(&centred) / norm,
            contrast: TONES.iter().map(|&channel| squares[channel]).sum::<f32>().sqrt(),
        }
    }
}

/// The median of the highest `count`.
pub fn median_of_best(values: impl Iterator<Item = f32>, count: usize) -> Option<f32> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(|a, b| b.total_cmp(a));
    values.truncate(count);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}

/// The candidates that come near the first one's response.
pub fn good<'a>(model: &Model, best: impl Iterator<Item = &'a Checked>) -> impl Iterator<Item = &'a Checked> {
    let mut best = best.peekable();
    let least = best
        .peek()
        .map_or(0.0, |first| model.score_of(GOOD * model.response(first.found.score)));
    best.filter(move |checked| checked.found.score >= least)
}

/// The contrast of the best candidates, which come first. Those that are like the object are preferred.
pub fn contrast_of(model: &Model, least_presence: f32, best: &[Checked]) -> Option<f32> {
    let has_any = best.iter().any(|checked| checked.look.presence >= least_presence);
    let alike = best
        .iter()
        .filter(|checked| !has_any || checked.look.presence >= least_presence);
    let few = good(model, alike).take(FEW);
    median_of_best(few.map(|checked| checked.look.contrast), FEW).filter(|contrast| contrast.is_normal())
}

/// The presence of the most alike third of the best candidates that reach the threshold.
pub fn presence_of(model: &Model, contrast: f32, best: &[Checked]) -> Option<f32> {
    of_best_third(sample(model, contrast, best).map(|look| look.presence))
}

pub fn sample(model: &Model, contrast: f32, best: &[Checked]) -> impl Iterator<Item = Look> {
    let counted = best.iter().filter(move |checked| {
        checked.found.score >= SharedThreshold::LEARNED.threshold && !is_only_bright(model, contrast, checked)
    });
    counted.take(SAMPLE).map(|checked| checked.look)
}

pub fn of_best_third(values: impl Iterator<Item = f32>) -> Option<f32> {
    let values: Vec<_> = values.collect();
    median_of_best(values.iter().copied(), (values.len() / 3).max(1))
}

/// Whether it would miss the threshold if it had no more contrast than the objects, as a hard straight edge does.
fn is_only_bright(model: &Model, contrast: f32, checked: &Checked) -> bool {
    let excess = checked.look.contrast / (MOST_CONTRAST * contrast);
    excess > 1.0 && model.score_of(model.response(checked.found.score) / excess) < SharedThreshold::LEARNED.threshold
}

/// In a picture that does not seem to have the object, a candidate must be as like it as the best objects were.
pub fn may_count(model: &Model, reference: &Reference, is_present: bool, checked: &Checked) -> bool {
    let share = if is_present { LEAST_LIKENESS } else { 1.0 };
    checked.look.likeness >= share * reference.likeness && !is_only_bright(model, reference.contrast, checked)
}
