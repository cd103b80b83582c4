//! The matches of one picture, with its name.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, Serializer};

use super::links::Link;
use super::{Match, Measurements, Objects, Outline, Tally, Tracking};
use crate::pixels::PixelSize;
use crate::{Image, Result};

/// What was found in one frame.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FrameMatches {
    /// The frame's file.
    #[serde(serialize_with = "as_shown")]
    pub path: PathBuf,
    /// The frame's page in that file, from 0.
    pub page: u32,
    /// The matches, best first. When one object is tracked, it has a match even if it is lost.
    pub matches: Vec<Match>,
    /// How the object was followed, when tracking one.
    pub tracking: Option<Tracking>,
    /// How the inputs were reconciled, which settings had no effect, and why there may be no matches.
    pub notes: Vec<String>,
    /// What the recipe's corrections took off the list.
    pub rejected: Vec<Match>,
    /// Seconds since the file's first page, if the file says.
    pub time: Option<f64>,
    #[doc(hidden)]
    pub pixel_size: Option<PixelSize>,
    #[doc(hidden)]
    pub measurements: Measurements,
    /// The count of each kind.
    #[doc(hidden)]
    pub tallies: Vec<Tally>,
    /// When tracking, the number of its movie, and of the frames before it there.
    #[doc(hidden)]
    pub place_in_movie: [usize; 2],
}

/// A path need not be Unicode.
fn as_shown<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

impl FrameMatches {
    /// A frame's matches, with a count for each of the `kinds`.
    #[doc(hidden)]
    pub fn new(path: PathBuf, page: u32, set: &Objects, kinds: usize) -> Self {
        let (matches, rejected, tallies) = (set.matches.clone(), set.rejected.clone(), set.tallies(kinds));
        Self {
            path,
            page,
            matches,
            tracking: None,
            notes: Vec::new(),
            rejected,
            time: None,
            pixel_size: None,
            measurements: set.measurements.clone(),
            tallies,
            place_in_movie: [0; 2],
        }
    }

    /// A pixel's width and height, and their unit, if the recipe or the file gives them.
    pub fn pixel_size(&self) -> Option<([f64; 2], &str)> {
        self.pixel_size.as_ref().map(|size| (size.sides, size.unit.as_str()))
    }

    /// The pixels of one of these matches, with its area and other sizes, if it has been outlined.
    pub fn outline(&self, found: &Match) -> Option<&Outline> {
        self.measurements.outline(found)
    }

    /// An image of the frame's size, with each match's [`Match::id`] on its outline or else its box, and 0 elsewhere.
    pub fn labels(&self) -> Result<Image> {
        self.measurements.labels(&self.matches)
    }

    /// If an automatic threshold had no clear place, the counts that a somewhat stricter and a looser one give.
    pub fn uncertain_count(&self) -> Option<RangeInclusive<usize>> {
        self.tallies.iter().sum::<Tally>().range()
    }

    /// Puts each match on its track, whose number becomes its id.
    #[doc(hidden)]
    pub fn set_links(&mut self, links: &[Link]) {
        let ids = self.matches.iter().zip(links.iter().map(|link| link.track));
        self.measurements.renumber(ids);
        for (found, link) in self.matches.iter_mut().zip(links) {
            (found.id, found.track, found.lineage) = (link.track, Some((link.track, link.status)), link.lineage);
        }
        self.rejected.iter_mut().for_each(|found| found.id = 0);
    }

    /// Leaves only the tracked object. If that is lost, it is not counted.
    #[doc(hidden)]
    pub fn follow(&mut self, objects: Vec<Match>) {
        self.tracking = Some(objects.first().and_then(Match::tracking).unwrap_or(Tracking::Lost));
        self.tallies.fill(Tally::default());
        for found in objects.iter().filter(|found| !found.is_lost()) {
            self.tallies[found.template].found += 1;
        }
        self.matches = objects;
    }
}
