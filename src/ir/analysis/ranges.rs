//! Range analysis of 32-bit integers, on demand (after Bodík, Gupta and Sarkar, 2000). To show that a
//! variable keeps within a limit, it follows the comparisons that dominate the place, sums with constants, and
//! the arguments of block parameters, assuming round a loop what it is showing. A sum may wrap, so it is
//! followed only where that is ruled out or does no harm.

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

/// `base + offset`, in true integers.
#[derive(Clone, Copy)]
struct Limit {
    side: Side,
    base: Base,
    offset: i64,
}

#[derive(Clone, Copy, PartialEq)]
enum Base {
    Zero,
    Number(Var),
    LengthOf(Var),
}

impl Limit {
    fn at_least(offset: i64) -> Limit {
        Limit { side: Side::AtLeast, base: Base::Zero, offset }
    }

    /// Whether whatever keeps within this limit keeps within `other`.
    fn implies(self, other: Limit) -> bool {
        let is_no_looser = match (self.base, other.base, other.side) {
            (Base::Zero, Base::LengthOf(_), Side::AtMost)
            | (Base::LengthOf(_), Base::Zero, Side::AtLeast) => true,
            (own, others, _) => own == others,
        };
        is_no_looser && self.side == other.side && (other.offset - self.offset) * other.side as i64 >= 0
    }

    fn less(self, number: i64) -> Limit {
        Limit { offset: self.offset - number, ..self }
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
    homes: ArenaMap<Var, Block>,
    facts: ArenaMap<Var, Vec<Fact>>,
}

/// One question's state.
struct Proof {
    fuel: u32,
    assumed: Vec<(Var, Limit)>,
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
            let Some((condition, holds)) = function.condition_on_entry(&cfg, from) else { continue };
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
            homes: function.defining_blocks(),
            facts,
        }
    }

    pub fn is_at_least(&self, number: Atom, least: i64, block: Block) -> bool {
        self.keeps_within(number, Limit::at_least(least), block, &mut Proof::about(None))
    }

    pub fn is_index_of(&self, index: Atom, array: Atom, block: Block) -> bool {
        let Atom::Var(array) = array else { return false };
        let last = self.length_of(array, Side::AtMost).less(1);
        self.keeps_within(index, last, block, &mut Proof::about(Some(array)))
            && self.is_at_least(index, 0, block)
    }

    /// Whether `var` is the size that `array` has been made with by the end of `block`, and so not negative.
    fn is_size_of(&self, var: Var, array: Var, block: Block) -> bool {
        self.length_of(array, Side::AtLeast).base == Base::Number(var)
            && self.dominators.dominates(self.homes[array], block)
    }

    fn definition(&self, var: Var) -> Option<(Op, &[Atom])> {
        self.definitions.get(var).map(|inst| (inst.op, &inst.args[..]))
    }

    /// `number` as a limit on itself.
    fn exactly(&self, number: Atom, side: Side) -> Limit {
        match number.var().map(|var| (var, self.definition(var))) {
            None => Limit { side, base: Base::Zero, offset: number.as_integer().unwrap_or(0) },
            Some((_, Some((Op::Length, &[Atom::Var(array)])))) => self.length_of(array, side),
            Some((var, _)) => Limit { side, base: Base::Number(var), offset: 0 },
        }
    }

    fn length_of(&self, array: Var, side: Side) -> Limit {
        match self.definition(array) {
            Some((Op::NewArray(_), &[length])) => crate::with_room_to_recurse(|| self.exactly(length, side)),
            _ => Limit { side, base: Base::LengthOf(array), offset: 0 },
        }
    }

    fn keeps_within(&self, number: Atom, limit: Limit, block: Block, proof: &mut Proof) -> bool {
        if self.exactly(number, limit.side).implies(limit) {
            return true;
        }
        let Some(var) = number.var() else { return false };
        if Limit::at_least(0).implies(limit)
            && proof.array.is_some_and(|array| self.is_size_of(var, array, block))
        {
            return true;
        }
        let extreme = if limit.side == Side::AtMost { i32::MAX } else { i32::MIN };
        if self.exactly(Atom::I32(extreme), limit.side).implies(limit) {
            return true;
        }
        if let Some((_, assumed)) =
            proof.assumed.iter().find(|(other, assumed)| *other == var && assumed.side == limit.side)
        {
            return assumed.implies(limit) || self.follows_from_comparison(var, limit, block, proof);
        }
        self.follows_from_comparison(var, limit, block, proof)
            || self.follows_from_definition(var, limit, block, proof)
    }

    fn step(&self, number: Atom, limit: Limit, block: Block, proof: &mut Proof) -> bool {
        proof.fuel = proof.fuel.saturating_sub(1);
        proof.fuel > 0 && self.keeps_within(number, limit, block, proof)
    }

    fn follows_from_comparison(&self, var: Var, limit: Limit, block: Block, proof: &mut Proof) -> bool {
        let facts = self.facts.get(var).map_or(&[][..], Vec::as_slice);
        let earlier = &facts[..facts.partition_point(|fact| fact.from <= block)];
        let mut tried = earlier.iter().rev().take(COMPARISONS_TRIED);
        tried.any(|fact| {
            fact.side == limit.side
                && self.dominators.dominates(fact.from, block)
                && self.step(fact.other, limit.less(fact.offset), block, proof)
        })
    }

    fn follows_from_definition(&self, var: Var, limit: Limit, block: Block, proof: &mut Proof) -> bool {
        match self.definition(var) {
            Some((Op::Binary(BinaryOp::Add), &[x, Atom::I32(constant)])) => {
                // A sum that wraps ends up on the far side from where its constant was taking it.
                let (side, extreme) =
                    if constant > 0 { (Side::AtMost, i32::MAX) } else { (Side::AtLeast, i32::MIN) };
                let no_wrap = self.exactly(Atom::I32(extreme), side).less(constant.into());
                self.step(x, limit.less(constant.into()), block, proof)
                    && (side == limit.side || self.step(x, no_wrap, block, proof))
            }
            Some(_) => false,
            None => self.holds_of_arguments(var, limit, proof),
        }
    }

    /// The limit must be the same on every arrival, so it must be fixed before the join.
    fn holds_of_arguments(&self, param: Var, limit: Limit, proof: &mut Proof) -> bool {
        let join = self.homes[param];
        let is_fixed = match limit.base {
            Base::Zero => true,
            Base::Number(var) | Base::LengthOf(var) => {
                self.homes[var] != join && self.dominators.dominates(self.homes[var], join)
            }
        };
        let position = self.function.blocks[join].params.iter().position(|&other| other == param);
        let Some(position) = position.filter(|_| is_fixed && join != self.function.entry()) else {
            return false;
        };
        proof.assumed.push((param, limit));
        let mut arrivals = self.cfg.predecessors(join);
        let holds = arrivals.all(|from| {
            self.step(self.function.blocks[from].terminator.args()[position], limit, from, proof)
        });
        proof.assumed.pop();
        holds
    }
}
