//! Range analysis of 32-bit integers, on demand, after ABCD (Bodík, Gupta and Sarkar, 2000).
//!
//! It computes no range for every variable. It answers one question at a time, by searching backward for a proof:
//!
//! ```text
//!     b0:     n = length a;  jump b1(0)
//!     b1(i):  branch i < n, b2, b3
//!     b2:     check_item a, i;  j = i + 1;  jump b1(j)
//! ```
//!
//! Is `i ≤ length a - 1` in `b2`? Yes, by the comparison that dominates it. Is `i ≥ 0`? `i` is a phi, so assume that
//! it is, and show it of each argument, as in a proof by induction. It holds of 0. It holds of `j = i + 1`, given
//! `i ≥ -1`, which was assumed, and given that the sum does not wrap, which follows from `i < n`.

use la_arena::ArenaMap;

use super::{Cfg, Dominators};
use crate::anf::{Atom, BinaryOp, Comparison, Op, Rep, Var};
use crate::ir::{Block, Function, Inst};

/// How many variables one question may look at.
const FUEL: u32 = 64;
/// Only the latest comparisons of a variable are tried.
const COMPARISONS_TRIED: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    AtLeast = -1,
    AtMost = 1,
}

/// A lower or an upper bound: at least, or at most, `base + offset`. The sum is in true integers, and does not wrap.
#[derive(Clone, Copy)]
struct Bound {
    side: Side,
    base: Base,
    offset: i64,
}

/// What a bound is measured from.
#[derive(Clone, Copy, PartialEq)]
enum Base {
    Zero,
    Number(Var),
    LengthOf(Var),
}

impl Bound {
    fn at_least(offset: i64) -> Bound {
        Bound { side: Side::AtLeast, base: Base::Zero, offset }
    }

    /// Whether whatever keeps within this bound keeps within `other`.
    fn implies(self, other: Bound) -> bool {
        let is_no_looser = match (self.base, other.base, other.side) {
            (Base::Zero, Base::LengthOf(_), Side::AtMost)
            | (Base::LengthOf(_), Base::Zero, Side::AtLeast) => true,
            (own, others, _) => own == others,
        };
        is_no_looser && self.side == other.side && (other.offset - self.offset) * other.side as i64 >= 0
    }

    fn minus(self, number: i64) -> Bound {
        Bound { offset: self.offset - number, ..self }
    }
}

/// In the blocks that `from` dominates, the variable is at least or at most `other + offset`.
#[derive(Clone, Copy)]
struct Fact {
    from: Block,
    side: Side,
    other: Atom,
    offset: i64,
}

pub struct Ranges<'a> {
    function: &'a Function,
    cfg: Cfg,
    dominators: Dominators,
    definitions: ArenaMap<Var, &'a Inst>,
    defining_blocks: ArenaMap<Var, Block>,
    facts: ArenaMap<Var, Vec<Fact>>,
}

/// One question's state.
struct Proof {
    fuel: u32,
    /// The induction hypotheses: the bounds that are being proved of phis further up the search.
    assumed: Vec<(Var, Bound)>,
    /// The array that is indexed, if one is.
    array: Option<Var>,
}

impl Proof {
    fn about(array: Option<Var>) -> Proof {
        Proof { fuel: FUEL, assumed: Vec::new(), array }
    }
}

impl<'a> Ranges<'a> {
    pub fn new(function: &'a Function) -> Ranges<'a> {
        let (cfg, definitions) = (Cfg::new(function), function.definitions());
        let mut facts: ArenaMap<Var, Vec<Fact>> = ArenaMap::new();
        for from in function.block_ids() {
            let Some((condition, holds)) = cfg.condition_on_entry(function, from) else { continue };
            let Some((Op::Compare(comparison), &[a, b])) =
                definitions.get(condition).map(|i| (i.op, &i.args[..]))
            else {
                continue;
            };
            let comparison = if holds { comparison } else { comparison.negated() };
            for (subject, comparison, other) in [(a, comparison, b), (b, comparison.swapped(), a)] {
                let (side, offset) = match comparison {
                    Comparison::Lt => (Side::AtMost, -1),
                    Comparison::Le => (Side::AtMost, 0),
                    Comparison::Gt => (Side::AtLeast, 1),
                    Comparison::Ge => (Side::AtLeast, 0),
                    Comparison::Eq | Comparison::Ne => continue,
                };
                if let Some(var) = subject.var().filter(|&var| function.vars[var].rep == Rep::I32) {
                    facts.entry(var).or_default().push(Fact { from, side, other, offset });
                }
            }
        }
        Ranges {
            function,
            dominators: Dominators::new(&cfg),
            cfg,
            definitions,
            defining_blocks: function.defining_blocks(),
            facts,
        }
    }

    /// Whether `number ≥ least` can be proved in `block`.
    pub fn is_at_least(&self, number: Atom, least: i64, block: Block) -> bool {
        self.prove(number, Bound::at_least(least), block, &mut Proof::about(None))
    }

    /// Whether `0 ≤ index < length array` can be proved in `block`.
    pub fn is_index_of(&self, index: Atom, array: Atom, block: Block) -> bool {
        let Atom::Var(array) = array else { return false };
        let last = self.length_of(array, Side::AtMost).minus(1);
        self.prove(index, last, block, &mut Proof::about(Some(array))) && self.is_at_least(index, 0, block)
    }

    /// Whether `var` is the size that `array` has been made with by the end of `block`, and so not negative.
    fn is_size_of(&self, var: Var, array: Var, block: Block) -> bool {
        self.length_of(array, Side::AtLeast).base == Base::Number(var)
            && self.dominators.dominates(self.defining_blocks[array], block)
    }

    fn definition(&self, var: Var) -> Option<(Op, &[Atom])> {
        self.definitions.get(var).map(|inst| (inst.op, &inst.args[..]))
    }

    /// `number` as a bound on itself.
    fn exactly(&self, number: Atom, side: Side) -> Bound {
        match number.var().map(|var| (var, self.definition(var))) {
            None => Bound { side, base: Base::Zero, offset: number.as_integer().unwrap_or(0) },
            Some((_, Some((Op::Length, &[Atom::Var(array)])))) => self.length_of(array, side),
            Some((var, _)) => Bound { side, base: Base::Number(var), offset: 0 },
        }
    }

    fn length_of(&self, array: Var, side: Side) -> Bound {
        match self.definition(array) {
            Some((Op::NewArray(_), &[length])) => crate::with_room_to_recurse(|| self.exactly(length, side)),
            _ => Bound { side, base: Base::LengthOf(array), offset: 0 },
        }
    }

    /// Tries to show that `number` keeps within `bound` in `block`.
    fn prove(&self, number: Atom, bound: Bound, block: Block, proof: &mut Proof) -> bool {
        // 1. It may be plain from what the number is: a constant, an array's length or size, or any 32-bit integer at
        //    all.
        if self.exactly(number, bound.side).implies(bound) {
            return true;
        }
        let Some(var) = number.var() else { return false };
        if Bound::at_least(0).implies(bound)
            && proof.array.is_some_and(|array| self.is_size_of(var, array, block))
        {
            return true;
        }
        let extreme = if bound.side == Side::AtMost { i32::MAX } else { i32::MIN };
        if self.exactly(Atom::I32(extreme), bound.side).implies(bound) {
            return true;
        }
        // 2. If the search has come round a loop to a phi, use the induction hypothesis, and do not go round again.
        if let Some((_, assumed)) =
            proof.assumed.iter().find(|(other, assumed)| *other == var && assumed.side == bound.side)
        {
            return assumed.implies(bound) || self.follows_from_comparison(var, bound, block, proof);
        }
        // 3. Otherwise use a comparison that dominates the block, or else the variable's definition.
        self.follows_from_comparison(var, bound, block, proof)
            || self.follows_from_definition(var, bound, block, proof)
    }

    fn prove_with_fuel(&self, number: Atom, bound: Bound, block: Block, proof: &mut Proof) -> bool {
        proof.fuel = proof.fuel.saturating_sub(1);
        proof.fuel > 0 && self.prove(number, bound, block, proof)
    }

    fn follows_from_comparison(&self, var: Var, bound: Bound, block: Block, proof: &mut Proof) -> bool {
        let facts = self.facts.get(var).map_or(&[][..], Vec::as_slice);
        let earlier = &facts[..facts.partition_point(|fact| fact.from <= block)];
        let mut tried = earlier.iter().rev().take(COMPARISONS_TRIED);
        tried.any(|fact| {
            fact.side == bound.side
                && self.dominators.dominates(fact.from, block)
                && self.prove_with_fuel(fact.other, bound.minus(fact.offset), block, proof)
        })
    }

    fn follows_from_definition(&self, var: Var, bound: Bound, block: Block, proof: &mut Proof) -> bool {
        match self.definition(var) {
            Some((Op::Binary(BinaryOp::Add), &[x, Atom::I32(constant)])) => {
                // A sum that wraps ends up on the far side from where its constant was taking it.
                let (side, extreme) =
                    if constant > 0 { (Side::AtMost, i32::MAX) } else { (Side::AtLeast, i32::MIN) };
                let no_wrap = self.exactly(Atom::I32(extreme), side).minus(constant.into());
                self.prove_with_fuel(x, bound.minus(constant.into()), block, proof)
                    && (side == bound.side || self.prove_with_fuel(x, no_wrap, block, proof))
            }
            Some(_) => false,
            None => self.holds_of_arguments(var, bound, proof),
        }
    }

    /// A bound holds of a phi if it holds of every argument. It must mean the same on each edge, so its base must be
    /// defined before the join.
    fn holds_of_arguments(&self, param: Var, bound: Bound, proof: &mut Proof) -> bool {
        let join = self.defining_blocks[param];
        let is_fixed = match bound.base {
            Base::Zero => true,
            Base::Number(var) | Base::LengthOf(var) => {
                self.defining_blocks[var] != join
                    && self.dominators.dominates(self.defining_blocks[var], join)
            }
        };
        let position = self.function.blocks[join].params.iter().position(|&other| other == param);
        let Some(position) = position.filter(|_| is_fixed && join != self.function.entry()) else {
            return false;
        };
        proof.assumed.push((param, bound));
        let mut arrivals = self.cfg.predecessors(join);
        let holds = arrivals.all(|from| {
            self.prove_with_fuel(self.function.blocks[from].terminator.args()[position], bound, from, proof)
        });
        proof.assumed.pop();
        holds
    }
}
