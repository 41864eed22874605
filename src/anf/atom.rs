//! The operands of ANF and of the IR: variables and constants, each with a representation.

use la_arena::{Arena, Idx};
use smol_str::SmolStr;

use super::{Rep, ShapeId, TextId};
use crate::runtime::layout;

pub type Var = Idx<Variable>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Its spelling in the source; empty for a temporary. The printers tell equal names apart.
    pub name: SmolStr,
    pub rep: Rep,
}

/// An operand: a variable or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Atom {
    Var(Var),
    /// A tagged integer, within 63 bits.
    Int(i64),
    /// A tagged boolean.
    Boolean(bool),
    Null,
    /// The one object of a shape that has no fields: a closure that captures nothing.
    Static(ShapeId),
    /// The one string object with this text.
    Text(TextId),
    I64(i64),
    I32(i32),
    /// A double's bits, so that constants can be compared and hashed.
    F64(u64),
    Bool(bool),
    /// The vector with this in every lane.
    I32x8(i32),
}

impl Atom {
    pub fn double(number: f64) -> Atom {
        Atom::F64(number.to_bits())
    }

    /// The integer of this representation, wrapped to fit.
    pub fn integer(rep: Rep, number: i64) -> Atom {
        match rep {
            Rep::Value => Atom::Int(layout::wrap(number)),
            Rep::I64 => Atom::I64(number),
            Rep::I32 => Atom::I32(number as i32),
            Rep::F64 => Atom::double(number as f64),
            Rep::Bool => Atom::Bool(number & 1 == 1),
            Rep::I32x8 => Atom::I32x8(number as i32),
        }
    }

    /// What a local, global, field or item holds before it is set.
    pub fn zero(rep: Rep) -> Atom {
        if rep == Rep::Value { Atom::Null } else { Atom::integer(rep, 0) }
    }

    /// The number, if this is a constant integer of any representation, or a `Bool`.
    pub fn as_integer(self) -> Option<i64> {
        match self {
            Atom::Int(number) | Atom::I64(number) => Some(number),
            Atom::I32(number) => Some(number.into()),
            Atom::Bool(truth) => Some(truth.into()),
            _ => None,
        }
    }

    /// The number, if this is a constant integer that is 1, 2, 4, 8 or the like.
    pub fn as_power_of_two(self) -> Option<i64> {
        self.as_integer().filter(|&number| number > 0 && number.count_ones() == 1)
    }

    pub fn var(self) -> Option<Var> {
        match self {
            Atom::Var(var) => Some(var),
            _ => None,
        }
    }

    pub fn is_constant(self) -> bool {
        self.var().is_none()
    }

    pub fn rep(self, vars: &Arena<Variable>) -> Rep {
        match self {
            Atom::Var(var) => vars[var].rep,
            Atom::Int(_) | Atom::Boolean(_) | Atom::Null | Atom::Static(_) | Atom::Text(_) => Rep::Value,
            Atom::I64(_) => Rep::I64,
            Atom::I32(_) => Rep::I32,
            Atom::F64(_) => Rep::F64,
            Atom::Bool(_) => Rep::Bool,
            Atom::I32x8(_) => Rep::I32x8,
        }
    }
}

impl From<Var> for Atom {
    fn from(var: Var) -> Atom {
        Atom::Var(var)
    }
}
