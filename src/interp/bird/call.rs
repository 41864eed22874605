//! Application. A function runs as soon as it has its last argument, and a call in tail position takes no stack.

use la_arena::Idx;

use super::check::fail;
use super::{Continuation, Control, Machine, Operand, Outcome, Pause, State};
use crate::front::bird::ast::{Expr, ExprId, FunctionId};
use crate::interp::failure::Evidence;
use crate::interp::heap::{Closure, Kind};
use crate::interp::process::Request;
use crate::runtime::fault::Fault;

impl Machine<'_> {
    /// Takes the application `call` one step further. The newest operands are a callee and `held` arguments for
    /// it, and `next` is the number of the first argument that has not been evaluated.
    #[inline(always)]
    pub(super) fn apply(&mut self, call: ExprId, next: u32, held: u32) -> Outcome<Control> {
        let position = self.state.operands.len() - held as usize - 1;
        let callee = self.state.operands[position];
        let closure = self.closure(Operand::new(callee, call))?;
        let supplied = closure.supplied + held;
        let argument = match &self.program.exprs[call] {
            Expr::Apply { args, .. } | Expr::Call { args, .. } => args.get(next as usize),
            // A `parallel` has only the channel, which is held already.
            _ => None,
        };

        if supplied == closure.arity {
            // The function runs now. Its result is applied to any arguments that are left.
            if argument.is_some() {
                self.state.continuations.push(Continuation::Callee { call, next });
            }
            self.state.make_frame(call, closure, position);
            Ok(Control::Enter(Idx::from_raw(closure.function)))
        } else if let Some(&argument) = argument {
            self.evaluate(argument, Continuation::Argument { call, next: next + 1, held: held + 1 })
        } else {
            // Too few arguments make a new closure, which remembers them: a partial application.
            let State { heap, operands, .. } = &mut self.state;
            let fields = [heap.fields(callee), &operands[position + 1..]].concat();
            operands.truncate(position);
            Ok(Control::Return(heap.allocate(Kind::Closure(Closure { supplied, ..closure }), fields)))
        }
    }

    /// Starts the body of `function`. A Bird program can only loop by calling, so this is the one place that must
    /// let other processes have a turn, watch the limits, and collect garbage: the machine's safepoint.
    pub(super) fn enter(&mut self, function: FunctionId, fuel: &mut u32) -> Outcome<Control> {
        let function = &self.program.functions[function];
        if *fuel == 0 {
            return Err(Pause::Ask(Request::Turn, function.span));
        }
        *fuel -= 1;

        let State { variables, continuations, operands, stack_room, heap, defs, kept, .. } = &mut self.state;
        let stack =
            size_of_val(&variables[..]) + size_of_val(&continuations[..]) + size_of_val(&operands[..]);
        if stack > *stack_room {
            return fail(Fault::StackOverflow, Evidence::None, function.span);
        }
        if heap.is_full(0) {
            let has_room = heap.collect(0, |visit| {
                let globals = defs.values_mut().chain(kept.values_mut());
                variables.iter_mut().chain(operands.iter_mut()).chain(globals).for_each(visit);
            });
            if !has_room {
                return fail(Fault::OutOfMemory, Evidence::None, function.span);
            }
        }
        Ok(Control::Evaluate(function.body))
    }
}

impl State {
    /// Moves the callee at `position` among the operands, and the arguments after it, into a new frame.
    fn make_frame(&mut self, call: ExprId, closure: Closure, position: usize) {
        // 1. The variables of the `let`s that end with this call are not needed again.
        while let Some(Continuation::EndLet) = self.continuations.last() {
            self.continuations.pop();
            self.variables.pop();
        }
        // 2. If the running function has nothing left to do but return, this is a tail call, and the new frame
        //    replaces its frame.
        if let Some(Continuation::Caller { .. }) = self.continuations.last() {
            self.variables.truncate(self.frame);
        } else {
            self.continuations.push(Continuation::Caller { call, frame: self.frame });
            self.frame = self.variables.len();
        }
        // 3. The frame starts with the closure, the arguments that it had already, and the new ones.
        let callee = self.operands[position];
        let fields = self.heap.fields(callee);
        self.variables.push(callee);
        self.variables.extend(&fields[fields.len() - closure.supplied as usize..]);
        self.variables.extend(&self.operands[position + 1..]);
        self.operands.truncate(position);
    }
}
