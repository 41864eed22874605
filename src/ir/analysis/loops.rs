//! The loops of a function in normal form, and how they nest. A loop is named by its header.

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
        // Inner loops have later headers, so they are complete when an outer one takes them in.
        for header in (0..count).rev().map(id) {
            let mut unvisited: Vec<Block> = cfg.latches(header).collect();
            if !unvisited.is_empty() {
                loops.innermost[index(header)] = Some(header);
            }
            while let Some(block) = unvisited.pop() {
                let unit = loops.around(block).last().unwrap_or(block);
                if unit != header {
                    let is_loop = loops.innermost[index(unit)].is_some();
                    let owners = if is_loop { &mut loops.outer } else { &mut loops.innermost };
                    owners[index(unit)] = Some(header);
                    unvisited.extend(cfg.entrances(unit));
                }
            }
        }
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
        let mut members = vec![Vec::new(); self.innermost.len()];
        for (block, header) in self.innermost.iter().enumerate() {
            header.iter().for_each(|&header| members[index(header)].push(id(block)));
        }
        self.outer.iter().flatten().for_each(|&outer| members[index(outer)].clear());
        members.retain(|blocks| !blocks.is_empty());
        members
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.depths[index(block)]
    }
}
