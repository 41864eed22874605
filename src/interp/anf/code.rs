//! The instruction set of the ANF machine. It is a register machine: an instruction names the slots that it reads
//! and the one that it writes. `translate` makes this code.

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;

use crate::anf::{Atom, BlockId, Callee, ExternId, FuncId, Op, Rep, SelectorId, ShapeId, Span, Test};
use crate::interp::heap::Value;
use crate::interp::libm;

/// An index into [`Code::instructions`].
pub type Address = usize;

/// A place on the machine's stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    /// A variable or a local, counted from the start of the running function's frame.
    Frame(u32),
    /// A global or a constant, counted from the bottom.
    Bottom(u32),
}

impl Slot {
    /// Takes the results that nothing is bound to, and stands for the operands that are not there.
    pub const UNUSED: Slot = Slot::Bottom(0);
}

/// `repr(u8)` gives it a tag of its own, which is quicker to dispatch on than one that is packed among the fields.
#[repr(u8)]
pub enum Instruction {
    /// Gets or sets a local or a global.
    Copy {
        to: Slot,
        from: Slot,
    },
    /// Any operation that has no instruction of its own. `rep` is that of the first operand.
    Operate {
        to: Slot,
        op: Op,
        rep: Rep,
        args: [Slot; 3],
    },
    Check(Test, [Slot; 2]),
    New {
        to: Slot,
        shape: ShapeId,
        fields: Box<[Slot]>,
    },
    Call {
        to: Slot,
        callee: Callee,
        args: Box<[Slot]>,
    },
    If {
        condition: Slot,
        then: Address,
        otherwise: Address,
    },

    // The commonest operations, for which the machine need not look at an `op` and a `rep`.
    AddIntegers(Slot, [Slot; 2]),
    SubtractIntegers(Slot, [Slot; 2]),
    MultiplyIntegers(Slot, [Slot; 2]),
    AddDoubles(Slot, [Slot; 2]),
    SubtractDoubles(Slot, [Slot; 2]),
    MultiplyDoubles(Slot, [Slot; 2]),
    LessDoubles(Slot, [Slot; 2]),

    // The rest of the steps are superinstructions: each does the work of several steps for the price of one dispatch.
    // These check their operands as they use them. See [`Code::slow_paths`].
    AddValues(Slot, [Slot; 2]),
    SubtractValues(Slot, [Slot; 2]),
    MultiplyValues(Slot, [Slot; 2]),
    LoadElement(Slot, [Slot; 2]),
    LoadItem(Slot, [Slot; 2]),
    StoreItem([Slot; 3]),
    /// A comparison and the `if` on it. It checks its operands too.
    IfLessIntegers([Slot; 2], [Address; 2]),
    IfLessDoubles([Slot; 2], [Address; 2]),
    /// Of anything but doubles.
    IfEqual([Slot; 2], [Address; 2]),

    // The ends of blocks.
    Yield {
        to: Slot,
        from: Slot,
        next: Address,
    },
    Jump(Address),
    /// A back edge: starts the next round of a loop.
    Repeat(Address),
    Return(Slot),
    TailCall {
        callee: Callee,
        args: Box<[Slot]>,
    },
    Exit,
    Unreachable,
}

/// What a call must know of a function.
pub struct Routine {
    pub entry: Address,
    pub frame_size: usize,
    /// What follows the parameters in a new frame.
    pub blank_frame: Vec<Value>,
}

#[derive(Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    /// For each instruction, its function and its place in the source.
    pub sites: Vec<(FuncId, Span)>,
    /// The block that starts at each address where one does.
    pub blocks: FxHashMap<Address, (FuncId, BlockId)>,
    /// For each superinstruction that stands for some `Check`s, where those are. It goes there when an operand is
    /// wrong, and one of them then fails, with the right error and place.
    pub slow_paths: FxHashMap<Address, Address>,
    pub routines: ArenaMap<FuncId, Routine>,
    /// What the bottom of the stack starts with: the unused slot, the globals, then the constants.
    pub bottom: Vec<Atom>,
    pub methods: FxHashMap<(ShapeId, SelectorId), FuncId>,
    pub externs: ArenaMap<ExternId, libm::Function>,
}

/// The value of a constant that is not an object. A double is held as an integer with the same bits.
pub fn immediate(atom: Atom) -> Value {
    match atom {
        Atom::Boolean(truth) | Atom::Bool(truth) => Value::boolean(truth),
        Atom::F64(bits) => Value::Integer(bits as i64),
        _ => atom.as_integer().map_or(Value::Null, Value::Integer),
    }
}
