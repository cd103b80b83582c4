//! Gives an operation the image that one of its inputs would be for another frame.
//!
//! The engine runs one operation at a time, so the reader has an engine of its own.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use matchlight_core::Result;
use matchlight_gpu::{Gpu, GpuImage};

use crate::project::Frame;
use crate::steps::picture::Load;
use crate::{Engine, Handle, Input, Node, NodeId, Priority, Request};

/// The picture that an image's main inputs lead back to.
pub fn load_behind(image: &Input<GpuImage>) -> Option<&Load> {
    image.node.main_line().last()?.operation()
}

/// Copies a node and all that it is made from, except those for which `copies` has one already.
fn copy(handle: &Handle, node: &Rc<Node>, copies: &mut HashMap<NodeId, Rc<Node>>) -> Input<GpuImage> {
    // This is a loop and not a recursion, because a recipe may have thousands of steps.
    let mut waiting = vec![node];
    while let Some(&next) = waiting.last() {
        if copies.contains_key(&next.id) {
            waiting.pop();
        } else if let Some(input) = next.inputs.iter().find(|input| !copies.contains_key(&input.id)) {
            waiting.push(input);
        } else {
            let made = next
                .operation
                .with_inputs(handle, &mut |input| *input = Rc::clone(&copies[&input.id]));
            copies.insert(next.id, made);
        }
    }
    Input::of(Rc::clone(&copies[&node.id]))
}

fn on_frame(handle: &Handle, image: &Input<GpuImage>, frame: &Frame) -> Option<Input<GpuImage>> {
    let load = handle.add(load_behind(image)?.of_other(frame));
    Some(copy(
        handle,
        &image.node,
        &mut HashMap::from([(image.node.source, load.node)]),
    ))
}

/// The same steps on a frame that is never read. Every frame of a movie gives the same node.
pub fn for_any_frame(handle: &Handle, image: &Input<GpuImage>) -> Option<Input<GpuImage>> {
    on_frame(handle, image, &Frame::of_file(PathBuf::new(), 0))
}

pub struct Reader<'a> {
    engine: Engine,
    /// This comes from [`for_any_frame`].
    image: &'a Input<GpuImage>,
    /// What the last frame's image was made from. The next one may need some of it again.
    held: Vec<Request>,
}

impl<'a> Reader<'a> {
    pub fn new(gpu: &Gpu, image: &'a Input<GpuImage>) -> Self {
        Self {
            engine: Engine::new(gpu),
            image,
            held: Vec::new(),
        }
    }

    pub async fn read(&mut self, frame: &Frame) -> Result<GpuImage> {
        let handle = self.engine.handle();
        let image = on_frame(&handle, self.image, frame).expect("the image leads back to a picture");
        let second_inputs = image.node.main_line().flat_map(|node| node.inputs.iter().skip(1));
        self.held = second_inputs.map(|node| handle.keep(node, Priority::Asked)).collect();
        Ok(GpuImage::clone(&*self.engine.drive(handle.get(&image)).await?))
    }
}
