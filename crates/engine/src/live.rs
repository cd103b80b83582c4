//! Follows a recipe as it is edited, and says of each step's result whether it is current.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use matchlight_core::Error;
use matchlight_core::formats::About;
use matchlight_core::matches::MatchSet;
use matchlight_core::pixels::Layout;
use matchlight_gpu::{GpuImage, Timing};
use matchlight_ops::Fit;
use matchlight_ops::matching::Scores;

use super::graph::{Builder, Graph, Stamps, StepNodes};
use super::node::NodeId;
use super::operation::Operation;
use super::preview::Preview;
use super::request::{Handle, Priority, Request};
use super::shading::Shading;
use super::shelf::Shelf;
use super::value::Value;
use crate::project::Frame;
use crate::project::recipe::{Recipe, Step};

/// A run that is younger than this may finish though its settings have changed, or a drag would show nothing. For as
/// long, the results on show stay together, and then each step's is shown as it comes.
const GRACE: Duration = Duration::from_millis(150);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stamp {
    /// It is of the recipe and the files as they are.
    Current,
    /// There is nothing to show yet.
    Working,
    /// It is of earlier settings, and a new one is on its way.
    Stale,
    /// While an expression is half typed, the last good picture stays beside the error.
    Failed,
}

#[derive(Clone)]
pub struct Question {
    pub recipe: Arc<Recipe>,
    pub frame: Option<Frame>,
    /// The steps whose images are on show. Those of the others may be evicted.
    pub focus: HashSet<String>,
}

impl PartialEq for Question {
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
    /// Of the picture that it is made from.
    pub about: Option<About>,
    pub fit: Option<Fit>,
    /// Only for a step in focus.
    pub value: Option<Value>,
    pub matches: Option<Rc<MatchSet>>,
}

impl Output {
    pub fn image(&self) -> Option<&GpuImage> {
        self.value.as_ref()?.image().ok()
    }

    pub fn scores(&self) -> Option<&Rc<Scores>> {
        self.value.as_ref()?.scores().ok()
    }
}

#[derive(Clone, Copy)]
pub struct StepResult<'a> {
    pub stamp: Stamp,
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

struct Run {
    question: Question,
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
    stamps: Stamps,
    files_have_changed: bool,
    latest: Option<Run>,
    /// An overtaken run that is allowed to finish.
    earlier: Option<Run>,
    shown: HashMap<String, Shown>,
    shown_frame: Option<Frame>,
    shelf: Option<Shelf>,
    /// The latest question for the frames that may be asked for next.
    ahead: Vec<Run>,
    /// Since when nothing whole has been shown, while there is work.
    behind_since: Option<Instant>,
}

impl Run {
    fn is_done(&self) -> bool {
        self.requests.iter().all(Request::is_met)
    }
}

impl Live {
    pub fn new(handle: &Handle, near_misses: usize) -> Self {
        Self {
            handle: handle.clone(),
            near_misses,
            stamps: Stamps::default(),
            files_have_changed: false,
            latest: None,
            earlier: None,
            shown: HashMap::new(),
            shown_frame: None,
            shelf: None,
            ahead: Vec::new(),
            behind_since: None,
        }
    }

    /// A frame that is left keeps its results there.
    #[must_use]
    pub fn with_shelf(self, shelf: &Shelf) -> Self {
        Self { shelf: Some(shelf.clone()), ..self }
    }

    /// Notices files that have changed on disk, from the next question on.
    pub fn look_at_files(&mut self) {
        if !self.stamps.are_current() {
            self.stamps = Stamps::default();
            self.files_have_changed = true;
            self.ahead.clear();
        }
    }

    /// The results are asked for again, though the question is the same.
    pub fn expect_rerun(&mut self) {
        if let Some(run) = &mut self.latest {
            run.is_shown = false;
        }
    }

    pub fn ask(&mut self, question: Question) {
        let files_have_changed = std::mem::take(&mut self.files_have_changed);
        if !files_have_changed && self.latest.as_ref().is_some_and(|run| run.question == question) {
            return;
        }
        let run = self.start(question, Priority::Shown);
        if self.latest.as_ref().is_some_and(|latest| !Arc::ptr_eq(&latest.question.recipe, &run.question.recipe)) {
            self.carry_over(&run.question.recipe, &run.graph);
        }
        if let Some((shelf, left)) = self.shelf.as_ref().zip(self.latest.as_ref())
            && let Some(frame) = left.question.frame.as_ref().filter(|_| left.question.frame != run.question.frame)
        {
            shelf.put(frame.path.clone(), frame.page, &left.graph);
        }
        let overtaken = self.latest.replace(run).filter(|run| !run.is_shown);
        self.earlier = self.earlier.take().or(overtaken).filter(|run| run.started.elapsed() < GRACE);
        self.behind_since.get_or_insert_with(Instant::now);
    }

    fn start(&mut self, question: Question, priority: Priority) -> Run {
        let builder = Builder {
            handle: &self.handle,
            recipe: &question.recipe,
            stamps: &mut self.stamps,
            near_misses: self.near_misses,
        };
        let graph =
            builder.build(question.frame.as_ref().map(|frame| Operation::reading(frame, &question.recipe.reading)));
        let requests = self.requests(&question, &graph, priority);
        Run { question, graph, requests, started: Instant::now(), is_shown: false, progress: 0.0, slow_requests: 0 }
    }

    /// Has the latest question answered for these frames too, so that going to one takes no time.
    pub fn look_ahead(&mut self, frames: &[Frame]) {
        let Some(latest) = self.latest.as_ref().map(|run| run.question.clone()) else { return };
        let mut before = std::mem::take(&mut self.ahead);
        for frame in frames {
            let question = Question { frame: Some(frame.clone()), ..latest.clone() };
            let known = before.iter().position(|run| run.question == question).map(|index| before.swap_remove(index));
            let run = known.unwrap_or_else(|| self.start(question, Priority::Background));
            self.ahead.push(run);
        }
    }

    pub fn is_looking_ahead(&self) -> bool {
        !self.ahead.iter().all(Run::is_done)
    }

    /// A renamed step keeps its result, and one that now works on another picture loses it at once.
    fn carry_over(&mut self, recipe: &Recipe, graph: &Graph) {
        let before = std::mem::take(&mut self.shown);
        let by_node: HashMap<_, _> = before.values().map(|shown| (shown.node, shown)).collect();
        for step in &recipe.steps {
            let Ok(nodes) = graph.step(&step.name) else { continue };
            let own = before.get(&step.name).filter(|own| own.source == nodes.image.source);
            let kept = own.or_else(|| by_node.get(&nodes.last().id).copied());
            self.shown.extend(kept.map(|kept| (step.name.clone(), kept.clone())));
        }
        let has_lost_any = self.shown.len() < before.len();
        if let Some(run) = self.latest.as_mut().filter(|_| has_lost_any) {
            // Its results would bring the other picture's back.
            run.is_shown = true;
            self.earlier = None;
        }
    }

    fn requests(&self, question: &Question, graph: &Graph, priority: Priority) -> Vec<Request> {
        let mut requests = Vec::new();
        for step in &question.recipe.steps {
            let Ok(nodes) = graph.step(&step.name) else { continue };
            if question.focus.contains(&step.name) {
                // With its inputs at hand, a change to the step runs nothing else again.
                let kept = nodes.image.inputs.iter().chain([&nodes.image]);
                requests.extend(kept.map(|node| self.handle.request(node, priority)));
            }
            requests.push(self.handle.request_outcome(nodes.last(), priority));
        }
        requests
    }

    /// Takes in what the engine has done. Returns true when a run has just ended.
    pub fn collect(&mut self) -> bool {
        let Some(mut latest) = self.latest.take() else { return false };
        let has_ended = !latest.is_shown && latest.is_done();
        if has_ended {
            self.show(&latest);
            latest.is_shown = true;
            self.earlier = None;
            self.behind_since = None;
        } else if let Some(earlier) = self.earlier.take_if(|run| run.is_done()) {
            self.show(&earlier);
            self.behind_since = Some(Instant::now());
        } else if self.is_slow() {
            self.show(&latest);
        }
        self.earlier.take_if(|run| run.started.elapsed() > GRACE);
        self.latest = Some(latest);
        has_ended
    }

    fn show(&mut self, run: &Run) {
        let mut before = std::mem::take(&mut self.shown);
        for step in &run.question.recipe.steps {
            let Ok(nodes) = run.graph.step(&step.name) else { continue };
            let (node, source) = (nodes.last().id, nodes.image.source);
            // What was found in one picture must never lie over another.
            let old = before.remove(&step.name).filter(|old| old.source == source);
            let shown = match nodes.last().outcome() {
                None => old,
                Some(Ok(_)) => {
                    let input = step.action.main_input().and_then(|input| self.output(input));
                    let output = output_of(step, nodes, input, run.question.focus.contains(&step.name));
                    Some(Shown { node, source, output, error: None })
                }
                Some(Err(error)) => {
                    let kept = old.and_then(|old| old.output).filter(|_| error.mistake().is_some());
                    let output = kept.map(|output| Output { matches: None, ..output });
                    Some(Shown { node, source, output, error: Some(error) })
                }
            };
            self.shown.extend(shown.map(|shown| (step.name.clone(), shown)));
        }
        self.shown_frame.clone_from(&run.question.frame);
    }

    pub fn result(&self, step: &str) -> StepResult<'_> {
        let Some(shown) = self.shown.get(step) else {
            return StepResult { stamp: Stamp::Working, output: None, error: None };
        };
        let is_current = self.nodes(step).is_some_and(|nodes| nodes.last().id == shown.node);
        let stamp = match (is_current, &shown.error, &shown.output) {
            (true, Some(_), _) => Stamp::Failed,
            (true, None, _) => Stamp::Current,
            (false, _, Some(_)) => Stamp::Stale,
            (false, _, None) => Stamp::Working,
        };
        StepResult { stamp, output: shown.output.as_ref(), error: shown.error.as_ref().filter(|_| is_current) }
    }

    pub fn output(&self, step: &str) -> Option<&Output> {
        self.shown.get(step)?.output.as_ref()
    }

    /// Whether the step's output must be marked as not the recipe's. One that is a moment behind a drag is not.
    pub fn is_out_of_date(&self, step: &str) -> bool {
        match self.result(step) {
            StepResult { stamp: Stamp::Stale, .. } => self.is_slow() || self.shown[step].error.is_some(),
            StepResult { stamp: Stamp::Failed, output, .. } => output.is_some(),
            _ => false,
        }
    }

    /// The values that a step's last operation is made from, nearest first, as far as they are there.
    pub fn ancestors(&self, step: &str) -> impl Iterator<Item = Value> {
        let first = self.nodes(step).and_then(|nodes| nodes.image.inputs.first());
        std::iter::successors(first, |node| node.inputs.first()).filter_map(|node| node.result()?.ok())
    }

    fn nodes(&self, step: &str) -> Option<&StepNodes> {
        self.latest.as_ref()?.graph.step(step).ok()
    }

    /// A small picture of the step as the recipe now has it.
    pub fn preview(&self, step: &str, side: u32) -> Option<Preview> {
        Some(Preview::new(&self.handle, &self.nodes(step)?.image, side))
    }

    /// The recipe that was last asked about.
    pub fn recipe(&self) -> Option<&Recipe> {
        Some(&self.latest.as_ref()?.question.recipe)
    }

    /// Takes in how far the operation in hand has got.
    pub fn note_progress(&mut self, of_operation: f32) {
        let Some(run) = &mut self.latest else { return };
        // The steps that were done already, or are quick, would make the bar leap to near its end.
        if run.started.elapsed() < GRACE {
            run.slow_requests = run.requests.iter().filter(|request| !request.is_met()).count();
            return;
        }
        let left = run.requests.iter().filter(|request| !request.is_met()).count();
        let all = run.slow_requests.max(left).max(1);
        run.progress = run.progress.max((((all - left) as f32 + of_operation) / all as f32).min(1.0));
    }

    pub fn progress(&self) -> f32 {
        self.latest.as_ref().map_or(0.0, |run| run.progress)
    }

    /// The frame that the results are of.
    pub fn frame(&self) -> Option<&Frame> {
        self.shown_frame.as_ref()
    }

    /// Whether every step is current or has failed.
    pub fn is_settled(&self) -> bool {
        self.latest.as_ref().is_some_and(|run| run.is_shown)
    }

    pub fn is_slow(&self) -> bool {
        self.behind_since.is_some_and(|since| since.elapsed() > GRACE)
    }
}

fn output_of(step: &Step, nodes: &StepNodes, input: Option<&Output>, is_in_focus: bool) -> Option<Output> {
    let facts = nodes.image.outcome()?.ok()?;
    let mut output = Output {
        layout: facts.layout?,
        timing: facts.timing.clone(),
        path: facts.path,
        notes: facts.notes.clone(),
        shading: Shading::of(step, &facts, input.map(|input| &input.shading)),
        value: nodes.image.result().filter(|_| is_in_focus).and_then(Result::ok),
        matches: None,
        about: facts.about.clone().or_else(|| input?.about.clone()),
        fit: facts.fit,
    };
    for list in nodes.lists() {
        let facts = list.outcome()?.ok()?;
        output.timing.add(&facts.timing);
        output.notes.extend_from_slice(&facts.notes);
    }
    if let Some(list) = &nodes.matches {
        output.matches = list.result()?.ok()?.matches().ok().cloned();
    }
    Some(output)
}
