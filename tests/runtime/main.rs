//! The runtime as a user meets it: Bird programs, compiled by `hatch` and run under limits.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod errors;
#[path = "../folder/mod.rs"]
mod folder;
mod foreign;
mod harness;
mod interpreted;
mod memory;
mod processes;
mod services;
mod signals;
mod streams;
