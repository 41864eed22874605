//! Reassociation, to shorten the chain of operations that each trip of a loop waits for.
//!
//! In `(best max x) max y`, where `best` comes from the trip before, both operations wait for it. In
//! `best max (x max y)` only one does. This is done for 32-bit sums, minima and maxima, and never for doubles.

use la_arena::ArenaMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::anf::{Atom, BinaryOp, Op, Rep, Var};
use crate::ir::analysis::{Cfg, Loops};
use crate::ir::{Block, Function, Inst, Program};

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut() {
        if function.vars.values().all(|var| var.rep != Rep::I32) {
            continue;
        }
        let (cfg, use_counts) = (Cfg::new(function), function.use_counts());
        for blocks in Loops::new(&cfg).innermost_loops() {
            let Some(latch) = cfg.only_latch(blocks[0]) else { continue };
            let mut late = recurrences(function, &blocks, latch);
            blocks.iter().for_each(|&block| reassociate(function, block, &mut late, &use_counts));
        }
    }
}

/// The header's phis, but for those that only count, which are ready long before they are needed.
fn recurrences(function: &Function, blocks: &[Block], latch: Block) -> FxHashSet<Atom> {
    let insts = blocks.iter().flat_map(|&block| &function.blocks[block].insts);
    let steps = insts.filter(|inst| inst.op == Op::Binary(BinaryOp::Add) && inst.args[1].is_constant());
    let steps = FxHashSet::from_iter(steps.map(|step| (step.args[0], Atom::Var(step.results[0]))));
    let phis = function.blocks[blocks[0]].params.iter().map(|&phi| Atom::Var(phi));
    let passed = phis.zip(function.blocks[latch].terminator.args().iter().copied());
    passed.filter(|pair| !steps.contains(pair)).map(|(phi, _)| phi).collect()
}

/// `late` has the values that wait for the trip before, and gains those of this block.
fn reassociate(
    function: &mut Function,
    block: Block,
    late: &mut FxHashSet<Atom>,
    use_counts: &ArenaMap<Var, u32>,
) {
    // The operations so far that have one use, one late operand and one early: which operation, and those two.
    let mut links: FxHashMap<Atom, (Op, Atom, Atom)> = FxHashMap::default();
    for mut inst in std::mem::take(&mut function.blocks[block].insts) {
        if let Some((mut waiting, mut ready)) = late_and_early(function, &inst, late) {
            if let Some(&(_, earlier, other)) = links.get(&waiting).filter(|link| link.0 == inst.op) {
                (waiting, ready) =
                    (earlier, function.push(block, Rep::I32, inst.op, &[other, ready], inst.site));
                inst.args = [waiting, ready].into();
            }
            if use_counts[inst.results[0]] == 1 {
                links.insert(inst.results[0].into(), (inst.op, waiting, ready));
            }
        }
        if inst.args.iter().any(|arg| late.contains(arg)) {
            late.extend(inst.results.iter().map(|&result| Atom::Var(result)));
        }
        function.blocks[block].insts.push(inst);
    }
}

/// The operands of an operation that may be regrouped, if just one of them is late.
fn late_and_early(function: &Function, inst: &Inst, late: &FxHashSet<Atom>) -> Option<(Atom, Atom)> {
    let (Op::Binary(BinaryOp::Add | BinaryOp::Min | BinaryOp::Max), &[a, b]) = (inst.op, &inst.args[..])
    else {
        return None;
    };
    match (function.rep(a), late.contains(&a), late.contains(&b)) {
        (Rep::I32, true, false) => Some((a, b)),
        (Rep::I32, false, true) => Some((b, a)),
        _ => None,
    }
}
