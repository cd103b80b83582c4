//! Gives the objects of one frame after another their tracks.

use std::collections::HashMap;

use matchlight_core::FrameMatches;
use matchlight_core::objects::links::Linker;

use crate::project::{Frame, MoviePlaces};

pub struct Linking {
    places: MoviePlaces,
    /// The linker of each movie that has begun and not ended.
    linkers: HashMap<usize, Linker>,
    /// The number of tracks in each source.
    numbered: HashMap<usize, u32>,
}

impl Linking {
    pub fn new(frames: &[Frame]) -> Self {
        Self {
            places: MoviePlaces::of(frames),
            linkers: HashMap::new(),
            numbered: HashMap::new(),
        }
    }

    /// The frames must come in their order. Any tracks that this one has already are replaced.
    pub fn link(&mut self, found: &mut FrameMatches) {
        let place = self.places.get(&found.path, found.page);
        let links = self.linkers.entry(place.movie).or_default().link(
            place.time as u32,
            &found.matches,
            found.measurements.picture,
            self.numbered.entry(place.source).or_default(),
        );
        found.place_in_movie = [place.movie, place.time];
        found.set_links(&links);
        if place.is_last {
            self.linkers.remove(&place.movie);
        }
    }
}
