//! Simplifies the control-flow graph. It is close to the *Clean* algorithm of Cooper and Torczon's textbook.

use crate::anf::Atom;
use crate::ir::analysis::{Cfg, redundant_phis};
use crate::ir::edit::Substitution;
use crate::ir::{BlockData, Function, Program, Terminator, index};

/// A block that passes on more arguments than this is not skipped: each of its predecessors would get a copy of them.
const MOST_FORWARDED_ARGUMENTS: usize = 16;

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut().filter(|function| function.blocks.len() > 1) {
        clean(function);
    }
}

pub fn clean(function: &mut Function) {
    let cfg = Cfg::new(function);
    // 1. Remove the block parameters that always receive the same value.
    remove_redundant_phis(function, &cfg);
    // 2. Go straight past a block that only passes control on, and drop a branch whose arms do the same.
    if skip_empty_blocks(function, &cfg) {
        function.renumber();
    }
    // 3. Merge each block with the one that it jumps to, if nothing else jumps there.
    merge_blocks(function);
}

fn remove_redundant_phis(function: &mut Function, cfg: &Cfg) {
    let mut params = Vec::new();
    for (block, data) in function.blocks.iter().skip(1) {
        for (position, &param) in data.params.iter().enumerate() {
            let args = cfg
                .predecessors(block)
                .map(|predecessor| function.blocks[predecessor].terminator.args()[position]);
            params.push((param, args.collect()));
        }
    }
    let redundant = redundant_phis(&params, Atom::var);
    if redundant.values().next().is_some() {
        function.retain_params(|param| !redundant.contains_idx(param));
        let mut substitution = Substitution::default();
        for (param, atom) in redundant {
            substitution.insert(param, atom);
        }
        substitution.apply(function);
    }
}

/// Goes from the last block to the first, so that a chain of empty blocks collapses in one sweep.
fn skip_empty_blocks(function: &mut Function, cfg: &Cfg) -> bool {
    let use_counts = function.use_counts();
    // Its parameters must have no other use, since they go away with it.
    let only_passes_on = |data: &BlockData| {
        let uses_here = |param| data.terminator.args().iter().filter(|&&arg| arg == Atom::Var(param)).count();
        data.insts.is_empty()
            && !matches!(data.terminator, Terminator::Branch(..) | Terminator::Switch(..))
            && data.terminator.args().len() <= MOST_FORWARDED_ARGUMENTS
            && data.params.iter().all(|&param| uses_here(param) == use_counts[param] as usize)
    };
    let mut can_skip: Vec<bool> = Vec::new();
    for (block, data) in function.blocks.iter() {
        can_skip.push(only_passes_on(data) && !cfg.is_loop_header(block));
    }
    let mut changed = false;
    for block in function.block_ids().rev() {
        let (next, args) = match &function.blocks[block].terminator {
            Terminator::Jump(next, args) => (*next, &args[..]),
            Terminator::Branch(_, [then, otherwise])
                if arms_are_alike(&function.blocks[*then], &function.blocks[*otherwise]) =>
            {
                (*then, &[][..])
            }
            _ => continue,
        };
        if can_skip[index(next)] {
            let BlockData { params, terminator, terminator_site, .. } = &function.blocks[next];
            let (mut terminator, terminator_site) = (terminator.clone(), *terminator_site);
            for atom in terminator.args_mut() {
                if let Some(position) = params.iter().position(|&param| *atom == Atom::Var(param)) {
                    *atom = args[position];
                }
            }
            function.blocks[block].terminator = terminator;
            function.blocks[block].terminator_site = terminator_site;
            changed = true;
        }
    }
    changed
}

/// A tail call may fail at its site, so there the sites must be the same too.
fn arms_are_alike(then: &BlockData, otherwise: &BlockData) -> bool {
    let same_site = then.terminator_site == otherwise.terminator_site
        || !matches!(then.terminator, Terminator::TailCall(..));
    otherwise.insts.is_empty() && then.terminator == otherwise.terminator && same_site
}

fn merge_blocks(function: &mut Function) {
    let mut predecessor_counts = vec![0; function.blocks.len()];
    for &successor in function.blocks.values().flat_map(|data| data.terminator.successors()) {
        predecessor_counts[index(successor)] += 1;
    }
    let mut substitution = Substitution::default();
    let mut changed = false;
    for block in function.block_ids() {
        while let Terminator::Jump(next, _) = function.blocks[block].terminator
            && predecessor_counts[index(next)] == 1
        {
            let next = std::mem::take(&mut function.blocks[next]);
            let data = &mut function.blocks[block];
            for (&param, &arg) in next.params.iter().zip(data.terminator.args()) {
                substitution.insert(param, arg);
            }
            data.insts.extend(next.insts);
            (data.terminator, data.terminator_site) = (next.terminator, next.terminator_site);
            changed = true;
        }
    }
    if changed {
        substitution.apply(function);
        function.renumber();
    }
}
