//! Doubles the body of a loop that is so short that its jump back is much of its cost. Each copy keeps the
//! loop's test, so the number of trips need not be known.

use crate::ir::Program;
use crate::ir::analysis::{Cfg, Loops};
use crate::ir::duplicate::{Region, duplicate};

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
