//! A recipe's pictures, and the batch of all of them. Both are made in the background.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use futures::future::RemoteHandle;
use matchlight_core::background::{Pending, in_background, take_ready};

use super::batch::BatchResults;
use super::node_cache::NodeCache;
use super::request::Handle;
use super::scan::Urgency;
use crate::project::recipe::{Recipe, Step};
use crate::project::{CorrectedPicture, Frame};
use crate::steps::Picture;

/// A file or a pasted picture, with all its pages.
pub struct Entry {
    pub name: String,
    /// The entry's places among the frames.
    pub frames: Range<usize>,
    /// The entry's place in natural order of names.
    pub rank: usize,
}

#[derive(Default)]
struct Listing {
    frames: Vec<Frame>,
    entries: Vec<Entry>,
    is_only_the_scene: bool,
    /// By step, the note that some of its corrections fit none of the frames.
    unused: HashMap<String, String>,
}

/// The pictures in which each step has corrections, and whether it learns from them.
fn corrected(recipe: &Recipe) -> impl Iterator<Item = (&str, bool, Picture)> {
    recipe.steps.iter().flat_map(|step| {
        let matching = recipe.matching(&step.name).into_iter();
        matching.flat_map(|matching| {
            let pictures = matching.corrections.iter().map(CorrectedPicture::as_picture);
            pictures.map(|picture| (step.name.as_str(), matching.settings.has_model(), picture))
        })
    })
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
            entries.push(Entry {
                name: pages[0].name(),
                frames: start..start + pages.len(),
                rank: 0,
            });
        }
        let mut by_name: Vec<_> = entries.iter_mut().collect();
        by_name.sort_by(|a, b| natord::compare_ignore_case(&a.name, &b.name));
        for (rank, entry) in by_name.into_iter().enumerate() {
            entry.rank = rank;
        }
        let note = |step: &Step| Some((step.name.clone(), recipe.note_on_unused(&step.name, &frames)?));
        Self {
            unused: recipe.steps.iter().filter_map(note).collect(),
            frames,
            entries,
            is_only_the_scene,
        }
    }
}

pub struct Sequence {
    handle: Handle,
    node_cache: NodeCache,
    recipe: Arc<Recipe>,
    pending: Option<Pending<Listing>>,
    listing: Listing,
    batch: Option<Rc<BatchResults>>,
    /// Some of what it found may hold for the next.
    earlier: Option<Rc<BatchResults>>,
    task: Option<RemoteHandle<()>>,
    is_stopped: bool,
}

impl Sequence {
    pub fn new(handle: &Handle, node_cache: &NodeCache) -> Self {
        Self {
            handle: handle.clone(),
            node_cache: node_cache.clone(),
            recipe: Arc::default(),
            pending: None,
            listing: Listing::default(),
            batch: None,
            earlier: None,
            task: None,
            is_stopped: false,
        }
    }

    /// Forgets at once whatever is not of this recipe.
    pub fn follow(&mut self, recipe: &Arc<Recipe>) {
        if !Arc::ptr_eq(&self.recipe, recipe) {
            let before = std::mem::replace(&mut self.recipe, Arc::clone(recipe));
            self.drop_batch();
            let is_same_scene = before.scene_action() == recipe.scene_action();
            let is_same_list = before.pictures == recipe.pictures && before.reading.depth == recipe.reading.depth;
            if !is_same_list || (recipe.pictures.is_empty() && !is_same_scene) {
                // While pictures only come or go, the strip does not blink.
                if !is_same_scene || recipe.pictures.is_empty() {
                    self.listing = Listing::default();
                }
                self.is_stopped = false;
                self.list();
            } else if !corrected(&before).eq(corrected(recipe)) {
                self.list();
            }
        }
        let Some(listing) = take_ready(&mut self.pending).and_then(Result::ok) else {
            return;
        };
        if (&listing.frames, listing.is_only_the_scene) != (&self.listing.frames, self.listing.is_only_the_scene) {
            self.node_cache.keep_only(&listing.frames);
            self.drop_batch();
        }
        self.listing = listing;
    }

    fn drop_batch(&mut self) {
        self.task = None;
        self.earlier = self.batch.take().or(self.earlier.take());
    }

    /// Has the frames counted again that have failed for want of memory.
    pub fn forget_shortages(&mut self) {
        if self.is_short_of_memory() {
            self.drop_batch();
        }
    }

    pub fn is_short_of_memory(&self) -> bool {
        self.batch.as_ref().is_some_and(|batch| batch.has_shortages())
    }

    /// Notices files that have come, gone or changed.
    pub fn look_at_files(&mut self) {
        if self.batch.as_ref().is_some_and(|batch| !batch.versions.are_current()) {
            self.drop_batch();
        }
        self.list();
    }

    fn list(&mut self) {
        let recipe = Arc::clone(&self.recipe);
        self.pending = Some(in_background(move || Ok(Listing::of(&recipe))));
    }

    /// Starts on the frames from `first` on, unless that has been done or the user has stopped it.
    pub fn start_batch(&mut self, first: usize, near_misses: usize) {
        if self.listing.frames.is_empty() || self.recipe.counted_step().is_none() {
            return;
        }
        let batch = self.batch.get_or_insert_with(|| {
            let frames = if self.listing.is_only_the_scene {
                &[][..]
            } else {
                &self.listing.frames
            };
            Rc::new(BatchResults::new(
                &self.handle,
                &self.recipe,
                frames.into(),
                self.earlier.take().as_deref(),
            ))
        });
        if self.task.is_none() && !self.is_stopped {
            let (batch, handle, node_cache) = (Rc::clone(batch), self.handle.clone(), self.node_cache.clone());
            let urgency = Urgency::Behind { near_misses };
            self.task = Some(
                self.handle
                    .spawn(async move { batch.fill(&handle, urgency, first, Some(node_cache)).await }),
            );
        }
    }

    pub fn stop_or_resume(&mut self) {
        self.is_stopped ^= true;
        self.task = None;
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    /// The frames of all entries. Without a collection, that is the scene alone.
    pub fn frames(&self) -> &[Frame] {
        &self.listing.frames
    }

    /// Whether the frames take the scene's place.
    pub fn is_collection(&self) -> bool {
        !self.listing.is_only_the_scene && !self.listing.frames.is_empty()
    }

    /// Whether there are entries, or will be once the listing ends. An orbital has none, though each edit lists again.
    pub fn has_pictures(&self) -> bool {
        let may_have_some = !self.recipe.pictures.is_empty() || self.recipe.scene_frame().is_some();
        !self.entries().is_empty() || (self.is_listing() && may_have_some)
    }

    /// A note if any of the step's corrections fit none of the frames.
    pub fn note_on_unused(&self, step: &str) -> Option<&str> {
        self.listing.unused.get(step).map(String::as_str)
    }

    pub fn entries(&self) -> &[Entry] {
        &self.listing.entries
    }

    pub fn entry_of(&self, frame: usize) -> usize {
        self.entries().partition_point(|entry| entry.frames.end <= frame)
    }

    /// The index of the frame at the same place, whose file may have changed since.
    pub fn index_of(&self, frame: &Frame) -> Option<usize> {
        self.frames().iter().position(|listed| listed.is_at(frame))
    }

    pub fn batch(&self) -> Option<&Rc<BatchResults>> {
        self.batch.as_ref()
    }

    pub fn is_listing(&self) -> bool {
        self.pending.is_some()
    }

    pub fn is_batch_running(&self) -> bool {
        !self.is_stopped && self.batch().is_some_and(|batch| !batch.is_done())
    }
}
