//! Liveness analysis: which values may still be read at each point.
//!
//! The textbook's dataflow equations are iterated until nothing changes. In SSA form two passes are enough (Brandner,
//! Boissinot, Darte, Dupont de Dinechin and Rastello, "Computing Liveness Sets for SSA-Form Programs", 2011).
//!
//! A slot may be stored in several places, but each stores the same SSA value, so the method holds for slots too.

use la_arena::{ArenaMap, Idx};

use super::live_set::LiveSet;
use crate::backend::machine::{Function, Inst, Virtual, VirtualData};
use crate::ir::index;

/// The liveness of virtual registers, or of the locations, of type `T`, in which they are kept.
pub struct Liveness<T = VirtualData> {
    /// For each block. Its own phis are not live into it.
    pub live_in: Vec<LiveSet<T>>,
    pub live_out: Vec<LiveSet<T>>,
    locations: ArenaMap<Virtual, Idx<T>>,
}

impl Liveness {
    /// The liveness of the virtual registers that `is_tracked` accepts.
    pub fn new(function: &Function, is_tracked: impl Fn(&VirtualData) -> bool) -> Liveness {
        let tracked = function.virtuals.iter().filter(|(_, data)| is_tracked(data));
        Liveness::of_locations(function, tracked.map(|(value, _)| (value, value)).collect())
    }
}

impl<T> Liveness<T> {
    /// A location is live where a value that it keeps is. Values without one are passed over.
    pub fn of_locations(function: &Function, locations: ArenaMap<Virtual, Idx<T>>) -> Liveness<T> {
        let capacity = locations.values().map(|&location| index(location) + 1).max().unwrap_or(0);
        let live_in = vec![LiveSet::with_capacity(capacity); function.blocks.len()];
        let mut liveness = Liveness { live_out: live_in.clone(), live_in, locations };

        // 1. Solve the equations once, last block first, as if there were no back edges.
        for (number, block) in function.blocks.iter().enumerate().rev() {
            for &successor in block.successors().iter().filter(|&&successor| successor > number) {
                liveness.live_out[number] = liveness.live_out[number].union(&liveness.live_in[successor]);
            }
            let mut live = liveness.scan(function, number, |_, _| {});
            liveness.locations_of(block.params.iter().copied()).for_each(|location| live.remove(location));
            liveness.live_in[number] = live;
        }

        // 2. What is live into a loop's header was defined before the loop, and so is live all through it.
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
    /// Gives what is live before the first, the block's phis included.
    pub fn scan(
        &self,
        function: &Function,
        block: usize,
        mut visit: impl FnMut(&Inst, &LiveSet<T>),
    ) -> LiveSet<T> {
        let mut live = self.live_out[block].clone();
        for inst in function.blocks[block].insts.iter().rev() {
            visit(inst, &live);
            self.locations_of(inst.results.iter().copied()).for_each(|location| live.remove(location));
            self.locations_of(inst.uses()).for_each(|location| live.insert(location));
        }
        live
    }

    fn locations_of(&self, values: impl Iterator<Item = Virtual>) -> impl Iterator<Item = Idx<T>> {
        values.filter_map(|value| self.locations.get(value).copied())
    }
}
