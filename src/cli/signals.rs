//! Keeps Ctrl-C, and the signals like it, from leaving temporary files behind.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::TERM_SIGNALS;
use signal_hook::{flag, low_level};

/// A signal that comes during `work` ends the process after it. A second one does so at once.
pub fn deferring_signals<T>(work: impl FnOnce() -> T) -> T {
    let (is_fatal, pending) = (Arc::<AtomicBool>::default(), Arc::<AtomicUsize>::default());
    for &signal in TERM_SIGNALS.iter().filter(|&&signal| !is_ignored(signal)) {
        // If this fails, the signal keeps its usual effect.
        _ = flag::register_conditional_default(signal, is_fatal.clone())
            .and_then(|_| flag::register_usize(signal, pending.clone(), signal as usize))
            .and_then(|_| flag::register(signal, is_fatal.clone()));
    }
    let result = work();
    is_fatal.store(true, Ordering::SeqCst);
    if let signal @ 1.. = pending.load(Ordering::SeqCst) {
        _ = low_level::emulate_default_handler(signal as i32);
    }
    result
}

/// As a shell leaves Ctrl-C for a job in the background. A handler would undo that, for the program that is run too.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills in the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
fn is_ignored(_: i32) -> bool {
    false
}
