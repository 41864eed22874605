//! Loop peeling: copies the first trip of a small loop ahead of it, if every trip does something loop-invariant.

use super::Invariance;
use crate::ir::analysis::{Dominators, ProgramEffects};
use crate::ir::duplicate::{Region, duplicate};
use crate::ir::{Block, Program};

/// A larger loop is not worth a second copy.
const LARGEST_PEELED: usize = 48;

pub fn run(program: &mut Program) {
    let effects = ProgramEffects::new(program);
    for function in program.functions.values_mut() {
        let Some(invariance) = Invariance::of(function, &effects) else { continue };
        let (cfg, dominators) = (&invariance.cfg, Dominators::new(&invariance.cfg));
        let pays = |blocks: &Vec<Block>| {
            let runs_every_trip =
                |&&block: &&Block| cfg.latches(blocks[0]).all(|latch| dominators.dominates(block, latch));
            let mut repeated =
                blocks.iter().filter(runs_every_trip).flat_map(|&block| &function.blocks[block].insts);
            function.is_small_and_calls_nothing(blocks, LARGEST_PEELED)
                && repeated.any(|inst| invariance.is_invariant(blocks[0], inst))
        };
        let loops = invariance.loops.innermost_loops().into_iter().filter(pays);
        let regions: Vec<Region> = loops
            .map(|blocks| Region { entered_from: cfg.forward_predecessors(blocks[0]).collect(), blocks })
            .collect();
        duplicate(function, &regions);
    }
}
