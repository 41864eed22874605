//! Strength reduction of a division that a branch has shown to leave no remainder.
//!
//! Division rounds toward zero and a shift rounds down, so `n / 2` needs a correction for a negative `n`. In
//! `if n % 2 = 0 then n / 2 else ...` nothing is rounded, and `exact_div` is a single shift.

use la_arena::Arena;

use super::table::Table;
use crate::anf::{Atom, BinaryOp, Comparison, Op, Variable};
use crate::ir::Inst;

pub fn make_exact(inst: &mut Inst, vars: &Arena<Variable>, table: &Table) {
    let (Op::Binary(BinaryOp::Div), &[dividend, divisor]) = (inst.op, &inst.args[..]) else { return };
    let Some(divisor) = divisor.as_power_of_two() else { return };
    // `fold` has turned `n % 8 = 0` into `n & 7 = 0`.
    let rep = dividend.rep(vars);
    let Some(low_bits) = table.get(Op::Binary(BinaryOp::And), &[dividend, Atom::integer(rep, divisor - 1)])
    else {
        return;
    };
    if table.get(Op::Compare(Comparison::Eq), &[low_bits, Atom::integer(rep, 0)]) == Some(Atom::Bool(true)) {
        inst.op = Op::Binary(BinaryOp::ExactDiv);
    }
}
