//! Runs operations one at a time, and carries tasks on between them. It knows no operation by name.

#[cfg(test)]
mod tests;

use std::any::TypeId;
use std::collections::HashMap;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll};
use std::time::Instant;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use matchlight_core::error::Retry;
use matchlight_core::{Error, Image, Result};
use matchlight_gpu::{Gpu, GpuImage, Job, Monitor, Timed};

use crate::cache::Cache;
use crate::operation::{Outcome, Role, Run};
use crate::queue::Queue;
use crate::{Facts, Handle, Input, Node, NodeId, Priority, Value};

/// Each waiting source decodes on a core, and then holds a picture.
const CORES_A_SOURCE: usize = 4;
const MOST_SOURCES_PASSED: usize = 4;

struct Running {
    work: LocalBoxFuture<'static, Outcome>,
    monitor: Monitor,
    /// How many paths had been disabled when it started.
    disabled_paths: usize,
}

#[derive(PartialEq)]
enum Turn {
    /// An operation has ended, or a request was made.
    Moved,
    Waiting,
    Idle,
}

pub struct Engine {
    handle: Handle,
    queue: Queue,
    cache: Cache,
    /// An operation that more urgent work has overtaken waits here, with its progress.
    started: HashMap<NodeId, Running>,
    tasks: Vec<LocalBoxFuture<'static, ()>>,
    /// The value that each type of operation last put on show.
    last_shown: HashMap<TypeId, Weak<dyn Value>>,
    /// The nodes that have failed for want of memory.
    short_of_memory: Vec<Weak<Node>>,
    /// Later work may go past so many waiting sources, if the user waits for none of them.
    sources_passed: usize,
    pub timed: Timed,
    /// Whether each image's facts have its range.
    pub measures_ranges: bool,
}

impl Engine {
    /// An engine that frees each value as soon as nothing needs it.
    pub fn new(gpu: &Gpu) -> Self {
        Self::with_budget(gpu, 0)
    }

    /// An engine that keeps up to this many bytes of values that nothing needs just now.
    pub fn with_budget(gpu: &Gpu, bytes: u64) -> Self {
        Self {
            handle: Handle::new(gpu),
            queue: Queue::default(),
            cache: Cache::new(bytes),
            started: HashMap::new(),
            tasks: Vec::new(),
            last_shown: HashMap::new(),
            short_of_memory: Vec::new(),
            sources_passed: (rayon::current_num_threads() / CORES_A_SOURCE).min(MOST_SOURCES_PASSED),
            timed: Timed::Not,
            measures_ranges: false,
        }
    }

    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// Works until `deadline`, or until nothing is left that is as urgent as `least`. Tasks move on in any case.
    pub fn advance(&mut self, deadline: Instant, least: Priority) {
        let gpu = self.handle.gpu().clone();
        let work = poll_fn(|context| {
            loop {
                match self.turn(context, least) {
                    Turn::Moved if Instant::now() < deadline => {}
                    Turn::Waiting => return Poll::Pending,
                    Turn::Moved | Turn::Idle => return Poll::Ready(()),
                }
            }
        });
        gpu.wait_until(deadline, pin!(work));
    }

    /// Works until `future`, which may make requests, is done.
    pub fn block_on<T>(&mut self, future: impl Future<Output = Result<T>>) -> Result<T> {
        let gpu = self.handle.gpu().clone();
        gpu.block_on(self.drive(future))
    }

    /// The same as a future, for an engine that serves an operation of another.
    pub(crate) async fn drive<T>(&mut self, future: impl Future<Output = T>) -> T {
        let mut future = pin!(future);
        poll_fn(|context| {
            loop {
                if let Poll::Ready(result) = future.as_mut().poll(context) {
                    return Poll::Ready(result);
                }
                if self.turn(context, Priority::Speculative) != Turn::Moved {
                    return Poll::Pending;
                }
            }
        })
        .await
    }

    /// Runs one node, and gives its value.
    pub fn get<T: Value>(&mut self, input: &Input<T>) -> Result<Rc<T>> {
        self.block_on(self.handle().get(input))
    }

    /// Runs one node, and gives its image in host memory.
    pub fn download(&mut self, image: &Input<GpuImage>) -> Result<Image> {
        self.block_on(self.handle().download(image))
    }

    /// Forgets every result but those of the sources, so that what is requested runs again.
    pub fn forget(&mut self) {
        self.last_shown.clear();
        for node in self.nodes().iter().filter(|node| node.operation.role() != Role::Source) {
            node.forget();
        }
        self.handle.0.has_changed.set(true);
    }

    /// Whether anything that is still requested has failed for want of memory.
    pub fn is_short_of_memory(&self) -> bool {
        self.short_of_memory.iter().any(|node| node.strong_count() > 0)
    }

    /// Gives whatever has failed for want of memory another try, since other programs may have given some back.
    pub fn forget_shortages(&mut self) {
        for node in self.short_of_memory.drain(..).filter_map(|node| node.upgrade()) {
            node.forget();
            self.handle.0.has_changed.set(true);
        }
    }

    /// How far the running operation has got, if it is long enough to tell.
    pub fn progress(&self) -> Option<f32> {
        self.started.get(&self.queue.next()?.0.id)?.monitor.fraction()
    }

    fn nodes(&self) -> Vec<Rc<Node>> {
        self.handle.0.nodes.borrow().all()
    }

    fn turn(&mut self, context: &mut Context<'_>, least: Priority) -> Turn {
        self.tasks.append(&mut self.handle.0.new_tasks.borrow_mut());
        self.tasks.retain_mut(|task| task.poll_unpin(context).is_pending());
        if self.handle.0.has_changed.take() {
            self.plan();
        }
        let Some((mut node, mut priority)) = self.queue.next().filter(|(_, priority)| *priority <= least) else {
            return Turn::Idle;
        };
        let mut passed = 0;
        let (running, outcome) = loop {
            let mut running = self
                .started
                .remove(&node.id)
                .unwrap_or_else(|| self.start(&node, priority));
            if let Poll::Ready(outcome) = running.work.poll_unpin(context) {
                break (running, outcome);
            }
            self.started.insert(node.id, running);
            passed += 1;
            // A source mostly waits for its decoder, which would leave the device idle.
            let may_pass =
                node.operation.role() == Role::Source && priority > Priority::Asked && passed <= self.sources_passed;
            match may_pass.then(|| self.queue.ready().nth(passed)).flatten() {
                Some(later) if later.1 <= least => (node, priority) = later.clone(),
                _ => return Turn::Waiting,
            }
        };
        let disabled_paths = running.disabled_paths;
        drop(running);
        match &outcome {
            Err(error) if self.prepare_retry(&node, error, disabled_paths) => return Turn::Moved,
            Err(error) if error.is_shortage() => self.short_of_memory.push(Rc::downgrade(&node)),
            Ok((value, _)) if priority == Priority::Shown => {
                self.last_shown.insert(node.operation_type(), Rc::downgrade(value));
            }
            _ => {}
        }
        node.finish(outcome);
        self.queue.strike_off(&node);
        self.cache.admit(&node);
        self.cache.trim(&self.queue);
        if self.queue.next().is_none_or(|(_, next)| next != priority) {
            self.handle.gpu().end_round();
        }
        Turn::Moved
    }

    /// Prepares another attempt at an operation that has failed. Returns false if that would end the same way.
    fn prepare_retry(&mut self, node: &Node, error: &Error, disabled_paths: usize) -> bool {
        let is_passed_on = node.inputs.iter().any(|input| input.error().as_ref() == Some(error));
        match error.retry() {
            _ if is_passed_on => false,
            Some(Retry::Path) => self.handle.gpu().paths().disabled_count() > disabled_paths,
            Some(Retry::Memory) if self.handle.gpu().narrow_bands() => {
                self.evict_images();
                true
            }
            _ => false,
        }
    }

    /// The images so far are held in larger bands than new jobs can bind.
    fn evict_images(&mut self) {
        self.started.clear();
        self.last_shown.clear();
        for node in self.nodes() {
            if matches!(node.result(), Some(Ok(value)) if value.bytes() > 0) {
                node.evict();
            }
        }
        self.handle.0.has_changed.set(true);
    }

    /// Work that no request needs any more is dropped.
    fn plan(&mut self) {
        let mut goals = self.handle.0.goals.borrow_mut();
        goals.retain(|goal| goal.strong_count() > 0);
        self.queue = Queue::new(goals.iter().filter_map(Weak::upgrade).collect());
        self.started.retain(|&node, _| self.queue.includes(node));
        self.cache.trim(&self.queue);
        // A shortage says nothing about the picture, so only those who were waiting get it as their answer.
        self.short_of_memory.retain(|node| match node.upgrade() {
            Some(node) if self.queue.needs_outcome_of(&node) => true,
            Some(node) => {
                node.forget();
                false
            }
            None => false,
        });
    }

    fn start(&self, node: &Rc<Node>, priority: Priority) -> Running {
        let gpu = self.handle.gpu();
        let input = |input: &Rc<Node>| {
            (
                input.id,
                input.result().expect("the queue runs inputs first, and keeps them"),
            )
        };
        let run = Run {
            job: Job::new(gpu).timed(self.timed),
            facts: Facts::default(),
            inputs: node.inputs.iter().map(input).collect(),
            last_shown: match priority {
                Priority::Shown => self.last_shown.get(&node.operation_type()).cloned(),
                _ => None,
            },
            measures_range: self.measures_ranges,
        };
        Running {
            monitor: run.job.monitor(),
            disabled_paths: gpu.paths().disabled_count(),
            work: Rc::clone(&node.operation).start(run),
        }
    }
}

/// A task that has yet to be taken up holds a handle, which holds the task.
impl Drop for Engine {
    fn drop(&mut self) {
        self.handle.0.new_tasks.take();
    }
}
