//! If-conversion, by speculation: where both arms of a branch only do a little arithmetic on their way to one place,
//! both run and `select` picks the results. There is then no branch to mispredict.
//!
//! The arm that was not meant to run may do arithmetic on what is no number, and make a word that is no value.
//! Only the selection uses that word, with no allocation or call between, so the collector never sees it. The pass
//! sets [`Program::has_speculated`], which tells later passes to keep it so.

use crate::anf::{BinaryOp, Op, Rep};
use crate::ir::edit::Substitution;
use crate::ir::{Block, BlockData, Function, Inst, Program, Terminator};

/// Of both arms together, with one for each selection.
const MOST_INSTRUCTIONS: usize = 8;

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut() {
        // Inner branches come later, and once converted may leave an arm of an outer one simple.
        let mut changed = false;
        for block in function.block_ids().rev() {
            changed |= convert(function, block, &mut program.has_speculated);
        }
        if changed {
            function.renumber();
        }
    }
}

/// Whether it is quick, and harmless whatever its operands are.
fn is_safe_to_speculate(inst: &Inst) -> bool {
    match inst.op {
        Op::Binary(op) => !matches!(op, BinaryOp::Div | BinaryOp::Rem),
        op => matches!(op, Op::Compare(_) | Op::Not | Op::Select | Op::FromBool(_)),
    }
}

/// Tells whether `block` ended with a branch that could be converted.
fn convert(function: &mut Function, block: Block, has_speculated: &mut bool) -> bool {
    let Terminator::Branch(condition, arms) = function.blocks[block].terminator else { return false };
    if !is_convertible(function, &function.blocks[arms[0]], &function.blocks[arms[1]]) {
        return false;
    }
    let [mut then, mut otherwise] = arms.map(|arm| std::mem::take(&mut function.blocks[arm]));

    // 1. Move both arms into the block. What both compute is computed once.
    let mut shared = Substitution::default();
    for mut inst in otherwise.insts {
        shared.rewrite(&mut inst.args);
        match then.insts.iter().find(|other| (other.op, &other.args) == (inst.op, &inst.args)) {
            Some(other) => shared.insert(inst.results[0], other.results[0].into()),
            None => then.insts.push(inst),
        }
    }
    shared.rewrite(otherwise.terminator.args_mut());
    *has_speculated |= then.insts.iter().any(|inst| inst.may_be_speculative(&function.vars));
    function.blocks[block].insts.extend(then.insts);

    // 2. Where the arms pass on different values, select between them.
    let site = function.blocks[block].terminator_site;
    for (yes, &no) in then.terminator.args_mut().iter_mut().zip(otherwise.terminator.args()) {
        if *yes != no {
            *yes = function.push(block, function.rep(no), Op::Select, &[condition, *yes, no], site);
        }
    }
    function.blocks[block].terminator = then.terminator;
    true
}

fn is_convertible(function: &Function, then: &BlockData, otherwise: &BlockData) -> bool {
    let end_alike = match (&then.terminator, &otherwise.terminator) {
        (Terminator::Jump(a, _), Terminator::Jump(b, _)) => a == b,
        (Terminator::Return(_), Terminator::Return(_)) => true,
        _ => false,
    };
    let mut selections =
        then.terminator.args().iter().zip(otherwise.terminator.args()).filter(|(yes, no)| yes != no);
    end_alike
        && then.insts.len() + otherwise.insts.len() + selections.clone().count() <= MOST_INSTRUCTIONS
        && selections.all(|(&yes, _)| function.rep(yes) != Rep::F64)
        && then.insts.iter().chain(&otherwise.insts).all(is_safe_to_speculate)
}
