//! A set of arena indices that shares its parts with the sets that it was made from.
//!
//! Neighbouring points of a function have nearly the same values live. Here a copy is free, and a union costs
//! only as much as the sets differ, so thousands of values can be live across thousands of blocks.
//! The set is a trie of bit words, and for a small function just one word.

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::rc::Rc;

use la_arena::Idx;
use smallvec::{SmallVec, smallvec};

use crate::ir::{id, index};

const FAN: usize = 8;
const WORD_BITS: usize = u64::BITS as usize;

/// Sets that are combined must have been made with the same capacity.
pub struct LiveSet<T> {
    part: Part,
    members: PhantomData<Idx<T>>,
}

/// The members of a set in a stretch of indices. Two parts are equal only if they are shared, or are words.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Part {
    first: usize,
    capacity: usize,
    node: Node,
}

/// An empty node of any capacity is `Word(0)`.
#[derive(Clone)]
enum Node {
    Word(u64),
    Branch(Rc<[Node; FAN]>),
}

const EMPTY: Node = Node::Word(0);

impl<T> LiveSet<T> {
    /// An empty set for the indices below `count`.
    pub fn with_capacity(count: usize) -> LiveSet<T> {
        let mut capacity = WORD_BITS;
        while capacity < count {
            capacity *= FAN;
        }
        LiveSet { part: Part { first: 0, capacity, node: EMPTY }, members: PhantomData }
    }

    pub fn contains(&self, member: Idx<T>) -> bool {
        if index(member) >= self.part.capacity {
            return false;
        }
        let (mut node, mut shift) = (&self.part.node, self.part.capacity.ilog2());
        loop {
            match node {
                Node::Word(bits) => return bits >> (index(member) % WORD_BITS) & 1 == 1,
                Node::Branch(children) => {
                    shift -= FAN.ilog2();
                    node = &children[(index(member) >> shift) % FAN];
                }
            }
        }
    }

    pub fn set(&mut self, member: Idx<T>, is_member: bool) {
        if self.contains(member) != is_member {
            self.part.node.flip(index(member), self.part.capacity.ilog2());
        }
    }

    pub fn union(&self, other: &LiveSet<T>) -> LiveSet<T> {
        self.with_node(self.part.node.union(&other.part.node))
    }

    fn with_node(&self, node: Node) -> LiveSet<T> {
        LiveSet { part: Part { node, ..self.part }, members: PhantomData }
    }

    /// In order of index.
    pub fn iter(&self) -> impl Iterator<Item = Idx<T>> {
        self.part.members().map(id)
    }

    pub fn whole(&self) -> &Part {
        &self.part
    }
}

impl<T> Clone for LiveSet<T> {
    fn clone(&self) -> LiveSet<T> {
        self.with_node(self.part.node.clone())
    }
}

impl Default for Part {
    fn default() -> Part {
        Part { first: 0, capacity: WORD_BITS, node: EMPTY }
    }
}

impl Part {
    pub fn members(&self) -> impl Iterator<Item = usize> {
        let mut unvisited: SmallVec<[_; 16]> = smallvec![(&self.node, self.first, self.capacity)];
        let (mut first, mut bits) = (0, 0u64);
        std::iter::from_fn(move || {
            while bits == 0 {
                match unvisited.pop()? {
                    (&Node::Word(word), start, _) => (first, bits) = (start, word),
                    (node, start, capacity) => unvisited.extend(node.children(start, capacity).rev()),
                }
            }
            let member = first + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(member)
        })
    }

    /// The smaller parts that it is made of. A word has none.
    pub fn parts(&self) -> impl Iterator<Item = Part> {
        let children = self.node.children(self.first, self.capacity);
        children.map(|(node, first, capacity)| Part { first, capacity, node: node.clone() })
    }
}

impl Node {
    /// Those that are not empty, each with its first index and its capacity.
    fn children(
        &self,
        first: usize,
        capacity: usize,
    ) -> impl DoubleEndedIterator<Item = (&Node, usize, usize)> {
        let children = if let Node::Branch(children) = self { &children[..] } else { &[] };
        let occupied = children.iter().enumerate().filter(|(_, child)| **child != EMPTY);
        occupied.map(move |(position, child)| (child, first + position * (capacity / FAN), capacity / FAN))
    }

    /// The node has room for `1 << bits` members.
    fn flip(&mut self, member: usize, bits: u32) {
        match self {
            Node::Word(word) if bits == WORD_BITS.ilog2() => *word ^= 1 << (member % WORD_BITS),
            Node::Word(_) => {
                *self = Node::Branch(Rc::new([EMPTY; FAN]));
                self.flip(member, bits);
            }
            Node::Branch(children) => {
                let (children, bits) = (Rc::make_mut(children), bits - FAN.ilog2());
                let child = &mut children[(member >> bits) % FAN];
                child.flip(member, bits);
                if *child == EMPTY && *children == [EMPTY; FAN] {
                    *self = EMPTY;
                }
            }
        }
    }

    fn union(&self, other: &Node) -> Node {
        match (self, other) {
            (Node::Word(these), Node::Word(those)) => Node::Word(these | those),
            (Node::Branch(these), Node::Branch(those)) if self != other => {
                match std::array::from_fn(|position| these[position].union(&those[position])) {
                    children if children == **these => self.clone(),
                    children if children == **those => other.clone(),
                    children => Node::Branch(Rc::new(children)),
                }
            }
            (Node::Word(_), _) => other.clone(),
            _ => self.clone(),
        }
    }

    fn identity(&self) -> (u64, *const [Node; FAN]) {
        match self {
            Node::Word(bits) => (*bits, std::ptr::null()),
            Node::Branch(children) => (0, Rc::as_ptr(children)),
        }
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Node) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Node {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.identity().hash(hasher);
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
            set.set(id(member), is_member);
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
                prop_assert!((0..FAN * CAPACITY).filter(|&member| set.contains(id(member))).eq(model.iter().copied()));
                prop_assert_eq!(set.whole().node == EMPTY, model.is_empty());
            }
        }
    }
}
