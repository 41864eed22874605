//! Hatch, an optimising compiler for the languages that compiler courses teach.
//!
//! `docs/architecture.md` is the map, and [`driver::Pipeline`] the place to start reading.
//! Without its default feature, `cli`, the library leaves out the command, the lab, and linking.

pub mod anf;
pub mod backend;
#[cfg(feature = "cli")]
pub mod cli;
pub mod driver;
pub mod front;
pub mod interp;
pub mod ir;
#[cfg(feature = "cli")]
pub mod lab;
pub mod runtime;

/// Runs `step`, one level of a recursion over user input, on a new stack segment if this one is nearly full.
pub(crate) fn with_room_to_recurse<R>(step: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(128 * 1024, 4 * 1024 * 1024, step)
}
