//! The order of evaluation: left to right, with each part checked as soon as its value is known.

use super::{Continuation, Machine, Outcome, Step, closure_kind};
use crate::front::bird::ast::{Binary, Expr, ExprId, Meaning, Slot};
use crate::interp::heap::{Kind, Value};
use crate::interp::process::Request;

impl Machine<'_> {
    /// Gives the value of `expr` if it has no parts, and otherwise starts on the first.
    #[inline(always)]
    pub(super) fn evaluate(&mut self, expr: ExprId) -> Outcome<Step> {
        let program = self.program;
        Ok(match program.exprs[expr] {
            Expr::Integer(number) => Step::Deliver(Value::Integer(number)),
            Expr::Boolean(truth) => Step::Deliver(Value::boolean(truth)),
            Expr::Name(_) => Step::Deliver(self.meaning(expr)),
            Expr::Input => self.ask(Request::Input, expr),
            Expr::Fun(fun) => {
                let captured: Vec<_> =
                    program.captures[fun].iter().map(|it| self.variable(it.from)).collect();
                Step::Deliver(self.heap.allocate(closure_kind(program, fun), captured))
            }
            Expr::Apply { callee, .. } | Expr::Call { callee, .. } => match self.at_hand(callee) {
                Some(callee) => self.apply(callee, expr, 0)?,
                None => {
                    self.continuations.push(Continuation::Callee { application: expr, next: 0 });
                    Step::Evaluate(callee)
                }
            },
            Expr::Binary(operator, left, right) => match self.in_one_step(left)? {
                Some(value) => self.after_left(expr, operator, (left, value), right)?,
                None => self.start(expr, 0, left),
            },
            Expr::If { condition, then, otherwise } => match self.in_one_step(condition)? {
                Some(value) => Step::Evaluate(if self.boolean(value, condition)? { then } else { otherwise }),
                None => self.start(expr, 0, condition),
            },
            Expr::Unary(_, first)
            | Expr::Send { channel: first, .. }
            | Expr::Let { value: first, .. }
            | Expr::Element { tuple: first, .. }
            | Expr::Field { record: first, .. } => self.start(expr, 0, first),
            Expr::Tuple(ref elements) => self.start(expr, 0, elements[0]),
            Expr::Record(ref fields) => self.start(expr, 0, fields[0].1),
            Expr::Missing => unreachable!("the program was checked"),
        })
    }

    #[inline(always)]
    pub(super) fn deliver(&mut self, value: Value) -> Outcome<Step> {
        match self.continuations.pop().unwrap_or(Continuation::Exit) {
            Continuation::Part(expr, part) => self.after_part(expr, part, value),
            Continuation::Callee { application, next } => self.apply(value, application, next),
            Continuation::Argument { application, next, held } => {
                self.operands.push(value);
                self.gather_arguments(application, next, held)
            }
            Continuation::Unbind => {
                self.variables.pop();
                Ok(Step::Deliver(value))
            }
            Continuation::Return { frame, .. } => {
                self.variables.truncate(self.frame - 1);
                self.frame = frame;
                Ok(Step::Deliver(value))
            }
            Continuation::Print => Ok(self.ask(Request::Print(value), self.program.main)),
            Continuation::Keep(binding) => {
                self.kept.insert(binding, value);
                Ok(Step::Deliver(value))
            }
            Continuation::Exit => Ok(self.ask(Request::Exit, self.program.main)),
        }
    }

    /// Goes on with `expr`, now that its part number `part` has turned out to be `value`.
    #[inline(always)]
    fn after_part(&mut self, expr: ExprId, part: u32, value: Value) -> Outcome<Step> {
        Ok(match (&self.program.exprs[expr], part) {
            (&Expr::Let { body, .. }, _) => {
                self.variables.push(value);
                if !self.is_in_tail_position() {
                    self.continuations.push(Continuation::Unbind);
                }
                Step::Evaluate(body)
            }
            (&Expr::If { condition, then, otherwise }, _) => {
                Step::Evaluate(if self.boolean(value, condition)? { then } else { otherwise })
            }
            (&Expr::Unary(operator, operand), _) => self.unary(expr, operator, (operand, value))?,

            (&Expr::Binary(operator, left, right), 0) => {
                self.after_left(expr, operator, (left, value), right)?
            }
            (&Expr::Binary(operator, left, right), _) => {
                let earlier = self.pop();
                Step::Deliver(self.binary(operator, (left, earlier), (right, value))?)
            }

            (&Expr::Send { channel, value: message }, 0) => {
                self.channel(value, channel)?;
                self.hold(value, expr, 1, message)
            }
            (&Expr::Send { channel, value: message }, _) => {
                let end = self.pop();
                self.ask(Request::Send(self.channel(end, channel)?, self.sendable(value, message)?), expr)
            }

            (Expr::Tuple(elements), _) => match elements.get(part as usize + 1) {
                Some(&next) => self.hold(value, expr, part + 1, next),
                None => self.build(Kind::Tuple, part, value),
            },
            (Expr::Record(fields), _) => match fields.get(part as usize + 1) {
                Some(&(_, next)) => self.hold(value, expr, part + 1, next),
                None => self.build(Kind::Record { shape: expr.into_raw() }, part, value),
            },

            (&Expr::Element { tuple, index, .. }, 0) => {
                self.tuple(value, tuple)?;
                self.hold(value, expr, 1, index)
            }
            (&Expr::Element { index, store, .. }, 1) => {
                let tuple = self.pop();
                let position = self.element_position(tuple, value, index)?;
                self.access(expr, tuple, position, store)
            }
            (Expr::Field { field, store, .. }, 0) => {
                let position = self.field_position(value, field)?;
                self.access(expr, value, position, *store)
            }
            (Expr::Element { .. } | Expr::Field { .. }, _) => {
                let Value::Integer(position) = self.pop() else { unreachable!("`access` left a position") };
                let object = self.pop();
                self.heap.store(object, position as usize, value);
                Step::Deliver(value)
            }
            _ => unreachable!("the expression has no such part"),
        })
    }

    #[inline(always)]
    fn after_left(
        &mut self,
        expr: ExprId,
        operator: Binary,
        left: (ExprId, Value),
        right: ExprId,
    ) -> Outcome<Step> {
        if let Some(value) = self.at_hand(right) {
            return Ok(Step::Deliver(self.binary(operator, left, (right, value))?));
        }
        self.check_operand(operator, left)?;
        Ok(self.hold(left.1, expr, 1, right))
    }

    /// Reads a field that is known to exist, or starts on the value to `store` there.
    #[inline(always)]
    fn access(&mut self, expr: ExprId, object: Value, position: usize, store: Option<ExprId>) -> Step {
        let Some(store) = store else { return Step::Deliver(self.heap.fields(object)[position]) };
        self.operands.push(object);
        self.hold(Value::Integer(position as i64), expr, 2, store)
    }

    /// An object of the `held` newest operands and `last`.
    #[inline(always)]
    fn build(&mut self, kind: Kind, held: u32, last: Value) -> Step {
        let earlier = self.operands.drain(self.operands.len() - held as usize..);
        Step::Deliver(self.heap.allocate(kind, earlier.chain([last])))
    }

    /// Starts on `child`, which is part number `part` of `expr`.
    #[inline(always)]
    fn start(&mut self, expr: ExprId, part: u32, child: ExprId) -> Step {
        self.continuations.push(Continuation::Part(expr, part));
        self.at_hand(child).map_or(Step::Evaluate(child), Step::Deliver)
    }

    /// Puts `value` by, and starts on the next part.
    #[inline(always)]
    fn hold(&mut self, value: Value, expr: ExprId, part: u32, child: ExprId) -> Step {
        self.operands.push(value);
        self.start(expr, part, child)
    }

    /// The value of `expr` if it is at hand, or is one operation on values that are.
    #[inline(always)]
    pub(super) fn in_one_step(&self, expr: ExprId) -> Outcome<Option<Value>> {
        Ok(match self.program.exprs[expr] {
            Expr::Binary(operator, left, right) => match (self.at_hand(left), self.at_hand(right)) {
                (Some(first), Some(second)) => Some(self.binary(operator, (left, first), (right, second))?),
                _ => None,
            },
            Expr::Element { tuple, index, store: None } => match (self.at_hand(tuple), self.at_hand(index)) {
                (Some(object), Some(position)) => {
                    self.tuple(object, tuple)?;
                    Some(self.heap.fields(object)[self.element_position(object, position, index)?])
                }
                _ => None,
            },
            _ => self.at_hand(expr),
        })
    }

    /// The value of a number or a name. Most operands are one of these, and are not worth a step.
    #[inline(always)]
    pub(super) fn at_hand(&self, expr: ExprId) -> Option<Value> {
        match self.program.exprs[expr] {
            Expr::Integer(number) => Some(Value::Integer(number)),
            Expr::Name(_) => Some(self.meaning(expr)),
            _ => None,
        }
    }

    #[inline(always)]
    fn meaning(&self, name: ExprId) -> Value {
        match self.program.meanings[name] {
            Meaning::Variable(_, slot) => self.variable(slot),
            Meaning::Def(def) => self.operands[def.into_raw().into_u32() as usize],
            Meaning::Kept(binding) => self.kept[binding],
        }
    }

    #[inline(always)]
    fn variable(&self, slot: Slot) -> Value {
        match slot {
            Slot::Local(index) => self.variables[self.frame + index as usize],
            Slot::Captured(index) => self.heap.fields(self.variables[self.frame - 1])[index as usize],
        }
    }
}
