//! A recipe's pictures, and the survey of all of them. Both are made in the background.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use futures::future::RemoteHandle;
use matchlight_core::background::{Pending, in_background, take_ready};

use super::request::Handle;
use super::scan::Pace;
use super::shelf::Shelf;
use super::survey::Survey;
use crate::project::Frame;
use crate::project::recipe::Recipe;

/// A file or a pasted picture, with all its pages.
pub struct Entry {
    pub name: String,
    /// Its places among the frames.
    pub frames: Range<usize>,
    /// Its place in natural order of names.
    pub rank: usize,
}

#[derive(Default)]
struct Listing {
    frames: Vec<Frame>,
    entries: Vec<Entry>,
    is_only_the_scene: bool,
}

impl Listing {
    fn of(recipe: &Recipe) -> Self {
        let mut frames = recipe.frames_with_faults();
        let is_only_the_scene = frames.is_empty();
        if is_only_the_scene {
            frames.extend(recipe.scene_frame());
        }
        let mut entries: Vec<Entry> = Vec::new();
        for pages in frames.chunk_by(|a, b| b.page > a.page && b.path == a.path) {
            let start = entries.last().map_or(0, |last| last.frames.end);
            entries.push(Entry { name: pages[0].name(), frames: start..start + pages.len(), rank: 0 });
        }
        let mut by_name: Vec<_> = entries.iter_mut().collect();
        by_name.sort_by(|a, b| natord::compare_ignore_case(&a.name, &b.name));
        for (rank, entry) in by_name.into_iter().enumerate() {
            entry.rank = rank;
        }
        Self { frames, entries, is_only_the_scene }
    }
}

pub struct Sequence {
    handle: Handle,
    shelf: Shelf,
    recipe: Arc<Recipe>,
    pending: Option<Pending<Listing>>,
    listing: Listing,
    survey: Option<Rc<Survey>>,
    /// Some of what it found may hold for the next.
    earlier: Option<Rc<Survey>>,
    errand: Option<RemoteHandle<()>>,
    is_stopped: bool,
}

impl Sequence {
    pub fn new(handle: &Handle, shelf: &Shelf) -> Self {
        Self {
            handle: handle.clone(),
            shelf: shelf.clone(),
            recipe: Arc::default(),
            pending: None,
            listing: Listing::default(),
            survey: None,
            earlier: None,
            errand: None,
            is_stopped: false,
        }
    }

    /// Forgets at once whatever is not of this recipe.
    pub fn follow(&mut self, recipe: &Arc<Recipe>) {
        if !Arc::ptr_eq(&self.recipe, recipe) {
            let before = std::mem::replace(&mut self.recipe, Arc::clone(recipe));
            self.drop_survey();
            let is_same_scene = before.scene_action() == recipe.scene_action();
            let is_same_list = before.pictures == recipe.pictures && before.reading.depth == recipe.reading.depth;
            if !is_same_list || (recipe.pictures.is_empty() && !is_same_scene) {
                // While pictures only come or go, the strip does not blink.
                if !is_same_scene || recipe.pictures.is_empty() {
                    self.listing = Listing::default();
                }
                self.is_stopped = false;
                self.list();
            }
        }
        let Some(listing) = take_ready(&mut self.pending).and_then(Result::ok) else { return };
        if (&listing.frames, listing.is_only_the_scene) != (&self.listing.frames, self.listing.is_only_the_scene) {
            self.shelf.keep_only(&listing.frames);
            self.drop_survey();
        }
        self.listing = listing;
    }

    fn drop_survey(&mut self) {
        self.errand = None;
        self.earlier = self.survey.take().or(self.earlier.take());
    }

    /// Notices files that have come, gone or changed.
    pub fn look_at_files(&mut self) {
        if self.survey.as_ref().is_some_and(|survey| !survey.stamps.are_current()) {
            self.drop_survey();
        }
        self.list();
    }

    fn list(&mut self) {
        let recipe = Arc::clone(&self.recipe);
        self.pending = Some(in_background(move || Ok(Listing::of(&recipe))));
    }

    /// Starts on the frames from `first` on, unless that has been done or the user has stopped it.
    pub fn start_survey(&mut self, first: usize, near_misses: usize) {
        if self.listing.frames.is_empty() || self.recipe.last_match().is_none() {
            return;
        }
        let survey = self.survey.get_or_insert_with(|| {
            let frames = if self.listing.is_only_the_scene { &[][..] } else { &self.listing.frames };
            Rc::new(Survey::new(&self.handle, &self.recipe, frames.into(), self.earlier.take().as_deref()))
        });
        if self.errand.is_none() && !self.is_stopped {
            let (survey, handle, shelf) = (Rc::clone(survey), self.handle.clone(), self.shelf.clone());
            let pace = Pace::Behind { near_misses };
            self.errand = Some(self.handle.spawn(async move { survey.fill(&handle, pace, first, Some(shelf)).await }));
        }
    }

    pub fn stop_or_resume(&mut self) {
        self.is_stopped ^= true;
        self.errand = None;
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    /// Of all entries. Without a collection, that is the scene alone.
    pub fn frames(&self) -> &[Frame] {
        &self.listing.frames
    }

    /// Whether the frames take the scene's place.
    pub fn is_collection(&self) -> bool {
        !self.listing.is_only_the_scene && !self.listing.frames.is_empty()
    }

    pub fn entries(&self) -> &[Entry] {
        &self.listing.entries
    }

    pub fn entry_of(&self, frame: usize) -> usize {
        self.entries().partition_point(|entry| entry.frames.end <= frame)
    }

    /// Of the frame at the same place, whose file may have changed since.
    pub fn index_of(&self, frame: &Frame) -> Option<usize> {
        self.frames().iter().position(|own| own.is_at(frame))
    }

    pub fn survey(&self) -> Option<&Rc<Survey>> {
        self.survey.as_ref()
    }

    pub fn is_listing(&self) -> bool {
        self.pending.is_some()
    }

    pub fn is_surveying(&self) -> bool {
        !self.is_stopped && self.survey().is_some_and(|survey| !survey.is_done())
    }
}
