//! What the operators compute, and what they demand of their operands. An operand comes with its
//! expression, which is where a failure is reported.

use la_arena::Idx;

use super::{Machine, Outcome, Step};
use crate::front::bird::ast::{Binary, Expr, ExprId, Name, Unary};
use crate::interp::failure::{Evidence, Failure};
use crate::interp::heap::{Closure, EndId, Kind, Value};
use crate::interp::process::Request;
use crate::runtime::fault::Fault;
use crate::runtime::layout::wrap;

type Operand = (ExprId, Value);

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn unary(&mut self, expr: ExprId, operator: Unary, (at, value): Operand) -> Outcome<Step> {
        let number = |number| Step::Deliver(Value::Integer(wrap(number)));
        let truth = |truth| Step::Deliver(Value::boolean(truth));
        Ok(match operator {
            Unary::Negate => number(-self.integer(value, at)?),
            Unary::After => number(self.integer(value, at)? + 1),
            Unary::Before => number(self.integer(value, at)? - 1),
            Unary::IsInt => truth(matches!(value, Value::Integer(_))),
            Unary::IsBool => truth(matches!(value, Value::False | Value::True)),
            Unary::IsTuple => truth(matches!(self.heap.object(value), Some((Kind::Tuple, _)))),
            Unary::Print => self.ask(Request::Print(value), expr),
            Unary::Sleep => self.ask(Request::Sleep(self.integer(value, at)?), expr),
            Unary::Receive => self.ask(Request::Receive(self.channel(value, at)?), expr),
            Unary::Parallel => {
                self.closure(value, at)?;
                self.operands.push(value);
                self.ask(Request::Fork, expr)
            }
        })
    }

    /// Checks a left operand, before the right one is evaluated.
    #[inline(always)]
    pub(super) fn check_operand(&self, operator: Binary, (at, value): Operand) -> Outcome<()> {
        match operator {
            Binary::Equal => Ok(()),
            Binary::And | Binary::Or => self.boolean(value, at).map(drop),
            _ => self.integer(value, at).map(drop),
        }
    }

    #[inline(always)]
    pub(super) fn binary(&self, operator: Binary, left: Operand, right: Operand) -> Outcome<Value> {
        let integer = |(at, value): Operand| self.integer(value, at);
        let boolean = |(at, value): Operand| self.boolean(value, at);
        let divisor = |operand: Operand| match integer(operand)? {
            0 => Err(self.fail(Fault::DivisionByZero, Evidence::None, operand.0)),
            number => Ok(number),
        };
        Ok(match operator {
            Binary::Equal => Value::boolean(left.1 == right.1),
            Binary::Or => Value::boolean(boolean(left)? | boolean(right)?),
            Binary::And => Value::boolean(boolean(left)? & boolean(right)?),
            Binary::Less => Value::boolean(integer(left)? < integer(right)?),
            Binary::Greater => Value::boolean(integer(left)? > integer(right)?),
            Binary::Add => Value::Integer(wrap(integer(left)? + integer(right)?)),
            Binary::Subtract => Value::Integer(wrap(integer(left)? - integer(right)?)),
            Binary::Multiply => Value::Integer(wrap(integer(left)?.wrapping_mul(integer(right)?))),
            Binary::Divide => Value::Integer(wrap(integer(left)? / divisor(right)?)),
            Binary::Remainder => Value::Integer(integer(left)? % divisor(right)?),
        })
    }

    #[inline(always)]
    fn integer(&self, value: Value, at: ExprId) -> Outcome<i64> {
        let Value::Integer(number) = value else { return self.reject(Fault::ExpectedInteger, value, at) };
        Ok(number)
    }

    #[inline(always)]
    pub(super) fn boolean(&self, value: Value, at: ExprId) -> Outcome<bool> {
        match value {
            Value::False => Ok(false),
            Value::True => Ok(true),
            _ => self.reject(Fault::ExpectedBoolean, value, at),
        }
    }

    pub(super) fn channel(&self, value: Value, at: ExprId) -> Outcome<EndId> {
        let Value::Channel(end) = value else { return self.reject(Fault::ExpectedChannel, value, at) };
        Ok(end)
    }

    pub(super) fn sendable(&self, value: Value, at: ExprId) -> Outcome<Value> {
        match value {
            Value::Integer(_) | Value::False | Value::True => Ok(value),
            _ => self.reject(Fault::Unsendable, value, at),
        }
    }

    #[inline(always)]
    pub(super) fn closure(&self, value: Value, at: ExprId) -> Outcome<Closure> {
        match self.heap.object(value) {
            Some((Kind::Closure(closure), _)) => Ok(closure),
            _ => self.reject(Fault::ExpectedClosure, value, at),
        }
    }

    #[inline(always)]
    pub(super) fn tuple(&self, value: Value, at: ExprId) -> Outcome<()> {
        match self.heap.object(value) {
            Some((Kind::Tuple, _)) => Ok(()),
            _ => self.reject(Fault::ExpectedTuple, value, at),
        }
    }

    #[inline(always)]
    pub(super) fn element_position(&self, tuple: Value, index: Value, at: ExprId) -> Outcome<usize> {
        let (index, length) = (self.integer(index, at)?, self.heap.fields(tuple).len());
        let position = usize::try_from(index).ok().filter(|&position| position < length);
        position.ok_or_else(|| self.fail(Fault::IndexOutOfBounds, Evidence::Index { index, length }, at))
    }

    pub(super) fn field_position(&self, record: Value, field: &Name) -> Outcome<usize> {
        if let Some((Kind::Record { shape }, _)) = self.heap.object(record)
            && let Expr::Record(fields) = &self.program.exprs[Idx::from_raw(shape)]
            && let Some(position) = fields.iter().position(|(name, _)| name.text == field.text)
        {
            return Ok(position);
        }
        Err(Failure::new(Fault::MissingField, Evidence::Field(record, field.text.clone()), field.span))
    }

    fn reject<T>(&self, fault: Fault, value: Value, at: ExprId) -> Outcome<T> {
        Err(self.fail(fault, Evidence::Value(value), at))
    }

    #[cold]
    fn fail(&self, fault: Fault, evidence: Evidence, at: ExprId) -> Box<Failure> {
        Failure::new(fault, evidence, self.program.spans[at])
    }
}
