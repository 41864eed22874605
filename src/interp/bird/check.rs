//! What the operations demand of their operands, in the order of the table of run-time errors in `docs/bird.md`.
//! Each check gives what the operation needs of the value, or else the error.

use la_arena::Idx;

use super::{Machine, Operand, Outcome, Pause};
use crate::anf::Span;
use crate::front::bird::ast::{Expr, Name};
use crate::interp::failure::{Evidence, Failure};
use crate::interp::heap::{Closure, EndId, Kind, Value};
use crate::runtime::fault::Fault;

pub fn fail<T>(fault: Fault, evidence: Evidence, at: Span) -> Outcome<T> {
    Err(Pause::Fail(Failure::new(fault, evidence, at)))
}

impl Machine<'_> {
    fn reject<T>(&self, fault: Fault, operand: Operand) -> Outcome<T> {
        fail(fault, Evidence::Value(operand.value), self.program.spans[operand.expr])
    }

    pub(super) fn integer(&self, operand: Operand) -> Outcome<i64> {
        match operand.value {
            Value::Integer(number) => Ok(number),
            _ => self.reject(Fault::ExpectedInteger, operand),
        }
    }

    pub(super) fn boolean(&self, operand: Operand) -> Outcome<bool> {
        match operand.value {
            Value::False => Ok(false),
            Value::True => Ok(true),
            _ => self.reject(Fault::ExpectedBoolean, operand),
        }
    }

    pub(super) fn elements(&self, operand: Operand) -> Outcome<&[Value]> {
        match self.state.heap.object(operand.value) {
            Some((Kind::Tuple, elements)) => Ok(elements),
            _ => self.reject(Fault::ExpectedTuple, operand),
        }
    }

    pub(super) fn element_position(&self, tuple: Operand, index: Operand) -> Outcome<usize> {
        let length = self.elements(tuple)?.len();
        let number = self.integer(index)?;
        if number < 0 || number >= length as i64 {
            let evidence = Evidence::Index { index: number, length };
            return fail(Fault::IndexOutOfBounds, evidence, self.program.spans[index.expr]);
        }
        Ok(number as usize)
    }

    #[inline]
    pub(super) fn closure(&self, operand: Operand) -> Outcome<Closure> {
        match self.state.heap.object(operand.value) {
            Some((Kind::Closure(closure), _)) => Ok(closure),
            _ => self.reject(Fault::ExpectedClosure, operand),
        }
    }

    pub(super) fn divisor(&self, operand: Operand) -> Outcome<i64> {
        match self.integer(operand)? {
            0 => fail(Fault::DivisionByZero, Evidence::None, self.program.spans[operand.expr]),
            number => Ok(number),
        }
    }

    pub(super) fn channel(&self, operand: Operand) -> Outcome<EndId> {
        match operand.value {
            Value::Channel(end) => Ok(end),
            _ => self.reject(Fault::ExpectedChannel, operand),
        }
    }

    pub(super) fn sendable(&self, operand: Operand) -> Outcome<Value> {
        match operand.value {
            Value::Integer(_) | Value::False | Value::True => Ok(operand.value),
            _ => self.reject(Fault::Unsendable, operand),
        }
    }

    pub(super) fn field_position(&self, record: Value, field: &Name) -> Outcome<usize> {
        if let Some((Kind::Record { shape }, _)) = self.state.heap.object(record)
            && let Expr::Record(fields) = &self.program.exprs[Idx::from_raw(shape)]
            && let Some(position) = fields.iter().position(|(name, _)| name.text == field.text)
        {
            return Ok(position);
        }
        fail(Fault::MissingField, Evidence::Field(record, field.text.clone()), field.span)
    }
}
