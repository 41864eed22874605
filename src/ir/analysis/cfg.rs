//! The control-flow graph (CFG): which basic blocks can jump to which.
//!
//! Blocks are numbered in reverse postorder and the graph is reducible. So an edge is a *back edge* just if it goes to
//! a block that is not later than its source. Its target is a *loop header*, and its source a *latch*.

use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::anf::{Atom, Var};
use crate::ir::{Block, Function, Terminator, id, index};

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

    /// The one block from which the loop with this header is entered, if there is just one. It ends with a jump,
    /// because there are no critical edges.
    pub fn preheader(&self, block: Block) -> Option<Block> {
        only(self.forward_predecessors(block))
    }

    pub fn only_latch(&self, block: Block) -> Option<Block> {
        only(self.latches(block))
    }

    /// The predecessors whose edges are not back edges.
    pub fn forward_predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.predecessors(block).filter(move |&predecessor| predecessor < block)
    }

    /// The predecessors whose edges are back edges.
    pub fn latches(&self, block: Block) -> impl Iterator<Item = Block> {
        self.predecessors(block).filter(move |&predecessor| predecessor >= block)
    }

    /// If `block` is an arm of a branch: the condition, and whether it holds there.
    pub fn condition_on_entry(&self, function: &Function, block: Block) -> Option<(Var, bool)> {
        match function.blocks[self.only_predecessor(block)?].terminator {
            Terminator::Branch(Atom::Var(condition), [then, _]) => Some((condition, block == then)),
            _ => None,
        }
    }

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
