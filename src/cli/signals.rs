//! Keeps Ctrl-C, and the signals like it, from leaving temporary files behind.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::TERM_SIGNALS;
use signal_hook::{flag, low_level};

/// A signal that comes during `work` ends the process after it. A second one does so at once.
pub fn deferring_signals<T>(work: impl FnOnce() -> T) -> T {
    let (is_fatal, pending) = (Arc::<AtomicBool>::default(), Arc::<AtomicUsize>::default());
    for &signal in TERM_SIGNALS {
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
