//! Calls and returns. A call's operands are pushed on the stack, where they become the start of the
//! callee's frame. Each function here gives the address at which the machine goes on.

use la_arena::Idx;

use super::code::{Address, Code, Instruction, Slot, immediate};
use super::operate::double;
use super::{Machine, Outcome, ask, fail};
use crate::anf::{Atom, Callee, ClosureShape, FuncId};
use crate::interp::failure::Evidence;
use crate::interp::heap::{Closure, Kind, Value};
use crate::interp::process::Request;
use crate::runtime::fault::Fault;

/// What is to be done with the result of the running function.
#[derive(Clone, Copy)]
pub enum Continuation {
    /// It completes the instruction `call`, which runs in this frame.
    Return { call: Address, frame: usize },
    /// It is to be applied to the arguments that `call` had too many of, which lie under its frame.
    Apply { call: Address, surplus: usize },
}

impl Continuation {
    /// The call that it stands for in a stack trace.
    pub fn caller(&self, code: &Code) -> Option<Address> {
        match *self {
            Continuation::Return { call, .. } => Some(call),
            // Any call but a tail call has a `Return` under this.
            Continuation::Apply { call, .. } => {
                matches!(code.instructions[call], Instruction::TailCall { .. }).then_some(call)
            }
        }
    }
}

/// How an application turns out.
enum Applied {
    Running(Address),
    Partial(Value),
}

impl Machine<'_> {
    /// Gives where on the stack the first is.
    #[inline(always)]
    pub(super) fn push_all(&mut self, slots: &[Slot]) -> usize {
        let start = self.stack.len();
        slots.iter().for_each(|&slot| self.stack.push(self.get(slot)));
        start
    }

    #[inline(always)]
    pub(super) fn call(&mut self, callee: Callee, args: &[Slot]) -> Outcome<Address> {
        self.make_room_for(callee)?;
        self.check_stack()?;
        self.continuations.push(Continuation::Return { call: self.address, frame: self.frame });
        self.frame = self.push_all(args);
        self.dispatch(callee)
    }

    /// The new frame takes the place of the caller's.
    #[inline(always)]
    pub(super) fn tail_call(&mut self, callee: Callee, args: &[Slot]) -> Outcome<Address> {
        self.make_room_for(callee)?;
        if matches!(callee, Callee::Apply) {
            // Arguments that the callee has no use for yet take stack, even here.
            self.check_stack()?;
        }
        let start = self.push_all(args);
        // A loop is quicker than `memmove` for so few.
        for offset in 0..args.len() {
            self.stack[self.frame + offset] = self.stack[start + offset];
        }
        self.stack.truncate(self.frame + args.len());
        self.dispatch(callee)
    }

    #[inline(always)]
    fn check_stack(&self) -> Outcome<()> {
        let bytes = size_of_val(&self.stack[..]) + size_of_val(&self.continuations[..]);
        if bytes > self.stack_room { fail(Fault::StackOverflow, Evidence::None) } else { Ok(()) }
    }

    /// An application may make a partial one.
    #[inline(always)]
    fn make_room_for(&mut self, callee: Callee) -> Outcome<()> {
        if matches!(callee, Callee::Apply) { self.make_room(0) } else { Ok(()) }
    }

    /// The frame holds the call's operands, and nothing else.
    #[inline(always)]
    fn dispatch(&mut self, callee: Callee) -> Outcome<Address> {
        match callee {
            Callee::Function(function) => Ok(self.enter(function)),
            Callee::Method(selector) => {
                let Some((Kind::Record { shape }, _)) = self.heap.object(self.stack[self.frame]) else {
                    unreachable!("the receiver has been checked")
                };
                Ok(self.enter(self.code.methods[&(Idx::from_raw(shape), selector)]))
            }
            Callee::Apply => match self.apply()? {
                Applied::Running(entry) => Ok(entry),
                Applied::Partial(closure) => self.leave(closure),
            },
            Callee::Extern(function) => {
                let result = self.code.externs[function].call(|index| double(self.stack[self.frame + index]));
                self.leave(immediate(Atom::double(result)))
            }
            Callee::Closure => unreachable!("only the optimiser makes such a call"),
        }
    }

    #[inline(always)]
    fn enter(&mut self, function: FuncId) -> Address {
        let routine = &self.code.routines[function];
        self.stack.extend_from_slice(&routine.blank_frame);
        routine.entry
    }

    /// Curried application, in the eval/apply style (Marlow and Peyton Jones): the caller compares the arguments
    /// with the closure's arity. The frame holds a closure and any number of arguments for it.
    fn apply(&mut self) -> Outcome<Applied> {
        let callee = self.stack[self.frame];
        let Some((Kind::Closure(closure), fields)) = self.heap.object(callee) else {
            // The call has not begun, so the trace must not show it as a caller too.
            if matches!(self.code.instructions[self.address], Instruction::Call { .. }) {
                self.continuations.pop();
            }
            return fail(Fault::ExpectedClosure, Evidence::Value(callee));
        };
        let given = self.stack.len() - self.frame - 1;
        let wanted = (closure.arity - closure.supplied) as usize;

        // 1. Too few arguments make a partial application.
        if given < wanted {
            let fields = [fields, &self.stack[self.frame + 1..]].concat();
            let kind = Kind::Closure(Closure { supplied: closure.supplied + given as u32, ..closure });
            return Ok(Applied::Partial(self.heap.allocate(kind, fields)));
        }
        // 2. Of too many, the surplus waits under the frame for the function's result.
        if given > wanted {
            let surplus = given - wanted;
            self.continuations.push(Continuation::Apply { call: self.address, surplus });
            self.stack[self.frame..].rotate_right(surplus);
            self.frame += surplus;
        }
        // 3. The arguments that a partial application has kept come before the new ones.
        if closure.supplied > 0 {
            let supplied = &fields[fields.len() - closure.supplied as usize..];
            self.stack.splice(self.frame + 1..self.frame + 1, supplied.iter().copied());
        }
        Ok(Applied::Running(self.enter(self.closure_shape(closure).code)))
    }

    /// Drops the frame, and hands `result` to the innermost continuation.
    #[inline(always)]
    pub(super) fn leave(&mut self, mut result: Value) -> Outcome<Address> {
        loop {
            self.stack.truncate(self.frame);
            match self.continuations.pop() {
                None => return ask(Request::Exit),
                Some(Continuation::Return { call, frame }) => {
                    (self.address, self.frame) = (call, frame);
                    self.complete(result);
                    return Ok(self.address);
                }
                Some(Continuation::Apply { call, surplus }) => {
                    (self.address, self.frame) = (call, self.frame - surplus);
                    self.stack.insert(self.frame, result);
                    match self.apply()? {
                        Applied::Running(entry) => return Ok(entry),
                        Applied::Partial(closure) => result = closure,
                    }
                }
            }
        }
    }

    pub(super) fn closure_shape(&self, closure: Closure) -> ClosureShape {
        self.program.tables.shapes[Idx::from_raw(closure.function)]
            .closure()
            .expect("a closure has a closure's shape")
    }
}
