//! An operation on particular inputs, and its result. While a node lives there is no other like it.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::rc::{Rc, Weak};

use matchlight_core::{Error, Result};

use super::arrival::Arrival;
use super::operation::Operation;
use super::value::{Facts, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(u64);

pub struct Node {
    pub id: NodeId,
    pub operation: Operation,
    pub inputs: Vec<Rc<Node>>,
    /// The node that its main inputs lead back to. Results with different sources are of different pictures.
    pub source: NodeId,
    outcome: RefCell<Option<Result<Rc<Facts>>>>,
    value: RefCell<Option<Value>>,
    /// When it was last on show.
    pub last_use: Cell<u64>,
    /// What reading its file would give, if that has been done ahead.
    pub decoded: RefCell<Option<Arrival>>,
}

impl Node {
    /// `None` until it has run.
    pub fn outcome(&self) -> Option<Result<Rc<Facts>>> {
        self.outcome.borrow().clone()
    }

    pub fn error(&self) -> Option<Error> {
        self.outcome()?.err()
    }

    /// `None` until it has run, and once its value has been evicted.
    pub fn result(&self) -> Option<Result<Value>> {
        self.value.borrow().clone().map(Ok).or_else(|| self.error().map(Err))
    }

    pub fn finish(&self, result: Result<(Value, Facts)>) {
        let (value, outcome) = match result {
            Ok((value, facts)) => (Some(value), Ok(Rc::new(facts))),
            Err(error) => (None, Err(error)),
        };
        self.value.replace(value);
        self.outcome.replace(Some(outcome));
    }

    pub fn evict(&self) {
        self.value.take();
    }

    pub fn forget(&self) {
        self.evict();
        self.outcome.take();
    }
}

/// A long chain would overflow the stack if each node dropped the next.
impl Drop for Node {
    fn drop(&mut self) {
        let mut waiting = std::mem::take(&mut self.inputs);
        while let Some(input) = waiting.pop() {
            if let Some(mut last_holder) = Rc::into_inner(input) {
                waiting.append(&mut last_holder.inputs);
            }
        }
    }
}

/// Every node that anybody holds.
#[derive(Default)]
pub struct Nodes {
    by_hash: HashMap<u64, Vec<Weak<Node>>>,
    hasher: RandomState,
    made: u64,
    sweep_at: u64,
}

impl Nodes {
    pub fn find_or_make(&mut self, operation: Operation, inputs: Vec<Rc<Node>>) -> Rc<Node> {
        self.sweep();
        let ids = |inputs: &[Rc<Node>]| inputs.iter().map(|input| input.id).collect::<Vec<_>>();
        let input_ids = ids(&inputs);
        let alike = self.by_hash.entry(self.hasher.hash_one((&operation, &input_ids))).or_default();
        let is_same = |node: &Rc<Node>| node.operation == operation && ids(&node.inputs) == input_ids;
        if let Some(node) = alike.iter().filter_map(Weak::upgrade).find(is_same) {
            return node;
        }
        self.made += 1;
        let id = NodeId(self.made);
        let source = inputs.first().map_or(id, |main| main.source);
        let (outcome, value, last_use, decoded) = Default::default();
        let node = Rc::new(Node { id, operation, inputs, source, outcome, value, last_use, decoded });
        alike.push(Rc::downgrade(&node));
        node
    }

    pub fn all(&self) -> impl Iterator<Item = Rc<Node>> {
        self.by_hash.values().flatten().filter_map(Weak::upgrade)
    }

    fn sweep(&mut self) {
        if self.made < self.sweep_at {
            return;
        }
        self.by_hash.retain(|_, alike| {
            alike.retain(|node| node.strong_count() > 0);
            !alike.is_empty()
        });
        self.sweep_at = self.made + 64 + self.by_hash.len() as u64;
    }
}
