//! The matches of one picture, with its name.

use std::path::PathBuf;

use super::{Match, Tracking};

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
}

impl FrameMatches {
    /// For each of so many templates. An object that was lost is not counted.
    pub(crate) fn counts(&self, templates: usize) -> Vec<usize> {
        let mut counts = vec![0; templates];
        for found in self.matches.iter().filter(|_| self.tracking != Some(Tracking::Lost)) {
            counts[found.template] += 1;
        }
        counts
    }
}
