//! Gives a template the filters and math that its scene has had.

use std::collections::HashMap;
use std::rc::Rc;

use matchlight_gpu::GpuImage;

use crate::operation::Role;
use crate::{Handle, Input, Node};

pub fn is_preprocessing(node: &Node) -> bool {
    node.operation.role() == Role::Preprocessing
}

/// The image as it was before the filters and math that lead to it.
pub fn before_preprocessing(image: &Input<GpuImage>) -> Input<GpuImage> {
    let raw = image
        .node
        .main_line()
        .find(|node| !is_preprocessing(node) || node.inputs.is_empty());
    Input::of(Rc::clone(raw.unwrap_or(&image.node)))
}

/// The template after the filters and math that lead to `scene`.
pub fn preprocessed_like(handle: &Handle, scene: &Input<GpuImage>, template: &Input<GpuImage>) -> Input<GpuImage> {
    let mut replayed = HashMap::from([(before_preprocessing(scene).id(), Rc::clone(&template.node))]);
    // This is a loop and not a recursion, because a recipe may have thousands of steps.
    let mut waiting = vec![&scene.node];
    while let Some(&node) = waiting.last() {
        let is_due = |node: &Rc<Node>| is_preprocessing(node) && !replayed.contains_key(&node.id);
        if !is_due(node) {
            waiting.pop();
        } else if let Some(input) = node.inputs.iter().find(|input| is_due(input)) {
            waiting.push(input);
        } else {
            let copy = node.operation.with_inputs(handle, &mut |input| {
                if let Some(replacement) = replayed.get(&input.id) {
                    *input = Rc::clone(replacement);
                }
            });
            replayed.insert(node.id, copy);
        }
    }
    Input::of(Rc::clone(&replayed[&scene.id()]))
}
