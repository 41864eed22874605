//! The control-flow graph.

use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::ir::{Block, Function, id, index};

/// A node for each block, under the same number. Its weight tells whether the block heads a loop.
pub struct Cfg(pub DiGraph<bool, ()>);

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let mut graph = DiGraph::with_capacity(function.blocks.len(), 2 * function.blocks.len());
        for _ in function.block_ids() {
            graph.add_node(false);
        }
        for (block, data) in function.blocks.iter() {
            for &successor in data.terminator.successors() {
                graph.add_edge(node(block), node(successor), ());
                graph[node(successor)] |= successor <= block;
            }
        }
        Cfg(graph)
    }

    /// The latest comes first.
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.0.neighbors_directed(node(block), Incoming).map(|node| id(node.index()))
    }

    pub fn only_predecessor(&self, block: Block) -> Option<Block> {
        only(self.predecessors(block))
    }

    pub fn only_entrance(&self, block: Block) -> Option<Block> {
        only(self.entrances(block))
    }

    pub fn only_latch(&self, block: Block) -> Option<Block> {
        only(self.latches(block))
    }

    /// The predecessors that do not close a loop.
    pub fn entrances(&self, block: Block) -> impl Iterator<Item = Block> {
        self.predecessors(block).filter(move |&predecessor| predecessor < block)
    }

    /// The predecessors that do.
    pub fn latches(&self, block: Block) -> impl Iterator<Item = Block> {
        self.predecessors(block).filter(move |&predecessor| predecessor >= block)
    }

    /// In normal form, an edge goes back to an earlier block only to close a loop.
    pub fn is_loop_header(&self, block: Block) -> bool {
        self.0[node(block)]
    }
}

fn only(mut blocks: impl Iterator<Item = Block>) -> Option<Block> {
    blocks.next().filter(|_| blocks.next().is_none())
}

fn node(block: Block) -> NodeIndex {
    NodeIndex::new(index(block))
}
