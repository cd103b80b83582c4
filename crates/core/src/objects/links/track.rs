//! One track: where it will be next, and what each object would cost it.

use glam::DVec2;

use super::motion::{Bell, Step};
use super::{Lineage, Scene, place};
use crate::Match;

/// A track ends once it has been missed in so many frames, or in so many if it may be hidden in another object.
const LONGEST_GAP: u32 = 20;
const LONGEST_HIDDEN: u32 = 50;
/// What holds for all objects counts as so many of a track's own steps.
const SHARED_STEPS: f64 = 5.0;
/// Each step counts this share less with every later one.
const FADING: f64 = 0.1;
const VELOCITY_GAIN: f64 = 0.5;
/// The chance of a step that is unlike the track's others.
const SWERVES: f64 = 0.01;
/// The odds that an object is back after one missed frame. They fall with the gap, and are less at the picture's edge.
const RETURNS: f64 = 1.0;
const RETURNS_AT_EDGE: f64 = 0.3;
/// The odds that an object comes out of the one that hides it.
const COMES_OUT: f64 = 0.15;
/// A change of kind costs this much, and a change of size by this logarithm costs a half, up to as much.
const COST_OF_CHANGING: f64 = 3.0;
const SIZE_SPREAD: f64 = 0.15;

pub struct Track {
    pub number: u32,
    pub lineage: Option<Lineage>,
    /// The track of the object that it may be hidden in.
    pub host: Option<u32>,
    pub size: f64,
    pub first_frame: u32,
    last_frame: u32,
    has_divided: bool,
    kind: usize,
    place: DVec2,
    velocity: Option<DVec2>,
    /// Fading sums over its steps: of 1, of the squared miss along an axis, of the step times the velocity, and of the
    /// squared velocity.
    steps: f64,
    misses: f64,
    kept: f64,
    speeds: f64,
}

impl Track {
    pub fn new(number: u32, lineage: Option<Lineage>, found: &Match, frame: u32) -> Self {
        Self {
            number,
            lineage,
            host: None,
            size: found.size(),
            first_frame: frame,
            last_frame: frame,
            has_divided: false,
            kind: found.template,
            place: place(found),
            velocity: None,
            steps: 0.0,
            misses: 0.0,
            kept: 0.0,
            speeds: 0.0,
        }
    }

    /// The number of frames since it was seen.
    pub fn gap(&self, frame: u32) -> u32 {
        frame.saturating_sub(self.last_frame).max(1)
    }

    pub fn may_return(&self, frame: u32) -> bool {
        let longest = if self.host.is_some() {
            LONGEST_HIDDEN
        } else {
            LONGEST_GAP
        };
        !self.has_divided && self.gap(frame) <= longest + 1
    }

    pub fn shift(&mut self, shift: DVec2) {
        self.place += shift;
    }

    /// Ends the track, and gives its daughters' lineage.
    pub fn divide(&mut self) -> Lineage {
        self.has_divided = true;
        Lineage {
            parent: self.number,
            founder: self.lineage.map_or(self.number, |lineage| lineage.founder),
        }
    }

    fn persistence(&self, scene: &Scene<'_>) -> f64 {
        let shared = SHARED_STEPS * scene.steps.settled.powi(2);
        ((self.kept + shared * scene.steps.persistence) / (self.speeds + shared)).clamp(0.0, 1.0)
    }

    pub fn expected(&self, scene: &Scene<'_>) -> DVec2 {
        let persistence = self.persistence(scene);
        let steps = (1..=self.gap(scene.frame)).map(|step| persistence.powi(step as i32));
        self.place + self.velocity.unwrap_or_default() * steps.sum::<f64>()
    }

    /// How far its object is likely to be from there, along each axis.
    pub fn spread(&self, scene: &Scene<'_>) -> f64 {
        let gap = f64::from(self.gap(scene.frame));
        let variance = match self.velocity {
            Some(_) => (self.misses + SHARED_STEPS * scene.steps.settled.powi(2)) / (self.steps + SHARED_STEPS),
            None => scene.steps.fresh.powi(2),
        };
        // An error of the velocity adds up with each frame.
        (variance * gap * (1.0 + self.persistence(scene).powi(2) * (gap - 1.0) / 2.0)).sqrt()
    }

    /// The odds that it is seen in this frame.
    pub fn odds(&self, scene: &Scene<'_>) -> f64 {
        let returns = if scene.births.is_at_edge(self.place) {
            RETURNS_AT_EDGE
        } else {
            RETURNS
        };
        match self.gap(scene.frame) {
            1 => scene.odds,
            gap => returns / f64::from(gap - 1).powf(1.3),
        }
    }

    /// The objects that it could take, with their costs, if the whole picture has moved by `shift`.
    pub fn offers(&self, scene: &Scene<'_>, shift: DVec2, host: Option<&Self>) -> Vec<(usize, f64)> {
        let (centre, spread, odds) = (self.expected(scene) + shift, self.spread(scene), self.odds(scene));
        let leaps = self.velocity.map_or(scene.steps.chance_of_leap(), |_| SWERVES);
        let bell = |centre, spread, weight| Bell { centre, spread, weight };
        let mut bells = vec![
            bell(centre, spread, odds * (1.0 - leaps)),
            bell(self.place + shift, (3.0 * spread).max(self.size / 3.0), odds * leaps),
        ];
        bells.extend(host.map(|host| bell(host.expected(scene) + shift, self.size / 2.0, COMES_OUT)));
        let reach = |bell: &Bell| bell.centre.distance(centre) + bell.reach(scene.births.least_density());
        let cost = |object: usize| {
            let found = &scene.objects[object];
            let density: f64 = bells.iter().map(|bell| bell.density_at(place(found))).sum();
            let cost = (scene.births.density_at(place(found)) / density).ln() + self.cost_of_change(found);
            (cost < 0.0).then_some((object, cost))
        };
        let near = scene.grid.near(centre, bells.iter().map(reach).fold(0.0, f64::max));
        near.filter_map(cost).collect()
    }

    fn cost_of_change(&self, found: &Match) -> f64 {
        let of_size = ((found.size() / self.size).ln() / SIZE_SPREAD).powi(2) / 2.0;
        of_size.min(COST_OF_CHANGING)
            + if found.template == self.kind {
                0.0
            } else {
                COST_OF_CHANGING
            }
    }

    /// The step that ends with this `miss`.
    pub fn step(&self, scene: &Scene<'_>, miss: DVec2) -> Step {
        Step {
            taken: self.expected(scene) + miss - self.place,
            velocity: self.velocity,
            miss,
        }
    }

    /// An object that it shares with another track lies between the two, and must not change its course.
    pub fn see(&mut self, found: &Match, scene: &Scene<'_>, is_shared: bool) {
        let (at, gap, expected) = (place(found), f64::from(self.gap(scene.frame)), self.expected(scene));
        let step = (at - self.place) / gap;
        match self.velocity {
            _ if is_shared => {}
            None => {
                // One that is far faster than the others must not go by their small misses, and may well go straight on.
                let speed = step.length_squared();
                (self.velocity, self.misses, self.kept, self.speeds) = (Some(step), speed, speed / 2.0, speed);
            }
            Some(velocity) => {
                let sums = [&mut self.steps, &mut self.misses, &mut self.kept, &mut self.speeds];
                let miss = at.distance_squared(expected) / (2.0 * gap);
                for (sum, term) in sums
                    .into_iter()
                    .zip([1.0, miss, step.dot(velocity), velocity.length_squared()])
                {
                    *sum += term - FADING * *sum;
                }
                self.velocity = Some(velocity.lerp(step, VELOCITY_GAIN));
            }
        }
        self.place = if is_shared { at.midpoint(expected) } else { at };
        (self.last_frame, self.host, self.kind, self.size) = (scene.frame, None, found.template, found.size());
    }
}
