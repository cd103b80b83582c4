//! The frames of a sequence: the one on show, and the matches of all of them, found in the background.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::recipe::{Action, Frame, FrameMatches, Recipe, Sequence};
use crate::{Gpu, Result};

const FRAME_TIME: Duration = Duration::from_millis(50);
const BUDGET: Duration = Duration::from_millis(8);

#[derive(Default)]
pub struct Timeline {
    /// What the frames were listed from.
    source: (Vec<PathBuf>, u32),
    frames: Vec<Frame>,
    pub index: usize,
    pub is_playing: bool,
    shown_at: Option<Instant>,
    /// The recipe that `results` come from.
    scanned: Option<Recipe>,
    scan: Option<Sequence>,
    pub results: Vec<Result<FrameMatches>>,
}

impl Timeline {
    pub fn follow(&mut self, recipe: &Recipe) -> Result<()> {
        let pages = match recipe.scene_action() {
            Some(Action::Sample { image, .. }) => image.pages(),
            _ => 1,
        };
        if self.source.0 != recipe.frames || self.source.1 != pages {
            *self = Self { source: (recipe.frames.clone(), pages), ..Self::default() };
            self.frames = recipe.own_frames()?;
        }
        Ok(())
    }

    pub fn frame(&self) -> Option<&Frame> {
        self.frames.get(self.index)
    }

    pub fn count(&self) -> usize {
        self.frames.len()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.frames.iter().map(|frame| frame.path.as_path())
    }

    pub fn step(&mut self, by: i32) {
        self.index = (self.index as i64 + i64::from(by)).rem_euclid(self.count().max(1) as i64) as usize;
    }

    pub fn is_busy(&self) -> bool {
        self.scan.is_some()
    }

    pub fn is_done(&self, recipe: &Recipe) -> bool {
        self.frames.is_empty() || (self.scan.is_none() && self.scanned.as_ref() == Some(recipe))
    }

    /// This frame's place, if an object is tracked and has been followed so far.
    pub fn tracked(&self, recipe: &Recipe) -> Option<&FrameMatches> {
        self.results
            .get(self.index)?
            .as_ref()
            .ok()
            .filter(|found| found.tracking.is_some() && self.scanned.as_ref() == Some(recipe))
    }

    /// Called once the frame on show is done.
    pub fn advance(&mut self, gpu: &Gpu, recipe: &Recipe) {
        if self.is_playing && self.shown_at.is_none_or(|shown_at| shown_at.elapsed() >= FRAME_TIME) {
            self.shown_at = Some(Instant::now());
            self.step(1);
        }
        if !self.frames.is_empty() && self.scanned.as_ref() != Some(recipe) {
            let scan = recipe.last_match().map(|_| Sequence::new(gpu, recipe, self.frames.clone())).transpose();
            self.results = scan.as_ref().err().cloned().map(Err).into_iter().collect();
            (self.scanned, self.scan) = (Some(recipe.clone()), scan.ok().flatten());
        }
        let deadline = Instant::now() + BUDGET;
        while let (Some(scan), Some(left)) = (&mut self.scan, deadline.checked_duration_since(Instant::now())) {
            self.results.extend(scan.advance(left));
            self.scan.take_if(|scan| scan.is_done());
        }
    }
}
