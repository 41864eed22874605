//! The dominator tree, its frontiers, and two ways to look things up along a path from its root.

use std::hash::Hash;

use la_arena::ArenaMap;
use petgraph::algo::dominators;
use petgraph::graph::NodeIndex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Cfg;
use crate::ir::{Block, id, index};

/// For each block, the joins at which its dominance ends.
pub type Frontiers = ArenaMap<Block, SmallVec<[Block; 2]>>;

/// The dominator tree of a function in normal form.
pub struct Dominators {
    /// Each block with its depth in the tree. A block comes after its dominators, and after every
    /// predecessor that does not close a loop.
    pub preorder: Vec<(Block, usize)>,
    /// For each block, the stretch of `preorder` that it dominates.
    subtrees: Vec<std::ops::Range<usize>>,
    parents: Vec<usize>,
}

impl Dominators {
    /// In normal form one sweep is enough: a block's dominator is where the paths up from its earlier
    /// predecessors meet. No path is climbed twice for one block, so a join of thousands stays linear.
    pub fn new(cfg: &Cfg) -> Dominators {
        let count = cfg.0.node_count();
        let mut parents = vec![0; count];
        let mut climbed_for = vec![0; count];
        for block in 1..count {
            let mut earlier = cfg.entrances(id(block)).map(index);
            let mut meeting = earlier.next().unwrap_or(0);
            for mut climber in earlier {
                while climber != meeting && climbed_for[climber] != block {
                    let lower = if climber > meeting { &mut climber } else { &mut meeting };
                    climbed_for[*lower] = block;
                    *lower = parents[*lower];
                }
            }
            parents[block] = meeting;
        }
        Dominators::from_parents(parents)
    }

    /// By petgraph's general method, which does not assume that every loop has one way in.
    pub fn of_any_graph(cfg: &Cfg) -> Dominators {
        let solution = dominators::simple_fast(&cfg.0, NodeIndex::new(0));
        let parent = |block| solution.immediate_dominator(block).map_or(0, NodeIndex::index);
        Dominators::from_parents(cfg.0.node_indices().map(parent).collect())
    }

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

    /// The entry has none.
    pub fn immediate(&self, block: Block) -> Option<Block> {
        Some(id(self.parents[index(block)])).filter(|&parent| parent != block)
    }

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

    pub fn frontiers(&self, cfg: &Cfg) -> Frontiers {
        let blocks = || (0..self.parents.len()).map(id);
        let mut frontiers: Frontiers = blocks().map(|block| (block, SmallVec::new())).collect();
        for join in blocks() {
            for mut climber in cfg.predecessors(join) {
                while index(climber) != self.parents[index(join)] && frontiers[climber].last() != Some(&join)
                {
                    frontiers[climber].push(join);
                    climber = id(self.parents[index(climber)]);
                }
            }
        }
        frontiers
    }
}

/// Tells which of some blocks is the nearest to dominate another.
pub struct NearestDominator<'a> {
    dominators: &'a Dominators,
    /// Each position in the preorder at which the answer changes, and the answer from there on.
    changes: Vec<(usize, Option<Block>)>,
}

impl<'a> NearestDominator<'a> {
    pub fn among(dominators: &'a Dominators, blocks: impl Iterator<Item = Block>) -> NearestDominator<'a> {
        let mut blocks: Vec<Block> = blocks.collect();
        blocks.sort_unstable_by_key(|&block| dominators.position(block));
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

/// A map for a walk in [`Dominators::preorder`]: an entry lasts while the walk is below the block that made it.
pub struct Scoped<K, V> {
    entries: FxHashMap<K, V>,
    /// Each change: the depth that made it, its key, and what it replaced.
    changes: Vec<(usize, K, Option<V>)>,
    depth: usize,
}

impl<K, V> Default for Scoped<K, V> {
    fn default() -> Self {
        Scoped { entries: Default::default(), changes: Vec::new(), depth: 0 }
    }
}

impl<K: Hash + Eq + Clone, V: Copy> Scoped<K, V> {
    /// Moves to the next block, which is at `depth`.
    pub fn enter(&mut self, depth: usize) {
        self.depth = depth;
        while let Some((_, key, replaced)) = self.changes.pop_if(|change| change.0 >= depth) {
            match replaced {
                Some(value) => self.entries.insert(key, value),
                None => self.entries.remove(&key),
            };
        }
    }

    pub fn insert(&mut self, key: K, value: V) {
        let replaced = self.entries.insert(key.clone(), value);
        self.changes.push((self.depth, key, replaced));
    }

    pub fn get(&self, key: &K) -> Option<V> {
        self.entries.get(key).copied()
    }
}
