//! Evaluates a recipe, keeping each result on the GPU and rerunning only what changed.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::graph::{Graph, Node};
use super::operation::{Operation, Product};
use super::{Matched, Output, Recipe};
use crate::gpu::{Gpu, Job, Monitor, Task};
use crate::ops::copy;
use crate::ops::orbital::OrbitalSet;
use crate::waves::Wavefunction;
use crate::{Error, Image, Rect, Result};

struct Running {
    node: Rc<Node>,
    task: Task<Result<Product>>,
    monitor: Monitor,
}

pub struct Engine {
    gpu: Gpu,
    graph: Graph,
    running: Option<Running>,
    /// How many peaks beyond its matches a match step lists.
    pub near_misses: usize,
    pub times_each_pass: bool,
}

impl Engine {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), graph: Graph::default(), running: None, near_misses: 0, times_each_pass: false }
    }

    /// An engine that has run the whole recipe. Failures are reported step by step.
    pub fn evaluate(gpu: &Gpu, recipe: &Recipe) -> Self {
        let mut engine = Self::new(gpu);
        engine.set_frame(recipe, None);
        engine.finish();
        engine
    }

    /// `frame` takes the scene's place. Files that changed on disk are noticed too.
    ///
    /// Work that the new recipe has no use for is dropped.
    pub fn set_frame(&mut self, recipe: &Recipe, frame: Option<&Operation>) {
        self.graph = Graph::build(recipe, frame, &self.graph.nodes, self.near_misses);
        self.running = self.running.take().filter(|running| self.graph.contains(&running.node));
    }

    /// Forgets every result but those of the sources, so that the recipe runs again when it is next set.
    pub fn forget(&mut self) {
        self.graph.nodes.retain(|node| node.operation.is_source());
    }

    /// Starts from the results that `other` has, where they serve.
    pub fn share_results(&mut self, other: &Self) {
        self.graph.nodes.extend(other.graph.nodes.iter().filter(|node| node.result.get().is_some()).cloned());
    }

    /// How far the running operation has got, if it is long enough to tell.
    pub fn progress(&self) -> Option<f32> {
        self.running
            .as_ref()
            .filter(|running| running.monitor.submissions_left() > 0)
            .map(|running| running.monitor.fraction())
    }

    /// Works for at most about `budget`, and says whether everything is done.
    pub fn advance(&mut self, budget: Duration) -> bool {
        let deadline = Instant::now() + budget;
        while let Some(mut running) = self.running.take().or_else(|| self.start_next()) {
            let Some(result) = running.task.advance(deadline) else {
                self.running = Some(running);
                return false;
            };
            running.node.result.get_or_init(|| result);
            if self.is_idle() {
                self.gpu.end_round();
            }
        }
        true
    }

    pub fn finish(&mut self) {
        while !self.advance(Duration::from_millis(50)) {}
    }

    pub fn is_idle(&self) -> bool {
        self.graph.nodes.iter().all(|node| node.result.get().is_some())
    }

    fn start_next(&self) -> Option<Running> {
        let node = Rc::clone(self.graph.nodes.iter().find(|node| node.result.get().is_none())?);
        let inputs: Result<Vec<_>> = node.inputs.iter().filter_map(|input| input.result.get().cloned()).collect();
        let operation = node.operation.clone();
        let mut job = Job::new(&self.gpu).timing_each_pass(self.times_each_pass);
        let monitor = job.monitor();
        let task = Task::new(&self.gpu, async move { operation.run(&mut job, &inputs?).await });
        Some(Running { node, task, monitor })
    }

    /// `None` until the step has run.
    pub fn result(&self, step: &str) -> Option<Result<Rc<Output>>> {
        self.graph.step(step)?.result.get()?.clone().map(|product| product.output().cloned()).transpose()
    }

    pub fn output(&self, step: &str) -> Result<Rc<Output>> {
        self.result(step).unwrap_or_else(|| Err(Error::input(format!("step `{step}` has no result. Check its name."))))
    }

    pub fn matched(&self, step: &str) -> Result<Matched> {
        self.output(step)?
            .matched
            .clone()
            .ok_or_else(|| Error::input(format!("step `{step}` is not a match that is on.")))
    }

    /// The file behind an orbital step, even if its band or plane cannot be shown.
    pub fn wavefunction(&self, step: &str) -> Option<Arc<Wavefunction>> {
        match self.graph.step(step)?.inputs.first()?.inputs.first()?.result.get()? {
            Ok(Product::Wavefunction(file)) => Some(Arc::clone(file)),
            _ => None,
        }
    }

    pub fn orbitals(&self, step: &str) -> Result<Rc<OrbitalSet>> {
        match self.graph.step(step).and_then(|node| node.inputs.first()?.result.get().cloned()).transpose()? {
            Some(Product::Orbitals(set)) => Ok(set),
            _ => Err(Error::input(format!("step `{step}` is not an orbital. Check its name."))),
        }
    }

    /// Blocks until the step's image is in host memory.
    pub fn download(&self, step: &str) -> Result<Image> {
        self.gpu.block_on(self.output(step)?.image.download(&mut Job::new(&self.gpu)))
    }

    pub fn download_part(&self, step: &str, rect: Rect) -> Result<Image> {
        self.gpu.block_on(copy::download_part(&mut Job::new(&self.gpu), &self.output(step)?.image, rect))
    }
}
