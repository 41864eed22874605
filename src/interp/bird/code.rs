//! The instructions of the machine. Each is one rule of the language, and names where its operands are.
//!
//! A frame's registers are its parameters, then a `fun`'s closure, then a stack of the `let`s in scope and the
//! values that wait for the rest of their expression. A callee's frame starts at the top of that stack and leaves
//! its result there. So every register below the top holds a value, and none above it is needed.

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::front::bird::ast::{Binary, BindingId, ExprId, FunctionId, Unary};
use crate::interp::heap::Value;

/// An index into [`Code::instructions`].
pub type Address = usize;
/// Counted from the start of the running function's frame.
pub type Register = u32;
/// A field's name, by its number in [`Code::field_names`].
pub type FieldName = u32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Integer(i32),
}

/// Whether a call takes the place of its caller.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Inner,
    Tail,
}

/// A result goes to the first register named. One that is made of several values finds them from there on.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Instruction {
    Copy(Register, Operand),
    Constant(Register, Value),
    Def(Register, FunctionId),
    Kept(Register, BindingId),
    /// From the closure in the second register.
    Captured(Register, Register, u32),

    Unary(Register, Unary, Operand),
    /// Checks a left operand, before the right one is evaluated.
    CheckLeft(Binary, Operand),
    Binary(Register, Binary, [Operand; 2]),
    // The commonest operators save the machine a second look.
    Add(Register, [Operand; 2]),
    Subtract(Register, [Operand; 2]),
    Multiply(Register, [Operand; 2]),

    Jump(Address),
    /// Jumps if the condition is false.
    Unless(Operand, Address),
    UnlessLess([Operand; 2], Address),
    UnlessGreater([Operand; 2], Address),
    UnlessEqual([Operand; 2], Address),

    /// Of so many values.
    Tuple(Register, u32),
    Record(Register, u32),
    Fun(Register, FunctionId, u32),
    CheckTuple(Operand),
    Element(Register, [Operand; 2]),
    Field(Register, Operand, FieldName),
    /// These two give the position, for a `Store`.
    FindElement(Register, [Operand; 2]),
    FindField(Register, Operand, FieldName),
    /// Into the object, at the position that the register has, the value after that.
    Store(Register, Operand, Register),

    /// Of a `def`, with exactly its arguments.
    Call(Register, FunctionId, Position),
    /// Starts any other application. The callee goes after the register, which keeps track of where it is.
    Callee(Register, Operand),
    /// The second register is one more argument. If that is enough, the callee runs, and its result is the callee
    /// from now on. Otherwise the next instruction is skipped.
    Argument(Register, Register),
    CheckCallee(Register),
    LastArgument(Register, Register, Position),
    Return(Operand),

    Input(Register),
    CheckChannel(Operand),
    Send(Register, [Operand; 2]),
    /// Follows a `Callee`. The child goes on with its channel as an argument, and the parent at the address.
    Fork(Register, Address),
    /// In the REPL, gives a `let` that has no `in` its value.
    Keep(BindingId, Operand),
    Exit,
}

#[derive(Clone, Copy, Default)]
pub struct Routine {
    pub entry: Address,
    /// How many registers have a value at the entry, and how many it ever needs.
    pub given: u32,
    pub registers: u32,
}

/// It only ever grows, so what is running goes on undisturbed when the REPL adds an entry.
#[derive(Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    /// For each instruction: its function, unless that is the main expression, and its expression.
    pub sites: Vec<(Option<FunctionId>, ExprId)>,
    pub routines: ArenaMap<FunctionId, Routine>,
    /// Of any routine.
    pub most_registers: u32,
    pub field_names: FxHashMap<SmolStr, FieldName>,
    /// Where each field is in the records that an expression makes.
    pub field_positions: FxHashMap<(ExprId, FieldName), usize>,
}
