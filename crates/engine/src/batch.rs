//! The matches of every frame, as far as they are known.

use std::cell::{Cell, Ref, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use matchlight_core::background::in_background;
use matchlight_core::objects::{Objects, Tally};
use matchlight_core::{Error, FrameMatches, Result};

use super::scan::{Scan, Urgency};
use crate::linking::Linking;
use crate::project::Frame;
use crate::project::recipe::Recipe;
use crate::steps::MatchStep;
use crate::{FileVersions, Handle, Input, NodeCache, Plan};

pub type FrameResult = Option<Result<FrameMatches>>;

pub struct BatchResults {
    pub(super) recipe: Arc<Recipe>,
    /// Without any, the recipe is run once as it stands.
    frames: Rc<[Frame]>,
    pub(super) versions: FileVersions,
    /// The last match on a stand-in frame. Recipes that share this node find the same in any frame.
    method: Option<Input<Objects>>,
    results: RefCell<Vec<FrameResult>>,
    done: Cell<usize>,
    /// When objects are linked, what is known of the frames that have yet to be.
    unlinked: RefCell<Vec<FrameResult>>,
}

impl BatchResults {
    /// Starts a batch, with whatever `earlier` found that still holds.
    pub fn new(handle: &Handle, recipe: &Arc<Recipe>, frames: Rc<[Frame]>, earlier: Option<&Self>) -> Self {
        let versions = FileVersions::of_files(recipe);
        let stand_in = if frames.is_empty() {
            None
        } else {
            Some(Frame::of_file(PathBuf::new(), 0))
        };
        let graph = Plan::new(handle, recipe, &versions).build(stand_in.as_ref());
        let method = recipe.counted_step().and_then(|step| graph.objects(step).ok()).cloned();
        let results = RefCell::new(vec![None; frames.len().max(1)]);
        let batch = Self {
            recipe: Arc::clone(recipe),
            frames,
            versions,
            method,
            unlinked: results.clone(),
            results,
            done: Cell::new(0),
        };
        if let Some(earlier) = earlier {
            batch.inherit(earlier);
        }
        batch
    }

    fn inherit(&self, earlier: &Self) {
        let id = |batch: &Self| batch.method.as_ref().map(Input::id);
        // A followed object's place depends on every frame before.
        let course = |batch: &Self| {
            (batch.tracks() && !batch.links()).then(|| (Rc::clone(&batch.frames), batch.step().cloned()))
        };
        let has_stopped_linking = earlier.links() && !self.links();
        if has_stopped_linking
            || id(self) != id(earlier)
            || course(self) != course(earlier)
            || self.recipe.reading != earlier.recipe.reading
        {
            return;
        }
        let (linked, unlinked) = (earlier.results(), earlier.unlinked.borrow());
        let results = linked
            .iter()
            .zip(&*unlinked)
            .map(|(linked, unlinked)| linked.as_ref().or(unlinked.as_ref()));
        let known: HashMap<_, _> = earlier
            .frames
            .iter()
            .zip(results)
            .map(|(frame, found)| ((&frame.path, frame.page), (frame, found)))
            .collect();
        for (index, frame) in self.frames.iter().enumerate() {
            let corrections = |batch: &Self| {
                let (step, picture) = (batch.step()?, frame.picture());
                Some((step.corrections_in(&picture), step.entry_of(&picture).cloned()))
            };
            let still_holds = |known_frame: &Frame| known_frame == frame && corrections(self) == corrections(earlier);
            if let Some((earlier_frame, Some(found))) = known.get(&(&frame.path, frame.page))
                && still_holds(earlier_frame)
                && !is_shortage(found)
            {
                if self.links() {
                    self.unlinked.borrow_mut()[index] = Some((*found).clone());
                } else {
                    self.record(index, (*found).clone());
                }
            }
        }
    }

    fn step(&self) -> Option<&MatchStep> {
        self.recipe.matching(self.recipe.counted_step()?)
    }

    pub fn tracks(&self) -> bool {
        !self.frames.is_empty() && self.recipe.counted_step().is_some_and(|step| self.recipe.tracks(step))
    }

    fn links(&self) -> bool {
        self.tracks()
            && self
                .recipe
                .counted_step()
                .is_some_and(|step| self.recipe.links_objects(step))
    }

    /// The results, by frame.
    pub fn results(&self) -> Ref<'_, Vec<FrameResult>> {
        self.results.borrow()
    }

    /// The tally of each kind, once the frame has been searched.
    pub fn tallies(&self, frame: usize) -> Option<Ref<'_, [Tally]>> {
        Ref::filter_map(self.results(), |all| {
            Some(all.get(frame)?.as_ref()?.as_ref().ok()?.tallies.as_slice()).filter(|tallies| !tallies.is_empty())
        })
        .ok()
    }

    /// The count of all kinds together.
    pub fn count(&self, frame: usize) -> Option<usize> {
        Some(self.tallies(frame)?.iter().map(Tally::count).sum())
    }

    pub fn record(&self, index: usize, found: Result<FrameMatches>) {
        let was_unknown = self.results.borrow_mut()[index].replace(found).is_none();
        self.done.set(self.done.get() + usize::from(was_unknown));
    }

    /// Whether any frame has failed for want of memory.
    pub fn has_shortages(&self) -> bool {
        self.results().iter().flatten().any(is_shortage)
    }

    /// How many frames are done, and of how many.
    pub fn progress(&self) -> (usize, usize) {
        (self.done.get(), self.results().len())
    }

    pub fn is_done(&self) -> bool {
        self.done.get() == self.results().len()
    }

    /// Does the frames that are still unknown, from `first` on and then those before it.
    pub async fn fill(&self, handle: &Handle, urgency: Urgency, first: usize, node_cache: Option<NodeCache>) {
        if self.is_done() {
            return;
        }
        if self.links() {
            return self.fill_and_link(handle, urgency).await;
        }
        let count = self.results().len();
        let order: Vec<_> = if self.tracks() {
            (0..count).collect()
        } else {
            (first..count)
                .chain(0..first)
                .filter(|&index| self.results()[index].is_none())
                .collect()
        };
        let fail_from = |position: usize, error: &matchlight_core::Error| {
            order[position..]
                .iter()
                .for_each(|&index| self.record(index, Err(error.clone())));
        };
        let frames = order
            .iter()
            .filter_map(|&index| self.frames.get(index).cloned())
            .collect();
        let mut scan = match Scan::new(handle, Arc::clone(&self.recipe), self.recipe.counted_step(), frames) {
            Ok(scan) => scan.with_urgency(urgency),
            Err(failure) => return fail_from(0, &failure.error),
        };
        for (position, &index) in order.iter().enumerate() {
            match scan.next().await {
                Some(Ok(scanned)) => {
                    if let Some(node_cache) = node_cache.as_ref()
                        && !self.tracks()
                    {
                        node_cache.put(scanned.found.path.clone(), scanned.found.page, &scanned.graph);
                    }
                    self.record(index, Ok(scanned.found));
                }
                Some(Err(failure)) if failure.would_recur => return fail_from(position, &failure.error),
                Some(Err(failure)) => self.record(index, Err(failure.error)),
                None => return,
            }
        }
    }

    /// Links all frames in order, and searches only those that are unknown. So a correction costs one search.
    async fn fill_and_link(&self, handle: &Handle, urgency: Urgency) {
        let is_known = |index: usize| self.results()[index].is_some() || self.unlinked.borrow()[index].is_some();
        let unknown = self.frames.iter().enumerate().filter(|(index, _)| !is_known(*index));
        let unknown = unknown.map(|(_, frame)| frame.clone()).collect();
        let scan = Scan::new(handle, Arc::clone(&self.recipe), self.recipe.counted_step(), unknown);
        let mut scan = scan.map(|scan| scan.unlinked().with_urgency(urgency));
        let mut linking = Linking::new(&self.frames);
        for index in 0..self.frames.len() {
            let known = self.results()[index]
                .clone()
                .or_else(|| self.unlinked.borrow()[index].clone());
            let mut found = match (known, &mut scan) {
                (Some(known), _) => known,
                (None, Err(failure)) => Err(failure.error.clone()),
                (None, Ok(running)) => match running.next().await {
                    Some(Ok(scanned)) => Ok(scanned.found),
                    Some(Err(failure)) => {
                        if failure.would_recur {
                            scan = Err(failure.clone());
                        }
                        Err(failure.error)
                    }
                    None => return,
                },
            };
            let linked = in_background(move || {
                if let Ok(found) = &mut found {
                    linking.link(found);
                }
                Ok((linking, found))
            });
            (linking, found) = match linked.await {
                Ok(linked) => linked,
                Err(error) => {
                    return (index..self.frames.len()).for_each(|index| self.record(index, Err(error.clone())));
                }
            };
            self.unlinked.borrow_mut()[index] = None;
            self.record(index, found);
        }
    }
}

fn is_shortage(result: &Result<FrameMatches>) -> bool {
    result.as_ref().is_err_and(Error::is_shortage)
}
