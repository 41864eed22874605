//! Widening: turns each instruction of a loop into one that does the work of eight trips.

use rustc_hash::FxHashMap;

use super::dependence::Access;
use super::lanes::Lanes;
use crate::anf::{Atom, Barrier, BinaryOp, Comparison, LANES, Op, Place, Rep, Test, Var, VectorOp};
use crate::ir::analysis::CountedLoop;
use crate::ir::guard::Guard;
use crate::ir::{Args, Block, Inst, Site, Terminator};

pub struct Widener<'a> {
    pub guard: Guard<'a>,
    pub counted: &'a CountedLoop,
    pub lanes: &'a Lanes,
    /// The vector loop's preheader, in which invariant values become vectors.
    pub setup: Block,
    /// The block that is being written, and the site of the instruction that it is being written for.
    pub block: Block,
    pub site: Site,
    /// The lanes for which the code at hand would have run, if not all.
    pub mask: Option<Atom>,
    /// What stands for each of the old loop's variables: a vector if it is varying.
    pub values: FxHashMap<Var, Atom>,
    /// The loads and stores of integer items so far, in order.
    pub accesses: Vec<Access>,
    /// Leaves these eight trips to the old loop.
    side_exit: Terminator,
    splats: FxHashMap<Atom, Atom>,
}

impl<'a> Widener<'a> {
    pub fn new(
        guard: Guard<'a>,
        counted: &'a CountedLoop,
        lanes: &'a Lanes,
        header: Block,
        exit: Block,
    ) -> Self {
        let params: Args = guard.function.blocks[header].params.iter().map(|&param| param.into()).collect();
        Widener {
            setup: guard.function.add_block(Vec::new(), Terminator::Unreachable, guard.site),
            site: guard.site,
            guard,
            counted,
            lanes,
            block: header,
            mask: None,
            values: counted.phis.iter().copied().zip(params.iter().copied()).collect(),
            accesses: Vec::new(),
            side_exit: Terminator::Jump(exit, params),
            splats: FxHashMap::default(),
        }
    }

    /// `None` if it cannot be widened.
    pub fn inst(&mut self, inst: &Inst) -> Option<()> {
        self.site = inst.site;
        let Some(&result) = inst.results.first() else {
            return match (inst.op, &inst.args[..]) {
                (Op::Check(Test::HasItem), &[array, index]) => self.cover(array, index),
                (Op::Check(test), &[subject]) => self.require(test, subject),
                (Op::Store(Place::Item(Rep::I32), _), &[array, index, value]) => {
                    self.store(array, index, value)
                }
                _ => None,
            };
        };
        // The guard computes those, once something asks for them.
        if self.counted.is_invariant(result.into()) {
            return Some(());
        }
        let value = match self.lanes.stride(result.into()) {
            Some(_) => self.scalar_inst(inst)?,
            None => self.vector_inst(inst)?,
        };
        self.values.insert(result, value);
        Some(())
    }

    /// It runs even where no lane would have run it, so under a mask it needs tests of its own.
    fn scalar_inst(&mut self, inst: &Inst) -> Option<Atom> {
        let rep = self.guard.function.vars[inst.results[0]].rep;
        match (inst.op, &inst.args[..]) {
            (Op::Load(Place::Item(item)), &[array, index]) if item != Rep::I32x8 => {
                self.access(array, index, item, false)?;
            }
            (Op::Binary(BinaryOp::Div | BinaryOp::Rem), &[_, divisor]) if rep == Rep::I32 => {
                self.require(Test::NonZero, divisor)?;
            }
            (Op::Binary(_) | Op::Select, _) if matches!(rep, Rep::I32 | Rep::Bool) => {}
            (Op::Compare(_) | Op::Not | Op::FromBool(_), _) => {}
            (Op::Length | Op::Load(Place::Field(..) | Place::Global(_)), _) if self.mask.is_none() => {}
            _ => return None,
        }
        let args: Args = inst.args.iter().map(|&arg| self.scalar(arg)).collect();
        Some(self.compute(rep, inst.op, &args))
    }

    fn vector_inst(&mut self, inst: &Inst) -> Option<Atom> {
        if let (Op::Load(Place::Item(Rep::I32)), &[array, index]) = (inst.op, &inst.args[..]) {
            let place = self.vector_place(array, index, false)?;
            return Some(self.compute(Rep::I32x8, Op::Load(Place::Item(Rep::I32x8)), &place));
        }
        let takes_numbers = self.guard.function.rep(*inst.args.first()?) == Rep::I32;
        let args = inst.args.iter().map(|&arg| self.vector(arg)).collect::<Option<Args>>()?;
        Some(match (inst.op, &args[..]) {
            (Op::Binary(op @ (BinaryOp::Div | BinaryOp::ExactDiv | BinaryOp::Rem)), &[a, b]) => {
                (b.is_constant() && b != Atom::I32x8(0)).then_some(())?;
                let quotient = self.lanewise(BinaryOp::Div, a, b);
                if op != BinaryOp::Rem {
                    return Some(quotient);
                }
                let whole = self.lanewise(BinaryOp::Mul, quotient, b);
                self.lanewise(BinaryOp::Sub, a, whole)
            }
            (Op::Binary(op), &[a, b]) => self.lanewise(op, a, b),
            // As a mask, true is less than false.
            (Op::Compare(comparison), _) if !takes_numbers => {
                self.operate(VectorOp::Compare(comparison.swapped()), &args)
            }
            (Op::Compare(comparison), _) => self.operate(VectorOp::Compare(comparison), &args),
            (Op::Not, &[mask]) => self.complement(mask),
            (Op::Select, _) => self.operate(VectorOp::Select, &args),
            (Op::FromBool(Rep::I32), &[mask]) => self.lanewise(BinaryOp::And, mask, Atom::I32x8(1)),
            _ => return None,
        })
    }

    /// The lanes that a mask leaves out store what was there already. A process has one thread, so none can tell.
    fn store(&mut self, array: Atom, index: Atom, value: Atom) -> Option<()> {
        let [array, index] = self.vector_place(array, index, true)?;
        let (mut value, place) = (self.vector(value)?, Place::Item(Rep::I32x8));
        if let Some(mask) = self.mask {
            let old = self.compute(Rep::I32x8, Op::Load(place), &[array, index]);
            value = self.operate(VectorOp::Select, &[mask, value, old]);
        }
        let store = Inst::new(None, Op::Store(place, Barrier::Skipped), [array, index, value], self.site);
        self.guard.function.blocks[self.block].insts.push(store);
        Some(())
    }

    /// The array, and the lowest of the eight indices, which must be next to each other.
    fn vector_place(&mut self, array: Atom, index: Atom, is_store: bool) -> Option<[Atom; 2]> {
        (self.lanes.is_uniform(array) && self.lanes.stride(index)? == self.lanes.direction).then_some(())?;
        self.access(array, index, Rep::I32, is_store)?;
        Some([self.scalar(array), self.in_first_lane(index)])
    }

    fn access(&mut self, array: Atom, index: Atom, item: Rep, is_store: bool) -> Option<()> {
        // A branch may be why it has no check, and now it runs for the other lanes too.
        if self.mask.is_some() {
            self.cover(array, index)?;
        }
        if item == Rep::I32 {
            self.accesses.push(Access { array, index, is_store, is_uniform: self.lanes.is_uniform(index) });
        }
        Some(())
    }

    /// Makes sure that `array` has `index` in every lane: in the guard if that can be done, and else here.
    fn cover(&mut self, array: Atom, index: Atom) -> Option<()> {
        let stride = self.lanes.stride(index).filter(|stride| matches!(stride, -1..=1))?;
        if self.counted.is_invariant(array) && self.counted.stride(index).is_some() {
            self.guard.cover(array, index);
            return Some(());
        }
        // Otherwise the array has had a check of its own.
        if self.mask.is_some() {
            self.require(Test::NonNull, array)?;
        }
        self.lanes.is_uniform(array).then_some(())?;
        let (array, first) = (self.scalar(array), self.scalar(index));
        self.leave_unless(Test::HasItem, &[array, first])?;
        if stride != 0 {
            let last =
                self.compute(Rep::I32, Op::Binary(BinaryOp::Add), &[first, Atom::I32(stride * (LANES - 1))]);
            self.leave_unless(Test::HasItem, &[array, last])?;
        }
        Some(())
    }

    fn require(&mut self, test: Test, subject: Atom) -> Option<()> {
        self.lanes.is_uniform(subject).then_some(())?;
        let scalar = self.scalar(subject);
        if !self.counted.is_invariant(subject) {
            return self.leave_unless(test, &[scalar]);
        }
        self.guard.require(Op::Is(test), &[scalar]);
        Some(())
    }

    /// The old loop will do these eight trips from their start, so they must not have stored anything yet.
    fn leave_unless(&mut self, test: Test, args: &[Atom]) -> Option<()> {
        self.accesses.iter().all(|access| !access.is_store).then_some(())?;
        self.guard.function.blocks[self.block].terminator_site = self.site;
        self.block = self.guard.function.go_on_if(self.block, Op::Is(test), args, self.side_exit.clone());
        Some(())
    }

    /// A uniform value, or a linear one as it is on the first of the eight trips.
    pub fn scalar(&mut self, atom: Atom) -> Atom {
        match atom {
            Atom::Var(var) if !self.counted.is_invariant(atom) => self.values[&var],
            _ => self.guard.first(atom),
        }
    }

    /// A linear value as it is in the first lane.
    fn in_first_lane(&mut self, atom: Atom) -> Atom {
        let first_trip = self.scalar(atom);
        if self.lanes.direction > 0 {
            return first_trip;
        }
        let gain = self.lanes.stride(atom).unwrap_or(0).wrapping_mul(LANES - 1);
        self.compute(Rep::I32, Op::Binary(BinaryOp::Add), &[first_trip, Atom::I32(gain)])
    }

    /// An integer as a vector, or a `Bool` as a mask. `None` for any other value.
    pub fn vector(&mut self, atom: Atom) -> Option<Atom> {
        let rep = Some(self.guard.function.rep(atom)).filter(|rep| matches!(rep, Rep::I32 | Rep::Bool))?;
        Some(match (atom, self.lanes.stride(atom)) {
            (Atom::I32(number), _) => Atom::I32x8(number),
            (Atom::Bool(truth), _) => Atom::I32x8(-i32::from(truth)),
            (_, None) => self.values[&atom.var()?],
            _ if self.splats.contains_key(&atom) => self.splats[&atom],
            _ if self.counted.is_invariant(atom) => {
                let scalar = self.scalar(atom);
                let splat = self.in_setup(|widener| widener.splat(scalar, rep));
                *self.splats.entry(atom).or_insert(splat)
            }
            (_, Some(0)) => {
                let scalar = self.scalar(atom);
                self.splat(scalar, rep)
            }
            (_, Some(stride)) => {
                let (first, gain) =
                    (self.in_first_lane(atom), Atom::I32x8(stride.wrapping_mul(self.lanes.direction)));
                let gains = self.in_setup(|widener| {
                    let lanes = widener.operate(VectorOp::Lanes, &[]);
                    widener.lanewise(BinaryOp::Mul, lanes, gain)
                });
                let firsts = self.splat(first, rep);
                self.lanewise(BinaryOp::Add, firsts, gains)
            }
        })
    }

    fn in_setup(&mut self, write: impl FnOnce(&mut Self) -> Atom) -> Atom {
        let body = std::mem::replace(&mut self.block, self.setup);
        let result = write(self);
        self.block = body;
        result
    }

    fn splat(&mut self, mut scalar: Atom, rep: Rep) -> Atom {
        if rep == Rep::Bool {
            scalar = self.compute(Rep::I32, Op::Select, &[scalar, Atom::I32(-1), Atom::I32(0)]);
        }
        self.operate(VectorOp::Splat, &[scalar])
    }

    pub fn complement(&mut self, mask: Atom) -> Atom {
        self.operate(VectorOp::Compare(Comparison::Eq), &[mask, Atom::I32x8(0)])
    }

    pub fn lanewise(&mut self, op: BinaryOp, a: Atom, b: Atom) -> Atom {
        match (op, b) {
            (BinaryOp::Mul, Atom::I32x8(1)) => a,
            _ => self.operate(VectorOp::Binary(op), &[a, b]),
        }
    }

    pub fn operate(&mut self, op: VectorOp, args: &[Atom]) -> Atom {
        self.compute(Rep::I32x8, Op::Vector(op), args)
    }

    pub fn compute(&mut self, rep: Rep, op: Op, args: &[Atom]) -> Atom {
        self.guard.function.push(self.block, rep, op, args, self.site)
    }
}
