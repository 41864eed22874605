//! Accumulator introduction: turns the recursions `a + f x` and `a * f x` into loops that carry the sum or product so
//! far.
//!
//! That reassociates the arithmetic, which is exact for integers that wrap. And if no check follows the call, all that
//! the function returns is an integer.

use super::pending::{Pending, pending_calls};
use super::saved_frames;
use crate::anf::{Atom, BinaryOp, Callee, Op, Rep, Variable};
use crate::ir::analysis::{CallGraph, ProgramEffects};
use crate::ir::{Function, Program, Terminator};

pub fn run(program: &mut Program) {
    if !program.rules.recursion_may_loop {
        return;
    }
    let (graph, effects) = (CallGraph::new(program), ProgramEffects::new(program));
    for (id, function) in program.functions.iter_mut() {
        // A tail call would have to come back for the accumulator, and so take stack. Recursion through
        // another function would start a new count of saved frames each time round.
        if function.results != [Rep::Value]
            || function.blocks.values().any(|b| matches!(b.terminator, Terminator::TailCall(..)))
            || effects.may_recur_through_others(&graph, id)
        {
            continue;
        }
        let own = effects.of_call(Callee::Function(id));
        let calls = pending_calls(id, function, own);
        let Some(op) = calls.first().and_then(|pending| operator(function, pending)) else { continue };
        if calls.iter().all(|pending| operator(function, pending) == Some(op)) {
            let header = function.open_loop_at_entry();
            let calls = pending_calls(id, function, own);
            accumulate(function, header, op, &calls);
            saved_frames::count(function);
        }
    }
}

/// What the whole chain amounts to: adding something to the call's result, or multiplying it by something.
fn operator(function: &Function, pending: &Pending) -> Option<BinaryOp> {
    let mut operators = pending.links(function).map(|(inst, operand)| match (inst.op, operand) {
        (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Mul)), _) => Some(op),
        (Op::Binary(BinaryOp::Sub), 0) => Some(BinaryOp::Add),
        _ => None,
    });
    operators.next()?.filter(|&first| operators.all(|op| op == Some(first)))
}

fn accumulate(function: &mut Function, header: crate::ir::Block, op: BinaryOp, calls: &[Pending]) {
    // 1. The accumulator is a phi of the header. It starts as the operator's identity.
    let so_far = function.vars.alloc(Variable { name: "so_far".into(), rep: Rep::Value });
    function.blocks[header].params.push(so_far);
    let entry = function.entry();
    if let Terminator::Jump(_, args) = &mut function.blocks[entry].terminator {
        args.push(Atom::Int(if op == BinaryOp::Mul { 1 } else { 0 }));
    }
    // 2. What was pending after each call is done to the accumulator instead, and the call becomes a back edge.
    for pending in calls {
        let (call, total) = pending.detach(function, so_far.into());
        function.blocks[pending.block].terminator =
            Terminator::jump(header, call.args.into_iter().chain([total]));
    }
    // 3. Each base case combines its value with the accumulator.
    for block in function.block_ids() {
        if let Terminator::Return(returned) = &function.blocks[block].terminator {
            let total = function.push(block, Rep::Value, Op::Binary(op), &[so_far.into(), returned[0]], None);
            function.blocks[block].terminator = Terminator::Return([total][..].into());
        }
    }
    function.renumber();
}
