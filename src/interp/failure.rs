//! Run-time errors, and their reports, whose first two lines are the same as a compiled program's.

use std::io::{self, Write};

use smol_str::SmolStr;

use super::heap::Value;
use super::print::{Memory, print};
use crate::anf::{Position, Source, Span};
use crate::runtime::fault::{Fault, SHOWN_BYTES};

const LONGEST_TRACE: usize = 24;

#[derive(Debug)]
pub struct Failure {
    pub fault: Fault,
    pub evidence: Evidence,
    pub at: Span,
}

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
    /// Every process is waiting for another.
    Deadlock,
}

impl Failure {
    pub fn new(fault: Fault, evidence: Evidence, at: Span) -> Box<Failure> {
        Box::new(Failure { fault, evidence, at })
    }

    pub fn write_headline(
        &self,
        is_child: bool,
        memory: &impl Memory,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        write!(out, "error{}: {}", if is_child { " in a child process" } else { "" }, self.fault.headline())?;
        if let Evidence::Field(_, name) = &self.evidence {
            write!(out, " {name}")?;
        }
        let mut excerpt = io::Cursor::new([0; SHOWN_BYTES]);
        let fitted = match &self.evidence {
            Evidence::None => return writeln!(out),
            Evidence::Deadlock => return writeln!(out, ", in effect: every process is waiting for another"),
            Evidence::Index { index, length: 0 } => {
                return writeln!(out, ": it is empty, and has no item {index}");
            }
            Evidence::Index { index, length } => {
                return writeln!(out, ": expected 0 to {}, but found {index}", length - 1);
            }
            Evidence::Value(value) | Evidence::Field(value, _) => print(*value, memory, &mut excerpt),
            Evidence::Token(token) => excerpt.write_all(token),
        };
        let shown = String::from_utf8_lossy(&excerpt.get_ref()[..excerpt.position() as usize]);
        writeln!(out, ", but found {shown}{}", if fitted.is_ok() { "" } else { "..." })
    }
}

/// `frames` are function names and places, innermost first.
pub fn write_trace<'a>(
    frames: impl Iterator<Item = (&'a str, Span)>,
    source: &Source,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut frames = frames.peekable();
    for _ in 0..LONGEST_TRACE {
        let Some(frame @ (function, span)) = frames.next() else { break };
        let (file, Position { line, column }) = source.origin(span.start);
        writeln!(out, "  at {function} ({file}:{line}:{column})")?;
        match std::iter::from_fn(|| frames.next_if_eq(&frame)).count() {
            0 => {}
            1 => writeln!(out, "  ... that frame repeats once more")?,
            repeats => writeln!(out, "  ... that frame repeats {repeats} more times")?,
        }
    }
    match frames.count() {
        0 => Ok(()),
        1 => writeln!(out, "  ... 1 more frame"),
        omitted => writeln!(out, "  ... {omitted} more frames"),
    }
}
