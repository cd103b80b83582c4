//! How work is asked of the engine.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::marker::PhantomData;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll, Waker};

use futures::FutureExt;
use futures::future::{LocalBoxFuture, RemoteHandle};
use matchlight_core::{Image, Result};
use matchlight_gpu::{Gpu, GpuImage, Job};

use crate::node::{Node, Nodes};
use crate::value::{self, Value};
use crate::{Input, Operation};

/// The most urgent comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    Shown,
    /// The user is waiting for it, as for an export.
    Asked,
    /// The result is a small picture that the user can see is missing.
    Thumbnail,
    Background,
    /// The result is only a guess at what the user will want.
    Speculative,
}

/// What a request asks for.
pub(crate) struct Goal {
    pub node: Rc<Node>,
    pub priority: Priority,
    /// Whether the value is needed. Otherwise it is enough to know how the node fared.
    pub keeps_value: bool,
}

/// The state that the engine shares with its handles.
pub(crate) struct Shared {
    pub gpu: Gpu,
    pub nodes: RefCell<Nodes>,
    /// The oldest goal comes first.
    pub goals: RefCell<Vec<Weak<Goal>>>,
    pub has_changed: Cell<bool>,
    pub new_tasks: RefCell<Vec<LocalBoxFuture<'static, ()>>>,
}

/// Lets anything on the engine's thread ask it for work.
#[derive(Clone)]
pub struct Handle(pub(crate) Rc<Shared>);

/// The node is worked on, and its value kept, until this is dropped.
pub struct Request<T = ()> {
    goal: Rc<Goal>,
    handle: Handle,
    value: PhantomData<fn() -> T>,
}

impl Handle {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        let (nodes, goals, has_changed, new_tasks) = Default::default();
        Self(Rc::new(Shared {
            gpu: gpu.clone(),
            nodes,
            goals,
            has_changed,
            new_tasks,
        }))
    }

    pub fn gpu(&self) -> &Gpu {
        &self.0.gpu
    }

    /// The node of an operation. If an equal one has a node already, this is that node, with its result.
    pub fn add<O: Operation>(&self, operation: O) -> Input<O::Output> {
        Input::of(self.0.nodes.borrow_mut().find_or_make(operation))
    }

    pub fn request<T>(&self, input: &Input<T>, priority: Priority) -> Request<T> {
        self.pursue(Goal {
            node: Rc::clone(&input.node),
            priority,
            keeps_value: true,
        })
    }

    /// Has a node run, and keeps its value for others to read.
    pub(crate) fn keep(&self, node: &Rc<Node>, priority: Priority) -> Request {
        self.pursue(Goal {
            node: Rc::clone(node),
            priority,
            keeps_value: true,
        })
    }

    /// Has a node run, and lets its value be evicted.
    pub(crate) fn request_outcome(&self, node: &Rc<Node>, priority: Priority) -> Request {
        self.pursue(Goal {
            node: Rc::clone(node),
            priority,
            keeps_value: false,
        })
    }

    fn pursue<T>(&self, goal: Goal) -> Request<T> {
        let goal = Rc::new(goal);
        self.0.goals.borrow_mut().push(Rc::downgrade(&goal));
        self.0.has_changed.set(true);
        Request {
            goal,
            handle: self.clone(),
            value: PhantomData,
        }
    }

    /// The value of a node that the user is waiting for.
    pub async fn get<T: Value>(&self, input: &Input<T>) -> Result<Rc<T>> {
        self.request(input, Priority::Asked).value().await
    }

    /// An image in host memory.
    pub async fn download(&self, image: &Input<GpuImage>) -> Result<Image> {
        self.get(image).await?.download(&mut Job::new(self.gpu())).await
    }

    /// Starts a task at once, and has the engine carry it on. Dropping the result cancels it.
    pub fn spawn<T: 'static>(&self, task: impl Future<Output = T> + 'static) -> RemoteHandle<T> {
        let (work, result) = task.remote_handle();
        let mut work = work.boxed_local();
        if work.poll_unpin(&mut Context::from_waker(Waker::noop())).is_pending() {
            self.0.new_tasks.borrow_mut().push(work);
        }
        result
    }
}

impl<T> Request<T> {
    pub fn is_met(&self) -> bool {
        self.goal.is_met()
    }

    /// Waits for the node. It needs no waking, because the engine polls every task after each operation.
    pub(crate) async fn result(&self) -> Result<Rc<dyn Value>> {
        poll_fn(|_| self.goal.node.result().map_or(Poll::Pending, Poll::Ready)).await
    }
}

impl<T: Value> Request<T> {
    pub async fn value(&self) -> Result<Rc<T>> {
        value::downcast(self.result().await?)
    }
}

impl Goal {
    pub fn is_met(&self) -> bool {
        if self.keeps_value {
            self.node.result().is_some()
        } else {
            self.node.outcome().is_some()
        }
    }
}

impl<T> Drop for Request<T> {
    fn drop(&mut self) {
        self.handle.0.has_changed.set(true);
    }
}
