//! A recipe's frames, and the matches of all of them. Both are found in the background.

use std::cell::{Ref, RefCell};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use futures::future::RemoteHandle;

use super::graph::Stamps;
use super::request::Handle;
use super::scan::Scan;
use crate::background::{Pending, in_background, take_ready};
use crate::project::Frame;
use crate::project::recipe::{Recipe, SampleImage};
use crate::{FrameMatches, Result};

/// One scan of all frames, and what it was made from.
pub struct Survey {
    recipe: Arc<Recipe>,
    frames: Rc<[Frame]>,
    stamps: Stamps,
    results: RefCell<Vec<Result<FrameMatches>>>,
}

impl Survey {
    pub fn new(recipe: &Arc<Recipe>, frames: Rc<[Frame]>) -> Self {
        Self { recipe: Arc::clone(recipe), frames, stamps: Stamps::of_files(recipe), results: RefCell::default() }
    }

    /// By frame, as far as it has got.
    pub fn results(&self) -> Ref<'_, Vec<Result<FrameMatches>>> {
        self.results.borrow()
    }

    pub fn is_done(&self) -> bool {
        self.results().len() >= self.frames.len()
    }

    /// It looks at the templates' files again.
    pub fn is_of(&self, recipe: &Recipe, frames: &[Frame]) -> bool {
        *self.recipe == *recipe && *self.frames == *frames && self.stamps.are_current()
    }

    pub async fn fill(&self, handle: &Handle, pace: fn(Scan) -> Scan) {
        let recipe = &self.recipe;
        let mut scan = match Scan::new(handle, Arc::clone(recipe), recipe.last_match(), self.frames.to_vec()) {
            Ok(scan) => pace(scan),
            Err(failure) => return self.results.borrow_mut().resize(self.frames.len(), Err(failure.error)),
        };
        while let Some(outcome) = scan.next().await {
            let mut results = self.results.borrow_mut();
            match outcome {
                Ok(scanned) => results.push(Ok(scanned.found)),
                Err(failure) if failure.would_recur => return results.resize(self.frames.len(), Err(failure.error)),
                Err(failure) => results.push(Err(failure.error)),
            }
        }
    }
}

pub struct Sequence {
    handle: Handle,
    /// What the frames are listed from.
    source: (Vec<PathBuf>, Option<SampleImage>),
    listing: Option<Pending<Vec<Frame>>>,
    frames: Rc<[Frame]>,
    survey: Option<(Rc<Survey>, RemoteHandle<()>)>,
}

impl Sequence {
    pub fn new(handle: &Handle) -> Self {
        Self { handle: handle.clone(), source: Default::default(), listing: None, frames: Rc::default(), survey: None }
    }

    /// Forgets at once whatever is not of this recipe. Fails, once, if its frames cannot be listed.
    pub fn follow(&mut self, recipe: &Arc<Recipe>) -> Result<()> {
        self.survey.take_if(|(survey, _)| !Arc::ptr_eq(&survey.recipe, recipe));
        if self.source.0 != recipe.frames || self.source.1 != recipe.paged_sample() {
            self.source = (recipe.frames.clone(), recipe.paged_sample());
            self.frames = Rc::default();
            self.list(recipe);
        }
        let Some(listed) = take_ready(&mut self.listing) else { return Ok(()) };
        let frames = listed.as_deref().unwrap_or_default();
        if *self.frames != *frames {
            self.frames = frames.into();
            self.survey = None;
        }
        listed.map(drop)
    }

    /// Notices files that have come, gone or changed.
    pub fn look_at_files(&mut self, recipe: &Arc<Recipe>) {
        self.survey.take_if(|(survey, _)| !survey.stamps.are_current());
        self.list(recipe);
    }

    fn list(&mut self, recipe: &Arc<Recipe>) {
        let has_frames = !recipe.frames.is_empty() || recipe.paged_sample().is_some();
        let recipe = Arc::clone(recipe);
        self.listing = has_frames.then(|| in_background(move || recipe.own_frames()));
    }

    /// Starts on all frames, unless that has been done.
    pub fn start_survey(&mut self, recipe: &Arc<Recipe>) {
        if self.survey.is_some() || self.frames.is_empty() || recipe.last_match().is_none() {
            return;
        }
        let survey = Rc::new(Survey::new(recipe, Rc::clone(&self.frames)));
        let (filled, handle) = (Rc::clone(&survey), self.handle.clone());
        let errand = self.handle.spawn(async move { filled.fill(&handle, Scan::in_background).await });
        self.survey = Some((survey, errand));
    }

    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// Of the frame at the same place, whose file may have changed since.
    pub fn index_of(&self, frame: &Frame) -> Option<usize> {
        self.frames.iter().position(|own| own.is_at(frame))
    }

    pub fn survey(&self) -> Option<&Rc<Survey>> {
        self.survey.as_ref().map(|(survey, _)| survey)
    }

    pub fn is_listing(&self) -> bool {
        self.listing.is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.is_listing() || self.survey().is_some_and(|survey| !survey.is_done())
    }
}
