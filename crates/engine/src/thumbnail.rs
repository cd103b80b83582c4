//! Small pictures of steps.

use std::rc::Rc;

use matchlight_core::{Image, Result};
use matchlight_gpu::GpuImage;
use matchlight_ops::matching::Scores;
use matchlight_ops::view::{self, Reduction};

use crate::project::recipe::Recipe;
use crate::{Graph, Handle, Input, Inputs, NodeId, Operation, Priority, Run, Value};

/// A step's image, not much larger than was asked for.
#[derive(Clone)]
pub struct Thumbnail {
    handle: Handle,
    full: NodeId,
    small: Input<Image>,
}

impl Thumbnail {
    pub(crate) fn new(handle: &Handle, image: &Input<GpuImage>, side: u32) -> Self {
        Self {
            handle: handle.clone(),
            full: image.id(),
            small: handle.add(Reduce {
                image: image.clone(),
                side,
            }),
        }
    }

    pub fn of_step(handle: &Handle, recipe: &Recipe, step: &str, side: u32) -> Result<Self> {
        Ok(Self::new(handle, Graph::new(handle, recipe, None).image(step)?, side))
    }

    /// The full image's id, which stays the same though the thumbnail is dropped.
    pub fn id(&self) -> NodeId {
        self.full
    }

    pub async fn image(self) -> Result<Image> {
        self.handle
            .request(&self.small, Priority::Thumbnail)
            .value()
            .await
            .map(Rc::unwrap_or_clone)
    }
}

/// Halves an image until it has about this side, and reads it back.
#[derive(Clone, PartialEq)]
struct Reduce {
    image: Input<GpuImage>,
    side: u32,
}

impl Operation for Reduce {
    type Output = Image;

    fn inputs(&mut self) -> Vec<&mut dyn Inputs> {
        vec![&mut self.image]
    }

    async fn run(&self, run: &mut Run) -> Result<Image> {
        let image = run.get(&self.image)?;
        // A heatmap keeps its peaks.
        let method = run
            .get(&Input::<Scores>::of(Rc::clone(&self.image.node)))
            .ok()
            .map(|scores| scores.method);
        view::reduced(&mut run.job, &image, Reduction::of(method), self.side).await
    }
}

impl Value for Image {}
