//! What each instruction does.

use super::code::{Address, Instruction, Operand, Register};
use super::operate::{binary, boolean, channel, check_left, sendable};
use super::{Machine, Outcome, ask, closure_kind};
use crate::front::bird::ast::Binary;
use crate::interp::heap::{Kind, Value};
use crate::interp::process::Request;

impl Machine<'_> {
    /// Runs the instruction, which is at `address`, and gives the address of the next.
    #[inline(always)]
    pub(super) fn step(
        &mut self,
        instruction: &Instruction,
        address: Address,
        fuel: &mut u32,
    ) -> Outcome<Address> {
        let next = address + 1;
        let go_on_if = |holds: bool, otherwise: Address| Ok(if holds { next } else { otherwise });
        let (to, value) = match *instruction {
            Instruction::Copy(to, from) => (to, self.get(from)),
            Instruction::Constant(to, value) => (to, value),
            Instruction::Def(to, def) => (to, self.state.defs[def]),
            Instruction::Kept(to, binding) => (to, self.state.kept[binding]),
            Instruction::Captured(to, closure, index) => {
                (to, self.state.heap.fields(self.register(closure))[index as usize])
            }

            Instruction::Unary(to, operator, operand) => (to, self.unary(operator, self.get(operand))?),
            Instruction::CheckLeft(operator, left) => {
                return check_left(operator, self.get(left)).map(|()| next);
            }
            Instruction::Binary(to, operator, operands) => (to, binary(operator, self.both(operands))?),
            Instruction::Add(to, operands) => (to, binary(Binary::Add, self.both(operands))?),
            Instruction::Subtract(to, operands) => (to, binary(Binary::Subtract, self.both(operands))?),
            Instruction::Multiply(to, operands) => (to, binary(Binary::Multiply, self.both(operands))?),

            Instruction::Jump(target) => return Ok(target),
            Instruction::Unless(condition, target) => {
                return go_on_if(boolean(self.get(condition), 0)?, target);
            }
            Instruction::UnlessLess(operands, target) => {
                return go_on_if(self.holds(Binary::Less, operands)?, target);
            }
            Instruction::UnlessGreater(operands, target) => {
                return go_on_if(self.holds(Binary::Greater, operands)?, target);
            }
            Instruction::UnlessEqual(operands, target) => {
                return go_on_if(self.holds(Binary::Equal, operands)?, target);
            }

            Instruction::Tuple(to, count) => (to, self.make(Kind::Tuple, to, count)),
            Instruction::Record(to, count) => {
                (to, self.make(Kind::Record { shape: self.code.sites[address].1.into_raw() }, to, count))
            }
            Instruction::Fun(to, fun, count) => (to, self.make(closure_kind(self.program, fun), to, count)),
            Instruction::CheckTuple(tuple) => return self.elements(self.get(tuple)).map(|_| next),
            Instruction::Element(to, operands) => (to, self.element(self.both(operands))?.1),
            Instruction::Field(to, record, name) => (to, self.field(self.get(record), name, address)?.1),
            Instruction::FindElement(to, operands) => {
                (to, Value::Integer(self.element(self.both(operands))?.0 as i64))
            }
            Instruction::FindField(to, record, name) => {
                (to, Value::Integer(self.field(self.get(record), name, address)?.0 as i64))
            }
            Instruction::Store(to, object, found) => {
                let value = self.register(found + 1);
                self.state.heap.store(self.get(object), self.number_in(found), value);
                (to, value)
            }

            Instruction::Call(first, def, position) => return self.call(first, def, position, address, fuel),
            Instruction::Callee(tracker, callee) => {
                self.closure(self.get(callee))?;
                self.set(tracker + 1, self.get(callee));
                (tracker, Value::Integer((tracker + 1).into()))
            }
            Instruction::Argument(tracker, newest) => return self.argument(tracker, newest, address, fuel),
            Instruction::CheckCallee(callee) => return self.closure(self.register(callee)).map(|_| next),
            Instruction::LastArgument(tracker, newest, position) => {
                return self.last_argument(tracker, newest, position, address, fuel);
            }
            Instruction::Return(result) => return Ok(self.leave(self.get(result))),

            Instruction::Input(_) => return ask(Request::Input),
            Instruction::CheckChannel(end) => return channel(self.get(end)).map(|_| next),
            Instruction::Send(_, [end, message]) => {
                return ask(Request::Send(channel(self.get(end))?, sendable(self.get(message))?));
            }
            Instruction::Fork(..) => {
                // What a deep recursion has left above the frames is not worth copying.
                self.state.stack.truncate(self.state.frame + self.code.most_registers as usize);
                return ask(Request::Fork);
            }
            Instruction::Keep(binding, value) => {
                self.state.kept.insert(binding, self.get(value));
                return Ok(next);
            }
            Instruction::Exit => return ask(Request::Exit),
        };
        self.set(to, value);
        Ok(next)
    }

    #[inline(always)]
    pub(super) fn register(&self, register: Register) -> Value {
        self.state.stack[self.state.frame + register as usize]
    }

    /// A position that an earlier instruction has noted.
    #[inline(always)]
    pub(super) fn number_in(&self, register: Register) -> usize {
        let Value::Integer(number) = self.register(register) else {
            unreachable!("a position was noted here")
        };
        number as usize
    }

    #[inline(always)]
    pub(super) fn set(&mut self, register: Register, value: Value) {
        self.state.stack[self.state.frame + register as usize] = value;
    }

    #[inline(always)]
    fn get(&self, operand: Operand) -> Value {
        match operand {
            Operand::Register(register) => self.register(register),
            Operand::Integer(number) => Value::Integer(number.into()),
        }
    }

    #[inline(always)]
    fn both(&self, [first, second]: [Operand; 2]) -> [Value; 2] {
        [self.get(first), self.get(second)]
    }

    #[inline(always)]
    fn holds(&self, comparison: Binary, operands: [Operand; 2]) -> Outcome<bool> {
        Ok(binary(comparison, self.both(operands))? == Value::True)
    }

    #[inline(always)]
    fn make(&mut self, kind: Kind, first: Register, count: u32) -> Value {
        let fields = &self.state.stack[self.state.frame + first as usize..][..count as usize];
        self.state.heap.allocate(kind, fields.iter().copied())
    }
}
