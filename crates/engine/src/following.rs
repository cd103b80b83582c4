//! What a scan keeps from frame to frame while its match follows one object.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use matchlight_core::{Match, Result};

use crate::project::recipe::Recipe;
use crate::project::{Frame, MoviePlaces, PlaceInMovie};
use crate::steps::MatchStep;
use crate::steps::objects::track::{self, Tracker};

pub struct Following {
    pub places: MoviePlaces,
    /// The number of tracks in each source.
    numbered: HashMap<usize, u32>,
    pub notes: Vec<String>,
    pub by_movie: HashMap<usize, Rc<Tracker>>,
    /// The frames from the one in which the object's box was drawn back to the first, until those have been done.
    pub lead_in: Vec<Frame>,
    pub followed_back: HashMap<(PathBuf, u32), Vec<Match>>,
}

impl Following {
    pub fn new(recipe: &Recipe, step: &MatchStep, frames: &[Frame]) -> Result<Self> {
        track::check(step)?;
        let places = MoviePlaces::of(frames);
        Ok(Self {
            numbered: HashMap::new(),
            notes: track::notes(step),
            by_movie: HashMap::new(),
            lead_in: lead_in(recipe, step, frames, &places).unwrap_or_default(),
            places,
            followed_back: HashMap::new(),
        })
    }

    /// The movies of one source number their objects in turn.
    pub fn tracker_of(&mut self, place: PlaceInMovie) -> Rc<Tracker> {
        let tracker = self.by_movie.entry(place.movie).or_insert_with(|| {
            let numbered = self.numbered.entry(place.source).or_default();
            *numbered += 1;
            Rc::new(Tracker::new(*numbered))
        });
        Rc::clone(tracker)
    }
}

/// A lone object is the one in the box, so from a later frame it is followed backwards too.
fn lead_in(recipe: &Recipe, step: &MatchStep, frames: &[Frame], places: &MoviePlaces) -> Option<Vec<Frame>> {
    let template = recipe.step(step.templates.first()?)?;
    if !recipe.is_cut_template(template) {
        return None;
    }
    let home = &recipe.source_of(&template.name)?.action;
    let index = frames.iter().position(|frame| frame.action() == *home)?;
    let movie_of = |frame: &Frame| places.get(&frame.path, frame.page).movie;
    let earlier: Vec<_> = frames[..=index]
        .iter()
        .rev()
        .filter(|frame| movie_of(frame) == movie_of(&frames[index]))
        .cloned()
        .collect();
    (earlier.len() > 1).then_some(earlier)
}
