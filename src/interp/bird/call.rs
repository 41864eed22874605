//! Application. A function runs when its last argument arrives, before any further one is evaluated, and a
//! call in tail position takes the place of its caller.

use la_arena::Idx;

use super::{Continuation, Machine, Outcome, Step};
use crate::front::bird::ast::{Expr, ExprId, FunctionId};
use crate::interp::failure::{Evidence, Failure};
use crate::interp::heap::{Closure, Kind, Value};
use crate::runtime::fault::Fault;
use crate::runtime::layout::WORD;

impl Machine<'_> {
    /// Applies `callee` to the arguments of `application` from `next` on.
    #[inline(always)]
    pub(super) fn apply(&mut self, callee: Value, application: ExprId, next: u32) -> Outcome<Step> {
        self.operands.push(callee);
        self.gather_arguments(application, next, 0)
    }

    /// Evaluates arguments until the closure, which lies under `held` of them, has enough or none is left.
    #[inline(always)]
    pub(super) fn gather_arguments(
        &mut self,
        application: ExprId,
        mut next: u32,
        mut held: u32,
    ) -> Outcome<Step> {
        let closure = self.closure(self.operands[self.operands.len() - 1 - held as usize], application)?;
        let args = match &self.program.exprs[application] {
            Expr::Apply { args, .. } | Expr::Call { args, .. } => &args[..],
            _ => &[],
        };
        while closure.supplied + held < closure.arity {
            let Some(&arg) = args.get(next as usize) else { return Ok(self.partial(closure, held)) };
            (next, held) = (next + 1, held + 1);
            let Some(value) = self.in_one_step(arg)? else {
                self.continuations.push(Continuation::Argument { application, next, held });
                return Ok(Step::Evaluate(arg));
            };
            self.operands.push(value);
        }
        if (next as usize) < args.len() {
            self.continuations.push(Continuation::Callee { application, next });
        }
        Ok(self.call(closure, held, application))
    }

    /// A copy of the closure that has the held arguments too.
    fn partial(&mut self, closure: Closure, held: u32) -> Step {
        let start = self.operands.len() - held as usize;
        let fields = [self.heap.fields(self.operands[start - 1]), &self.operands[start..]].concat();
        self.operands.truncate(start - 1);
        let kind = Kind::Closure(Closure { supplied: closure.supplied + held, ..closure });
        Step::Deliver(self.heap.allocate(kind, fields))
    }

    /// Makes a frame of the closure, the arguments that it had, and the held ones.
    #[inline(always)]
    fn call(&mut self, closure: Closure, held: u32, call: ExprId) -> Step {
        if self.is_in_tail_position() {
            self.variables.truncate(self.frame - 1);
        } else {
            self.continuations.push(Continuation::Return { call, frame: self.frame });
        }
        let start = self.operands.len() - held as usize;
        let callee = self.operands[start - 1];
        self.variables.push(callee);
        self.frame = self.variables.len();
        if closure.supplied > 0 {
            let fields = self.heap.fields(callee);
            self.variables.extend(&fields[fields.len() - closure.supplied as usize..]);
        }
        // A loop is quicker than `memcpy` for so few.
        self.operands[start..].iter().for_each(|&argument| self.variables.push(argument));
        self.operands.truncate(start - 1);
        Step::Enter(Idx::from_raw(closure.function), call)
    }

    /// Whether all that the running function will do with the next value is return it.
    pub(super) fn is_in_tail_position(&self) -> bool {
        matches!(self.continuations.last(), Some(Continuation::Return { .. }))
    }

    /// Every loop is a call, so here is where memory is watched. Every live value is on a stack.
    #[inline(always)]
    pub(super) fn enter(&mut self, function: FunctionId) -> Outcome<Step> {
        let function = &self.program.functions[function];
        if (self.variables.len() + self.operands.len() + self.continuations.len()) * WORD > self.limits.stack
        {
            return Err(Failure::new(Fault::StackOverflow, Evidence::None, function.span));
        }
        if self.heap.is_full() {
            self.heap
                .collect(self.variables.iter_mut().chain(&mut self.operands).chain(self.kept.values_mut()));
            if self.heap.bytes() > self.limits.heap {
                return Err(Failure::new(Fault::OutOfMemory, Evidence::None, function.span));
            }
        }
        Ok(Step::Evaluate(function.body))
    }

    /// Finishes a `parallel`, whose closure is the newest operand.
    pub(super) fn after_fork(&mut self, is_child: bool, channel: Value) -> Outcome<Step> {
        let Step::Ask(parallel) = self.resume else { unreachable!("the fork was asked for") };
        if !is_child {
            self.pop();
            return Ok(Step::Deliver(channel));
        }
        self.continuations.push(Continuation::Exit);
        self.operands.push(channel);
        self.gather_arguments(parallel, 0, 1)
    }
}
