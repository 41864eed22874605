//! Packs a function's stack slots into as few words as a linear scan can. Slots stay out of the interference
//! graph, because any number of them may be live at once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use la_arena::ArenaMap;

use super::liveness::Liveness;
use crate::backend::machine::{Function, Virtual};

pub fn assign(function: &Function, liveness: &Liveness) -> ArenaMap<Virtual, u32> {
    let mut words = ArenaMap::new();
    let mut free = BinaryHeap::new();
    let mut taken = BinaryHeap::new();
    for (start, end, slot) in lifetimes(function, liveness) {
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

/// For each slot that is ever read, the first and last point at which it matters, earliest first.
fn lifetimes(function: &Function, liveness: &Liveness) -> Vec<(usize, usize, Virtual)> {
    let mut spans: ArenaMap<Virtual, (usize, usize, bool)> = ArenaMap::new();
    let mut point = 0;
    let mut touch = |slots: &mut dyn Iterator<Item = Virtual>, is_read: bool, advance: usize| {
        for slot in slots.filter(|&slot| function.virtuals[slot].is_slot) {
            let (_, end, was_read) = spans.entry(slot).or_insert((point, point, false));
            (*end, *was_read) = (point, *was_read || is_read);
        }
        point += advance;
    };
    for (number, block) in function.blocks.iter().enumerate() {
        touch(&mut block.params.iter().chain(&liveness.live_in[number]).copied(), false, 1);
        for inst in &block.insts {
            touch(&mut inst.uses(), true, 0);
            touch(&mut inst.results.iter().copied(), false, 1);
        }
        touch(&mut liveness.live_out[number].iter().copied(), false, 1);
    }
    let read = spans.iter().filter(|(_, (.., is_read))| *is_read);
    let mut lifetimes: Vec<_> = read.map(|(slot, &(start, end, _))| (start, end, slot)).collect();
    lifetimes.sort();
    lifetimes
}
