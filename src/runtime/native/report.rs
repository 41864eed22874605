//! Ends a process: writes out what it printed and, if it failed, says what went wrong and where.

use core::fmt;

use super::Runtime;
use super::output::{Sink, to_stderr};
use super::stack::Position;
use super::stop::{Evidence, Stop};
use super::sys;
use super::value::Value;
use crate::runtime::abi::{Program, Site};
use crate::runtime::fault::{Excerpt, Fault, Found, INTERNAL_ERROR, Message};
use crate::runtime::trace::Trace;

/// The status for a malformed variable: `EX_USAGE`, well clear of the faults' own.
pub const BAD_SETTING: u8 = 64;
/// As a shell reports one.
const SEGMENTATION_FAULT: u8 = 128 + sys::Signal::BadAccess as u8;

impl Runtime {
    pub(super) fn end(&mut self, stop: Stop, position: Position) -> ! {
        self.workers.leave_if_worker();
        // The printing came first, and so does its failure.
        let stop = self.output.flush().err().unwrap_or(stop);
        let Stop::Failed(fault, evidence) = stop else { self.exit(0) };
        to_stderr(|out| {
            self.write_message(fault, evidence, out)?;
            self.write_trace(position, out)
        });
        self.exit(status(self.program, fault))
    }

    fn exit(&self, status: u8) -> ! {
        match self.libc {
            Some(libc) => (libc.exit)(status),
            None => sys::exit(status),
        }
    }

    /// Ends a process whose call of C, at `position`, has touched `address`. C is given no chance to clean up.
    pub(super) fn crash_in_c(&mut self, address: usize, position: Position) -> ! {
        to_stderr(|out| {
            writeln!(out, "error: segmentation fault in a C function, which touched {address:#x}")?;
            self.write_trace(position, out)
        });
        sys::exit(SEGMENTATION_FAULT)
    }

    /// Ends a process in which Hatch, and not the program, has gone wrong.
    pub(super) fn crash(&mut self, problem: fmt::Arguments, position: Position) -> ! {
        // A worker runs ahead of its parent's checks, so its crash may be one that the program never has.
        self.workers.leave_if_worker();
        let _ = self.output.flush();
        to_stderr(|out| {
            write_internal_error(problem, out)?;
            self.write_trace(position, out)
        });
        sys::exit(INTERNAL_ERROR)
    }

    fn write_message(&mut self, fault: Fault, evidence: Evidence, out: &mut impl Sink) -> Result<(), Stop> {
        let found = match evidence {
            Evidence::None if fault == Fault::StackOverflow => Found::Limit(self.stack.limit()),
            Evidence::None if fault == Fault::OutOfMemory => Found::Limit(self.heap.limit()),
            Evidence::None => Found::Nothing,
            Evidence::LongString => Found::LongString,
            Evidence::Unreadable => Found::Unreadable,
            Evidence::Index { index, length } => Found::Index { index, length },
            Evidence::Value(Value::NULL) if fault == Fault::NotANumber => Found::Value(Excerpt::of(b"null")),
            Evidence::Value(value) => Found::Value(self.excerpt(value)),
            Evidence::Field(value, name) => {
                Found::WithoutField(self.excerpt(value), self.program.field_name(name))
            }
            Evidence::Token => Found::Value(self.input.last_token()),
        };
        writeln!(out, "{}", Message { fault, is_child: self.process.is_child(), found })
    }

    fn excerpt(&mut self, value: Value) -> Excerpt {
        let mut excerpt = Excerpt::default();
        let _ = self.printer.print(value, &mut excerpt);
        excerpt
    }

    fn write_trace(&self, position: Position, out: &mut impl Sink) -> Result<(), Stop> {
        let program = self.program;
        let mut frames = self.stack.sites(position);
        let mut inlined_at = None;
        // A frame gives a line for its own site, and one for each call that was inlined to bring the code there.
        let lines = core::iter::from_fn(move || {
            let site = inlined_at.or_else(|| frames.find_map(|index| program.site(index)))?;
            inlined_at = program.site(site.inlined_at);
            Some(TraceLine { program, site })
        });
        write!(out, "{}", Trace(lines))
    }
}

#[derive(Clone, Copy)]
struct TraceLine<'a> {
    program: &'a Program,
    site: &'a Site,
}

/// Copies of one call, as inlining makes them, are the same line.
impl PartialEq for TraceLine<'_> {
    fn eq(&self, other: &Self) -> bool {
        let key = |site: &Site| (site.line, site.column, site.function.start);
        key(self.site) == key(other.site)
    }
}

impl fmt::Display for TraceLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Site { function, line, column, .. } = *self.site;
        write!(
            f,
            "{} ({}:{line}:{column})",
            self.program.name(function),
            self.program.name(self.program.file)
        )
    }
}

pub fn status(program: &Program, fault: Fault) -> u8 {
    if program.failure_status == 0 { fault.exit_status() } else { program.failure_status as u8 }
}

/// Ends a process that could not start.
pub fn refuse_to_start(problem: impl fmt::Display, status: u8) -> ! {
    to_stderr(|out| writeln!(out, "error: {problem}"));
    sys::exit(status)
}

/// Ends a process whose runtime is too broken to be asked for more.
pub fn internal_error(problem: fmt::Arguments) -> ! {
    to_stderr(|out| write_internal_error(problem, out));
    sys::exit(INTERNAL_ERROR)
}

fn write_internal_error(problem: fmt::Arguments, out: &mut impl Sink) -> Result<(), Stop> {
    writeln!(out, "internal error, a bug in Hatch and not in this program: {problem}")
}
