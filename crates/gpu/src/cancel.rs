//! Stopping work from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A switch that stops the calls on a `Gpu::cancelled_by`. Clones are the same switch.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    is_thrown: Arc<AtomicBool>,
    is_due: Option<fn() -> bool>,
}

impl Cancel {
    /// A switch that has not been thrown.
    pub fn new() -> Self {
        Self::default()
    }

    /// A switch that throws itself once `is_due` says so. The threads that do the work ask it, many times a second.
    #[doc(hidden)]
    pub fn asking(is_due: fn() -> bool) -> Self {
        Self {
            is_due: Some(is_due),
            ..Self::default()
        }
    }

    /// Makes calls that are running, and all later ones, fail with
    /// [`ErrorKind::Cancelled`](matchlight_core::ErrorKind).
    pub fn cancel(&self) {
        self.is_thrown.store(true, Ordering::Relaxed);
    }

    /// Whether [`Self::cancel`] has been called.
    pub fn is_cancelled(&self) -> bool {
        if self.is_due.is_some_and(|is_due| is_due()) {
            self.cancel();
        }
        self.is_thrown.load(Ordering::Relaxed)
    }
}
