//! Chooses which values are in registers where a block starts.
//!
//! Any choice is correct, since coupling code is added to every jump afterwards. A good one keeps that code off
//! the paths that run often, and above all out of loops.

use std::collections::{BTreeMap, BTreeSet};

use super::{Cause, InRegister, RegisterSet, Spill, Spiller, find};
use crate::backend::allocate::liveness::Liveness;
use crate::backend::convention::allocatable;
use crate::backend::machine::{Function, Inst, Virtual};
use crate::backend::x86::Class;

/// Far beyond the number of registers, the exact count of live values makes no difference.
const MOST_COUNTED: usize = 64;
/// At a join, a reload is cheap enough if less than this share of the arrivals need it.
const RARE_RELOAD: f32 = 0.2;
/// A loop that makes this many calls in an average iteration would lose at once whatever was loaded ahead of it.
const FREQUENT_CALLS: f32 = 0.75;

/// What goes on inside a loop, its inner loops included.
#[derive(Clone, Copy, Default)]
pub struct LoopSummary {
    /// The frequencies of all its calls, added up.
    pub call_frequency: f32,
    /// The register pressure, by class: the most values that are live at once.
    pressure: [usize; 2],
}

impl LoopSummary {
    fn include(&mut self, other: LoopSummary) {
        self.call_frequency += other.call_frequency;
        self.pressure = [0, 1].map(|class| self.pressure[class].max(other.pressure[class]));
    }
}

/// A loop's summary is under the number of its header.
pub fn summarise_loops(function: &Function, liveness: &Liveness) -> Vec<LoopSummary> {
    let mut summaries = vec![LoopSummary::default(); function.blocks.len()];
    // Backward, so that a loop's blocks have all been added to its header before that is added to the loop around it.
    for (number, block) in function.blocks.iter().enumerate().rev() {
        if function.loops_around(number).next().is_none() {
            continue;
        }
        liveness.scan(function, number, |inst, live| {
            let mut pressure = [0; 2];
            for value in live.iter().take(MOST_COUNTED) {
                pressure[function.virtuals[value].class as usize] += 1;
            }
            let call_frequency = if inst.is_call() { block.frequency } else { 0.0 };
            summaries[number].include(LoopSummary { call_frequency, pressure });
        });
        if let Some(header) = block.enclosing_loop {
            let inner = summaries[number];
            summaries[header].include(inner);
        }
    }
    summaries
}

/// A value that is live into a block, and that some predecessor leaves in a register.
struct Arrival {
    /// It counts as stored if each of those predecessors has stored it.
    held: InRegister,
    /// The share of all arrivals, by frequency, on which it is only in its slot.
    reload_share: f32,
}

impl Spiller<'_> {
    /// If jumps lead to the block, this also gives it a phi for each chosen value that is live into it.
    pub(super) fn choose_entry_set(&mut self, block: usize) -> RegisterSet {
        let mut predecessors = if block == 0 { Vec::new() } else { self.cfg.predecessors(block).collect() };

        // 1. The target of a branch has no other predecessor, and starts with what is still live in that one.
        if let [only] = predecessors[..]
            && self.function.blocks[only].jump_target().is_none()
        {
            let is_live = |held: &InRegister| self.liveness.live_in[block].contains(held.value);
            return self.at_exit[only].iter().copied().filter(is_live).collect();
        }

        // 2. Otherwise gather candidates: values that come from before the block, and its own phis. The
        //    predecessors on back edges have not been done yet, and have no say.
        predecessors.retain(|&predecessor| predecessor < block);
        let start = self.next_uses.starts[block];
        let mut params = std::mem::take(&mut self.function.blocks[block].params);
        let mut chosen = match self.function.blocks[block].loop_end {
            Some(end) => self.candidates_for_loop(block, end, &predecessors),
            None => self.candidates_for_join(block, &predecessors),
        };
        let live_params = params.iter().filter(|&&param| self.is_live_from(param, block, start));
        chosen.extend(live_params.map(|&value| InRegister { value, name: value, is_stored: false }));

        // 3. Keep as many as there are registers, those with the nearest next use first.
        chosen.sort_by_cached_key(|held| self.next_uses.distance(self.function, held.value, block, start));
        let mut counts = [0; 2];
        chosen.retain(|held| {
            let class = self.class(held.value);
            counts[class as usize] += 1;
            counts[class as usize] <= allocatable(class).len()
        });

        // 4. A phi that got no register becomes a slot, to which the jumps write their arguments.
        for param in params.iter_mut().filter(|param| find(&chosen, **param).is_none()) {
            *param = self.slot(*param);
            self.spills.push(Spill { slot: *param, cause: Cause::BlockPressure(block), site: None });
        }

        // 5. Each predecessor may have reloaded a value under a name of its own. A new phi merges those names.
        for held in &mut chosen {
            if self.liveness.live_in[block].contains(held.value) {
                held.name = self.new_name(held.value);
                params.push(held.name);
            }
        }
        self.function.blocks[block].params = params;
        chosen
    }

    /// Reloading a value on the way to a join pays only if that way is rare, or the value is needed soon.
    fn candidates_for_join(&self, block: usize, predecessors: &[usize]) -> RegisterSet {
        let start = self.next_uses.starts[block];
        let is_worthwhile = |arrival: &Arrival| {
            arrival.reload_share < RARE_RELOAD
                || self.next_uses.is_used_before_any_call(arrival.held.value, start)
        };
        self.arrivals(block, predecessors).filter(is_worthwhile).map(|arrival| arrival.held).collect()
    }

    /// These are values that are defined ahead of the loop. The aim is to store and reload them there, only once.
    fn candidates_for_loop(&self, header: usize, end: usize, predecessors: &[usize]) -> RegisterSet {
        let summary = self.loops[header];
        if summary.call_frequency >= FREQUENT_CALLS * self.function.blocks[header].frequency {
            return Vec::new();
        }
        let used = self.used_in_loop(header, end);
        // The paper's "live-through" values: they are needed after the loop, but not in it.
        let live = self.liveness.live_in[header].iter();
        let live_through = Vec::from_iter(live.filter(|value| !used.contains(value)).take(MOST_COUNTED));
        let arriving: RegisterSet = self.arrivals(header, predecessors).map(|arrival| arrival.held).collect();
        let may_avoid_spills =
            summary.call_frequency == 0.0 && summary.pressure.iter().sum::<usize>() < MOST_COUNTED;

        let mut candidates = Vec::new();
        for class in [Class::General, Class::Sse] {
            let is_of_class = |value: &&Virtual| self.class(**value) == class;
            // How many registers the loop leaves over for live-through values. `None` if it may have to spill: it
            // makes calls, or needs more registers than there are, or has too many live values to count.
            let needed = summary.pressure[class as usize]
                .saturating_sub(live_through.iter().filter(is_of_class).count());
            let spare = allocatable(class).len().checked_sub(needed).filter(|_| may_avoid_spills);

            // What the loop uses is loaded ahead of it. If the loop will spill, that is stored ahead of it as well,
            // so that evicting it inside costs no store.
            for &value in used.iter().filter(is_of_class) {
                let is_stored = spare.is_none() || find(&arriving, value).is_none_or(|held| held.is_stored);
                candidates.push(InRegister { value, name: value, is_stored });
            }
            // A live-through value is never loaded for the loop, but may stay in a register that is left over.
            let staying = live_through.iter().filter(is_of_class).filter_map(|&value| find(&arriving, value));
            candidates.extend(staying.take(spare.unwrap_or(0)));
        }
        candidates
    }

    fn arrivals(&self, block: usize, predecessors: &[usize]) -> impl Iterator<Item = Arrival> {
        let frequency =
            |predecessor: usize| self.function.blocks[predecessor].frequency.max(f32::MIN_POSITIVE);
        let total: f32 = predecessors.iter().map(|&predecessor| frequency(predecessor)).sum();
        let mut arrivals = BTreeMap::new();
        for &predecessor in predecessors {
            for &held in &self.at_exit[predecessor] {
                if self.liveness.live_in[block].contains(held.value) {
                    let arrival = arrivals.entry(held.value).or_insert(Arrival { held, reload_share: 1.0 });
                    arrival.held.is_stored &= held.is_stored;
                    arrival.reload_share -= frequency(predecessor) / total;
                }
            }
        }
        arrivals.into_values()
    }

    /// Which of the values that are live into the loop it uses.
    fn used_in_loop(&self, header: usize, end: usize) -> BTreeSet<Virtual> {
        let live = &self.liveness.live_in[header];
        let positions = self.next_uses.starts[header]..self.next_uses.starts[end];
        // Either way gives the same answer. Taking the shorter keeps a function with many loops linear.
        let has_fewer_values_than_insts = live.iter().nth(positions.len()).is_none();
        if has_fewer_values_than_insts {
            live.iter().filter(|&value| self.next_uses.is_used_within(value, positions.clone())).collect()
        } else {
            let insts = self.function.blocks[header..end].iter().flat_map(|block| &block.insts);
            insts.flat_map(Inst::uses).filter(|&value| live.contains(value)).collect()
        }
    }
}
