//! Next-use distances: the measure by which the spiller chooses what to evict.
//!
//! Instructions are numbered in the order of emission, and a distance is the difference of two such positions. That
//! is only an estimate where the code branches; Braun and Hack get exact distances from a dataflow analysis. An estimate
//! is enough, since a poor choice costs a reload, and is never wrong.

use crate::backend::machine::{Function, Virtual};
use crate::ir::index;

/// Leaving a loop counts as this far, so that a value which the loop uses is evicted after all that it does not.
const LOOP_EXIT_DISTANCE: u64 = 1 << 32;

pub struct NextUses {
    /// The number of each block's first instruction, and then the number of all.
    pub starts: Vec<u32>,
    /// The positions of each value's uses, in order, and of its definition; and those of the calls.
    uses: Vec<Vec<u32>>,
    definitions: Vec<u32>,
    calls: Vec<u32>,
}

/// The first of the sorted `positions` that is not before `from`.
fn first_from(positions: &[u32], from: u32) -> Option<u32> {
    positions.get(positions.partition_point(|&position| position < from)).copied()
}

impl NextUses {
    pub fn new(function: &Function) -> NextUses {
        let count = function.virtuals.len();
        let mut next = NextUses {
            starts: Vec::new(),
            uses: vec![Vec::new(); count],
            definitions: vec![0; count],
            calls: Vec::new(),
        };
        let mut position = 0;
        for block in &function.blocks {
            next.starts.push(position);
            block.params.iter().for_each(|&param| next.definitions[index(param)] = position);
            for inst in &block.insts {
                inst.uses().for_each(|used| next.uses[index(used)].push(position));
                inst.results.iter().for_each(|&result| next.definitions[index(result)] = position);
                if inst.is_call() {
                    next.calls.push(position);
                }
                position += 1;
            }
        }
        next.starts.push(position);
        next
    }

    pub fn is_used_within(&self, value: Virtual, range: std::ops::Range<u32>) -> bool {
        first_from(&self.uses[index(value)], range.start).is_some_and(|position| position < range.end)
    }

    pub fn is_used_before_any_call(&self, value: Virtual, from: u32) -> bool {
        self.is_used_within(value, from..first_from(&self.calls, from).map_or(u32::MAX, |call| call + 1))
    }

    /// From the instruction numbered `from`, which is in `block`.
    pub fn distance(&self, function: &Function, value: Virtual, block: usize, from: u32) -> u64 {
        let uses = &self.uses[index(value)];
        let ahead = first_from(uses, from);
        let mut penalty = 0;
        // From the innermost loop outward, find the first that uses the value.
        for header in function.loops_around(block) {
            let (start, end) =
                (self.starts[header], self.starts[function.blocks[header].loop_end.unwrap_or(header)]);
            // 1. It is used later in this iteration.
            if ahead.is_some_and(|position| position < end) {
                break;
            }
            // 2. It is defined ahead of the loop and used in the next iteration: count round the back edge.
            let behind = first_from(uses, start).filter(|&position| position < from);
            if let Some(position) = behind.filter(|_| self.definitions[index(value)] < start) {
                return penalty + u64::from(end - from + position - start);
            }
            // 3. It is not needed until this loop is over.
            penalty += LOOP_EXIT_DISTANCE;
        }
        ahead.map_or(u64::MAX, |position| penalty + u64::from(position - from))
    }
}
