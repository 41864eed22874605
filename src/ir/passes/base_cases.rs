//! Partial inlining of a recursive function: cuts it down to its base cases. In the copy, each path that is no base
//! case soon gives up, and calls the function after all. Up to there the copy has no effects, so starting again is
//! harmless.

use super::{cfg, dce};
use crate::anf::{Atom, Callee, Cells, FuncId};
use crate::ir::analysis::Cfg;
use crate::ir::{Block, BlockData, Function, Terminator, index};

/// A check may run twice: if it fails the first time, that is where the call would have failed.
fn may_run_twice(block: &BlockData) -> bool {
    let is_quiet =
        block.insts.iter().map(|inst| inst.effects()).all(|e| e.writes == Cells::NONE && !e.interacts);
    is_quiet && !matches!(block.terminator, Terminator::TailCall(..) | Terminator::Halt)
}

pub fn base_cases(id: FuncId, function: &Function) -> Option<Function> {
    // 1. Find the blocks from which a path may come to something that must not run twice.
    let mut may_give_up: Vec<bool> = function.blocks.values().map(|block| !may_run_twice(block)).collect();
    let graph = Cfg::new(function);
    let mut worklist: Vec<Block> = function.block_ids().filter(|&block| may_give_up[index(block)]).collect();
    while let Some(block) = worklist.pop() {
        worklist.extend(
            graph.predecessors(block).filter(|&from| !std::mem::replace(&mut may_give_up[index(from)], true)),
        );
    }
    // 2. Keep the others, and the blocks on the way to them. A loop stays only if it cannot end in giving up, which
    //    would waste its trips.
    let mut is_kept = vec![false; function.blocks.len()];
    for (block, data) in function.blocks.iter().rev() {
        let leads_to_return = |&next: &Block| next > block && is_kept[index(next)];
        is_kept[index(block)] = !may_give_up[index(block)]
            || may_run_twice(data) && data.terminator.successors().iter().any(leads_to_return);
    }
    if !is_kept[0] {
        return None;
    }
    // 3. In a copy, every other block gives up.
    let mut copy = function.clone();
    let give_up = Terminator::TailCall(
        Callee::Function(id),
        function.params().iter().map(|&param| Atom::Var(param)).collect(),
    );
    for (_, data) in copy.blocks.iter_mut().filter(|(block, _)| !is_kept[index(*block)]) {
        (data.insts, data.terminator, data.terminator_site) = (Vec::new(), give_up.clone(), None);
    }
    copy.renumber();
    cfg::clean(&mut copy);
    dce::eliminate(&mut copy);
    Some(copy)
}
