//! Loop-invariant code motion (LICM), in three ways. None is speculative: none runs anything that would not have
//! run.
//!
//! `hoist` moves an invariant instruction from a loop's header to its preheader, unless it would pass something that
//! must come first. For what that leaves, there is *loop peeling*: `peel` copies the first trip of a small loop ahead
//! of it, and `cse` then finds that the later trips need not repeat what the first has done. `split` does the like
//! for what is invariant on only one way round a loop.

pub mod hoist;
pub mod peel;
pub mod split;

use la_arena::ArenaMap;

use crate::anf::{Cells, Op, Var};
use crate::ir::analysis::{Cfg, Loops, ProgramEffects};
use crate::ir::{Block, Function, Inst};

/// Tells which instructions are loop-invariant.
struct Invariance {
    cfg: Cfg,
    loops: Loops,
    defining_blocks: ArenaMap<Var, Block>,
    /// What each loop may store to.
    stores: ArenaMap<Block, Cells>,
}

impl Invariance {
    /// `None` if the function has no loop.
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
