//! A recursion that has become a loop counts the frames that it saves, so that an endless one is still a stack
//! overflow. A saved frame counts as a return address alone, the least that a call takes, so a recursion that
//! fitted before still does.

use crate::anf::{Atom, BinaryOp, Op, Rep, Test, Variable};
use crate::ir::analysis::Cfg;
use crate::ir::{Function, Inst, Terminator};

/// The entry must jump straight to the loop, and each jump back must stand for a call and have its site.
pub fn count(function: &mut Function) {
    let entry = function.entry();
    let header = function.blocks[entry].terminator.successors()[0];
    let room = function.vars.alloc(Variable { name: "room".into(), rep: Rep::I64 });
    function.blocks[header].params.push(room);
    for block in Cfg::new(function).predecessors(header) {
        let site = function.blocks[block].terminator_site;
        let left = if block == entry {
            function.push(block, Rep::I64, Op::StackFrames, &[], site)
        } else {
            let less = [room.into(), Atom::I64(-1)];
            let left = function.push(block, Rep::I64, Op::Binary(BinaryOp::Add), &less, site);
            function.blocks[block].insts.push(Inst::new(None, Op::Check(Test::HasRoom), [left], site));
            left
        };
        if let Terminator::Jump(_, args) = &mut function.blocks[block].terminator {
            args.push(left);
        }
    }
}
