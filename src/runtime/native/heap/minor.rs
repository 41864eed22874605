//! The minor collection: Cheney's algorithm, from the nursery to the end of the old space.
//!
//! Assumes that there is room for the whole nursery, and that every old slot that points into it is
//! remembered. Afterwards nothing points into it. The copies are their own work list, so nothing recurses.

use super::Roots;
use super::tables::Tables;
use crate::runtime::layout::Header;
use crate::runtime::native::address::{Address, Span};
use crate::runtime::native::value::Value;

/// Replaces the first word of an object that has been copied; the second then points to the copy.
/// It is no value, and no true header either.
const MOVED: Value = Value(!0xFF | Header::MARK as u64);

/// Copies what is live in `nursery` to `top`, the end of the old space, and gives the new end.
pub fn collect(nursery: Span, top: Address, tables: &mut Tables, roots: &mut impl Roots) -> Address {
    let mut copier = Copier { nursery, top };
    roots.for_each(|slot| copier.update(slot));
    tables.drain_remembered(top, |slot| copier.update(slot));
    copier.scan(top)
}

struct Copier {
    nursery: Span,
    top: Address,
}

impl Copier {
    /// Updates the copies from `next` on, and the copies which that makes, and gives their end.
    #[inline(never)] // Alone in a function, the loop keeps all its state in registers.
    fn scan(mut self, mut next: Address) -> Address {
        while next < self.top {
            let word = next.load();
            if word.points_into(self.nursery) {
                next.store(self.evacuate(word));
                next += 1;
            } else {
                next += word.words_to_next_traced();
            }
        }
        self.top
    }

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
            self.copy_once(young.first_field(), |_| 2, Value::pair_at)
        } else {
            self.copy_once(young.first_field() - 1, |header| Header(header.0).words(), Value::object_at)
        }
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
        if first == MOVED {
            return (from + 1).load();
        }
        let (to, words) = (self.top, size(first));
        // Two words at a time. The last two overlap the others if the size is odd.
        let last = words - 2;
        let mut offset = 0;
        while offset < last {
            (to + offset).copy_two(from + offset);
            offset += 2;
        }
        (to + last).copy_two(from + last);
        self.top += words;
        from.store(MOVED);
        (from + 1).store(tag(to));
        tag(to)
    }
}
