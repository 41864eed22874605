//! What the operators compute, and what they demand of their operands.

use la_arena::Idx;

use super::code::{Address, FieldName};
use super::{Culprit, Machine, Outcome, Pause, ask, fail};
use crate::front::bird::ast::{Binary, Expr, Unary};
use crate::interp::failure::Evidence;
use crate::interp::heap::{Closure, EndId, Kind, Value};
use crate::interp::process::Request;
use crate::runtime::fault::Fault;
use crate::runtime::layout::wrap;

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn unary(&self, operator: Unary, value: Value) -> Outcome<Value> {
        Ok(match operator {
            Unary::Negate => Value::Integer(wrap(-integer(value, 0)?)),
            Unary::After => Value::Integer(wrap(integer(value, 0)? + 1)),
            Unary::Before => Value::Integer(wrap(integer(value, 0)? - 1)),
            Unary::IsInt => Value::boolean(matches!(value, Value::Integer(_))),
            Unary::IsBool => Value::boolean(matches!(value, Value::False | Value::True)),
            Unary::IsTuple => Value::boolean(matches!(self.state.heap.object(value), Some((Kind::Tuple, _)))),
            Unary::Print => return ask(Request::Print(value)),
            Unary::Sleep => return ask(Request::Sleep(integer(value, 0)?)),
            Unary::Receive => return ask(Request::Receive(channel(value)?)),
            Unary::Parallel => unreachable!("it has instructions of its own"),
        })
    }

    #[inline(always)]
    pub(super) fn closure(&self, value: Value) -> Outcome<Closure> {
        match self.state.heap.object(value) {
            Some((Kind::Closure(closure), _)) => Ok(closure),
            _ => fail(Fault::ExpectedClosure, Evidence::Value(value), Culprit::Callee),
        }
    }

    #[inline(always)]
    pub(super) fn elements(&self, tuple: Value) -> Outcome<&[Value]> {
        match self.state.heap.object(tuple) {
            Some((Kind::Tuple, elements)) => Ok(elements),
            _ => reject(Fault::ExpectedTuple, tuple, 0),
        }
    }

    /// Its position, and its value.
    #[inline(always)]
    pub(super) fn element(&self, [tuple, index]: [Value; 2]) -> Outcome<(usize, Value)> {
        let (elements, index) = (self.elements(tuple)?, integer(index, 1)?);
        match usize::try_from(index).ok().filter(|&position| position < elements.len()) {
            Some(position) => Ok((position, elements[position])),
            None => fail(
                Fault::IndexOutOfBounds,
                Evidence::Index { index, length: elements.len() },
                Culprit::Part(1),
            ),
        }
    }

    /// Likewise, for the instruction at `address`.
    #[inline(always)]
    pub(super) fn field(&self, record: Value, name: FieldName, address: Address) -> Outcome<(usize, Value)> {
        if let Some((Kind::Record { shape }, fields)) = self.state.heap.object(record)
            && let Some(&position) = self.code.field_positions.get(&(Idx::from_raw(shape), name))
        {
            return Ok((position, fields[position]));
        }
        let Expr::Field { field, .. } = &self.program.exprs[self.code.sites[address].1] else {
            unreachable!("only an access looks for a field")
        };
        fail(Fault::MissingField, Evidence::Field(record, field.text.clone()), Culprit::Field)
    }
}

#[inline(always)]
pub fn check_left(operator: Binary, value: Value) -> Outcome<()> {
    match operator {
        Binary::Equal => Ok(()),
        Binary::And | Binary::Or => boolean(value, 0).map(drop),
        _ => integer(value, 0).map(drop),
    }
}

#[inline(always)]
pub fn binary(operator: Binary, [left, right]: [Value; 2]) -> Outcome<Value> {
    let divisor = || match integer(right, 1)? {
        0 => fail(Fault::DivisionByZero, Evidence::None, Culprit::Part(1)),
        number => Ok(number),
    };
    Ok(match operator {
        Binary::Equal => Value::boolean(left == right),
        Binary::Or => Value::boolean(boolean(left, 0)? | boolean(right, 1)?),
        Binary::And => Value::boolean(boolean(left, 0)? & boolean(right, 1)?),
        Binary::Less => Value::boolean(integer(left, 0)? < integer(right, 1)?),
        Binary::Greater => Value::boolean(integer(left, 0)? > integer(right, 1)?),
        Binary::Add => Value::Integer(wrap(integer(left, 0)? + integer(right, 1)?)),
        Binary::Subtract => Value::Integer(wrap(integer(left, 0)? - integer(right, 1)?)),
        Binary::Multiply => Value::Integer(wrap(integer(left, 0)?.wrapping_mul(integer(right, 1)?))),
        Binary::Divide => Value::Integer(wrap(integer(left, 0)? / divisor()?)),
        Binary::Remainder => Value::Integer(integer(left, 0)? % divisor()?),
    })
}

/// `part` tells which operand it is, here and below.
#[inline(always)]
fn integer(value: Value, part: usize) -> Outcome<i64> {
    let Value::Integer(number) = value else { return reject(Fault::ExpectedInteger, value, part) };
    Ok(number)
}

#[inline(always)]
pub fn boolean(value: Value, part: usize) -> Outcome<bool> {
    match value {
        Value::False => Ok(false),
        Value::True => Ok(true),
        _ => reject(Fault::ExpectedBoolean, value, part),
    }
}

pub fn channel(value: Value) -> Outcome<EndId> {
    let Value::Channel(end) = value else { return reject(Fault::ExpectedChannel, value, 0) };
    Ok(end)
}

pub fn sendable(value: Value) -> Outcome<Value> {
    match value {
        Value::Integer(_) | Value::False | Value::True => Ok(value),
        _ => reject(Fault::Unsendable, value, 1),
    }
}

#[inline(always)]
fn reject<T>(fault: Fault, value: Value, part: usize) -> Outcome<T> {
    Err(rejection(fault, value, part))
}

#[cold]
fn rejection(fault: Fault, value: Value, part: usize) -> Box<Pause> {
    Box::new(Pause::Fail(fault, Evidence::Value(value), Culprit::Part(part)))
}
