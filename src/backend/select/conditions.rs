//! Tests, checks and selections. A comparison is made again at each branch that asks for it, so that a
//! `Bool` reaches a register only if it is used as data, or far from where it was made.

use super::memory::{HEADER, KIND_BYTE, LENGTH};
use super::{Selector, width_of};
use crate::anf::{Atom, BinaryOp, Comparison, Layout, Op, Rep, Test};
use crate::backend::machine::{Address, Condition, FlagTest, Opcode, Operand, Virtual};
use crate::backend::statics::ColumnKey;
use crate::backend::x86::Width::{self, Byte, Dword, Qword};
use crate::backend::x86::{Cc, Class, Mnemonic};
use crate::ir;
use crate::runtime::layout::{
    BOOLEAN_TAG, CHANNEL_TAG, FALSE, Kind, OBJECT_TAG, PAIR_TAG, POINTER_MASK, TAG_MASK, TRUE,
};

/// A condition with the two operands that it is about.
type Predicate = (Condition, [Operand; 2]);

fn cmp(width: Width, a: impl Into<Operand>, cc: Cc, b: Operand) -> Predicate {
    (Condition { test: FlagTest::Plain(Mnemonic::Cmp), width, cc }, [a.into(), b])
}

/// Whether `a` and `b` have a bit in common.
fn share_bits(width: Width, a: impl Into<Operand>, b: Operand) -> Predicate {
    let width = if matches!(b, Operand::Imm(0..=127)) { Byte } else { width };
    (Condition { test: FlagTest::Plain(Mnemonic::Test), width, cc: Cc::NotEqual }, [a.into(), b])
}

fn has_tag(value: Operand, tag: u64, mask: u64) -> Predicate {
    (
        Condition { test: FlagTest::Tag(tag as u8), width: Byte, cc: Cc::Equal },
        [value, Operand::Imm(mask as i64)],
    )
}

fn not((condition, operands): Predicate) -> Predicate {
    (condition.negated(), operands)
}

impl Selector<'_, '_> {
    pub(super) fn condition(&mut self, truth: Atom) -> Predicate {
        match self.recent.iter().find(|inst| truth == inst.results[0].into()) {
            Some(&inst) => self.predicate(inst),
            _ => {
                let truth = Operand::Reg(self.register(truth));
                share_bits(Dword, truth, truth)
            }
        }
    }

    fn predicate(&mut self, inst: &ir::Inst) -> Predicate {
        match inst.op {
            Op::Compare(comparison) => self.compare(comparison, inst.args[0], inst.args[1]),
            Op::Is(test) => self.test(test, &inst.args),
            Op::Not => not(self.condition(inst.args[0])),
            other => unreachable!("{other:?} is not a test"),
        }
    }

    pub(super) fn truth(&mut self, inst: &ir::Inst) -> Virtual {
        let (condition, operands) = self.predicate(inst);
        self.compute(Class::General, Opcode::Set(condition), Dword, &operands)
    }

    pub(super) fn choose(&mut self, truth: Atom, yes: Atom, no: Atom) -> Virtual {
        let (yes, no) = (self.register(yes), self.register(no));
        let predicate = self.condition(truth);
        self.choose_by(predicate, yes, no)
    }

    /// `a` if it compares so with `b`, and else `b`.
    pub(super) fn first_if(&mut self, comparison: Comparison, a: Atom, b: Atom) -> Virtual {
        let (yes, no) = (self.register(a), self.register(b));
        let predicate = self.compare(comparison, a, b);
        self.choose_by(predicate, yes, no)
    }

    fn choose_by(&mut self, (condition, [a, b]): Predicate, yes: Virtual, no: Virtual) -> Virtual {
        self.compute(
            Class::General,
            Opcode::Select(condition),
            Qword,
            &[a, b, Operand::Reg(yes), Operand::Reg(no)],
        )
    }

    pub(super) fn convert_truth(&mut self, rep: Rep, truth: Atom) -> Virtual {
        let truth = self.register(truth);
        match rep {
            Rep::Value => {
                let index = Some((truth, (TRUE - FALSE) as u8));
                self.unary(
                    Mnemonic::Lea,
                    Dword,
                    Address { base: None, index, label: None, offset: FALSE as i32 },
                )
            }
            Rep::F64 => {
                self.compute(Class::Sse, Opcode::Unary(Mnemonic::Cvtsi2sd), Dword, &[Operand::Reg(truth)])
            }
            _ => truth,
        }
    }

    fn compare(&mut self, comparison: Comparison, a: Atom, b: Atom) -> Predicate {
        let rep = self.function.rep(a);
        if a.is_constant() && !b.is_constant() && rep != Rep::F64 {
            return self.compare(comparison.swapped(), b, a);
        }
        let [signed, unsigned] = match comparison {
            Comparison::Eq => [Cc::Equal; 2],
            Comparison::Ne => [Cc::NotEqual; 2],
            Comparison::Lt => [Cc::Less, Cc::Below],
            Comparison::Le => [Cc::LessOrEqual, Cc::BelowOrEqual],
            Comparison::Gt => [Cc::Greater, Cc::Above],
            Comparison::Ge => [Cc::GreaterOrEqual, Cc::AboveOrEqual],
        };
        let width = width_of(rep);
        let (left, right) = (Operand::Reg(self.register(a)), self.source(b));
        if rep == Rep::F64 {
            return (
                Condition { test: FlagTest::Plain(Mnemonic::Ucomisd), width, cc: unsigned },
                [left, right],
            );
        }
        if right != Operand::Imm(0) {
            return cmp(width, left, signed, right);
        }
        let (condition, operands) = match self.foldable(a) {
            Some(mask) if mask.op == Op::Binary(BinaryOp::And) && signed == unsigned => {
                share_bits(width, Operand::Reg(self.register(mask.args[0])), self.source(mask.args[1]))
            }
            _ => share_bits(width, left, left),
        };
        (Condition { cc: signed, ..condition }, operands)
    }

    /// The last step of a test. For closures and fields, [`Self::check`] makes the steps before it.
    fn test(&mut self, test: Test, args: &[Atom]) -> Predicate {
        let subject = self.register(args[0]);
        let value = Operand::Reg(subject);
        match test {
            Test::Integer => not(share_bits(Byte, value, Operand::Imm(1))),
            Test::Boolean => has_tag(value, BOOLEAN_TAG, TAG_MASK),
            Test::Channel => has_tag(value, CHANNEL_TAG, TAG_MASK),
            Test::Pointer => has_tag(value, OBJECT_TAG, POINTER_MASK),
            Test::Tuple => {
                (Condition { test: FlagTest::Tuple, width: Byte, cc: Cc::Equal }, [value, Operand::Imm(0)])
            }
            Test::Closure => {
                share_bits(Byte, Address::at(subject, KIND_BYTE), Operand::Imm(Kind::Closure as i64))
            }
            Test::Sendable => {
                // Put `false` in the place of an integer, and then one test for a boolean does for both.
                let (is_integer, boolean) =
                    (self.test(Test::Integer, args), self.register(Atom::Boolean(false)));
                has_tag(Operand::Reg(self.choose_by(is_integer, boolean, subject)), BOOLEAN_TAG, TAG_MASK)
            }
            Test::HasField(field) => {
                let position = Operand::Reg(self.look_up(ColumnKey::Field(field), subject));
                share_bits(Dword, position, position)
            }
            Test::HasElement(layout) => self.has_element(layout, subject, args[1]),
            Test::HasItem => cmp(Dword, Address::at(subject, LENGTH), Cc::Above, self.source(args[1])),
            Test::NonZero | Test::NonNull | Test::HasRoom => {
                share_bits(width_of(self.function.rep(args[0])), value, value)
            }
            Test::NonNegative => self.compare(Comparison::Ge, args[0], Atom::I32(0)),
            Test::Shape(shape) => {
                let low_half = Operand::Imm((self.statics.header(shape).0 as i32).into());
                cmp(Dword, Address::at(subject, HEADER), Cc::Equal, low_half)
            }
        }
    }

    /// Compared without sign, a negative index is too large.
    fn has_element(&mut self, layout: Layout, tuple: Virtual, index: Atom) -> Predicate {
        let length = Address::at(tuple, LENGTH);
        if let (Layout::Object, Atom::Int(index @ 0..=0x7FFF_FFFF)) = (layout, index) {
            return cmp(Dword, length, Cc::Above, Operand::Imm(index));
        }
        let mut limit = self.register(Atom::Int(2));
        if layout != Layout::Pair {
            // In a pair these four bytes belong to the first element, so they are safe to read.
            let length = self.unary(Mnemonic::Mov, Dword, length);
            let tagged = self.binary(Mnemonic::Add, Qword, length, Operand::Reg(length));
            let is_pair = share_bits(Byte, Operand::Reg(tuple), Operand::Imm((PAIR_TAG ^ OBJECT_TAG) as i64));
            limit = if layout == Layout::Object { tagged } else { self.choose_by(is_pair, limit, tagged) };
        }
        cmp(Qword, Operand::Reg(limit), Cc::Above, self.source(index))
    }

    pub(super) fn check(&mut self, test: Test, args: &[Atom]) {
        let subject = self.register(args[0]);
        let offender = Operand::Reg(subject);
        let detail = match test {
            Test::HasField(field) => Operand::Imm(ir::index(field) as i64),
            _ => args.get(1).map_or(Operand::Imm(0), |&index| self.operand(index)),
        };
        let guard = |selector: &mut Self, (condition, [a, b]): Predicate| {
            selector.emit(Opcode::Guard(condition, test.fault()), Qword, &[a, b, offender, detail]);
        };
        if matches!(test, Test::Closure | Test::HasField(_)) {
            guard(self, has_tag(offender, OBJECT_TAG, TAG_MASK));
        }
        if let Test::HasField(field) = test {
            let column = self.statics.column(ColumnKey::Field(field));
            let shape = self.shape_number(subject);
            let entry =
                Operand::Reg(self.binary(Mnemonic::Sub, Dword, shape, Operand::Imm(column.first.into())));
            guard(self, cmp(Dword, entry, Cc::Below, Operand::Imm(column.length.into())));
        }
        let predicate = self.test(test, args);
        guard(self, predicate);
    }
}
