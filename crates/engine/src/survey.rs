//! The matches of every frame, as far as they are known.

use std::cell::{Cell, Ref, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use matchlight_core::matches::Tally;
use matchlight_core::{FrameMatches, Image, Result};

use super::graph::{Builder, Stamps};
use super::node::Node;
use super::operation::Operation;
use super::request::Handle;
use super::scan::{Pace, Scan};
use super::shelf::Shelf;
use crate::project::Frame;
use crate::project::recipe::{MatchStep, Recipe};

pub type Finding = Option<Result<FrameMatches>>;

pub struct Survey {
    pub(super) recipe: Arc<Recipe>,
    /// Without any, the recipe is run once as it stands.
    frames: Rc<[Frame]>,
    pub(super) stamps: Stamps,
    /// The last match on a stand-in frame. Recipes that share this node find the same in any frame.
    method: Option<Rc<Node>>,
    findings: RefCell<Vec<Finding>>,
    done: Cell<usize>,
}

impl Survey {
    /// It starts with whatever `earlier` found that still holds.
    pub fn new(handle: &Handle, recipe: &Arc<Recipe>, frames: Rc<[Frame]>, earlier: Option<&Self>) -> Self {
        let mut stamps = Stamps::of_files(recipe);
        let stand_in = Image::new(1, 1, 1, &[0_u8]).ok().filter(|_| !frames.is_empty()).map(Operation::Upload);
        let graph = Builder { handle, recipe, stamps: &mut stamps, near_misses: 0 }.build(stand_in);
        let method = recipe.last_match().and_then(|step| graph.matches_of(step).ok()).cloned();
        let findings = RefCell::new(vec![None; frames.len().max(1)]);
        let survey = Self { recipe: Arc::clone(recipe), frames, stamps, method, findings, done: Cell::new(0) };
        if let Some(earlier) = earlier {
            survey.inherit(earlier);
        }
        survey
    }

    fn inherit(&self, earlier: &Self) {
        let id = |survey: &Self| survey.method.as_ref().map(|node| node.id);
        // A tracked object's place depends on every frame before.
        let course = |survey: &Self| survey.tracks().then(|| (Rc::clone(&survey.frames), survey.step().cloned()));
        if id(self) != id(earlier) || course(self) != course(earlier) || self.recipe.reading != earlier.recipe.reading {
            return;
        }
        let findings = earlier.findings();
        let known: HashMap<_, _> = earlier
            .frames
            .iter()
            .zip(&*findings)
            .map(|(frame, found)| ((&frame.path, frame.page), (frame, found)))
            .collect();
        for (index, frame) in self.frames.iter().enumerate() {
            let corrections = |survey: &Self| survey.step().map(|step| step.corrections_in(&frame.action()));
            let still_holds = |own: &Frame| own == frame && corrections(self) == corrections(earlier);
            if let Some((_, Some(found))) = known.get(&(&frame.path, frame.page)).filter(|(own, _)| still_holds(own)) {
                self.record(index, found.clone());
            }
        }
    }

    fn step(&self) -> Option<&MatchStep> {
        self.recipe.matching(self.recipe.last_match()?)
    }

    pub fn tracks(&self) -> bool {
        !self.frames.is_empty() && self.step().is_some_and(|step| step.settings.tracks())
    }

    /// By frame.
    pub fn findings(&self) -> Ref<'_, Vec<Finding>> {
        self.findings.borrow()
    }

    /// For each kind, once the frame has been searched.
    pub fn tallies(&self, frame: usize) -> Option<Ref<'_, [Tally]>> {
        Ref::filter_map(self.findings(), |all| {
            Some(all.get(frame)?.as_ref()?.as_ref().ok()?.tallies.as_slice()).filter(|own| !own.is_empty())
        })
        .ok()
    }

    /// Of all kinds together.
    pub fn count(&self, frame: usize) -> Option<usize> {
        Some(self.tallies(frame)?.iter().map(Tally::count).sum())
    }

    pub fn record(&self, index: usize, found: Result<FrameMatches>) {
        let was_unknown = self.findings.borrow_mut()[index].replace(found).is_none();
        self.done.set(self.done.get() + usize::from(was_unknown));
    }

    /// How many frames are done, and of how many.
    pub fn progress(&self) -> (usize, usize) {
        (self.done.get(), self.findings().len())
    }

    pub fn is_done(&self) -> bool {
        self.done.get() == self.findings().len()
    }

    /// Does the frames that are still unknown, from `first` on and then those before it.
    pub async fn fill(&self, handle: &Handle, pace: Pace, first: usize, shelf: Option<Shelf>) {
        if self.is_done() {
            return;
        }
        let count = self.findings().len();
        let order: Vec<_> = if self.tracks() {
            (0..count).collect()
        } else {
            (first..count).chain(0..first).filter(|&index| self.findings()[index].is_none()).collect()
        };
        let fail_from = |position: usize, error: &matchlight_core::Error| {
            order[position..].iter().for_each(|&index| self.record(index, Err(error.clone())));
        };
        let frames = order.iter().filter_map(|&index| self.frames.get(index).cloned()).collect();
        let mut scan = match Scan::new(handle, Arc::clone(&self.recipe), self.recipe.last_match(), frames) {
            Ok(scan) => scan.at(pace),
            Err(failure) => return fail_from(0, &failure.error),
        };
        for (position, &index) in order.iter().enumerate() {
            match scan.next().await {
                Some(Ok(scanned)) => {
                    if let Some(shelf) = shelf.as_ref().filter(|_| !self.tracks()) {
                        shelf.put(scanned.found.path.clone(), scanned.found.page, &scanned.graph);
                    }
                    self.record(index, Ok(scanned.found));
                }
                Some(Err(failure)) if failure.would_recur => return fail_from(position, &failure.error),
                Some(Err(failure)) => self.record(index, Err(failure.error)),
                None => return,
            }
        }
    }
}
