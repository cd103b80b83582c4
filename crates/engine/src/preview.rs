//! Small pictures of steps.

use std::rc::Rc;

use matchlight_core::{Image, Result};

use super::graph::Graph;
use super::node::{Node, NodeId};
use super::operation::Operation;
use super::request::{Handle, Priority};
use crate::project::recipe::Recipe;

/// A step's image, not much larger than was asked for. Equal ones show the same.
#[derive(Clone)]
pub struct Preview {
    handle: Handle,
    node: Rc<Node>,
}

impl Preview {
    pub(super) fn new(handle: &Handle, image: &Rc<Node>, side: u32) -> Self {
        Self { handle: handle.clone(), node: handle.node(Operation::Reduce(side), vec![Rc::clone(image)]) }
    }

    pub fn of_step(handle: &Handle, recipe: &Recipe, step: &str, side: u32) -> Result<Self> {
        Ok(Self::new(handle, &Graph::new(handle, recipe, None).step(step)?.image, side))
    }

    /// Of the full image, so that it stays the same though the preview is dropped.
    pub fn id(&self) -> NodeId {
        self.node.inputs[0].id
    }

    pub async fn image(self) -> Result<Image> {
        self.handle.request(&self.node, Priority::Preview).value().await?.pixels().cloned()
    }
}
