//! A count, with where it came from and how sure it is.

use std::iter::Sum;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::{Doubt, Match, Objects, Origin};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub found: usize,
    pub added: usize,
    pub rejected: usize,
    /// How many of the matches that the user has not looked at may be no objects.
    pub may_go: usize,
    /// How many objects may have been missed.
    pub may_come: usize,
}

impl Tally {
    pub fn count(&self) -> usize {
        self.found + self.added
    }

    /// Widens the range. What the user has added or rejected is no longer in doubt, and only `open` matches may go.
    fn allow_for(&mut self, doubt: &Doubt, open: usize, is_full: bool) {
        let listed = (self.found + self.rejected) as f32;
        // The best match is not doubted, since it is often the box itself.
        let wrong = ((doubt.wrong * listed).round().min(listed - 1.0) as usize).saturating_sub(self.rejected);
        let missed = ((doubt.missed * listed).round() as usize + doubt.missed_anyway).saturating_sub(self.added);
        if doubt.covers_close_peaks {
            (self.may_go, self.may_come) = (0, 0);
        }
        self.may_go = self.may_go.max(wrong).min(open);
        self.may_come = if is_full { 0 } else { self.may_come.max(missed) };
    }

    /// The tally of some of these objects, which have their share of the doubt.
    #[must_use]
    pub fn part(&self, found: usize, added: usize, rejected: usize) -> Self {
        let share = if self.count() == 0 {
            1.0
        } else {
            (found + added) as f64 / self.count() as f64
        };
        let [may_go, may_come] = [self.may_go, self.may_come].map(|whole| (share * whole as f64).round() as usize);
        Self {
            found,
            added,
            rejected,
            may_go: may_go.min(found),
            may_come,
        }
    }

    pub fn at_least(&self) -> usize {
        self.count() - self.may_go
    }

    pub fn at_most(&self) -> usize {
        self.count() + self.may_come
    }

    /// The range in which the count lies, or `None` if there is no doubt.
    pub fn range(&self) -> Option<RangeInclusive<usize>> {
        (self.may_go + self.may_come > 0).then(|| self.at_least()..=self.at_most())
    }
}

impl<'a> Sum<&'a Self> for Tally {
    fn sum<I: Iterator<Item = &'a Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, tally| Self {
            found: sum.found + tally.found,
            added: sum.added + tally.added,
            rejected: sum.rejected + tally.rejected,
            may_go: sum.may_go + tally.may_go,
            may_come: sum.may_come + tally.may_come,
        })
    }
}

impl Objects {
    /// One for each kind, and at least this many.
    pub fn tallies(&self, kinds: usize) -> Vec<Tally> {
        let all = self.matches.iter().chain(&self.near_misses).chain(&self.rejected);
        let mut tallies = vec![Tally::default(); all.map(|found| found.template + 1).fold(kinds, usize::max)];
        let is_close = |found: &Match| {
            self.shared_threshold
                .is_some_and(|shared_threshold| shared_threshold.is_close(found.score))
        };
        for found in self.matches.iter().filter(|found| !found.is_lost()) {
            let tally = &mut tallies[found.template];
            *(if found.is_added() {
                &mut tally.added
            } else {
                &mut tally.found
            }) += 1;
            tally.may_go += usize::from(found.origin == Origin::Found && is_close(found));
        }
        // Those that a maximum has kept off the list would not come with a looser threshold.
        let is_full = self
            .threshold
            .zip(self.near_misses.first())
            .is_some_and(|(threshold, miss)| self.method.reaches(miss.score, threshold));
        for miss in self
            .near_misses
            .iter()
            .filter(|miss| !is_full && !self.is_absent && is_close(miss))
        {
            tallies[miss.template].may_come += 1;
        }
        for rejected in &self.rejected {
            tallies[rejected.template].rejected += 1;
        }
        for (kind, tally) in tallies.iter_mut().enumerate() {
            let is_open = |found: &&Match| found.template == kind && found.origin == Origin::Found;
            if let Some(doubt) = self.doubts.get(kind).or(self.doubts.first()) {
                tally.allow_for(doubt, self.matches.iter().filter(is_open).count(), is_full);
            }
        }
        tallies
    }
}
