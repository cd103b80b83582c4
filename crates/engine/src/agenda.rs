//! The operations that the present requests need, in the order to run them.

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use super::node::{Node, NodeId};
use super::request::{Priority, Wish};

#[derive(Default)]
pub struct Agenda {
    queue: VecDeque<(Rc<Node>, Priority)>,
    planned: HashSet<NodeId>,
    /// How many requests and waiting operations need each value.
    uses: HashMap<NodeId, usize>,
    shown: HashSet<NodeId>,
}

impl Agenda {
    pub fn new(mut wishes: Vec<Rc<Wish>>) -> Self {
        wishes.sort_by_key(|wish| wish.priority);
        let mut agenda = Self::default();
        for wish in wishes {
            if wish.keeps_value {
                *agenda.uses.entry(wish.node.id).or_default() += 1;
            }
            if wish.priority == Priority::Shown {
                agenda.shown.insert(wish.node.id);
            }
            if !wish.is_met() {
                agenda.plan(&wish.node, wish.priority);
            }
        }
        agenda
    }

    /// Depth first, so that few values wait at a time.
    fn plan(&mut self, goal: &Rc<Node>, priority: Priority) {
        if !self.planned.insert(goal.id) {
            return;
        }
        let mut path = vec![(goal, goal.inputs.iter())];
        while let Some((node, inputs)) = path.last_mut() {
            let Some(input) = inputs.next() else {
                self.queue.push_back((Rc::clone(node), priority));
                path.pop();
                continue;
            };
            *self.uses.entry(input.id).or_default() += 1;
            if input.result().is_none() && self.planned.insert(input.id) {
                path.push((input, input.inputs.iter()));
            }
        }
    }

    pub fn next(&self) -> Option<(Rc<Node>, Priority)> {
        self.queue.front().cloned()
    }

    /// Strikes off the next operation, which has run.
    pub fn advance(&mut self) {
        let Some((node, _)) = self.queue.pop_front() else { return };
        for input in &node.inputs {
            self.uses.entry(input.id).and_modify(|uses| *uses -= 1);
        }
    }

    pub fn includes(&self, node: NodeId) -> bool {
        self.planned.contains(&node)
    }

    pub fn shows(&self, node: &Node) -> bool {
        self.shown.contains(&node.id)
    }

    pub fn needs_value_of(&self, node: &Node) -> bool {
        self.uses.get(&node.id).is_some_and(|&uses| uses > 0)
    }
}
