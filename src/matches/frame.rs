//! The matches of one picture, with its name.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::{Match, MatchSet, Tally, Tracking};

/// What was found in one frame.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FrameMatches {
    /// The frame's file.
    pub path: PathBuf,
    /// Its page in that file, from 0.
    pub page: u32,
    /// The matches, best first. When tracking there is one at most.
    pub matches: Vec<Match>,
    /// How the object was followed, when tracking.
    pub tracking: Option<Tracking>,
    /// How the inputs were reconciled, which settings had no effect, and why there may be no matches.
    pub notes: Vec<String>,
    /// What the recipe's corrections took off the list.
    pub rejected: Vec<Match>,
    /// For each kind.
    pub(crate) tallies: Vec<Tally>,
}

impl FrameMatches {
    /// With a count for each of so many kinds.
    pub(crate) fn new(path: PathBuf, page: u32, set: &MatchSet, kinds: usize) -> Self {
        let (matches, rejected, tallies) = (set.matches.clone(), set.rejected.clone(), set.tallies(kinds));
        Self { path, page, matches, tracking: None, notes: Vec::new(), rejected, tallies }
    }

    /// If an automatic threshold had no clear place, the counts that a somewhat stricter and a looser one give.
    pub fn uncertain_count(&self) -> Option<RangeInclusive<usize>> {
        self.tallies.iter().sum::<Tally>().range()
    }

    /// Leaves only the tracked object. One that was lost is not counted.
    pub(crate) fn follow(&mut self, status: Tracking, place: Option<Match>) {
        self.tracking = Some(status);
        self.matches = place.into_iter().collect();
        self.tallies =
            vec![Tally { found: usize::from(place.is_some() && status != Tracking::Lost), ..Tally::default() }];
    }
}
