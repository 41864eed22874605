//! The machine's dispatch loop, and what each instruction does.

use super::code::{Address, Instruction, Slot};
use super::operate::{arithmetic, holds, integer};
use super::{Machine, Outcome, Pause, ask, kind_of};
use crate::anf::{BinaryOp, Comparison, Op, Rep};
use crate::interp::heap::{Kind, Value};
use crate::interp::process::Request;

/// Making this many items of an array or a string burns as much fuel as a call, or a turn could last for minutes.
const ITEMS_PER_CALL: usize = 1024;

impl Machine<'_> {
    /// Runs instructions until one pauses.
    #[inline(never)]
    pub(super) fn execute(&mut self, fuel: &mut u32) -> Pause {
        let instructions = &self.code.instructions[..];
        loop {
            match self.step(&instructions[self.address], fuel) {
                Ok(next) => self.address = next,
                Err(pause) => return *pause,
            }
        }
    }

    /// Runs the instruction at `self.address`, and gives the address of the next. Each call and each round of a
    /// loop burns fuel.
    #[inline(always)]
    pub(super) fn step(&mut self, instruction: &Instruction, fuel: &mut u32) -> Outcome<Address> {
        Ok(match *instruction {
            Instruction::Copy { to, from } => self.assign(to, self.get(from)),
            Instruction::Operate { to, op: ref op @ (Op::NewArray(_) | Op::Concat), rep, ref args } => {
                let array = self.operate(op, rep, args)?;
                *fuel = fuel.saturating_sub((self.heap.length(array) / ITEMS_PER_CALL) as u32);
                self.assign(to, array)
            }
            Instruction::Operate { to, ref op, rep, ref args } => {
                let result = self.operate(op, rep, args)?;
                self.assign(to, result)
            }
            Instruction::Check(test, [value, index]) => {
                self.check(test, self.get(value), self.get(index))?;
                self.address + 1
            }
            Instruction::New { to, shape, ref fields } => {
                self.make_room(0)?;
                let start = self.push_all(fields);
                let object = self.heap.allocate(kind_of(self.program, shape), self.stack.drain(start..));
                self.assign(to, object)
            }
            Instruction::If { condition, then, otherwise } => {
                choose(self.get(condition) == Value::True, [then, otherwise])
            }

            Instruction::AddIntegers(to, args) => self.compute(to, BinaryOp::Add, Rep::I32, args),
            Instruction::SubtractIntegers(to, args) => self.compute(to, BinaryOp::Sub, Rep::I32, args),
            Instruction::MultiplyIntegers(to, args) => self.compute(to, BinaryOp::Mul, Rep::I32, args),
            Instruction::AddDoubles(to, args) => self.compute(to, BinaryOp::Add, Rep::F64, args),
            Instruction::SubtractDoubles(to, args) => self.compute(to, BinaryOp::Sub, Rep::F64, args),
            Instruction::MultiplyDoubles(to, args) => self.compute(to, BinaryOp::Mul, Rep::F64, args),
            Instruction::LessDoubles(to, [a, b]) => {
                self.assign(to, Value::boolean(holds(Comparison::Lt, Rep::F64, self.get(a), self.get(b))))
            }

            Instruction::AddValues(to, args) => self.compute_checked(to, BinaryOp::Add, args),
            Instruction::SubtractValues(to, args) => self.compute_checked(to, BinaryOp::Sub, args),
            Instruction::MultiplyValues(to, args) => self.compute_checked(to, BinaryOp::Mul, args),
            Instruction::LoadElement(to, [tuple, index]) => {
                if let Some((Kind::Tuple, elements)) = self.heap.object(self.get(tuple))
                    && let Value::Integer(index) = self.get(index)
                    && let Some(&element) = usize::try_from(index).ok().and_then(|index| elements.get(index))
                {
                    self.assign(to, element)
                } else {
                    self.slow_path()
                }
            }
            Instruction::LoadItem(to, [array, index]) => {
                match self.heap.item(self.get(array), self.index(index)) {
                    Some(item) => self.assign(to, item),
                    None => self.slow_path(),
                }
            }
            Instruction::StoreItem([array, index, item]) => {
                match self.heap.store_item(self.get(array), self.index(index), self.get(item)) {
                    Some(()) => self.address + 1,
                    None => self.slow_path(),
                }
            }
            Instruction::IfLessIntegers([a, b], arms) => match (self.get(a), self.get(b)) {
                (Value::Integer(a), Value::Integer(b)) => choose(a < b, arms),
                _ => self.slow_path(),
            },
            Instruction::IfLessDoubles([a, b], arms) => {
                choose(holds(Comparison::Lt, Rep::F64, self.get(a), self.get(b)), arms)
            }
            Instruction::IfEqual([a, b], arms) => choose(self.get(a) == self.get(b), arms),

            Instruction::Yield { to, from, next } => {
                self.set(to, self.get(from));
                next
            }
            Instruction::Jump(target) => target,
            Instruction::Repeat(start) => {
                burn(fuel)?;
                start
            }
            Instruction::Call { callee, ref args, .. } => {
                burn(fuel)?;
                self.call(callee, args)?
            }
            Instruction::TailCall { callee, ref args } => {
                burn(fuel)?;
                self.tail_call(callee, args)?
            }
            Instruction::Return(result) => self.leave(self.get(result))?,
            Instruction::Exit => return ask(Request::Exit),
            Instruction::Unreachable => unreachable!("the front end said that control never gets here"),
        })
    }

    /// Ends an instruction by writing its result, and gives the address of the next.
    #[inline(always)]
    fn assign(&mut self, to: Slot, value: Value) -> Address {
        self.set(to, value);
        self.address + 1
    }

    #[inline(always)]
    fn compute(&mut self, to: Slot, op: BinaryOp, rep: Rep, [a, b]: [Slot; 2]) -> Address {
        self.assign(to, arithmetic(op, rep, self.get(a), self.get(b)))
    }

    #[inline(always)]
    fn compute_checked(&mut self, to: Slot, op: BinaryOp, [a, b]: [Slot; 2]) -> Address {
        match (self.get(a), self.get(b)) {
            (a @ Value::Integer(_), b @ Value::Integer(_)) => {
                self.assign(to, arithmetic(op, Rep::Value, a, b))
            }
            _ => self.slow_path(),
        }
    }

    /// A negative one comes out too large for any array.
    #[inline(always)]
    fn index(&self, slot: Slot) -> usize {
        integer(self.get(slot)) as usize
    }

    #[cold]
    fn slow_path(&self) -> Address {
        *self.code.slow_paths.get(&self.address).expect("an operand that can be wrong has a check")
    }
}

#[inline(always)]
fn choose(condition: bool, [then, otherwise]: [Address; 2]) -> Address {
    if condition { then } else { otherwise }
}

#[inline(always)]
fn burn(fuel: &mut u32) -> Outcome<()> {
    if *fuel == 0 {
        return ask(Request::Turn);
    }
    *fuel -= 1;
    Ok(())
}
