//! Runs a recipe over frames, which are decoded ahead on all cores. Without frames it is run once, as it stands.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use super::graph::{Builder, Graph, Stamps};
use super::node::Node;
use super::operation::Operation;
use super::request::{Handle, Priority, Request};
use super::tracker::Tracker;
use crate::background::{Pending, in_background};
use crate::matches::MatchSet;
use crate::project::Frame;
use crate::project::recipe::{Action, Recipe, RecipeFile, Step};
use crate::{Error, ErrorKind, FrameMatches, Image, Result};

/// Decoded frames that wait take no more than about this, whatever the number of cores.
const BYTES_AHEAD: usize = 512 << 20;
/// Behind a window, which must share the cores and the memory.
const BYTES_AHEAD_BEHIND: usize = 160 << 20;

#[derive(Clone, Copy)]
pub enum Pace {
    /// The user is waiting for it.
    Full,
    /// Behind what is on show, and with its nodes, so that the two share their results.
    Behind { near_misses: usize },
}

/// A frame that is on its way.
struct Upcoming {
    frame: Frame,
    node: Rc<Node>,
    /// `None` if the engine had the image when it was looked for.
    pixels: Option<Pending<Image>>,
}

/// One frame's results.
pub struct Scanned {
    pub found: FrameMatches,
    /// Before tracking. There is none without a match step.
    pub set: Option<Rc<MatchSet>>,
    /// Gives the images that the scan was asked to keep.
    pub graph: Graph,
}

#[derive(Clone)]
pub struct Failure {
    pub error: Error,
    /// The step in which it arose, unless it is the frame that cannot be read.
    pub step: Option<String>,
    /// It is the device's or a template's fault rather than one frame's.
    pub would_recur: bool,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { would_recur: matches!(error.kind(), ErrorKind::Gpu | ErrorKind::Cancelled), error, step: None }
    }
}

impl Failure {
    /// The error, with its line and step if the recipe came from a file.
    pub fn located_in(self, file: Option<&RecipeFile>) -> Error {
        match file {
            Some(file) => file.locate(self.error, self.step.as_deref()),
            None => self.error,
        }
    }
}

pub struct Scan {
    handle: Handle,
    recipe: Arc<Recipe>,
    /// The match whose rows are given.
    step: Option<String>,
    kept_steps: Vec<String>,
    pace: Pace,
    /// Templates stay the same for the whole scan, even if their files do not.
    stamps: Stamps,
    tracker: Option<Tracker>,
    is_single_run_due: bool,
    waiting: std::vec::IntoIter<Frame>,
    ahead: VecDeque<Upcoming>,
    room_ahead: usize,
    /// The last frame's results, and what the next frame will need again.
    held: Vec<Request>,
}

impl Scan {
    pub fn new(handle: &Handle, recipe: Arc<Recipe>, step: Option<&str>, frames: Vec<Frame>) -> Result<Self, Failure> {
        if recipe.scene.is_none() && !frames.is_empty() {
            let message = "the recipe marks no step as its scene. Add `scene = \"NAME\"` at its top.";
            return Err(Error::input(message).of_key("scene").into());
        }
        let in_step = |error| Failure { error, step: step.map(Into::into), would_recur: true };
        if let Some(matching) = step.and_then(|step| recipe.matching(step)) {
            matching.settings.check().map_err(in_step)?;
        }
        let tracker = match step {
            Some(step) if !frames.is_empty() => Tracker::new(&recipe, step).map_err(in_step)?,
            _ => None,
        };
        let mut scan = Self {
            handle: handle.clone(),
            step: step.map(Into::into),
            kept_steps: tracker.iter().map(|tracker| tracker.scene().into()).collect(),
            pace: Pace::Full,
            stamps: Stamps::default(),
            recipe,
            tracker,
            is_single_run_due: frames.is_empty(),
            waiting: frames.into_iter(),
            ahead: VecDeque::new(),
            room_ahead: 2,
            held: Vec::new(),
        };
        scan.decode_ahead();
        Ok(scan)
    }

    /// Also keeps these steps' images, from each frame until the next.
    #[must_use]
    pub fn keeping(mut self, steps: impl IntoIterator<Item = String>) -> Self {
        self.kept_steps.extend(steps);
        self
    }

    #[must_use]
    pub fn at(self, pace: Pace) -> Self {
        Self { pace, ..self }
    }

    pub fn is_done(&self) -> bool {
        !self.is_single_run_due && self.ahead.is_empty()
    }

    pub async fn next(&mut self) -> Option<Result<Scanned, Failure>> {
        if std::mem::take(&mut self.is_single_run_due) {
            let recipe = Arc::clone(&self.recipe);
            return Some(self.look(&recipe, None).await);
        }
        let Upcoming { frame, node, pixels } = self.ahead.pop_front()?;
        self.decode_ahead();
        if let Some(pixels) = pixels {
            match pixels.await {
                Ok(pixels) => {
                    self.make_room_for(&pixels);
                    node.decoded.replace(Some(pixels));
                }
                Err(error) => return Some(Err(error.into())),
            }
        }
        let scanned = self.search(&frame).await;
        node.decoded.take();
        Some(scanned)
    }

    fn decode_ahead(&mut self) {
        for frame in self.waiting.by_ref().take(self.room_ahead.saturating_sub(self.ahead.len())) {
            let node = self.handle.node(Operation::from(&frame), Vec::new());
            let own = frame.clone();
            let is_at_hand = node.result().is_some_and(|result| result.is_ok());
            let pixels = (!is_at_hand).then(|| in_background(move || own.decode()));
            self.ahead.push_back(Upcoming { frame, node, pixels });
        }
    }

    fn make_room_for(&mut self, pixels: &Image) {
        let cores = rayon::current_num_threads();
        let (bytes, most) = match self.pace {
            Pace::Full => (BYTES_AHEAD, cores + 1),
            Pace::Behind { .. } => (BYTES_AHEAD_BEHIND, cores.max(2) - 1),
        };
        self.room_ahead = (bytes / pixels.layout().bytes()).clamp(1, most);
    }

    async fn search(&mut self, frame: &Frame) -> Result<Scanned, Failure> {
        loop {
            let tracked = self.tracker.as_ref().map(|tracker| Arc::new(tracker.adjust(&self.recipe)));
            let recipe = tracked.unwrap_or_else(|| Arc::clone(&self.recipe));
            let mut scanned = self.look(&recipe, Some(frame.into())).await?;
            let found = &mut scanned.found;
            found.path.clone_from(&frame.path);
            found.page = frame.page;
            let Some(tracker) = &mut self.tracker else { return Ok(scanned) };
            let best = found.matches.first().copied();
            if let Some((status, place)) = tracker.observe(&self.handle, &scanned.graph, best).await? {
                found.follow(status, place);
                found.notes.extend(tracker.notes());
                return Ok(scanned);
            }
        }
    }

    async fn look(&mut self, recipe: &Recipe, frame: Option<Operation>) -> Result<Scanned, Failure> {
        let near_misses = if let Pace::Behind { near_misses } = self.pace { near_misses } else { 0 };
        let graph = Builder { handle: &self.handle, recipe, stamps: &mut self.stamps, near_misses }.build(frame);
        match self.run(&graph).await {
            Ok(set) => Ok(Scanned { found: self.describe(&graph, set.as_deref()), set, graph }),
            Err(error) => {
                let is_constant = graph.fails_for_any_frame(&error);
                let step = graph.culprit(recipe, &error);
                let failure = Failure::from(error);
                Err(Failure { step, would_recur: is_constant || failure.would_recur, ..failure })
            }
        }
    }

    async fn run(&mut self, graph: &Graph) -> Result<Option<Rc<MatchSet>>> {
        let matches = self.step.as_ref().map(|step| graph.matches_of(step)).transpose()?;
        let images = self.kept_steps.iter().map(|step| Ok(&graph.step(step)?.image)).collect::<Result<Vec<_>>>()?;
        let wanted = matches.into_iter().chain(images);
        let count = wanted.clone().count();
        let constants = graph.constants_of(wanted.clone());
        let priority = if let Pace::Full = self.pace { Priority::Asked } else { Priority::Background };
        self.held = wanted.chain(constants).map(|node| self.handle.request(node, priority)).collect();

        let mut values = Vec::new();
        for request in &self.held[..count] {
            values.push(request.value().await?);
        }
        matches.map(|_| values[0].matches().cloned()).transpose()
    }

    /// Under the name of the file that the recipe itself searches.
    fn describe(&self, graph: &Graph, set: Option<&MatchSet>) -> FrameMatches {
        let step = self.step.as_deref().unwrap_or_default();
        let (path, page) = match self.recipe.source_of(step) {
            Some(Step { action: Action::File { path, page }, .. }) => (path.clone(), *page),
            source => (source.map_or(step, |source| &source.name).into(), 0),
        };
        let kinds = self.recipe.matching(step).map_or(0, |step| self.recipe.kinds(step).names.len());
        let mut notes = Vec::new();
        for note in self.step.iter().chain(&self.kept_steps).flat_map(|step| graph.notes(step)) {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
        FrameMatches { notes, ..FrameMatches::new(path, page, set.unwrap_or(&MatchSet::default()), kinds) }
    }
}
