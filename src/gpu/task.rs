//! Ops are `async` so that they can wait for the GPU or a decoder without blocking a frame. This is all the
//! runtime that they need. Dropping a task cancels it.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Gpu;
use crate::{Error, Result};

/// Most work on a GPU ends within this time, and is waited for without sleeping.
const SPIN: Duration = Duration::from_millis(30);
const NAP: Duration = Duration::from_micros(250);

struct Slot<T> {
    value: Option<T>,
    waiting: Vec<Waker>,
}

/// A value that another thread or a GPU callback will supply.
pub struct Promise<T>(Arc<Mutex<Slot<T>>>);

impl<T> Promise<T> {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Slot { value: None, waiting: Vec::new() })))
    }

    /// The value, if it has come.
    pub fn peek(&self) -> Option<T>
    where
        T: Clone,
    {
        self.0.lock().value.clone()
    }

    pub fn fulfil(&self, value: T) {
        let mut slot = self.0.lock();
        slot.value = Some(value);
        slot.waiting.drain(..).for_each(Waker::wake);
    }
}

impl<T> Clone for Promise<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T: Clone> Future for Promise<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let mut slot = self.0.lock();
        if let Some(value) = &slot.value {
            return Poll::Ready(value.clone());
        }
        if !slot.waiting.iter().any(|waker| waker.will_wake(context.waker())) {
            slot.waiting.push(context.waker().clone());
        }
        Poll::Pending
    }
}

/// Runs `work` on a thread of its own. Such threads never submit: wgpu fails a window resize that meets a submission.
pub fn in_background<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Promise<Result<T>> {
    let promise = Promise::new();
    let result = promise.clone();
    thread::spawn(move || {
        // A promise that is never fulfilled would hang its task.
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        result.fulfil(outcome.unwrap_or_else(|_| Err(Error::gpu("a background task crashed. Please report this."))));
    });
    promise
}

/// Waits for all at once, so that their trips to the GPU overlap.
pub async fn join_all<F: Future>(futures: impl IntoIterator<Item = F>) -> Vec<F::Output> {
    let mut slots: Vec<_> = futures.into_iter().map(|future| (Box::pin(future), None)).collect();
    std::future::poll_fn(|context| {
        for (future, output) in slots.iter_mut().filter(|(_, output)| output.is_none()) {
            if let Poll::Ready(value) = future.as_mut().poll(context) {
                *output = Some(value);
            }
        }
        if slots.iter().all(|(_, output)| output.is_some()) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
    slots.into_iter().filter_map(|(_, output)| output).collect()
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

thread_local! {
    static WAKER: Waker = Arc::new(Unpark(thread::current())).into();
}

impl Gpu {
    fn drive<T>(&self, mut future: Pin<&mut (impl Future<Output = T> + ?Sized)>, deadline: Instant) -> Option<T> {
        let started = Instant::now();
        loop {
            if self.is_busy() {
                // wgpu panics if the device is lost meanwhile. The loss is reported through the readbacks.
                let _ =
                    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.device().poll(wgpu::PollType::Poll)));
            }
            if let Poll::Ready(value) = WAKER.with(|waker| future.as_mut().poll(&mut Context::from_waker(waker))) {
                return Some(value);
            }
            let left = deadline.checked_duration_since(Instant::now())?;
            // A driver's own wait wakes late, and wgpu's may panic when it times out beside another thread's poll.
            if !self.is_busy() {
                thread::park_timeout(left);
            } else if self.capabilities().is_software() || started.elapsed() > SPIN {
                thread::park_timeout(left.min(NAP));
            }
        }
    }

    pub(crate) fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        let mut future = std::pin::pin!(future);
        loop {
            if let Some(value) = self.drive(future.as_mut(), Instant::now() + Duration::from_millis(50)) {
                return value;
            }
        }
    }
}

/// Work in progress that is advanced a slice of time at a go.
pub struct Task<T> {
    gpu: Gpu,
    future: Pin<Box<dyn Future<Output = T>>>,
}

impl<T> Task<T> {
    pub fn new(gpu: &Gpu, future: impl Future<Output = T> + 'static) -> Self {
        Self { gpu: gpu.clone(), future: Box::pin(future) }
    }

    /// The result, if it comes before `deadline`. A task that has given its result must be dropped.
    pub fn advance(&mut self, deadline: Instant) -> Option<T> {
        self.gpu.drive(self.future.as_mut(), deadline)
    }
}
