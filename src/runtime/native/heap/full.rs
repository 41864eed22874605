//! The full collection: sliding mark-compact, over both spaces. [`mark`] sets a bit for every live word. Then
//! [`compact`] slides those words to the start of the heap, in their order:
//!
//! ```text
//! before   A A . . B B B . C C        marks   1 1 0 0 1 1 1 0 1 1
//! after    A A B B B C C              C has five marks before it, so it goes to word 5
//! ```
//!
//! A new address follows from the marks alone, as in the Compressor (Kermany and Petrank, 2006). So objects need no
//! forwarding pointers, one pass both updates and moves them, and no memory is needed but the tables. Nothing recurses.
//!
//! It does not start with a minor collection, which would copy all that dead old objects point to.

use super::Roots;
use super::tables::Tables;
use crate::runtime::native::address::{Address, Region};
use crate::runtime::native::value::Value;

/// How far past an object the marker asks the processor to fetch.
const PREFETCH_WORDS: usize = 128;

/// The old space, and the allocated part of the nursery.
pub type Spaces = [Region; 2];

/// Marks every word that the roots reach, depth first. The mark stack grows into `gap`, between the spaces, and the
/// result is how far it got.
pub fn mark(spaces @ [old, _]: Spaces, gap: Region, mut tables: Tables, roots: &mut impl Roots) -> Address {
    // 1. Forget the remembered set, whose bits are needed for the marks.
    tables.drain_remembered(old.end, drop);
    // 2. Trace from each root.
    let mut marker = Marker { tables, gap, top: gap.start, highest: gap.start, overflowed: false };
    roots.for_each(|slot| marker.trace(slot.load()));
    // 3. Recover if the mark stack overflowed. An object that did not fit on it is marked all the same, so a walk
    //    over the marked objects finds its fields.
    while core::mem::take(&mut marker.overflowed) {
        for run in spaces.into_iter().flat_map(|space| tables.runs(space)) {
            run.traced_slots().for_each(|slot| marker.trace(slot.load()));
        }
    }
    marker.highest
}

#[derive(Clone, Copy)]
struct Marker {
    tables: Tables,
    gap: Region,
    /// The top of the mark stack. It holds the grey objects: those that are marked, but whose fields are yet to be
    /// visited.
    top: Address,
    highest: Address,
    overflowed: bool,
}

impl Marker {
    #[inline(always)]
    fn trace(&mut self, root: Value) {
        if self.visit(root) {
            *self = self.drain();
        }
    }

    #[inline(never)] // By value and alone in a function, the loop keeps its state in registers.
    fn drain(mut self) -> Marker {
        while self.top > self.gap.start {
            self.top = self.top - 1;
            // Last field first: a list's element is then finished before its tail, and the mark stack is short.
            for slot in self.top.load().fields().slots().rev() {
                self.visit(slot.load());
            }
        }
        self
    }

    /// Marks `value` and puts it on the mark stack, if it is an object of the heap seen for the first time.
    #[inline(always)]
    fn visit(&mut self, value: Value) -> bool {
        if !value.points_into(self.tables.heap) || self.tables.is_marked(value.first_field()) {
            return false;
        }
        self.tables.mark(value.region());
        // A walk over a tree drifts upwards in memory, but too unevenly for the processor to notice.
        (value.first_field() + PREFETCH_WORDS).prefetch();
        if self.top == self.highest {
            core::hint::cold_path();
            if self.highest == self.gap.end {
                self.overflowed = true;
                return false;
            }
            self.highest += 1;
        }
        self.top.store(value);
        self.top += 1;
        true
    }
}

/// Slides the marked words together, updates every pointer to them, and gives their new end.
pub fn compact(spaces @ [old, young]: Spaces, mut tables: Tables, roots: &mut impl Roots) -> Address {
    // 1. Find the dense prefix. Long-lived objects gather below the first hole, where they neither move nor cost a
    //    look-up.
    let dense_prefix = Region { start: old.start, end: tables.find(old, false) };
    let moving = Region { start: dense_prefix.end, end: young.end };
    // 2. Count the marks, to work out where each block of words goes.
    tables.plan_slide(spaces);
    let mut relocate = move |slot: Address| {
        let value = slot.load();
        if value.points_into(moving) {
            slot.store(value.with_first_field(tables.destination(value.first_field())));
        }
    };
    // 3. Update the pointers in what stays where it is.
    roots.for_each(&mut relocate);
    dense_prefix.traced_slots().for_each(&mut relocate);

    // 4. Update the pointers in each run of live words, and slide it down.
    let mut top = dense_prefix.end;
    for space in [Region { start: dense_prefix.end, ..old }, young] {
        for run in tables.runs(space) {
            run.traced_slots().for_each(&mut relocate);
            for slot in run.slots() {
                top.store(slot.load());
                top += 1;
            }
        }
    }
    spaces.into_iter().for_each(|space| tables.clear_marks(space));
    top
}
