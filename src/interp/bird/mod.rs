//! The reference interpreter for Bird: `docs/bird.md`, as a program. It walks the syntax tree and shares nothing
//! with the lowering to ANF, so each checks the other. It is written to be read, and is not tuned.
//!
//! It is a CEK machine (Felleisen and Friedman), whose state has three parts:
//!
//! - the *control* is what to do now: evaluate an expression, or return a value;
//! - the *environment* gives the variables their values;
//! - the *continuation* is a stack of what remains to be done.
//!
//! All three are plain data. So a fork is a clone, and only [`Limits`](super::Limits) bound a recursion.
//! `1 + 2` takes these steps:
//!
//! ```text
//! control          continuation             operands
//! evaluate 1 + 2
//! evaluate 1       1 + 2, after one part
//! return 1         1 + 2, after one part
//! evaluate 2       1 + 2, after two parts   1
//! return 2         1 + 2, after two parts   1
//! return 3
//! ```
//!
//! Read `expression` first, which has a rule for each kind of expression, and then `call` and `check`.

mod call;
mod check;
mod entry;
mod expression;

use la_arena::{ArenaMap, Idx, RawIdx};

pub use self::entry::Repl;
use super::failure::Failure;
use super::heap::{Closure, Heap, Kind, Value};
use super::host::Host;
use super::print::Memory;
use super::process::{self, Footprint, Reply, Request, held_by};
use crate::anf::{Source, Span};
use crate::front::bird::Action;
use crate::front::bird::ast::{BindingId, Expr, ExprId, FunctionId, Program};

/// Runs `program` until every process has ended, and gives the exit status of the main one.
pub fn run(program: &Program, source: &Source, host: &mut Host) -> u8 {
    let mut machine = Machine { program, state: State::default() };
    machine.start(Action::Evaluate(program.main));
    process::run(machine, source, host)
}

#[derive(Clone)]
struct Machine<'a> {
    program: &'a Program,
    state: State,
}

/// All that a process has to itself.
#[derive(Clone, Default)]
struct State {
    /// Where the machine has paused. While it runs, the control is a local variable of `run`.
    control: Control,
    /// The environment. Each running function has a frame here: its closure, its parameters, and then the `let`s
    /// that are in scope. The main expression has null for a closure.
    variables: Vec<Value>,
    /// Where the innermost frame starts.
    frame: usize,
    /// Innermost last.
    continuations: Vec<Continuation>,
    /// The values of the parts that have been evaluated, while they wait for the rest of their expression.
    operands: Vec<Value>,
    /// How many bytes those three stacks may take together.
    stack_room: usize,
    heap: Heap,
    /// The one closure of each `def`.
    defs: ArenaMap<FunctionId, Value>,
    /// How many functions the program had when those were made. In the REPL it gains more.
    functions_seen: usize,
    /// In the REPL, the values of the `let`s that have no `in`.
    kept: ArenaMap<BindingId, Value>,
}

#[derive(Clone, Copy)]
enum Control {
    Evaluate(ExprId),
    /// Hand this value to the innermost continuation.
    Return(Value),
    /// Start this function, whose frame has just been made.
    Enter(FunctionId),
}

impl Default for Control {
    fn default() -> Control {
        Control::Return(Value::Null)
    }
}

/// What is to be done with the next value that is returned.
#[derive(Clone, Copy)]
enum Continuation {
    /// It is a part of `expr`, and with it `done` parts have been evaluated.
    Part { expr: ExprId, done: u32 },
    /// It is the value of a `let`, whose variable now goes out of scope.
    EndLet,
    /// It is to be applied to the arguments of `call`, from number `next` on.
    Callee { call: ExprId, next: u32 },
    /// It is an argument of `call`, and with it `held` arguments wait among the operands, after their callee.
    Argument { call: ExprId, next: u32, held: u32 },
    /// It is the result of a function, which `call` called from this frame.
    Caller { call: ExprId, frame: usize },
    /// It is the value of the main expression, or of an entry in the REPL.
    Main(Action),
    /// It is dropped, and the process that started at this expression ends.
    Exit(ExprId),
}

/// A value, and the expression that gave it, at which an error would point.
#[derive(Clone, Copy)]
struct Operand {
    value: Value,
    expr: ExprId,
}

impl Operand {
    fn new(value: Value, expr: ExprId) -> Operand {
        Operand { value, expr }
    }
}

/// Why the machine stops taking steps.
enum Pause {
    /// It needs something of the world outside its memory. The reply is the value of the expression that asked.
    Ask(Request, Span),
    Fail(Box<Failure>),
}

type Outcome<T> = Result<T, Pause>;

impl Machine<'_> {
    /// Points the machine at a main expression.
    fn start(&mut self, action: Action) {
        let state = &mut self.state;
        for (def, _) in self.program.defs_from(state.functions_seen) {
            state.defs.insert(def, state.heap.allocate(closure_kind(self.program, def), []));
        }
        state.functions_seen = self.program.functions.len();
        state.control = Control::Evaluate(action.expr());
        state.variables = vec![Value::Null];
        state.frame = 0;
        state.continuations = vec![Continuation::Exit(action.expr()), Continuation::Main(action)];
    }

    /// Takes one step, and gives the next control.
    fn step(&mut self, control: Control, fuel: &mut u32) -> Outcome<Control> {
        match control {
            Control::Evaluate(expr) => self.advance(expr, 0),
            Control::Return(value) => self.resume(value),
            Control::Enter(function) => self.enter(function, fuel),
        }
    }

    /// Hands `value` to the innermost continuation.
    fn resume(&mut self, value: Value) -> Outcome<Control> {
        let state = &mut self.state;
        match state.continuations.pop().expect("the last continuation is `Exit`") {
            Continuation::Part { expr, done } => {
                state.operands.push(value);
                self.advance(expr, done)
            }
            Continuation::EndLet => {
                state.variables.pop();
                Ok(Control::Return(value))
            }
            Continuation::Callee { call, next } => {
                state.operands.push(value);
                self.apply(call, next, 0)
            }
            Continuation::Argument { call, next, held } => {
                state.operands.push(value);
                self.apply(call, next, held)
            }
            Continuation::Caller { frame, .. } => {
                state.variables.truncate(state.frame);
                state.frame = frame;
                Ok(Control::Return(value))
            }
            Continuation::Main(Action::Evaluate(expr)) => self.ask(Request::Print(value), expr),
            Continuation::Main(Action::Keep(binding, _)) => {
                state.kept.insert(binding, value);
                Ok(Control::Return(value))
            }
            Continuation::Exit(expr) => self.ask(Request::Exit, expr),
        }
    }

    /// Starts on `part`, and leaves a note of what is `then` to be done with its value.
    #[inline]
    fn evaluate(&mut self, part: ExprId, then: Continuation) -> Outcome<Control> {
        self.state.continuations.push(then);
        Ok(Control::Evaluate(part))
    }

    fn ask(&self, request: Request, expr: ExprId) -> Outcome<Control> {
        Err(Pause::Ask(request, self.program.spans[expr]))
    }
}

impl process::Machine for Machine<'_> {
    fn run(&mut self, reply: Reply, fuel: &mut u32) -> Result<(Request, Span), Box<Failure>> {
        let mut control = match reply {
            Reply::Proceed => self.state.control,
            Reply::Value(value) => Control::Return(value),
            Reply::Forked { is_child, channel } => {
                // The rule for `parallel` takes these two as further operands.
                self.state.operands.push(Value::boolean(is_child));
                Control::Return(channel)
            }
        };
        let pause = loop {
            match self.step(control, fuel) {
                Ok(next) => control = next,
                Err(pause) => break pause,
            }
        };
        self.state.control = control;
        match pause {
            Pause::Ask(request, at) => Ok((request, at)),
            Pause::Fail(failure) => Err(failure),
        }
    }

    fn frames(&self, innermost: Span) -> impl Iterator<Item = (&str, Span)> + Clone {
        let name = |frame: usize| match self.state.heap.object(self.state.variables[frame]) {
            Some((Kind::Closure(closure), _)) => {
                self.program.functions[Idx::from_raw(closure.function)].title()
            }
            _ => "main",
        };
        let callers =
            self.state.continuations.iter().rev().filter_map(move |continuation| match *continuation {
                Continuation::Caller { call, frame } => Some((name(frame), self.program.spans[call])),
                _ => None,
            });
        [(name(self.state.frame), innermost)].into_iter().chain(callers)
    }

    fn footprint(&self) -> Footprint {
        let State { variables, continuations, operands, heap, .. } = &self.state;
        let stack = held_by(variables) + held_by(continuations) + held_by(operands);
        Footprint { stack, heap: heap.footprint() }
    }

    fn allow(&mut self, room: Footprint) {
        self.state.stack_room = room.stack;
        self.state.heap.set_limit(room.heap);
    }

    fn trim(&mut self) {
        self.state.variables.shrink_to_fit();
        self.state.continuations.shrink_to_fit();
        self.state.operands.shrink_to_fit();
        self.state.heap.trim();
    }
}

impl Memory for Machine<'_> {
    fn heap(&self) -> &Heap {
        &self.state.heap
    }

    /// A record's shape is the number of the expression that built it.
    fn field_name(&self, shape: RawIdx, position: usize) -> &str {
        let Expr::Record(fields) = &self.program.exprs[Idx::from_raw(shape)] else {
            unreachable!("not a record's shape")
        };
        &fields[position].0.text
    }
}

/// Of a closure that has no arguments yet.
fn closure_kind(program: &Program, function: FunctionId) -> Kind {
    let arity = program.functions[function].params.len() as u32;
    Kind::Closure(Closure { function: function.into_raw(), arity, supplied: 0 })
}
