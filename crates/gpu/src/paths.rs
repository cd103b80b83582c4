//! What a device has shown of the paths that ops choose among: which have passed their check, and which are wrong.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use matchlight_core::error::Retry;
use matchlight_core::{Error, Result};
use parking_lot::Mutex;

use super::Job;

const REPORT: &str = "Update the driver, or report this with the output of `matchlight selftest`.";

#[derive(Default)]
pub struct Paths {
    faults: Mutex<HashMap<&'static str, &'static str>>,
    checked: Mutex<HashSet<u64>>,
}

fn key(of: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(of)
}

impl Paths {
    pub const DID_NOT_COMPILE: &str = "did not compile";
    pub const WAS_WRONG: &str = "gave a wrong result";

    pub fn is_enabled(&self, path: &str) -> bool {
        !self.faults.lock().contains_key(path)
    }

    pub fn disable(&self, path: &'static str, fault: &'static str) {
        self.faults.lock().entry(path).or_insert(fault);
    }

    fn fault(&self, path: &str) -> Option<String> {
        self.faults
            .lock()
            .get(path)
            .map(|fault| format!("the {path} path {fault} on this adapter"))
    }

    /// The error for when none of the paths that could do the work is enabled.
    pub fn refusal(&self, paths: &[&str]) -> Error {
        let faults: Vec<_> = paths.iter().filter_map(|path| self.fault(path)).collect();
        Error::gpu(format!("{}. {REPORT}", faults.join(", and ")))
    }

    pub fn notes(&self, paths: impl IntoIterator<Item = &'static str>) -> Vec<String> {
        let note = |fault| format!("{fault}, so the next best takes its place. {REPORT}");
        paths
            .into_iter()
            .filter_map(|path| self.fault(path))
            .map(note)
            .collect()
    }

    /// How many paths have been disabled. It only grows.
    pub fn disabled_count(&self) -> usize {
        self.faults.lock().len()
    }
}

/// The first run of a path on some kind of input. If it fails, the engine starts the operation again without the path.
pub struct FirstUseCheck {
    path: &'static str,
    key: u64,
}

impl FirstUseCheck {
    /// Whether the path has passed its check on this `kind` of input.
    pub fn has_passed(job: &Job, path: &'static str, kind: impl Hash) -> bool {
        job.gpu().paths().checked.lock().contains(&key((path, kind)))
    }

    /// Starts to check a path whose passes have just been recorded, or gives `None` if it has passed on this `kind`
    /// before.
    pub async fn begin(job: &Job, path: &'static str, kind: impl Hash) -> Result<Option<Self>> {
        let first_use_check = Self {
            path,
            key: key((path, kind)),
        };
        if !job.gpu().runs_passes() {
            return Ok(None);
        }
        if let Err(cause) = job.compiled().await {
            log::info!("{cause}");
            return Err(first_use_check.fail(job, Paths::DID_NOT_COMPILE, cause));
        }
        Ok((!job.gpu().paths().checked.lock().contains(&first_use_check.key)).then_some(first_use_check))
    }

    /// `mismatch` says where the result differs from the host's, if it does.
    pub fn end(self, job: &Job, mismatch: Option<String>) -> Result<()> {
        if let Some(mismatch) = mismatch {
            return Err(self.fail(job, Paths::WAS_WRONG, Error::gpu(mismatch)));
        }
        job.gpu().paths().checked.lock().insert(self.key);
        Ok(())
    }

    fn fail(&self, job: &Job, fault: &'static str, error: Error) -> Error {
        job.gpu().paths().disable(self.path, fault);
        error.with_retry(Retry::Path)
    }
}
