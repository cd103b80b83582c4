//! Runs a recipe over frames, which all cores decode and stage ahead. Without frames it is run once, as it stands.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use matchlight_core::formats::short_name;
use matchlight_core::objects::Objects;
use matchlight_core::{Error, ErrorKind, FrameMatches, Image, Result};
use matchlight_gpu::GpuImage;

use crate::decoding::PendingUpload;
use crate::following::Following;
use crate::linking::Linking;
use crate::project::recipe::{Recipe, RecipeFile, Step};
use crate::project::{Frame, Source};
use crate::steps::objects::track::{Track, Tracker};
use crate::steps::picture::Load;
use crate::steps::{Action, Picture};
use crate::{FileVersions, Graph, Handle, Input, Node, Plan, Priority, Request};

/// Decoded frames that wait take no more than about this, whatever the number of cores.
const BYTES_AHEAD: usize = 512 << 20;

#[derive(Clone, Copy)]
pub enum Urgency {
    /// The user is waiting for the scan.
    Asked,
    /// The scan runs behind what is on show, and with its nodes, so that the two share their results.
    Behind { near_misses: usize },
}

/// A frame that is on its way.
struct Upcoming {
    frame: Frame,
    image: Input<GpuImage>,
    /// This is `None` if the engine had the image when it was looked for.
    pixels: Option<PendingUpload>,
}

/// One frame's results.
pub struct Scanned {
    pub found: FrameMatches,
    /// There are none if no step lists objects.
    pub objects: Option<Rc<Objects>>,
    /// The graph gives the images that the scan was asked to keep.
    pub graph: Graph,
}

#[derive(Clone)]
pub struct Failure {
    pub error: Error,
    /// The step in which it arose, unless it is the frame that cannot be read.
    pub step: Option<String>,
    /// Whether the fault is the device's or a template's rather than one frame's.
    pub would_recur: bool,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self {
            would_recur: matches!(error.kind(), ErrorKind::Gpu | ErrorKind::Cancelled),
            error,
            step: None,
        }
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

/// How much of the listing step is run on a frame.
#[derive(Clone, Copy)]
enum Extent<'a> {
    Objects,
    Tracked(&'a Rc<Tracker>),
    /// Only the image is needed, since the frame's objects are known already.
    ImageOnly,
}

pub struct Scan {
    handle: Handle,
    recipe: Arc<Recipe>,
    /// The step whose objects are given.
    step: Option<String>,
    kept_steps: Vec<String>,
    urgency: Urgency,
    /// Templates stay the same for the whole scan, even if their files do not.
    versions: FileVersions,
    following: Option<Following>,
    linking: Option<Linking>,
    /// Steps that get a frame of their own beside each of the scene's.
    companions: Vec<(String, std::vec::IntoIter<Frame>)>,
    is_single_run_due: bool,
    waiting: std::vec::IntoIter<Frame>,
    ahead: VecDeque<Upcoming>,
    room_ahead: usize,
    /// The last frame's results.
    held: Vec<Request>,
    /// What each lane's next frame will need again.
    constants: HashMap<u32, Vec<Request>>,
}

impl Scan {
    pub fn new(handle: &Handle, recipe: Arc<Recipe>, step: Option<&str>, frames: Vec<Frame>) -> Result<Self, Failure> {
        if recipe.scene.is_none() && !frames.is_empty() {
            let message = "the recipe marks no step as its scene. Add `scene = \"NAME\"` at its top.";
            return Err(Error::input(message).of_key("scene").into());
        }
        let in_step = |error| Failure {
            error,
            step: step.map(Into::into),
            would_recur: true,
        };
        let mut following = None;
        if let Some(matching) = step.and_then(|step| recipe.matching(step)) {
            matching.settings.check().map_err(in_step)?;
            if matching.settings.track && !frames.is_empty() {
                following = Some(Following::new(&recipe, matching, &frames).map_err(in_step)?);
            }
        }
        let links = step.is_some_and(|step| recipe.links_objects(step));
        let mut scan = Self {
            linking: links.then(|| Linking::new(&frames)),
            handle: handle.clone(),
            step: step.map(Into::into),
            kept_steps: Vec::new(),
            urgency: Urgency::Asked,
            versions: FileVersions::default(),
            following,
            companions: Vec::new(),
            recipe,
            is_single_run_due: frames.is_empty(),
            waiting: frames.into_iter(),
            ahead: VecDeque::new(),
            room_ahead: 2,
            held: Vec::new(),
            constants: HashMap::new(),
        };
        scan.decode_ahead();
        Ok(scan)
    }

    /// Has the scan keep these steps' images too, from each frame until the next.
    #[must_use]
    pub fn keeping(mut self, steps: impl IntoIterator<Item = String>) -> Self {
        self.kept_steps.extend(steps);
        self
    }

    /// Gives each of these steps a frame of its own for each of the scan's.
    #[must_use]
    pub fn beside(self, companions: Vec<(String, Vec<Frame>)>) -> Self {
        Self {
            companions: companions
                .into_iter()
                .map(|(step, frames)| (step, frames.into_iter()))
                .collect(),
            ..self
        }
    }

    #[must_use]
    pub fn with_urgency(self, urgency: Urgency) -> Self {
        Self { urgency, ..self }
    }

    /// Leaves it to the caller to link the frames' objects, so that the frames may be any.
    #[must_use]
    pub(crate) fn unlinked(self) -> Self {
        Self { linking: None, ..self }
    }

    pub fn is_done(&self) -> bool {
        !self.is_single_run_due && self.ahead.is_empty()
    }

    pub async fn next(&mut self) -> Option<Result<Scanned, Failure>> {
        if std::mem::take(&mut self.is_single_run_due) {
            return Some(self.run(None, Extent::Objects).await);
        }
        self.follow_back().await;
        let Upcoming { frame, image, pixels } = self.ahead.pop_front()?;
        for (step, frames) in &mut self.companions {
            if let Some((action, frame)) = Arc::make_mut(&mut self.recipe).action_mut(step).zip(frames.next()) {
                *action = frame.action();
            }
        }
        self.decode_ahead();
        let slot = &image.operation::<Load>()?.decoded;
        if let Some(pixels) = pixels {
            match pixels.decoded().await {
                Ok(decoded) => {
                    self.make_room_for(&decoded.page.image);
                    slot.replace(Some(decoded));
                }
                Err(error) => return Some(Err(error.into())),
            }
        }
        let scanned = self.search(&frame).await;
        // The pixels are still there if no step has needed them.
        slot.take();
        Some(scanned)
    }

    fn decode_ahead(&mut self) {
        for frame in self
            .waiting
            .by_ref()
            .take(self.room_ahead.saturating_sub(self.ahead.len()))
        {
            let load = Load::of_frame(&frame, &self.recipe.reading);
            let image = self.handle.add(load.clone());
            let pixels = image.value().is_none().then(|| load.start_decoding(self.handle.gpu()));
            self.ahead.push_back(Upcoming { frame, image, pixels });
        }
    }

    fn make_room_for(&mut self, pixels: &Image) {
        let cores = rayon::current_num_threads();
        let most = match self.urgency {
            Urgency::Asked => cores + 1,
            // The window needs a core to draw with.
            Urgency::Behind { .. } => cores.max(2) - 1,
        };
        self.room_ahead = (BYTES_AHEAD / pixels.layout().bytes()).clamp(1, most);
    }

    async fn follow_back(&mut self) {
        let Some(following) = self
            .following
            .as_mut()
            .filter(|following| !following.lead_in.is_empty())
        else {
            return;
        };
        let frames = std::mem::take(&mut following.lead_in);
        let Ok(scan) = Self::new(
            &self.handle,
            Arc::clone(&self.recipe),
            self.step.as_deref(),
            frames.clone(),
        ) else {
            return;
        };
        let mut scan = scan.with_urgency(self.urgency);
        for (index, frame) in frames.into_iter().enumerate() {
            // A frame that fails does so again in its turn.
            let objects = Box::pin(scan.next())
                .await
                .and_then(Result::ok)
                .map(|scanned| scanned.found.matches);
            if index > 0 {
                following
                    .followed_back
                    .insert((frame.path, frame.page), objects.unwrap_or_default());
            }
        }
    }

    async fn search(&mut self, frame: &Frame) -> Result<Scanned, Failure> {
        let mut scanned = match self.following.take() {
            Some(mut following) => {
                let scanned = self.follow(frame, &mut following).await;
                self.following = Some(following);
                scanned?
            }
            None => self.run(Some(frame), Extent::Objects).await?,
        };
        scanned.found.path.clone_from(&frame.path);
        scanned.found.page = frame.page;
        scanned.found.notes.extend(frame.note.as_deref().map(String::from));
        if let Some(linking) = &mut self.linking {
            linking.link(&mut scanned.found);
        }
        Ok(scanned)
    }

    async fn follow(&mut self, frame: &Frame, following: &mut Following) -> Result<Scanned, Failure> {
        let place = following.places.get(&frame.path, frame.page);
        let (mut scanned, objects);
        if let Some(known) = following.followed_back.remove(&(frame.path.clone(), frame.page)) {
            scanned = self.run(Some(frame), Extent::ImageOnly).await?;
            let number = following.tracker_of(place).number;
            objects = known.into_iter().map(|found| found.on_track(number)).collect();
        } else {
            scanned = self
                .run(Some(frame), Extent::Tracked(&following.tracker_of(place)))
                .await?;
            objects = std::mem::take(&mut scanned.found.matches);
            let nodes = scanned.graph.step(self.step.as_deref().unwrap_or_default())?;
            if let Some(tracked) = nodes.find::<Track>().and_then(|node| node.value()) {
                following.by_movie.insert(place.movie, Rc::clone(&tracked.tracker));
            }
        }
        if place.is_last {
            following.by_movie.remove(&place.movie);
        }
        scanned.found.place_in_movie = [place.movie, place.time];
        scanned.found.follow(objects);
        scanned.found.notes.extend_from_slice(&following.notes);
        Ok(scanned)
    }

    async fn run(&mut self, frame: Option<&Frame>, extent: Extent<'_>) -> Result<Scanned, Failure> {
        let mut plan = Plan::new(&self.handle, &self.recipe, &self.versions);
        if let Urgency::Behind { near_misses } = self.urgency {
            plan.near_misses = near_misses;
        }
        if let (Extent::Tracked(tracker), Some(step)) = (extent, &self.step) {
            plan.tracker = Some((step, tracker));
        }
        let graph = plan.build(frame);
        match self.request(&graph, extent, frame.map_or(0, |frame| frame.lane)).await {
            Ok(objects) => Ok(Scanned {
                found: self.describe(&graph, objects.as_deref(), frame.is_some()),
                objects,
                graph,
            }),
            Err(error) => {
                let is_constant = graph.fails_for_any_frame(&error);
                let step = graph.culprit(&self.recipe, &error);
                let failure = Failure::from(error);
                Err(Failure {
                    step,
                    would_recur: is_constant || failure.would_recur,
                    ..failure
                })
            }
        }
    }

    /// Requests all that is wanted of the graph, and waits for it.
    async fn request(&mut self, graph: &Graph, extent: Extent<'_>, lane: u32) -> Result<Option<Rc<Objects>>> {
        let (mut wanted, mut objects) = (Vec::new(), None);
        match (&self.step, extent) {
            (Some(step), Extent::ImageOnly) => wanted.push(&graph.image(step)?.node),
            (Some(step), _) => wanted.push(&objects.insert(graph.objects(step)?).node),
            (None, _) => {}
        }
        for step in &self.kept_steps {
            wanted.push(&graph.image(step)?.node);
        }
        let priority = match self.urgency {
            Urgency::Asked => Priority::Asked,
            Urgency::Behind { .. } => Priority::Background,
        };
        let keep = |nodes: &[&Rc<Node>]| nodes.iter().map(|node| self.handle.keep(node, priority)).collect();
        self.held = keep(&wanted);
        self.constants.insert(lane, keep(&graph.constants_of(wanted)));
        for request in &self.held {
            request.result().await?;
        }
        Ok(objects.and_then(Input::value))
    }

    /// The results under the name of the file that the recipe itself searches.
    fn describe(&self, graph: &Graph, objects: Option<&Objects>, has_frame: bool) -> FrameMatches {
        let step = self.step.as_deref().unwrap_or_default();
        let (path, page) = match self.recipe.source_of(step) {
            Some(Step {
                action:
                    Action::Picture(Picture {
                        source: Source::Path { path },
                        page,
                    }),
                ..
            }) => (path.clone(), *page),
            source => (source.map_or(step, |source| &source.name).into(), 0),
        };
        let mut notes = Vec::new();
        for note in self
            .step
            .iter()
            .chain(&self.kept_steps)
            .flat_map(|step| graph.notes(step))
        {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
        notes.extend(
            self.recipe
                .steps
                .iter()
                .filter_map(|step| self.note_on_other_pages(graph, step, has_frame)),
        );
        let (none, about) = (Objects::default(), graph.about(step));
        FrameMatches {
            notes,
            ..self
                .recipe
                .frame_matches(step, (path, page), objects.unwrap_or(&none), about.as_ref())
        }
    }

    fn note_on_other_pages(&self, graph: &Graph, step: &Step, has_frame: bool) -> Option<String> {
        let Picture {
            source: Source::Path { path },
            page,
        } = step.action.picture()?
        else {
            return None;
        };
        let is_scene = has_frame && self.recipe.scene_action().and_then(|scene| scene.path()) == Some(path);
        let is_gone_through = is_scene || self.companions.iter().any(|(name, _)| *name == step.name);
        let pages = graph.about(&step.name)?.file.pages;
        (pages > 1 && !is_gone_through)
            .then(|| format!("{} has {pages} pages, and only page {page} is used.", short_name(path)))
    }
}
