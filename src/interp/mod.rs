//! The interpreters. [`bird`] is the reference for what a Bird program means, and [`anf`] runs any
//! language once it is lowered. The other modules are the values, memory and processes that both run on.
//! They are handed their streams and their clock in a [`Host`], and work on any system.

pub mod anf;
pub mod bird;
mod failure;
mod heap;
mod host;
pub mod libm;
mod limits;
mod print;
mod process;

pub use host::{Clock, Host, SystemClock, VirtualClock};
pub use limits::{Limits, OUT_OF_CALLS, physical_memory, usable_memory};
