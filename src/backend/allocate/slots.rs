//! Packs a function's stack slots into few words of its frame, by linear scan (Poletto and Sarkar, 1999).
//! Slots stay out of the interference graph, because any number of them may be live at once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use la_arena::ArenaMap;

use crate::backend::machine::{Function, Virtual};
use crate::backend::x86::Width;
use crate::runtime::layout::WORD;

/// A slot's live interval: the first and the last point at which it matters. Points are counted through the
/// blocks in order, with one for each block's start and one for each instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Interval {
    pub start: usize,
    pub end: usize,
    pub slot: Virtual,
}

/// Gives each slot its first word, counted from the stack pointer. `intervals` are sorted by their starts.
///
/// Vectors lie together beyond the rest, so that two slots either are in the same place or do not overlap.
pub fn assign(function: &Function, intervals: &[Interval]) -> ArenaMap<Virtual, u32> {
    const VECTOR_WORDS: u32 = (Width::Yword.bytes() / WORD) as u32;
    let (vectors, others): (Vec<_>, Vec<_>) =
        intervals.iter().partition(|it| function.virtuals[it.slot].is_vector);
    let mut words = linear_scan(&others);
    let first = words.values().max().map_or(0, |last| last + 1);
    words.extend(linear_scan(&vectors).into_iter().map(|(slot, place)| (slot, first + place * VECTOR_WORDS)));
    words
}

/// As if each slot were one word.
fn linear_scan(intervals: &[Interval]) -> ArenaMap<Virtual, u32> {
    let mut words = ArenaMap::new();
    // With `Reverse`, each heap gives its least first: the lowest free word, and the interval that ends soonest.
    let mut free = BinaryHeap::new();
    let mut active = BinaryHeap::new();
    for &Interval { start, end, slot } in intervals {
        // 1. The intervals that have ended give their words back.
        while let Some(&Reverse((_, word))) = active.peek().filter(|Reverse((end, _))| *end < start) {
            active.pop();
            free.push(Reverse(word));
        }
        // 2. Take a free word, or else make the frame one word larger.
        let word = free.pop().map_or(active.len() as u32, |Reverse(word)| word);
        active.push(Reverse((end, word)));
        words.insert(slot, word);
    }
    words
}

/// Those of the slots that are ever read, sorted by their starts.
pub fn live_intervals(function: &Function) -> Vec<Interval> {
    // 1. Find the first and the last point that mentions each slot, and the last block that reads it.
    let mut mentions: ArenaMap<Virtual, Interval> = ArenaMap::new();
    let mut last_readers: ArenaMap<Virtual, usize> = ArenaMap::new();
    let mut mention = |slot: Virtual, point: usize| {
        if function.virtuals[slot].is_slot {
            mentions.entry(slot).or_insert(Interval { start: point, end: point, slot }).end = point;
        }
    };
    let mut starts = vec![0];
    for (number, block) in function.blocks.iter().enumerate() {
        block.params.iter().for_each(|&param| mention(param, starts[number]));
        for (inst, point) in block.insts.iter().zip(starts[number] + 1..) {
            inst.uses().chain(inst.results.iter().copied()).for_each(|value| mention(value, point));
            last_readers.extend(inst.uses().map(|used| (used, number)));
        }
        starts.push(starts[number] + 1 + block.insts.len());
    }

    // 2. A slot that is written ahead of a loop and read inside it is needed in every iteration, so its interval
    //    runs on to the end of that loop.
    let extended = |interval: &Interval| {
        let loops = function.loops_around(*last_readers.get(interval.slot)?);
        let outermost = loops.take_while(|&header| interval.start < starts[header]).last();
        let after_loop = outermost.and_then(|header| function.blocks[header].loop_end);
        Some(Interval { end: interval.end.max(after_loop.map_or(0, |block| starts[block] - 1)), ..*interval })
    };
    let mut intervals = Vec::from_iter(mentions.values().filter_map(extended));
    intervals.sort();
    intervals
}
