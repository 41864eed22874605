//! Bounds-check elimination: removes the checks of array indices, array sizes and divisors that the
//! [range analysis](Ranges) shows to pass.

use crate::anf::{Op, Rep, Test};
use crate::ir::analysis::Ranges;
use crate::ir::{Block, Function, Inst, Program};

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut() {
        if function.vars.values().all(|var| var.rep != Rep::I32) {
            continue;
        }
        let ranges = Ranges::new(function);
        let mut is_redundant = Vec::new();
        for (block, data) in function.blocks.iter() {
            is_redundant.extend(data.insts.iter().map(|inst| always_passes(function, &ranges, block, inst)));
        }
        // The analysis borrows the function, so the checks are removed in a second sweep, in the same order.
        let mut is_redundant = is_redundant.into_iter();
        for block in function.blocks.values_mut() {
            block.insts.retain(|_| is_redundant.next() == Some(false));
        }
    }
}

fn always_passes(function: &Function, ranges: &Ranges, block: Block, inst: &Inst) -> bool {
    match (inst.op, &inst.args[..]) {
        (Op::Check(Test::HasItem), &[array, index]) => ranges.is_index_of(index, array, block),
        (Op::Check(Test::NonNegative), &[size]) => ranges.is_at_least(size, 0, block),
        (Op::Check(Test::NonZero), &[divisor]) => {
            function.rep(divisor) == Rep::I32 && ranges.is_at_least(divisor, 1, block)
        }
        _ => false,
    }
}
