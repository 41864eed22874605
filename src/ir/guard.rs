//! Builds the *guard* of a counted loop: tests, ahead of the loop, that stand for what its trips would check.
//! `version` and `vectorise` both put a faster loop behind one.
//!
//! ```text
//!     entry:  does the loop go round at all? -- no --+
//!             is `a` not null?  ---------------------+
//!             has `a` the first index? the last?  ---+--> fallback: jump to the loop as it was
//!     end:    (the pass goes on from here)
//! ```
//!
//! The blocks are new, and nothing leads to them until [`Guard::install`]. So a pass may give up at any point before
//! that, and need only renumber the function.
//!
//! The guard may run what the loop would not have. It relies on a rule of the IR: a variable that a loop uses as an
//! array holds one of that kind, or null, on every trip.

use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::CountedLoop;
use super::{Args, Block, Function, Site, Terminator};
use crate::anf::{Atom, BinaryOp, Comparison, Op, Place, Rep, Test, evaluate};

pub struct Guard<'a> {
    pub function: &'a mut Function,
    counted: &'a CountedLoop,
    entry: Block,
    /// Where all the tests so far have passed.
    pub end: Block,
    /// Where control goes if one fails. It jumps to the loop's header.
    pub fallback: Block,
    /// How many times the loop goes round if it takes no other exit, which is one less than its trips. It is positive.
    pub rounds: Atom,
    pub site: Site,
    /// The value that each of the loop's variables has on the first trip.
    firsts: FxHashMap<Atom, Atom>,
    tested: FxHashSet<(Op, Args)>,
}

impl<'a> Guard<'a> {
    /// Starts with the test that the loop goes round at least `fewest_rounds` times, which is positive.
    pub fn new(function: &'a mut Function, counted: &'a CountedLoop, fewest_rounds: i32) -> Guard<'a> {
        let site = function.blocks[counted.bottom].terminator_site;
        let entry = function.add_block(Vec::new(), Terminator::Unreachable, site);
        let fallback =
            function.add_block(Vec::new(), Terminator::Jump(counted.blocks[0], counted.starts.clone()), site);
        let firsts = counted.phis.iter().map(|&phi| phi.into()).zip(counted.starts.iter().copied()).collect();
        let (rounds, tested) = (Atom::I32(0), FxHashSet::default());
        let mut guard =
            Guard { function, counted, entry, end: entry, fallback, rounds, site, firsts, tested };

        let stride = counted.stride(counted.counter).expect("a counter has a stride");
        let (counter, limit) = (guard.first(counted.counter), guard.first(counted.limit));
        let beyond = guard.offset(limit, Atom::I32(counted.includes_limit().into()), stride);
        let (low, high) = if stride > 0 { (counter, beyond) } else { (beyond, counter) };
        guard.rounds = guard.arithmetic(BinaryOp::Sub, high, low);
        // The sum or the difference may have wrapped. Once these tests have passed, neither has.
        if let Atom::I32(low @ 0..0x4000_0000) = low {
            guard.require(Op::Compare(Comparison::Ge), &[high, Atom::I32(low + fewest_rounds)]);
        } else {
            guard.require(Op::Compare(Comparison::Ge), &[guard.rounds, Atom::I32(fewest_rounds)]);
            guard.require(Op::Compare(Comparison::Lt), &[low, high]);
        }
        guard
    }

    /// Makes the loop's preheader lead to the guard.
    pub fn install(&mut self) {
        self.function.blocks[self.counted.preheader].terminator = Terminator::jump(self.entry, []);
    }

    /// Adds a test, unless it has been made or cannot fail.
    pub fn require(&mut self, test: Op, args: &[Atom]) {
        if evaluate(test, args) != Some(Atom::Bool(true)) && self.tested.insert((test, args.into())) {
            self.end = self.function.go_on_if(self.end, test, args, Terminator::jump(self.fallback, []));
        }
    }

    /// Tests that `array` has `index` on every trip. The array is invariant, and the index's stride is 0, 1 or -1.
    pub fn cover(&mut self, array: Atom, index: Atom) {
        let stride = self.counted.stride(index).expect("the index has a stride");
        let (array, first) = (self.first(array), self.first(index));
        self.require(Op::Is(Test::NonNull), &[array]);
        // There are fewer than 2³¹ rounds, so an index cannot wrap from one end of the array to the other.
        let last = self.offset(first, self.rounds, stride);
        for index in [first, last] {
            self.require(Op::Is(Test::HasItem), &[array, index]);
        }
    }

    /// What `atom`, which has a stride, is on the first trip. Adds the instructions and tests that this needs.
    pub fn first(&mut self, atom: Atom) -> Atom {
        if let Some(&known) = self.firsts.get(&atom) {
            return known;
        }
        let Some(inst) = self.counted.definition(atom) else { return atom };
        let args: Args = inst.args.iter().map(|&arg| self.first(arg)).collect();
        match inst.op {
            Op::Load(Place::Item(_)) => self.cover(inst.args[0], inst.args[1]),
            Op::Length | Op::Load(Place::Field(..)) => self.require(Op::Is(Test::NonNull), &args[..1]),
            Op::Binary(BinaryOp::Div | BinaryOp::Rem) => self.require(Op::Is(Test::NonZero), &args[1..]),
            _ => {}
        }
        let rep = self.function.rep(atom);
        let first = evaluate(inst.op, &args)
            .unwrap_or_else(|| self.function.push(self.end, rep, inst.op, &args, inst.site));
        self.firsts.insert(atom, first);
        first
    }

    /// `start + steps * stride`, where the stride is 0, 1 or -1.
    pub fn offset(&mut self, start: Atom, steps: Atom, stride: i32) -> Atom {
        match stride {
            0 => start,
            1 => self.arithmetic(BinaryOp::Add, start, steps),
            _ => self.arithmetic(BinaryOp::Sub, start, steps),
        }
    }

    pub fn arithmetic(&mut self, op: BinaryOp, a: Atom, b: Atom) -> Atom {
        match (op, a, b) {
            (BinaryOp::Add, Atom::I32(0), other) | (BinaryOp::Add | BinaryOp::Sub, other, Atom::I32(0)) => {
                other
            }
            _ => self.compute(Rep::I32, Op::Binary(op), &[a, b]),
        }
    }

    pub fn compute(&mut self, rep: Rep, op: Op, args: &[Atom]) -> Atom {
        evaluate(op, args).unwrap_or_else(|| self.function.push(self.end, rep, op, args, self.site))
    }
}
