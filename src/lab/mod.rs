//! The lab bench: tools for testing compilers, this one included.
//!
//! A `compiler` makes an attempt at a program, and a `verdict` compares that with a `case`. `marking` does
//! so for a `suite` of annotated files or the `built_in` one, and `fuzz` for programs from `generate`,
//! whose failures `reduce` makes small.

mod annotation;
mod attempt;
pub mod built_in;
pub mod case;
pub mod comments;
pub mod compiler;
mod crash;
pub mod differential;
#[cfg(target_os = "linux")]
pub mod execute;
pub mod foreign;
pub mod fuzz;
pub mod generate;
pub mod marking;
mod ounit;
pub mod reduce;
pub mod report;
pub mod run;
pub mod sample;
pub mod sharing;
pub mod sheet;
mod shortage;
pub mod submit;
pub mod suite;
mod tree;
pub mod verdict;

/// Elsewhere there is no way to hold a program to its limits.
#[cfg(not(target_os = "linux"))]
pub mod execute {
    use std::{io, path::Path};

    use super::run::{Given, Limits, Outcome};

    pub fn execute_in(_: &Path, _: &Path, _: &Given, _: &Limits) -> io::Result<Outcome> {
        Err(io::Error::other("that needs Linux; `hatch test --interpret` works here"))
    }

    pub use execute_in as execute_on_terminal;

    pub fn largest_group() -> usize {
        0
    }
}
