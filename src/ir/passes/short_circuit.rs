//! Short-circuit evaluation of conditions: turns a branch on `and` or `or` into two branches. Both operands have been
//! evaluated already, so only the testing is cut short. The gain is that each arm now knows the outcome of a simple
//! test.

use la_arena::ArenaMap;

use crate::anf::{Atom, BinaryOp, Op};
use crate::ir::{Program, Terminator};

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut() {
        let use_counts = function.use_counts();
        // The results of `and` and `or` that have no other use than one branch, with how each is made.
        let mut logic = ArenaMap::new();
        for inst in function.insts() {
            if matches!(inst.op, Op::Binary(BinaryOp::And | BinaryOp::Or)) && use_counts[inst.results[0]] == 1
            {
                logic.insert(inst.results[0], (inst.op, inst.args[0], inst.args[1]));
            }
        }
        let mut worklist: Vec<_> = function.block_ids().collect();
        let count = worklist.len();
        while let Some(block) = worklist.pop() {
            let Terminator::Branch(Atom::Var(condition), arms) = function.blocks[block].terminator else {
                continue;
            };
            let Some(&(op, left, right)) = logic.get(condition) else { continue };
            // The left operand alone can decide for one arm: the false one of an `and`, or the true one of an `or`. Two
            // edges now reach that arm, and each needs a block of its own so that it is not a critical edge.
            let early = if op == Op::Binary(BinaryOp::And) { 1 } else { 0 };
            let site = function.blocks[block].terminator_site;
            let [mut first, mut second] = [arms; 2];
            first[early] = function.add_block(Vec::new(), Terminator::jump(arms[early], []), site);
            second[early] = function.add_block(Vec::new(), Terminator::jump(arms[early], []), site);
            first[1 - early] = function.add_block(Vec::new(), Terminator::Branch(right, second), site);
            function.blocks[block].terminator = Terminator::Branch(left, first);
            worklist.extend([block, first[1 - early]]);
        }
        if function.blocks.len() > count {
            function.renumber();
        }
    }
}
