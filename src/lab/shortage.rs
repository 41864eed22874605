//! Counts the times when a test wanted more than its share of the machine, or the system refused it a process.
//! [`sharing`](super::sharing) trusts no result from such a time.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::runtime::fault::Fault;

/// What shells, C, Java and Hatch's runtime say when they are refused a process or a thread.
pub const REFUSALS: [&str; 4] = [
    "Resource temporarily unavailable",
    "Cannot fork",
    "unable to create native thread",
    Fault::SystemRefused.headline(),
];

static SHORTAGES: AtomicUsize = AtomicUsize::new(0);

/// To be called before the test at fault is ended, so that its neighbours see either it or this note.
pub fn note() {
    SHORTAGES.fetch_add(1, SeqCst);
}

pub fn note_if_refused(complaint: &str) {
    if REFUSALS.iter().any(|refusal| complaint.contains(refusal)) {
        note();
    }
}

pub fn count() -> usize {
    SHORTAGES.load(SeqCst)
}
