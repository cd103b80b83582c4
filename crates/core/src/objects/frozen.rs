//! A picture's objects as they were when the user called it done.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::outline::PixelRun;
use super::{MAX_MATCHES, Match, Objects, Origin, Outline};
use crate::{Error, Result};

/// As text it is one line of JSON, since a table for each object would swamp a recipe.
#[derive(Clone, Debug, PartialEq)]
pub struct Frozen(Arc<[FrozenRow]>);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct FrozenRow {
    id: u32,
    kind: usize,
    state: State,
    score: f32,
    corner: [i32; 2],
    size: [u32; 2],
    /// The centre, the angle and the scale.
    pose: [f64; 4],
    mirrored: bool,
    template_size: [u32; 2],
    /// Each is a row, its first column and the one after its last.
    runs: Vec<[u32; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Found,
    Added,
    Rejected,
}

impl Frozen {
    /// What limits have dropped is kept too, so that limits can still be changed for all pictures alike.
    pub fn of(objects: &Objects) -> Self {
        let row = |found: &Match, state: State| FrozenRow {
            id: found.id,
            kind: found.template,
            state,
            score: if found.score.is_finite() { found.score } else { 0.0 },
            corner: [found.x, found.y],
            size: [found.width, found.height],
            pose: [found.center_x, found.center_y, found.angle, found.scale],
            mirrored: found.mirrored,
            template_size: found.template_size,
            runs: objects.measurements.outline(found).map_or_else(Vec::new, |outline| {
                let runs = outline.runs().iter();
                runs.map(|run| [run.y, run.columns.start, run.columns.end]).collect()
            }),
        };
        let counted = objects.matches.iter().chain(&objects.filtered);
        let counted = counted.map(|found| row(found, if found.is_added() { State::Added } else { State::Found }));
        Self(
            counted
                .chain(objects.rejected.iter().map(|found| row(found, State::Rejected)))
                .collect(),
        )
    }

    /// The objects, in place of those that a search has `found`. `kinds` has today's number of each kind.
    pub fn in_place_of(&self, found: &Objects, kinds: &[usize]) -> Result<Objects> {
        let mut objects = Objects {
            method: found.method,
            is_done: true,
            ..Objects::default()
        };
        objects.measurements.picture = found.measurements.picture;
        for row in self.0.iter() {
            let [center_x, center_y, angle, scale] = row.pose;
            let mut restored = Match {
                x: row.corner[0],
                y: row.corner[1],
                width: row.size[0],
                height: row.size[1],
                center_x,
                center_y,
                angle,
                scale,
                id: row.id,
                template: kinds.get(row.kind).copied().unwrap_or(0),
                mirrored: row.mirrored,
                origin: if row.state == State::Added {
                    Origin::Added
                } else {
                    Origin::Confirmed
                },
                ..Match::upright([0, 0], row.template_size, [0.0; 2], row.score)
            };
            if let Some(outline) = row.outline(found.measurements.picture)? {
                restored.box_offset = outline.placing(restored).box_offset;
                objects.measurements.set_outline(row.id, Arc::new(outline));
            }
            let list = if row.state == State::Rejected {
                &mut objects.rejected
            } else {
                &mut objects.matches
            };
            list.push(restored);
        }
        Ok(objects)
    }
}

impl FrozenRow {
    fn outline(&self, [width, height]: [u32; 2]) -> Result<Option<Outline>> {
        let is_in_order = self.runs.is_sorted_by(|a, b| (a[0], a[2]) < (b[0], b[1]));
        let fits = self
            .runs
            .iter()
            .all(|&[y, from, to]| y < height && from < to && to <= width);
        let has_an_id = self.runs.is_empty() || (1..=10 * MAX_MATCHES).contains(&(self.id as usize));
        if !(is_in_order && fits && has_an_id) {
            let message =
                "the objects that were marked as done do not fit this picture. Reopen it, or delete its `done`.";
            return Err(Error::input(message).of_key("corrections"));
        }
        let runs = self.runs.iter().map(|&[y, from, to]| PixelRun { y, columns: from..to });
        Ok(Outline::new(runs.collect()))
    }
}

impl std::fmt::Display for Frozen {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&serde_json::to_string(&*self.0).map_err(|_| std::fmt::Error)?)
    }
}

impl std::str::FromStr for Frozen {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let damaged = |cause| {
            Error::input(format!(
                "the objects of a done picture are damaged ({cause}). Delete its `done`."
            ))
        };
        serde_json::from_str::<Vec<_>>(text)
            .map(|rows| Self(rows.into()))
            .map_err(damaged)
    }
}

crate::choice::serde_as_text!(Frozen);
