//! Loop-invariant code motion (LICM), in two ways. Neither is speculative: neither runs anything that would not have run.
//!
//! `hoist` moves an invariant instruction from a loop's header to its preheader, unless it would pass something that
//! must come first. For what that leaves, there is *loop peeling*: `peel` copies the first trip of a small loop ahead
//! of it, and `cse` then finds that the later trips need not repeat what the first has done.

use la_arena::ArenaMap;

use crate::anf::{BinaryOp, Cells, Effects, Op, Rep, Var};
use crate::ir::analysis::{Cfg, Dominators, Loops, ProgramEffects};
use crate::ir::duplicate::{Region, duplicate};
use crate::ir::{Block, Function, Inst, Program};

/// A larger loop is not worth a second copy.
const LARGEST_PEELED: usize = 48;

struct Invariance {
    cfg: Cfg,
    loops: Loops,
    defining_blocks: ArenaMap<Var, Block>,
    stores: ArenaMap<Block, Cells>,
}

impl Invariance {
    fn of(function: &Function, effects: &ProgramEffects) -> Option<Invariance> {
        let cfg = Cfg::new(function);
        let loops = function.block_ids().any(|block| cfg.is_loop_header(block)).then(|| Loops::new(&cfg))?;
        Some(Invariance {
            defining_blocks: function.defining_blocks(),
            stores: effects.stores_in_loops(function, &loops),
            cfg,
            loops,
        })
    }

    /// Whether `inst` does the same on every trip. A comparison stays with its branch, where it is free.
    fn is_invariant(&self, header: Block, inst: &Inst) -> bool {
        let mut operands = inst.args.iter().filter_map(|arg| arg.var());
        inst.is_repeatable()
            && !matches!(inst.op, Op::Compare(_) | Op::Is(_))
            && !inst.effects().reads.overlaps(self.stores[header])
            && operands.all(|var| !self.loops.contains(header, self.defining_blocks[var]))
    }
}

pub fn hoist(program: &mut Program) {
    let effects = ProgramEffects::new(program);
    for function in program.functions.values_mut() {
        let Some(mut invariance) = Invariance::of(function, &effects) else { continue };
        // Inner loops first: what leaves one may leave the next as well.
        for header in function.block_ids().rev() {
            if invariance.cfg.is_loop_header(header)
                && let Some(preheader) = invariance.cfg.preheader(header)
            {
                hoist_from(function, header, preheader, &mut invariance);
            }
        }
    }
}

fn hoist_from(function: &mut Function, header: Block, preheader: Block, invariance: &mut Invariance) {
    // The effects of the instructions that stay in the header, which a later one would have to pass.
    let mut passed = Effects::NONE;
    for inst in std::mem::take(&mut function.blocks[header].insts) {
        // A check that stays behind may be what makes a load, a division or a tagged sum safe, or may have to fail first.
        let is_harmless = matches!(inst.op, Op::Binary(op) if !matches!(op, BinaryOp::Div | BinaryOp::Rem))
            && function.rep(inst.args[0]) != Rep::Value;
        // And a failed check shows its operand, as the stores before it left that.
        let may_pass = !passed.may_stop && (passed.writes == Cells::NONE || !inst.effects().may_stop);
        if invariance.is_invariant(header, &inst) && (is_harmless || may_pass) {
            invariance.defining_blocks.extend(inst.results.iter().map(|&result| (result, preheader)));
            function.blocks[preheader].insts.push(inst);
        } else {
            passed |= inst.effects();
            function.blocks[header].insts.push(inst);
        }
    }
}

pub fn peel(program: &mut Program) {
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
