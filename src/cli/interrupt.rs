//! Ctrl+C.

use std::sync::atomic::{AtomicBool, Ordering};

use matchlight_core::formats::atomic;

use super::Status;

static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static WAS_PRESSED: AtomicBool = AtomicBool::new(false);

/// Makes Ctrl+C end the program without leaving a half-written file.
pub fn install() {
    let outcome = ctrlc::set_handler(|| {
        if WAS_PRESSED.swap(true, Ordering::Relaxed) || !IS_DEFERRED.load(Ordering::Relaxed) {
            atomic::abandon_and_exit(Status::Interrupted as i32);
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
