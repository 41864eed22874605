//! A-normal form, or ANF (Flanagan, Sabry, Duba and Felleisen, 1993): what every front end produces, and all that the
//! later stages know of a program.
//!
//! Every intermediate result has a name, so each operand is an *atom*: a variable or a constant. `f (a + 1)` is
//! `let t = add a, 1` and then `let r = call[f] t`. A function is a flat block of such steps, with `if` and `loop` as
//! nested blocks.
//!
//! Each variable is bound once and is visible to the end of its block. What a language lets a program assign is a
//! [`Local`]. Type checks are steps of their own, in the order that the language defines.

mod atom;
mod builder;
pub mod dependence;
mod effects;
mod evaluate;
pub mod graphviz;
pub mod libm;
mod names;
mod op;
mod print;
mod rep;
mod source;
pub mod spelling;
mod tables;

use la_arena::{Arena, ArenaMap, Idx};

pub use atom::{Atom, Var, Variable};
pub use builder::FunctionBuilder;
pub use effects::{Cells, Effects};
pub use evaluate::{double_arithmetic, evaluate};
pub use names::UniqueNames;
pub use op::{Barrier, BinaryOp, Callee, Comparison, Layout, Op, Place, Test, UnaryOp, VectorOp};
pub use print::Line;
pub use rep::{LANES, Rep};
pub use source::{Position, Source, Span};
pub use tables::{
    ClosureShape, Extern, ExternId, Field, FieldId, FuncId, Global, GlobalId, Selector, SelectorId, Shape,
    ShapeId, Tables, TextId,
};

#[derive(Clone, Debug)]
pub struct Program {
    pub tables: Tables,
    pub functions: ArenaMap<FuncId, Function>,
    /// Takes nothing and returns nothing.
    pub main: FuncId,
    pub rules: Rules,
}

/// The points on which the languages differ below their front ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// Whether recursion may become a loop. If not, endless recursion must overflow the stack.
    pub recursion_may_loop: bool,
    /// The exit status of every run-time error, if each does not have its own.
    pub failure_status: Option<u8>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub params: Vec<Var>,
    pub result: Option<Rep>,
    pub body: BlockId,
    pub vars: Arena<Variable>,
    pub locals: Arena<Local>,
    pub blocks: Arena<Block>,
    pub steps: Arena<Step>,
    /// Where it is defined; `None` for glue, such as a closure's entry to a `def`, which traces leave out.
    pub span: Option<Span>,
}

pub type LocalId = Idx<Local>;
pub type BlockId = Idx<Block>;
pub type StepId = Idx<Step>;

/// An assignable variable. Every path to a `Get` passes a `Set`, unless it defies a constant condition.
#[derive(Clone, Debug)]
pub struct Local(pub Variable);

#[derive(Clone, Debug)]
pub struct Block {
    pub steps: Vec<StepId>,
    pub end: End,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub result: Option<Var>,
    pub action: Action,
    /// For a step that can fail, the report gives this span's start.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Action {
    Op(Op, Vec<Atom>),
    /// Runs one block, by a `Bool`. The result is what that block yields.
    If {
        condition: Atom,
        then: BlockId,
        otherwise: BlockId,
    },
    /// Runs the block again each time that it yields, until something in it breaks.
    Loop(BlockId),
    Get(LocalId),
    Set(LocalId, Atom),
}

/// How a block ends.
#[derive(Clone, Debug)]
pub enum End {
    /// Goes on after the enclosing `if`, or round the enclosing loop. A function's body never yields.
    Yield(Option<Atom>),
    /// Leaves the innermost loop.
    Break,
    Return(Option<Atom>),
    /// Returns what the call returns, and takes no stack. The callee is not an extern.
    TailCall {
        callee: Callee,
        args: Vec<Atom>,
        span: Span,
    },
    /// Ends this process with status 0.
    Exit,
    /// Control never gets here, as after an `if` both of whose blocks return.
    Unreachable,
}

impl Action {
    /// The blocks nested in it.
    pub fn blocks(&self) -> impl Iterator<Item = BlockId> + use<> {
        let blocks = match *self {
            Action::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Action::Loop(body) => [Some(body), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }
}

impl End {
    pub fn operands(&self) -> &[Atom] {
        match self {
            End::Yield(value) | End::Return(value) => value.as_slice(),
            End::TailCall { args, .. } => args,
            End::Break | End::Exit | End::Unreachable => &[],
        }
    }
}
