//! Measures a run: its work, which is the number of operations, and its span, which is the length of its
//! critical path: how long it would take with a processor for every operation that is ready.

use std::cell::RefCell;
use std::hash::BuildHasher;

use la_arena::ArenaMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::anf::FuncId;
use crate::anf::dependence::Measure;

#[derive(Default)]
pub struct Tally {
    /// The work of all processes, and the span of the longest, which starts when it is forked.
    pub whole: Measure,
    /// Kept only in program order.
    pub functions: ArenaMap<FuncId, FunctionTally>,
    /// A digest of the order in which the operations ran.
    pub order: u64,
}

#[derive(Clone, Copy, Default)]
pub struct FunctionTally {
    pub calls: u64,
    /// Summed over the calls that were not inside another of its own, with all that they called.
    pub measure: Measure,
}

/// One process's view of the tally.
#[derive(Clone)]
pub struct Meter<'a> {
    tally: &'a RefCell<Tally>,
    /// This process's work so far, and the latest time at which any of it finished.
    own: Measure,
    /// The outermost running call of each function.
    calls: Vec<Call>,
    running: FxHashSet<FuncId>,
}

#[derive(Clone, Copy)]
struct Call {
    function: FuncId,
    /// How many continuations it has under it.
    depth: usize,
    /// The work and the time at its start.
    start: Measure,
}

impl<'a> Meter<'a> {
    pub fn new(tally: &'a RefCell<Tally>) -> Meter<'a> {
        Meter { tally, own: Measure::default(), calls: Vec::new(), running: FxHashSet::default() }
    }

    pub fn count(&mut self, address: usize, cost: u64, finish: u64) {
        self.own = Measure { work: self.own.work + cost, span: self.own.span.max(finish) };
        let tally = &mut *self.tally.borrow_mut();
        tally.whole = Measure { work: tally.whole.work + cost, span: tally.whole.span.max(finish) };
        tally.order = FxBuildHasher.hash_one((tally.order, address));
    }

    pub fn enter(&mut self, function: FuncId, depth: usize, time: u64) {
        self.tally.borrow_mut().functions.entry(function).or_default().calls += 1;
        if self.running.insert(function) {
            self.calls.push(Call { function, depth, start: Measure { work: self.own.work, span: time } });
        }
    }

    /// Closes the calls that have more than `depth` continuations under them.
    pub fn leave(&mut self, depth: usize, time: u64) {
        while let Some(call) = self.calls.pop_if(|call| call.depth > depth) {
            self.close(call, time);
        }
    }

    pub fn leave_all(&mut self) {
        while let Some(call) = self.calls.pop() {
            self.close(call, self.own.span);
        }
    }

    /// In a new child: the calls that are running are its parent's to count.
    pub fn forget_callers(&mut self) {
        (self.calls, self.running) = Default::default();
    }

    fn close(&mut self, Call { function, start, .. }: Call, time: u64) {
        self.running.remove(&function);
        let measure = &mut self.tally.borrow_mut().functions[function].measure;
        measure.work += self.own.work - start.work;
        measure.span += time - start.span;
    }
}
