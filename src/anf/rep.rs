//! Representations: the machine types of ANF and of the IR.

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
    /// A vector of [`LANES`] `I32`s. Only the optimiser makes these, and they stay within one function.
    I32x8,
}

pub const LANES: i32 = 8;

impl Rep {
    /// Whether a field, a global or an array's item can have it. The collector could mistake any other for a pointer.
    pub fn is_storable(self) -> bool {
        matches!(self, Rep::Value | Rep::I32 | Rep::Bool)
    }
}
