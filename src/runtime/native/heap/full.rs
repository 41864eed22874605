//! The full collection: marks both spaces, and slides what is live to the start of the heap, in order.
//!
//! It does not start with a minor collection, which would copy all that dead old objects point to. New
//! addresses come from the marks alone, so one pass both updates and moves the objects, and no memory is
//! needed but the tables. Nothing recurses.

use super::Roots;
use super::tables::Tables;
use crate::runtime::native::address::{Address, Span};
use crate::runtime::native::value::Value;

const PREFETCH_WORDS: usize = 128;

/// The old space, and the allocated part of the nursery.
pub type Spaces = [Span; 2];

/// Marks every word that the roots reach. The work list grows into `gap`, between the spaces; the result
/// is how far it got.
pub fn mark(spaces @ [old, _]: Spaces, gap: Span, mut tables: Tables, roots: &mut impl Roots) -> Address {
    tables.drain_remembered(old.end, drop);
    let mut marker = Marker { tables, gap, top: gap.start, highest: gap.start, overflowed: false };
    roots.for_each(|slot| marker.trace(slot.load()));
    // An object that did not fit on the work list is marked, so a walk over the marked ones finds its fields.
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
    gap: Span,
    /// Up to here the gap holds the marked objects whose fields are yet to be visited.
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
            // Last field first: a list's element is then finished before its tail, and the work list is short.
            for slot in self.top.load().fields().slots().rev() {
                self.visit(slot.load());
            }
        }
        self
    }

    /// Marks `value` and puts it on the work list, if it is an object of the heap seen for the first time.
    #[inline(always)]
    fn visit(&mut self, value: Value) -> bool {
        if !value.points_into(self.tables.heap) || self.tables.is_marked(value.first_field()) {
            return false;
        }
        self.tables.mark(value.span());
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
    // Long-lived objects gather below the first hole, where they neither move nor cost a look-up.
    let settled = Span { start: old.start, end: tables.find(old, false) };
    let moving = Span { start: settled.end, end: young.end };
    tables.plan_slide(spaces);
    let mut relocate = move |slot: Address| {
        let value = slot.load();
        if value.points_into(moving) {
            slot.store(value.with_first_field(tables.destination(value.first_field())));
        }
    };
    roots.for_each(&mut relocate);
    settled.traced_slots().for_each(&mut relocate);

    let mut top = settled.end;
    for space in [Span { start: settled.end, ..old }, young] {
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
