//! Waiting for the GPU. Ops are `async` so that they can wait for it, or for a decoder, without blocking a frame.
//! Dropping a future cancels it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use matchlight_core::Result;

use super::Gpu;

/// A sleep overruns by some 60 µs, so on a real GPU a submission as short as a whole 4K match is waited for awake.
const SPIN: Duration = Duration::from_millis(1);
const LONGEST_NAP: Duration = Duration::from_micros(500);
/// How soon a blocking call notices that it was cancelled.
const SLICE: Duration = Duration::from_millis(20);

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

thread_local! {
    static WAKER: Waker = Arc::new(Unpark(thread::current())).into();
}

/// How long to sleep before asking again after a submission of this age. The answer then comes a small share late.
///
/// A driver's own wait wakes later than this, and wgpu's may panic when it times out beside another thread's poll.
fn nap(age: Duration, is_software: bool) -> Duration {
    if age < SPIN && !is_software {
        Duration::ZERO
    } else {
        (age / 16).min(LONGEST_NAP)
    }
}

impl Gpu {
    /// The future's result, if it comes before `deadline`. It is polled at least once.
    pub fn wait_until<T>(
        &self,
        deadline: Instant,
        mut future: Pin<&mut (impl Future<Output = T> + ?Sized)>,
    ) -> Option<T> {
        loop {
            if self.busy_for().is_some() {
                // wgpu panics if the device is lost meanwhile. The loss is reported through the readbacks.
                let _ = catch_unwind(AssertUnwindSafe(|| self.device().poll(wgpu::PollType::Poll)));
            }
            if let Poll::Ready(value) = WAKER.with(|waker| future.as_mut().poll(&mut Context::from_waker(waker))) {
                return Some(value);
            }
            let left = deadline.checked_duration_since(Instant::now())?;
            match self.busy_for() {
                Some(age) => thread::sleep(nap(age, self.capabilities().is_software()).min(left)),
                None => thread::park_timeout(left),
            }
        }
    }

    /// Fails early if the work is cancelled.
    pub fn block_on<T>(&self, future: impl Future<Output = Result<T>>) -> Result<T> {
        let mut future = pin!(future);
        loop {
            self.check_cancelled()?;
            if let Some(result) = self.wait_until(Instant::now() + SLICE, future.as_mut()) {
                return result;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_wait_is_spent_asleep_and_ends_hardly_late() {
        let (asking, submission) = (Duration::from_micros(1), Duration::from_millis(30));
        for is_software in [false, true] {
            let (mut age, mut awake) = (Duration::ZERO, Duration::ZERO);
            while age < submission {
                assert!(nap(age, is_software) <= age / 10);
                age += nap(age, is_software) + asking;
                awake += asking;
            }
            assert!(awake < SPIN + submission / 150, "{awake:?}");
        }
    }
}
