//! Induction variable analysis, of loops that count with 32-bit integers.
//!
//! A *basic induction variable* is a phi of the loop's header that gains a constant on each trip. Sums and constant
//! multiples of those and of loop-invariant values are *derived* ones. What a value gains on each trip is its *stride*:
//!
//! ```text
//!     b1(i):  row = item a, y          stride 0, if the loop stores no row
//!             j = sub n, i             stride -1
//!             x = item row, j          none
//!             k = add i, 1             stride 1, as `i` has
//!             branch k < n, b2, b3
//!     b2:     jump b1(k)
//! ```
//!
//! A loop is *counted* if it goes round only while a value of stride 1 or -1 has not reached a loop-invariant limit.

use rustc_hash::FxHashMap;

use super::{Cfg, KnownFields};
use crate::anf::{Atom, BinaryOp, Cells, Comparison, Op, Place, Rep, Test, Var};
use crate::ir::{Args, Block, Function, Inst};

/// A counted loop that makes no call, and tests at the bottom. It may have other exits too.
pub struct CountedLoop {
    /// In order, so the header comes first.
    pub blocks: Vec<Block>,
    pub preheader: Block,
    pub latch: Block,
    /// The block that tests whether to go round. The latch is one of its arms, and does nothing but jump.
    pub bottom: Block,
    /// The header's phis, and what they are on the first trip.
    pub phis: Vec<Var>,
    pub starts: Args,
    /// The loop goes round only if this holds of the counter and the limit.
    pub comparison: Comparison,
    pub counter: Atom,
    pub limit: Atom,
    definitions: FxHashMap<Var, Inst>,
    /// For every variable that the loop defines.
    strides: FxHashMap<Var, Option<i32>>,
}

impl CountedLoop {
    pub fn of(
        function: &Function,
        blocks: Vec<Block>,
        cfg: &Cfg,
        fields: &KnownFields,
    ) -> Option<CountedLoop> {
        let header = blocks[0];
        let (preheader, latch) = (cfg.preheader(header)?, cfg.only_latch(header)?);
        let insts = || blocks.iter().flat_map(|&block| &function.blocks[block].insts);
        let is_plain = |inst: &Inst| match inst.op {
            Op::Check(test) => matches!(test, Test::NonNull | Test::HasItem | Test::NonZero),
            _ => !inst.calls_out(),
        };
        if !function.blocks[latch].insts.is_empty() || !insts().all(is_plain) {
            return None;
        }
        let (condition, holds) = cfg.condition_on_entry(function, latch)?;
        let test = insts().find(|inst| inst.results[..] == [condition])?;
        let (Op::Compare(comparison), &[counter, limit]) = (test.op, &test.args[..]) else { return None };
        if function.rep(counter) != Rep::I32 {
            return None;
        }
        let stored = insts().fold(Cells::NONE, |cells, inst| cells | inst.effects().writes);
        let defined = blocks.iter().flat_map(|&block| function.blocks[block].defined());
        let mut it = CountedLoop {
            preheader,
            latch,
            bottom: cfg.only_predecessor(latch)?,
            phis: function.blocks[header].params.clone(),
            starts: function.blocks[preheader].terminator.args().into(),
            comparison: if holds { comparison } else { comparison.negated() },
            counter,
            limit,
            definitions: insts().filter_map(|inst| Some((*inst.results.first()?, inst.clone()))).collect(),
            strides: defined.map(|var| (var, None)).collect(),
            blocks: blocks.clone(),
        };

        // 1. Find the basic induction variables.
        for (&phi, &next) in
            function.blocks[header].params.iter().zip(function.blocks[latch].terminator.args())
        {
            let (base, step) = it.split_offset(next);
            it.strides.insert(phi, Some(step).filter(|_| base == phi.into() && step != 0));
        }
        // 2. Go through the instructions in order, and find each stride from those of the operands.
        for &block in &blocks {
            for inst in function.blocks[block].insts.iter().filter(|inst| inst.results.len() == 1) {
                let is_at_hand = |object, place| block == header || fields.has(object, place, preheader);
                let is_invariant = inst.args.iter().all(|&arg| it.is_invariant(arg))
                    && !inst.effects().reads.overlaps(stored)
                    && can_run_early(function, inst, is_at_hand);
                let stride =
                    if is_invariant { Some(0) } else { Self::derived_stride(inst, |arg| it.stride(arg)) };
                it.strides.insert(inst.results[0], stride);
            }
        }
        // 3. See that the counter is heading for the limit.
        if it.is_invariant(counter) {
            (it.comparison, it.counter, it.limit) = (it.comparison.swapped(), limit, counter);
        }
        use Comparison::*;
        let is_heading =
            matches!((it.comparison, it.stride(it.counter)?), (Lt | Le | Ne, 1) | (Gt | Ge | Ne, -1));
        (is_heading && it.is_invariant(it.limit)).then_some(it)
    }

    /// What `atom` gains on each trip, if that is a constant.
    pub fn stride(&self, atom: Atom) -> Option<i32> {
        atom.var().and_then(|var| self.strides.get(&var).copied()).unwrap_or(Some(0))
    }

    /// Whether it is the same on every trip, and a [`Guard`](crate::ir::guard::Guard) can compute it ahead of the loop.
    pub fn is_invariant(&self, atom: Atom) -> bool {
        self.stride(atom) == Some(0)
    }

    /// The instruction in the loop that gives `atom`.
    pub fn definition(&self, atom: Atom) -> Option<&Inst> {
        self.definitions.get(&atom.var()?)
    }

    /// `atom` as the sum of another and a constant.
    pub fn split_offset(&self, atom: Atom) -> (Atom, i32) {
        match self.definition(atom).map(|inst| (inst.op, &inst.args[..])) {
            Some((Op::Binary(BinaryOp::Add), &[base, Atom::I32(offset)])) => (base, offset),
            _ => (atom, 0),
        }
    }

    /// How many times the loop goes round if it takes no other exit, where constants alone decide that.
    pub fn constant_rounds(&self) -> Option<i64> {
        let (base, offset) = self.split_offset(self.counter);
        let start = self.starts[self.phis.iter().position(|&phi| base == phi.into())?];
        let distance = self.limit.as_integer()? - (start.as_integer()? + i64::from(offset));
        Some(distance * i64::from(self.stride(self.counter)?) + i64::from(self.includes_limit()))
    }

    /// Whether the loop still goes round when the counter equals the limit.
    pub fn includes_limit(&self) -> bool {
        matches!(self.comparison, Comparison::Le | Comparison::Ge)
    }

    /// The stride of a sum, a difference or a constant multiple, by whatever measure gives those of its operands.
    pub fn derived_stride(inst: &Inst, stride: impl Fn(Atom) -> Option<i32>) -> Option<i32> {
        match (inst.op, &inst.args[..]) {
            (Op::Binary(BinaryOp::Add), &[a, b]) => stride(a)?.checked_add(stride(b)?),
            (Op::Binary(BinaryOp::Sub), &[a, b]) => stride(a)?.checked_sub(stride(b)?),
            (Op::Binary(BinaryOp::Mul), &[a, Atom::I32(factor)]) => stride(a)?.checked_mul(factor),
            _ => None,
        }
        // Zero is kept for what may run early.
        .filter(|&stride| stride != 0)
    }
}

/// Whether a few tests of its operands are all that `inst` needs to be safe. That holds for a field only if
/// `is_at_hand` says that no branch of the loop is what shows the object to have it.
fn can_run_early(function: &Function, inst: &Inst, is_at_hand: impl Fn(Atom, Place) -> bool) -> bool {
    let rep = function.vars[inst.results[0]].rep;
    match inst.op {
        Op::Binary(_) | Op::Select => matches!(rep, Rep::I32 | Rep::Bool),
        Op::Compare(_) | Op::Not | Op::FromBool(_) | Op::Length | Op::Load(Place::Global(_)) => true,
        Op::Load(Place::Item(_)) => rep != Rep::I32x8,
        Op::Load(place @ Place::Field(..)) => is_at_hand(inst.args[0], place),
        _ => false,
    }
}
