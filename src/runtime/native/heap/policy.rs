//! The heap-sizing policy: how large the nursery should be, and when a full collection is due. Sizes are in bytes.
//! The heap cuts these answers down to what its limit allows.

use crate::runtime::native::memory::{KB, MB};

/// Fits in a core's second-level cache, with room to spare.
const SMALLEST_NURSERY: usize = 512 * KB;
/// The nursery aims to be this many times what a minor collection has to copy and scan.
const NURSERY_PER_SURVIVOR: usize = 32;
/// The nursery's ceiling follows the live data, between these two. Only a deep stack takes it higher.
const LOWEST_CEILING: usize = 4 * MB;
const HIGHEST_CEILING: usize = 16 * MB;
/// While memory is cheap, the old space may grow by this many times the cost of a full collection, between the two
/// amounts that follow.
const GROWTH_PER_COST: usize = 4;
const LEAST_GROWTH: usize = 2 * MB;
const MOST_CHEAP_GROWTH: usize = 16 * MB;
/// An old space that is larger than this is collected once the program has allocated so many times its size.
const LARGE_OLD_SPACE: usize = 32 * MB;
const STALE_AFTER: usize = 64;

#[derive(Default)]
pub struct Policy {
    /// What recent minor collections have had to copy and scan.
    work: usize,
    /// What the next one is expected to promote.
    survived: usize,
    /// The stack in use at the last collection.
    stack: usize,
    /// What the last full collection left.
    live: usize,
    allocated_since_full: usize,
}

impl Policy {
    pub fn note_start(&mut self, allocated: usize, stack: usize) {
        self.stack = stack;
        self.allocated_since_full += allocated;
    }

    pub fn note_minor(&mut self, survived: usize) {
        self.survived = survived;
        // Rises at once and falls slowly: one lucky collection says little about the next.
        self.work = (survived + self.stack).max(self.work - self.work / 4);
    }

    pub fn note_full(&mut self, live: usize) {
        self.live = live;
        self.allocated_since_full = 0;
        // Or one large promotion would make every later collection a full one.
        self.survived /= 2;
    }

    pub fn nursery(&self) -> usize {
        // Every collection scans the whole stack, so only a nursery in proportion keeps deep recursion linear.
        let wanted = (self.work * NURSERY_PER_SURVIVOR).max(self.stack / 4);
        wanted.clamp(SMALLEST_NURSERY, self.largest_nursery())
    }

    /// Survivors alone do not justify a large nursery, since dead old objects can keep young ones alive, which
    /// is known as nepotism.
    pub fn largest_nursery(&self) -> usize {
        (self.live * NURSERY_PER_SURVIVOR).clamp(LOWEST_CEILING, HIGHEST_CEILING).max(self.stack / 2)
    }

    /// How far the old space may grow before a full collection. That costs in proportion to the live data
    /// and the stack, so it waits for at least as much to be promoted, and for more while memory is cheap.
    pub fn old_space(&self) -> usize {
        let cost = self.live + self.stack;
        self.live + (GROWTH_PER_COST * cost).clamp(LEAST_GROWTH, MOST_CHEAP_GROWTH).max(cost)
    }

    /// Whether to collect fully, rather than promote more to an old space of this size.
    pub fn wants_full(&self, old: usize) -> bool {
        // A large old space that has stopped growing may have died, and is worth a rare look.
        let stale = old > LARGE_OLD_SPACE && self.allocated_since_full / STALE_AFTER > old;
        old + self.survived > self.old_space() || stale
    }
}
