//! Loop rotation: a loop that tests at the top gets a copy of the test ahead of it, and then tests at the
//! bottom. Each trip takes one jump fewer, a loop that runs no trips needs no frame, and the checks that the
//! copy makes on what the loop does not change cover every trip.

use crate::ir::analysis::{Cfg, Loops};
use crate::ir::duplicate::{Region, duplicate};
use crate::ir::{Program, Terminator};

const LARGEST_COPIED: usize = 14;

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut() {
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg);
        let mut copies = Vec::new();
        for (header, data) in function.blocks.iter().filter(|&(block, _)| cfg.is_loop_header(block)) {
            if let Terminator::Branch(_, [then, otherwise]) = data.terminator
                && loops.contains(header, then) != loops.contains(header, otherwise)
                && function.is_small_and_calls_nothing(&[header], LARGEST_COPIED)
            {
                copies.push(Region { blocks: vec![header], entered_from: cfg.entrances(header).collect() });
            }
        }
        duplicate(function, &copies);
    }
}
