//! The ways of seeing inside: graphs, the explorer, debuggers, warnings, and the pages that teach them.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod debugger;
mod explorer;
#[path = "../folder/mod.rs"]
mod folder;
mod listings;
mod manual;
mod warnings;
