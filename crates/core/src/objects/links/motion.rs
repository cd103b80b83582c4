//! How objects step from one frame to the next.

use std::f64::consts::PI;

use glam::DVec2;

use crate::Match;

/// No place is known better than this many pixels.
const LEAST_SPREAD: f64 = 0.5;
/// What the earlier frames say counts as at most so many steps.
const MEMORY: f64 = 30.0;

/// A step of so many spreads is a leap.
const LEAP: f64 = 4.0;

/// Student's t in the plane, with four degrees of freedom, since objects do swerve.
#[derive(Clone, Copy)]
pub struct Bell {
    pub centre: DVec2,
    pub spread: f64,
    pub weight: f64,
}

impl Bell {
    fn height(&self) -> f64 {
        self.weight / (2.0 * PI * self.spread * self.spread)
    }

    pub fn density_at(&self, at: DVec2) -> f64 {
        self.height() / (1.0 + at.distance_squared(self.centre) / (4.0 * self.spread * self.spread)).powi(3)
    }

    /// The distance beyond which the density is below this one.
    pub fn reach(&self, density: f64) -> f64 {
        2.0 * self.spread * ((self.height() / density).cbrt() - 1.0).max(0.0).sqrt()
    }
}

/// This is 0 for no values.
pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    match values.len() {
        0 => 0.0,
        count => values[(count - 1) / 2].midpoint(values[count / 2]),
    }
}

/// The deviation along each axis, of normal steps with the same median length.
pub fn spread_of(steps: impl Iterator<Item = DVec2>) -> f64 {
    (median(steps.map(DVec2::length)) / 1.177).max(LEAST_SPREAD)
}

/// One step of one track, without what all have in common.
pub struct Step {
    pub taken: DVec2,
    /// The track's velocity before it, if it had one.
    pub velocity: Option<DVec2>,
    /// How far it ended from where it was expected.
    pub miss: DVec2,
}

/// What holds for all objects of a movie. A track goes by this until it has taken some steps of its own.
#[derive(Clone, Copy, Default)]
pub struct Steps {
    /// The spread of a track's first step, and of the misses of later ones.
    pub fresh: f64,
    pub settled: f64,
    /// The share of its velocity that an object keeps: 0 if it diffuses, and 1 if it goes straight on.
    pub persistence: f64,
    /// The share of steps that are far longer than most.
    pub leaps: f64,
    /// How many steps, and how many later ones, those rest on.
    counts: [f64; 2],
}

impl Steps {
    pub fn are_known(&self) -> bool {
        self.counts[0] > 0.0
    }

    /// The chance that a track's first step is a leap. It is never ruled out, since no leap may have been linked yet.
    pub fn chance_of_leap(&self) -> f64 {
        self.leaps + 1.0 / (self.counts[0] + 6.0)
    }

    /// Before any step, objects are taken to move a part of their size, or of the way to their neighbours.
    pub fn or_guessed(mut self, objects: &[Match], [width, height]: [u32; 2]) -> Self {
        if !self.are_known() {
            let spacing = (f64::from(width) * f64::from(height) / objects.len().max(1) as f64).sqrt();
            self.fresh = (median(objects.iter().map(Match::size)) / 2.0).max(spacing / 8.0);
        }
        if self.counts[1] == 0.0 {
            (self.settled, self.persistence) = (self.fresh, 0.5);
        }
        self
    }

    pub fn learn(&mut self, steps: impl Iterator<Item = Step>) {
        let steps: Vec<_> = steps.collect();
        let later: Vec<_> = steps.iter().filter_map(|step| Some((step, step.velocity?))).collect();
        let [all_share, later_share] = [(0, steps.len()), (1, later.len())].map(|(index, count)| {
            let total = self.counts[index] + count as f64;
            self.counts[index] = total.min(MEMORY);
            count as f64 / total.max(1.0)
        });
        self.fresh += all_share * (spread_of(steps.iter().map(|step| step.taken)) - self.fresh);
        let leaps = steps
            .iter()
            .filter(|step| step.taken.length() > LEAP * self.fresh)
            .count();
        self.leaps += all_share * (leaps as f64 / steps.len().max(1) as f64 - self.leaps);
        self.settled += later_share * (spread_of(later.iter().map(|(step, _)| step.miss)) - self.settled);
        let kept = |(step, velocity): &(&Step, DVec2)| step.taken.dot(*velocity) / velocity.length_squared().max(1e-9);
        self.persistence += later_share * (median(later.iter().map(kept)).clamp(0.0, 1.0) - self.persistence);
    }
}
