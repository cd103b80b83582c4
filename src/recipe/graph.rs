//! Turns a recipe into operations. An operation that was there before keeps its node, and so its result.

use std::cell::OnceCell;
use std::rc::Rc;

use super::operation::{FileStamp, Operation, Output};
use super::{Action, Recipe, Step};
use crate::{Error, Result};

pub struct Node {
    pub operation: Operation,
    pub inputs: Vec<Rc<Node>>,
    pub result: OnceCell<Result<Rc<Output>>>,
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
}

impl Graph {
    pub fn build(recipe: &Recipe, reusable: &[Rc<Node>], near_misses: usize) -> Self {
        let mut builder = Builder { reusable, near_misses, graph: Self::default() };
        for step in &recipe.steps {
            let node = builder.step(step).unwrap_or_else(|error| builder.node(Operation::Fail(error), Vec::new()));
            builder.graph.steps.push((step.name.clone(), node));
        }
        builder.graph
    }

    pub fn step(&self, name: &str) -> Option<&Rc<Node>> {
        self.steps.iter().find(|(known, _)| known == name).map(|(_, node)| node)
    }

    pub fn contains(&self, node: &Rc<Node>) -> bool {
        self.nodes.iter().any(|known| Rc::ptr_eq(known, node))
    }
}

impl Builder<'_> {
    fn node(&mut self, operation: Operation, inputs: Vec<Rc<Node>>) -> Rc<Node> {
        let is_same = |node: &&Rc<Node>| node.inputs.iter().map(Rc::as_ptr).eq(inputs.iter().map(Rc::as_ptr)) && node.operation == operation;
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
            Error::input(format!("step `{}` takes `{name}`, but no earlier step has that name. Pick another.", step.name))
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
        let mut inputs: Vec<_> = step.action.inputs().into_iter().map(|name| self.input(step, name)).collect::<Result<_>>()?;
        if step.off {
            inputs.truncate(1);
            return inputs.pop().ok_or_else(|| Error::input(format!("step `{}` is switched off. Switch it on.", step.name)));
        }
        let operation = match &step.action {
            Action::File { path, page } => Operation::Read { path: path.clone(), page: *page, stamp: FileStamp::of(path) },
            Action::Sample { image } => Operation::Sample(*image),
            Action::Embedded { pixels } => Operation::Upload(pixels.clone()),
            Action::Crop { rect, .. } => Operation::Crop(*rect),
            Action::Filter { settings, .. } => Operation::Filter(settings.clone()),
            Action::Math { expression, inputs } => Operation::Math {
                expression: expression.clone(),
                names: inputs.iter().map(|(name, _)| name.clone()).collect(),
            },
            Action::Match(matching) => {
                if matching.clean_template {
                    let (scene, template) = (Rc::clone(&inputs[0]), Rc::clone(&inputs[1]));
                    let mut raw = &scene;
                    while let Some(earlier) = raw.inputs.first().filter(|_| raw.operation.is_cleaning()) {
                        raw = earlier;
                    }
                    inputs[1] = self.replayed(&scene, raw, &template);
                }
                // Two nodes, so that moving a threshold does not correlate again.
                inputs = vec![self.node(Operation::Score(matching.settings.for_scoring()), inputs)];
                Operation::List { settings: matching.settings.clone(), near_misses: self.near_misses }
            }
        };
        Ok(self.node(operation, inputs))
    }
}
