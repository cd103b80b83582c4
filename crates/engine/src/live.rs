//! Follows a recipe as it is edited, and says of each step's result whether it is current.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use matchlight_core::Error;
use matchlight_core::formats::About;
use matchlight_core::objects::Objects;
use matchlight_core::pixels::Layout;
use matchlight_gpu::{GpuImage, Timing};
use matchlight_ops::Fit;
use matchlight_ops::matching::Scores;
use matchlight_ops::orbital::SliceFacts;

use super::shading::Shading;
use crate::project::Frame;
use crate::project::recipe::{Recipe, Step};
use crate::steps::matching::is_network_work;
use crate::steps::matching::preview::{Visible, preview_of};
use crate::steps::orbital::SliceImage;
use crate::{
    FileVersions, Graph, Handle, Input, NodeCache, NodeId, Operation, Plan, Priority, Request, StepNodes, Thumbnail,
    Value,
};

/// A round that is younger than this may finish though its settings have changed, or a drag would show nothing. For as
/// long, the results on show stay together, and then each step's is shown as it comes.
const GRACE: Duration = Duration::from_millis(150);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    /// The result is of the recipe and the files as they are.
    Current,
    /// There is nothing to show yet.
    Working,
    /// The result is of earlier settings, and a new one is on its way.
    Stale,
    /// While an expression is half typed, the last good picture stays beside the error.
    Failed,
}

#[derive(Clone)]
pub struct Query {
    pub recipe: Arc<Recipe>,
    pub frame: Option<Frame>,
    /// The steps whose images are on show. Those of the others may be evicted.
    pub focus: HashSet<String>,
}

impl PartialEq for Query {
    fn eq(&self, other: &Self) -> bool {
        let is_same_recipe = Arc::ptr_eq(&self.recipe, &other.recipe) || self.recipe == other.recipe;
        is_same_recipe && self.frame == other.frame && self.focus == other.focus
    }
}

#[derive(Clone)]
pub struct Output {
    pub layout: Layout,
    pub timing: Timing,
    pub path: Option<&'static str>,
    pub notes: Vec<String>,
    pub shading: Shading,
    /// Facts about the picture that the result is made from.
    pub about: Option<About>,
    pub fit: Option<Fit>,
    /// The value itself, which is kept only for a step in focus.
    pub value: Option<Rc<dyn Value>>,
    pub objects: Option<Rc<Objects>>,
}

impl Output {
    pub fn image(&self) -> Option<&GpuImage> {
        self.value.as_ref()?.image()
    }

    pub fn scores(&self) -> Option<&Scores> {
        self.value.as_ref()?.get()
    }

    pub fn slice(&self) -> Option<&SliceFacts> {
        Some(&self.value.as_ref()?.get::<SliceImage>()?.facts)
    }
}

#[derive(Clone, Copy)]
pub struct StepResult<'a> {
    pub status: Status,
    pub output: Option<&'a Output>,
    pub error: Option<&'a Error>,
}

#[derive(Clone)]
struct Shown {
    node: NodeId,
    source: NodeId,
    output: Option<Output>,
    error: Option<Error>,
}

struct Round {
    query: Query,
    graph: Graph,
    requests: Vec<Request>,
    started: Instant,
    is_shown: bool,
    /// The share that is done, which never falls.
    progress: f32,
    slow_requests: usize,
}

pub struct Live {
    handle: Handle,
    near_misses: usize,
    versions: FileVersions,
    files_have_changed: bool,
    latest: Option<Round>,
    /// An overtaken round that is allowed to finish.
    earlier: Option<Round>,
    /// What is in view, and a round for that alone, which goes before a slow one.
    pub visible: Option<Visible>,
    preview: Option<Round>,
    shown: HashMap<String, Shown>,
    shown_frame: Option<Frame>,
    node_cache: Option<NodeCache>,
    /// The latest query for the frames that may be asked for next.
    ahead: Vec<Round>,
    /// The time since which nothing whole has been shown, while there is work.
    behind_since: Option<Instant>,
}

impl Round {
    fn is_done(&self) -> bool {
        self.requests.iter().all(Request::is_met)
    }

    fn has_a_count(&self) -> bool {
        let nodes = self
            .query
            .recipe
            .counted_step()
            .and_then(|name| self.graph.step(name).ok());
        nodes.is_some_and(|nodes| matches!(nodes.last().outcome(), Some(Ok(_))))
    }
}

impl Live {
    pub fn new(handle: &Handle, near_misses: usize) -> Self {
        Self {
            handle: handle.clone(),
            near_misses,
            versions: FileVersions::default(),
            files_have_changed: false,
            latest: None,
            earlier: None,
            visible: None,
            preview: None,
            shown: HashMap::new(),
            shown_frame: None,
            node_cache: None,
            ahead: Vec::new(),
            behind_since: None,
        }
    }

    /// A frame that is left keeps its results there.
    #[must_use]
    pub fn with_node_cache(self, node_cache: &NodeCache) -> Self {
        Self {
            node_cache: Some(node_cache.clone()),
            ..self
        }
    }

    /// Notices files that have changed on disk, from the next query on.
    pub fn look_at_files(&mut self) {
        if !self.versions.are_current() {
            self.versions = FileVersions::default();
            self.files_have_changed = true;
            self.ahead.clear();
        }
    }

    /// The results are asked for again, though the query is the same.
    pub fn expect_rerun(&mut self) {
        if let Some(round) = &mut self.latest {
            round.is_shown = false;
        }
    }

    pub fn ask(&mut self, query: Query) {
        let files_have_changed = std::mem::take(&mut self.files_have_changed);
        if !files_have_changed && self.latest.as_ref().is_some_and(|round| round.query == query) {
            return;
        }
        let graph = self.graph_of(&query);
        let preview = self
            .visible
            .and_then(|visible| preview_of(&query.recipe, &graph, query.frame.as_ref(), visible));
        self.preview = preview.map(|recipe| {
            let recipe = Arc::new(recipe);
            self.start(
                Query {
                    recipe,
                    ..query.clone()
                },
                Priority::Shown,
            )
        });
        let round = self.round_of(query, graph, Priority::Shown);
        if self
            .latest
            .as_ref()
            .is_some_and(|latest| !Arc::ptr_eq(&latest.query.recipe, &round.query.recipe))
        {
            self.carry_over(&round.query.recipe, &round.graph);
        }
        if let Some((node_cache, left)) = self.node_cache.as_ref().zip(self.latest.as_ref())
            && let Some(frame) = left.query.frame.as_ref()
            && left.query.frame != round.query.frame
        {
            node_cache.put(frame.path.clone(), frame.page, &left.graph);
        }
        let overtaken = self.latest.replace(round).filter(|round| !round.is_shown);
        self.earlier = self
            .earlier
            .take()
            .or(overtaken)
            .filter(|round| round.started.elapsed() < GRACE);
        self.behind_since.get_or_insert_with(Instant::now);
    }

    fn graph_of(&self, query: &Query) -> Graph {
        let plan = Plan {
            near_misses: self.near_misses,
            ..Plan::new(&self.handle, &query.recipe, &self.versions)
        };
        plan.build(query.frame.as_ref())
    }

    fn start(&self, query: Query, priority: Priority) -> Round {
        let graph = self.graph_of(&query);
        self.round_of(query, graph, priority)
    }

    /// Requests of one priority are served in the order in which they were made.
    fn round_of(&self, query: Query, graph: Graph, priority: Priority) -> Round {
        let requests = self.requests(&query, &graph, priority);
        Round {
            query,
            graph,
            requests,
            started: Instant::now(),
            is_shown: false,
            progress: 0.0,
            slow_requests: 0,
        }
    }

    /// Has the latest query answered for these frames too, so that going to one takes no time.
    pub fn look_ahead(&mut self, frames: &[Frame]) {
        let Some(latest) = self.latest.as_ref().map(|round| round.query.clone()) else {
            return;
        };
        let mut before = std::mem::take(&mut self.ahead);
        for frame in frames {
            let query = Query {
                frame: Some(frame.clone()),
                ..latest.clone()
            };
            let known = before
                .iter()
                .position(|round| round.query == query)
                .map(|index| before.swap_remove(index));
            let round = known.unwrap_or_else(|| self.start(query, Priority::Background));
            self.ahead.push(round);
        }
    }

    pub fn is_looking_ahead(&self) -> bool {
        !self.ahead.iter().all(Round::is_done)
    }

    /// A renamed step keeps its result, and one that now works on another picture loses it at once.
    fn carry_over(&mut self, recipe: &Recipe, graph: &Graph) {
        let before = std::mem::take(&mut self.shown);
        let by_node: HashMap<_, _> = before.values().map(|shown| (shown.node, shown)).collect();
        for step in &recipe.steps {
            let Ok(nodes) = graph.step(&step.name) else { continue };
            let by_name = before
                .get(&step.name)
                .filter(|by_name| by_name.source == nodes.image.node.source);
            let kept = by_name.or_else(|| by_node.get(&nodes.last().id).copied());
            self.shown.extend(kept.map(|kept| (step.name.clone(), kept.clone())));
        }
        let has_lost_any = self.shown.len() < before.len();
        if let Some(round) = self.latest.as_mut()
            && has_lost_any
        {
            // Its results would bring the other picture's back.
            round.is_shown = true;
            self.earlier = None;
        }
    }

    fn requests(&self, query: &Query, graph: &Graph, priority: Priority) -> Vec<Request> {
        let mut requests = Vec::new();
        for step in &query.recipe.steps {
            let Ok(nodes) = graph.step(&step.name) else { continue };
            if query.focus.contains(&step.name) {
                // With its inputs at hand, a change to the step runs nothing else again.
                let kept = nodes.image.node.inputs.iter().chain([&nodes.image.node]);
                requests.extend(kept.map(|node| self.handle.keep(node, priority)));
            }
            requests.push(self.handle.request_outcome(nodes.last(), priority));
        }
        requests
    }

    /// Takes in what the engine has done. Returns true when a round has just ended.
    pub fn collect(&mut self) -> bool {
        let Some(mut latest) = self.latest.take() else {
            return false;
        };
        let has_ended = !latest.is_shown && latest.is_done();
        if has_ended {
            self.show(&latest);
            latest.is_shown = true;
            (self.earlier, self.preview) = (None, None);
            self.behind_since = None;
        } else if let Some(mut preview) = self.preview.take_if(|round| !round.is_shown && round.is_done()) {
            if preview.has_a_count() {
                self.show(&preview);
                preview.is_shown = true;
                self.preview = Some(preview);
            }
        } else if let Some(earlier) = self.earlier.take_if(|round| round.is_done()) {
            self.show(&earlier);
            self.behind_since = Some(Instant::now());
        } else if self.is_slow() {
            self.show(&latest);
        }
        self.earlier.take_if(|round| round.started.elapsed() > GRACE);
        self.latest = Some(latest);
        has_ended
    }

    fn show(&mut self, round: &Round) {
        let mut before = std::mem::take(&mut self.shown);
        for step in &round.query.recipe.steps {
            let Ok(nodes) = round.graph.step(&step.name) else {
                continue;
            };
            let (node, source) = (nodes.last().id, nodes.image.node.source);
            // What was found in one picture must never lie over another.
            let old = before.remove(&step.name).filter(|old| old.source == source);
            let shown = match nodes.last().outcome() {
                None => old,
                Some(Ok(_)) => {
                    let input = step.action.main_input().and_then(|input| self.output(input));
                    let output = output_of(step, nodes, input, round.query.focus.contains(&step.name));
                    Some(Shown {
                        node,
                        source,
                        output,
                        error: None,
                    })
                }
                Some(Err(error)) => {
                    let kept = if error.mistake().is_some() {
                        old.and_then(|old| old.output)
                    } else {
                        None
                    };
                    let output = kept.map(|output| Output {
                        objects: None,
                        ..output
                    });
                    Some(Shown {
                        node,
                        source,
                        output,
                        error: Some(error),
                    })
                }
            };
            self.shown.extend(shown.map(|shown| (step.name.clone(), shown)));
        }
        self.shown_frame.clone_from(&round.query.frame);
    }

    pub fn result(&self, step: &str) -> StepResult<'_> {
        let Some(shown) = self.shown.get(step) else {
            return StepResult {
                status: Status::Working,
                output: None,
                error: None,
            };
        };
        let is_current = self.nodes(step).is_some_and(|nodes| nodes.last().id == shown.node);
        let status = match (is_current, &shown.error, &shown.output) {
            (true, Some(_), _) => Status::Failed,
            (true, None, _) => Status::Current,
            (false, _, Some(_)) => Status::Stale,
            (false, _, None) => Status::Working,
        };
        StepResult {
            status,
            output: shown.output.as_ref(),
            error: if is_current { shown.error.as_ref() } else { None },
        }
    }

    pub fn output(&self, step: &str) -> Option<&Output> {
        self.shown.get(step)?.output.as_ref()
    }

    /// Whether the step's output must be marked as not the recipe's. One that is a moment behind a drag is not.
    pub fn is_out_of_date(&self, step: &str) -> bool {
        match self.result(step) {
            StepResult {
                status: Status::Stale, ..
            } => self.is_slow() || self.shown[step].error.is_some(),
            StepResult {
                status: Status::Failed,
                output,
                ..
            } => output.is_some(),
            _ => false,
        }
    }

    /// Whether the objects on show are only those that were in view, and the others are on their way.
    pub fn is_partial(&self) -> bool {
        self.preview.as_ref().is_some_and(|round| round.is_shown)
    }

    /// The step's nearest node whose operation is an `O`, as the recipe now has it.
    pub fn find<O: Operation>(&self, step: &str) -> Option<Input<O::Output>> {
        self.nodes(step)?.find::<O>()
    }

    fn nodes(&self, step: &str) -> Option<&StepNodes> {
        self.latest.as_ref()?.graph.step(step).ok()
    }

    /// A small picture of the step as the recipe now has it.
    pub fn thumbnail(&self, step: &str, side: u32) -> Option<Thumbnail> {
        Some(Thumbnail::new(&self.handle, &self.nodes(step)?.image, side))
    }

    /// The recipe that was last asked about.
    pub fn recipe(&self) -> Option<&Recipe> {
        Some(&self.latest.as_ref()?.query.recipe)
    }

    /// Takes in how far the operation in hand has got.
    pub fn note_progress(&mut self, of_operation: f32) {
        let Some(round) = &mut self.latest else { return };
        // The steps that were done already, or are quick, would make the bar leap to near its end.
        if round.started.elapsed() < GRACE {
            round.slow_requests = round.requests.iter().filter(|request| !request.is_met()).count();
            return;
        }
        let left = round.requests.iter().filter(|request| !request.is_met()).count();
        let all = round.slow_requests.max(left).max(1);
        round.progress = round
            .progress
            .max((((all - left) as f32 + of_operation) / all as f32).min(1.0));
    }

    pub fn progress(&self) -> f32 {
        self.latest.as_ref().map_or(0.0, |round| round.progress)
    }

    /// The frame that the results are of.
    pub fn frame(&self) -> Option<&Frame> {
        self.shown_frame.as_ref()
    }

    /// Whether every step is current or has failed.
    pub fn is_settled(&self) -> bool {
        self.latest.as_ref().is_some_and(|round| round.is_shown)
    }

    pub fn is_slow(&self) -> bool {
        self.behind_since.is_some_and(|since| since.elapsed() > GRACE)
    }
}

fn output_of(step: &Step, nodes: &StepNodes, input: Option<&Output>, is_in_focus: bool) -> Option<Output> {
    let facts = nodes.image.node.outcome()?.ok()?;
    let mut output = Output {
        layout: facts.layout?,
        timing: facts.timing.clone(),
        path: facts.path,
        notes: facts.notes.clone(),
        shading: Shading::of(step, &facts, input.map(|input| &input.shading)),
        value: if is_in_focus {
            nodes.image.node.result().and_then(Result::ok)
        } else {
            None
        },
        objects: None,
        about: facts.about.clone().or_else(|| input?.about.clone()),
        fit: facts.fit,
    };
    for network in nodes.image.node.inputs.iter().filter(|input| is_network_work(input)) {
        output.timing.add(&network.outcome()?.ok()?.timing);
    }
    for list in nodes.after_image() {
        let facts = list.outcome()?.ok()?;
        output.timing.add(&facts.timing);
        output.notes.extend_from_slice(&facts.notes);
    }
    if let Some(objects) = &nodes.objects {
        output.objects = Some(objects.value()?);
    }
    Some(output)
}
