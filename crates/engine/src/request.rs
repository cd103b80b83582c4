//! How work is asked of the engine.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll, Waker};

use futures::FutureExt;
use futures::future::{LocalBoxFuture, RemoteHandle};
use matchlight_core::{Image, Result};
use matchlight_gpu::{Gpu, Job};

use super::node::{Node, Nodes};
use super::operation::Operation;
use super::value::Value;

/// From the most urgent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    Shown,
    /// The user is waiting for it, as for an export.
    Asked,
    /// A small picture that the user can see is missing.
    Preview,
    Background,
    /// It is only a guess that the user will want it.
    Speculative,
}

pub(super) struct Wish {
    pub node: Rc<Node>,
    pub priority: Priority,
    /// Otherwise it is enough to know how the node fared.
    pub keeps_value: bool,
}

pub(super) struct Desk {
    pub gpu: Gpu,
    pub nodes: RefCell<Nodes>,
    /// Oldest first.
    pub wishes: RefCell<Vec<Weak<Wish>>>,
    pub has_changed: Cell<bool>,
    pub new_errands: RefCell<Vec<LocalBoxFuture<'static, ()>>>,
}

/// Lets anything on the engine's thread ask it for work.
#[derive(Clone)]
pub struct Handle(pub(super) Rc<Desk>);

/// The node is worked on, and its value kept, until this is dropped.
pub struct Request {
    wish: Rc<Wish>,
    handle: Handle,
}

impl Handle {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let (nodes, wishes, has_changed, new_errands) = Default::default();
        Self(Rc::new(Desk { gpu: gpu.clone(), nodes, wishes, has_changed, new_errands }))
    }

    pub fn gpu(&self) -> &Gpu {
        &self.0.gpu
    }

    pub(super) fn node(&self, operation: Operation, inputs: Vec<Rc<Node>>) -> Rc<Node> {
        self.0.nodes.borrow_mut().find_or_make(operation, inputs)
    }

    pub fn request(&self, node: &Rc<Node>, priority: Priority) -> Request {
        self.wish(Wish { node: Rc::clone(node), priority, keeps_value: true })
    }

    pub(super) fn request_outcome(&self, node: &Rc<Node>, priority: Priority) -> Request {
        self.wish(Wish { node: Rc::clone(node), priority, keeps_value: false })
    }

    fn wish(&self, wish: Wish) -> Request {
        let wish = Rc::new(wish);
        self.0.wishes.borrow_mut().push(Rc::downgrade(&wish));
        self.0.has_changed.set(true);
        Request { wish, handle: self.clone() }
    }

    /// Starts an errand at once, and has the engine carry it on. Dropping the result cancels it.
    pub fn spawn<T: 'static>(&self, errand: impl Future<Output = T> + 'static) -> RemoteHandle<T> {
        let (work, result) = errand.remote_handle();
        let mut work = work.boxed_local();
        if work.poll_unpin(&mut Context::from_waker(Waker::noop())).is_pending() {
            self.0.new_errands.borrow_mut().push(work);
        }
        result
    }

    pub async fn download(&self, value: &Value) -> Result<Image> {
        value.image()?.download(&mut Job::new(self.gpu())).await
    }
}

impl Request {
    pub fn is_met(&self) -> bool {
        self.wish.is_met()
    }

    /// It needs no waking, because the engine polls every errand after each operation.
    pub async fn value(&self) -> Result<Value> {
        poll_fn(|_| self.wish.node.result().map_or(Poll::Pending, Poll::Ready)).await
    }
}

impl Wish {
    pub fn is_met(&self) -> bool {
        if self.keeps_value { self.node.result().is_some() } else { self.node.outcome().is_some() }
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        self.handle.0.has_changed.set(true);
    }
}
