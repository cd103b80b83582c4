//! Keeps each object's number through corrections, which may change every score and so the order.

use serde::{Deserialize, Serialize};

use super::{Match, Objects, SAME_THING};

/// With more objects than this, nobody goes by their numbers.
const MOST_NUMBERED: usize = 2000;

/// Each is a number, and the pixel at the centre of the object that has had it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Numbers(Vec<[u16; 3]>);

impl Numbers {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds the objects that have no number yet. One that has gone keeps its own, in case it comes back.
    pub fn note(&mut self, objects: &Objects) {
        let mut new: Vec<_> = objects
            .rows()
            .filter(|found| self.0.iter().all(|known| u32::from(known[0]) != found.id))
            .take(MOST_NUMBERED + 1)
            .collect();
        new.retain(|found| (1..=u16::MAX.into()).contains(&found.id));
        if self.0.len() + new.len() <= MOST_NUMBERED {
            let entry = |found: &Match| {
                [
                    found.id as u16,
                    found.center_x.round() as u16,
                    found.center_y.round() as u16,
                ]
            };
            self.0.extend(new.into_iter().map(entry));
        }
    }

    /// Gives each object the number of its place, and the others new ones in their order.
    pub fn apply(&self, objects: &mut Objects) {
        let rows: Vec<_> = objects.rows().copied().collect();
        let mut pairs = Vec::new();
        for (row, found) in rows.iter().enumerate() {
            let reach = (SAME_THING * found.size()).max(1.0);
            for &[number, x, y] in self
                .0
                .iter()
                .filter(|known| (f64::from(known[1]) - found.center_x).abs() <= reach)
            {
                let distance = found.distance_to([x.into(), y.into()]);
                pairs.extend((distance <= reach && number > 0).then_some((distance, row, number)));
            }
        }
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut ids, mut is_given) = (vec![0; rows.len()], vec![false; 1 << 16]);
        for (_, row, number) in pairs {
            if ids[row] == 0 && !std::mem::replace(&mut is_given[usize::from(number)], true) {
                ids[row] = number.into();
            }
        }
        let next = self.0.iter().map(|known| u32::from(known[0])).max().unwrap_or(0) + 1;
        ids.iter_mut()
            .filter(|id| **id == 0)
            .zip(next..)
            .for_each(|(id, new)| *id = new);
        objects.measurements.renumber(rows.iter().zip(ids.iter().copied()));
        let all = objects
            .matches
            .iter_mut()
            .chain(&mut objects.filtered)
            .chain(&mut objects.rejected);
        all.zip(ids).for_each(|(found, id)| found.id = id);
    }
}

impl Objects {
    fn rows(&self) -> impl Iterator<Item = &Match> {
        self.matches.iter().chain(&self.filtered).chain(&self.rejected)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_stay_with_their_places_in_any_order_and_none_is_given_twice() {
        let listed = |lefts: &[u32]| {
            let mut objects = Objects {
                matches: lefts.iter().map(|&x| Match::square(x, 0, 20, 0.9)).collect(),
                ..Objects::default()
            };
            objects.number();
            objects
        };
        let mut numbers = Numbers::default();
        numbers.note(&listed(&[0, 40, 80]));
        let mut later = listed(&[120, 82, 3, 1]);
        numbers.apply(&mut later);
        assert_eq!(
            later.matches.iter().map(|found| found.id).collect::<Vec<_>>(),
            [4, 3, 5, 1]
        );
    }
}
