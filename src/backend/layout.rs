//! Block layout: the order in which a function's blocks are emitted, and how often each is likely to run.
//!
//! The order is reverse postorder with every loop pulled together, so what leaves a loop comes after it. The
//! frequencies are static estimates, from the shape of the control-flow graph alone.

use la_arena::ArenaMap;

use super::machine;
use crate::ir::analysis::{Cfg, Loops};
use crate::ir::{Block, Function, Terminator};

/// How many times a loop is taken to go round.
const TRIPS: f32 = 8.0;
/// Keeps the estimate finite in a deep nest.
const HIGHEST_FREQUENCY: f32 = 1e12;

pub struct Layout {
    pub blocks: Vec<Block>,
    pub positions: ArenaMap<Block, usize>,
    /// For each position, a machine block that is still empty.
    pub empty_blocks: Vec<machine::Block>,
}

pub fn lay_out(function: &Function) -> Layout {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg);
    let is_header = |block| loops.innermost(block) == Some(block);
    let enclosing = |block| if is_header(block) { loops.outer(block) } else { loops.innermost(block) };

    // 1. Walk the loop forest in preorder: each header, then the blocks and the inner loops that belong to it.
    let mut unvisited = Vec::new();
    let mut members: ArenaMap<Block, Vec<Block>> = ArenaMap::new();
    for block in function.block_ids().rev() {
        enclosing(block).map_or(&mut unvisited, |header| members.entry(header).or_default()).push(block);
    }
    let mut blocks = Vec::new();
    while let Some(block) = unvisited.pop() {
        blocks.push(block);
        unvisited.extend(members.remove(block).unwrap_or_default());
    }
    let positions: ArenaMap<Block, usize> =
        blocks.iter().enumerate().map(|(at, &block)| (block, at)).collect();

    // 2. Note each block's frequency and loop.
    let frequencies = frequencies(function, &cfg, &loops);
    let mut empty_blocks: Vec<machine::Block> = blocks
        .iter()
        .map(|&block| machine::Block {
            frequency: frequencies[block],
            enclosing_loop: enclosing(block).map(|header| positions[header]),
            loop_end: is_header(block).then(|| positions[block] + 1),
            ..Default::default()
        })
        .collect();

    // 3. A loop ends after its last block. Backward, an inner loop's end is known before the outer one asks for it.
    for position in (0..empty_blocks.len()).rev() {
        if let Some(header) = empty_blocks[position].enclosing_loop {
            let end = empty_blocks[position].loop_end.unwrap_or(position + 1);
            empty_blocks[header].loop_end = empty_blocks[header].loop_end.max(Some(end));
        }
    }
    Layout { blocks, positions, empty_blocks }
}

/// A branch shares its frequency evenly, except that leaving a loop, or the program, is rare.
fn frequencies(function: &Function, cfg: &Cfg, loops: &Loops) -> ArenaMap<Block, f32> {
    let mut frequencies: ArenaMap<Block, f32> = function.block_ids().map(|block| (block, 0.0)).collect();
    frequencies[function.entry()] = 1.0;
    for (block, data) in function.blocks.iter() {
        if cfg.is_loop_header(block) {
            frequencies[block] = (frequencies[block] * TRIPS).min(HIGHEST_FREQUENCY);
        }
        let weight = |&successor: &Block| {
            let ends =
                matches!(function.blocks[successor].terminator, Terminator::Halt | Terminator::Unreachable);
            if ends || loops.depth(successor) < loops.depth(block) { 1.0 / (TRIPS - 1.0) } else { 1.0 }
        };
        let total: f32 = data.terminator.successors().iter().map(weight).sum();
        for successor in data.terminator.successors().iter().filter(|&&successor| successor > block) {
            frequencies[*successor] += frequencies[block] * weight(successor) / total;
        }
    }
    frequencies
}
