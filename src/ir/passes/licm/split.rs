//! Loop splitting: gives one way round a loop an inner loop of its own, if some work is invariant on that way alone.
//! Inlining makes such loops out of functions that tail-call each other.
//!
//! The way's latch goes to a copy of the way, which goes round to itself. The original has done the invariant work by then,
//! so `cse` removes it from the copy. Where the copy would branch off the way, it goes back to the old header and starts
//! that trip again. That keeps the graph reducible, and means that the way must have no effect.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::anf::{Atom, Cells, Effects, Op};
use crate::ir::analysis::Cfg;
use crate::ir::{Block, Function, Inst, Program, Terminator};

/// A longer way is not worth a copy.
const MOST_BLOCKS: usize = 6;
const LARGEST_COPIED: usize = 32;
/// Less than this does not pay for starting a trip again.
const FEWEST_SAVED: usize = 4;

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut() {
        let (cfg, count) = (Cfg::new(function), function.blocks.len());
        for header in function.block_ids().filter(|&block| cfg.latches(block).nth(1).is_some()) {
            let mut ways = cfg.latches(header).filter_map(|latch| way_round(&cfg, header, latch));
            if let Some(way) = ways.find(|way| pays(function, way)) {
                split(function, &way);
            }
        }
        if function.blocks.len() > count {
            function.renumber();
        }
    }
}

/// A short path from `header` to `latch`, which enters no other loop.
fn way_round(cfg: &Cfg, header: Block, latch: Block) -> Option<Vec<Block>> {
    let mut ways = vec![vec![latch]];
    for _ in 0..MOST_BLOCKS {
        if let Some(way) = ways.iter().find(|way| way[0] == header) {
            return Some(way.clone());
        }
        let longer = ways.iter().filter(|way| !cfg.is_loop_header(way[0])).flat_map(|way| {
            cfg.predecessors(way[0]).take(2).map(|predecessor| [&[predecessor], &way[..]].concat())
        });
        ways = longer.collect();
    }
    None
}

fn pays(function: &Function, way: &[Block]) -> bool {
    let blocks = || way.iter().map(|&block| &function.blocks[block]);
    let insts = || blocks().flat_map(|data| &data.insts);
    let is_inert =
        |inst: &Inst| Effects { reads: Cells::NONE, ..inst.effects() } == Effects::NONE && !inst.calls_out();
    // An earlier split may have sent the latch elsewhere.
    let closes = function.blocks[way[way.len() - 1]].terminator.successors() == [way[0]];
    if !closes || !function.is_small_and_calls_nothing(way, LARGEST_COPIED) || !insts().all(is_inert) {
        return false;
    }
    // 1. Follow the header's phis along the way, and find those that come round unchanged.
    let mut origins =
        FxHashMap::from_iter(function.blocks[way[0]].params.iter().map(|&phi| (Atom::Var(phi), phi)));
    let mut unchanged = FxHashSet::default();
    for data in blocks() {
        let Terminator::Jump(target, args) = &data.terminator else { continue };
        for (&phi, arg) in function.blocks[*target].params.iter().zip(args) {
            match origins.get(arg).copied() {
                Some(origin) if *target != way[0] => _ = origins.insert(phi.into(), origin),
                Some(origin) if origin == phi => _ = unchanged.insert(phi),
                _ => {}
            }
        }
    }
    // 2. Count the instructions that depend on nothing else.
    let mut invariant = FxHashSet::from_iter(
        origins.into_iter().filter(|(_, origin)| unchanged.contains(origin)).map(|(atom, _)| atom),
    );
    let mut saved = 0;
    for inst in insts().filter(|inst| !matches!(inst.op, Op::Compare(_))) {
        if inst.args.iter().all(|arg| arg.is_constant() || invariant.contains(arg)) {
            invariant.insert(inst.results[0].into());
            saved += 1;
        }
    }
    saved >= FEWEST_SAVED
}

fn split(function: &mut Function, way: &[Block]) {
    let mut renamed = FxHashMap::default();
    let copies = Vec::from_iter(
        way.iter().map(|&block| function.add_copy(function.blocks[block].clone(), None, &mut renamed)),
    );
    let again = Terminator::jump(way[0], function.blocks[copies[0]].params.iter().map(|&phi| phi.into()));
    for (position, &copy) in copies.iter().enumerate() {
        let (next, mut terminator) = ((position + 1) % way.len(), function.blocks[copy].terminator.clone());
        for target in terminator.successors_mut() {
            *target = if *target == way[next] {
                copies[next]
            } else {
                function.add_block(Vec::new(), again.clone(), None)
            };
        }
        function.blocks[copy].terminator = terminator;
    }
    function.blocks[way[way.len() - 1]].terminator.successors_mut().fill(copies[0]);
}
