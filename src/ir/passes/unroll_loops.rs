//! Loop unrolling, by a factor of two, of a loop that is so short that its back edge is much of its cost. Each copy of
//! the body keeps the loop's test, so the trip count need not be known.

use crate::ir::Program;
use crate::ir::analysis::{Cfg, Loops};
use crate::ir::duplicate::{Region, duplicate};

/// A larger loop gains too little from one jump fewer.
const LARGEST_DOUBLED: usize = 16;
/// The body, and the edge that leads back to it.
const MOST_BLOCKS: usize = 2;

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut().filter(|function| function.blocks.len() > 1) {
        let cfg = Cfg::new(function);
        let mut loops = Loops::new(&cfg).innermost_loops();
        loops.retain(|blocks| {
            blocks.len() <= MOST_BLOCKS && function.is_small_and_calls_nothing(blocks, LARGEST_DOUBLED)
        });
        let regions =
            loops.into_iter().map(|blocks| Region { entered_from: cfg.latches(blocks[0]).collect(), blocks });
        duplicate(function, &regions.collect::<Vec<_>>());
    }
}
