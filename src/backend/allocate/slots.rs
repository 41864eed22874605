//! Packs a function's stack slots into as few words as a linear scan can. Slots stay out of the interference
//! graph, because any number of them may be live at once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use la_arena::ArenaMap;

use crate::backend::machine::{Function, Virtual};

pub fn assign(function: &Function) -> ArenaMap<Virtual, u32> {
    let mut words = ArenaMap::new();
    let mut free = BinaryHeap::new();
    let mut taken = BinaryHeap::new();
    for (start, end, slot) in lifetimes(function) {
        while let Some(&Reverse((_, word))) = taken.peek().filter(|Reverse((end, _))| *end < start) {
            taken.pop();
            free.push(Reverse(word));
        }
        let word = free.pop().map_or(taken.len() as u32, |Reverse(word)| word);
        taken.push(Reverse((end, word)));
        words.insert(slot, word);
    }
    words
}

/// For each slot that is ever read, the first and last point at which it matters, earliest first. One that is
/// read in a loop, and first written ahead of it, matters to the end of that loop. Each block has a point
/// for its start and one for each instruction.
pub fn lifetimes(function: &Function) -> Vec<(usize, usize, Virtual)> {
    // A slot's first and last point, and the last block that reads it.
    let mut spans: ArenaMap<Virtual, (usize, usize, Option<usize>)> = ArenaMap::new();
    let mut touch = |value: Virtual, point: usize, reader: Option<usize>| {
        if function.virtuals[value].is_slot {
            let (_, end, last_reader) = spans.entry(value).or_insert((point, point, None));
            (*end, *last_reader) = (point, reader.or(*last_reader));
        }
    };
    let mut starts = vec![0];
    for (number, block) in function.blocks.iter().enumerate() {
        block.params.iter().for_each(|&param| touch(param, starts[number], None));
        for (inst, point) in block.insts.iter().zip(starts[number] + 1..) {
            inst.uses().for_each(|used| touch(used, point, Some(number)));
            inst.results.iter().for_each(|&result| touch(result, point, None));
        }
        starts.push(starts[number] + 1 + block.insts.len());
    }
    let lifetime = |(slot, &(start, end, last_reader)): (Virtual, &(usize, usize, Option<usize>))| {
        let outermost =
            function.loops_around(last_reader?).take_while(|&header| start < starts[header]).last();
        let after_loop = outermost.and_then(|header| function.blocks[header].loop_end);
        Some((start, end.max(after_loop.map_or(0, |block| starts[block] - 1)), slot))
    };
    let mut lifetimes: Vec<_> = spans.iter().filter_map(lifetime).collect();
    lifetimes.sort();
    lifetimes
}
