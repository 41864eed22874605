//! The full collection: marks the old space, and slides what is live to its start, in order.
//!
//! Assumes an empty nursery. New addresses come from the marks alone, so one pass both updates and moves
//! the objects, and no memory is needed but the tables. Nothing recurses.

use super::Roots;
use super::tables::Tables;
use crate::runtime::native::address::{Address, Span};
use crate::runtime::native::value::Value;

/// Marks every word of `old` that the roots reach. The work list grows down from the end of the heap,
/// where the nursery has warmed the pages; the result is how far down it got.
pub fn mark(old: Span, tables: Tables, roots: &mut impl Roots) -> Address {
    let end = tables.heap.end;
    let mut marker = Marker { old, tables, pending: end, deepest: end, overflowed: false };
    roots.for_each(|slot| marker.trace(slot.load()));
    // An object that did not fit on the work list is marked, so a walk over the marked ones finds its fields.
    while core::mem::take(&mut marker.overflowed) {
        let mut rest = old;
        while let Some(run) = marker.tables.first_run(rest) {
            run.traced_slots().for_each(|slot| marker.trace(slot.load()));
            rest.start = run.end;
        }
    }
    marker.deepest
}

#[derive(Clone, Copy)]
struct Marker {
    old: Span,
    tables: Tables,
    /// From here to the end of the heap lie the marked objects whose fields are yet to be visited.
    pending: Address,
    deepest: Address,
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
        while self.pending < self.tables.heap.end {
            let object = self.pending.load();
            self.pending += 1;
            // Last field first: a list's element is then finished before its tail, and the work list is short.
            for slot in object.fields().slots().rev() {
                self.visit(slot.load());
            }
        }
        self
    }

    /// Marks `value` and puts it on the work list, if it is an old object seen for the first time.
    #[inline(always)]
    fn visit(&mut self, value: Value) -> bool {
        if !value.points_into(self.old) || self.tables.is_marked(value.first_field()) {
            return false;
        }
        self.tables.mark(value.span());
        if self.pending == self.deepest {
            core::hint::cold_path();
            if self.deepest == self.old.end {
                self.overflowed = true;
                return false;
            }
            self.deepest = self.deepest - 1;
        }
        self.pending = self.pending - 1;
        self.pending.store(value);
        true
    }
}

/// Slides the marked words of `old` together, updates every pointer to them, and gives their new end.
pub fn compact(old: Span, mut tables: Tables, roots: &mut impl Roots) -> Address {
    // Long-lived objects gather below the first gap, where they neither move nor cost a look-up.
    let moving = Span { start: tables.find(old, false), end: old.end };
    let mut top = moving.start;
    if let Some(first) = tables.first_run(moving) {
        tables.plan_slide(old.end);
        let mut relocate = move |slot: Address| {
            let value = slot.load();
            if value.points_into(moving) {
                slot.store(value.with_first_field(tables.destination(value.first_field())));
            }
        };
        roots.for_each(&mut relocate);
        Span { start: old.start, end: moving.start }.traced_slots().for_each(&mut relocate);

        let mut next = Some(first);
        while let Some(run) = next {
            run.traced_slots().for_each(&mut relocate);
            for slot in run.slots() {
                top.store(slot.load());
                top += 1;
            }
            next = tables.first_run(Span { start: run.end, ..old });
        }
    }
    tables.clear_marks(old.end);
    top
}
