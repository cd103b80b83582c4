//! Keeps values that nothing needs just now, up to a budget.

use std::rc::{Rc, Weak};

use super::node::Node;
use super::queue::Queue;

pub struct Cache {
    budget: u64,
    /// The nodes that hold a value, with their bytes.
    held: Vec<(Weak<Node>, u64)>,
    clock: u64,
}

impl Cache {
    pub fn new(budget: u64) -> Self {
        Self {
            budget,
            held: Vec::new(),
            clock: 0,
        }
    }

    pub fn admit(&mut self, node: &Rc<Node>) {
        let bytes = node.result().and_then(Result::ok).map_or(0, |value| value.bytes());
        self.held.retain(|(held, _)| held.as_ptr() != Rc::as_ptr(node));
        if bytes > 0 {
            self.held.push((Rc::downgrade(node), bytes));
        }
    }

    /// Evicts the values that were never on show, the latest first, and then those that were longest ago.
    pub fn trim(&mut self, queue: &Queue) {
        self.clock += 1;
        let mut spare = Vec::new();
        for (node, bytes) in self
            .held
            .iter()
            .filter_map(|(node, bytes)| Some((node.upgrade()?, *bytes)))
        {
            if queue.shows(&node) {
                node.last_use.set(self.clock);
            }
            if !queue.needs_value_of(&node) {
                spare.push((node, bytes));
            }
        }
        spare.sort_by_key(|(node, _)| std::cmp::Reverse(node.last_use.get()));
        let mut total = 0;
        for (node, bytes) in spare {
            total += bytes;
            if total > self.budget {
                node.evict();
            }
        }
        self.held
            .retain(|(node, _)| node.upgrade().is_some_and(|node| node.result().is_some()));
    }
}
