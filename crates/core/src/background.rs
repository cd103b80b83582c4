//! Work off the calling thread: decoding, compiling and writing.
//!
//! These threads never submit to the GPU, because wgpu fails a window resize that meets another thread's submission.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::FutureExt;
use futures::executor::ThreadPool;
use futures::future::RemoteHandle;

use crate::{Error, Result};

/// Frames are decoded ahead on every core, and a shader or a save must not queue behind them.
static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(2, usize::from);
    ThreadPool::builder()
        .pool_size(cores + 8)
        .name_prefix("matchlight-")
        .create()
        .expect("the system can start threads")
});

static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// A result on its way. Dropping it before the work has started spares the work.
pub type Pending<T> = RemoteHandle<Result<T>>;

pub fn spawn<T: Send + 'static>(future: impl Future<Output = Result<T>> + Send + 'static) -> Pending<T> {
    let (work, result) = future.remote_handle();
    POOL.spawn_ok(work);
    result
}

pub fn in_background<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Pending<T> {
    spawn(async move {
        RUNNING.fetch_add(1, Ordering::Relaxed);
        let outcome = catch_unwind(AssertUnwindSafe(work));
        RUNNING.fetch_sub(1, Ordering::Release);
        outcome.unwrap_or_else(|_| Err(Error::gpu("a background task crashed. Please report this.")))
    })
}

/// Whether no work is under way. Work that has started goes on even when nobody waits for it any more.
pub fn is_idle() -> bool {
    RUNNING.load(Ordering::Acquire) == 0
}

/// Takes the result out of `slot`, if it has come.
pub fn take_ready<T: 'static>(slot: &mut Option<RemoteHandle<T>>) -> Option<T> {
    let result = slot.as_mut()?.now_or_never()?;
    *slot = None;
    Some(result)
}
