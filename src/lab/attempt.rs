//! What a compiler under test is given, and what comes of that.

use super::run::{Ending, Given, Limits, Outcome};
use crate::anf::Source;
use crate::driver::Language;

/// A program, and what it is to be run with.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub source: &'a Source,
    pub language: Language,
    pub given: &'a Given,
    pub limits: &'a Limits,
}

/// Each text is what the compiler or its tools said.
#[derive(Debug)]
pub enum Attempt {
    Ran(Outcome),
    Rejected(String),
    NotLinked(String),
    Crashed(String),
    /// The compiler itself passed a limit.
    Stopped(Ending, String),
    /// The compiler, or its program, could not be started.
    NotStarted(String),
}
