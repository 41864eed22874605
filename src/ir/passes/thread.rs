//! Jump threading, by tail duplication. Where a small join branches on one of its phis, each predecessor that passes a
//! constant, a new object or a condition gets its own copy of the join. `fold` and `checks` then decide the branch in
//! that copy, or it branches on the condition itself.

use la_arena::ArenaMap;

use crate::anf::{Atom, Op, Var};
use crate::ir::analysis::Cfg;
use crate::ir::duplicate::{Region, duplicate};
use crate::ir::{BlockData, Inst, Program, Terminator};

/// A larger join is not worth a copy for each predecessor.
const LARGEST_COPIED: usize = 6;

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut() {
        let (cfg, definitions) = (Cfg::new(function), function.definitions());
        let may_decide = |arg: Atom| {
            let made = |var| {
                definitions
                    .get(var)
                    .is_some_and(|inst| matches!(inst.op, Op::New(_) | Op::FromBool(_) | Op::Compare(_)))
            };
            arg.var().is_none_or(made)
        };
        let mut copies = Vec::new();
        for (join, data) in function.blocks.iter().skip(1) {
            let Some(position) = tested_param(data, &definitions) else { continue };
            if cfg.is_loop_header(join) || !function.is_small_and_calls_nothing(&[join], LARGEST_COPIED) {
                continue;
            }
            let deciding = cfg
                .predecessors(join)
                .filter(|&from| may_decide(function.blocks[from].terminator.args()[position]));
            copies.extend(deciding.map(|from| Region { blocks: vec![join], entered_from: vec![from] }));
        }
        duplicate(function, &copies);
    }
}

/// The position of the parameter that alone decides the block's branch.
fn tested_param(block: &BlockData, definitions: &ArenaMap<Var, &Inst>) -> Option<usize> {
    let Terminator::Branch(Atom::Var(condition), _) = block.terminator else { return None };
    let subject = match definitions.get(condition).map(|inst| (inst.op, &inst.args[..])) {
        None => condition,
        Some((Op::Compare(_) | Op::Is(_), [subject, rest @ ..]))
            if rest.iter().all(|arg| arg.is_constant()) =>
        {
            subject.var()?
        }
        Some(_) => return None,
    };
    block.params.iter().position(|&param| param == subject)
}
