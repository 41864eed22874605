//! The ways in which a running program can fail and the words for them, for compiled code and the
//! interpreters alike.

use core::fmt;

use super::limits::{HEAP_VARIABLE, STACK_VARIABLE, Size};
use super::text::{Lossy, Text};

/// The exit status for a bug in Hatch: `EX_SOFTWARE`.
pub const INTERNAL_ERROR: u8 = 70;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Fault {
    ExpectedInteger = 1,
    ExpectedBoolean = 2,
    ExpectedTuple = 3,
    IndexOutOfBounds = 4,
    ExpectedClosure = 5,
    DivisionByZero = 6,
    OutOfMemory = 7,
    ExpectedChannel = 8,
    Unsendable = 9,
    PeerGone = 10,
    StackOverflow = 11,
    MissingField = 12,
    SystemRefused = 13,
    BadInput = 14,
    OutputFailed = 15,
    // The rest arise only in programs that have one exit status for every failure.
    NullReference = 16,
    ArrayIndexOutOfBounds = 17,
    NegativeArraySize = 18,
    NotANumber = 19,
}

impl Fault {
    pub const fn exit_status(self) -> u8 {
        self as u8
    }

    /// The first words of its [`Message`].
    pub const fn headline(self) -> &'static str {
        match self {
            Fault::ExpectedInteger => "expected an integer",
            Fault::ExpectedBoolean => "expected a boolean",
            Fault::ExpectedTuple => "expected a tuple",
            Fault::IndexOutOfBounds => "tuple index out of bounds",
            Fault::ExpectedClosure => "expected a closure",
            Fault::DivisionByZero => "division by zero",
            Fault::OutOfMemory => "out of memory",
            Fault::ExpectedChannel => "expected a channel",
            Fault::Unsendable => "expected an integer or a boolean to send",
            Fault::PeerGone => "the channel's other end is gone",
            Fault::StackOverflow => "stack overflow",
            Fault::MissingField => "expected a record with the field",
            Fault::SystemRefused => "the system refused a process or a pipe",
            Fault::BadInput => "expected an integer in range as input",
            Fault::OutputFailed => "the output could not be written",
            Fault::NullReference => "expected an object or an array, but found null",
            Fault::ArrayIndexOutOfBounds => "array index out of bounds",
            Fault::NegativeArraySize => "expected an array size of at least 0",
            Fault::NotANumber => "expected the digits of an int",
        }
    }
}

/// As much of an offending value as a report shows.
pub type Excerpt = Text<72>;

/// The first line of a report, without its ending. A [`Trace`](super::trace::Trace) follows.
pub struct Message<'a> {
    pub fault: Fault,
    pub is_child: bool,
    pub found: Found<'a>,
}

/// What there was in place of what was expected.
pub enum Found<'a> {
    Nothing,
    Value(Excerpt),
    /// A value that lacks the field of this name.
    WithoutField(Excerpt, &'a str),
    Index {
        index: i64,
        length: usize,
    },
    /// The limit of the stack or the heap, in bytes.
    Limit(usize),
    /// A string would be longer than an `int` can count, whatever the limit.
    LongString,
    /// Standard input cannot be read.
    Unreadable,
}

impl fmt::Display for Message<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let place = if self.is_child { " in a child process" } else { "" };
        write!(f, "error{place}: {}", self.fault.headline())?;
        if let Found::WithoutField(_, name) = self.found {
            write!(f, " {name}")?;
        }
        match &self.found {
            Found::Nothing => Ok(()),
            &Found::Limit(bytes) => {
                let is_stack = self.fault == Fault::StackOverflow;
                let variable = if is_stack { STACK_VARIABLE } else { HEAP_VARIABLE };
                write!(f, ": the limit is {}, and {variable} raises it", Size(bytes))
            }
            Found::LongString => write!(f, ": a string has at most {} bytes", i32::MAX),
            Found::Unreadable => write!(f, ", but the input could not be read"),
            Found::Index { index, length: 0 } => write!(f, ": it is empty, and has no item {index}"),
            Found::Index { index, length } => write!(f, ": expected 0 to {}, but found {index}", length - 1),
            Found::Value(value) | Found::WithoutField(value, _) => {
                write!(f, ", but found {}{}", Lossy(value), if value.is_cut() { "..." } else { "" })
            }
        }
    }
}
