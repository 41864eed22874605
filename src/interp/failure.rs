//! Run-time errors, and their reports, which are worded by the same code as a compiled program's.

use std::fmt;
use std::io::{self, Write};

use smol_str::SmolStr;

use super::heap::Value;
use super::limits::Limits;
use super::print::{Memory, print};
use crate::anf::{Position, Source, Span};
use crate::runtime::fault::{Excerpt, Fault, Found, Message};
use crate::runtime::trace::Trace;

#[derive(Debug)]
pub struct Failure {
    pub fault: Fault,
    pub evidence: Evidence,
    pub at: Span,
}

/// What was found in place of what was expected.
#[derive(Clone, Debug)]
pub enum Evidence {
    None,
    Value(Value),
    Field(Value, SmolStr),
    Index {
        index: i64,
        length: usize,
    },
    /// A word of the input.
    Token(Vec<u8>),
    LongString,
    /// The input cannot be read.
    Unreadable,
    /// Every process is waiting for another.
    Deadlock,
}

impl Failure {
    pub fn new(fault: Fault, evidence: Evidence, at: Span) -> Box<Failure> {
        Box::new(Failure { fault, evidence, at })
    }

    pub fn write_message(
        &self,
        is_child: bool,
        limits: Limits,
        memory: &impl Memory,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let excerpt = |value| {
            let mut excerpt = Excerpt::default();
            // It fails only to say that the excerpt is full.
            let _ = print(value, memory, &mut excerpt);
            excerpt
        };
        let found = match &self.evidence {
            Evidence::None if self.fault == Fault::StackOverflow => Found::Limit(limits.stack),
            Evidence::None if self.fault == Fault::OutOfMemory => Found::Limit(limits.heap),
            Evidence::LongString => Found::LongString,
            Evidence::Unreadable => Found::Unreadable,
            Evidence::None => Found::Nothing,
            // A child gives up in silence, so this is the main process.
            Evidence::Deadlock => {
                return writeln!(out, "error: deadlock: every process is waiting for another");
            }
            &Evidence::Index { index, length } => Found::Index { index, length },
            Evidence::Value(value) => Found::Value(excerpt(*value)),
            Evidence::Field(value, name) => Found::WithoutField(excerpt(*value), name),
            Evidence::Token(token) => Found::Value(Excerpt::of(token)),
        };
        writeln!(out, "{}", Message { fault: self.fault, is_child, found })
    }
}

impl Write for Excerpt {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(if self.is_cut() { 0 } else { bytes.len() })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `frames` are function names and places, innermost first.
pub fn write_trace<'a>(
    frames: impl Iterator<Item = (&'a str, Span)> + Clone,
    source: &Source,
    out: &mut dyn Write,
) -> io::Result<()> {
    write!(out, "{}", Trace(frames.map(|(function, at)| TraceLine { function, at, source })))
}

/// Its line and column are looked up only if it is shown.
#[derive(Clone, Copy)]
struct TraceLine<'a> {
    function: &'a str,
    at: Span,
    source: &'a Source,
}

impl PartialEq for TraceLine<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.at.start, self.function) == (other.at.start, other.function)
    }
}

impl fmt::Display for TraceLine<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (file, Position { line, column }) = self.source.origin(self.at.start);
        write!(out, "{} ({file}:{line}:{column})", self.function)
    }
}
