//! Turns a branch on `and` or `or` into two branches. Both operands have been evaluated already, so only the
//! testing is cut short; and each test now tells the arm that it leads to something.

use crate::anf::{Atom, BinaryOp, Op};
use crate::ir::{Program, Terminator};

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut() {
        let use_counts = function.use_counts();
        let logic =
            function.insts().filter(|inst| matches!(inst.op, Op::Binary(BinaryOp::And | BinaryOp::Or)));
        let logic = logic.filter(|inst| use_counts[inst.results[0]] == 1);
        let logic: la_arena::ArenaMap<_, _> =
            logic.map(|inst| (inst.results[0], (inst.op, inst.args[0], inst.args[1]))).collect();
        let mut unvisited: Vec<_> = function.block_ids().collect();
        let count = unvisited.len();
        while let Some(block) = unvisited.pop() {
            let Terminator::Branch(Atom::Var(condition), arms) = function.blocks[block].terminator else {
                continue;
            };
            let Some(&(op, left, right)) = logic.get(condition) else { continue };
            // The arm that the left operand alone can lead to is now reached by two edges.
            let early = usize::from(op == Op::Binary(BinaryOp::And));
            let site = function.blocks[block].terminator_site;
            let [mut first, mut second] = [arms; 2];
            first[early] = function.add_block(Vec::new(), Terminator::jump(arms[early], []), site);
            second[early] = function.add_block(Vec::new(), Terminator::jump(arms[early], []), site);
            first[1 - early] = function.add_block(Vec::new(), Terminator::Branch(right, second), site);
            function.blocks[block].terminator = Terminator::Branch(left, first);
            unvisited.extend([block, first[1 - early]]);
        }
        if function.blocks.len() > count {
            function.renumber();
        }
    }
}
