//! The readings that differ from one computer, or one run, to the next. Tests of the window's look replace them.

use std::time::Duration;

use matchlight_gpu::{Gpu, Timing};

pub trait Readings {
    fn adapter(&self) -> &str;

    fn memory(&self) -> u64;

    fn timing(&self, measured: Timing) -> Timing {
        measured
    }

    fn history(&self, measured: Vec<Duration>) -> Vec<Duration> {
        measured
    }

    /// What the self-test says of a path.
    fn finding<'a>(&self, measured: &'a str) -> &'a str {
        measured
    }

    fn do_toasts_leave(&self) -> bool {
        true
    }
}

pub type Machine = Box<dyn Readings>;

impl Readings for Gpu {
    fn adapter(&self) -> &str {
        self.name()
    }

    fn memory(&self) -> u64 {
        Self::memory(self)
    }
}
