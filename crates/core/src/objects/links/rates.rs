//! How often objects blink, appear and divide. Each rate starts from a guess, which the movie soon outweighs.

use glam::DVec2;

use super::motion::median;
use crate::Match;

/// The guesses, as events in so many chances.
const MISSED: [f64; 2] = [2.0, 20.0];
const DIVIDED: [f64; 2] = [1.0, 100.0];
/// The guess of births counts as so many frames. In each, these shares of the objects are new, inside and at the edge.
const GUESSED_FRAMES: f64 = 3.0;
const BORN: [f64; 2] = [0.005, 0.02];
const LEAST_BORN: f64 = 0.3;

#[derive(Default)]
pub struct Rates {
    /// How often an object was in view, and how often it was then seen again, or divided.
    in_view: f64,
    seen_again: f64,
    divided: f64,
    /// The frames so far, and the objects that were new after the first of them, inside and at the edge.
    frames: f64,
    born: [f64; 2],
}

/// How many new objects a frame has for each pixel.
pub struct Births {
    picture: DVec2,
    /// Within this of the picture's edge, objects come in from outside.
    edge: f64,
    densities: [f64; 2],
}

impl Births {
    pub fn is_at_edge(&self, at: DVec2) -> bool {
        at.min(self.picture - at).min_element() < self.edge
    }

    pub fn density_at(&self, at: DVec2) -> f64 {
        self.densities[usize::from(self.is_at_edge(at))]
    }

    /// Expects at least so many in the whole picture.
    pub fn allow_for(&mut self, count: usize) {
        let even = count as f64 / self.picture.element_product();
        self.densities = self.densities.map(|density| density.max(even));
    }

    pub fn least_density(&self) -> f64 {
        self.densities[0].min(self.densities[1])
    }
}

impl Rates {
    pub fn odds_of_being_seen(&self) -> f64 {
        (self.seen_again + MISSED[1] - MISSED[0]) / (self.in_view - self.seen_again + MISSED[0])
    }

    pub fn of_division(&self) -> f64 {
        (self.divided + DIVIDED[0]) / (self.in_view + DIVIDED[1])
    }

    /// `step` is how far an object moves in a frame.
    pub fn births(&self, objects: &[Match], picture: [u32; 2], step: f64) -> Births {
        let picture = DVec2::from(picture.map(f64::from)).max(DVec2::ONE);
        let size = median(objects.iter().map(Match::size));
        let edge = (size / 2.0 + 2.0 * step).min(picture.min_element() / 4.0);
        let inside = (picture - 2.0 * edge).element_product();
        let areas = [inside, (picture.element_product() - inside).max(1.0)];
        let density = |zone: usize| {
            let guess = (BORN[zone] * objects.len() as f64).max(LEAST_BORN);
            (self.born[zone] + GUESSED_FRAMES * guess) / (self.frames + GUESSED_FRAMES) / areas[zone]
        };
        Births {
            picture,
            edge,
            densities: [0, 1].map(density),
        }
    }

    pub fn count(&mut self, in_view: usize, seen_again: usize, divided: f64) {
        self.in_view += in_view as f64;
        self.seen_again += seen_again as f64;
        self.divided += divided;
    }

    /// Takes each object's place, and the chance that it is new. Those that the movie begins with do not count.
    pub fn count_births(&mut self, births: &Births, places: impl Iterator<Item = (DVec2, f64)>) {
        if self.in_view > 0.0 {
            self.frames += 1.0;
            places.for_each(|(at, chance)| self.born[usize::from(births.is_at_edge(at))] += chance);
        }
    }
}
