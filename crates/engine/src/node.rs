//! An operation on particular inputs, and its result. While a node lives there is no other like it.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Deref;
use std::rc::{Rc, Weak};

use matchlight_core::{Error, Result};

use crate::operation::{AnyOperation, Inputs, Operation, Outcome};
use crate::{Facts, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(u64);

pub struct Node {
    pub id: NodeId,
    pub(crate) operation: Rc<dyn AnyOperation>,
    pub inputs: InputNodes,
    /// The node that its main inputs lead back to. Results with different sources are of different pictures.
    pub source: NodeId,
    outcome: RefCell<Option<Result<Rc<Facts>>>>,
    value: RefCell<Option<Rc<dyn Value>>>,
    /// When the value was last on show.
    pub last_use: Cell<u64>,
}

/// A node's inputs, the main one first.
pub struct InputNodes(Vec<Rc<Node>>);

impl Node {
    /// The node's operation, if that is an `O`.
    pub fn operation<O: Operation>(&self) -> Option<&O> {
        (&*self.operation as &dyn Any).downcast_ref()
    }

    pub(crate) fn operation_type(&self) -> TypeId {
        (&*self.operation as &dyn Any).type_id()
    }

    /// This node, its main input, and so on back to its source.
    pub fn main_line(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Self>> {
        std::iter::successors(Some(self), |node| node.inputs.first())
    }

    /// How it fared, or `None` until it has run.
    pub fn outcome(&self) -> Option<Result<Rc<Facts>>> {
        self.outcome.borrow().clone()
    }

    pub fn error(&self) -> Option<Error> {
        self.outcome()?.err()
    }

    /// The node's value or error, or `None` until it has run and once its value has been evicted.
    pub fn result(&self) -> Option<Result<Rc<dyn Value>>> {
        self.value.borrow().clone().map(Ok).or_else(|| self.error().map(Err))
    }

    pub(crate) fn finish(&self, result: Outcome) {
        let (value, outcome) = match result {
            Ok((value, facts)) => (Some(value), Ok(Rc::new(facts))),
            Err(error) => (None, Err(error)),
        };
        self.value.replace(value);
        self.outcome.replace(Some(outcome));
    }

    pub(crate) fn evict(&self) {
        self.value.take();
    }

    pub(crate) fn forget(&self) {
        self.evict();
        self.outcome.take();
    }
}

impl Deref for InputNodes {
    type Target = [Rc<Node>];

    fn deref(&self) -> &[Rc<Node>] {
        &self.0
    }
}

/// A long chain would overflow the stack if each node dropped the next.
impl Drop for InputNodes {
    fn drop(&mut self) {
        while let Some(input) = self.0.pop() {
            if let Some(Node {
                operation, mut inputs, ..
            }) = Rc::into_inner(input)
            {
                // The operation holds the same inputs, and must not be their last holder.
                drop(operation);
                self.0.append(&mut inputs.0);
            }
        }
    }
}

/// Every node that anybody holds.
#[derive(Default)]
pub(crate) struct Nodes {
    by_hash: HashMap<u64, Vec<Weak<Node>>>,
    made: u64,
    sweep_at: u64,
}

impl Nodes {
    pub fn find_or_make<O: Operation>(&mut self, mut operation: O) -> Rc<Node> {
        self.sweep();
        let (mut inputs, mut hasher) = (Vec::new(), DefaultHasher::new());
        operation.inputs().visit(&mut |input| {
            input.id.hash(&mut hasher);
            inputs.push(Rc::clone(input));
        });
        TypeId::of::<O>().hash(&mut hasher);
        operation.hash_settings(&mut hasher);
        let alike = self.by_hash.entry(hasher.finish()).or_default();
        if let Some(node) = alike
            .iter()
            .filter_map(Weak::upgrade)
            .find(|node| node.operation() == Some(&operation))
        {
            return node;
        }
        self.made += 1;
        let id = NodeId(self.made);
        let node = Rc::new(Node {
            id,
            operation: Rc::new(operation),
            source: inputs.first().map_or(id, |main| main.source),
            inputs: InputNodes(inputs),
            outcome: RefCell::default(),
            value: RefCell::default(),
            last_use: Cell::default(),
        });
        alike.push(Rc::downgrade(&node));
        node
    }

    pub fn all(&self) -> Vec<Rc<Node>> {
        self.by_hash.values().flatten().filter_map(Weak::upgrade).collect()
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
