//! The reference interpreter for Bird. It shares no lowering with the compiler, so each checks the other.
//!
//! `translate` flattens the syntax tree into the instructions of `code`, and `step` runs them one at a time.
//! Nothing recurses while a program runs, so only [`Limits`](super::Limits) bound its depth.

mod call;
mod code;
mod entry;
mod operate;
mod step;
mod translate;

use la_arena::{ArenaMap, Idx, RawIdx};

use self::code::{Address, Code, Instruction, Register, Routine};
pub use self::entry::Legacy;
use super::failure::{Evidence, Failure};
use super::heap::{Closure, Heap, Kind, Value};
use super::host::Host;
use super::print::Memory;
use super::process::{self, Footprint, Reply, Request, held_by};
use crate::anf::{Source, Span};
use crate::front::bird::Action;
use crate::front::bird::ast::{BindingId, Expr, Function, FunctionId, Program, Unary};
use crate::runtime::fault::Fault;

/// Runs `program` until every process has ended, and gives the exit status of the main one.
pub fn run(program: &Program, source: &Source, host: &mut Host) -> u8 {
    let mut code = Code::default();
    let main = code.add(program, Action::Evaluate(program.main));
    let mut machine = Machine { program, code: &code, state: State::default() };
    machine.start(main);
    process::run(machine, source, host)
}

#[derive(Clone)]
struct Machine<'a> {
    program: &'a Program,
    code: &'a Code,
    state: State,
}

/// All that a process has to itself.
#[derive(Clone, Default)]
struct State {
    /// How many bytes the stack and the callers may take.
    stack_room: usize,
    heap: Heap,
    /// A closure for each function, which is what the name of a `def` means.
    defs: ArenaMap<FunctionId, Value>,
    /// In the REPL, the values of the `let`s that have no `in`.
    kept: ArenaMap<BindingId, Value>,
    /// The frames of the running functions. What lies above the top of the innermost is stale.
    stack: Vec<Value>,
    /// Where the innermost frame starts.
    frame: usize,
    /// For each call that has not returned: its instruction, and the frame that it was made from.
    callers: Vec<(Address, usize)>,
    /// The instruction at which the machine has paused.
    address: Address,
}

/// Why the machine stops running instructions.
enum Pause {
    Ask(Request),
    Fail(Fault, Evidence, Culprit),
}

/// What a failure points at, given the expression of the instruction that failed.
#[derive(Clone, Copy)]
enum Culprit {
    /// Its part with this number, in source order.
    Part(usize),
    /// The name after its dot.
    Field,
    /// The application itself, or the operand of a `parallel`.
    Callee,
    /// The function that it was to enter, whose frame is made.
    Entered(FunctionId),
}

/// Boxed, so that the usual outcome fits in registers.
type Outcome<T> = Result<T, Box<Pause>>;

#[cold]
fn fail<T>(fault: Fault, evidence: Evidence, culprit: Culprit) -> Outcome<T> {
    Err(Box::new(Pause::Fail(fault, evidence, culprit)))
}

fn ask<T>(request: Request) -> Outcome<T> {
    Err(Box::new(Pause::Ask(request)))
}

impl Machine<'_> {
    /// Points the machine at a main expression, and drops whatever an earlier one left on the stack.
    fn start(&mut self, main: Routine) {
        let state = &mut self.state;
        let ids = (0..self.program.functions.len() as u32).rev().map(|number| Idx::from_raw(number.into()));
        for function in Vec::from_iter(ids.take_while(|&id| !state.defs.contains_idx(id))) {
            state.defs.insert(function, state.heap.allocate(closure_kind(self.program, function), []));
        }
        (state.stack, state.frame, state.callers) =
            (vec![Value::Null; main.registers as usize], 0, Vec::new());
        state.address = main.entry;
    }

    /// Ends the instruction that made the last request.
    fn accept(&mut self, reply: Reply) {
        let next = self.state.address + 1;
        let (register, value, next): (Register, _, _) =
            match (reply, self.code.instructions[self.state.address]) {
                (Reply::Forked { is_child: true, channel }, Instruction::Fork(to, _)) => {
                    (to + 2, channel, next)
                }
                (Reply::Forked { channel, .. }, Instruction::Fork(to, after)) => (to, channel, after),
                (
                    Reply::Value(value),
                    Instruction::Unary(to, ..) | Instruction::Input(to) | Instruction::Send(to, _),
                ) => (to, value, next),
                _ => return,
            };
        self.set(register, value);
        self.state.address = next;
    }

    fn span_of(&self, address: Address) -> Span {
        self.program.spans[self.code.sites[address].1]
    }

    fn blame(&mut self, culprit: Culprit) -> Span {
        let (program, (_, expr)) = (self.program, self.code.sites[self.state.address]);
        match (culprit, &program.exprs[expr]) {
            (Culprit::Part(part), _) => program.spans[program.children(expr)[part]],
            (Culprit::Field, Expr::Field { field, .. }) => field.span,
            (Culprit::Callee, &Expr::Unary(Unary::Parallel, work)) => program.spans[work],
            (Culprit::Entered(function), _) => {
                self.state.address = self.code.routines[function].entry;
                program.functions[function].span
            }
            _ => program.spans[expr],
        }
    }
}

impl process::Machine for Machine<'_> {
    fn run(&mut self, reply: Reply, fuel: &mut u32) -> Result<(Request, Span), Box<Failure>> {
        self.accept(reply);
        let (instructions, mut address) = (&self.code.instructions[..], self.state.address);
        let pause = loop {
            match self.step(&instructions[address], address, fuel) {
                Ok(next) => address = next,
                Err(pause) => break *pause,
            }
        };
        self.state.address = address;
        match pause {
            Pause::Ask(request) => Ok((request, self.span_of(address))),
            Pause::Fail(fault, evidence, culprit) => Err(Failure::new(fault, evidence, self.blame(culprit))),
        }
    }

    fn frames(&self, innermost: Span) -> impl Iterator<Item = (&str, Span)> + Clone {
        let name = |address: Address| {
            let (function, _) = self.code.sites[address];
            function.map(|function| &self.program.functions[function]).map_or("main", Function::title)
        };
        let callers = self.state.callers.iter().rev().map(move |&(call, _)| (name(call), self.span_of(call)));
        [(name(self.state.address), innermost)].into_iter().chain(callers)
    }

    fn footprint(&self) -> Footprint {
        let State { stack, callers, heap, .. } = &self.state;
        Footprint { stack: held_by(stack) + held_by(callers), heap: heap.footprint() }
    }

    fn allow(&mut self, room: Footprint) {
        self.state.stack_room = room.stack;
        self.state.heap.set_limit(room.heap);
    }

    fn trim(&mut self) {
        // No frame is larger than the largest, and what lies above it is stale.
        let top = self.state.frame + self.code.most_registers as usize;
        self.state.stack.truncate(top);
        self.state.stack.shrink_to_fit();
        self.state.callers.shrink_to_fit();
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

fn closure_kind(program: &Program, function: FunctionId) -> Kind {
    let arity = program.functions[function].params.len() as u32;
    Kind::Closure(Closure { function: function.into_raw(), arity, supplied: 0 })
}
