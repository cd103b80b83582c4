//! The nodes of a recipe's steps, and what can be read from them.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use matchlight_core::formats::About;
use matchlight_core::objects::Objects;
use matchlight_core::{Error, Result};
use matchlight_gpu::GpuImage;
use matchlight_ops::Fit;
use matchlight_ops::matching::Scores;

use crate::operation::{Fail, Role};
use crate::project::Frame;
use crate::project::recipe::Recipe;
use crate::{FileVersions, Handle, Input, Node, NodeId, Operation, Plan};

/// What one step yields.
#[derive(Clone)]
pub struct StepNodes {
    /// The step's image. For a match this is its scores, and for blobs their label image.
    pub image: Input<GpuImage>,
    pub objects: Option<Input<Objects>>,
    /// The nodes to keep from one frame to the next. Without any, those of its inputs that are the same for all frames.
    pub constants: Vec<NodeId>,
}

impl From<Input<GpuImage>> for StepNodes {
    fn from(image: Input<GpuImage>) -> Self {
        Self {
            image,
            objects: None,
            constants: Vec::new(),
        }
    }
}

impl StepNodes {
    /// The node that has run once the whole step has.
    pub fn last(&self) -> &Rc<Node> {
        self.objects.as_ref().map_or(&self.image.node, |objects| &objects.node)
    }

    /// The nodes that come after the image, from the last one back.
    pub fn after_image(&self) -> impl Iterator<Item = &Rc<Node>> {
        self.last().main_line().take_while(|node| node.id != self.image.id())
    }

    /// The nearest node of the step, or of those that it is made from, whose operation is an `O`.
    pub fn find<O: Operation>(&self) -> Option<Input<O::Output>> {
        let node = self.last().main_line().find(|node| node.operation::<O>().is_some())?;
        Some(Input::of(Rc::clone(node)))
    }
}

#[derive(Default)]
pub struct Graph {
    pub(crate) steps: HashMap<String, StepNodes>,
    /// The steps that depend on the frame.
    pub(crate) varying: HashSet<String>,
    /// The nodes that do not depend on the frame, and feed one that does.
    pub(crate) constants: HashSet<NodeId>,
    /// The steps as the recipe has them, if a frame has replaced the scene.
    pub(crate) pinned: Option<Box<Graph>>,
}

impl Graph {
    /// The graph of a recipe with its files as they are now, and with any frame in its scene's place.
    pub fn new(handle: &Handle, recipe: &Recipe, frame: Option<&Frame>) -> Self {
        Plan::new(handle, recipe, &FileVersions::default()).build(frame)
    }

    pub fn step(&self, name: &str) -> Result<&StepNodes> {
        self.steps
            .get(name)
            .ok_or_else(|| Error::input(format!("there is no step `{name}`. Check its name.")))
    }

    pub fn image(&self, step: &str) -> Result<&Input<GpuImage>> {
        Ok(&self.step(step)?.image)
    }

    pub fn objects(&self, step: &str) -> Result<&Input<Objects>> {
        let objects = self.step(step)?.objects.as_ref();
        objects.ok_or_else(|| Error::input(format!("step `{step}` is not a match that is on. Choose one that is.")))
    }

    /// The scores of a match. For any other step, asking for their value is an error.
    pub fn scores(&self, step: &str) -> Result<Input<Scores>> {
        Ok(Input::of(Rc::clone(&self.image(step)?.node)))
    }

    /// The last node of each step.
    pub(crate) fn ends(&self) -> impl Iterator<Item = &Rc<Node>> {
        self.steps.values().map(StepNodes::last)
    }

    /// What the file says that the step's main inputs lead back to, once that has been read.
    pub fn about(&self, step: &str) -> Option<About> {
        let mut line = self.steps.get(step)?.image.node.main_line();
        line.find_map(|node| node.outcome()?.ok()?.about.clone())
    }

    /// How the picture had moved, once an alignment has run.
    pub fn fit(&self, step: &str) -> Option<Fit> {
        self.steps.get(step)?.image.node.outcome()?.ok()?.fit
    }

    /// The notes of the step and of all that leads to it, as far as those have run.
    pub fn notes(&self, step: &str) -> Vec<String> {
        let is_of_this_picture = |node: &Node| node.operation.role() != Role::FromOtherPicture;
        let nodes = ancestry_through(self.steps.get(step).map(StepNodes::last), is_of_this_picture);
        let facts = nodes.into_iter().rev().filter_map(|node| node.outcome()?.ok());
        facts.flat_map(|facts| facts.notes.clone()).collect()
    }

    /// The inputs of `wanted`, near and far, that will be the same for the next frame.
    pub(crate) fn constants_of<'a>(&self, wanted: impl IntoIterator<Item = &'a Rc<Node>>) -> Vec<&'a Rc<Node>> {
        let mut nodes = ancestry(wanted);
        nodes.retain(|node| self.constants.contains(&node.id));
        nodes
    }

    /// Whether the error arose where the frame plays no part.
    pub(crate) fn fails_for_any_frame(&self, error: &Error) -> bool {
        let is_fixed = |node: &Rc<Node>| self.constants.contains(&node.id) || node.operation::<Fail>().is_some();
        ancestry(self.ends())
            .into_iter()
            .any(|node| is_fixed(node) && node.error().as_ref() == Some(error))
    }

    /// The first step that has this error. Later ones only pass it on.
    pub fn culprit(&self, recipe: &Recipe, error: &Error) -> Option<String> {
        let has_it = |name: &&String| {
            let graphs = std::iter::once(self).chain(self.pinned.as_deref());
            let mut steps = graphs.filter_map(|graph| graph.steps.get(*name));
            steps.any(|step| step.last().error().as_ref() == Some(error))
        };
        recipe.steps.iter().map(|step| &step.name).find(has_it).cloned()
    }
}

/// The nodes and all that they are made from.
pub(crate) fn ancestry<'a>(nodes: impl IntoIterator<Item = &'a Rc<Node>>) -> Vec<&'a Rc<Node>> {
    ancestry_through(nodes, |_| true)
}

fn ancestry_through<'a>(
    nodes: impl IntoIterator<Item = &'a Rc<Node>>,
    is_open: impl Fn(&Node) -> bool,
) -> Vec<&'a Rc<Node>> {
    let mut seen = HashSet::new();
    let mut found: Vec<_> = nodes.into_iter().filter(|node| seen.insert(node.id)).collect();
    let mut next = 0;
    while let Some(&node) = found.get(next) {
        if is_open(node) {
            found.extend(node.inputs.iter().filter(|input| seen.insert(input.id)));
        }
        next += 1;
    }
    found
}
