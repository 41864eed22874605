//! Addresses of words, and regions of them. All access to the heap and the program's stack goes through here.
//!
//! An [`Address`] is trusted: whoever loads or stores through one has it from a mapping that the runtime
//! owns, from a stack map, or from a live value. That is the one promise on which the collector rests, and
//! `HATCH_GC=verify` checks it.

use core::arch::asm;
use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use core::ops::{Add, AddAssign, Range, Sub};
use core::{ptr, slice};

use super::sys::PAGE_BYTES;
use crate::runtime::layout::WORD;

/// How much [`Address::store_chunks`] moves at a time.
pub const CHUNK_BYTES: usize = 32;

/// The address of a word. Arithmetic on it counts words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Address(pub usize);

impl Address {
    pub fn load_word(self) -> u64 {
        // SAFETY: addresses are trusted.
        unsafe { *(self.0 as *const u64) }
    }

    pub fn store_word(self, word: u64) {
        // SAFETY: addresses are trusted, and no reference to the heap or the stack outlives a store.
        unsafe { *(self.0 as *mut u64) = word }
    }

    /// Copies two words from `source`, in one move.
    pub fn copy_two(self, source: Address) {
        // SAFETY: as for `store_word`.
        unsafe { *(self.0 as *mut [u64; 2]) = *(source.0 as *const [u64; 2]) }
    }

    /// Copies `bytes` to `offset` bytes after this address.
    pub fn store_bytes(self, offset: usize, bytes: &[u8]) {
        // SAFETY: as for `store_word`.
        unsafe { ptr::copy(bytes.as_ptr(), (self.0 + offset) as *mut u8, bytes.len()) }
    }

    /// The same, but it may spoil up to [`CHUNK_BYTES`] after them. An exact copy must branch on the length, and for
    /// short strings those branches cost more than the copying.
    #[inline(always)]
    pub fn store_chunks(self, offset: usize, bytes: &[u8]) {
        let (source, target) = (bytes.as_ptr() as usize, self.0 + offset);
        if !(1..=PAGE_BYTES - CHUNK_BYTES).contains(&((source + bytes.len()) % PAGE_BYTES)) {
            return self.store_bytes(offset, bytes);
        }
        // SAFETY: as for `store_word`. What it reads beyond `bytes` is on their last page.
        unsafe {
            asm!(
                "2: movups {low}, [{source} + {done}]",
                "movups {high}, [{source} + {done} + 16]",
                "movups [{target} + {done}], {low}",
                "movups [{target} + {done} + 16], {high}",
                "add {done}, {chunk}",
                "cmp {done}, {length}",
                "jb 2b",
                source = in(reg) source,
                target = in(reg) target,
                length = in(reg) bytes.len(),
                done = inout(reg) 0usize => _,
                low = out(xmm_reg) _,
                high = out(xmm_reg) _,
                chunk = const CHUNK_BYTES,
                options(nostack),
            )
        }
    }

    /// The bytes from here on, which are good until the next collection.
    pub fn bytes<'heap>(self, length: usize) -> &'heap [u8] {
        // SAFETY: addresses are trusted, and strings never change.
        unsafe { slice::from_raw_parts(self.0 as *const u8, length) }
    }

    /// Hints that the word will soon be wanted.
    pub fn prefetch(self) {
        // SAFETY: every x86-64 has the instruction, and it never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(self.0 as *const i8) }
    }

    pub fn region(self, words: usize) -> Region {
        Region { start: self, end: self + words }
    }
}

impl Add<usize> for Address {
    type Output = Address;

    fn add(self, words: usize) -> Address {
        Address(self.0 + words * WORD)
    }
}

impl AddAssign<usize> for Address {
    fn add_assign(&mut self, words: usize) {
        *self = *self + words;
    }
}

impl Sub<usize> for Address {
    type Output = Address;

    fn sub(self, words: usize) -> Address {
        Address(self.0 - words * WORD)
    }
}

/// The words from `start` up to `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub start: Address,
    pub end: Address,
}

impl Region {
    pub fn bytes(self) -> usize {
        self.end.0 - self.start.0
    }

    pub fn words(self) -> usize {
        self.bytes() / WORD
    }

    pub fn range(self) -> Range<usize> {
        self.start.0..self.end.0
    }

    pub fn slots(self) -> impl DoubleEndedIterator<Item = Address> {
        (0..self.words()).map(move |index| self.start + index)
    }
}
