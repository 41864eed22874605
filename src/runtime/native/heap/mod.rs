//! The generational heap. One mapping, the size of the heap limit, holds all of it:
//!
//! ```text
//! | old space -->            free            | nursery --> | tables |
//! ```
//!
//! Objects are born in the nursery. A [`minor`] collection copies the survivors to the end of the old
//! space; the free gap is never smaller than the nursery, so it cannot fail. When the [`policy`] says so, a
//! [`full`] collection runs instead, and compacts everything in place. Pages cost nothing until they are
//! touched, and those that are no longer needed go back to the kernel. Where the kernel charges for pages
//! that are merely writable, the gap has no access until a space is about to grow into it.

mod full;
mod minor;
mod policy;
pub mod tables;
#[cfg(test)]
mod tests;
pub mod verify;

use self::policy::Policy;
use self::tables::{GROUP_BYTES, Tables};
use super::address::{Address, Span};
use super::memory::{KB, MB, Mapping, OutOfMemory};
use super::sys::Access;
use super::value::Value;
use crate::runtime::layout::WORD;

/// The slots outside the heap that hold live values.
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
    /// Room for one object, which is not worth copying if it is large.
    pub fn object(words: usize) -> Need {
        if words * WORD >= 128 * KB { Need::Old(words) } else { Need::Young(words) }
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
    old: Span,
    nursery: Span,
    /// The part of the nursery that is yet to be allocated.
    free: Span,
    /// The part of the gap that takes no memory.
    untouched: Span,
    /// The part of the gap that has no access, and neither have its tables.
    uncommitted: Option<Span>,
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
        // A small program touches only the two ends, and starts and forks faster on small pages.
        mapping.prefer_huge_pages(all.start.0 + 256 * KB..all.end.0 - 512 * KB);
        let (old, nursery) = (all.start.span(0), all.end.span(0));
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
    pub fn old(&self) -> Span {
        self.old
    }

    pub fn nursery(&self) -> Span {
        self.nursery
    }

    /// Where compiled code may allocate by itself.
    pub fn free(&self) -> Span {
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

        // With less than this for a nursery, a program would do little but collect; with less for a work
        // list, marking would do little but start over.
        let least_nursery = self.tables.heap.bytes() / 512;
        let room_needed = old + 2 * young.max(least_nursery);
        let mut full = matches!(need, Need::Full)
            || self.policy.wants_full(self.old.bytes() + old)
            || self.stress && self.stress_wants_full();
        if !full {
            self.collect_nursery(roots);
            full = self.room() < room_needed;
        }
        if full {
            self.collect_both_spaces(roots);
            self.policy.note_full(self.old.bytes() + old);
        }
        if self.stress {
            // Whoever kept a pointer from the collector now finds nonsense, and not an outdated copy.
            used.fill(Value(0xDEAD_DEAD_DEAD_DEAD));
        }
        inspect(self, roots, full);

        let bytes_after = self.old.bytes();
        let room = if self.room() < room_needed { Err(OutOfMemory) } else { self.reopen(need) };
        Collection { full, bytes_before, bytes_after, room }
    }

    fn collect_nursery(&mut self, roots: &mut impl Roots) {
        let end = minor::collect(self.nursery, self.old.end, &mut self.tables, roots);
        self.policy.note_minor(Span { start: self.old.end, end }.bytes());
        self.close_nursery(end);
    }

    fn collect_both_spaces(&mut self, roots: &mut impl Roots) {
        let spaces = [self.old, self.used()];
        let gap_end = self.uncommitted.map_or(self.nursery.start, |span| span.start);
        let work_list_end =
            full::mark(spaces, Span { start: self.old.end, end: gap_end }, self.tables, roots);
        self.untouched.start = self.untouched.start.max(work_list_end);
        self.close_nursery(full::compact(spaces, self.tables, roots));
    }

    /// Takes note that every live object is now in an old space that ends at `old_end`.
    fn close_nursery(&mut self, old_end: Address) {
        // Its room joins the gap, where a full collection that follows keeps its work list.
        self.nursery.start = self.nursery.end;
        self.free = self.nursery;
        self.set_old_end(old_end);
    }

    /// Every third collection of a small heap, and more rarely of a larger one, lest stress take for ever.
    fn stress_wants_full(&self) -> bool {
        self.collections.is_multiple_of(3 * (self.old.bytes() / (4 * KB)).next_power_of_two())
    }

    /// The bytes that the old space leaves for the gap and the nursery.
    fn room(&self) -> usize {
        self.tables.heap.bytes() - self.old.bytes()
    }

    fn used(&self) -> Span {
        Span { start: self.nursery.start, end: self.free.start }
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
    /// the nursery, room to copy it into, and room for a work list.
    fn commit(&mut self, words: usize) -> Result<(), OutOfMemory> {
        let Some(before) = self.uncommitted else { return Ok(()) };
        let old_end = self.old.end + words + self.nursery.words() + self.old.words() / 8;
        let start = old_end.clamp(before.start, before.end);
        let after = Span { start, end: self.nursery.start.clamp(start, before.end) };
        for span in [Span { end: after.start, ..before }, Span { start: after.end, ..before }] {
            if span.start < span.end {
                self.mapping.commit(span.range())?;
                self.tables
                    .memory_touching(span)
                    .into_iter()
                    .try_for_each(|range| self.mapping.commit(range))?;
            }
        }
        self.uncommitted = (after.start < after.end).then_some(after);
        Ok(())
    }

    fn open_nursery(&mut self, least_bytes: usize) {
        // Under stress the start keeps moving, so that a stale pointer does not meet a new object.
        let wish = if self.stress { least_bytes + self.collections % 61 * 64 } else { self.policy.nursery() };
        let words = wish.min(self.room() / 2).max(least_bytes) / WORD;
        self.nursery.start = self.nursery.end - words;
        self.free = if self.stress { self.nursery.start.span(least_bytes / WORD) } else { self.nursery };
        self.untouched.end = self.untouched.end.min(self.nursery.start);
    }

    /// Gives back the part of the gap that neither space is likely to grow into.
    fn release_spare_memory(&mut self) {
        /// Less is not worth the faults of taking it again.
        const WORTHWHILE: usize = 8 * MB / WORD;
        let nursery = self.policy.largest_nursery() / WORD;
        let spare = Span {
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

/// Moves `end` up by `words`, and gives where it was.
fn extend(end: &mut Address, words: usize) -> Address {
    core::mem::replace(end, *end + words)
}
