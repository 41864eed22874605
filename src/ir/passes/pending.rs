//! Finds the recursive calls that are nearly tail calls: all that is pending when they return is a chain of
//! instructions on their result. `accumulate` and `modulo-cons` turn these into loops.
//!
//! A loop must take the place of all of a function's calls of itself. A frame that was left would have to keep the
//! count of saved frames, which costs more than the loop gains, and each could hide a whole stack of them.

use rustc_hash::FxHashSet;

use crate::anf::{Atom, Callee, Effects, FuncId};
use crate::ir::{Block, Function, Inst, Terminator};

/// In `r = call[f] x;  s = add r, a;  t = mul s, b;  return t`, the chain is the `add` and the `mul`.
pub struct Pending {
    pub block: Block,
    /// The call's position in it.
    pub call: usize,
    /// Each link's position, and which of its operands is the result of the one before.
    pub chain: Vec<(usize, usize)>,
}

impl Pending {
    pub fn links<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = (&'a Inst, usize)> {
        self.chain.iter().map(|&(position, operand)| (&function.blocks[self.block].insts[position], operand))
    }

    /// Takes the call out, and has the chain start from `stand_in` instead of its result. Gives the call, and
    /// the chain's last result. The block is left with no terminator, but with the call's site for one.
    pub fn detach(&self, function: &mut Function, stand_in: Atom) -> (Inst, Atom) {
        let data = &mut function.blocks[self.block];
        let (first, operand) = self.chain[0];
        data.insts[first].args[operand] = stand_in;
        data.terminator_site = data.insts[self.call].site;
        (data.insts.remove(self.call), std::mem::take(&mut data.terminator).args()[0])
    }
}

/// Gives all of the function's calls of itself, or none. Whatever else follows such a call could as well come
/// before it: it cannot fail, and reads nothing that the function, whose effects are `own`, may write.
pub fn pending_calls(id: FuncId, function: &Function, own: Effects) -> Vec<Pending> {
    let pending = |block: Block| {
        let data = &function.blocks[block];
        let Terminator::Return(returned) = &data.terminator else { return None };
        let call = data.insts.iter().rposition(|inst| inst.callee() == Some(Callee::Function(id)))?;
        // `latest` is the end of the chain so far, and `results` has the call's result and that of each link.
        let mut latest = Atom::Var(data.insts[call].results[0]);
        let mut results = FxHashSet::from_iter([latest]);
        let mut chain = Vec::new();
        for (position, inst) in data.insts.iter().enumerate().skip(call + 1) {
            if !inst.effects().is_removable() || inst.effects().reads.overlaps(own.writes) {
                return None;
            }
            let operands: Vec<usize> =
                (0..inst.args.len()).filter(|&operand| results.contains(&inst.args[operand])).collect();
            // An instruction must use none of the chain, or be its next link.
            match operands[..] {
                [] => continue,
                [operand] if inst.args[operand] == latest => chain.push((position, operand)),
                _ => return None,
            }
            latest = Atom::Var(*inst.results.first()?);
            results.insert(latest);
        }
        (!chain.is_empty() && returned[..] == [latest]).then_some(Pending { block, call, chain })
    };
    if function.results.len() != 1 {
        return Vec::new();
    }
    let calls: Vec<Pending> = function.block_ids().filter_map(pending).collect();
    let own_calls = function.calls().filter(|&(callee, _)| callee == Callee::Function(id));
    if calls.len() == own_calls.count() { calls } else { Vec::new() }
}
