//! How a `LiveSet` is stored: as a persistent trie of bit words, which for a small function is just one word. Nothing
//! here is needed to understand register allocation.
//!
//! Neighbouring points of a function have nearly the same values live. A trie shares its nodes with those that it was
//! made from, so a copy is free, and a union costs only as much as the sets differ. Thousands of values can then be
//! live across thousands of blocks.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

const FAN: usize = 8;
const WORD_BITS: usize = u64::BITS as usize;

/// A set of the numbers from `first` on. Two tries are equal only if they share their root, or are words.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Trie {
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

impl Trie {
    pub(super) fn with_capacity(count: usize) -> Trie {
        let mut capacity = WORD_BITS;
        while capacity < count {
            capacity *= FAN;
        }
        Trie { first: 0, capacity, node: EMPTY }
    }

    pub(super) fn contains(&self, member: usize) -> bool {
        if member >= self.capacity {
            return false;
        }
        let (mut node, mut shift) = (&self.node, self.capacity.ilog2());
        loop {
            match node {
                Node::Word(bits) => return bits >> (member % WORD_BITS) & 1 == 1,
                Node::Branch(children) => {
                    shift -= FAN.ilog2();
                    node = &children[(member >> shift) % FAN];
                }
            }
        }
    }

    pub(super) fn set(&mut self, member: usize, is_member: bool) {
        if self.contains(member) != is_member {
            self.node.flip(member, self.capacity.ilog2());
        }
    }

    pub(super) fn union(&self, other: &Trie) -> Trie {
        Trie { node: self.node.union(&other.node), ..*self }
    }

    #[cfg(test)]
    pub(super) fn is_empty(&self) -> bool {
        self.node == EMPTY
    }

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

    /// The smaller tries that it is made of. A word has none.
    pub fn subtries(&self) -> impl Iterator<Item = Trie> {
        let children = self.node.children(self.first, self.capacity);
        children.map(|(node, first, capacity)| Trie { first, capacity, node: node.clone() })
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
