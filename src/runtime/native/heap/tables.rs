//! The collector's side tables: a bit for each word of the heap, with two uses that never overlap.
//!
//! Between collections a set bit is a *remembered* slot, one in the old space that may point into the
//! nursery. A byte for each *card* of 512 words says whether any of its bits is set, so that a minor
//! collection need not read them all. However often a slot is stored to, it costs one bit.
//!
//! During a full collection a set bit is a *marked* word, part of a live object. An object's new address
//! then follows from the number of marks before it.
//!
//! Every collection leaves all bits clear.

use core::ops::Range;
use core::slice;

use crate::runtime::layout::WORD;
use crate::runtime::native::address::{Address, Span};

pub const BLOCK_WORDS: usize = u64::BITS as usize;
const CARD_BLOCKS: usize = 8;
pub const CARD_WORDS: usize = CARD_BLOCKS * BLOCK_WORDS;
/// Cards are read eight at a time, so the heap is a whole number of such groups.
const GROUP_CARDS: usize = size_of::<u64>();
const GROUP_WORDS: usize = GROUP_CARDS * CARD_WORDS;
/// What a group takes: its words, its blocks and its cards.
pub const GROUP_BYTES: usize = GROUP_WORDS * WORD + GROUP_CARDS * (CARD_BLOCKS * size_of::<Block>() + 1);

/// What is known of 64 words. The two members are read together, so they share a cache line.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Block {
    bits: u64,
    /// After [`Tables::plan_slide`]: where the first marked word of this block goes.
    destination: Address,
}

/// The write barrier reads the members.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tables {
    pub heap: Span,
    pub blocks: *mut Block,
    pub cards: *mut u8,
}

impl Tables {
    /// Divides zeroed memory into a heap and, after it, its tables.
    pub fn carve(memory: Range<usize>) -> Tables {
        let heap = Address(memory.start).span(memory.len() / GROUP_BYTES * GROUP_WORDS);
        let blocks = heap.end.0 as *mut Block;
        Tables { heap, blocks, cards: blocks.wrapping_add(heap.words() / BLOCK_WORDS).cast() }
    }

    fn index(&self, address: Address) -> usize {
        Span { start: self.heap.start, end: address }.words()
    }

    fn block(&mut self, number: usize) -> &mut Block {
        debug_assert!(number < self.heap.words() / BLOCK_WORDS);
        // SAFETY: every word of the heap has a block.
        unsafe { &mut *self.blocks.add(number) }
    }

    fn card_groups(&mut self) -> &mut [u64] {
        // SAFETY: `carve` left a byte for each card, aligned like the blocks before them.
        unsafe { slice::from_raw_parts_mut(self.cards.cast(), self.heap.words() / GROUP_WORDS) }
    }

    /// The numbers of the blocks that cover `span`.
    fn blocks_of(&self, span: Span) -> Range<usize> {
        self.index(span.start) / BLOCK_WORDS..self.index(span.end).div_ceil(BLOCK_WORDS)
    }

    /// The memory of the blocks that describe only words of `span`.
    pub fn memory_for(&self, span: Span) -> Range<usize> {
        let address = |number| self.blocks.wrapping_add(number) as usize;
        address(self.index(span.start).div_ceil(BLOCK_WORDS))..address(self.index(span.end) / BLOCK_WORDS)
    }

    /// The memory of the blocks, and of the cards, that describe any word of `span`.
    pub fn memory_touching(&self, span: Span) -> [Range<usize>; 2] {
        let groups = self.index(span.start) / GROUP_WORDS..self.index(span.end).div_ceil(GROUP_WORDS);
        let of_groups = |table: usize, bytes| table + groups.start * bytes..table + groups.end * bytes;
        let group_of_blocks = GROUP_CARDS * CARD_BLOCKS * size_of::<Block>();
        [of_groups(self.blocks as usize, group_of_blocks), of_groups(self.cards as usize, GROUP_CARDS)]
    }

    /// What the write barrier does, in assembly, for compiled code.
    #[cfg(test)]
    pub fn remember(&mut self, slot: Address) {
        self.mark(slot.span(1));
        let card = self.index(slot) / CARD_WORDS;
        self.card_groups()[card / GROUP_CARDS] |= 1 << (card % GROUP_CARDS * u8::BITS as usize);
    }

    /// Calls `visit` on each remembered slot below `end`, and forgets it.
    pub fn drain_remembered(&mut self, end: Address, mut visit: impl FnMut(Address)) {
        for group in 0..self.index(end).div_ceil(GROUP_WORDS) {
            let cards = self.card_groups()[group];
            if cards == 0 {
                continue;
            }
            self.card_groups()[group] = 0;
            for card in ones(cards).map(|bit| group * GROUP_CARDS + bit / u8::BITS as usize) {
                for number in card * CARD_BLOCKS..(card + 1) * CARD_BLOCKS {
                    let first = self.heap.start + number * BLOCK_WORDS;
                    ones(core::mem::take(&mut self.block(number).bits)).for_each(|bit| visit(first + bit));
                }
            }
        }
    }

    pub fn is_marked(&mut self, address: Address) -> bool {
        let index = self.index(address);
        self.block(index / BLOCK_WORDS).bits >> (index % BLOCK_WORDS) & 1 != 0
    }

    /// Marks every word of a span that is not empty.
    #[inline(always)]
    pub fn mark(&mut self, span: Span) {
        let index = self.index(span.start);
        let (mut number, mut offset, mut words) = (index / BLOCK_WORDS, index % BLOCK_WORDS, span.words());
        while offset + words > BLOCK_WORDS {
            self.block(number).bits |= u64::MAX << offset;
            (number, offset, words) = (number + 1, 0, offset + words - BLOCK_WORDS);
        }
        self.block(number).bits |= u64::MAX >> (BLOCK_WORDS - words) << offset;
    }

    /// The unbroken runs of marked words in `span`.
    pub fn runs(mut self, mut span: Span) -> impl Iterator<Item = Span> {
        core::iter::from_fn(move || {
            let start = self.find(span, true);
            span.start = self.find(Span { start, ..span }, false);
            (start < span.end).then_some(Span { start, end: span.start })
        })
    }

    /// The first word of `span` that is `marked`, or is not; failing that, its end.
    pub fn find(&mut self, span: Span, marked: bool) -> Address {
        let (mut index, end) = (self.index(span.start), self.index(span.end));
        while index < end {
            let bits = self.block(index / BLOCK_WORDS).bits;
            let found = (if marked { bits } else { !bits }) >> (index % BLOCK_WORDS);
            if found != 0 {
                return self.heap.start + end.min(index + found.trailing_zeros() as usize);
            }
            index = (index + 1).next_multiple_of(BLOCK_WORDS);
        }
        span.end
    }

    /// Works out where the marked words of two spans go when they slide to the start of the heap.
    pub fn plan_slide(&mut self, spans: [Span; 2]) {
        let [lower, upper] = spans.map(|span| self.blocks_of(span));
        // In a heap that is nearly full, the two may share a block.
        let upper = upper.start.max(lower.end)..upper.end;
        let mut next = self.heap.start;
        for number in lower.chain(upper) {
            let block = self.block(number);
            block.destination = next;
            next += block.bits.count_ones() as usize;
        }
    }

    /// Where a marked word goes.
    pub fn destination(&mut self, address: Address) -> Address {
        let index = self.index(address);
        let block = self.block(index / BLOCK_WORDS);
        let earlier = block.bits & ((1 << (index % BLOCK_WORDS)) - 1);
        block.destination + earlier.count_ones() as usize
    }

    pub fn clear_marks(&mut self, span: Span) {
        self.blocks_of(span).for_each(|number| self.block(number).bits = 0);
    }
}

/// The positions of the set bits, lowest first.
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}
