//! Turns a recipe into nodes. One that is there already is used again, with its result.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::node::{Node, NodeId};
use super::operation::Operation;
use super::request::{Handle, Priority};
use super::value::Value;
use crate::project::recipe::{Action, MatchStep, Recipe, Step};
use crate::project::{FileStamp, Frame};
use crate::{Error, MatchSettings, Result};

/// The files as they were when they were first looked at.
#[derive(Default)]
pub struct Stamps(HashMap<PathBuf, FileStamp>);

impl Stamps {
    pub fn of_files(recipe: &Recipe) -> Self {
        Self(recipe.files().map(|path| (path.to_owned(), FileStamp::of(path))).collect())
    }

    fn of(&mut self, path: &Path) -> FileStamp {
        *self.0.entry(path.to_owned()).or_insert_with(|| FileStamp::of(path))
    }

    pub fn are_current(&self) -> bool {
        self.0.iter().all(|(path, stamp)| FileStamp::of(path) == *stamp)
    }
}

/// What one step yields.
#[derive(Clone)]
pub struct StepNodes {
    /// For a match, its scores.
    pub image: Rc<Node>,
    pub matches: Option<Rc<Node>>,
}

impl StepNodes {
    /// The node that has run once the whole step has.
    pub fn last(&self) -> &Rc<Node> {
        self.matches.as_ref().unwrap_or(&self.image)
    }
}

#[derive(Default)]
pub struct Graph {
    steps: HashMap<String, StepNodes>,
    /// Nodes that do not depend on the frame, and feed one that does.
    constants: HashSet<NodeId>,
    /// The steps as the recipe has them, if a frame has replaced the scene. Templates come from these.
    pinned: Option<Box<Graph>>,
}

pub(super) struct Builder<'a> {
    pub handle: &'a Handle,
    pub recipe: &'a Recipe,
    pub stamps: &'a mut Stamps,
    /// How many candidates beyond its matches a match step lists.
    pub near_misses: usize,
}

impl Graph {
    /// With the recipe's files as they are now, and any frame in its scene's place.
    pub fn new(handle: &Handle, recipe: &Recipe, frame: Option<&Frame>) -> Self {
        Builder { handle, recipe, stamps: &mut Stamps::default(), near_misses: 0 }.build(frame.map(Operation::from))
    }

    pub(super) fn step(&self, name: &str) -> Result<&StepNodes> {
        self.steps.get(name).ok_or_else(|| Error::input(format!("there is no step `{name}`. Check its name.")))
    }

    /// The last node of each step.
    pub(super) fn ends(&self) -> impl Iterator<Item = &Rc<Node>> {
        self.steps.values().map(StepNodes::last)
    }

    pub(super) fn matches_of(&self, name: &str) -> Result<&Rc<Node>> {
        let matches = self.step(name)?.matches.as_ref();
        matches.ok_or_else(|| Error::input(format!("step `{name}` is not a match that is on. Choose one that is.")))
    }

    /// The step's image, or whatever stands for it.
    pub async fn value(&self, handle: &Handle, step: &str) -> Result<Value> {
        handle.request(&self.step(step)?.image, Priority::Asked).value().await
    }

    /// Of the step and of all that leads to it, as far as those have run.
    pub fn notes(&self, step: &str) -> Vec<String> {
        let nodes = lineage(self.steps.get(step).map(StepNodes::last));
        let facts = nodes.into_iter().rev().filter_map(|node| node.outcome()?.ok());
        facts.flat_map(|facts| facts.notes.clone()).collect()
    }

    /// The inputs of `wanted`, near and far, that will be the same for the next frame.
    pub(super) fn constants_of<'a>(&self, wanted: impl IntoIterator<Item = &'a Rc<Node>>) -> Vec<&'a Rc<Node>> {
        let mut nodes = lineage(wanted);
        nodes.retain(|node| self.constants.contains(&node.id));
        nodes
    }

    /// Whether the error arose where the frame plays no part.
    pub(super) fn fails_for_any_frame(&self, error: &Error) -> bool {
        let is_fixed =
            |node: &Rc<Node>| self.constants.contains(&node.id) || matches!(node.operation, Operation::Fail(_));
        let nodes = lineage(self.ends());
        nodes.into_iter().any(|node| is_fixed(node) && node.error().as_ref() == Some(error))
    }

    /// The first step that has this error. Later ones only pass it on.
    pub fn culprit(&self, recipe: &Recipe, error: &Error) -> Option<String> {
        let has_it = |name: &&String| {
            let mut steps =
                std::iter::once(self).chain(self.pinned.as_deref()).filter_map(|graph| graph.steps.get(*name));
            steps.any(|step| step.last().error().as_ref() == Some(error))
        };
        recipe.steps.iter().map(|step| &step.name).find(has_it).cloned()
    }
}

impl Builder<'_> {
    /// `frame` replaces the recipe's scene, except as the picture that templates and masks come from.
    pub fn build(mut self, frame: Option<Operation>) -> Graph {
        let mut pinned = Graph::default();
        for step in &self.recipe.steps {
            let nodes = self.step(step, &pinned, None);
            pinned.steps.insert(step.name.clone(), nodes);
        }
        match frame {
            Some(frame) => {
                let graph = self.on_frame(&pinned, &self.handle.node(frame, Vec::new()));
                Graph { pinned: Some(Box::new(pinned)), ..graph }
            }
            None => pinned,
        }
    }

    fn on_frame(&mut self, pinned: &Graph, frame: &Rc<Node>) -> Graph {
        let mut graph = Graph::default();
        let mut varying = HashSet::new();
        for step in &self.recipe.steps {
            let inputs = step.action.inputs();
            let nodes = if self.recipe.scene.as_ref() == Some(&step.name) {
                StepNodes { image: Rc::clone(frame), matches: None }
            } else if inputs.iter().any(|input| varying.contains(input)) && !self.recipe.is_cut_template(step) {
                self.step(step, &graph, Some(pinned))
            } else {
                graph.steps.insert(step.name.clone(), pinned.steps[&step.name].clone());
                continue;
            };
            if nodes.matches.is_some() {
                graph.constants.extend(nodes.image.inputs.iter().skip(1).map(|template| template.id));
            } else {
                let fixed = inputs.into_iter().filter(|input| !varying.contains(input));
                graph.constants.extend(fixed.filter_map(|input| Some(graph.steps.get(input)?.image.id)));
            }
            varying.insert(&step.name);
            graph.steps.insert(step.name.clone(), nodes);
        }
        graph
    }

    fn step(&mut self, step: &Step, earlier: &Graph, pinned: Option<&Graph>) -> StepNodes {
        let nodes = inputs(step, earlier).and_then(|inputs| match &step.action {
            _ if step.off => match inputs.into_iter().next() {
                Some(image) => Ok(StepNodes { image, matches: None }),
                None => Err(Error::input(format!("step `{}` is switched off. Switch it on.", step.name)).of_key("off")),
            },
            Action::Match(matching) => {
                let parts = match pinned {
                    Some(pinned) => self::inputs(step, pinned)?.split_off(1),
                    None => inputs[1..].to_vec(),
                };
                Ok(self.matching(matching, &inputs[0], &parts, pinned.is_some()))
            }
            action => Ok(StepNodes { image: self.picture(action, inputs), matches: None }),
        });
        nodes.unwrap_or_else(|error| {
            let image = self.handle.node(Operation::Fail(error), Vec::new());
            let is_match = matches!(step.action, Action::Match(_));
            StepNodes { matches: is_match.then(|| Rc::clone(&image)), image }
        })
    }

    fn picture(&mut self, action: &Action, mut inputs: Vec<Rc<Node>>) -> Rc<Node> {
        let operation = match action {
            Action::File { path, page } => {
                Operation::Read { path: path.clone(), page: *page, stamp: self.stamps.of(path) }
            }
            Action::Sample { image, page } => Operation::Sample(*image, *page),
            Action::Embedded { pixels } => Operation::Upload(pixels.clone()),
            Action::Held(held) => Operation::Held(held.clone()),
            Action::Crop { rect, .. } => Operation::Crop(*rect),
            Action::Filter { settings, .. } => Operation::Filter(settings.clone()),
            Action::Math { expression, inputs } => {
                let names = inputs.iter().map(|(name, _)| name.clone()).collect();
                Operation::Math { expression: expression.clone(), names }
            }
            Action::Orbital { path, settings, slice } => {
                let file = path.as_ref().map(|path| (path.clone(), self.stamps.of(path)));
                let file = self.handle.node(Operation::ReadWavefunction(file), Vec::new());
                // Three nodes, so that moving the plane builds no spline.
                inputs = vec![self.handle.node(Operation::BuildOrbitals(settings.clone()), vec![file])];
                Operation::Slice(slice.clone())
            }
            Action::Match(_) => unreachable!("a match has nodes of its own"),
        };
        self.handle.node(operation, inputs)
    }

    /// `parts` are the templates, and then the masks.
    fn matching(&self, step: &MatchStep, scene: &Rc<Node>, parts: &[Rc<Node>], is_frame: bool) -> StepNodes {
        let by_name: HashMap<_, _> = step.parts().zip(parts).collect();
        let prepare = |(name, template): (&String, &Rc<Node>)| {
            let mask = step.mask_of(name).map(|mask| Rc::clone(by_name[mask]));
            let template = if step.clean_template { self.cleaned_like(scene, template) } else { Rc::clone(template) };
            self.handle.node(Operation::Prepare, std::iter::once(template).chain(mask).collect())
        };
        let inputs = std::iter::once(Rc::clone(scene)).chain(step.templates.iter().zip(parts).map(prepare)).collect();
        // Two nodes, so that moving a threshold does not correlate again.
        let image = self.handle.node(Operation::Score(step.settings.for_scoring()), inputs);
        // Across frames it is a scan that tracks.
        let settings = MatchSettings { track: step.settings.track && !is_frame, ..step.settings.clone() };
        let list = Operation::List { settings, near_misses: self.near_misses };
        StepNodes { matches: Some(self.handle.node(list, vec![Rc::clone(&image)])), image }
    }

    /// The template after the filters and math that lead to `scene`.
    fn cleaned_like(&self, scene: &Rc<Node>, template: &Rc<Node>) -> Rc<Node> {
        let was_cut_after_cleaning = template.inputs.first().is_some_and(|from| from.operation.is_cleaning());
        if was_cut_after_cleaning {
            return Rc::clone(template);
        }
        let mut raw = scene;
        while let Some(earlier) = raw.inputs.first().filter(|_| raw.operation.is_cleaning()) {
            raw = earlier;
        }
        let mut replayed: HashMap<NodeId, Rc<Node>> = HashMap::from([(raw.id, Rc::clone(template))]);
        let mut waiting = vec![scene];
        while let Some(&node) = waiting.last() {
            let is_due = |input: &&Rc<Node>| input.operation.is_cleaning() && !replayed.contains_key(&input.id);
            if let Some(input) = node.inputs.iter().find(is_due).filter(|_| is_due(&node)) {
                waiting.push(input);
                continue;
            }
            if is_due(&node) {
                let inputs = node.inputs.iter().map(|input| Rc::clone(replayed.get(&input.id).unwrap_or(input)));
                replayed.insert(node.id, self.handle.node(node.operation.clone(), inputs.collect()));
            }
            waiting.pop();
        }
        Rc::clone(&replayed[&scene.id])
    }
}

/// The nodes and all that they are made from.
fn lineage<'a>(nodes: impl IntoIterator<Item = &'a Rc<Node>>) -> Vec<&'a Rc<Node>> {
    let mut seen = HashSet::new();
    let mut found: Vec<_> = nodes.into_iter().filter(|node| seen.insert(node.id)).collect();
    let mut next = 0;
    while let Some(&node) = found.get(next) {
        found.extend(node.inputs.iter().filter(|input| seen.insert(input.id)));
        next += 1;
    }
    found
}

fn inputs(step: &Step, earlier: &Graph) -> Result<Vec<Rc<Node>>> {
    let input = |(index, name): (usize, &String)| match earlier.steps.get(name) {
        Some(nodes) => Ok(Rc::clone(&nodes.image)),
        None => Err(Error::input(format!(
            "step `{}` takes `{name}`, but no earlier step has that name. Pick another.",
            step.name
        ))
        .of_key(step.action.key_of_input(index))),
    };
    step.action.inputs().into_iter().enumerate().map(input).collect()
}
