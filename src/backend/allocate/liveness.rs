//! Liveness: which virtual registers may still be read at each point. Each one is traced back from its uses
//! through the control-flow graph to its definitions, so the cost is that of the answer.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::backend::machine::{Cfg, Function, Inst, Virtual, VirtualData};
use crate::ir::{id, index};

pub type LiveSet = FxHashSet<Virtual>;

pub struct Liveness {
    /// For each block, in order of index. A block's parameters are not live into it.
    pub live_in: Vec<Vec<Virtual>>,
    pub live_out: Vec<Vec<Virtual>>,
    tracked: FixedBitSet,
}

impl Liveness {
    /// The liveness of the virtual registers that `is_tracked` accepts.
    pub fn new(function: &Function, cfg: &Cfg, is_tracked: impl Fn(&VirtualData) -> bool) -> Liveness {
        let count = function.virtuals.len();
        let mut tracked = FixedBitSet::with_capacity(count);
        tracked.extend(function.virtuals.iter().filter(|(_, data)| is_tracked(data)).map(|(v, _)| index(v)));

        let mut defining_blocks: Vec<SmallVec<[usize; 2]>> = vec![SmallVec::new(); count];
        let mut needing_blocks = defining_blocks.clone();
        for (number, block) in function.blocks.iter().enumerate() {
            block.params.iter().for_each(|&param| defining_blocks[index(param)].push(number));
            for inst in &block.insts {
                for used in inst.uses().map(index).filter(|&used| tracked[used]) {
                    if defining_blocks[used].last() != Some(&number) {
                        needing_blocks[used].push(number);
                    }
                }
                inst.results.iter().for_each(|&result| defining_blocks[index(result)].push(number));
            }
        }

        let mut live_in = vec![Vec::new(); function.blocks.len()];
        let mut live_out = live_in.clone();
        for (number, mut unvisited) in needing_blocks.into_iter().enumerate() {
            while let Some(block) = unvisited.pop() {
                if !add(&mut live_in[block], id(number)) {
                    continue;
                }
                for predecessor in cfg.predecessors(block) {
                    add(&mut live_out[predecessor], id(number));
                    if defining_blocks[number].binary_search(&predecessor).is_err() {
                        unvisited.push(predecessor);
                    }
                }
            }
        }
        Liveness { live_in, live_out, tracked }
    }

    pub fn is_live_in(&self, block: usize, candidate: Virtual) -> bool {
        self.live_in[block].binary_search(&candidate).is_ok()
    }

    pub fn is_live_out(&self, block: usize, candidate: Virtual) -> bool {
        self.live_out[block].binary_search(&candidate).is_ok()
    }

    /// Shows `visit` each instruction of the block, last first, with what is live just after it.
    /// Gives what is live before the first, the block's parameters included.
    pub fn scan(&self, function: &Function, block: usize, mut visit: impl FnMut(&Inst, &LiveSet)) -> LiveSet {
        let mut live: LiveSet = self.live_out[block].iter().copied().collect();
        for inst in function.blocks[block].insts.iter().rev() {
            visit(inst, &live);
            for result in &inst.results {
                live.remove(result);
            }
            live.extend(inst.uses().filter(|&used| self.tracked[index(used)]));
        }
        live
    }
}

/// Adds to a set whose members arrive in order. Tells whether this one is new.
fn add(set: &mut Vec<Virtual>, live: Virtual) -> bool {
    let is_new = set.last() != Some(&live);
    if is_new {
        set.push(live);
    }
    is_new
}
