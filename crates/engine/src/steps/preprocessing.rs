//! Gives a template the filters and math that its scene has had.

use std::collections::HashMap;
use std::rc::Rc;

use matchlight_gpu::GpuImage;

use crate::operation::Role;
use crate::steps::filter::Filter;
use crate::{Handle, Input, Node, NodeId};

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

/// What is to be treated like a scene.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Picture,
    /// A template has no place in the scene, so steps that combine the scene with a second picture pass it on.
    Template,
}

/// The image after the filters and math that lead to `scene`.
pub fn preprocessed_like(
    handle: &Handle,
    scene: &Input<GpuImage>,
    image: &Input<GpuImage>,
    subject: Subject,
) -> Input<GpuImage> {
    let mut replayed = HashMap::from([(before_preprocessing(scene).id(), Rc::clone(&image.node))]);
    // This is a loop and not a recursion, because a recipe may have thousands of steps.
    let mut waiting = vec![&scene.node];
    while let Some(&node) = waiting.last() {
        let is_due = |node: &Rc<Node>| is_preprocessing(node) && !replayed.contains_key(&node.id);
        if !is_due(node) {
            waiting.pop();
        } else if let Some(input) = node.inputs.iter().find(|input| is_due(input)) {
            waiting.push(input);
        } else if subject == Subject::Template
            && let Some(passed_on) = input_beside_another_picture(node, &replayed)
        {
            replayed.insert(node.id, passed_on);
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

/// If the node combines the scene with a second picture, this is what stands for the scene there.
fn input_beside_another_picture(node: &Node, replayed: &HashMap<NodeId, Rc<Node>>) -> Option<Rc<Node>> {
    let replacement = |input: &Rc<Node>| replayed.get(&input.id).filter(|copy| copy.id != input.id).cloned();
    // A filter's second input is its footprint, which suits an image of any size.
    if node.operation::<Filter>().is_some() || node.inputs.iter().all(|input| replacement(input).is_some()) {
        return None;
    }
    node.inputs.iter().find_map(replacement)
}
