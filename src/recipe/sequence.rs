//! Runs a recipe over frames, which are decoded ahead on all cores.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::operation::Operation;
use super::tracker::Tracker;
use super::{Action, Engine, Frame, Recipe, Tracking};
use crate::gpu::{Promise, Task, in_background};
use crate::{Error, Gpu, Image, Match, Result};

/// Decoded frames that wait take no more than about this, whatever the number of cores.
const BYTES_AHEAD: usize = 512 << 20;

/// What was found in one frame.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FrameMatches {
    /// The frame's file.
    pub path: PathBuf,
    /// Its page in that file, from 0.
    pub page: u32,
    /// The matches, best first. When tracking there is one at most.
    pub matches: Vec<Match>,
    /// How the object was followed, when tracking.
    pub tracking: Option<Tracking>,
}

impl FrameMatches {
    /// The matches of a recipe that was run as it stands.
    pub(crate) fn of_step(recipe: &Recipe, step: &str, matches: Vec<Match>) -> Self {
        let (path, page) = match recipe.source_of(step) {
            Some(super::Step { action: Action::File { path, page }, .. }) => (path.clone(), *page),
            source => (source.map_or(step, |source| &source.name).into(), 0),
        };
        Self { path, page, matches, tracking: None }
    }
}

enum Stage {
    Decoding(Frame, Task<Result<Image>>),
    Running(Frame, Operation),
}

pub struct Sequence {
    gpu: Gpu,
    /// Holds the results of the frame that was last given out.
    pub engine: Engine,
    recipe: Recipe,
    tracker: Option<Tracker>,
    waiting: std::vec::IntoIter<Frame>,
    ahead: VecDeque<(Frame, Promise<Result<Image>>)>,
    room_ahead: usize,
    stage: Option<Stage>,
}

impl Sequence {
    pub fn new(gpu: &Gpu, recipe: &Recipe, frames: Vec<Frame>) -> Result<Self> {
        if recipe.scene.is_none() {
            return Err(Error::input("the recipe marks no step as its scene. Add `scene = \"NAME\"` at its top."));
        }
        let tracker = Tracker::for_recipe(recipe)?;
        let mut sequence = Self {
            gpu: gpu.clone(),
            engine: Engine::new(gpu),
            recipe: recipe.clone(),
            tracker,
            waiting: frames.into_iter(),
            ahead: VecDeque::new(),
            room_ahead: 2,
            stage: None,
        };
        sequence.decode_ahead();
        Ok(sequence)
    }

    pub fn is_done(&self) -> bool {
        self.stage.is_none() && self.ahead.is_empty()
    }

    fn decode_ahead(&mut self) {
        for frame in self.waiting.by_ref().take(self.room_ahead.saturating_sub(self.ahead.len())) {
            self.ahead.push_back((frame.clone(), in_background(move || frame.decode())));
        }
    }

    fn start(&mut self, frame: Frame, pixels: Operation) {
        let tracked = self.tracker.as_ref().map(|tracker| tracker.adjust(&self.recipe));
        self.engine.set_frame(tracked.as_ref().unwrap_or(&self.recipe), Some(&pixels));
        self.stage = Some(Stage::Running(frame, pixels));
    }

    /// The next frame's outcome, if it comes within about `budget`.
    pub fn advance(&mut self, budget: Duration) -> Option<Result<FrameMatches>> {
        let deadline = Instant::now() + budget;
        loop {
            match &mut self.stage {
                None => {
                    let (frame, pixels) = self.ahead.pop_front()?;
                    self.decode_ahead();
                    self.stage = Some(Stage::Decoding(frame, Task::new(&self.gpu, pixels)));
                }
                Some(Stage::Decoding(frame, task)) => {
                    let (decoded, frame) = (task.advance(deadline)?, frame.clone());
                    self.stage = None;
                    let pixels = match decoded {
                        Ok(pixels) => pixels,
                        Err(error) => return Some(Err(error)),
                    };
                    self.room_ahead =
                        (BYTES_AHEAD / pixels.layout().bytes()).clamp(1, rayon::current_num_threads() + 1);
                    self.start(frame, Operation::Upload(pixels));
                }
                Some(Stage::Running(frame, pixels)) => {
                    self.engine.advance(deadline.saturating_duration_since(Instant::now())).then_some(())?;
                    let (frame, pixels) = (frame.clone(), pixels.clone());
                    self.stage = None;
                    match self.conclude(&frame).transpose() {
                        Some(outcome) => return Some(outcome),
                        None => self.start(frame, pixels),
                    }
                }
            }
        }
    }

    /// `None` if the tracker wants another look at this frame.
    fn conclude(&mut self, frame: &Frame) -> Result<Option<FrameMatches>> {
        let mut found =
            FrameMatches { path: frame.path.clone(), page: frame.page, matches: Vec::new(), tracking: None };
        let Some(step) = self.recipe.last_match() else { return Ok(Some(found)) };
        found.matches.clone_from(&self.engine.matched(step)?.listing.matches);
        if let Some(tracker) = &mut self.tracker {
            let Some((status, place)) = tracker.observe(&self.engine, found.matches.first())? else { return Ok(None) };
            (found.tracking, found.matches) = (Some(status), place.into_iter().collect());
        }
        Ok(Some(found))
    }
}

impl Iterator for Sequence {
    type Item = Result<FrameMatches>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.is_done() {
            if let Some(outcome) = self.advance(Duration::from_millis(50)) {
                return Some(outcome);
            }
        }
        None
    }
}
