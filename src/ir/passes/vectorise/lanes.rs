//! Finds how each value of a loop differs from one trip to the next, and so from lane to lane. This is also called
//! uniformity analysis, or divergence analysis.
//!
//! | a value is | if it | the vector loop keeps |
//! |---|---|---|
//! | *uniform* | is the same in every lane | one copy |
//! | *linear* | gains a constant from each trip to the next | that of the first of the eight trips |
//! | *varying* | is neither | a vector |
//!
//! A uniform value need not be invariant: the counter of an inner loop is uniform.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::anf::{Atom, BinaryOp, Op, Place, Rep, Var};
use crate::ir::analysis::CountedLoop;
use crate::ir::{Block, Function, Inst, Terminator};

pub struct Lanes {
    /// For the values that are not uniform. A varying one has `None`.
    strides: FxHashMap<Var, Option<i32>>,
    /// The phis that only add up, or find the least or the greatest of, what the trips give them.
    pub reductions: FxHashMap<Var, BinaryOp>,
    /// The stride of the indices, 1 or -1. Going down an array, the first trip is in the last lane.
    pub direction: i32,
    pub has_inner_loop: bool,
}

impl Lanes {
    /// `None` if a trip needs a value from the trip before, other than an induction variable or a reduction.
    pub fn of(function: &Function, counted: &CountedLoop) -> Option<Lanes> {
        let body = || counted.blocks.iter().filter(|&&block| block != counted.latch);
        let goes_back = |&block: &Block| {
            function.blocks[block].terminator.successors().iter().any(|&target| target <= block)
        };
        let mut lanes = Lanes {
            strides: counted.phis.iter().map(|&phi| (phi, counted.stride(phi.into()))).collect(),
            reductions: FxHashMap::default(),
            direction: 1,
            has_inner_loop: body().any(goes_back),
        };
        for &phi in counted.phis.iter().filter(|&&phi| counted.stride(phi.into()).is_none()) {
            lanes.reductions.insert(phi, reduction(function, counted, phi)?);
        }

        // Take every other value to be uniform, and go through the loop until none turns out not to be.
        loop {
            let before = lanes.strides.clone();
            for data in body().map(|&block| &function.blocks[block]) {
                data.insts.iter().for_each(|inst| lanes.note(inst));
                let Terminator::Jump(target, args) = &data.terminator else { continue };
                for (&phi, &arg) in function.blocks[*target].params.iter().zip(args) {
                    // Where branches become masks, lanes come to a join by different ways.
                    if !lanes.has_inner_loop || !lanes.is_uniform(arg) {
                        lanes.strides.insert(phi, None);
                    }
                }
            }
            if lanes.strides == before {
                break;
            }
        }

        let insts = body().flat_map(|&block| &function.blocks[block].insts);
        let accesses =
            insts.filter(|inst| matches!(inst.op, Op::Load(Place::Item(_)) | Op::Store(Place::Item(_), _)));
        match accesses.filter_map(|inst| lanes.stride(inst.args[1])).find(|&stride| stride != 0) {
            Some(stride @ (1 | -1)) => lanes.direction = stride,
            None if !lanes.reductions.is_empty() => {}
            _ => return None,
        }
        Some(lanes)
    }

    fn note(&mut self, inst: &Inst) {
        if let Some(&result) = inst.results.first()
            && !inst.args.iter().all(|&arg| self.is_uniform(arg))
        {
            self.strides.insert(result, CountedLoop::derived_stride(inst, |arg| self.stride(arg)));
        }
    }

    /// 0 if it is uniform, and `None` if it is varying.
    pub fn stride(&self, atom: Atom) -> Option<i32> {
        atom.var().and_then(|var| self.strides.get(&var).copied()).unwrap_or(Some(0))
    }

    pub fn is_uniform(&self, atom: Atom) -> bool {
        self.stride(atom) == Some(0)
    }

    /// A new variable, for `var` in the vector loop.
    pub fn twin(&self, function: &mut Function, var: Var) -> Var {
        let twin = function.twin(var);
        if self.stride(var.into()).is_none() {
            function.vars[twin].rep = Rep::I32x8;
        }
        twin
    }
}

/// The operation by which `phi` is a reduction, if it is one. Integers wrap, so their sums may be taken in any order.
///
/// Call the phi, and all that is computed from it, its *chain*. Each lane will hold only a part of the true value, so
/// nothing but the chain may look at the chain, and each link must take in the link before it exactly once.
fn reduction(function: &Function, counted: &CountedLoop, phi: Var) -> Option<BinaryOp> {
    let blocks = || counted.blocks.iter().map(|&block| &function.blocks[block]);
    let passed = |terminator: &Terminator| match terminator {
        Terminator::Jump(target, args) => {
            Vec::from_iter(function.blocks[*target].params.iter().copied().zip(args.clone()))
        }
        _ => Vec::new(),
    };
    // 1. Find the chain.
    let mut chain = FxHashSet::from_iter([Atom::Var(phi)]);
    for data in blocks() {
        for inst in &data.insts {
            if inst.args.iter().any(|arg| chain.contains(arg)) {
                chain.insert(Atom::Var(*inst.results.first()?));
            }
        }
        for (param, arg) in passed(&data.terminator) {
            if chain.contains(&arg) && !counted.phis.contains(&param) {
                chain.insert(param.into());
            }
        }
    }
    // 2. Check its links.
    let mut operations = FxHashSet::default();
    for data in blocks() {
        for inst in &data.insts {
            match (inst.op, &Vec::from_iter(inst.args.iter().map(|arg| chain.contains(arg)))[..]) {
                (_, links) if !links.contains(&true) => {}
                (Op::Select, [false, true, true]) => {}
                (Op::Binary(BinaryOp::Sub), [true, false]) => _ = operations.insert(BinaryOp::Add),
                (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Min | BinaryOp::Max)), [a, b]) if a != b => {
                    operations.insert(op);
                }
                _ => return None,
            }
        }
        let is_sound = match &data.terminator {
            jump @ Terminator::Jump(..) => passed(jump)
                .iter()
                .all(|(param, arg)| chain.contains(&Atom::Var(*param)) == chain.contains(arg)),
            other => other.args().iter().all(|arg| !chain.contains(arg)),
        };
        is_sound.then_some(())?;
    }
    operations.iter().next().copied().filter(|_| operations.len() == 1 && function.vars[phi].rep == Rep::I32)
}
