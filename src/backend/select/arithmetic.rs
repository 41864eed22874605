//! Arithmetic. A tagged integer is twice its number, so sums, differences and remainders need no adjustment.

use super::{Selector, width_of};
use crate::anf::{Atom, BinaryOp, Comparison, Op, Rep, UnaryOp};
use crate::backend::machine::{Address, Opcode, Operand, Virtual, WideOp};
use crate::backend::x86::Class;
use crate::backend::x86::Mnemonic::{self, Add, Imul, Lea, Mov, Movsxd, Sar, Shl, Shr, Sub};
use crate::backend::x86::Width::{self, Dword, Qword};

impl Selector<'_, '_> {
    pub(super) fn arithmetic(&mut self, op: BinaryOp, a: Atom, b: Atom) -> Virtual {
        let rep = self.function.rep(a);
        let (a, b) = if op.commutes() && a.is_constant() { (b, a) } else { (a, b) };
        let width = width_of(rep);
        let mnemonic = match (op, rep, b.as_integer()) {
            (BinaryOp::Add, Rep::F64, _) => Mnemonic::Addsd,
            (BinaryOp::Sub, Rep::F64, _) => Mnemonic::Subsd,
            (BinaryOp::Mul, Rep::F64, _) => Mnemonic::Mulsd,
            (_, Rep::F64, _) => Mnemonic::Divsd,
            (BinaryOp::Add, ..) => match self.sum_as_address(a, b).or_else(|| self.sum_as_address(b, a)) {
                Some(address) => return self.unary(Lea, width, address),
                None => Add,
            },
            (BinaryOp::Sub, ..) => Sub,
            (BinaryOp::And, ..) => Mnemonic::And,
            (BinaryOp::Or, ..) => Mnemonic::Or,
            (BinaryOp::Min, ..) => return self.first_if(Comparison::Lt, a, b),
            (BinaryOp::Max, ..) => return self.first_if(Comparison::Gt, a, b),
            (BinaryOp::Mul, _, Some(factor)) => {
                let a = self.register(a);
                return self.multiply(width, a, factor);
            }
            (BinaryOp::Mul, Rep::Value, None) => {
                let (a, b) = (self.register(a), self.source(b));
                let number = self.shift(Sar, a, 1);
                return self.binary(Imul, width, number, b);
            }
            (BinaryOp::Mul, ..) => Imul,
            (BinaryOp::ExactDiv, _, Some(divisor)) => {
                let a = self.register(a);
                return self.binary(Sar, width, a, Operand::Imm(divisor.trailing_zeros().into()));
            }
            (BinaryOp::Div | BinaryOp::ExactDiv | BinaryOp::Rem, ..) => {
                return self.divide(op == BinaryOp::Rem, a, b);
            }
        };
        let (a, b) = (self.register(a), self.source(b));
        self.binary(mnemonic, width, a, b)
    }

    pub(super) fn unary_double(&mut self, op: UnaryOp, a: Atom) -> Virtual {
        /// A bit of `roundsd`'s mode: that the result differs from the operand is no exception.
        const QUIETLY: i64 = 8;
        let a = self.register(a);
        let direction = match op {
            UnaryOp::Sqrt => {
                return self.compute(Class::Sse, Opcode::Unary(Mnemonic::Sqrtsd), Qword, &[Operand::Reg(a)]);
            }
            UnaryOp::Abs => {
                let all_but_sign = self.register(Atom::F64(u64::MAX >> 1));
                return self.binary(Mnemonic::Andpd, Qword, a, Operand::Reg(all_but_sign));
            }
            UnaryOp::Rint => 0,
            UnaryOp::Floor => 1,
            UnaryOp::Ceil => 2,
            UnaryOp::Trunc => 3,
        };
        let operands = [Operand::Reg(a), Operand::Imm(direction | QUIETLY)];
        self.compute(Class::Sse, Opcode::ThreeAddress(Mnemonic::Roundsd), Qword, &operands)
    }

    /// `inner + other` as one `lea`, where `inner` is itself a sum or a small multiple.
    fn sum_as_address(&mut self, inner: Atom, other: Atom) -> Option<Address> {
        let inner = self.foldable(inner)?;
        let &[Atom::Var(x), y] = &inner.args[..] else { return None };
        let x = self.virtual_of[x];
        let address = match (inner.op, y) {
            (Op::Binary(BinaryOp::Mul), _) => multiple_as_address(x, y.as_integer()?)?,
            (Op::Binary(BinaryOp::Add), Atom::Var(y)) => Address::at(x, 0).indexed(self.virtual_of[y], 1),
            (Op::Binary(BinaryOp::Add), _) => Address::at(x, self.displacement(y)?),
            _ => return None,
        };
        match (other.var().map(|var| self.virtual_of[var]), address) {
            (None, _) => {
                Some(Address { offset: address.offset.checked_add(self.displacement(other)?)?, ..address })
            }
            (Some(other), Address { base: None, .. }) => Some(Address { base: Some(other), ..address }),
            (Some(other), Address { index: None, .. }) => Some(address.indexed(other, 1)),
            _ => None,
        }
    }

    fn displacement(&mut self, constant: Atom) -> Option<i32> {
        match self.source(constant) {
            Operand::Imm(number) => number.try_into().ok(),
            _ => None,
        }
    }

    fn shift(&mut self, mnemonic: Mnemonic, a: Virtual, bits: u32) -> Virtual {
        self.binary(mnemonic, Qword, a, Operand::Imm(bits.into()))
    }

    fn multiply(&mut self, width: Width, a: Virtual, factor: i64) -> Virtual {
        match multiple_as_address(a, factor) {
            Some(address) if address.base.is_some() => self.unary(Lea, width, address),
            _ if factor > 0 && factor.count_ones() == 1 => {
                self.binary(Shl, width, a, Operand::Imm(factor.trailing_zeros().into()))
            }
            _ => {
                let factor = self.immediate(factor);
                self.binary(Imul, width, a, factor)
            }
        }
    }

    /// Division is done in 64 bits, unless it is only a shift. There the one quotient that overflows, the least integer over -1,
    /// cannot arise from tagged or 32-bit operands, so the processor never traps.
    fn divide(&mut self, wants_remainder: bool, a: Atom, b: Atom) -> Virtual {
        let rep = self.function.rep(a);
        if let (Rep::I32, Some(divisor @ 2..), false) = (rep, b.as_power_of_two(), wants_remainder) {
            let dividend = self.register(a);
            return self.quotient_by_shift(Dword, dividend, divisor.trailing_zeros());
        }
        let dividend = self.widened(a);
        let quotient = match b.as_integer().filter(|divisor| divisor.unsigned_abs() > 1 && rep != Rep::I64) {
            Some(divisor) if wants_remainder => {
                let quotient = self.quotient_by_constant(rep, dividend, divisor.unsigned_abs());
                let word = (divisor.unsigned_abs() << u32::from(rep == Rep::Value)) as i64;
                let whole = self.multiply(Qword, quotient, word);
                return self.binary(Sub, width_of(rep), dividend, Operand::Reg(whole));
            }
            Some(divisor) => {
                let quotient = self.quotient_by_constant(rep, dividend, divisor.unsigned_abs());
                if divisor < 0 { self.multiply(Qword, quotient, -1) } else { quotient }
            }
            None => {
                let op = if wants_remainder { WideOp::Remainder } else { WideOp::Quotient };
                let operands = [Operand::Reg(dividend), Operand::Reg(self.widened(b))];
                self.compute(Class::General, Opcode::Wide(op), Qword, &operands)
            }
        };
        match rep {
            Rep::I32 => self.unary(Mov, Dword, Operand::Reg(quotient)),
            Rep::Value if !wants_remainder => self.multiply(Qword, quotient, 2),
            _ => quotient,
        }
    }

    fn widened(&mut self, atom: Atom) -> Virtual {
        let register = self.register(atom);
        if self.function.rep(atom) == Rep::I32 {
            self.unary(Movsxd, Qword, Operand::Reg(register))
        } else {
            register
        }
    }

    /// The untagged quotient, by shifts or by multiplying with a rounded-up reciprocal (Granlund and
    /// Montgomery, 1994). Both round down, so a negative dividend needs a correction.
    fn quotient_by_constant(&mut self, rep: Rep, dividend: Virtual, divisor: u64) -> Virtual {
        let log = divisor.next_power_of_two().trailing_zeros();
        if divisor.is_power_of_two() {
            return self.quotient_by_shift(Qword, dividend, log + u32::from(rep == Rep::Value));
        }
        let sign = self.shift(Sar, dividend, 63);
        let precision = if rep == Rep::Value { 62 } else { 31 } + log;
        let reciprocal = ((1u128 << precision) / u128::from(divisor) + 1) as i64;
        let rounded_down = if rep == Rep::Value {
            let operands = [Operand::Reg(dividend), Operand::Imm(reciprocal)];
            let high = self.compute(Class::General, Opcode::Wide(WideOp::HighProduct), Qword, &operands);
            self.shift(Sar, high, log - 1)
        } else {
            let product = self.multiply(Qword, dividend, reciprocal);
            self.shift(Sar, product, precision)
        };
        self.binary(Sub, Qword, rounded_down, Operand::Reg(sign))
    }

    /// A negative dividend first gains one less than the divisor, which is its sign bit `bits` times over.
    fn quotient_by_shift(&mut self, width: Width, dividend: Virtual, bits: u32) -> Virtual {
        let (all, bits) = (8 * width.bytes() as i64, i64::from(bits));
        let sign =
            if bits == 1 { dividend } else { self.binary(Sar, width, dividend, Operand::Imm(all - 1)) };
        let bias = self.binary(Shr, width, sign, Operand::Imm(all - bits));
        let biased = self.binary(Add, width, bias, Operand::Reg(dividend));
        self.binary(Sar, width, biased, Operand::Imm(bits))
    }
}

fn multiple_as_address(x: Virtual, factor: i64) -> Option<Address> {
    match factor {
        2 | 3 | 5 | 9 => Some(Address::at(x, 0).indexed(x, factor as u8 - 1)),
        4 | 8 => Some(Address { base: None, index: Some((x, factor as u8)), label: None, offset: 0 }),
        _ => None,
    }
}
