//! Sets of the kinds of value that a run-time test can tell apart. They form a lattice: [`Kinds::NONE`] is its bottom,
//! [`Kinds::ANY`] its top, `|` the join and `&` the meet.

use std::ops::{BitAnd, BitOr, Not};

use crate::anf::{Atom, Op, Rep, Shape, Tables, Test};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kinds(u16);

impl Kinds {
    pub const NONE: Kinds = Kinds(0);
    pub const INTEGER: Kinds = Kinds(1 << 0);
    pub const TRUE: Kinds = Kinds(1 << 1);
    pub const FALSE: Kinds = Kinds(1 << 2);
    pub const CHANNEL: Kinds = Kinds(1 << 3);
    pub const NULL: Kinds = Kinds(1 << 4);
    pub const PAIR: Kinds = Kinds(1 << 5);
    /// Of three or more elements.
    pub const LONG_TUPLE: Kinds = Kinds(1 << 6);
    pub const RECORD: Kinds = Kinds(1 << 7);
    pub const CLOSURE: Kinds = Kinds(1 << 8);
    /// An array or a string.
    pub const SEQUENCE: Kinds = Kinds(1 << 9);
    pub const ANY: Kinds = Kinds((1 << 10) - 1);

    pub const BOOLEAN: Kinds = Kinds(Self::TRUE.0 | Self::FALSE.0);
    pub const TUPLE: Kinds = Kinds(Self::PAIR.0 | Self::LONG_TUPLE.0);
    pub const POINTER: Kinds = Kinds(Self::TUPLE.0 | Self::RECORD.0 | Self::CLOSURE.0 | Self::SEQUENCE.0);

    pub fn is_within(self, other: Kinds) -> bool {
        self & other == self
    }

    pub fn overlaps(self, other: Kinds) -> bool {
        self & other != Kinds::NONE
    }

    /// The outcome of a test that `passing` kinds pass, if it is the same for all of these.
    pub fn decides(self, passing: Kinds) -> Option<bool> {
        if self.is_within(passing) {
            Some(true)
        } else if !self.overlaps(passing) {
            Some(false)
        } else {
            None
        }
    }

    pub fn of_shape(shape: &Shape) -> Kinds {
        match shape {
            Shape::Tuple(2) => Kinds::PAIR,
            Shape::Tuple(_) => Kinds::LONG_TUPLE,
            Shape::Record { .. } => Kinds::RECORD,
            Shape::Closure(_) => Kinds::CLOSURE,
        }
    }

    /// What `atom` may be, going by its form alone.
    pub fn of_atom(atom: Atom) -> Kinds {
        match atom {
            Atom::Int(_) => Kinds::INTEGER,
            Atom::Boolean(true) => Kinds::TRUE,
            Atom::Boolean(false) => Kinds::FALSE,
            Atom::Null => Kinds::NULL,
            Atom::Static(_) => Kinds::CLOSURE,
            Atom::Text(_) => Kinds::SEQUENCE,
            _ => Kinds::ANY,
        }
    }

    /// What `op` may give, whatever its operands are.
    pub fn of_result(op: Op, tables: &Tables) -> Kinds {
        match op {
            Op::Binary(_) => Kinds::INTEGER,
            Op::FromBool(Rep::Value) => Kinds::BOOLEAN,
            Op::New(shape) => Kinds::of_shape(&tables.shapes[shape]),
            Op::Partial => Kinds::CLOSURE,
            Op::NewArray(_) | Op::Concat | Op::Arguments => Kinds::SEQUENCE,
            Op::Input => Kinds::INTEGER | Kinds::FALSE,
            Op::Read => Kinds::INTEGER | Kinds::BOOLEAN,
            Op::Pipe => Kinds::CHANNEL | Kinds::FALSE,
            Op::Connect => Kinds::CHANNEL,
            _ => Kinds::ANY,
        }
    }

    /// The kinds that pass `test`, if it is decided by kind alone.
    pub fn passing(test: Test) -> Option<Kinds> {
        Some(match test {
            Test::Integer => Kinds::INTEGER,
            Test::Boolean => Kinds::BOOLEAN,
            Test::Tuple => Kinds::TUPLE,
            Test::Closure => Kinds::CLOSURE,
            Test::Channel => Kinds::CHANNEL,
            Test::Sendable => Kinds::INTEGER | Kinds::BOOLEAN,
            Test::NonNull => !Kinds::NULL,
            Test::Pointer => Kinds::POINTER,
            _ => return None,
        })
    }
}

impl BitOr for Kinds {
    type Output = Kinds;

    fn bitor(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }
}

impl BitAnd for Kinds {
    type Output = Kinds;

    fn bitand(self, other: Kinds) -> Kinds {
        Kinds(self.0 & other.0)
    }
}

impl Not for Kinds {
    type Output = Kinds;

    fn not(self) -> Kinds {
        Kinds(!self.0 & Kinds::ANY.0)
    }
}
