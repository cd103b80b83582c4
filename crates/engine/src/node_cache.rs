//! Keeps each frame's latest nodes alive, so that going back to it finds whatever the cache still has.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use super::graph::Graph;
use super::node::Node;
use crate::project::Frame;

/// A frame's path and page.
type FrameKey = (PathBuf, u32);

#[derive(Clone, Default)]
pub struct NodeCache(Rc<RefCell<HashMap<FrameKey, Vec<Rc<Node>>>>>);

impl NodeCache {
    pub(super) fn put(&self, path: PathBuf, page: u32, graph: &Graph) {
        self.0
            .borrow_mut()
            .insert((path, page), graph.ends().cloned().collect());
    }

    pub(super) fn keep_only(&self, frames: &[Frame]) {
        let mut before = self.0.take();
        let kept = frames
            .iter()
            .filter_map(|frame| before.remove_entry(&(frame.path.clone(), frame.page)));
        self.0.replace(kept.collect());
    }
}
