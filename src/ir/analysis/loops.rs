//! The natural loops of a function, and the loop nesting forest. A loop is named by its header.
//!
//! The natural loop of a header has the blocks that can reach one of its back edges without going through the header.

use super::Cfg;
use crate::ir::{Block, id, index};

pub struct Loops {
    /// For each block, the innermost loop that it is in. A header is in its own.
    innermost: Vec<Option<Block>>,
    /// For each header, the loop around its own.
    outer: Vec<Option<Block>>,
    depths: Vec<u32>,
}

impl Loops {
    pub fn new(cfg: &Cfg) -> Loops {
        let count = cfg.0.node_count();
        let mut loops =
            Loops { innermost: vec![None; count], outer: vec![None; count], depths: vec![0; count] };

        // 1. From the latches of each header, search backward until the header. Inner loops have later headers, so they
        //    are found first, and the search steps over each as if it were one block.
        for header in (0..count).rev().map(id).filter(|&block| cfg.is_loop_header(block)) {
            loops.innermost[index(header)] = Some(header);
            let mut worklist: Vec<Block> = cfg.latches(header).collect();
            while let Some(block) = worklist.pop() {
                let member = match loops.around(block).last() {
                    Some(outermost) if outermost == header => continue,
                    Some(inner_header) => {
                        loops.outer[index(inner_header)] = Some(header);
                        inner_header
                    }
                    None => {
                        loops.innermost[index(block)] = Some(header);
                        block
                    }
                };
                worklist.extend(cfg.forward_predecessors(member));
            }
        }

        // 2. Count the loops around each block. A header comes before the rest of its loop.
        for block in 0..count {
            loops.depths[block] = match loops.innermost[block] {
                Some(header) if index(header) == block => {
                    loops.outer[block].map_or(0, |outer| loops.depth(outer)) + 1
                }
                Some(header) => loops.depth(header),
                None => 0,
            };
        }
        loops
    }

    pub fn innermost(&self, block: Block) -> Option<Block> {
        self.innermost[index(block)]
    }

    /// The loop around the one with this header.
    pub fn outer(&self, header: Block) -> Option<Block> {
        self.outer[index(header)]
    }

    /// The loops that `block` is in, from the innermost.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.innermost(block), |&header| self.outer(header))
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        self.around(block).find(|&other| other <= header) == Some(header)
    }

    /// The blocks of each loop that has no loop inside it, in order.
    pub fn innermost_loops(&self) -> Vec<Vec<Block>> {
        self.nests(1)
    }

    /// The blocks of each loop that, with the loops inside it, is at most `levels` deep. Outer loops come first.
    pub fn nests(&self, levels: usize) -> Vec<Vec<Block>> {
        let blocks = || (0..self.innermost.len()).map(id);
        let mut members = vec![Vec::new(); self.innermost.len()];
        for block in blocks() {
            self.around(block).take(levels).for_each(|header| members[index(header)].push(block));
        }
        // A loop that is too deep lacks some of its blocks.
        for too_deep in blocks().filter_map(|block| self.around(block).nth(levels)) {
            members[index(too_deep)].clear();
        }
        members.retain(|blocks| !blocks.is_empty());
        members
    }

    /// How many loops `block` is in.
    pub fn depth(&self, block: Block) -> u32 {
        self.depths[index(block)]
    }
}
