//! Takes calls out of a function so that a pass can put something else in their place, without minding whether they
//! were tail calls.
//!
//! [`Function::take_calls`] splits each block at the call. The pass may then append instructions to
//! [`CallSite::block`], and must end that block with one of the `finish` methods.

use super::{Args, Block, Function, Inst, Site, Terminator};
use crate::anf::{Atom, Callee, Op, Test};

/// A call that has been taken out. Its block has no terminator until one of the `finish` methods gives it one.
#[derive(Clone)]
pub struct CallSite {
    pub block: Block,
    pub callee: Callee,
    pub args: Args,
    pub site: Site,
    /// The block that takes the results; `None` if the function returns them.
    pub next: Option<Block>,
}

impl Function {
    /// Takes out each call for which `plan` has something. `plan` sees the call's block and position (that of
    /// a tail call is the number of instructions), from the last call of each block to the first.
    /// The caller renumbers the function when it has finished them all.
    pub fn take_calls<T>(
        &mut self,
        mut plan: impl FnMut(Block, usize, Callee, &[Atom]) -> Option<T>,
    ) -> Vec<(CallSite, T)> {
        let mut taken: Vec<(CallSite, T)> = Vec::new();
        for block in self.block_ids() {
            let data = &mut self.blocks[block];
            let count = data.insts.len();
            if let Terminator::TailCall(callee, args) = &data.terminator
                && let Some(planned) = plan(block, count, *callee, args)
            {
                let call = CallSite {
                    block,
                    callee: *callee,
                    args: args.clone(),
                    site: data.terminator_site,
                    next: None,
                };
                taken.push((call, planned));
                data.terminator = Terminator::Unreachable;
            }
            for position in (0..count).rev() {
                let inst = &self.blocks[block].insts[position];
                let Some(callee) = inst.callee() else { continue };
                let Some(planned) = plan(block, position, callee, &inst.args) else { continue };
                let (inst, rest) = self.split_at(block, position);
                // A later call of this block, taken already, is now in the part that was split off.
                if let Some((later, _)) = taken.last_mut().filter(|(later, _)| later.block == block) {
                    later.block = rest;
                }
                taken.push((
                    CallSite { block, callee, args: inst.args, site: inst.site, next: Some(rest) },
                    planned,
                ));
            }
        }
        taken
    }
}

impl CallSite {
    /// Ends the block with `values` as the call's results.
    pub fn finish_with(&self, function: &mut Function, values: Args) {
        function.blocks[self.block].terminator = match self.next {
            Some(next) => Terminator::Jump(next, values),
            None => Terminator::Return(values),
        };
    }

    /// Ends the block with this call instead, in tail position if the original was.
    pub fn finish_by_calling(&self, function: &mut Function, callee: Callee, args: Args) {
        function.blocks[self.block].terminator_site = self.site;
        let Some(next) = self.next else {
            function.blocks[self.block].terminator = Terminator::TailCall(callee, args);
            return;
        };
        let params = function.blocks[next].params.clone();
        let inst = Inst {
            results: params.iter().map(|&p| function.twin(p)).collect(),
            op: Op::Call(callee),
            args,
            site: self.site,
        };
        self.finish_with(function, inst.results.iter().map(|&result| result.into()).collect());
        function.blocks[self.block].insts.push(inst);
    }

    /// Appends a check that `value` is a closure.
    pub fn check_closure(&self, function: &mut Function, value: Atom) {
        function.blocks[self.block].insts.push(Inst::new(None, Op::Check(Test::Closure), [value], self.site));
    }

    /// Ends the block by applying `result`, which an earlier application gave, to the arguments left over.
    pub fn finish_by_applying(&self, function: &mut Function, result: Atom, surplus: &[Atom]) {
        self.check_closure(function, result);
        self.finish_by_calling(function, Callee::Apply, [&[result], surplus].concat().into());
    }

    /// Ends the block with a branch, and gives the call's place in each arm.
    pub fn branch(&self, function: &mut Function, condition: Atom) -> [CallSite; 2] {
        let arms = [(); 2].map(|()| function.add_block(Vec::new(), Terminator::Unreachable, self.site));
        function.blocks[self.block].terminator = Terminator::Branch(condition, arms);
        arms.map(|block| CallSite { block, ..self.clone() })
    }
}
