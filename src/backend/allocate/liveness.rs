//! Liveness: what may still be read at each point, in two sweeps (Brandner et al., 2011). The first goes backward
//! and leaves out the edges that close loops. The second adds that what is live into a loop is live all through it.
//!
//! That is exact in SSA form. A slot may be stored again inside such a loop, but only with the value that it has.

use la_arena::{ArenaMap, Idx};

use super::LiveSet;
use crate::backend::machine::{Function, Inst, Virtual, VirtualData};
use crate::ir::index;

/// The liveness of virtual registers, or of the `T`s in which they are kept.
pub struct Liveness<T = VirtualData> {
    /// For each block. Its parameters are not live into it.
    pub live_in: Vec<LiveSet<T>>,
    pub live_out: Vec<LiveSet<T>>,
    homes: ArenaMap<Virtual, Idx<T>>,
}

impl Liveness {
    /// The liveness of the virtual registers that `is_tracked` accepts.
    pub fn new(function: &Function, is_tracked: impl Fn(&VirtualData) -> bool) -> Liveness {
        let tracked = function.virtuals.iter().filter(|(_, data)| is_tracked(data));
        Liveness::of_homes(function, tracked.map(|(value, _)| (value, value)).collect())
    }
}

impl<T> Liveness<T> {
    /// A home is live where a value that it keeps is. Values without one are passed over.
    pub fn of_homes(function: &Function, homes: ArenaMap<Virtual, Idx<T>>) -> Liveness<T> {
        let capacity = homes.values().map(|&home| index(home) + 1).max().unwrap_or(0);
        let live_in = vec![LiveSet::with_capacity(capacity); function.blocks.len()];
        let mut liveness = Liveness { live_out: live_in.clone(), live_in, homes };
        for (number, block) in function.blocks.iter().enumerate().rev() {
            for &successor in block.successors().iter().filter(|&&successor| successor > number) {
                liveness.live_out[number] = liveness.live_out[number].union(&liveness.live_in[successor]);
            }
            let mut live = liveness.scan(function, number, |_, _| {});
            liveness.mark(&mut live, block.params.iter().copied(), false);
            liveness.live_in[number] = live;
        }
        let Liveness { live_in, live_out, .. } = &mut liveness;
        for (number, block) in function.blocks.iter().enumerate() {
            if let Some(header) = block.enclosing_loop {
                live_in[number] = live_in[number].union(&live_in[header]);
            }
            if let Some(header) = function.loops_around(number).next() {
                live_out[number] = live_out[number].union(&live_in[header]);
            }
        }
        liveness
    }

    /// Shows `visit` each instruction of the block, last first, with what is live just after it.
    /// Gives what is live before the first, the block's parameters included.
    pub fn scan(
        &self,
        function: &Function,
        block: usize,
        mut visit: impl FnMut(&Inst, &LiveSet<T>),
    ) -> LiveSet<T> {
        let mut live = self.live_out[block].clone();
        for inst in function.blocks[block].insts.iter().rev() {
            visit(inst, &live);
            self.mark(&mut live, inst.results.iter().copied(), false);
            self.mark(&mut live, inst.uses(), true);
        }
        live
    }

    fn mark(&self, live: &mut LiveSet<T>, values: impl Iterator<Item = Virtual>, is_live: bool) {
        values.filter_map(|value| self.homes.get(value)).for_each(|&home| live.set(home, is_live));
    }
}
