//! The operands of ANF and of the IR: variables and constants, each with a representation.

use la_arena::{Arena, Idx};
use smol_str::SmolStr;

use super::{ShapeId, TextId};

/// How a variable is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rep {
    /// A tagged word, which the collector traces. As a number it has 63 bits.
    Value,
    I64,
    I32,
    F64,
    /// The outcome of a test: 0 or 1.
    Bool,
}

pub type Var = Idx<Variable>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Its spelling in the source; empty for a temporary. The printers tell equal names apart.
    pub name: SmolStr,
    pub rep: Rep,
}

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
}

impl Atom {
    pub fn double(number: f64) -> Atom {
        Atom::F64(number.to_bits())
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
        }
    }
}

impl From<Var> for Atom {
    fn from(var: Var) -> Atom {
        Atom::Var(var)
    }
}
