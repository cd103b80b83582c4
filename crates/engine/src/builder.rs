//! Turns a recipe into nodes, one step after another.

use std::rc::Rc;

use matchlight_core::{Error, Result};
use matchlight_gpu::GpuImage;

use crate::operation::Fail;
use crate::project::Frame;
use crate::project::recipe::{Recipe, Step};
use crate::steps::objects::track::Tracker;
use crate::steps::picture::Load;
use crate::{FileVersions, Graph, Handle, Input, Operation, StepNodes};

/// What is the same for every step of a graph.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub handle: &'a Handle,
    pub recipe: &'a Recipe,
    pub versions: &'a FileVersions,
    /// How many candidates beyond its matches a search lists.
    pub near_misses: usize,
    /// The step that follows objects through the frames, and what it knows from the frames before.
    pub tracker: Option<(&'a str, &'a Rc<Tracker>)>,
}

/// What a step is given to make its nodes with.
pub struct Builder<'a> {
    pub plan: Plan<'a>,
    pub step: &'a Step,
    earlier: &'a Graph,
    /// The steps as the recipe has them, if a frame has replaced the scene.
    pinned: Option<&'a Graph>,
}

impl Builder<'_> {
    pub fn add<O: Operation>(&self, operation: O) -> Input<O::Output> {
        self.plan.handle.add(operation)
    }

    /// The image of a step that this one takes.
    pub fn image(&self, step: &str) -> Input<GpuImage> {
        self.earlier.steps[step].image.clone()
    }

    /// The same as the recipe has it, whichever frame is being worked on. Templates and masks are taken so.
    pub fn pinned_image(&self, step: &str) -> Input<GpuImage> {
        self.pinned.unwrap_or(self.earlier).steps[step].image.clone()
    }

    /// This step's nodes on the recipe's own scene, if a frame has replaced that.
    pub fn pinned(&self) -> Option<&StepNodes> {
        self.pinned?.steps.get(&self.step.name)
    }

    /// Whether a step that this one takes is another for each frame.
    pub fn varies(&self, step: &str) -> bool {
        self.earlier.varying.contains(step)
    }

    /// The image that an earlier step would give, if `picture` were the scene.
    pub fn image_on(&self, picture: &Input<GpuImage>, step: &str) -> Option<Input<GpuImage>> {
        Some(self.plan.on_frame(self.earlier, picture).steps.get(step)?.image.clone())
    }

    /// What this step knows from the frames before, if it follows objects through them.
    pub fn tracker(&self) -> Option<&Rc<Tracker>> {
        let (step, tracker) = self.plan.tracker?;
        (step == self.step.name && self.pinned.is_some()).then_some(tracker)
    }

    fn nodes(&self) -> StepNodes {
        self.try_nodes().unwrap_or_else(|error| {
            let image = self.add(Fail(error));
            let objects = self
                .step
                .action
                .lists_objects()
                .then(|| Input::of(Rc::clone(&image.node)));
            StepNodes {
                objects,
                ..image.into()
            }
        })
    }

    fn try_nodes(&self) -> Result<StepNodes> {
        let Step { name, off, action } = self.step;
        let inputs = action.named_inputs();
        if let Some((key, missing)) = inputs
            .iter()
            .find(|(_, input)| !self.earlier.steps.contains_key(*input))
        {
            let message = format!("step `{name}` takes `{missing}`, but no earlier step has that name. Pick another.");
            return Err(Error::input(message).of_key(key));
        }
        if let Some(Fail(error)) = self.pinned().and_then(|nodes| nodes.image.operation()) {
            return Err(error.clone());
        }
        match inputs.first() {
            _ if !off => action.build(self),
            Some((_, main)) => Ok(self.image(main).into()),
            None => Err(Error::input(format!("step `{name}` is switched off. Switch it on.")).of_key("off")),
        }
    }
}

impl<'a> Plan<'a> {
    pub fn new(handle: &'a Handle, recipe: &'a Recipe, versions: &'a FileVersions) -> Self {
        Self {
            handle,
            recipe,
            versions,
            near_misses: 0,
            tracker: None,
        }
    }

    /// `frame` replaces the recipe's scene, except as the picture that templates and masks come from.
    pub fn build(self, frame: Option<&Frame>) -> Graph {
        let mut pinned = Graph::default();
        for step in &self.recipe.steps {
            let nodes = Builder {
                plan: self,
                step,
                earlier: &pinned,
                pinned: None,
            }
            .nodes();
            pinned.steps.insert(step.name.clone(), nodes);
        }
        let Some(frame) = frame else { return pinned };
        let picture = self.handle.add(Load::of_frame(frame, &self.recipe.reading));
        let graph = self.on_frame(&pinned, &picture);
        Graph {
            pinned: Some(Box::new(pinned)),
            ..graph
        }
    }

    /// Builds as many steps as `pinned` has so far, with `frame` as the scene.
    fn on_frame(self, pinned: &Graph, frame: &Input<GpuImage>) -> Graph {
        let mut graph = Graph::default();
        for step in self
            .recipe
            .steps
            .iter()
            .take_while(|step| pinned.steps.contains_key(&step.name))
        {
            let inputs = step.action.inputs();
            let takes_the_frame = inputs.iter().any(|input| graph.varying.contains(*input));
            let nodes = if self.recipe.scene.as_ref() == Some(&step.name) {
                frame.clone().into()
            } else if takes_the_frame && !self.recipe.is_cut_template(step) {
                Builder {
                    plan: self,
                    step,
                    earlier: &graph,
                    pinned: Some(pinned),
                }
                .nodes()
            } else {
                graph.steps.insert(step.name.clone(), pinned.steps[&step.name].clone());
                continue;
            };
            if nodes.constants.is_empty() {
                let fixed = inputs.into_iter().filter(|input| !graph.varying.contains(*input));
                graph
                    .constants
                    .extend(fixed.filter_map(|input| Some(graph.steps.get(input)?.image.id())));
            } else {
                graph.constants.extend(&nodes.constants);
            }
            graph.varying.insert(step.name.clone());
            graph.steps.insert(step.name.clone(), nodes);
        }
        graph
    }
}
