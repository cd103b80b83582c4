//! The operations that the present requests need, in the order to run them.

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use super::node::{Node, NodeId};
use super::request::{Goal, Priority};

#[derive(Default)]
pub struct Queue {
    order: VecDeque<(Rc<Node>, Priority)>,
    planned: HashSet<NodeId>,
    /// How many requests and waiting operations need each value.
    uses: HashMap<NodeId, usize>,
    shown: HashSet<NodeId>,
    requested: HashSet<NodeId>,
}

impl Queue {
    pub fn new(mut goals: Vec<Rc<Goal>>) -> Self {
        goals.sort_by_key(|goal| goal.priority);
        let mut queue = Self::default();
        for goal in goals {
            queue.requested.insert(goal.node.id);
            if goal.keeps_value {
                *queue.uses.entry(goal.node.id).or_default() += 1;
            }
            if goal.priority == Priority::Shown {
                queue.shown.insert(goal.node.id);
            }
            if !goal.is_met() {
                queue.plan(&goal.node, goal.priority);
            }
        }
        queue
    }

    /// Plans depth first, so that few values wait at a time.
    fn plan(&mut self, goal: &Rc<Node>, priority: Priority) {
        if !self.planned.insert(goal.id) {
            return;
        }
        let mut path = vec![(goal, goal.inputs.iter())];
        while let Some((node, inputs)) = path.last_mut() {
            let Some(input) = inputs.next() else {
                self.order.push_back((Rc::clone(node), priority));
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
        self.order.front().cloned()
    }

    /// The operations whose inputs are all there, in their order.
    pub fn ready(&self) -> impl Iterator<Item = &(Rc<Node>, Priority)> {
        let is_ready = |node: &Node| node.inputs.iter().all(|input| input.result().is_some());
        self.order.iter().filter(move |(node, _)| is_ready(node))
    }

    /// Strikes off an operation that has run.
    pub fn strike_off(&mut self, node: &Node) {
        if let Some(place) = self.order.iter().position(|(other, _)| other.id == node.id) {
            self.order.remove(place);
        }
        for input in node.inputs.iter() {
            self.uses.entry(input.id).and_modify(|uses| *uses -= 1);
        }
    }

    pub fn includes(&self, node: NodeId) -> bool {
        self.planned.contains(&node)
    }

    pub fn shows(&self, node: &Node) -> bool {
        self.shown.contains(&node.id)
    }

    /// Whether a request or a waiting operation needs to know how the node fared.
    pub fn needs_outcome_of(&self, node: &Node) -> bool {
        self.requested.contains(&node.id) || self.needs_value_of(node)
    }

    pub fn needs_value_of(&self, node: &Node) -> bool {
        self.uses.get(&node.id).is_some_and(|&uses| uses > 0)
    }
}
