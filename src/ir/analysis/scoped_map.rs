//! A scoped hash table, for facts that hold in the blocks that some block dominates.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// A map for a walk in [preorder](super::Dominators::preorder): an entry lasts while the walk is below the block that
/// made it.
pub struct ScopedMap<K, V> {
    entries: FxHashMap<K, V>,
    /// The undo log. Each change has the depth that made it, its key, and what it replaced.
    changes: Vec<(usize, K, Option<V>)>,
    depth: usize,
}

impl<K, V> Default for ScopedMap<K, V> {
    fn default() -> Self {
        ScopedMap { entries: Default::default(), changes: Vec::new(), depth: 0 }
    }
}

impl<K: Hash + Eq + Clone, V: Copy> ScopedMap<K, V> {
    /// Moves to the next block of the walk, which is at `depth` in the tree. Forgets what the blocks that do not
    /// dominate it have inserted.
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
