//! Estimates how far an automatic count may be off. `docs/accuracy.md` says how often the range holds the truth.
//!
//! The peaks near the threshold tell only how much the threshold matters. An object that scores badly, or that shares a
//! peak with its neighbour, is not among them. So the range also depends on how good and how crowded the matches are.

use super::auto_threshold::{self, OWN_SCORE, SharedThreshold};
use super::suppress::Candidate;
use crate::Rect;

/// Matches that typically score this much are copies, and none is missed. Under the second score they vary freely.
const COPIES: [f32; 2] = [0.97, 0.94];
/// The quality of correlations is the typical score times its ratio to chance, after Fisher's transform. They are good
/// from the first value up, and poor from the second down.
const CORRELATION: [f32; 2] = [0.71, 0.66];
/// The same for the median likeness of a model's matches.
const LIKENESS: [f32; 2] = [0.63, 0.6];
/// Crowding is the share of the matches that touch a better one or the picture's edge. Where the count is otherwise
/// clear, it is in full doubt from this crowding up.
const TOUCHING: [f32; 2] = [0.0, 0.25];
/// From this crowding up, the gaps between things begin to pass for things.
const CROWDED: [f32; 2] = [0.5, 0.7];
/// A box that finds only itself may have as many of its kind as there are peaks with this share of the next best.
const RUNNERS_UP: f32 = 0.75;
const FAINTEST_RUNNER_UP: f32 = 0.3;
/// A share of fewer matches than this would round to none, and hide a peak that is close.
const FEW: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Doubt {
    /// The share of the matches that may be no objects.
    pub wrong: f32,
    /// The objects that may have been missed or merged, for each match.
    pub missed: f32,
    /// So many more may have been missed, whatever the count is.
    pub missed_anyway: usize,
    /// The shares already allow for the peaks near the threshold.
    pub covers_close_peaks: bool,
}

/// From 0 at the first bound to 1 at the second.
fn ramp(value: f32, [start, end]: [f32; 2]) -> f32 {
    ((value - start) / (end - start)).clamp(0.0, 1.0)
}

impl Doubt {
    /// Beyond a clear gap, objects that touch may share a peak.
    const CLEAR: Self = Self::of(0.0, 0.27);
    /// Scores that fall off without a gap.
    const SPARSE: Self = Self::of(0.02, 0.265);
    const DENSE: Self = Self::of(0.15, 0.135);
    const POOR_CORRELATION: Self = Self::of(0.9, 2.0);
    const LEARNED: Self = Self::of(0.1, 0.16);
    const POOR_LIKENESS: Self = Self::of(0.75, 1.0);
    const NONE: Self = Self::of(0.0, 0.0);

    const fn of(wrong: f32, missed: f32) -> Self {
        Self {
            wrong,
            missed,
            missed_anyway: 0,
            covers_close_peaks: true,
        }
    }

    fn towards(self, other: Self, share: f32) -> Self {
        Self {
            wrong: self.wrong + share * (other.wrong - self.wrong),
            missed: self.missed + share * (other.missed - self.missed),
            ..self
        }
    }

    /// For upright correlations in a picture that ends at `bounds`.
    pub fn of_correlations(candidates: &[Candidate], settled: SharedThreshold, chance: f32, bounds: Rect) -> Self {
        let counted = &candidates[..auto_threshold::reaching(candidates, settled.threshold)];
        if let [own] = counted
            && own.found.score >= OWN_SCORE
        {
            let others = auto_threshold::typical(candidates);
            let may_be_more = (FAINTEST_RUNNER_UP..chance).contains(&others);
            let runners_up = auto_threshold::reaching(candidates, RUNNERS_UP * others) - 1;
            return Self {
                missed_anyway: if may_be_more { runners_up } else { 0 },
                ..Self::default()
            };
        }
        let whole: Vec<_> = counted
            .iter()
            .filter(|one| one.found.lies_in(bounds))
            .copied()
            .collect();
        let typical = auto_threshold::typical(&whole);
        let quality = typical * typical.min(0.99).atanh() / chance.clamp(0.01, 0.99).atanh();
        let crowding = crowding(counted, bounds);
        let good = if settled.is_gradual() {
            let unclear = ramp(crowding + close_share(candidates, settled), TOUCHING);
            Self::NONE.towards(Self::SPARSE.towards(Self::DENSE, ramp(crowding, CROWDED)), unclear)
        } else {
            Self::NONE.towards(Self::CLEAR, ramp(crowding, TOUCHING))
        };
        Self {
            covers_close_peaks: settled.is_gradual() && typical < COPIES[0] && counted.len() >= FEW,
            ..good.unless_copies(typical, Self::POOR_CORRELATION, ramp(quality, CORRELATION))
        }
    }

    /// For a model's candidates, of which those that count have this median likeness to the mean object.
    pub fn of_learned(candidates: &[Candidate], likeness: f32, bounds: Rect) -> Self {
        let settled = SharedThreshold::LEARNED;
        let counted = &candidates[..auto_threshold::reaching(candidates, settled.threshold)];
        let unclear = crowding(counted, bounds) + close_share(candidates, settled);
        let good = Self::NONE.towards(Self::LEARNED, ramp(unclear, TOUCHING));
        Self {
            covers_close_peaks: likeness < COPIES[0] && counted.len() >= FEW,
            ..good.unless_copies(likeness, Self::POOR_LIKENESS, ramp(likeness, LIKENESS))
        }
    }

    /// This doubt with a share of the `poor` one, or none if the matches score as copies do.
    fn unless_copies(self, typical: f32, poor: Self, share: f32) -> Self {
        Self::NONE.towards(self.towards(poor, share), ramp(typical, COPIES))
    }
}

fn crowding(counted: &[Candidate], bounds: Rect) -> f32 {
    let touching = counted
        .iter()
        .filter(|one| one.covered > 0.0 || !one.found.lies_in(bounds));
    touching.count() as f32 / counted.len().max(1) as f32
}

/// The peaks near the threshold, for each match.
fn close_share(candidates: &[Candidate], settled: SharedThreshold) -> f32 {
    let close = candidates.iter().filter(|one| settled.is_close(one.found.score));
    close.count() as f32 / auto_threshold::reaching(candidates, settled.threshold).max(1) as f32
}
