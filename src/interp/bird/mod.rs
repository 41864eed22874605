//! The reference interpreter: Bird's syntax tree, evaluated directly. It shares no lowering with the
//! compiler, so each checks the other.
//!
//! It is a step machine. A step either starts on an expression (`evaluate`), or hands a value to the
//! innermost [`Continuation`] (`deliver`). Nothing recurses, so only [`Limits`] bound a program's depth.

mod call;
mod entry;
mod evaluate;
mod operate;

use la_arena::{ArenaMap, Idx, RawIdx};

pub use self::entry::Legacy;
use super::failure::Failure;
use super::heap::{Closure, Heap, Kind, Value};
use super::host::{Host, Limits};
use super::print::Memory;
use super::process::{self, Reply, Request};
use crate::anf::{Source, Span};
use crate::front::bird::ast::{BindingId, Expr, ExprId, FunctionId, Program};

/// Runs `program` until every process has ended, and gives the exit status of the main one.
pub fn run(program: &Program, source: &Source, host: &mut Host) -> u8 {
    process::run(Machine::new(program, host.limits), source, host)
}

#[derive(Clone)]
struct Machine<'a> {
    program: &'a Program,
    limits: Limits,
    heap: Heap,
    /// For each running function: its closure, its arguments, then the values of its `let`s.
    variables: Vec<Value>,
    /// Where the innermost function's arguments start. The main expression has no closure, and starts at 0.
    frame: usize,
    /// Values that wait for the rest of their expression. At the bottom is a closure for each function, by
    /// number, which is what the name of a `def` means.
    operands: Vec<Value>,
    /// In the REPL, the values of the `let`s that have no `in`.
    kept: ArenaMap<BindingId, Value>,
    continuations: Vec<Continuation>,
    /// What to do when a turn starts.
    resume: Step,
    request: Request,
}

#[derive(Clone, Copy)]
enum Step {
    Evaluate(ExprId),
    Deliver(Value),
    /// Start on the body of the function that this expression has just called.
    Enter(FunctionId, ExprId),
    /// Stop, and let the world answer the machine's request, which this expression made.
    Ask(ExprId),
}

/// What is to be done with the value of the expression being evaluated.
#[derive(Clone, Copy)]
enum Continuation {
    /// It is this part, counting from 0, of this expression.
    Part(ExprId, u32),
    /// It is to be applied to the arguments of this application from `next` on.
    Callee {
        application: ExprId,
        next: u32,
    },
    /// It is the argument before `next`; with it, `held` arguments lie on their closure in the operands.
    Argument {
        application: ExprId,
        next: u32,
        held: u32,
    },
    /// It is the value of a `let`, whose variable goes out of scope.
    Unbind,
    /// It is the result of `call`, which was made from this frame.
    Return {
        call: ExprId,
        frame: usize,
    },
    /// It is the value of the program.
    Print,
    /// It is the value of a `let` that has no `in`.
    Keep(BindingId),
    Exit,
}

type Outcome<T> = Result<T, Box<Failure>>;

impl<'a> Machine<'a> {
    fn new(program: &'a Program, limits: Limits) -> Machine<'a> {
        let mut heap = Heap::default();
        let closures = program.functions.iter().map(|(id, _)| heap.allocate(closure_kind(program, id), []));
        Machine {
            program,
            limits,
            operands: closures.collect(),
            heap,
            variables: Vec::new(),
            frame: 0,
            kept: ArenaMap::new(),
            continuations: vec![Continuation::Exit, Continuation::Print],
            resume: Step::Evaluate(program.main),
            request: Request::Turn,
        }
    }

    fn ask(&mut self, request: Request, expr: ExprId) -> Step {
        self.request = request;
        Step::Ask(expr)
    }

    fn pop(&mut self) -> Value {
        self.operands.pop().expect("an earlier part left its value")
    }

    fn function_name(&self, frame: usize) -> &str {
        match frame.checked_sub(1).and_then(|closure| self.heap.object(self.variables[closure])) {
            Some((Kind::Closure(closure), _)) => {
                self.program.functions[Idx::from_raw(closure.function)].title()
            }
            _ => "main",
        }
    }
}

impl process::Machine for Machine<'_> {
    fn run(&mut self, reply: Reply, fuel: &mut u32) -> Outcome<(Request, Span)> {
        let mut step = match reply {
            Reply::Proceed => self.resume,
            Reply::Value(value) => Step::Deliver(value),
            Reply::Forked { is_child, channel } => self.after_fork(is_child, channel)?,
        };
        loop {
            step = match step {
                Step::Evaluate(expr) => self.evaluate(expr)?,
                Step::Deliver(value) => self.deliver(value)?,
                Step::Enter(_, call) if *fuel == 0 => {
                    self.resume = step;
                    return Ok((Request::Turn, self.program.spans[call]));
                }
                Step::Enter(function, _) => {
                    *fuel -= 1;
                    self.enter(function)?
                }
                Step::Ask(expr) => {
                    self.resume = step;
                    return Ok((self.request, self.program.spans[expr]));
                }
            };
        }
    }

    fn frames(&self, innermost: Span) -> impl Iterator<Item = (&str, Span)> + Clone {
        let callers = self.continuations.iter().rev().filter_map(|continuation| match *continuation {
            Continuation::Return { call, frame } => Some((frame, self.program.spans[call])),
            _ => None,
        });
        [(self.frame, innermost)]
            .into_iter()
            .chain(callers)
            .map(|(frame, at)| (self.function_name(frame), at))
    }
}

impl Memory for Machine<'_> {
    fn heap(&self) -> &Heap {
        &self.heap
    }

    /// A record's shape is the number of the expression that built it.
    fn field_name(&self, shape: RawIdx, position: usize) -> &str {
        let Expr::Record(fields) = &self.program.exprs[Idx::from_raw(shape)] else {
            unreachable!("not a record's shape")
        };
        &fields[position].0.text
    }
}

fn closure_kind(program: &Program, function: FunctionId) -> Kind {
    let arity = program.functions[function].params.len() as u32;
    Kind::Closure(Closure { function: function.into_raw(), arity, supplied: 0 })
}
