//! A set of arena indices, for liveness. It behaves as a bit set does, but is cheap to copy.

mod trie;

use std::marker::PhantomData;

use la_arena::Idx;

pub use trie::Trie;

use crate::ir::{id, index};

pub struct LiveSet<T>(Trie, PhantomData<Idx<T>>);

impl<T> LiveSet<T> {
    /// An empty set for the indices below `count`. Sets that are combined must have the same capacity.
    pub fn with_capacity(count: usize) -> LiveSet<T> {
        LiveSet(Trie::with_capacity(count), PhantomData)
    }

    pub fn contains(&self, member: Idx<T>) -> bool {
        self.0.contains(index(member))
    }

    pub fn insert(&mut self, member: Idx<T>) {
        self.0.set(index(member), true);
    }

    pub fn remove(&mut self, member: Idx<T>) {
        self.0.set(index(member), false);
    }

    pub fn union(&self, other: &LiveSet<T>) -> LiveSet<T> {
        LiveSet(self.0.union(&other.0), PhantomData)
    }

    /// In order of index.
    pub fn iter(&self) -> impl Iterator<Item = Idx<T>> {
        self.0.members().map(id)
    }

    /// How it is stored. Only the table of stack maps looks at that, to share in its turn what the sets share.
    pub fn trie(&self) -> &Trie {
        &self.0
    }
}

impl<T> Clone for LiveSet<T> {
    fn clone(&self) -> LiveSet<T> {
        LiveSet(self.0.clone(), PhantomData)
    }
}

impl<T> Default for LiveSet<T> {
    fn default() -> LiveSet<T> {
        LiveSet::with_capacity(0)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    const CAPACITY: usize = 5000;

    fn changed(
        set: &(LiveSet<()>, BTreeSet<usize>),
        changes: &[(usize, bool)],
    ) -> (LiveSet<()>, BTreeSet<usize>) {
        let (mut set, mut model) = set.clone();
        for &(member, is_member) in changes {
            if is_member {
                set.insert(id(member))
            } else {
                set.remove(id(member))
            }
            _ = if is_member { model.insert(member) } else { model.remove(&member) };
        }
        (set, model)
    }

    fn changes() -> impl Strategy<Value = Vec<(usize, bool)>> {
        // Few distinct members, so that they collide, in every part of the trie.
        vec(((0..40usize).prop_map(|n| n * n * n % CAPACITY), any::<bool>()), 0..60)
    }

    proptest! {
        #[test]
        fn relatives_behave_as_separate_sets(first in changes(), left in changes(), right in changes()) {
            let parent = changed(&(LiveSet::with_capacity(CAPACITY), BTreeSet::new()), &first);
            let (left, right) = (changed(&parent, &left), changed(&parent, &right));
            let union = (left.0.union(&right.0), &left.1 | &right.1);
            for (set, model) in [parent, left, right, union] {
                prop_assert!(set.iter().map(index).eq(model.iter().copied()));
                prop_assert!((0..8 * CAPACITY).filter(|&member| set.contains(id(member))).eq(model.iter().copied()));
                prop_assert_eq!(set.trie().is_empty(), model.is_empty());
            }
        }
    }
}
