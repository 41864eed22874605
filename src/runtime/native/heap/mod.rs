//! The garbage-collected heap. It is generational: most objects die young, so the young ones are collected often, and
//! apart from the old. One mapping, the size of the heap limit, holds all of it:
//!
//! ```text
//! | old space -->            free            | nursery --> | tables |
//! ```
//!
//! Objects are born in the nursery, by bump allocation. When that is full, one of two collections empties it:
//!
//! - A [`minor`] collection copies the survivors to the end of the old space. The free gap is the copy reserve: it is
//!   never smaller than the nursery, so the copy cannot fail.
//! - When the [`policy`] says so, a [`full`] collection runs instead. It marks both spaces and compacts them in place.
//!
//! Pages cost nothing until they are touched, and those that are no longer needed go back to the kernel. Where the
//! kernel charges for pages that are merely writable, the gap has no access until a space is about to grow into it.

mod full;
mod minor;
mod policy;
pub mod tables;
#[cfg(test)]
mod tests;
pub mod verify;

use self::policy::Policy;
use self::tables::{GROUP_BYTES, Tables};
use super::address::{Address, Region};
use super::memory::{KB, MB, Mapping, OutOfMemory};
use super::sys::Access;
use super::value::Value;
use crate::runtime::layout::WORD;

/// An object of this many bytes is not worth copying, and so starts in the old space.
const LARGE_OBJECT: usize = 128 * KB;
/// The nursery must get at least one part in this many of the heap, or the program is out of memory. With less it
/// would do little but collect, and the mark stack, which uses the same room, would do little but overflow.
const LEAST_NURSERY_SHARE: usize = 512;
/// A small program touches only the two ends of the heap, and starts and forks faster if those are on small pages.
const OLD_ON_SMALL_PAGES: usize = 256 * KB;
const NURSERY_ON_SMALL_PAGES: usize = 512 * KB;

/// The root set: the slots outside the heap that hold live values.
pub trait Roots {
    /// Visits each slot exactly once.
    fn for_each(&mut self, visit: impl FnMut(Address));

    /// How much stack that walks over.
    fn stack_bytes(&self) -> usize;
}

/// What a collection is for. Sizes are in words.
#[derive(Clone, Copy, Debug)]
pub enum Need {
    Young(usize),
    Old(usize),
    /// To leave only what is reachable.
    Full,
}

impl Need {
    /// Room for one object.
    pub fn object(words: usize) -> Need {
        if words * WORD >= LARGE_OBJECT { Need::Old(words) } else { Need::Young(words) }
    }

    /// The bytes wanted in the nursery and in the old space.
    fn bytes(self) -> (usize, usize) {
        match self {
            Need::Young(words) => (words * WORD, 0),
            Need::Old(words) => (0, words * WORD),
            Need::Full => (0, 0),
        }
    }
}

/// What a collection did.
pub struct Collection {
    pub full: bool,
    pub bytes_before: usize,
    pub bytes_after: usize,
    /// Where the room that was needed starts.
    pub room: Result<Address, OutOfMemory>,
}

pub struct Heap {
    mapping: Mapping,
    tables: Tables,
    old: Region,
    nursery: Region,
    /// The part of the nursery that is yet to be allocated.
    free: Region,
    /// The part of the gap that takes no memory.
    untouched: Region,
    /// The part of the gap that has no access, and neither have its tables.
    uncommitted: Option<Region>,
    policy: Policy,
    /// Whether every allocation collects.
    stress: bool,
    collections: usize,
}

impl Heap {
    /// An empty heap that never takes more than `limit` bytes, or the least that a heap can take.
    pub fn new(limit: usize, at_first: Access, stress: bool) -> Result<Heap, OutOfMemory> {
        let mapping = Mapping::at_most(limit, GROUP_BYTES, 0, at_first)?;
        let tables = Tables::carve(mapping.range());
        let all = tables.heap;
        mapping.prefer_huge_pages(all.start.0 + OLD_ON_SMALL_PAGES..all.end.0 - NURSERY_ON_SMALL_PAGES);
        let (old, nursery) = (all.start.region(0), all.end.region(0));
        let policy = Policy::default();
        let mut heap = Heap {
            mapping,
            tables,
            old,
            nursery,
            free: nursery,
            untouched: all,
            uncommitted: (at_first == Access::None).then_some(all),
            policy,
            stress,
            collections: 0,
        };
        heap.open_nursery(0);
        heap.commit(0)?;
        Ok(heap)
    }

    /// In bytes. It is less than was asked for if the kernel would not map that.
    pub fn limit(&self) -> usize {
        self.mapping.range().len()
    }

    pub fn tables(&self) -> Tables {
        self.tables
    }

    /// Just after a full collection, this is exactly the live objects.
    pub fn old(&self) -> Region {
        self.old
    }

    pub fn nursery(&self) -> Region {
        self.nursery
    }

    /// Where compiled code may allocate by itself.
    pub fn free(&self) -> Region {
        self.free
    }

    /// Takes note that compiled code has allocated up to `next`.
    pub fn allocated_to(&mut self, next: Address) {
        self.free.start = next;
    }

    /// Room for `need`, if there is some without a collection.
    pub fn allocate(&mut self, need: Need) -> Option<Address> {
        match need {
            Need::Young(words) if words <= self.free.words() => Some(extend(&mut self.free.start, words)),
            Need::Old(words) if !self.stress => {
                let fits = self.room() >= words * WORD + 2 * self.nursery.bytes();
                let is_cheap = fits && !self.policy.wants_full(self.old.bytes() + words * WORD);
                (is_cheap && self.commit(words).is_ok()).then(|| self.grow_old(words))
            }
            _ => None,
        }
    }

    /// Empties the nursery, by whichever collection is due, and allocates for `need`. `inspect` sees
    /// the heap in between, when it is nothing but the whole objects of the old space.
    pub fn collect<R: Roots>(
        &mut self,
        need: Need,
        roots: &mut R,
        inspect: impl FnOnce(&Heap, &mut R, bool),
    ) -> Collection {
        let (young, old) = need.bytes();
        let used = self.used();
        let bytes_before = self.old.bytes() + used.bytes();
        self.collections += 1;
        self.policy.note_start(used.bytes(), roots.stack_bytes());

        // The nursery counts twice, for itself and for its copy reserve.
        let least_nursery = self.tables.heap.bytes() / LEAST_NURSERY_SHARE;
        let room_needed = old + 2 * young.max(least_nursery);

        // 1. Try a minor collection, unless a full one is due.
        let mut full = matches!(need, Need::Full)
            || self.policy.wants_full(self.old.bytes() + old)
            || (self.stress && self.stress_wants_full());
        if !full {
            self.collect_nursery(roots);
            full = self.room() < room_needed;
        }
        // 2. Do a full collection if one is due, or if the minor one has left too little room.
        if full {
            self.collect_both_spaces(roots);
            self.policy.note_full(self.old.bytes() + old);
        }
        if self.stress {
            // Whoever kept a pointer from the collector now finds nonsense, and not an outdated copy.
            const POISON: Value = Value(0xDEAD_DEAD_DEAD_DEAD);
            used.fill(POISON);
        }
        inspect(self, roots, full);

        // 3. Open a new nursery, and allocate.
        let bytes_after = self.old.bytes();
        let room = if self.room() < room_needed { Err(OutOfMemory) } else { self.reopen(need) };
        Collection { full, bytes_before, bytes_after, room }
    }

    fn collect_nursery(&mut self, roots: &mut impl Roots) {
        let end = minor::collect(self.nursery, self.old.end, &mut self.tables, roots);
        self.policy.note_minor(Region { start: self.old.end, end }.bytes());
        self.close_nursery(end);
    }

    fn collect_both_spaces(&mut self, roots: &mut impl Roots) {
        let spaces = [self.old, self.used()];
        let gap_end = self.uncommitted.map_or(self.nursery.start, |region| region.start);
        let mark_stack_end =
            full::mark(spaces, Region { start: self.old.end, end: gap_end }, self.tables, roots);
        self.untouched.start = self.untouched.start.max(mark_stack_end);
        self.close_nursery(full::compact(spaces, self.tables, roots));
    }

    /// Takes note that every live object is now in an old space that ends at `old_end`.
    fn close_nursery(&mut self, old_end: Address) {
        // Its room joins the gap, where a full collection that follows keeps its mark stack.
        self.nursery.start = self.nursery.end;
        self.free = self.nursery;
        self.set_old_end(old_end);
    }

    /// Every third collection of a small heap, and more rarely of a larger one, lest stress take for ever.
    fn stress_wants_full(&self) -> bool {
        const SMALL_HEAP: usize = 4 * KB;
        let period = 3 * (self.old.bytes() / SMALL_HEAP).next_power_of_two();
        self.collections.is_multiple_of(period)
    }

    /// The bytes that the old space leaves for the gap and the nursery.
    fn room(&self) -> usize {
        self.tables.heap.bytes() - self.old.bytes()
    }

    fn used(&self) -> Region {
        Region { start: self.nursery.start, end: self.free.start }
    }

    fn grow_old(&mut self, words: usize) -> Address {
        let start = self.old.end;
        self.set_old_end(start + words);
        start
    }

    fn set_old_end(&mut self, end: Address) {
        self.old.end = end;
        self.untouched.start = self.untouched.start.max(end);
    }

    /// Starts the next cycle, with `need` allocated.
    fn reopen(&mut self, need: Need) -> Result<Address, OutOfMemory> {
        let (young, old) = need.bytes();
        let in_old_space = self.grow_old(old / WORD);
        self.open_nursery(young);
        if let Err(refusal) = self.commit(0) {
            self.close_nursery(in_old_space);
            return Err(refusal);
        }
        self.release_spare_memory();
        Ok(if old > 0 { in_old_space } else { extend(&mut self.free.start, young / WORD) })
    }

    /// Commits all that may be touched up to the end of the next collection, if the old space grows by `words`:
    /// the nursery, room to copy it into, and room for a mark stack.
    fn commit(&mut self, words: usize) -> Result<(), OutOfMemory> {
        let Some(before) = self.uncommitted else { return Ok(()) };
        let mark_stack = self.old.words() / 8;
        let old_end = self.old.end + words + self.nursery.words() + mark_stack;
        let start = old_end.clamp(before.start, before.end);
        let after = Region { start, end: self.nursery.start.clamp(start, before.end) };
        for region in [Region { end: after.start, ..before }, Region { start: after.end, ..before }] {
            if region.start < region.end {
                self.mapping.commit(region.range())?;
                for range in self.tables.memory_touching(region) {
                    self.mapping.commit(range)?;
                }
            }
        }
        self.uncommitted = (after.start < after.end).then_some(after);
        Ok(())
    }

    fn open_nursery(&mut self, least_bytes: usize) {
        // Under stress the start keeps moving, so that a stale pointer does not meet a new object.
        const POSITIONS: usize = 61;
        const STRIDE: usize = 64;
        let shift = self.collections % POSITIONS * STRIDE;
        let wanted = if self.stress { least_bytes + shift } else { self.policy.nursery() };
        let words = wanted.min(self.room() / 2).max(least_bytes) / WORD;
        self.nursery.start = self.nursery.end - words;
        self.free = if self.stress { self.nursery.start.region(least_bytes / WORD) } else { self.nursery };
        self.untouched.end = self.untouched.end.min(self.nursery.start);
    }

    /// Gives back the part of the gap that neither space is likely to grow into.
    fn release_spare_memory(&mut self) {
        /// Less is not worth the faults of taking it again.
        const WORTHWHILE: usize = 8 * MB / WORD;
        let nursery = self.policy.largest_nursery() / WORD;
        let spare = Region {
            start: self.old.end.max(self.old.start + self.policy.old_space() / WORD) + nursery,
            end: self.nursery.start.min(self.nursery.end - nursery),
        };
        let excess =
            spare.start + WORTHWHILE < self.untouched.start || self.untouched.end + WORTHWHILE < spare.end;
        if excess && spare.start < spare.end {
            self.mapping.release(spare.range());
            self.mapping.release(self.tables.memory_for(spare));
            self.untouched = spare;
        }
    }
}

/// Bump allocation: moves `end` up by `words`, and gives where it was.
fn extend(end: &mut Address, words: usize) -> Address {
    core::mem::replace(end, *end + words)
}
