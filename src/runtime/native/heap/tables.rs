//! The collector's side tables. They have a bit for each word of the heap, with two uses that never overlap.
//!
//! Between collections the bits are the *remembered set*: the slots of the old space that may point into the nursery.
//! However often a slot is stored to, it costs one bit. *Card marking* spares a minor collection from reading all the
//! bits: each card of 512 words has a byte, which says whether any of its bits is set.
//!
//! During a full collection the bits are the *mark bitmap*: a set bit is a word of a live object. An object's new
//! address then follows from the number of marks before it.
//!
//! Every collection leaves all bits clear.
//!
//! | unit | words | what the tables have for it |
//! |---|---|---|
//! | block | 64 | a word of bits, and an address |
//! | card | 512 | a byte |
//! | group | 4,096 | eight such bytes, which are read as one word |

use core::ops::Range;
use core::slice;

use crate::runtime::layout::WORD;
use crate::runtime::native::address::{Address, Region};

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
    pub heap: Region,
    pub blocks: *mut Block,
    pub cards: *mut u8,
}

impl Tables {
    /// Divides zeroed memory into a heap and, after it, its tables.
    pub fn carve(memory: Range<usize>) -> Tables {
        let heap = Address(memory.start).region(memory.len() / GROUP_BYTES * GROUP_WORDS);
        let blocks = heap.end.0 as *mut Block;
        Tables { heap, blocks, cards: blocks.wrapping_add(heap.words() / BLOCK_WORDS).cast() }
    }

    /// Where the blocks would start if the heap started at address 0. It does start on a page, and so on a block.
    pub fn block_of_address_zero(&self) -> *mut Block {
        self.blocks.wrapping_sub(self.heap.start.0 / WORD / BLOCK_WORDS)
    }

    fn index(&self, address: Address) -> usize {
        Region { start: self.heap.start, end: address }.words()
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

    /// The numbers of the blocks that cover `region`.
    fn blocks_of(&self, region: Region) -> Range<usize> {
        self.index(region.start) / BLOCK_WORDS..self.index(region.end).div_ceil(BLOCK_WORDS)
    }

    /// The memory of the blocks that describe only words of `region`.
    pub fn memory_for(&self, region: Region) -> Range<usize> {
        let address = |number| self.blocks.wrapping_add(number) as usize;
        address(self.index(region.start).div_ceil(BLOCK_WORDS))..address(self.index(region.end) / BLOCK_WORDS)
    }

    /// The memory of the blocks, and of the cards, that describe any word of `region`.
    pub fn memory_touching(&self, region: Region) -> [Range<usize>; 2] {
        let groups = self.index(region.start) / GROUP_WORDS..self.index(region.end).div_ceil(GROUP_WORDS);
        let of_groups = |table: usize, bytes| table + groups.start * bytes..table + groups.end * bytes;
        let group_of_blocks = GROUP_CARDS * CARD_BLOCKS * size_of::<Block>();
        [of_groups(self.blocks as usize, group_of_blocks), of_groups(self.cards as usize, GROUP_CARDS)]
    }

    /// What the write barrier does, in assembly, for compiled code.
    #[cfg(test)]
    pub fn remember(&mut self, slot: Address) {
        self.mark(slot.region(1));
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
                    let remembered = core::mem::take(&mut self.block(number).bits);
                    ones(remembered).for_each(|bit| visit(first + bit));
                }
            }
        }
    }

    pub fn is_marked(&mut self, address: Address) -> bool {
        let index = self.index(address);
        self.block(index / BLOCK_WORDS).bits >> (index % BLOCK_WORDS) & 1 != 0
    }

    /// Marks every word of a region that is not empty.
    #[inline(always)]
    pub fn mark(&mut self, region: Region) {
        let index = self.index(region.start);
        let (mut number, mut offset) = (index / BLOCK_WORDS, index % BLOCK_WORDS);
        let mut words = region.words();
        // Each block but the last is marked to its end.
        while offset + words > BLOCK_WORDS {
            self.block(number).bits |= u64::MAX << offset;
            words = offset + words - BLOCK_WORDS;
            number += 1;
            offset = 0;
        }
        self.block(number).bits |= u64::MAX >> (BLOCK_WORDS - words) << offset;
    }

    /// The unbroken runs of marked words in `region`.
    pub fn runs(mut self, mut region: Region) -> impl Iterator<Item = Region> {
        core::iter::from_fn(move || {
            let start = self.find(region, true);
            region.start = self.find(Region { start, ..region }, false);
            (start < region.end).then_some(Region { start, end: region.start })
        })
    }

    /// The first word of `region` that is `marked`, or is not; failing that, its end.
    pub fn find(&mut self, region: Region, marked: bool) -> Address {
        let (mut index, end) = (self.index(region.start), self.index(region.end));
        while index < end {
            let bits = self.block(index / BLOCK_WORDS).bits;
            let found = (if marked { bits } else { !bits }) >> (index % BLOCK_WORDS);
            if found != 0 {
                return self.heap.start + end.min(index + found.trailing_zeros() as usize);
            }
            index = (index + 1).next_multiple_of(BLOCK_WORDS);
        }
        region.end
    }

    /// Works out where the marked words of two regions go when they slide to the start of the heap. It is a prefix sum
    /// of the number of marks in each block.
    pub fn plan_slide(&mut self, regions: [Region; 2]) {
        let [lower, upper] = regions.map(|region| self.blocks_of(region));
        // In a heap that is nearly full, the two may share a block.
        let upper = upper.start.max(lower.end)..upper.end;
        let mut next = self.heap.start;
        for number in lower.chain(upper) {
            let block = self.block(number);
            block.destination = next;
            next += block.bits.count_ones() as usize;
        }
    }

    /// Where a marked word goes: its block's destination, and a word more for each mark before it in the block.
    pub fn destination(&mut self, address: Address) -> Address {
        let index = self.index(address);
        let block = self.block(index / BLOCK_WORDS);
        let earlier = block.bits & ((1 << (index % BLOCK_WORDS)) - 1);
        block.destination + earlier.count_ones() as usize
    }

    pub fn clear_marks(&mut self, region: Region) {
        self.blocks_of(region).for_each(|number| self.block(number).bits = 0);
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
