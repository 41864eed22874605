//! What each machine instruction comes to, now that its operands have places.

use super::{Code, Emitter, LiveAfter};
use crate::backend::convention::{self, CALL_TARGET, HEAP, Passed, SCRATCH, SSE_SCRATCH};
use crate::backend::label::Label;
use crate::backend::machine::{self, Condition, FlagTest, Inst, Opcode, Target, Virtual, WideOp};
use crate::backend::select::KIND_BYTE;
use crate::backend::stack_map::StackMap;
use crate::backend::x86::Mnemonic::{self, Add, Cmp, Imul, Lea, Mov, Test};
use crate::backend::x86::Width::{self, Byte, Dword, Yword};
use crate::backend::x86::{Address, Cc, Class, Operand, RAX, RBX, RDI, RDX, RSI, RSP, Register};
use crate::runtime::abi::{self, Service, Syscall};
use crate::runtime::fault::Fault;
use crate::runtime::layout::{Kind, PAIR_TAG, POINTER_MASK, TAG_MASK, WORD};

impl Emitter<'_, '_> {
    pub(super) fn inst(&mut self, inst: &Inst, live_after: LiveAfter) {
        let operands: Vec<Operand> = inst.operands.iter().map(|&operand| self.operand(operand)).collect();
        let result = inst
            .results
            .first()
            .and_then(|&result| self.allocation.location(result))
            .unwrap_or(SCRATCH.into());
        let flags = self.flags.take();
        match (&inst.opcode, &operands[..]) {
            (Opcode::Copy, &[source]) => {
                self.code.copy_as(self.function.virtuals[inst.results[0]].width(), result, source)
            }
            (&(Opcode::Unary(mnemonic) | Opcode::ThreeAddress(mnemonic)), _) => {
                if matches!(mnemonic, Mnemonic::Cvtsi2sd | Mnemonic::Sqrtsd | Mnemonic::Roundsd)
                    && result != operands[0]
                {
                    // It keeps the upper half of its target, and would wait for whatever wrote that.
                    self.code.op64(Mnemonic::Xorps, [result, result]);
                }
                self.code.op(mnemonic, inst.width, [result].into_iter().chain(operands));
            }
            (Opcode::LeaveVectors, []) if live_after.has_vectors => {}
            (Opcode::LeaveVectors, []) => self.code.op64(Mnemonic::Vzeroupper, []),
            (&Opcode::Binary(mnemonic), &[a, b]) => self.binary(mnemonic, inst.width, result, a, b),
            (&Opcode::Wide(op), &[a, b]) => self.in_rdx_rax(op, result, a, b, &live_after.registers),
            (Opcode::Store, &[place, value]) if inst.width == Yword => self.code.copy_as(Yword, place, value),
            (Opcode::Store, &[place, value]) => self.code.op(Mov, inst.width, [place, value]),
            (&Opcode::Set(condition), &[a, b]) => {
                self.set_flags(condition, a, b);
                self.code.op(Mnemonic::Set(condition.cc), Byte, [SCRATCH.into()]);
                self.code.op(Mnemonic::Movzx, Dword, [result, SCRATCH.into()]);
            }
            (&Opcode::Select(condition), &[a, b, yes, no]) => {
                let comparison = Some((condition.test, condition.width, [a, b]));
                if flags != comparison {
                    self.set_flags(condition, a, b);
                }
                let (cc, moved, kept) =
                    if result == yes { (condition.cc.negated(), no, yes) } else { (condition.cc, yes, no) };
                self.code.copy(result, kept);
                self.code.op64(Mnemonic::Cmov(cc), [result, moved]);
                self.flags = comparison.filter(|_| !mentions(a, result) && !mentions(b, result));
            }
            (&Opcode::Guard(condition, fault), &[a, b, offender, detail]) => {
                let is_zero_test =
                    condition.test == FlagTest::Plain(Test) && condition.cc == Cc::NotEqual && a == b;
                if !(is_zero_test && self.code.has_just_added_to(a, condition.width)) {
                    self.set_flags(condition, a, b);
                }
                self.fail_if(condition.cc.negated(), fault, offender, detail);
            }
            (&Opcode::Reserve(bytes), []) => self.reserve(bytes, live_after.stack_map),
            (&Opcode::Initialise(offset), &[word]) => self.code.copy(Address::at(HEAP, offset).into(), word),
            (&Opcode::ObjectAddress(offset), []) => {
                self.code.op64(Lea, [result, Address::at(HEAP, offset).into()])
            }
            (Opcode::Barrier, &[object, value, slot]) => {
                self.barrier(object, value, slot, &live_after.registers)
            }
            (Opcode::Call(target, places), _) => {
                self.copy_out(places, &operands);
                self.call(*target, live_after.stack_map);
                let classes = self.function.classes(&inst.results);
                self.copy_in(&inst.results, convention::results(classes).collect());
            }
            (&Opcode::Jump(target), _) => {
                if self.is_framed[target] && self.code.frame_bytes == 0 {
                    self.open_frame();
                }
                let passed =
                    self.function.blocks[target].params.iter().copied().zip(operands.iter().copied());
                let vectors = passed.clone().filter(|&(phi, _)| self.function.virtuals[phi].is_vector);
                let copies = passed.filter_map(|(phi, arg)| Some((self.allocation.location(phi)?, arg)));
                self.code.parallel_copy_with_vectors(copies, &vectors.map(|(_, arg)| arg).collect());
            }
            (&Opcode::Branch(condition, _), &[a, b]) => self.set_flags(condition, a, b),
            (Opcode::Switch { table, .. }, &[index]) => {
                self.code.op64(Cmp, [index, Operand::Imm(table.len() as i64)])
            }
            (Opcode::Return(places), _) => {
                self.copy_out(places, &operands);
                self.code.resize_frame(0);
                self.code.op64(Mnemonic::Ret, []);
            }
            (Opcode::TailCall(target, places), _) => {
                self.copy_out(places, &operands);
                self.code.resize_frame(0);
                self.code.op64(Mnemonic::Jmp, [destination(*target)]);
            }
            (Opcode::Trap, []) => self.code.op64(Mnemonic::Ud2, []),
            _ => unreachable!("a machine instruction has the wrong number of operands"),
        }
    }

    fn operand(&self, operand: machine::Operand) -> Operand {
        match operand {
            Operand::Reg(value) => self.allocation.location(value).expect("a value that is used has a place"),
            Operand::Imm(number) => Operand::Imm(number),
            Operand::Label(label, offset) => Operand::Label(label, offset),
            Operand::Memory(address) => address.map(|value| self.allocation.registers[value]).into(),
        }
    }

    fn area_word(&mut self, word: usize) -> Operand {
        Address::of(self.statics.area(word + 1), (word * WORD) as i32).into()
    }

    fn location_of(&mut self, passed: Passed) -> Operand {
        match passed {
            Passed::In(register) => register.into(),
            Passed::InArea(word) => self.area_word(word),
        }
    }

    fn copy_out(&mut self, places: &[Passed], operands: &[Operand]) {
        let copies: Vec<_> =
            places.iter().zip(operands).map(|(&place, &arg)| (self.location_of(place), arg)).collect();
        self.code.parallel_copy(copies);
    }

    fn copy_in(&mut self, values: &[Virtual], places: Vec<Passed>) {
        let copy = |(&value, place)| Some((self.allocation.location(value)?, self.location_of(place)));
        let copies: Vec<_> = values.iter().zip(places).filter_map(copy).collect();
        self.code.parallel_copy(copies);
    }

    pub(super) fn receive_arguments(&mut self, params: &[Virtual]) {
        let classes = self.function.classes(params);
        self.copy_in(params, convention::arguments(classes).collect());
    }

    fn runtime(&mut self, symbol: &str) -> Operand {
        Operand::Label(self.statics.imported(symbol), 0)
    }

    fn runtime_variable(&mut self, symbol: &str) -> Operand {
        Address::of(self.statics.imported(symbol), 0).into()
    }

    fn call(&mut self, target: Target, stack_map: StackMap) {
        match target {
            Target::Kernel(syscall) => self.call_kernel(syscall, stack_map),
            Target::Libm(_) => {
                // C wants an aligned stack with room on it, and keeps `rbx`.
                let original_stack = self.runtime_variable(abi::C_STACK);
                self.code.copy(RBX.into(), RSP.into());
                self.code.copy(RSP.into(), original_stack);
                self.code.call(destination(target), stack_map);
                self.code.copy(RSP.into(), RBX.into());
            }
            Target::Direct(_) | Target::Table(..) => self.code.call(destination(target), stack_map),
        }
    }

    fn call_kernel(&mut self, syscall: Syscall, stack_map: StackMap) {
        let [before, after] = syscall.symbols().map(|symbol| self.runtime(symbol));
        let again = self.new_label(&format!("{syscall:?}").to_lowercase());
        self.code.call(before, stack_map.clone());
        self.code.label(again);
        self.code.copy(RAX.into(), Operand::Imm(syscall.number().into()));
        self.code.op64(Mnemonic::Syscall, []);
        self.code.call(after, stack_map);
        // The routine sets the carry flag to ask for another try, as after an interrupted or partial call.
        self.code.jump_if(Cc::Below, again);
    }

    /// The processor's operations are two-address code: they overwrite their first operand.
    fn binary(&mut self, mnemonic: Mnemonic, width: Width, result: Operand, a: Operand, b: Operand) {
        use Mnemonic::{Addsd, And, Mulsd, Or};
        match (mnemonic, a, b) {
            (Imul, _, Operand::Imm(_) | Operand::Label(..)) => self.code.op(Imul, width, [result, a, b]),
            _ if result == a => self.code.op(mnemonic, width, [result, b]),
            (Add | And | Or | Imul | Addsd | Mulsd, ..) if result == b => {
                self.code.op(mnemonic, width, [result, a])
            }
            (Add, Operand::Reg(a), Operand::Reg(b)) => {
                self.code.op(Lea, width, [result, Address::at(a, 0).indexed(b, 1).into()]);
            }
            (Add, Operand::Reg(a), Operand::Imm(b)) => {
                self.code.op(Lea, width, [result, Address::at(a, b as i32).into()])
            }
            _ => {
                let scratch = if result.reg().is_some_and(Register::is_sse) { SSE_SCRATCH } else { SCRATCH };
                let work = if mentions(b, result) { scratch.into() } else { result };
                self.code.copy(work, a);
                self.code.op(mnemonic, width, [work, b]);
                self.code.copy(result, work);
            }
        }
    }

    /// Whatever must outlive the instruction in `rax` or `rdx` waits in the global area, which is idle.
    fn in_rdx_rax(&mut self, op: WideOp, result: Operand, a: Operand, b: Operand, live_after: &[Register]) {
        let displaced =
            [RAX, RDX].into_iter().enumerate().filter(|(_, register)| live_after.contains(register));
        let displaced: Vec<(Operand, Operand)> =
            displaced.map(|(word, r)| (r.into(), self.area_word(word))).collect();
        displaced.iter().for_each(|&(register, word)| self.code.copy(word, register));
        let (in_rax, mut other) = if op == WideOp::HighProduct { (b, a) } else { (a, b) };
        if other == RAX.into() || other == RDX.into() && op != WideOp::HighProduct {
            self.code.copy(SCRATCH.into(), other);
            other = SCRATCH.into();
        }
        self.code.copy(RAX.into(), in_rax);
        if op == WideOp::HighProduct {
            self.code.op64(Imul, [other]);
        } else {
            self.code.op64(Mnemonic::Cqo, []);
            self.code.op64(Mnemonic::Idiv, [other]);
        }
        self.code.copy(result, if op == WideOp::Quotient { RAX } else { RDX }.into());
        displaced.iter().for_each(|&(register, word)| self.code.copy(register, word));
    }

    /// Sets the flags.
    fn set_flags(&mut self, condition: Condition, a: Operand, b: Operand) {
        let near = |offset: i32| Address { base: a.reg(), ..Address::at(RAX, offset) }.into();
        match condition.test {
            FlagTest::Plain(mnemonic) => self.code.op(mnemonic, condition.width, [a, b]),
            FlagTest::Tag(tag) => {
                self.code.op(Lea, Dword, [SCRATCH.into(), near(-i32::from(tag))]);
                self.code.op(Test, Byte, [SCRATCH.into(), b]);
            }
            FlagTest::Tuple => {
                let decided = self.new_label("decided");
                self.set_flags(
                    Condition { test: FlagTest::Tag(PAIR_TAG as u8), ..condition },
                    a,
                    Operand::Imm(TAG_MASK as i64),
                );
                self.code.jump_if(Cc::Equal, decided);
                self.code.op(Test, Byte, [SCRATCH.into(), Operand::Imm(POINTER_MASK as i64)]);
                self.code.jump_if(Cc::NotEqual, decided);
                // A tuple's shape is 0, so this byte holds its kind and nothing else.
                self.code.op(Mnemonic::Movzx, Dword, [SCRATCH.into(), near(KIND_BYTE)]);
                self.code.op(Cmp, Dword, [SCRATCH.into(), Operand::Imm(Kind::Tuple as i64)]);
                self.code.label(decided);
            }
        }
    }

    /// Jumps out of line on `cc`, to code that `write` gives.
    fn out_of_line(&mut self, cc: Cc, stem: &str, write: impl FnOnce(&mut Code)) {
        let label = self.new_label(stem);
        self.code.jump_if(cc, label);
        let mut out_of_line =
            Code { lines: Vec::new(), frame_bytes: self.code.frame_bytes, site: self.code.site };
        out_of_line.label(label);
        write(&mut out_of_line);
        self.cold.append(out_of_line);
    }

    /// Like [`Self::out_of_line`], for code that comes back to the label that it is given.
    fn slow_path(&mut self, cc: Cc, stem: &str, write: impl FnOnce(&mut Code, Label)) {
        let resume = self.new_label("resume");
        self.out_of_line(cc, stem, |code| {
            write(code, resume);
            code.jump(resume);
        });
        self.code.label(resume);
    }

    fn fail_if(&mut self, cc: Cc, fault: Fault, offender: Operand, detail: Operand) {
        let fail = self.runtime(Service::Fail.symbol());
        let has_detail =
            matches!(fault, Fault::MissingField | Fault::IndexOutOfBounds | Fault::ArrayIndexOutOfBounds);
        self.out_of_line(cc, &snake_case(&format!("{fault:?}")), |code| {
            let detail = has_detail.then_some((RSI.into(), detail));
            code.parallel_copy(
                [(RDI.into(), offender), (RDX.into(), Operand::Imm(fault as i64))].into_iter().chain(detail),
            );
            code.call(fail, StackMap::default());
        });
    }

    fn reserve(&mut self, bytes: i32, stack_map: StackMap) {
        let (limit, make_room) = (self.runtime_variable(abi::HEAP_LIMIT), self.runtime(abi::MAKE_ROOM));
        self.code.op64(Add, [HEAP.into(), Operand::Imm(bytes.into())]);
        self.code.op64(Cmp, [HEAP.into(), limit]);
        self.slow_path(Cc::Above, "collect", |code, _| {
            code.copy(SCRATCH.into(), Operand::Imm(bytes.into()));
            code.call(make_room, stack_map);
        });
    }

    fn barrier(&mut self, object: Operand, value: Operand, slot: Operand, live_after: &[Register]) {
        let mut registers = convention::allocatable(Class::General).iter();
        let spare = registers.find(|&&it| !live_after.contains(&it) && !mentions(slot, it.into())).copied();
        let remembered_set = self.runtime_variable(abi::REMEMBERED_SET);
        let (nursery, remember) = (self.runtime_variable(abi::NURSERY), self.runtime(abi::REMEMBER));
        self.code.op64(Cmp, [object, nursery]);
        self.slow_path(Cc::Below, "old_object", |code, resume| {
            code.op64(Cmp, [value, nursery]);
            code.jump_if(Cc::Below, resume);
            // Most slots that get here have been here before, so ask that first if there is a register to ask with.
            if let Some(bits) = spare {
                code.op64(Lea, [SCRATCH.into(), slot]);
                code.op64(Mnemonic::Shr, [SCRATCH.into(), Operand::Imm(WORD.ilog2().into())]);
                code.copy(bits.into(), SCRATCH.into());
                code.op64(Mnemonic::And, [bits.into(), Operand::Imm(-i64::from(u64::BITS))]);
                code.op64(Mnemonic::Shr, [bits.into(), Operand::Imm(2)]);
                code.op64(Add, [bits.into(), remembered_set]);
                code.copy(bits.into(), Address::at(bits, 0).into());
                code.op64(Mnemonic::Bt, [bits.into(), SCRATCH.into()]);
                code.jump_if(Cc::Below, resume);
            }
            code.op64(Lea, [SCRATCH.into(), slot]);
            code.call(remember, StackMap::default());
        });
    }
}

fn mentions(operand: Operand, register: Operand) -> bool {
    operand.registers().any(|other| Operand::Reg(other) == register)
}

fn destination(target: Target) -> Operand {
    match target {
        Target::Direct(label) | Target::Libm(label) => Operand::Label(label, 0),
        Target::Table(label, offset) => Address::of(label, offset).indexed(CALL_TARGET, WORD as u8).into(),
        Target::Kernel(_) => unreachable!("a system call is never a tail call"),
    }
}

fn snake_case(name: &str) -> String {
    let words = name
        .chars()
        .flat_map(|letter| [letter.is_uppercase().then_some('_'), Some(letter.to_ascii_lowercase())]);
    words.flatten().skip(1).collect()
}
