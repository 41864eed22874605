//! Application, calls and returns. Each function here gives the address at which the machine goes on, and each
//! call burns fuel.

use la_arena::Idx;

use super::code::{Address, Position, Register};
use super::{Culprit, Machine, Outcome, ask, fail};
use crate::front::bird::ast::FunctionId;
use crate::interp::failure::Evidence;
use crate::interp::heap::{Closure, Kind, Value};
use crate::interp::process::Request;
use crate::runtime::fault::Fault;

/// A closure in a register, with the arguments that have been evaluated for it in those that follow.
#[derive(Clone, Copy)]
struct Application {
    callee: Register,
    closure: Closure,
    held: u32,
}

impl Application {
    fn is_complete(&self) -> bool {
        self.closure.supplied + self.held == self.closure.arity
    }
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn call(
        &mut self,
        first: Register,
        def: FunctionId,
        position: Position,
        address: Address,
        fuel: &mut u32,
    ) -> Outcome<Address> {
        burn(fuel)?;
        let args = self.open_frame(first, def, position, address) + first as usize;
        if position == Position::Tail {
            self.move_down(args, self.state.frame, self.code.routines[def].given as usize);
        }
        self.enter(def)
    }

    #[inline(always)]
    pub(super) fn argument(
        &mut self,
        tracker: Register,
        newest: Register,
        address: Address,
        fuel: &mut u32,
    ) -> Outcome<Address> {
        let application = self.application(tracker, newest)?;
        if !application.is_complete() {
            return Ok(address + 2);
        }
        burn(fuel)?;
        self.set(tracker, Value::Integer(newest.into()));
        let spent = self.state.frame + application.callee as usize..self.state.frame + newest as usize;
        let entry = self.apply(application, newest, Position::Inner, address);
        // These stay below the top until the last argument, and must keep nothing alive.
        self.state.stack[spent].fill(Value::Null);
        entry
    }

    #[inline(always)]
    pub(super) fn last_argument(
        &mut self,
        tracker: Register,
        newest: Register,
        position: Position,
        address: Address,
        fuel: &mut u32,
    ) -> Outcome<Address> {
        let application = self.application(tracker, newest)?;
        if !application.is_complete() {
            let partial = self.partial(application);
            self.set(tracker, partial);
            return Ok(address + 1);
        }
        burn(fuel)?;
        self.apply(application, tracker, position, address)
    }

    #[inline(always)]
    fn application(&self, tracker: Register, newest: Register) -> Outcome<Application> {
        let callee = self.number_in(tracker) as Register;
        Ok(Application { callee, closure: self.closure(self.register(callee))?, held: newest - callee })
    }

    /// A copy of the closure that has the held arguments too.
    fn partial(&mut self, Application { callee, closure, held }: Application) -> Value {
        let held_values = &self.state.stack[self.state.frame + callee as usize + 1..][..held as usize];
        let fields = [self.state.heap.fields(self.register(callee)), held_values].concat();
        self.state
            .heap
            .allocate(Kind::Closure(Closure { supplied: closure.supplied + held, ..closure }), fields)
    }

    /// Makes a frame of the arguments that the closure had, the held ones, and the closure.
    #[inline(always)]
    fn apply(
        &mut self,
        Application { callee, closure, held }: Application,
        result: Register,
        position: Position,
        address: Address,
    ) -> Outcome<Address> {
        let (function, value) = (Idx::from_raw(closure.function), self.register(callee));
        let args = self.open_frame(result, function, position, address) + callee as usize + 1;
        let (frame, supplied, held) = (self.state.frame, closure.supplied as usize, held as usize);
        if frame + supplied <= args {
            self.move_down(args, frame + supplied, held);
        } else {
            self.state.stack.copy_within(args..args + held, frame + supplied);
        }
        if supplied > 0 {
            let fields = self.state.heap.fields(value);
            self.state.stack[frame..][..supplied].copy_from_slice(&fields[fields.len() - supplied..]);
        }
        self.state.stack[frame + supplied + held] = value;
        self.enter(function)
    }

    /// The new frame starts at `result`, unless it takes the place of the caller's. Gives where that one started.
    #[inline(always)]
    fn open_frame(
        &mut self,
        result: Register,
        function: FunctionId,
        position: Position,
        address: Address,
    ) -> usize {
        let (caller, state) = (self.state.frame, &mut self.state);
        if position == Position::Inner {
            state.callers.push((address, caller));
            state.frame += result as usize;
        }
        let end = state.frame + self.code.routines[function].registers as usize;
        if state.stack.len() < end {
            state.stack.resize(end, Value::Null);
        }
        caller
    }

    /// A loop is quicker than `memmove` for so few.
    #[inline(always)]
    fn move_down(&mut self, from: usize, to: usize, count: usize) {
        (0..count).for_each(|offset| self.state.stack[to + offset] = self.state.stack[from + offset]);
    }

    /// Every loop is a call, so here is where memory is watched.
    #[inline(always)]
    fn enter(&mut self, function: FunctionId) -> Outcome<Address> {
        let (routine, state) = (&self.code.routines[function], &mut self.state);
        let top = state.frame + routine.given as usize;
        if top * size_of::<Value>() + size_of_val(&state.callers[..]) > state.stack_room {
            return fail(Fault::StackOverflow, Evidence::None, Culprit::Entered(function));
        }
        if state.heap.is_full(0) {
            let has_room = state.heap.collect(0, |visit| {
                let globals = state.defs.values_mut().chain(state.kept.values_mut());
                state.stack[..top].iter_mut().chain(globals).for_each(visit)
            });
            if !has_room {
                return fail(Fault::OutOfMemory, Evidence::None, Culprit::Entered(function));
            }
        }
        Ok(routine.entry)
    }

    #[inline(always)]
    pub(super) fn leave(&mut self, result: Value) -> Address {
        let (call, frame) = self.state.callers.pop().expect("the main expression does not return");
        self.set(0, result);
        self.state.frame = frame;
        call + 1
    }
}

#[inline(always)]
fn burn(fuel: &mut u32) -> Outcome<()> {
    let Some(left) = fuel.checked_sub(1) else { return ask(Request::Turn) };
    *fuel = left;
    Ok(())
}
