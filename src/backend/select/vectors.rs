//! Vector operations, in the instructions of AVX2.

use super::Selector;
use crate::anf::{Atom, BinaryOp, Comparison, VectorOp};
use crate::backend::machine::{Address, Opcode, Operand, Virtual};
use crate::backend::x86::Operand::{Imm, Reg};
use crate::backend::x86::Width::{Dword, Yword};
use crate::backend::x86::{Class, Mnemonic, Mnemonic::*};
use crate::runtime::abi;

/// Orders for `vpshufd` and `vpermq`. Each pair of bits says from which of four places the result takes its own.
const SWAP_HALVES: i64 = 0b01_00_11_10;
const SWAP_NEIGHBOURS: i64 = 0b10_11_00_01;
/// For `vpblendd`: the lanes to take from the second vector.
const ODD_LANES: i64 = 0b1010_1010;

fn mnemonic_of(op: BinaryOp) -> Mnemonic {
    match op {
        BinaryOp::Add => Vpaddd,
        BinaryOp::Sub => Vpsubd,
        BinaryOp::Mul => Vpmulld,
        BinaryOp::And => Vpand,
        BinaryOp::Or => Vpor,
        BinaryOp::Min => Vpminsd,
        BinaryOp::Max => Vpmaxsd,
        BinaryOp::Div | BinaryOp::Rem | BinaryOp::ExactDiv => unreachable!("no instruction divides vectors"),
    }
}

impl Selector<'_, '_> {
    pub(super) fn has_vectors(&mut self) -> Virtual {
        let flag = self.statics.imported(abi::HAS_VECTORS);
        self.unary(Movzx, Dword, Address::of(flag, 0))
    }

    pub(super) fn vector(&mut self, op: VectorOp, args: &[Atom]) -> Virtual {
        match (op, args) {
            (VectorOp::Splat, &[number]) => {
                let number = Reg(self.register(number));
                let first_lane = self.compute(Class::Sse, Opcode::ThreeAddress(Vmovd), Dword, &[number]);
                self.avx(Vpbroadcastd, &[Reg(first_lane)])
            }
            (VectorOp::Lanes, []) => {
                let lanes = self.statics.vector(std::array::from_fn(|lane| lane as i32));
                self.avx(Vmovdqu, &[Address::of(lanes, 0).into()])
            }
            (VectorOp::Binary(BinaryOp::Div), &[a, Atom::I32x8(divisor)]) => self.divide_lanes(a, divisor),
            (VectorOp::Binary(BinaryOp::Mul), &[a, Atom::I32x8(factor)]) if factor.count_ones() == 1 => {
                let a = self.register(a);
                self.shift_lanes(Vpslld, a, factor.trailing_zeros())
            }
            (VectorOp::Binary(op), &[a, b]) => self.lanewise(mnemonic_of(op), a, b),
            (VectorOp::Compare(comparison), &[a, b]) => self.compare_lanes(comparison, a, b),
            (VectorOp::Select, &[mask, yes, no]) => {
                let operands = [Reg(self.register(no)), self.operand(yes), Reg(self.register(mask))];
                self.avx(Vpblendvb, &operands)
            }
            (VectorOp::Reduce(op), &[vector]) => self.reduce(mnemonic_of(op), vector),
            _ => unreachable!("{op:?} has the wrong operands"),
        }
    }

    /// Emits an instruction whose result is a vector.
    pub(super) fn avx(&mut self, mnemonic: Mnemonic, operands: &[Operand]) -> Virtual {
        self.compute(Class::Sse, Opcode::ThreeAddress(mnemonic), Yword, operands)
    }

    fn lanewise(&mut self, mnemonic: Mnemonic, a: Atom, b: Atom) -> Virtual {
        let operands = [Reg(self.register(a)), self.just_loaded(b).unwrap_or_else(|| self.operand(b))];
        self.avx(mnemonic, &operands)
    }

    /// Where `vector` came from, if the last instruction loaded it for this one use, which can then read memory itself.
    fn just_loaded(&self, vector: Atom) -> Option<Operand> {
        let (last, var) = (self.insts.last()?, self.foldable(vector)?.results[0]);
        let is_its_load =
            matches!(last.opcode, Opcode::ThreeAddress(Vmovdqu)) && last.results[0] == self.virtual_of[var];
        is_its_load.then(|| last.operands[0])
    }

    fn shift_lanes(&mut self, mnemonic: Mnemonic, a: Virtual, bits: u32) -> Virtual {
        self.avx(mnemonic, &[Reg(a), Imm(bits.into())])
    }

    /// The processor has only "equal" and "greater".
    fn compare_lanes(&mut self, comparison: Comparison, a: Atom, b: Atom) -> Virtual {
        match comparison {
            Comparison::Eq => self.lanewise(Vpcmpeqd, a, b),
            Comparison::Gt => self.lanewise(Vpcmpgtd, a, b),
            Comparison::Lt => self.lanewise(Vpcmpgtd, b, a),
            Comparison::Ne | Comparison::Le | Comparison::Ge => {
                let opposite = self.compare_lanes(comparison.negated(), a, b);
                let all_ones = self.operand(Atom::I32x8(-1));
                self.avx(Vpxor, &[Reg(opposite), all_ones])
            }
        }
    }

    /// Each step combines every lane with another, and so halves the number of different ones.
    fn reduce(&mut self, combine: Mnemonic, vector: Atom) -> Virtual {
        let mut vector = self.register(vector);
        for (shuffle, order) in [(Vpermq, SWAP_HALVES), (Vpshufd, SWAP_HALVES), (Vpshufd, SWAP_NEIGHBOURS)] {
            let others = self.avx(shuffle, &[Reg(vector), Imm(order)]);
            vector = self.avx(combine, &[Reg(vector), Reg(others)]);
        }
        self.compute(Class::General, Opcode::ThreeAddress(Vmovd), Dword, &[Reg(vector)])
    }

    /// By the same methods as [`Self::quotient_by_constant`].
    fn divide_lanes(&mut self, dividend: Atom, divisor: i32) -> Virtual {
        let (dividend, magnitude) = (self.register(dividend), divisor.unsigned_abs());
        let log = magnitude.next_power_of_two().trailing_zeros();
        let sign = self.shift_lanes(Vpsrad, dividend, 31);
        let quotient = if magnitude.is_power_of_two() {
            let bias = self.shift_lanes(Vpsrld, sign, 32 - log);
            let biased = self.avx(Vpaddd, &[Reg(dividend), Reg(bias)]);
            self.shift_lanes(Vpsrad, biased, log)
        } else {
            // The reciprocal needs all 32 bits. Read with a sign it is 2³² too small, which the sum makes up for.
            let reciprocal = (1u64 << (31 + log)) / u64::from(magnitude) + 1;
            let too_small = self.high_products(dividend, reciprocal as i32);
            let high = self.avx(Vpaddd, &[Reg(too_small), Reg(dividend)]);
            let rounded_down = self.shift_lanes(Vpsrad, high, log - 1);
            self.avx(Vpsubd, &[Reg(rounded_down), Reg(sign)])
        };
        if divisor > 0 {
            return quotient;
        }
        let zero = self.register(Atom::I32x8(0));
        self.avx(Vpsubd, &[Reg(zero), Reg(quotient)])
    }

    /// The upper 32 bits of each lane's product. `vpmuldq` multiplies only the even lanes, each into itself and the next.
    fn high_products(&mut self, a: Virtual, factor: i32) -> Virtual {
        let factor = self.operand(Atom::I32x8(factor));
        let swapped = self.avx(Vpshufd, &[Reg(a), Imm(SWAP_NEIGHBOURS)]);
        let [even, odd] = [a, swapped].map(|lanes| self.avx(Vpmuldq, &[Reg(lanes), factor]));
        let even = self.avx(Vpshufd, &[Reg(even), Imm(SWAP_NEIGHBOURS)]);
        self.avx(Vpblendd, &[Reg(even), Reg(odd), Imm(ODD_LANES)])
    }
}
