//! The zones and the classes that a count is broken down by.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::zone::Zone;
use super::{FrameMatches, Limit, Match, Point, Row, Tally};
use crate::{Error, Result};

/// The objects that lie within all of some limits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Class {
    pub name: String,
    pub limits: Vec<Limit>,
}

impl Class {
    /// Makes one class of those that share a name.
    pub fn merged(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut merged = Vec::<Self>::new();
        for class in all {
            match merged.iter_mut().find(|earlier| earlier.name == class.name) {
                Some(earlier) => earlier.limits.extend(class.limits),
                None => merged.push(class),
            }
        }
        merged
    }
}

/// `NAME:COLUMN=FROM:TO`
impl FromStr for Class {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let colon = text.rfind('=').and_then(|equals| text[..equals].rfind(':'));
        match colon.map(|colon| (text[..colon].trim(), &text[colon + 1..])) {
            Some((name, limit)) if !name.is_empty() => Ok(Self {
                name: name.into(),
                limits: vec![limit.parse()?],
            }),
            _ => Err(Error::input(format!(
                "`{text}` is not a class. Write a name, a column and its two ends, as in dark:mean_0=0:90."
            ))),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Groups {
    /// Each zone, with the number of its pixels that were searched.
    pub zones: Vec<(Zone, u64)>,
    pub classes: Vec<Class>,
}

impl Groups {
    /// Zones may overlap, and an object then counts in each.
    pub fn zones_at(&self, at: Point) -> impl Iterator<Item = &Zone> {
        self.zones
            .iter()
            .map(|(zone, _)| zone)
            .filter(move |zone| zone.shape.contains(at))
    }

    /// An object has only the first class that it fits, so that shares add up.
    pub fn class_of(&self, row: &Row<'_>) -> Option<usize> {
        let fits = |class: &Class| class.limits.iter().all(|limit| limit.holds(row));
        self.classes.iter().position(fits)
    }
}

/// The count of one kind in one zone and one class, or in the whole picture where there are none.
pub struct GroupCount<'a> {
    pub kind: usize,
    pub zone: Option<&'a Zone>,
    pub class: Option<&'a Class>,
    pub tally: Tally,
    /// The count of all classes, and of none.
    pub total: usize,
    /// What was searched of the zone, in the square of the picture's unit, or else in pixels.
    pub area: Option<f64>,
}

impl GroupCount<'_> {
    pub fn share(&self) -> Option<f64> {
        (self.total > 0).then(|| self.tally.count() as f64 / self.total as f64)
    }

    pub fn density(&self) -> Option<f64> {
        self.area
            .filter(|area| *area > 0.0)
            .map(|area| self.tally.count() as f64 / area)
    }
}

/// Each item, or else one `None`.
fn each_or_none<T>(all: &[T]) -> impl Iterator<Item = Option<&T>> {
    all.iter().map(Some).chain(all.is_empty().then_some(None))
}

impl FrameMatches {
    #[doc(hidden)]
    pub fn class_of(&self, found: &Match) -> Option<usize> {
        self.measurements.groups.class_of(&Row {
            pixel_size: self.pixel_size.as_ref(),
            ..Row::new(found, &self.measurements)
        })
    }

    /// A class's part of the whole count, as in "12 of 44, 27%".
    #[doc(hidden)]
    pub fn share_of(&self, class: usize) -> String {
        let counted = || self.matches.iter().filter(|found| !found.is_lost());
        let (count, all) = (
            counted().filter(|found| self.class_of(found) == Some(class)).count(),
            counted().count(),
        );
        if all == 0 {
            return "0 of 0".into();
        }
        format!("{count} of {all}, {:.0}%", 100.0 * count as f64 / all as f64)
    }

    /// A count for each kind, zone and class.
    #[doc(hidden)]
    pub fn group_counts(&self) -> Vec<GroupCount<'_>> {
        let (groups, mut counts) = (&self.measurements.groups, Vec::new());
        let pixel = self
            .pixel_size
            .as_ref()
            .map_or(1.0, |size| size.sides[0] * size.sides[1]);
        for (kind, whole) in self.tallies.iter().enumerate() {
            for zone in each_or_none(&groups.zones) {
                let belongs = |found: &&Match| {
                    found.template == kind
                        && !found.is_lost()
                        && zone.is_none_or(|(zone, _)| zone.shape.contains(found.centre()))
                };
                let [listed, rejected] = [&self.matches, &self.rejected].map(|rows| {
                    let rows = rows.iter().filter(belongs);
                    rows.map(|found| (found, self.class_of(found))).collect::<Vec<_>>()
                });
                for (index, class) in each_or_none(&groups.classes).enumerate() {
                    let is_of_class = |row: &&(&Match, Option<usize>)| class.is_none() || row.1 == Some(index);
                    let (added, found): (Vec<&(&Match, _)>, Vec<_>) =
                        listed.iter().filter(is_of_class).partition(|row| row.0.is_added());
                    counts.push(GroupCount {
                        kind,
                        zone: zone.map(|(zone, _)| zone),
                        class,
                        tally: whole.part(found.len(), added.len(), rejected.iter().filter(is_of_class).count()),
                        total: listed.len(),
                        area: zone.map(|(_, pixels)| *pixels as f64 * pixel),
                    });
                }
            }
        }
        counts
    }

    /// The unit of a zone's area.
    #[doc(hidden)]
    pub fn area_unit(&self) -> String {
        self.pixel_size
            .as_ref()
            .map_or("px".into(), |size| format!("{}²", size.unit))
    }
}
