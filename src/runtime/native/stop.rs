//! Why a process ends before its program does. These are facts; [`report`](super::report) words them.

use super::memory::OutOfMemory;
use super::value::Value;
use crate::runtime::fault::Fault;

#[derive(Clone, Copy)]
pub enum Stop {
    /// With status 0, and without a word.
    Quietly,
    Failed(Fault, Evidence),
}

/// What was found in place of what was expected.
#[derive(Clone, Copy)]
pub enum Evidence {
    None,
    Value(Value),
    /// A record, or not even that, and the index of the field's name.
    Field(Value, usize),
    Index {
        index: i64,
        length: usize,
    },
    /// The token that standard input gave last.
    Token,
    LongString,
    /// Standard input cannot be read.
    Unreadable,
}

impl Stop {
    /// Makes sense of the arguments of [`Service::Fail`](crate::runtime::abi::Service::Fail).
    pub fn raised(fault: Fault, value: Value, detail: Value) -> Stop {
        let low_half = |word: Value| i64::from(word.0 as i32);
        let index = |index| Evidence::Index { index, length: value.header().length() };
        let evidence = match fault {
            Fault::ExpectedInteger
            | Fault::ExpectedBoolean
            | Fault::ExpectedTuple
            | Fault::ExpectedClosure
            | Fault::ExpectedChannel
            | Fault::Unsendable
            | Fault::NotANumber => Evidence::Value(value),
            Fault::MissingField => Evidence::Field(value, low_half(detail) as usize),
            Fault::IndexOutOfBounds => index(detail.as_integer()),
            Fault::ArrayIndexOutOfBounds => index(low_half(detail)),
            Fault::NegativeArraySize => Evidence::Value(Value::integer(low_half(value))),
            Fault::DivisionByZero
            | Fault::OutOfMemory
            | Fault::PeerGone
            | Fault::StackOverflow
            | Fault::SystemRefused
            | Fault::BadInput
            | Fault::OutputFailed
            | Fault::NullReference => Evidence::None,
        };
        Stop::Failed(fault, evidence)
    }
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Stop {
        Stop::Failed(fault, Evidence::None)
    }
}

impl From<OutOfMemory> for Stop {
    fn from(_: OutOfMemory) -> Stop {
        Fault::OutOfMemory.into()
    }
}
