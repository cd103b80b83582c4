//! Turns a recipe into operations. An operation that was there before keeps its node, and so its result.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::rc::Rc;

use super::operation::{FileStamp, Operation, Product};
use super::{Action, Recipe, Step};
use crate::{Error, Result};

pub struct Node {
    pub operation: Operation,
    pub inputs: Vec<Rc<Node>>,
    pub result: OnceCell<Result<Product>>,
}

#[derive(Default)]
pub struct Graph {
    /// Inputs come before their users.
    pub nodes: Vec<Rc<Node>>,
    pub steps: Vec<(String, Rc<Node>)>,
}

struct Builder<'a> {
    reusable: &'a [Rc<Node>],
    near_misses: usize,
    graph: Graph,
    /// The steps as the recipe has them, once a frame has replaced the scene. Templates come from these.
    pinned: Graph,
}

impl Graph {
    /// `frame` replaces the recipe's scene.
    pub fn build(recipe: &Recipe, frame: Option<&Operation>, reusable: &[Rc<Node>], near_misses: usize) -> Self {
        let mut builder = Builder { reusable, near_misses, graph: Self::default(), pinned: Self::default() };
        builder.steps(recipe, None);
        if frame.is_some() {
            builder.pinned.steps = std::mem::take(&mut builder.graph.steps);
            builder.steps(recipe, frame);
            builder.graph.prune();
        }
        builder.graph
    }

    fn prune(&mut self) {
        let mut used: HashSet<_> = self.steps.iter().map(|(_, node)| Rc::as_ptr(node)).collect();
        for node in self.nodes.iter().rev() {
            if used.contains(&Rc::as_ptr(node)) {
                used.extend(node.inputs.iter().map(Rc::as_ptr));
            }
        }
        self.nodes.retain(|node| used.contains(&Rc::as_ptr(node)));
    }

    pub fn step(&self, name: &str) -> Option<&Rc<Node>> {
        self.steps.iter().find(|(known, _)| known == name).map(|(_, node)| node)
    }

    pub fn contains(&self, node: &Rc<Node>) -> bool {
        self.nodes.iter().any(|known| Rc::ptr_eq(known, node))
    }
}

impl Builder<'_> {
    fn steps(&mut self, recipe: &Recipe, frame: Option<&Operation>) {
        for step in &recipe.steps {
            let node = match (frame, self.pinned.step(&step.name)) {
                (Some(frame), _) if recipe.scene.as_ref() == Some(&step.name) => self.node(frame.clone(), Vec::new()),
                (_, Some(pinned)) if recipe.is_cut_template(step) => Rc::clone(pinned),
                _ => self.step(step).unwrap_or_else(|error| self.node(Operation::Fail(error), Vec::new())),
            };
            self.graph.steps.push((step.name.clone(), node));
        }
    }

    fn node(&mut self, operation: Operation, inputs: Vec<Rc<Node>>) -> Rc<Node> {
        let is_same = |node: &&Rc<Node>| {
            node.inputs.iter().map(Rc::as_ptr).eq(inputs.iter().map(Rc::as_ptr)) && node.operation == operation
        };
        if let Some(node) = self.graph.nodes.iter().find(is_same) {
            return Rc::clone(node);
        }
        let old = self.reusable.iter().find(is_same).cloned();
        let node = old.unwrap_or_else(|| Rc::new(Node { operation, inputs, result: OnceCell::new() }));
        self.graph.nodes.push(Rc::clone(&node));
        node
    }

    fn input(&self, step: &Step, name: &str) -> Result<Rc<Node>> {
        self.graph.step(name).cloned().ok_or_else(|| {
            Error::input(format!(
                "step `{}` takes `{name}`, but no earlier step has that name. Pick another.",
                step.name
            ))
        })
    }

    /// `node`, with its filters and math done to `replacement` instead of `raw`.
    fn replayed(&mut self, node: &Rc<Node>, raw: &Rc<Node>, replacement: &Rc<Node>) -> Rc<Node> {
        if Rc::ptr_eq(node, raw) {
            return Rc::clone(replacement);
        }
        if !node.operation.is_cleaning() {
            return Rc::clone(node);
        }
        let inputs = node.inputs.iter().map(|input| self.replayed(input, raw, replacement)).collect();
        self.node(node.operation.clone(), inputs)
    }

    fn step(&mut self, step: &Step) -> Result<Rc<Node>> {
        let mut inputs: Vec<_> =
            step.action.inputs().into_iter().map(|name| self.input(step, name)).collect::<Result<_>>()?;
        if step.off {
            inputs.truncate(1);
            return inputs
                .pop()
                .ok_or_else(|| Error::input(format!("step `{}` is switched off. Switch it on.", step.name)));
        }
        let operation = match &step.action {
            Action::File { path, page } => Operation::read(path, *page),
            Action::Sample { image, page } => Operation::Sample(*image, *page),
            Action::Orbital { path, settings, slice } => {
                let stamp = path.as_deref().map(FileStamp::of);
                let file = self.node(Operation::ReadWavefunction { path: path.clone(), stamp }, Vec::new());
                // Three nodes, so that moving the plane builds no spline.
                inputs = vec![self.node(Operation::BuildOrbitals(settings.clone()), vec![file])];
                Operation::Slice(slice.clone())
            }
            Action::Embedded { pixels } => Operation::Upload(pixels.clone()),
            Action::Crop { rect, .. } => Operation::Crop(*rect),
            Action::Filter { settings, .. } => Operation::Filter(settings.clone()),
            Action::Math { expression, inputs } => Operation::Math {
                expression: expression.clone(),
                names: inputs.iter().map(|(name, _)| name.clone()).collect(),
            },
            Action::Match(matching) => {
                for (input, name) in inputs.iter_mut().zip(step.action.inputs()).skip(1) {
                    if let Some(pinned) = self.pinned.step(name) {
                        *input = Rc::clone(pinned);
                    }
                }
                let templates = matching.templates.len();
                if matching.clean_template {
                    let scene = Rc::clone(&inputs[0]);
                    let mut raw = &scene;
                    while let Some(earlier) = raw.inputs.first().filter(|_| raw.operation.is_cleaning()) {
                        raw = earlier;
                    }
                    // A template that was cut from the cleaned scene is clean already.
                    let is_clean =
                        |template: &Node| template.inputs.first().is_some_and(|from| from.operation.is_cleaning());
                    for template in inputs[1..=templates].iter_mut().filter(|template| !is_clean(template)) {
                        *template = self.replayed(&scene, raw, template);
                    }
                }
                // Two nodes, so that moving a threshold does not correlate again.
                inputs =
                    vec![self.node(Operation::Score { settings: matching.settings.for_scoring(), templates }, inputs)];
                Operation::List { settings: matching.settings.clone(), near_misses: self.near_misses }
            }
        };
        Ok(self.node(operation, inputs))
    }
}
