//! Loop rotation, or loop inversion: turns `while c { body }` into `if c { do { body } while c }`, by copying the
//! header for the edges that enter the loop.
//!
//! Each trip takes one jump fewer, and a loop that runs no trips needs no frame. The checks that the copy makes of
//! loop-invariant values dominate the loop, so `cse` can remove them from it.

use crate::ir::analysis::{Cfg, Loops};
use crate::ir::duplicate::{Region, duplicate};
use crate::ir::{Program, Terminator};

/// A larger header is not worth a second copy.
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
                copies.push(Region {
                    blocks: vec![header],
                    entered_from: cfg.forward_predecessors(header).collect(),
                });
            }
        }
        duplicate(function, &copies);
    }
}
