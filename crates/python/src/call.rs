//! What surrounds every call: the GIL, Ctrl+C, the shared device, exceptions and the end of the process.

use std::cell::RefCell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use matchlight::wgpu::PollType;
use matchlight_core::{Error, ErrorKind, Result, background, weights};
use matchlight_engine::Engine;
use matchlight_engine::project::recipe::Recipe;
use matchlight_gpu::{Cancel, Gpu};
use parking_lot::Mutex;
use pyo3::exceptions::PySystemExit;
use pyo3::import_exception;
use pyo3::prelude::*;

import_exception!(matchlight._errors, FileError);
import_exception!(matchlight._errors, GpuError);
import_exception!(matchlight._errors, InputError);
import_exception!(matchlight._errors, LimitError);

/// Looking for signals takes the GIL, which a busy thread hands over only after some milliseconds.
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);
const LONGEST_FINISH: Duration = Duration::from_secs(10);

static DEVICE: Mutex<Option<Gpu>> = Mutex::new(None);
/// The process in which threads have been started, or 0. A forked copy of it has none of them.
static OWNER: AtomicU32 = AtomicU32::new(0);
static CALLS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
/// The thread that is ending the interpreter. No other may start or go on with a call.
static FINISHER: OnceLock<ThreadId> = OnceLock::new();

enum Signals {
    LookAt(Instant),
    /// A handler has raised this, as the usual one for Ctrl+C does.
    Raised(PyErr),
}

thread_local! {
    /// This is set while the thread is in a call.
    static SIGNALS: RefCell<Option<Signals>> = const { RefCell::new(None) };
}

fn is_left_behind() -> bool {
    FINISHER
        .get()
        .is_some_and(|finisher| *finisher != thread::current().id())
}

/// This runs the handlers of any signals that have come, if it is on the main thread.
fn look_for_signals(py: Python<'_>) -> PyResult<()> {
    py.check_signals()
}

fn should_stop() -> bool {
    // A handler may make a call of its own, so no borrow lasts while it runs.
    let signals = match SIGNALS.take() {
        None => return false,
        Some(Signals::LookAt(due)) if Instant::now() >= due => match Python::try_attach(look_for_signals) {
            Some(Err(raised)) => Signals::Raised(raised),
            _ => Signals::LookAt(Instant::now() + BETWEEN_LOOKS),
        },
        Some(unchanged) => unchanged,
    };
    let is_raised = matches!(signals, Signals::Raised(_));
    SIGNALS.set(Some(signals));
    is_raised || is_left_behind()
}

pub fn exception(error: &Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::File => FileError::new_err(message),
        ErrorKind::Limit => LimitError::new_err(message),
        ErrorKind::Gpu => GpuError::new_err(message),
        // This ends a thread without a word.
        ErrorKind::Cancelled => PySystemExit::new_err(()),
        _ => InputError::new_err(message),
    }
}

/// The notes of one call, each once.
#[derive(Default)]
pub struct Notes(Vec<String>);

impl Extend<String> for Notes {
    fn extend<T: IntoIterator<Item = String>>(&mut self, notes: T) {
        for note in notes {
            if !self.0.contains(&note) {
                self.0.push(note);
            }
        }
    }
}

impl IntoIterator for Notes {
    type Item = String;
    type IntoIter = std::vec::IntoIter<String>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

/// A result with its notes, which the package gives to `warnings`.
pub type Noted<T> = PyResult<(T, Vec<String>)>;

struct UnderWay;

impl Drop for UnderWay {
    fn drop(&mut self) {
        CALLS_UNDER_WAY.fetch_sub(1, Ordering::SeqCst);
    }
}

/// Does work that may use threads or the device, without the GIL.
pub fn call<T: Send>(py: Python<'_>, work: impl FnOnce(&mut Notes) -> Result<T> + Send) -> Noted<T> {
    let process = std::process::id();
    if OWNER
        .compare_exchange(0, process, Ordering::Relaxed, Ordering::Relaxed)
        .is_err_and(|owner| owner != process)
    {
        return Err(GpuError::new_err(
            "this process was forked after Matchlight had been used, and neither a GPU nor threads survive that. \
             Start workers with multiprocessing.get_context(\"spawn\").",
        ));
    }
    CALLS_UNDER_WAY.fetch_add(1, Ordering::SeqCst);
    let _under_way = UnderWay;
    if is_left_behind() {
        return Err(exception(&Error::cancelled()));
    }
    let mut notes = Notes::default();
    SIGNALS.set(Some(Signals::LookAt(Instant::now() + BETWEEN_LOOKS)));
    let outcome = py.detach(|| work(&mut notes));
    match SIGNALS.take() {
        Some(Signals::Raised(raised)) => Err(raised),
        _ => Ok((outcome.map_err(|error| exception(&error))?, notes.0)),
    }
}

/// Fails once the call is to stop, for loops that do not wait for the device.
pub fn check_stopped() -> Result<()> {
    if should_stop() { Err(Error::cancelled()) } else { Ok(()) }
}

/// The process's device. It is opened on first use, and again if it has been lost.
pub fn gpu() -> Result<Gpu> {
    let mut device = DEVICE.lock();
    let gpu = match device.take().filter(|gpu| gpu.check_alive().is_ok()) {
        Some(gpu) => gpu,
        None => matchlight::internal::open_gpu()?,
    };
    Ok(device.insert(gpu).cancelled_by(&Cancel::asking(should_stop)))
}

/// An engine that can run the recipe, for which the network may have to be fetched.
pub fn engine_for(recipe: &Recipe) -> Result<Engine> {
    if recipe.needs_network() && weights::is_due() {
        // This note is of use only before the wait.
        let note = format!(
            "fetching the network {} ({} MB) once.",
            weights::NAME,
            weights::MEGABYTES
        );
        Python::try_attach(|py| {
            let said = py
                .import("matchlight._errors")
                .and_then(|errors| errors.call_method1("warn", ([note],)));
            if let Err(raised) = said {
                SIGNALS.set(Some(Signals::Raised(raised)));
            }
        });
        weights::fetch(|_| !should_stop())?;
    }
    Ok(Engine::new(&gpu()?))
}

#[pyfunction]
pub fn adapter(py: Python<'_>) -> Noted<String> {
    call(py, |_| Ok(gpu()?.capabilities().label()))
}

/// Stops the calls of other threads, and waits until none is in the driver, whose destructors would crash then.
#[pyfunction]
pub fn finish_calls(py: Python<'_>) {
    if OWNER.load(Ordering::Relaxed) != std::process::id() {
        return;
    }
    FINISHER.get_or_init(|| thread::current().id());
    py.detach(|| {
        let deadline = Instant::now() + LONGEST_FINISH;
        while (CALLS_UNDER_WAY.load(Ordering::SeqCst) > 0 || !background::is_idle()) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
        if let Some(gpu) = DEVICE.lock().as_ref().filter(|gpu| gpu.check_alive().is_ok()) {
            let _ = gpu.device().poll(PollType::Wait {
                submission_index: None,
                timeout: Some(LONGEST_FINISH),
            });
        }
    });
}
