//! Runs a recipe over frames, which all cores decode and stage ahead. Without frames it is run once, as it stands.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use matchlight_core::formats::short_name;
use matchlight_core::matches::MatchSet;
use matchlight_core::{Error, ErrorKind, FrameMatches, Image, Match, Result};

use super::arrival::Coming;
use super::graph::{Builder, Graph, Stamps};
use super::node::Node;
use super::operation::Operation;
use super::request::{Handle, Priority, Request};
use super::tracker::{self, Tracker};
use crate::project::Frame;
use crate::project::recipe::{Action, MatchStep, Recipe, RecipeFile, Step};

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
    pixels: Option<Coming>,
}

/// One frame's results.
pub struct Scanned {
    pub found: FrameMatches,
    /// There is none without a match step, or where objects are followed instead of listed.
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
    /// By lane, if the match follows objects.
    trackers: Option<HashMap<u32, Tracker>>,
    /// From the frame in which the object's box was drawn back to the first, until those have been done.
    lead_in: Vec<Frame>,
    followed_back: HashMap<(PathBuf, u32), Vec<Match>>,
    /// Steps that get a frame of their own beside each of the scene's.
    companions: Vec<(String, std::vec::IntoIter<Frame>)>,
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
        let tracked =
            step.and_then(|step| recipe.matching(step)).filter(|step| step.settings.tracks() && !frames.is_empty());
        tracked.map(tracker::check).transpose().map_err(in_step)?;
        let mut scan = Self {
            handle: handle.clone(),
            step: step.map(Into::into),
            kept_steps: Vec::new(),
            pace: Pace::Full,
            stamps: Stamps::default(),
            trackers: tracked.map(|_| HashMap::new()),
            lead_in: tracked.and_then(|step| lead_in(&recipe, step, &frames)).unwrap_or_default(),
            followed_back: HashMap::new(),
            companions: Vec::new(),
            recipe,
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

    /// Each of these steps has a frame for each of the scan's.
    #[must_use]
    pub fn beside(self, companions: Vec<(String, Vec<Frame>)>) -> Self {
        Self { companions: companions.into_iter().map(|(step, frames)| (step, frames.into_iter())).collect(), ..self }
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
            return Some(self.look(&recipe, None, true).await);
        }
        if !self.lead_in.is_empty() {
            self.follow_back().await;
        }
        let Upcoming { frame, node, pixels } = self.ahead.pop_front()?;
        for (step, frames) in &mut self.companions {
            if let Some((own, frame)) = Arc::make_mut(&mut self.recipe).action_mut(step).zip(frames.next()) {
                *own = frame.action();
            }
        }
        self.decode_ahead();
        if let Some(pixels) = pixels {
            match pixels.arrival().await {
                Ok(pixels) => {
                    self.make_room_for(&pixels.page.image);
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
            let node = self.handle.node(Operation::reading(&frame, &self.recipe.reading), Vec::new());
            let (own, wanted) = (frame.clone(), self.recipe.reading.wanted());
            let is_at_hand = node.result().is_some_and(|result| result.is_ok());
            let pixels = (!is_at_hand).then(|| Coming::new(self.handle.gpu(), move || own.read(&wanted)));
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

    async fn follow_back(&mut self) {
        let frames = std::mem::take(&mut self.lead_in);
        let Ok(scan) = Self::new(&self.handle, Arc::clone(&self.recipe), self.step.as_deref(), frames.clone()) else {
            return;
        };
        let mut scan = scan.at(self.pace);
        for (index, frame) in frames.into_iter().enumerate() {
            // A frame that fails does so again in its turn.
            let objects = Box::pin(scan.next()).await.and_then(Result::ok).map(|scanned| scanned.found.matches);
            if index > 0 {
                self.followed_back.insert((frame.path, frame.page), objects.unwrap_or_default());
            }
        }
    }

    fn priority(&self) -> Priority {
        if let Pace::Full = self.pace { Priority::Asked } else { Priority::Background }
    }

    async fn search(&mut self, frame: &Frame) -> Result<Scanned, Failure> {
        let (recipe, name) = (Arc::clone(&self.recipe), self.step.clone().unwrap_or_default());
        let mut scanned = match recipe.matching(&name).zip(self.trackers.take()) {
            Some((step, mut trackers)) => {
                let numbered: usize = trackers.values().map(Tracker::objects).sum();
                let tracker = trackers.entry(frame.lane).or_insert_with(|| Tracker::new(&recipe, &name, step));
                tracker.number_from(numbered as u32 + 1);
                let scanned = self.follow(frame, step, tracker).await;
                self.trackers = Some(trackers);
                scanned?
            }
            None => self.look(&recipe, Some(frame), true).await?,
        };
        scanned.found.path.clone_from(&frame.path);
        scanned.found.page = frame.page;
        scanned.found.notes.extend(frame.note.as_deref().map(String::from));
        Ok(scanned)
    }

    async fn follow(&mut self, frame: &Frame, step: &MatchStep, tracker: &mut Tracker) -> Result<Scanned, Failure> {
        let recipe = tracker.adjust(&self.recipe).map_or_else(|| Arc::clone(&self.recipe), Arc::new);
        let mut scanned = self.look(&recipe, Some(frame), tracker.needs_list()).await?;
        let objects = if let Some(objects) = self.followed_back.remove(&(frame.path.clone(), frame.page)) {
            objects
        } else {
            let (graph, list) = (&scanned.graph, scanned.set.as_deref());
            tracker.follow(tracker::Frame { handle: &self.handle, graph, priority: self.priority(), list }).await?
        };
        scanned.found.follow(objects, step.settings.track);
        scanned.found.notes.extend(tracker::notes(step));
        Ok(scanned)
    }

    /// Unless it `lists` the matches, it stops at their scores.
    async fn look(&mut self, recipe: &Recipe, frame: Option<&Frame>, lists: bool) -> Result<Scanned, Failure> {
        let has_frame = frame.is_some();
        let frame = frame.map(|frame| Operation::reading(frame, &recipe.reading));
        let near_misses = if let Pace::Behind { near_misses } = self.pace { near_misses } else { 0 };
        let graph = Builder { handle: &self.handle, recipe, stamps: &mut self.stamps, near_misses }.build(frame);
        match self.run(&graph, lists).await {
            Ok(set) => Ok(Scanned { found: self.describe(&graph, set.as_deref(), has_frame), set, graph }),
            Err(error) => {
                let is_constant = graph.fails_for_any_frame(&error);
                let step = graph.culprit(recipe, &error);
                let failure = Failure::from(error);
                Err(Failure { step, would_recur: is_constant || failure.would_recur, ..failure })
            }
        }
    }

    async fn run(&mut self, graph: &Graph, lists: bool) -> Result<Option<Rc<MatchSet>>> {
        let matches = self.step.as_ref().map(|step| graph.matches_of(step)).transpose()?;
        // A tracker takes the scores, what they were made from, and the picture that means are taken of.
        let tracked =
            self.step.iter().filter(|step| has_tracks(&self.recipe, step)).filter_map(|step| graph.step(step).ok());
        let measured = matches.filter(|node| matches!(node.operation, Operation::Means(_))).map(|node| &node.inputs[1]);
        let for_tracker =
            tracked.flat_map(|nodes| [&nodes.image].into_iter().chain(&nodes.image.inputs).chain(measured));
        let matches = matches.filter(|_| lists);
        let images = self.kept_steps.iter().map(|step| Ok(&graph.step(step)?.image)).collect::<Result<Vec<_>>>()?;
        let wanted = matches.into_iter().chain(images).chain(for_tracker);
        let count = wanted.clone().count();
        let constants = graph.constants_of(wanted.clone());
        let priority = self.priority();
        self.held = wanted.chain(constants).map(|node| self.handle.request(node, priority)).collect();

        let mut values = Vec::new();
        for request in &self.held[..count] {
            values.push(request.value().await?);
        }
        matches.map(|_| values[0].matches().cloned()).transpose()
    }

    /// Under the name of the file that the recipe itself searches.
    fn describe(&self, graph: &Graph, set: Option<&MatchSet>, has_frame: bool) -> FrameMatches {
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
        notes.extend(self.recipe.steps.iter().filter_map(|step| self.note_on_other_pages(graph, step, has_frame)));
        let about = graph.about(step);
        FrameMatches {
            notes,
            time: about.as_ref().and_then(|about| about.time),
            pixel_size: self.recipe.reading.pixel_size_of(about.as_ref()).cloned(),
            ..FrameMatches::new(path, page, set.unwrap_or(&MatchSet::default()), kinds)
        }
    }

    fn note_on_other_pages(&self, graph: &Graph, step: &Step, has_frame: bool) -> Option<String> {
        let Action::File { path, page } = &step.action else { return None };
        let is_scene = has_frame && self.recipe.scene_action().and_then(Action::path) == Some(path);
        let is_gone_through = is_scene || self.companions.iter().any(|(name, _)| *name == step.name);
        let pages = graph.about(&step.name)?.file.pages;
        (pages > 1 && !is_gone_through)
            .then(|| format!("{} has {pages} pages, and only page {page} is used.", short_name(path)))
    }
}

fn has_tracks(recipe: &Recipe, step: &str) -> bool {
    recipe.matching(step).is_some_and(|step| step.settings.tracks())
}

/// A lone object is the one in the box, so from a later frame it is followed backwards too.
fn lead_in(recipe: &Recipe, step: &MatchStep, frames: &[Frame]) -> Option<Vec<Frame>> {
    let template =
        recipe.step(step.templates.first()?).filter(|own| step.settings.track && recipe.is_cut_template(own))?;
    let home = &recipe.source_of(&template.name)?.action;
    let index = frames.iter().position(|frame| frame.action() == *home)?;
    let earlier: Vec<_> =
        frames[..=index].iter().rev().filter(|frame| frame.lane == frames[index].lane).cloned().collect();
    (earlier.len() > 1).then_some(earlier)
}
