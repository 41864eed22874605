//! Switch formation: turns a chain of tests of one value against nearby integers into a switch, which the back end
//! makes into a jump table.

use crate::anf::{Atom, Comparison, Op};
use crate::ir::{Block, BlockData, Function, Program, SWITCH_CASE_LIMIT, Terminator};

/// Fewer comparisons are quicker than an indirect jump.
const FEWEST_CASES: usize = 5;
/// How many entries of the table there may be for each case.
const SPARSEST: i64 = 4;
/// A chain's table may be as large as that of so many cases, however few it has.
const CASES_ALLOWED_FOR: usize = 16;

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut() {
        let use_counts = function.use_counts();
        let mut changed = false;
        for block in function.block_ids() {
            let Some(first) = Case::of(&function.blocks[block]) else { continue };
            let is_bare =
                |data: &BlockData| data.insts.len() == 1 && use_counts[data.insts[0].results[0]] == 1;
            let next = |case: &Case| {
                let data = &function.blocks[case.otherwise];
                Case::of(data).filter(|next| next.subject == first.subject && is_bare(data))
            };
            let chain = dense_prefix(std::iter::successors(Some(first), next));
            if chain.len() >= FEWEST_CASES {
                make_switch(function, block, &chain);
                changed = true;
            }
        }
        if changed {
            function.renumber();
        }
    }
}

/// A block that ends by branching on whether `subject` equals `number`.
#[derive(Clone, Copy)]
struct Case {
    subject: Atom,
    number: i64,
    then: Block,
    otherwise: Block,
}

impl Case {
    /// The test that `block` ends with.
    fn of(block: &BlockData) -> Option<Case> {
        let (test, &Terminator::Branch(condition, arms)) = (block.insts.last()?, &block.terminator) else {
            return None;
        };
        let [then, otherwise] = match test.op {
            Op::Compare(Comparison::Eq) if condition.var() == Some(test.results[0]) => arms,
            Op::Compare(Comparison::Ne) if condition.var() == Some(test.results[0]) => [arms[1], arms[0]],
            _ => return None,
        };
        let constant =
            Some(test.args[1]).filter(|constant| matches!(constant, Atom::Int(_) | Atom::I32(_)))?;
        let number = constant.as_integer().filter(|number| number.unsigned_abs() < SWITCH_CASE_LIMIT)?;
        Some(Case { subject: test.args[0], number, then, otherwise })
    }
}

/// As much of the chain as has no number twice, and would not leave the table mostly empty.
fn dense_prefix(chain: impl Iterator<Item = Case>) -> Vec<Case> {
    let mut numbers = std::collections::BTreeSet::new();
    let fits = |case: &Case| {
        let is_new = numbers.insert(case.number);
        let span = numbers.last().zip(numbers.first()).map_or(0, |(highest, lowest)| highest - lowest);
        is_new && span < SPARSEST * numbers.len().max(CASES_ALLOWED_FOR) as i64
    };
    chain.take_while(fits).collect()
}

fn make_switch(function: &mut Function, block: Block, chain: &[Case]) {
    let (last, earlier) = (chain[chain.len() - 1], &chain[..chain.len() - 1]);
    earlier.iter().for_each(|case| function.blocks[case.otherwise] = BlockData::default());
    let targets = chain.iter().map(|case| case.then).chain([last.otherwise]).collect();
    function.blocks[block].terminator =
        Terminator::Switch(last.subject, chain.iter().map(|case| case.number).collect(), targets);
}
