//! Turns a recipe into nodes. One that is there already is used again, with its result.

mod learning;
mod matching;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use matchlight_core::formats::{About, FileStamp, Wanted};
use matchlight_core::{Error, Result};
use matchlight_ops::align::Fit;
use matchlight_ops::matching::learn::Model;

use super::node::{Node, NodeId};
use super::operation::Operation;
use super::request::{Handle, Priority};
use super::value::Value;
use crate::project::Frame;
use crate::project::files::files_of;
use crate::project::recipe::{Action, Reading, Recipe, Step};

/// The files as they were when they were first looked at.
#[derive(Default)]
pub struct Stamps {
    files: HashMap<PathBuf, FileStamp>,
    /// Of the files that each folder or pattern stands for.
    listed: HashMap<PathBuf, Vec<FileStamp>>,
}

impl Stamps {
    pub fn of_files(recipe: &Recipe) -> Self {
        let files = recipe.files().map(|path| (path.to_owned(), FileStamp::of(path))).collect();
        Self { files, listed: HashMap::new() }
    }

    fn of(&mut self, path: &Path) -> FileStamp {
        *self.files.entry(path.to_owned()).or_insert_with(|| FileStamp::of(path))
    }

    fn of_all_in(&mut self, source: &Path) -> &[FileStamp] {
        self.listed.entry(source.to_owned()).or_insert_with(|| Self::list(source))
    }

    fn list(source: &Path) -> Vec<FileStamp> {
        files_of(source).unwrap_or_default().taken.iter().map(|file| FileStamp::of(file)).collect()
    }

    pub fn are_current(&self) -> bool {
        self.files.iter().all(|(path, stamp)| FileStamp::of(path) == *stamp)
            && self.listed.iter().all(|(source, stamps)| Self::list(source) == *stamps)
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

    /// The nodes that yield matches, from the last back to the list.
    pub fn lists(&self) -> impl Iterator<Item = &Rc<Node>> {
        std::iter::successors(self.matches.as_ref(), |node| node.inputs.first())
            .take_while(|node| node.id != self.image.id)
    }

    fn list(&self) -> Option<&Rc<Node>> {
        self.lists().last()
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
        let frame = frame.map(|frame| Operation::reading(frame, &recipe.reading));
        Builder { handle, recipe, stamps: &mut Stamps::default(), near_misses: 0 }.build(frame)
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

    /// What a match that learns has learned, for each kind.
    pub async fn models(&self, handle: &Handle, step: &str) -> Result<Vec<Arc<Model>>> {
        let mut models = Vec::new();
        for node in self.step(step)?.image.inputs.iter().skip(1) {
            models.push(Arc::clone(handle.request(node, Priority::Asked).value().await?.model()?));
        }
        Ok(models)
    }

    /// The step's image, or whatever stands for it.
    pub async fn value(&self, handle: &Handle, step: &str) -> Result<Value> {
        handle.request(&self.step(step)?.image, Priority::Asked).value().await
    }

    /// Of the picture that the step's main inputs lead back to, once that has been read.
    pub fn about(&self, step: &str) -> Option<About> {
        let source = std::iter::successors(Some(&self.steps.get(step)?.image), |node| node.inputs.first()).last()?;
        source.outcome()?.ok()?.about.clone()
    }

    /// Of an alignment that has run.
    pub fn fit(&self, step: &str) -> Option<Fit> {
        self.steps.get(step)?.image.outcome()?.ok()?.fit
    }

    /// Of the step and of all that leads to it, as far as those have run.
    pub fn notes(&self, step: &str) -> Vec<String> {
        // A standard comes from another picture, whose notes are its own.
        let nodes =
            lineage_through(self.steps.get(step).map(StepNodes::last), |node| node.operation != Operation::Standard);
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

    /// As many steps as `pinned` has so far.
    fn on_frame(&mut self, pinned: &Graph, frame: &Rc<Node>) -> Graph {
        let mut graph = Graph::default();
        let mut varying = HashSet::new();
        for step in self.recipe.steps.iter().take_while(|step| pinned.steps.contains_key(&step.name)) {
            let inputs = step.action.inputs();
            let nodes = if self.recipe.scene.as_ref() == Some(&step.name) {
                StepNodes { image: Rc::clone(frame), matches: None }
            } else if inputs.iter().any(|input| varying.contains(input)) && !self.recipe.is_cut_template(step) {
                self.step(step, &graph, Some(pinned))
            } else {
                graph.steps.insert(step.name.clone(), pinned.steps[&step.name].clone());
                continue;
            };
            let has_fixed_anchor = nodes.image.operation == Operation::Align && !varying.contains(inputs[1]);
            if nodes.matches.is_some() || has_fixed_anchor {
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
                self.matching(matching, &inputs[0], &parts, earlier, pinned.map(|pinned| &pinned.steps[&step.name]))
            }
            action => Ok(StepNodes { image: self.picture(action, inputs, self.recipe.wanted_by(step)), matches: None }),
        });
        nodes.unwrap_or_else(|error| {
            let image = self.handle.node(Operation::Fail(error), Vec::new());
            let is_match = matches!(step.action, Action::Match(_));
            StepNodes { matches: is_match.then(|| Rc::clone(&image)), image }
        })
    }

    fn picture(&mut self, action: &Action, mut inputs: Vec<Rc<Node>>, channels: Wanted) -> Rc<Node> {
        let operation = match action {
            Action::File { path, page } => {
                Operation::Read { path: path.clone(), page: *page, stamp: self.stamps.of(path), channels }
            }
            &Action::Projection { op } => {
                let pictures = match &*self.recipe.pictures {
                    [] => self.recipe.sources().into_iter().collect(),
                    _ => self.recipe.pictures.clone(),
                };
                let stamps = pictures.paths().flat_map(|source| self.stamps.of_all_in(source).to_vec()).collect();
                let pictures = Recipe {
                    pictures,
                    reading: Reading { pixel_size: None, ..self.recipe.reading.clone() },
                    ..Recipe::default()
                };
                Operation::Project { pictures: Arc::new(pictures), stamps, op }
            }
            &Action::Align { model, .. } => {
                inputs[1] = self.handle.node(Operation::Anchor(model), vec![Rc::clone(&inputs[1])]);
                Operation::Align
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
            Action::Orbital { path, settings, slice, .. } => {
                let file = path.as_ref().map(|path| (path.clone(), self.stamps.of(path)));
                let file = self.handle.node(Operation::ReadWavefunction(file, settings.hints()), Vec::new());
                // Three nodes, so that moving the plane builds no spline.
                inputs = vec![self.handle.node(Operation::BuildOrbitals(settings.clone()), vec![file])];
                Operation::Slice(slice.clone())
            }
            Action::Match(_) => unreachable!("a match has nodes of its own"),
        };
        self.handle.node(operation, inputs)
    }
}

/// The nodes and all that they are made from.
fn lineage<'a>(nodes: impl IntoIterator<Item = &'a Rc<Node>>) -> Vec<&'a Rc<Node>> {
    lineage_through(nodes, |_| true)
}

fn lineage_through<'a>(
    nodes: impl IntoIterator<Item = &'a Rc<Node>>,
    is_open: impl Fn(&Node) -> bool,
) -> Vec<&'a Rc<Node>> {
    let mut seen = HashSet::new();
    let mut found: Vec<_> = nodes.into_iter().filter(|node| seen.insert(node.id)).collect();
    let mut next = 0;
    while let Some(&node) = found.get(next) {
        found.extend(node.inputs.iter().filter(|input| is_open(node) && seen.insert(input.id)));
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
