//! Seeded scenes of places, with the links that are true in them.

use std::collections::{HashMap, HashSet};
use std::f64::consts::TAU;

use glam::DVec2;

use super::Linker;
use crate::Match;

const SIDE: f64 = 600.0;
const SIZE: u32 = 15;

/// An object in a frame, as that frame's number and the object's index there.
type Spot = (u32, usize);

#[derive(Clone, Copy, Debug)]
struct Habits {
    /// The deviation of a step along each axis, and the share of its last step that an object repeats.
    step: f64,
    persistence: f64,
    flow: DVec2,
    /// The chances in each frame of going dark, and of dividing.
    blinks: f64,
    divides: f64,
    /// How far the stage jumps in frame 10.
    jolt: DVec2,
}

const USUAL: Habits = Habits {
    step: 2.0,
    persistence: 0.0,
    flow: DVec2::ZERO,
    blinks: 0.04,
    divides: 0.005,
    jolt: DVec2::ZERO,
};

#[derive(Clone, Copy)]
struct Thing {
    place: DVec2,
    velocity: DVec2,
    dark_for: u32,
    /// Where it, or its mother, was last seen.
    last: Option<Spot>,
}

/// The shares of the links made that are true, and of the true ones that are made, and then the same for divisions.
fn shares(habits: Habits, seed: u64) -> [f64; 4] {
    let mut random = fastrand::Rng::with_seed(seed);
    // About 100 are in view, and the others wander round the picture.
    let thing = |_| Thing {
        place: DVec2::new(random.f64(), random.f64()) * 2.0 * SIDE - SIDE / 2.0,
        velocity: DVec2::ZERO,
        dark_for: 0,
        last: None,
    };
    let mut things: Vec<_> = (0..400).map(thing).collect();
    let (mut linker, mut numbered, mut ends) = (Linker::default(), 0, HashMap::<u32, Spot>::new());
    let [mut truth, mut made] = [HashSet::<(Spot, Spot)>::new(), HashSet::new()];
    for frame in 0..40 {
        let mut daughters = Vec::new();
        for thing in &mut things {
            let kick = DVec2::from_angle(TAU * random.f64()) * (-2.0 * (1.0 - random.f64()).ln()).sqrt() * habits.step;
            let share = if frame == 0 {
                1.0
            } else {
                (1.0 - habits.persistence.powi(2)).sqrt()
            };
            thing.velocity = habits.persistence * thing.velocity + share * kick;
            thing.place += thing.velocity + habits.flow + habits.jolt * f64::from(frame == 10);
            thing.dark_for = match thing.dark_for {
                0 if random.f64() < habits.blinks => random.u32(1..=3),
                left => left.saturating_sub(1),
            };
            if thing.dark_for == 0 && random.f64() < habits.divides {
                let half = DVec2::from_angle(TAU * random.f64()) * f64::from(SIZE) * (0.35 + 0.25 * random.f64());
                daughters.push(Thing {
                    place: thing.place - half,
                    ..*thing
                });
                thing.place += half;
            }
        }
        things.extend(daughters);
        keep_apart(&mut things);
        let mut objects = Vec::new();
        for thing in &mut things {
            if thing.dark_for == 0 && thing.place.min(SIDE - thing.place).min_element() > 7.0 {
                let spot = (frame, objects.len());
                truth.extend(thing.last.replace(spot).map(|last| (last, spot)));
                objects.push(Match::posed([SIZE; 2], thing.place.into(), 0.0, 1.0, 0.9));
            }
        }
        for (index, link) in linker
            .link(frame, &objects, [SIDE as u32; 2], &mut numbered)
            .into_iter()
            .enumerate()
        {
            let earlier = ends.insert(link.track, (frame, index));
            let from = earlier.or_else(|| Some(ends[&link.lineage?.parent]));
            made.extend(from.map(|from| (from, (frame, index))));
        }
    }
    let forks = |links: &HashSet<(Spot, Spot)>| -> HashSet<_> {
        let mut counts = HashMap::<Spot, usize>::new();
        for (from, _) in links {
            *counts.entry(*from).or_default() += 1;
        }
        links.iter().filter(|link| counts[&link.0] > 1).copied().collect()
    };
    let [links, divisions] = [[made.clone(), truth.clone()], [forks(&made), forks(&truth)]].map(|[made, truth]| {
        let right = made.intersection(&truth).count() as f64;
        [made.len(), truth.len()].map(|all| if all == 0 { 1.0 } else { right / all as f64 })
    });
    [links[0], links[1], divisions[0], divisions[1]]
}

/// Things are solid, so two never come nearer than half their size.
fn keep_apart(things: &mut [Thing]) {
    for second in 0..things.len() {
        for first in 0..second {
            let between = things[second].place - things[first].place;
            let overlap = f64::from(SIZE) / 2.0 - between.length();
            if overlap > 0.0 {
                things[first].place -= between.normalize() * overlap / 2.0;
                things[second].place += between.normalize() * overlap / 2.0;
            }
        }
    }
}

#[test]
fn of_a_hundred_objects_that_wander_enter_leave_blink_and_divide_98_percent_of_the_links_are_right() {
    for habits in [
        USUAL,
        Habits { step: 0.5, ..USUAL },
        Habits { step: 3.0, ..USUAL },
        Habits {
            step: 4.0,
            persistence: 0.95,
            ..USUAL
        },
        Habits {
            flow: DVec2::new(7.0, -3.0),
            ..USUAL
        },
        Habits {
            jolt: DVec2::new(45.0, 30.0),
            ..USUAL
        },
        Habits { blinks: 0.15, ..USUAL },
        Habits { divides: 0.02, ..USUAL },
    ] {
        let all = [1, 2, 3].map(|seed| shares(habits, seed));
        let means = [0, 1, 2, 3].map(|index| all.iter().map(|shares| shares[index]).sum::<f64>() / 3.0);
        assert!(means[0] >= 0.98 && means[1] >= 0.98, "{means:.4?} {habits:?}");
        assert!(means[2] >= 0.7 && means[3] >= 0.6, "divisions: {means:.4?} {habits:?}");
    }
}

#[test]
fn spots_that_blink_on_a_lattice_keep_their_tracks() {
    let mut wrong = Vec::new();
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut linker, mut numbered, mut spots) = (Linker::default(), 0, HashMap::new());
        for frame in 0..12 {
            let lit: Vec<u32> = (0..12).filter(|_| random.f64() > 0.25).collect();
            let object = |spot: &u32| {
                let cell = DVec2::new((spot % 6).into(), (spot / 6).into());
                let at = 35.0 + 26.0 * cell + f64::from(frame) * DVec2::new(1.0, 0.5);
                Match::posed([17; 2], at.into(), 0.0, 1.0, 0.9)
            };
            let objects: Vec<_> = lit.iter().map(object).collect();
            for (link, spot) in linker.link(frame, &objects, [240, 140], &mut numbered).iter().zip(lit) {
                if spots.insert(link.track, spot).is_some_and(|before| before != spot) || link.lineage.is_some() {
                    wrong.push((seed, frame, link.lineage.is_some()));
                }
            }
        }
    }
    wrong.dedup_by_key(|(seed, ..)| *seed);
    assert!(wrong.len() <= 4, "{} {wrong:?}", wrong.len());
}
