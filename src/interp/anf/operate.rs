//! The operations that neither call nor make a shape. As in compiled code, each trusts its operands.

use std::cmp::Ordering;

use la_arena::Idx;

use super::code::{Slot, immediate};
use super::{Machine, Outcome, ask, fail};
use crate::anf::{Atom, BinaryOp, Comparison, FieldId, Op, Place, Rep, Test, double_arithmetic};
use crate::interp::failure::Evidence;
use crate::interp::heap::{EndId, Kind, Value, array_bytes};
use crate::interp::process::Request;
use crate::runtime::fault::Fault;
use crate::runtime::layout::wrap;
use crate::runtime::text::byte_of;

impl Machine<'_> {
    /// `rep` is that of the first operand. An operation that has no result gives null.
    #[inline(always)]
    pub(super) fn operate(&mut self, op: &Op, rep: Rep, args: &[Slot; 3]) -> Outcome<Value> {
        let (first, second) = (self.get(args[0]), self.get(args[1]));
        Ok(match *op {
            Op::Binary(op) => arithmetic(op, rep, first, second),
            Op::Compare(comparison) => Value::boolean(holds(comparison, rep, first, second)),
            Op::Not => Value::boolean(first == Value::False),
            Op::Is(test) => Value::boolean(self.passes(test, first, second)),
            Op::Arity => match self.heap.object(first) {
                Some((Kind::Closure(closure), _)) => {
                    Value::Integer((closure.arity - closure.supplied).into())
                }
                _ => unreachable!("the closure has been checked"),
            },
            Op::Length => Value::Integer(self.heap.length(first) as i64),
            Op::Load(place) => self.heap.fields(first)[self.field_position(place, first, second)],
            Op::Store(place, _) => {
                let value = self.get(args[place.operand_count()]);
                self.heap.store(first, self.field_position(place, first, second), value);
                Value::Null
            }
            _ => return self.rare_operation(*op, rep, args),
        })
    }

    /// Kept out of the machine's loop, which is faster for being small.
    #[inline(never)]
    fn rare_operation(&mut self, op: Op, rep: Rep, args: &[Slot; 3]) -> Outcome<Value> {
        let (first, second) = (self.get(args[0]), self.get(args[1]));
        Ok(match op {
            Op::FromBool(Rep::Value) => first,
            Op::FromBool(rep) => immediate(Atom::integer(rep, (first == Value::True).into())),
            Op::NewArray(items) => {
                let length = integer(first) as usize;
                self.make_room(array_bytes(items, length))?;
                self.heap.allocate_array(items, length)
            }
            Op::Arguments => {
                let texts =
                    self.args.iter().map(|arg| self.heap.allocate_text(arg.as_encoded_bytes().into()));
                let texts: Vec<Value> = texts.collect();
                self.heap.allocate(Kind::Array, texts)
            }
            Op::Concat => {
                let length = self.heap.text(first).len() + self.heap.text(second).len();
                if i32::try_from(length).is_err() {
                    return fail(Fault::OutOfMemory, Evidence::LongString);
                }
                self.make_room(array_bytes(Rep::Bool, length))?;
                let text = [args[0], args[1]].map(|slot| self.heap.text(self.get(slot))).concat();
                self.heap.allocate_text(text)
            }
            Op::ParseInt => match String::from_utf8_lossy(self.heap.text(first)).parse::<i32>() {
                Ok(number) => Value::Integer(number.into()),
                Err(_) => return fail(Fault::NotANumber, Evidence::Value(first)),
            },

            Op::Print => return ask(Request::Print(first)),
            Op::Display if rep == Rep::F64 => return ask(Request::DisplayDouble(double(first))),
            Op::Display => return ask(Request::Display(first)),
            Op::PutByte => return ask(Request::PutByte(byte_of(double(first)))),
            Op::Input => return ask(Request::Input),
            Op::Sleep => return ask(Request::Sleep(integer(first))),
            // Here every fork comes with a channel, which stands for the two pipes that were made for it.
            Op::Pipe => Value::Null,
            Op::Fork => return ask(Request::Fork),
            Op::Connect => self.forked_channel,
            Op::Read => return ask(Request::Receive(channel(first))),
            Op::Write => return ask(Request::Send(channel(first), second)),
            _ => unreachable!("{op:?} has an instruction of its own, or only the optimiser makes it"),
        })
    }

    #[inline(always)]
    pub(super) fn check(&self, test: Test, value: Value, index: Value) -> Outcome<()> {
        if self.passes(test, value, index) {
            return Ok(());
        }
        fail(test.fault(), self.evidence(test, value, index))
    }

    /// Only the tests of a range look at `index`.
    #[inline(always)]
    fn passes(&self, test: Test, value: Value, index: Value) -> bool {
        let kind = || self.heap.object(value).map(|(kind, _)| kind);
        match test {
            Test::Integer => matches!(value, Value::Integer(_)),
            Test::Boolean => matches!(value, Value::False | Value::True),
            Test::Sendable => matches!(value, Value::Integer(_) | Value::False | Value::True),
            Test::Channel => matches!(value, Value::Channel(_)),
            Test::Tuple => kind() == Some(Kind::Tuple),
            Test::Closure => matches!(kind(), Some(Kind::Closure(_))),
            Test::HasField(field) => self.position_of(field, value).is_some(),
            Test::HasElement(_) | Test::HasItem => (integer(index) as u64) < self.heap.length(value) as u64,
            Test::NonZero => integer(value) != 0,
            Test::NonNull => value != Value::Null,
            Test::NonNegative => integer(value) >= 0,
            Test::HasRoom | Test::Pointer | Test::Shape(_) => unreachable!("only the optimiser asks this"),
        }
    }

    #[cold]
    fn evidence(&self, test: Test, value: Value, index: Value) -> Evidence {
        match test {
            Test::NonZero | Test::NonNull => Evidence::None,
            Test::HasField(field) => Evidence::Field(value, self.program.tables.fields[field].name.clone()),
            Test::HasElement(_) | Test::HasItem => {
                Evidence::Index { index: integer(index), length: self.heap.length(value) }
            }
            _ => Evidence::Value(value),
        }
    }

    fn position_of(&self, field: FieldId, record: Value) -> Option<u32> {
        let (Kind::Record { shape }, _) = self.heap.object(record)? else { return None };
        self.program.tables.shapes[Idx::from_raw(shape)].position(field)
    }

    #[inline(always)]
    fn field_position(&self, place: Place, object: Value, index: Value) -> usize {
        match place {
            Place::Field(_, Some(position)) | Place::Capture(position) => position as usize,
            Place::Field(field, None) => {
                self.position_of(field, object).expect("the record has been checked") as usize
            }
            _ => integer(index) as usize,
        }
    }
}

/// Integers do not go through `evaluate`, so that the tests check constant folding against this.
#[inline(always)]
pub fn holds(comparison: Comparison, rep: Rep, first: Value, second: Value) -> bool {
    let ordering = match (first, second) {
        _ if rep == Rep::F64 => double(first).partial_cmp(&double(second)),
        (Value::Integer(first), Value::Integer(second)) => Some(first.cmp(&second)),
        // Of any others, only equality is asked.
        _ if first == second => Some(Ordering::Equal),
        _ => Some(Ordering::Greater),
    };
    comparison.holds(ordering)
}

#[inline(always)]
pub fn arithmetic(op: BinaryOp, rep: Rep, first: Value, second: Value) -> Value {
    let (a, b) = (integer(first), integer(second));
    if rep == Rep::F64 {
        let result =
            double_arithmetic(op, double(first), double(second)).expect("doubles have this operation");
        return Value::Integer(result.to_bits() as i64);
    }
    let number = match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div | BinaryOp::ExactDiv => a.wrapping_div(b),
        BinaryOp::Rem => a.wrapping_rem(b),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Min => a.min(b),
        BinaryOp::Max => a.max(b),
    };
    match rep {
        Rep::I32 => Value::Integer((number as i32).into()),
        Rep::Value => Value::Integer(wrap(number)),
        Rep::Bool => Value::boolean(number != 0),
        _ => Value::Integer(number),
    }
}

/// A `Bool` counts as 0 or 1.
#[inline(always)]
pub fn integer(value: Value) -> i64 {
    if let Value::Integer(number) = value { number } else { (value == Value::True).into() }
}

pub fn double(value: Value) -> f64 {
    f64::from_bits(integer(value) as u64)
}

fn channel(value: Value) -> EndId {
    let Value::Channel(end) = value else { unreachable!("the channel has been checked") };
    end
}
