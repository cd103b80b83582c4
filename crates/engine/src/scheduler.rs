//! Runs operations one at a time, and carries errands on between them.

use std::collections::HashMap;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll};
use std::time::Instant;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use matchlight_core::error::Setback;
use matchlight_core::{Error, ErrorKind, Result};
use matchlight_gpu::{Gpu, Job, Monitor};
use matchlight_ops::matching::Scores;

use super::agenda::Agenda;
use super::cache::Cache;
use super::node::{Node, NodeId};
use super::operation::Operation;
use super::request::{Handle, Priority};
use super::value::{Facts, Value};

struct Running {
    work: LocalBoxFuture<'static, Result<(Value, Facts)>>,
    monitor: Monitor,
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
    agenda: Agenda,
    cache: Cache,
    /// An operation that more urgent work has overtaken waits here, with its progress.
    started: HashMap<NodeId, Running>,
    errands: Vec<LocalBoxFuture<'static, ()>>,
    /// The scores that went on show last. The next on the same scene take over their work on it.
    shown_scores: Weak<Scores>,
    pub times_each_pass: bool,
    /// Whether each image's facts have its range.
    pub measures_ranges: bool,
}

impl Engine {
    /// It frees each value as soon as nothing needs it.
    pub fn new(gpu: &Gpu) -> Self {
        Self::with_budget(gpu, 0)
    }

    /// It keeps up to so many bytes of values that nothing needs just now.
    pub fn with_budget(gpu: &Gpu, bytes: u64) -> Self {
        Self {
            handle: Handle::new(gpu),
            agenda: Agenda::default(),
            cache: Cache::new(bytes),
            started: HashMap::new(),
            errands: Vec::new(),
            shown_scores: Weak::new(),
            times_each_pass: false,
            measures_ranges: false,
        }
    }

    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// Works until `deadline`, or until nothing is left that is as urgent as `least`. Errands move on in any case.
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
        let mut future = pin!(future);
        gpu.block_on(poll_fn(|context| {
            loop {
                if let Poll::Ready(result) = future.as_mut().poll(context) {
                    return Poll::Ready(result);
                }
                if self.turn(context, Priority::Speculative) != Turn::Moved {
                    return Poll::Pending;
                }
            }
        }))
    }

    /// Forgets every result but those of the sources, so that what is requested runs again.
    pub fn forget(&mut self) {
        self.shown_scores = Weak::new();
        for node in self.handle.0.nodes.borrow().all().filter(|node| !node.operation.is_source()) {
            node.forget();
        }
        self.handle.0.has_changed.set(true);
    }

    /// Gives whatever has failed for want of memory another try, since other programs may have given some back.
    pub fn forget_shortages(&mut self) {
        let was_short = |node: &Rc<Node>| node.error().is_some_and(|error| error.setback() == Some(Setback::Memory));
        for node in self.handle.0.nodes.borrow().all().filter(was_short) {
            node.forget();
            self.handle.0.has_changed.set(true);
        }
    }

    /// How far the operation in hand has got, if it is long enough to tell.
    pub fn progress(&self) -> Option<f32> {
        self.started.get(&self.agenda.next()?.0.id)?.monitor.fraction()
    }

    fn turn(&mut self, context: &mut Context<'_>, least: Priority) -> Turn {
        self.errands.append(&mut self.handle.0.new_errands.borrow_mut());
        self.errands.retain_mut(|errand| errand.poll_unpin(context).is_pending());
        if self.handle.0.has_changed.take() {
            self.plan();
        }
        let Some((node, priority)) = self.agenda.next().filter(|(_, priority)| *priority <= least) else {
            return Turn::Idle;
        };
        let mut running = self.started.remove(&node.id).unwrap_or_else(|| self.start(&node, priority));
        let Poll::Ready(result) = running.work.poll_unpin(context) else {
            self.started.insert(node.id, running);
            return Turn::Waiting;
        };
        drop(running);
        if result.as_ref().err().and_then(Error::setback).is_some_and(|setback| self.gets_past(setback)) {
            return Turn::Moved;
        }
        if let (Ok((Value::Scores(scores), _)), Priority::Shown) = (&result, priority) {
            self.shown_scores = Rc::downgrade(scores);
        }
        node.decoded.take();
        node.finish(result);
        self.agenda.advance();
        self.cache.admit(&node);
        self.cache.trim(&self.agenda);
        if self.agenda.next().is_none_or(|(_, next)| next != priority) {
            self.handle.gpu().end_round();
        }
        Turn::Moved
    }

    /// Prepares another attempt at the operation in hand, unless it would end the same way.
    fn gets_past(&mut self, setback: Setback) -> bool {
        if setback == Setback::Path {
            return true;
        }
        if !self.handle.gpu().narrow_bands() {
            return false;
        }
        // The images so far are held in the larger bands.
        self.started.clear();
        self.shown_scores = Weak::new();
        let nodes: Vec<_> = self.handle.0.nodes.borrow().all().collect();
        for node in nodes.iter().filter(|node| matches!(node.result(), Some(Ok(value)) if value.bytes() > 0)) {
            node.evict();
        }
        self.handle.0.has_changed.set(true);
        true
    }

    /// Work that no request needs any more is dropped.
    fn plan(&mut self) {
        let mut wishes = self.handle.0.wishes.borrow_mut();
        wishes.retain(|wish| wish.strong_count() > 0);
        self.agenda = Agenda::new(wishes.iter().filter_map(Weak::upgrade).collect());
        self.started.retain(|&node, _| self.agenda.includes(node));
        self.cache.trim(&self.agenda);
    }

    fn start(&self, node: &Rc<Node>, priority: Priority) -> Running {
        let input = |input: &Rc<Node>| input.result().expect("the agenda runs inputs first, and keeps their values");
        let replaces = priority == Priority::Shown && matches!(node.operation, Operation::Score(..));
        let earlier = self.shown_scores.upgrade().filter(|_| replaces).map(|scores| Ok(Value::Scores(scores)));
        let inputs: Result<Vec<_>> = node.inputs.iter().map(input).chain(earlier).collect();
        // One bad picture must not fail all that would have followed its standard.
        let can_go_on = |error: &Error| {
            node.operation == Operation::Standard && !matches!(error.kind(), ErrorKind::Gpu | ErrorKind::Cancelled)
        };
        let inputs = inputs.or_else(|error| if can_go_on(&error) { Ok(Vec::new()) } else { Err(error) });
        let operation = node.decoded.take().map_or_else(|| node.operation.clone(), Operation::Decoded);
        let measures_range = self.measures_ranges;
        let mut job = Job::new(self.handle.gpu()).timing_each_pass(self.times_each_pass);
        let monitor = job.monitor();
        Running { work: async move { operation.run(&mut job, &inputs?, measures_range).await }.boxed_local(), monitor }
    }
}

/// An errand that has yet to be taken up holds a handle, which holds it.
impl Drop for Engine {
    fn drop(&mut self) {
        self.handle.0.new_errands.take();
    }
}
