//! Bounds-check elimination: removes the checks of array indices, array sizes and divisors that the
//! [range analysis](Ranges) shows to pass, and the tests for a negative number that it shows to fail.

use crate::anf::{Atom, Comparison, Op, Rep, Test};
use crate::ir::analysis::Ranges;
use crate::ir::edit::Substitution;
use crate::ir::{Block, Function, Inst, Program};

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut() {
        if function.vars.values().all(|var| var.rep != Rep::I32) {
            continue;
        }
        let ranges = Ranges::new(function);
        let mut outcomes = Vec::new();
        for (block, data) in function.blocks.iter() {
            outcomes.extend(data.insts.iter().map(|inst| outcome(function, &ranges, block, inst)));
        }
        // The analysis borrows the function, so the checks are removed in a second sweep, in the same order.
        let (mut outcomes, mut substitution) = (outcomes.into_iter(), Substitution::default());
        for block in function.blocks.values_mut() {
            block.insts.retain(|inst| {
                let Some(holds) = outcomes.next().flatten() else { return true };
                inst.results.iter().for_each(|&result| substitution.insert(result, Atom::Bool(holds)));
                false
            });
        }
        substitution.apply(function);
    }
}

/// Of a check, only ever that it passes.
fn outcome(function: &Function, ranges: &Ranges, block: Block, inst: &Inst) -> Option<bool> {
    match (inst.op, &inst.args[..]) {
        (Op::Check(Test::HasItem), &[array, index]) => {
            ranges.is_index_of(index, array, block).then_some(true)
        }
        (Op::Check(Test::NonNegative), &[size]) => ranges.is_at_least(size, 0, block).then_some(true),
        (Op::Check(Test::NonZero), &[divisor]) => {
            (function.rep(divisor) == Rep::I32 && ranges.is_at_least(divisor, 1, block)).then_some(true)
        }
        (Op::Compare(comparison @ (Comparison::Lt | Comparison::Ge)), &[number, Atom::I32(0)]) => {
            ranges.is_at_least(number, 0, block).then_some(comparison == Comparison::Ge)
        }
        _ => None,
    }
}
