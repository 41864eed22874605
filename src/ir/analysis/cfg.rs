//! The control-flow graph and its dominator tree.

use std::hash::Hash;

use petgraph::Direction::Incoming;
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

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
            for &successor in data.exit.successors() {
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
        let mut predecessors = self.predecessors(block);
        predecessors.next().filter(|_| predecessors.next().is_none())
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

fn node(block: Block) -> NodeIndex {
    NodeIndex::new(index(block))
}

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
        self.subtrees[index(dominator)].contains(&self.subtrees[index(block)].start)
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
