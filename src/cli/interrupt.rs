//! Ctrl+C.

use std::sync::atomic::{AtomicBool, Ordering};

use matchlight_core::formats::atomic;

use super::Status;

static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static WAS_PRESSED: AtomicBool = AtomicBool::new(false);

/// The usual exit runs the driver's destructors, which crash while another thread is in the driver.
fn end_now(status: i32) -> ! {
    atomic::abandon_all();
    signal_hook::low_level::exit(status)
}

#[cfg(unix)]
fn end_on_signals() -> std::io::Result<()> {
    use std::io::IsTerminal;

    use signal_hook::consts::{SIGHUP, SIGTERM};
    // `nohup` takes both outputs off the terminal, and a handler would undo what it is for.
    let has_terminal = std::io::stdout().is_terminal() || std::io::stderr().is_terminal();
    let mut signals = signal_hook::iterator::Signals::new(has_terminal.then_some(SIGHUP).into_iter().chain([SIGTERM]))?;
    let wait = move || signals.forever().next().map(|signal| end_now(128 + signal));
    std::thread::Builder::new().spawn(wait).map(drop)
}

/// Makes Ctrl+C and the signals that end a program leave no half-written file.
pub fn install() {
    #[cfg(unix)]
    if let Err(error) = end_on_signals() {
        log::warn!("signals cannot be caught: {error}");
    }
    let outcome = ctrlc::set_handler(|| {
        if WAS_PRESSED.swap(true, Ordering::Relaxed) || !IS_DEFERRED.load(Ordering::Relaxed) {
            end_now(Status::Interrupted as i32);
        }
    });
    if let Err(error) = outcome {
        log::warn!("Ctrl+C cannot be caught: {error}");
    }
}

/// The first press will only be noted, so that a batch can end after a whole frame.
pub fn defer() {
    IS_DEFERRED.store(true, Ordering::Relaxed);
}

pub fn was_pressed() -> bool {
    WAS_PRESSED.load(Ordering::Relaxed)
}
