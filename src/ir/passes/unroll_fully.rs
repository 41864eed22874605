//! Complete unrolling: peels every trip off a loop that makes only a few, by constants. `fold` then finds the counter
//! of each copy, and that no trip is left for the loop itself.

use crate::anf::Rep;
use crate::ir::Program;
use crate::ir::analysis::{Cfg, CountedLoop, KnownFields, Loops, Records};
use crate::ir::duplicate::{Region, duplicate_and_adjust};

/// A loop of more trips is left to `vectorise`.
const MOST_TRIPS: i64 = 8;
/// Of all the copies of one loop.
const LARGEST_UNROLLED: usize = 320;
/// The program may grow by an eighth, and this much more.
const GROWTH: usize = 2000;

pub fn run(program: &mut Program) {
    let (records, mut budget) = (Records::new(&program.tables), GROWTH + program.size() / 8);
    for function in program.functions.values_mut() {
        if function.vars.values().all(|var| var.rep != Rep::I32) {
            continue;
        }
        let cfg = Cfg::new(function);
        let fields = KnownFields::new(function, &cfg, &records);
        // A region for each trip, and beside it the loop's latch, and for a first trip the preheader.
        let (mut regions, mut trips) = (Vec::new(), Vec::new());
        for blocks in Loops::new(&cfg).innermost_loops() {
            let Some(counted) = CountedLoop::of(function, blocks, &cfg, &fields) else { continue };
            let Some(rounds @ 0..MOST_TRIPS) = counted.constant_rounds() else { continue };
            let size: usize = counted.blocks.iter().map(|&block| function.blocks[block].size()).sum();
            let growth = size * (rounds as usize + 1);
            if growth > LARGEST_UNROLLED.min(budget) {
                continue;
            }
            budget -= growth;
            for trip in 0..=rounds {
                regions.push(Region { blocks: counted.blocks.clone(), entered_from: Vec::new() });
                trips.push((counted.latch, (trip == 0).then_some(counted.preheader)));
            }
        }
        let mut last_latch = function.entry();
        duplicate_and_adjust(function, &regions, |function, number, copies| {
            let (latch, preheader) = trips[number];
            let header = copies[&regions[number].blocks[0]];
            function.blocks[preheader.unwrap_or(last_latch)].terminator.successors_mut().fill(header);
            last_latch = copies[&latch];
        });
    }
}
