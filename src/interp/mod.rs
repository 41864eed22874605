//! The interpreters. [`bird`] is the reference for what a Bird program means, and is written to be read. [`anf`] runs
//! any language once it is lowered, and is written to be fast. They are handed their streams and their clock in a
//! [`Host`], and work on any system.
//!
//! | module | what both use it for |
//! |---|---|
//! | `heap` | values, objects and the garbage collector |
//! | `process` | the scheduler, channels, input and output |
//! | `print`, `failure` | values and run-time errors as text |
//! | `limits` | how much memory a program may take |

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
pub use limits::{Limits, OUT_OF_CALLS, number_after, physical_memory, usable_memory};
