//! Moves the loop-invariant instructions of each loop's header to its preheader.

use super::Invariance;
use crate::anf::{BinaryOp, Cells, Effects, Op, Rep};
use crate::ir::analysis::ProgramEffects;
use crate::ir::{Block, Function, Program};

pub fn run(program: &mut Program) {
    let effects = ProgramEffects::new(program);
    for function in program.functions.values_mut() {
        let Some(mut invariance) = Invariance::of(function, &effects) else { continue };
        // Inner loops first: what leaves one may leave the next as well.
        for header in function.block_ids().rev() {
            if invariance.cfg.is_loop_header(header)
                && let Some(preheader) = invariance.cfg.preheader(header)
            {
                hoist_from(function, header, preheader, &mut invariance, program.has_speculated);
            }
        }
    }
}

fn hoist_from(
    function: &mut Function,
    header: Block,
    preheader: Block,
    invariance: &mut Invariance,
    has_speculated: bool,
) {
    // The effects of the instructions that stay in the header, which a later one would have to pass.
    let mut passed = Effects::NONE;
    for inst in std::mem::take(&mut function.blocks[header].insts) {
        // Untagged arithmetic, other than division, is safe anywhere.
        let is_harmless = matches!(inst.op, Op::Binary(op) if !matches!(op, BinaryOp::Div | BinaryOp::Rem))
            && function.rep(inst.args[0]) != Rep::Value;
        // Anything else must not pass a check, which may be what makes it safe, or may have to fail first. Nor may a
        // check pass a store, because a failed check prints its operand as the stores before it have left that.
        let may_pass = !passed.may_stop && (passed.writes == Cells::NONE || !inst.effects().may_stop);
        let must_stay = has_speculated && inst.may_be_speculative(&function.vars);
        if invariance.is_invariant(header, &inst) && (is_harmless || may_pass) && !must_stay {
            invariance.defining_blocks.extend(inst.results.iter().map(|&result| (result, preheader)));
            function.blocks[preheader].insts.push(inst);
        } else {
            passed |= inst.effects();
            function.blocks[header].insts.push(inst);
        }
    }
}
