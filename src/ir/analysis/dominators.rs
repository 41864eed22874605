//! The dominator tree and the dominance frontiers.
//!
//! A block *dominates* another if every path from the entry to the other goes through it. Both algorithms are from
//! Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm" (2001).

use la_arena::ArenaMap;
use petgraph::algo::dominators;
use petgraph::graph::NodeIndex;
use smallvec::SmallVec;

use super::Cfg;
use crate::ir::{Block, id, index};

/// The dominance frontier of each block: the joins at which its dominance ends.
pub type Frontiers = ArenaMap<Block, SmallVec<[Block; 2]>>;

/// The dominator tree of a function in normal form.
pub struct Dominators {
    /// Each block with its depth in the tree. A block comes after its dominators, and after every
    /// predecessor that does not close a loop.
    pub preorder: Vec<(Block, usize)>,
    /// For each block, the stretch of `preorder` that it dominates.
    subtrees: Vec<std::ops::Range<usize>>,
    /// The immediate dominator of each block. The entry's is itself.
    parents: Vec<usize>,
}

impl Dominators {
    /// A block's immediate dominator is the nearest common ancestor of its predecessors in the tree so far.
    ///
    /// The published algorithm repeats until nothing changes. In a reducible graph, in reverse postorder, a back edge
    /// never changes the answer, so one sweep over the forward edges is enough.
    pub fn new(cfg: &Cfg) -> Dominators {
        let count = cfg.0.node_count();
        let mut parents = vec![0; count];
        // No path is climbed twice for one block, so that a join of thousands of edges takes linear time.
        let mut last_climbed_for = vec![0; count];
        for block in 1..count {
            let mut predecessors = cfg.forward_predecessors(id(block)).map(index);
            let mut ancestor = predecessors.next().unwrap_or(0);
            for mut other in predecessors {
                // The paper's `intersect`. A parent has a smaller number than its children, so the later of the two
                // climbs.
                while other != ancestor && last_climbed_for[other] != block {
                    let later = if other > ancestor { &mut other } else { &mut ancestor };
                    last_climbed_for[*later] = block;
                    *later = parents[*later];
                }
            }
            parents[block] = ancestor;
        }
        Dominators::from_parents(parents)
    }

    /// By petgraph's iterative form of the algorithm, which does not assume that the graph is reducible.
    pub fn of_any_graph(cfg: &Cfg) -> Dominators {
        let solution = dominators::simple_fast(&cfg.0, NodeIndex::new(0));
        let parent = |block| solution.immediate_dominator(block).map_or(0, NodeIndex::index);
        Dominators::from_parents(cfg.0.node_indices().map(parent).collect())
    }

    /// Numbers the tree in preorder. Each subtree is then a range of numbers, and dominance is a test of that range.
    fn from_parents(parents: Vec<usize>) -> Dominators {
        let count = parents.len();
        let mut sizes = vec![1; count];
        for block in (1..count).rev() {
            sizes[parents[block]] += sizes[block];
        }
        let mut preorder = vec![(id(0), 0); count];
        let mut subtrees = vec![0..count; count];
        let mut next_child = vec![1; count];
        for block in 1..count {
            let parent = parents[block];
            let start = next_child[parent];
            next_child[parent] += sizes[block];
            next_child[block] = start + 1;
            subtrees[block] = start..start + sizes[block];
            preorder[start] = (id(block), preorder[subtrees[parent].start].1 + 1);
        }
        Dominators { preorder, subtrees, parents }
    }

    /// The immediate dominator. The entry has none.
    pub fn immediate(&self, block: Block) -> Option<Block> {
        Some(id(self.parents[index(block)])).filter(|&parent| parent != block)
    }

    /// Takes constant time. A block dominates itself.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.subtrees[index(dominator)].contains(&self.position(block))
    }

    /// In `preorder`.
    fn position(&self, block: Block) -> usize {
        self.subtrees[index(block)].start
    }

    /// The nearest block that dominates all of `blocks`.
    pub fn common(&self, blocks: impl Iterator<Item = Block> + Clone) -> Block {
        let first = blocks.clone().min_by_key(|&block| self.position(block));
        let last = blocks.max_by_key(|&block| self.position(block)).unwrap_or(id(0));
        let mut upward = std::iter::successors(first, |&block| self.immediate(block));
        upward.find(|&block| self.dominates(block, last)).unwrap_or(id(0))
    }

    /// A join is in the frontier of each block on the way up the tree from one of its predecessors, until its own
    /// immediate dominator.
    pub fn frontiers(&self, cfg: &Cfg) -> Frontiers {
        let blocks = || (0..self.parents.len()).map(id);
        let mut frontiers: Frontiers = blocks().map(|block| (block, SmallVec::new())).collect();
        for join in blocks() {
            for mut runner in cfg.predecessors(join) {
                while index(runner) != self.parents[index(join)] && frontiers[runner].last() != Some(&join) {
                    frontiers[runner].push(join);
                    runner = id(self.parents[index(runner)]);
                }
            }
        }
        frontiers
    }
}

/// Tells which of a given set of blocks is the nearest to dominate another, by a binary search. SSA construction uses
/// it to find the definition that reaches a use.
pub struct NearestDominator<'a> {
    dominators: &'a Dominators,
    /// Each position in the preorder at which the answer changes, and the answer from there on.
    changes: Vec<(usize, Option<Block>)>,
}

impl<'a> NearestDominator<'a> {
    pub fn among(dominators: &'a Dominators, blocks: impl Iterator<Item = Block>) -> NearestDominator<'a> {
        let mut blocks: Vec<Block> = blocks.collect();
        blocks.sort_unstable_by_key(|&block| dominators.position(block));
        // `open` is the stack of the given blocks whose subtrees the walk is in.
        let (mut changes, mut open) = (vec![(0, None)], Vec::new());
        for next in blocks.into_iter().map(Some).chain([None]) {
            let is_over = |block: &mut Block| next.is_none_or(|next| !dominators.dominates(*block, next));
            while let Some(block) = open.pop_if(is_over) {
                changes.push((dominators.subtrees[index(block)].end, open.last().copied()));
            }
            changes.extend(next.map(|block| (dominators.position(block), next)));
            open.extend(next);
        }
        NearestDominator { dominators, changes }
    }

    /// A block dominates itself.
    pub fn of(&self, block: Block) -> Option<Block> {
        let position = self.dominators.position(block);
        self.changes[self.changes.partition_point(|&(start, _)| start <= position) - 1].1
    }
}
