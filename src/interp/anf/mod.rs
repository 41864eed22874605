//! The ANF machine: the fast interpreter. It runs what any front end has lowered, with no optimiser in between.
//!
//! 1. `translate` turns ANF into the instructions of `code`, with the help of `shortcuts` and `slots`.
//! 2. `step` runs those, one at a time. `call` keeps the frames and the continuations, and `operate` does the
//!    operations.
//! 3. When memory runs out, `liveness` lets go of what the frames no longer need.
//!
//! Nothing recurses while a program runs, so only [`Limits`](super::Limits) bound its depth. [`schedule`] drives the
//! same machine out of order.

mod call;
mod code;
mod liveness;
mod operate;
pub mod schedule;
mod shortcuts;
mod slots;
mod step;
mod translate;

use std::collections::BTreeMap;
use std::ffi::OsString;

use la_arena::{Idx, RawIdx};

use super::failure::{Evidence, Failure};
use super::heap::{Closure, Heap, Kind, Value};
use super::host::Host;
use super::print::Memory;
use super::process::{self, Footprint, Reply, Request, held_by};
use crate::anf::{Atom, Program, Shape, ShapeId, Source, Span};
use crate::runtime::fault::Fault;
use call::Continuation;
use code::{Address, Code, Instruction, Slot, immediate};
use translate::{Order, translate};

/// Runs `program` until every process has ended, and gives the exit status of the main one. Each of its
/// externs must be in [`libm`](super::libm), with the arity that it is called with.
pub fn run(program: &Program, source: &Source, host: &mut Host) -> u8 {
    let code = translate(program, Order::Program);
    process::run(Machine::new(program, &code, host.args), source, host)
}

#[derive(Clone)]
struct Machine<'a> {
    program: &'a Program,
    code: &'a Code,
    args: &'a [OsString],
    /// How many bytes the stack and the continuations may take.
    stack_room: usize,
    heap: Heap,
    /// The globals and constants, then a frame for each running function.
    stack: Vec<Value>,
    /// The frames of the steps that [`schedule`] has parked. With the stack, these hold every live value.
    set_aside: BTreeMap<u64, Vec<Value>>,
    /// Where the innermost frame starts.
    frame: usize,
    continuations: Vec<Continuation>,
    /// The instruction that is running, or is next.
    address: Address,
    /// This process's end of the channel that came with its last fork.
    forked_channel: Value,
}

/// Why the machine stops running instructions.
#[derive(Clone)]
enum Pause {
    Ask(Request),
    Fail(Fault, Evidence),
}

impl Pause {
    /// If so, the instruction has changed nothing, and may be run again.
    fn is_out_of_memory(&self) -> bool {
        matches!(self, Pause::Fail(Fault::OutOfMemory, _))
    }

    /// The offending value, if this is a failure that has one.
    fn value(&mut self) -> Option<&mut Value> {
        match self {
            Pause::Fail(_, Evidence::Value(value) | Evidence::Field(value, _)) => Some(value),
            _ => None,
        }
    }
}

/// Boxed, so that the usual outcome fits in registers.
type Outcome<T> = Result<T, Box<Pause>>;

#[cold]
fn fail<T>(fault: Fault, evidence: Evidence) -> Outcome<T> {
    Err(Box::new(Pause::Fail(fault, evidence)))
}

fn ask<T>(request: Request) -> Outcome<T> {
    Err(Box::new(Pause::Ask(request)))
}

impl<'a> Machine<'a> {
    fn new(program: &'a Program, code: &'a Code, args: &'a [OsString]) -> Machine<'a> {
        let mut heap = Heap::default();
        let constants = code.bottom.iter().map(|&atom| match atom {
            Atom::Text(text) => heap.allocate_text(program.tables.texts[text].0.clone().into()),
            Atom::Static(shape) => heap.allocate(kind_of(program, shape), []),
            _ => immediate(atom),
        });
        let main = &code.routines[program.main];
        Machine {
            program,
            code,
            args,
            stack_room: 0,
            stack: constants.chain(main.blank_frame.iter().copied()).collect(),
            heap,
            set_aside: BTreeMap::new(),
            frame: code.bottom.len(),
            continuations: Vec::new(),
            address: main.entry,
            forked_channel: Value::Null,
        }
    }

    #[inline(always)]
    fn position(&self, slot: Slot) -> usize {
        match slot {
            Slot::Frame(offset) => self.frame + offset as usize,
            Slot::Bottom(position) => position as usize,
        }
    }

    #[inline(always)]
    fn get(&self, slot: Slot) -> Value {
        self.stack[self.position(slot)]
    }

    #[inline(always)]
    fn set(&mut self, slot: Slot, value: Value) {
        let position = self.position(slot);
        self.stack[position] = value;
    }

    /// Ends the instruction that was waiting for `value`: a call, or a request.
    #[inline(always)]
    fn complete(&mut self, value: Value) {
        if let Instruction::Operate { to, .. } | Instruction::Call { to, .. } =
            self.code.instructions[self.address]
        {
            self.set(to, value);
        }
        self.address += 1;
    }

    /// Takes the reply to the machine's last request.
    fn accept(&mut self, reply: Reply) {
        match reply {
            Reply::Proceed => {}
            Reply::Value(value) => self.complete(value),
            Reply::Forked { is_child, channel } => {
                self.forked_channel = channel;
                self.complete(Value::boolean(is_child));
            }
        }
    }

    /// What [`process`] is told of a pause.
    fn conclude(&self, pause: Pause) -> Result<(Request, Span), Box<Failure>> {
        let (_, at) = self.code.sites[self.address];
        match pause {
            Pause::Ask(request) => Ok((request, at)),
            Pause::Fail(fault, evidence) => Err(Failure::new(fault, evidence, at)),
        }
    }

    /// A safepoint: collects if it is time to, before `bytes` more are allocated. The roots are the values on the
    /// stack, and any other goes stale. So this must come before anything else that its instruction does.
    #[inline(always)]
    fn make_room(&mut self, bytes: usize) -> Outcome<()> {
        if self.heap.is_full(bytes) { self.collect(bytes) } else { Ok(()) }
    }

    #[cold]
    fn collect(&mut self, bytes: usize) -> Outcome<()> {
        let Machine { heap, stack, set_aside, .. } = self;
        let has_room = heap.collect(bytes, |visit| {
            stack.iter_mut().chain(set_aside.values_mut().flatten()).for_each(visit);
        });
        if has_room { Ok(()) } else { fail(Fault::OutOfMemory, Evidence::None) }
    }
}

impl process::Machine for Machine<'_> {
    fn run(&mut self, reply: Reply, fuel: &mut u32) -> Result<(Request, Span), Box<Failure>> {
        self.accept(reply);
        loop {
            let pause = self.execute(fuel);
            let is_worth_retrying = pause.is_out_of_memory() && self.clear_dead_slots(|_| false);
            if !is_worth_retrying {
                return self.conclude(pause);
            }
        }
    }

    fn frames(&self, _: Span) -> impl Iterator<Item = (&str, Span)> + Clone {
        let callers =
            self.continuations.iter().rev().filter_map(|continuation| continuation.caller(self.code));
        let sites = [self.address].into_iter().chain(callers).map(|address| self.code.sites[address]);
        sites
            .filter(|&(function, _)| self.program.functions[function].span.is_some())
            .map(|(function, at)| (self.program.tables.functions[function].source.as_str(), at))
    }

    fn footprint(&self) -> Footprint {
        Footprint { stack: held_by(&self.stack) + held_by(&self.continuations), heap: self.heap.footprint() }
    }

    fn allow(&mut self, room: Footprint) {
        self.stack_room = room.stack;
        self.heap.set_limit(room.heap);
    }

    fn trim(&mut self) {
        self.stack.shrink_to_fit();
        self.continuations.shrink_to_fit();
        self.heap.trim();
    }

    fn exit_status(&self, fault: Fault) -> u8 {
        self.program.rules.failure_status.unwrap_or(fault.exit_status())
    }
}

impl Memory for Machine<'_> {
    fn heap(&self) -> &Heap {
        &self.heap
    }

    fn field_name(&self, shape: RawIdx, position: usize) -> &str {
        let tables = &self.program.tables;
        let Shape::Record { fields, .. } = &tables.shapes[Idx::from_raw(shape)] else {
            unreachable!("not a record's shape")
        };
        &tables.fields[fields[position]].name
    }

    fn closure_number(&self, closure: Closure) -> u32 {
        self.closure_shape(closure).number
    }
}

/// Records and closures both carry the number of their shape.
fn kind_of(program: &Program, shape: ShapeId) -> Kind {
    match &program.tables.shapes[shape] {
        Shape::Tuple(_) => Kind::Tuple,
        Shape::Record { .. } => Kind::Record { shape: shape.into_raw() },
        Shape::Closure(closure) => {
            Kind::Closure(Closure { function: shape.into_raw(), arity: closure.arity, supplied: 0 })
        }
    }
}
