//! Lowers curried application to calls that take many arguments at once, in the manner called eval/apply.
//!
//! A function must run as soon as its last argument arrives, before the next is evaluated. That order
//! shows only if the next argument does something, so arguments are cut into groups: one that may do
//! something, and the inert ones after it. Every closure check is reported at the application's span.

use super::Lowering;
use super::expr::{Context, Outcome};
use crate::anf::{Action, Atom, Callee, Comparison, End, Op, Rep, Span, Test};
use crate::front::bird::ast::{Expr, ExprId};
use crate::with_room_to_recurse;

impl Lowering<'_> {
    pub(super) fn application(
        &mut self,
        callee: ExprId,
        args: &[ExprId],
        context: Context,
        span: Span,
    ) -> Outcome {
        let Some(def) = self.program.def_named_by(callee) else {
            let closure = self.value(callee);
            return self.apply_unknown(closure, args, context, span);
        };
        let Some((taken, surplus)) = args.split_at_checked(self.program.functions[def].params.len()) else {
            let (closure, args) = (self.def_closure(def), self.values(args));
            return self.apply(closure, &args, context, span);
        };
        let (callee, taken) = (Callee::Function(self.defs[def]), self.values(taken));
        if surplus.is_empty() {
            return self.call(callee, taken, context, span);
        }
        let result = self.code.compute(Rep::Value, Op::Call(callee), taken, span);
        self.apply_unknown(result, surplus, context, span)
    }

    /// Usually the closure still wants arguments when the last group is reached, and takes them all in one
    /// call. If instead it runs `early`, it is fed a group at a time.
    fn apply_unknown(&mut self, closure: Atom, args: &[ExprId], context: Context, span: Span) -> Outcome {
        self.check(Test::Closure, closure, span);
        let mut groups: Vec<_> = args.chunk_by(|_, &next| self.is_inert(next)).collect();
        let last = groups.pop().unwrap_or_default();
        if groups.is_empty() {
            let args = self.values(last);
            return self.apply(closure, &args, context, span);
        }

        let arity = self.code.compute(Rep::I64, Op::Arity, [closure], span);
        let before_last = Atom::I64((args.len() - last.len()) as i64);
        let early = self.code.compute(Rep::Bool, Op::Compare(Comparison::Le), [arity, before_last], span);
        self.code.name(early, "early");

        let (mut fed, mut all) = (closure, Vec::new());
        for group in groups {
            let group = self.values(group);
            let then = self.block(Context::Operand, |this| {
                let result =
                    this.code.compute(Rep::Value, Op::Call(Callee::Apply), operands(fed, &group), span);
                this.check(Test::Closure, result, span);
                Outcome::Value(result)
            });
            let otherwise = self.block(Context::Operand, |_| Outcome::Value(closure));
            fed = self.code.bind(Rep::Value, Action::If { condition: early, then, otherwise }, span);
            all.extend(group);
        }
        let last = self.values(last);
        all.extend(&last);
        let then = self.block(context, |this| this.apply(fed, &last, context, span));
        let otherwise = self.block(context, |this| this.apply(closure, &all, context, span));
        self.branch(Action::If { condition: early, then, otherwise }, context, span)
    }

    fn apply(&mut self, closure: Atom, args: &[Atom], context: Context, span: Span) -> Outcome {
        self.call(Callee::Apply, operands(closure, args), context, span)
    }

    fn call(&mut self, callee: Callee, args: Vec<Atom>, context: Context, span: Span) -> Outcome {
        match context {
            Context::Tail => Outcome::End(End::TailCall { callee, args, span }),
            Context::Operand => Outcome::Value(self.code.compute(Rep::Value, Op::Call(callee), args, span)),
        }
    }

    /// Whether evaluating `expr` can neither fail, have an effect, nor read what might change.
    fn is_inert(&self, expr: ExprId) -> bool {
        match &self.program.exprs[expr] {
            Expr::Integer(_) | Expr::Boolean(_) | Expr::Name(_) | Expr::Fun(_) => true,
            Expr::Tuple(_) | Expr::Record(_) => with_room_to_recurse(|| {
                self.program.children(expr).into_iter().all(|part| self.is_inert(part))
            }),
            _ => false,
        }
    }
}

fn operands(closure: Atom, args: &[Atom]) -> Vec<Atom> {
    [&[closure], args].concat()
}
