//! What a user has said about one picture's matches. It is held by place, so it survives any change of settings.

use std::sync::Arc;

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::found::edges;
use super::{Match, Objects, Origin, Outline, Point, suppress};
use crate::Rect;

/// A match this near a mark, as a share of its size, is the object that was meant.
pub const SAME_THING: f64 = 0.3;
/// A second mark this many pixels from the first says nothing new.
const SAME_MARK: f64 = 2.0;
/// An outline that keeps this share beside a redrawn one is still itself.
const BARELY_TOUCHED: f64 = 0.75;
/// Otherwise its rest needs this share of both areas, and a perimeter of no more times a disk's.
const SMALLEST_REST: f64 = 0.25;
const MOST_RAGGED: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// There is one here that was missed.
    Add,
    /// The one found here is right.
    Keep,
    /// The one found here is not one.
    Remove,
    /// The near miss here was rightly left out.
    Dismiss,
}

impl Verdict {
    pub fn is_for(self) -> bool {
        matches!(self, Self::Add | Self::Keep)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mark {
    pub verdict: Verdict,
    pub at: Point,
    /// The width and height of a box that was drawn round it, in place of whatever was found there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<[u32; 2]>,
    /// An example of its kind. Without one, it is of any kind that is found there, or else of the first.
    pub template: Option<String>,
}

impl Mark {
    pub fn new(verdict: Verdict, at: Point) -> Self {
        Self {
            verdict,
            at,
            size: None,
            template: None,
        }
    }

    pub fn redrawing(rect: Rect) -> Self {
        let middle = |axis: usize| f64::from(rect.origin()[axis]) + f64::from(rect.size()[axis] - 1) / 2.0;
        Self {
            size: Some(rect.size()),
            ..Self::new(Verdict::Add, [middle(0), middle(1)])
        }
    }
}

/// The corners of a polygon.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Polygon(pub Vec<Point>);

impl From<Rect> for Polygon {
    fn from(rect: Rect) -> Self {
        let [left, top, right, bottom] =
            [rect.x, rect.y, rect.right(), rect.bottom()].map(|edge| f64::from(edge) - 0.5);
        Self(vec![[left, top], [right, top], [right, bottom], [left, bottom]])
    }
}

impl Polygon {
    pub fn contains(&self, [x, y]: Point) -> bool {
        self.spans(y).iter().any(|&[left, right]| (left..right).contains(&x))
    }

    /// For a ring round pixels, a line through the middles of its steps, which keeps the ends of its long edges.
    #[must_use]
    pub fn smoothed(&self) -> Self {
        let inset = |(from, to): (Point, Point)| {
            let [from, to] = [from, to].map(DVec2::from);
            let step = ((to - from) / 2.0).clamp_length_max(2.0);
            [from + step, to - step].map(Point::from)
        };
        let mut corners: Vec<_> = edges(&self.0).flat_map(inset).collect();
        corners.dedup();
        Self(corners)
    }

    /// The parts of a row that lie inside. They go by the winding number, so a loop that is drawn twice round is
    /// inside.
    pub fn spans(&self, y: f64) -> Vec<[f64; 2]> {
        let crossing = |(from, to): (Point, Point)| {
            let x = from[0] + (y - from[1]) / (to[1] - from[1]) * (to[0] - from[0]);
            ((from[1] <= y) != (to[1] <= y)).then_some((x, if from[1] < to[1] { 1 } else { -1 }))
        };
        let mut crossings: Vec<_> = edges(&self.0).filter_map(crossing).collect();
        crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut winding = 0;
        let span = |pair: &[(f64, i32)]| {
            winding += pair[0].1;
            (winding != 0).then_some([pair[0].0, pair[1].0])
        };
        crossings.windows(2).filter_map(span).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Corrections {
    pub marks: Vec<Mark>,
    /// Nothing whose centre lies in one of these is found.
    pub leave_out: Vec<Polygon>,
}

impl Corrections {
    pub fn is_empty(&self) -> bool {
        self.marks.is_empty() && self.leave_out.is_empty()
    }

    /// `stand_ins` has a match for each mark, for where the list has none. Also gives the removals that met nothing.
    ///
    /// A model that the marks have taught gets those places right by itself. They still count as added or rejected.
    pub fn apply(&self, set: &Objects, stand_ins: &[Match], is_trained: bool) -> (Objects, Vec<Point>) {
        let mut corrected = set.clone();
        corrected.leave_out(&self.leave_out);

        let first_id = Self::first_id_after(set);
        let with_stand_in = |index: usize| {
            (
                &self.marks[index],
                Match {
                    id: first_id + index as u32,
                    ..stand_ins[index]
                },
            )
        };
        let mut marks: Vec<_> = self.standing().map(with_stand_in).collect();
        // What is added first is safe from a removal beside it.
        marks.sort_by_key(|(mark, _)| !mark.verdict.is_for());
        let mut idle = Vec::new();
        for (mark, stand_in) in marks {
            if mark.verdict.is_for() {
                corrected.accept(mark, stand_in, is_trained);
            } else if !corrected.reject(mark.at) && mark.verdict == Verdict::Remove {
                if is_trained {
                    corrected.rejected.push(stand_in);
                } else {
                    idle.push(mark.at);
                }
            }
            corrected
                .near_misses
                .retain(|miss| miss.distance_to(stand_in.centre()) > SAME_THING * miss.size());
        }
        suppress::sort_best_first(&mut corrected.matches, set.method);
        (corrected, idle)
    }

    /// What the marks add is numbered from this id on, in their order.
    pub fn first_id_after(set: &Objects) -> u32 {
        set.matches.iter().map(|found| found.id).max().unwrap_or(0) + 1
    }

    /// The indices of the marks that no later one at the same place has replaced.
    pub fn standing(&self) -> impl Iterator<Item = usize> {
        let is_same = |a: &Mark, b: &Mark| (a.at[0] - b.at[0]).hypot(a.at[1] - b.at[1]) < SAME_MARK;
        (0..self.marks.len()).filter(move |&index| {
            !self.marks[index + 1..]
                .iter()
                .any(|later| is_same(&self.marks[index], later))
        })
    }
}

impl Objects {
    /// The match at `place` that no mark has claimed: the one whose outline has it, or else the nearest in reach.
    fn nearest(&self, place: Point, is_in_reach: impl Fn(&Match) -> bool) -> Option<usize> {
        let distance = |found: &Match| {
            let distance = found.distance_to(place);
            match self.measurements.outline(found) {
                Some(outline) if outline.contains(place) => Some(0.0),
                Some(_) => (distance <= SAME_THING * found.size()).then_some(distance),
                None => is_in_reach(found).then_some(distance),
            }
        };
        let open = self
            .matches
            .iter()
            .enumerate()
            .filter(|(_, found)| found.origin == Origin::Found);
        let near = open.filter_map(|(index, found)| Some((index, distance(found)?)));
        near.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    }

    fn accept(&mut self, mark: &Mark, stand_in: Match, is_trained: bool) {
        let added = Match {
            origin: Origin::Added,
            ..stand_in
        };
        let same = self.nearest(mark.at, |found| found.distance_to(mark.at) <= SAME_THING * found.size());
        let is_redrawn = mark.size.is_some() && self.measurements.has_outlines();
        let Some(index) = same.filter(|_| !is_redrawn) else {
            return self.matches.push(added);
        };
        let found = &mut self.matches[index];
        if mark.template.is_some() && found.template != stand_in.template {
            let added = Match { id: found.id, ..added };
            *found = self
                .measurements
                .outline(found)
                .map_or(added, |outline| outline.placing(added));
        } else {
            found.origin = if is_trained && mark.verdict == Verdict::Add {
                Origin::Added
            } else {
                Origin::Confirmed
            };
        }
    }

    /// Gives the match with this id an outline, and that outline's box and centre.
    pub fn place(&mut self, id: u32, outline: Outline) {
        if let Some(found) = self.matches.iter_mut().find(|found| found.id == id) {
            *found = outline.placing(*found);
            self.measurements.set_outline(id, Arc::new(outline));
        }
    }

    /// Takes a redrawn outline's pixels from the others. One that loses much stays only if what is left could be an
    /// object. So a box round one of a merged pair splits it, and a box round two pieces joins them.
    pub fn make_room_for(&mut self, drawn: &Outline) {
        for found in self.matches.clone() {
            let Some(old) = self.measurements.outline(&found) else {
                continue;
            };
            let is_an_object = |rest: &Outline| {
                let [kept, of_drawn] = [old, drawn].map(|whole| rest.area() as f64 / whole.area() as f64);
                let is_compact = rest.perimeter() < MOST_RAGGED * std::f64::consts::PI * rest.diameter();
                kept >= BARELY_TOUCHED || (kept.min(of_drawn) >= SMALLEST_REST && is_compact)
            };
            match old.without(drawn).filter(is_an_object) {
                Some(rest) if rest == *old => {}
                Some(rest) => self.place(found.id, rest),
                None => self.matches.retain(|other| other.id != found.id),
            }
        }
    }

    fn reject(&mut self, place: Point) -> bool {
        let index = self.nearest(place, |found| {
            let [across, down] = found.in_own_axes(place);
            across.hypot(down) <= 1.0
        });
        self.rejected.extend(index.map(|index| self.matches.remove(index)));
        index.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_polygon_holds_what_it_winds_round() {
        let horseshoe = Polygon(vec![
            [0.0, 0.0],
            [9.0, 0.0],
            [9.0, 9.0],
            [6.0, 9.0],
            [6.0, 3.0],
            [3.0, 3.0],
            [3.0, 9.0],
            [0.0, 9.0],
        ]);
        let places = [[1.0, 8.0], [4.5, 8.0], [7.0, 8.0], [4.5, 1.0], [10.0, 1.0]];
        let twice = Polygon(horseshoe.0.repeat(2));
        for polygon in [horseshoe, twice] {
            assert_eq!(
                places.map(|place| polygon.contains(place)),
                [true, false, true, true, false]
            );
        }
        assert!(!Polygon(Vec::new()).contains([0.0; 2]));
    }

    #[test]
    fn objects_keep_their_ids_through_corrections() {
        let [first, second, third, missed] = [0, 40, 80, 120].map(|x| Match::square(x, 0, 20, 0.9 - x as f32 / 1e3));
        let mut found = Objects {
            matches: vec![first, second, third],
            ..Objects::default()
        };
        found.number();
        let added = Match { score: 1.0, ..missed };
        let marks = [(Verdict::Add, added), (Verdict::Remove, first)]
            .map(|(verdict, object)| Mark::new(verdict, object.centre()));
        let corrections = Corrections {
            marks: marks.into(),
            leave_out: Vec::new(),
        };
        let (corrected, _) = corrections.apply(&found, &[added, first], false);
        let ids = |rows: &[Match]| rows.iter().map(|row| (row.id, row.x)).collect::<Vec<_>>();
        assert_eq!(ids(&corrected.matches), [(4, 120), (2, 40), (3, 80)]);
        assert_eq!(ids(&corrected.rejected), [(1, 0)]);
    }

    #[test]
    fn of_two_marks_at_one_place_the_later_holds() {
        let found = Match::square(0, 0, 20, 0.9);
        let set = Objects {
            matches: vec![found],
            ..Objects::default()
        };
        for (verdicts, count) in [
            ([Verdict::Add, Verdict::Remove], 0),
            ([Verdict::Remove, Verdict::Add], 1),
        ] {
            let marks = verdicts.map(|verdict| Mark::new(verdict, found.centre())).into();
            let (corrected, _) = Corrections {
                marks,
                leave_out: Vec::new(),
            }
            .apply(&set, &[found; 2], false);
            assert_eq!((corrected.matches.len(), corrected.rejected.len()), (count, 1 - count));
        }
    }
}
