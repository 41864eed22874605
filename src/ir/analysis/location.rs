//! Names an instruction by where it stands, so that an analysis can keep facts about it in a table.

use crate::anf::{Callee, FuncId};
use crate::ir::{Block, BlockData, Function, Inst, Terminator};

/// A function, a basic block of it, and a position in that. The terminator comes after the last instruction.
pub type Location = (FuncId, Block, usize);

/// Every call that `function` makes, its tail calls included.
pub fn located_calls(id: FuncId, function: &Function) -> impl Iterator<Item = (Location, Callee)> {
    function.blocks.iter().flat_map(move |(block, data)| calls_in(id, block, data))
}

pub fn calls_in(id: FuncId, block: Block, data: &BlockData) -> impl Iterator<Item = (Location, Callee)> {
    let tail = if let Terminator::TailCall(callee, _) = data.terminator { Some(callee) } else { None };
    let callees = data.insts.iter().map(Inst::callee).chain([tail]).enumerate();
    callees.filter_map(move |(position, callee)| Some(((id, block, position), callee?)))
}
