//! Tail recursion elimination: turns a function's tail calls of itself into jumps to its start.

use crate::anf::{Callee, FuncId};
use crate::ir::{Function, Program, Terminator};

pub fn run(program: &mut Program) {
    for (id, function) in program.functions.iter_mut() {
        make_loop(id, function);
    }
}

pub fn make_loop(id: FuncId, function: &mut Function) {
    let is_recursion = |terminator: &Terminator| match terminator {
        Terminator::TailCall(callee, _) => *callee == Callee::Function(id),
        _ => false,
    };
    if !function.blocks.values().any(|block| is_recursion(&block.terminator)) {
        return;
    }
    let header = function.open_loop_at_entry();
    for block in function.blocks.values_mut().filter(|block| is_recursion(&block.terminator)) {
        block.terminator = Terminator::Jump(header, block.terminator.args().into());
    }
    function.renumber();
}
