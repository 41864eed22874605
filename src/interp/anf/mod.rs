//! The ANF interpreter, which runs what any front end has lowered, with no optimiser in between.
//!
//! It is a step machine. `code` resolves names to slots and blocks to addresses, `call` keeps the stack of
//! continuations, and `operate` does the operations. When memory runs out, `liveness` lets go of what the frames
//! no longer need. Nothing recurses, so only [`Limits`](super::Limits) bound a program's depth.

mod call;
mod code;
mod liveness;
mod operate;
pub mod schedule;
mod shortcuts;

use std::collections::BTreeMap;
use std::ffi::OsString;

use la_arena::{Idx, RawIdx};

use super::failure::{Evidence, Failure};
use super::heap::{Closure, Heap, Kind, Value};
use super::host::Host;
use super::print::Memory;
use super::process::{self, Footprint, Reply, Request, held_by};
use crate::anf::{
    Atom, Barrier, BinaryOp, Comparison, Op, Place, Program, Rep, Shape, ShapeId, Source, Span, Test,
};
use crate::runtime::fault::Fault;
use call::Continuation;
use code::{Address, Code, Instruction, Order, Slot, immediate};
use operate::holds;

/// Here an array knows what its items are.
const ANY_ITEM: Place = Place::Item(Rep::Value);

/// Runs `program` until every process has ended, and gives the exit status of the main one. Each of its
/// externs must be in [`libm`](super::libm), with the arity that it is called with.
pub fn run(program: &Program, source: &Source, host: &mut Host) -> u8 {
    let code = Code::new(program, Order::Program);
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

    #[inline(always)]
    fn assign(&mut self, to: Slot, op: &Op, rep: Rep, args: &[Slot; 3]) -> Outcome<()> {
        let value = self.operate(op, rep, args)?;
        self.set(to, value);
        Ok(())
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

    /// Runs instructions until one pauses.
    #[inline(never)]
    fn execute(&mut self, fuel: &mut u32) -> Pause {
        let instructions = &self.code.instructions[..];
        loop {
            match self.step(&instructions[self.address], fuel) {
                Ok(next) => self.address = next,
                Err(pause) => return *pause,
            }
        }
    }

    /// Runs the instruction at `address`, and gives the address of the next. Each call and each round of a loop burns fuel.
    #[inline(always)]
    fn step(&mut self, instruction: &Instruction, fuel: &mut u32) -> Outcome<Address> {
        let next = self.address + 1;
        Ok(match *instruction {
            Instruction::Copy { to, from } => {
                self.set(to, self.get(from));
                next
            }
            // A long array or string burns fuel too, or a turn could last for minutes.
            Instruction::Operate { to, op: ref op @ (Op::NewArray(_) | Op::Concat), rep, ref args } => {
                self.assign(to, op, rep, args)?;
                *fuel = fuel.saturating_sub((self.heap.length(self.get(to)) / 1024) as u32);
                next
            }
            Instruction::Operate { to, ref op, rep, ref args } => {
                self.assign(to, op, rep, args).map(|()| next)?
            }
            Instruction::AddIntegers(to, ref args) => {
                self.assign(to, &Op::Binary(BinaryOp::Add), Rep::I32, args).map(|()| next)?
            }
            Instruction::SubtractIntegers(to, ref args) => {
                self.assign(to, &Op::Binary(BinaryOp::Sub), Rep::I32, args).map(|()| next)?
            }
            Instruction::MultiplyIntegers(to, ref args) => {
                self.assign(to, &Op::Binary(BinaryOp::Mul), Rep::I32, args).map(|()| next)?
            }
            Instruction::AddDoubles(to, ref args) => {
                self.assign(to, &Op::Binary(BinaryOp::Add), Rep::F64, args).map(|()| next)?
            }
            Instruction::SubtractDoubles(to, ref args) => {
                self.assign(to, &Op::Binary(BinaryOp::Sub), Rep::F64, args).map(|()| next)?
            }
            Instruction::MultiplyDoubles(to, ref args) => {
                self.assign(to, &Op::Binary(BinaryOp::Mul), Rep::F64, args).map(|()| next)?
            }
            // Null has no items.
            Instruction::CheckArray([array, index, _])
                if self.passes(Test::HasItem, self.get(array), self.get(index)) =>
            {
                next + 1
            }
            Instruction::CheckNonNull(ref args) | Instruction::CheckArray(ref args) => {
                self.operate(&Op::Check(Test::NonNull), Rep::Value, args).map(|_| next)?
            }
            Instruction::CheckItem(ref args) => {
                self.operate(&Op::Check(Test::HasItem), Rep::Value, args).map(|_| next)?
            }
            Instruction::LoadItem(to, ref args) => {
                self.assign(to, &Op::Load(ANY_ITEM), Rep::Value, args).map(|()| next)?
            }
            Instruction::StoreItem(ref args) => {
                self.operate(&Op::Store(ANY_ITEM, Barrier::Needed), Rep::Value, args).map(|_| next)?
            }
            Instruction::New { to, shape, ref fields } => {
                self.make_room(0)?;
                let start = self.push_all(fields);
                let object = self.heap.allocate(kind_of(self.program, shape), self.stack.drain(start..));
                self.set(to, object);
                next
            }
            Instruction::If { condition, then, otherwise } => {
                if self.get(condition) == Value::True {
                    then
                } else {
                    otherwise
                }
            }
            Instruction::IfLessIntegers([a, b], [then, otherwise]) => {
                if holds(Comparison::Lt, Rep::I32, self.get(a), self.get(b)) { then } else { otherwise }
            }
            Instruction::IfLessDoubles([a, b], [then, otherwise]) => {
                if holds(Comparison::Lt, Rep::F64, self.get(a), self.get(b)) { then } else { otherwise }
            }
            Instruction::Yield { to, from, next } => {
                self.set(to, self.get(from));
                next
            }
            Instruction::Jump(target) => target,

            Instruction::Repeat(_) | Instruction::Call { .. } | Instruction::TailCall { .. }
                if *fuel == 0 =>
            {
                return ask(Request::Turn);
            }
            Instruction::Repeat(start) => {
                *fuel -= 1;
                start
            }
            Instruction::Call { callee, ref args, .. } => {
                *fuel -= 1;
                self.call(callee, args)?
            }
            Instruction::TailCall { callee, ref args } => {
                *fuel -= 1;
                self.tail_call(callee, args)?
            }
            Instruction::Return(result) => self.leave(self.get(result))?,
            Instruction::Exit => return ask(Request::Exit),
            Instruction::Unreachable => unreachable!("the front end said that control never gets here"),
        })
    }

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

    fn conclude(&self, pause: Pause) -> Result<(Request, Span), Box<Failure>> {
        let (_, at) = self.code.sites[self.address];
        match pause {
            Pause::Ask(request) => Ok((request, at)),
            Pause::Fail(fault, evidence) => Err(Failure::new(fault, evidence, at)),
        }
    }

    /// Collects if it is time to, before `bytes` more are allocated. Values that are not on the stack go stale.
    /// It must come before anything else that its instruction does.
    #[inline(always)]
    fn make_room(&mut self, bytes: usize) -> Outcome<()> {
        if self.heap.is_full(bytes) { self.collect(bytes) } else { Ok(()) }
    }

    #[cold]
    fn collect(&mut self, bytes: usize) -> Outcome<()> {
        let Machine { heap, stack, set_aside, .. } = self;
        if heap
            .collect(bytes, |visit| stack.iter_mut().chain(set_aside.values_mut().flatten()).for_each(visit))
        {
            Ok(())
        } else {
            fail(Fault::OutOfMemory, Evidence::None)
        }
    }
}

impl process::Machine for Machine<'_> {
    fn run(&mut self, reply: Reply, fuel: &mut u32) -> Result<(Request, Span), Box<Failure>> {
        self.accept(reply);
        loop {
            let pause = self.execute(fuel);
            if !(pause.is_out_of_memory() && self.clear_dead_slots(|_| false)) {
                return self.conclude(pause);
            }
        }
    }

    fn frames(&self, _: Span) -> impl Iterator<Item = (&str, Span)> + Clone {
        let callers = self.continuations.iter().rev().filter_map(Continuation::caller);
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
