//! Loop rotation: a loop that tests at the top gets a copy of the test ahead of it, and then tests at the
//! bottom. Each trip takes one jump fewer, a loop that runs no trips needs no frame, and the checks that the
//! copy makes on what the loop does not change cover every trip.

use crate::ir::analysis::{Cfg, Loops};
use crate::ir::ssa::duplicate_blocks;
use crate::ir::{Exit, Program};

const LARGEST_COPIED: usize = 12;

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut() {
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg);
        let mut copies = Vec::new();
        for (header, data) in function.blocks.iter().filter(|&(block, _)| cfg.is_loop_header(block)) {
            if let Exit::Branch(_, [then, otherwise]) = data.exit
                && loops.contains(header, then) != loops.contains(header, otherwise)
                && data.is_cheap_to_copy(LARGEST_COPIED)
            {
                copies.push((header, cfg.predecessors(header).filter(|&from| from < header).collect()));
            }
        }
        duplicate_blocks(function, &copies);
    }
}
