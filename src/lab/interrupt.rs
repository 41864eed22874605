//! Ctrl-C. A program under test has a process group of its own, which the terminal does not signal, so the
//! lab must live long enough to end it, and to write its reports.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// As a shell reports it.
pub const EXIT_STATUS: u8 = 130;

static HAS_COME: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on, the first interrupt is only noted. A second ends the process.
pub fn catch() {
    for signal in [SIGINT, SIGTERM] {
        // If this fails, the signal keeps its usual effect.
        _ = flag::register_conditional_shutdown(signal, EXIT_STATUS.into(), HAS_COME.clone())
            .and_then(|_| flag::register(signal, HAS_COME.clone()));
    }
}

pub fn has_come() -> bool {
    HAS_COME.load(Ordering::Relaxed)
}
