//! The minor collection: Cheney's copying algorithm (1970). From-space is the nursery, and to-space is the free gap at
//! the end of the old space, so every survivor is promoted at once.
//!
//! Assumes that the gap has room for the whole nursery, and that every old slot that points into the nursery is in the
//! remembered set. Afterwards nothing points into the nursery.
//!
//! ```text
//! | old objects | copied and scanned | copied, not yet scanned | free ...
//!                                    ^ scan                    ^ free
//! ```
//!
//! The copies between `scan` and `free` are the queue of a breadth-first search, so nothing recurses. Only the tail of a
//! list jumps the queue.

use super::Roots;
use super::tables::Tables;
use crate::runtime::layout::Header;
use crate::runtime::native::address::{Address, Region};
use crate::runtime::native::value::Value;

/// Replaces the first word of an object that has been copied. The second word is then the forwarding pointer, which
/// points to the copy. This is no value, and no true header either.
const FORWARDED: Value = Value(!0xFF | Header::MARK as u64);

/// Copies what is live in `nursery` to `old_end`, the end of the old space, and gives the new end.
pub fn collect(nursery: Region, old_end: Address, tables: &mut Tables, roots: &mut impl Roots) -> Address {
    let mut copier = Copier { nursery, free: old_end };
    // 1. Copy what the roots point to.
    roots.for_each(|slot| copier.update(slot));
    // 2. Copy what old objects point to. The remembered set serves as more roots.
    tables.drain_remembered(old_end, |slot| copier.update(slot));
    // 3. Scan the copies, and copy what they point to, until the scan catches up.
    copier.scan(old_end)
}

struct Copier {
    nursery: Region,
    /// Where the next copy goes.
    free: Address,
}

impl Copier {
    /// Updates the copies from `scan` on, and the copies which that makes, and gives their end.
    #[inline(never)] // Alone in a function, the loop keeps all its state in registers.
    fn scan(mut self, mut scan: Address) -> Address {
        while scan < self.free {
            let word = scan.load();
            if word.points_into(self.nursery) {
                scan.store(self.evacuate(word));
                scan += 1;
            } else {
                scan += word.words_to_next_traced();
            }
        }
        self.free
    }

    /// If `slot` points to a young object, makes it point to the copy.
    #[inline(always)]
    fn update(&mut self, slot: Address) {
        let value = slot.load();
        if value.points_into(self.nursery) {
            slot.store(self.evacuate(value));
        }
    }

    /// The old copy of a young object, made now if there is none yet.
    #[inline(always)]
    fn evacuate(&mut self, young: Value) -> Value {
        if young.is_pair() {
            let mut last = self.free;
            let copy = self.copy_pair(young);
            // The rest of a list is copied at once, depth first, so that its cells lie together.
            while last < self.free
                && let tail = (last + 1).load()
                && tail.points_into(self.nursery)
                && tail.is_pair()
            {
                let next = self.free;
                (last + 1).store(self.copy_pair(tail));
                last = next;
            }
            copy
        } else {
            self.copy_once(young.first_field() - 1, |header| Header(header.0).words(), Value::object_at)
        }
    }

    #[inline(always)]
    fn copy_pair(&mut self, young: Value) -> Value {
        self.copy_once(young.first_field(), |_| 2, Value::pair_at)
    }

    /// Compiled once for pairs, where it comes down to a single move, and once for objects.
    #[inline(always)]
    fn copy_once(
        &mut self,
        from: Address,
        size: impl Fn(Value) -> usize,
        tag: impl Fn(Address) -> Value,
    ) -> Value {
        let first = from.load();
        if first == FORWARDED {
            return (from + 1).load();
        }
        let (to, words) = (self.free, size(first));
        // Two words at a time. The last two overlap the others if the size is odd.
        let last = words - 2;
        let mut offset = 0;
        while offset < last {
            (to + offset).copy_two(from + offset);
            offset += 2;
        }
        (to + last).copy_two(from + last);
        self.free += words;
        // Leave a forwarding pointer, so that the object is copied only once.
        from.store(FORWARDED);
        (from + 1).store(tag(to));
        tag(to)
    }
}
