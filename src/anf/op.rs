//! The operations of ANF and of the IR. Each one's comment gives its operands, then its result.
//!
//! An operation trusts its operands: whatever the language wants checked is a [`Op::Check`] before it.

use std::cmp::Ordering;

use super::{ExternId, FieldId, FuncId, GlobalId, Rep, SelectorId, ShapeId};
use crate::runtime::fault::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `a, b` of one representation, which the result has too. Integers wrap.
    Binary(BinaryOp),
    /// `a, b` of one representation: `Bool`. Values are ordered as integers, and equal by identity.
    Compare(Comparison),
    /// `a: Bool`: `Bool`.
    Not,
    /// `condition: Bool, a, b`: `a` if the condition holds, else `b`. Only the optimiser makes these.
    Select,
    /// `a: Bool`: the tagged boolean for `Value`; 0 or 1 for a number. To go back, compare with true.
    FromBool(Rep),
    /// `a: F64`: `F64`. Only the optimiser makes these, and the next three.
    Unary(UnaryOp),
    /// Doubles: what this function of libm gives for them, which depends on nothing else.
    Libm(ExternId),
    Vector(VectorOp),
    /// `Bool`: whether this processor has vectors. No code may touch one unless it does.
    HasVectors,
    /// The test's operands: `Bool`.
    Is(Test),
    /// The test's operands. Ends the process with the test's fault unless it holds.
    Check(Test),

    /// The fields: a new object of this shape.
    New(ShapeId),
    /// `length: I32`, not negative: a new array of zeros, falses or nulls.
    NewArray(Rep),
    /// `array`: `I32`.
    Length,
    /// The place's operands: what it holds.
    Load(Place),
    /// The place's operands, then what to put there.
    Store(Place, Barrier),

    /// `closure`: how many more arguments it takes before it runs, as `I64`.
    Arity,
    /// `closure, argument`, where the closure takes more than one: the closure that takes the rest.
    /// Only the optimiser makes these.
    Partial,
    /// The most frames that the stack could hold, as `I64`. Only the optimiser makes these.
    StackFrames,
    /// The callee's operands: its results.
    Call(Callee),

    /// `value`. Prints it on a line of its own, as Bird does.
    Print,
    /// `item`. Writes it with no line ending: a number, a `Bool`, or a `Value` that is a string or null.
    Display,
    /// `byte: F64`. Writes one byte.
    PutByte,
    /// The next integer of standard input, or false.
    Input,
    /// The command line's arguments, as an array of strings.
    Arguments,
    /// Two or more strings or nulls: a new string. Front ends give it two.
    Concat,
    /// `string`, or null: `I32`. Fails if it spells none.
    ParseInt,

    /// `seconds`, an integer value.
    Sleep,
    /// `Bool`: true in the child.
    Fork,
    /// Both ends of a new pipe, as a `Value`; for a worker, false if the system refuses.
    Pipe,
    /// `from, to`, two pipes: the channel that reads from one and writes to the other. This process lets
    /// go of their other ends.
    Connect,
    /// `channel`: the next value. From a worker it may have any representation.
    Read,
    /// `channel, value`.
    Write,

    // Only `--auto-parallel` makes the rest.
    /// `family`, a constant `I32`: the depth of recursion from which that family does not fork, as `I32`.
    ForkDepth,
    /// `family, depth`, both `I32`: `Bool`. If it holds, the next `Pipe` and `Fork` start a worker.
    ClaimCore,
    /// `pipe`: waits for the worker that writes to it, and tells as a `Bool` whether that gave a value.
    AwaitWorker,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// Of integers, by one that is not zero; truncates toward zero.
    Div,
    Rem,
    /// Of `Bool`s, or bit by bit.
    And,
    Or,
    /// By a constant power of two that divides evenly. Only the optimiser makes these.
    ExactDiv,
    /// Of `I32`s. Only the optimiser makes these.
    Min,
    Max,
}

/// The functions of libm that a processor has an instruction for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Sqrt,
    Abs,
    Floor,
    Ceil,
    Trunc,
    /// To the nearest whole number, and to the even one of two that are as near.
    Rint,
}

/// An operation on all the lanes of vectors at once. A *mask* is a vector of truths, with -1 for true and 0 for false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorOp {
    /// `a: I32`: the vector with `a` in every lane.
    Splat,
    /// The vector of 0 to 7.
    Lanes,
    /// `a, b`. There is no `Rem` or `ExactDiv`, and the divisor of `Div` is a constant other than 0.
    Binary(BinaryOp),
    /// `a, b`: a mask.
    Compare(Comparison),
    /// `mask, a, b`: the lanes of `a` where the mask is true, and of `b` elsewhere.
    Select,
    /// `a`: the sum, the least or the greatest of its lanes, as `I32`.
    Reduce(BinaryOp),
    /// Says that the work on vectors is over for now. It changes nothing, but other code runs faster after it.
    Leave,
}

/// A NaN is both less than and equal to everything, so that each comparison has an exact opposite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// A question about one operand, or two where it says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Integer,
    Boolean,
    Tuple,
    Closure,
    Channel,
    /// An integer or a boolean.
    Sendable,
    /// A record with this field.
    HasField(FieldId),
    /// `tuple, index`, an integer value: the index is in range.
    HasElement(Layout),
    /// `array, index: I32`: the index is in range.
    HasItem,
    /// Of an integer, as a divisor must be.
    NonZero,
    NonNull,
    /// Of an `I32`, as an array's size must be.
    NonNegative,
    /// Of an `I64` that counts down from [`Op::StackFrames`]: it is not yet 0. Only the optimiser checks this.
    HasRoom,
    /// A pair or an object: the optimiser's cheaper form of `Tuple`, where no other object can come.
    Pointer,
    /// Of a record or a closure: it has this shape. The optimiser asks this, and never checks it.
    Shape(ShapeId),
}

/// What is known of how a tuple is laid out. Front ends say `Any`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    Any,
    Pair,
    Object,
}

/// Somewhere to load from or store to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// `tuple, index`, an integer value.
    Element(Layout),
    /// `record`. The number is the field's position, where every record that comes here agrees on it.
    Field(FieldId, Option<u32>),
    /// `closure`. Never stored to.
    Capture(u32),
    /// `array, index: I32`, of items with this representation. A vector is the `I32` items from that index on.
    Item(Rep),
    /// No operands.
    Global(GlobalId),
}

/// Whether a store may make an old object point to a young one. Front ends say `Needed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Barrier {
    Needed,
    Skipped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// One operand for each parameter.
    Function(FuncId),
    /// `closure, argument...`: curried application. Too few arguments make a partial application; with
    /// too many, what the function returns is checked to be a closure, and applied to the rest.
    Apply,
    /// `closure, argument...`, exactly as many as it takes.
    Closure,
    /// `receiver, argument...`: the function that the receiver's shape has for this selector.
    Method(SelectorId),
    /// A C function over doubles.
    Extern(ExternId),
}

impl BinaryOp {
    pub fn commutes(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | And | Or | Min | Max)
    }
}

impl Comparison {
    pub fn negated(self) -> Comparison {
        match self {
            Comparison::Eq => Comparison::Ne,
            Comparison::Ne => Comparison::Eq,
            Comparison::Lt => Comparison::Ge,
            Comparison::Le => Comparison::Gt,
            Comparison::Gt => Comparison::Le,
            Comparison::Ge => Comparison::Lt,
        }
    }

    /// The same question with its operands exchanged. Not for doubles, because of NaN.
    pub fn swapped(self) -> Comparison {
        match self {
            Comparison::Eq | Comparison::Ne => self,
            Comparison::Lt => Comparison::Gt,
            Comparison::Le => Comparison::Ge,
            Comparison::Gt => Comparison::Lt,
            Comparison::Ge => Comparison::Le,
        }
    }

    /// The answer for operands in this order; `None` stands for a NaN.
    #[inline]
    pub fn holds(self, order: Option<Ordering>) -> bool {
        let (less, equal) = order.map_or((true, true), |order| (order.is_lt(), order.is_eq()));
        match self {
            Comparison::Eq => equal,
            Comparison::Lt => less,
            Comparison::Le => less || equal,
            Comparison::Ne => !equal,
            Comparison::Ge => !less,
            Comparison::Gt => !less && !equal,
        }
    }
}

impl Test {
    /// What a failed check of this test reports.
    pub fn fault(self) -> Fault {
        match self {
            Test::Integer => Fault::ExpectedInteger,
            Test::Boolean => Fault::ExpectedBoolean,
            Test::Tuple | Test::Pointer => Fault::ExpectedTuple,
            Test::Closure | Test::Shape(_) => Fault::ExpectedClosure,
            Test::Channel => Fault::ExpectedChannel,
            Test::Sendable => Fault::Unsendable,
            Test::HasField(_) => Fault::MissingField,
            Test::HasElement(_) => Fault::IndexOutOfBounds,
            Test::HasItem => Fault::ArrayIndexOutOfBounds,
            Test::NonZero => Fault::DivisionByZero,
            Test::HasRoom => Fault::StackOverflow,
            Test::NonNull => Fault::NullReference,
            Test::NonNegative => Fault::NegativeArraySize,
        }
    }
}

impl Place {
    /// How many operands name the place.
    pub fn operand_count(self) -> usize {
        match self {
            Place::Global(_) => 0,
            Place::Field(..) | Place::Capture(_) => 1,
            Place::Element(_) | Place::Item(_) => 2,
        }
    }
}
