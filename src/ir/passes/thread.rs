//! Jump threading: where a small join branches on what it is passed, a predecessor that passes something
//! telling gets a copy of the join, which `fold` and `checks` then decide.

use la_arena::ArenaMap;

use crate::anf::{Atom, Op, Var};
use crate::ir::analysis::Cfg;
use crate::ir::duplicate::{Region, duplicate};
use crate::ir::{BlockData, Inst, Program, Terminator};

const LARGEST_COPIED: usize = 6;

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut() {
        let (cfg, definitions) = (Cfg::new(function), function.definitions());
        let is_telling = |arg: Atom| {
            let made = |var| {
                definitions.get(var).is_some_and(|inst| matches!(inst.op, Op::New(_) | Op::FromBool(_)))
            };
            arg.var().is_none_or(made)
        };
        let mut copies = Vec::new();
        for (join, data) in function.blocks.iter().skip(1) {
            let Some(position) = tested_param(data, &definitions).filter(|_| {
                !cfg.is_loop_header(join) && function.is_small_and_calls_nothing(&[join], LARGEST_COPIED)
            }) else {
                continue;
            };
            let telling = cfg
                .predecessors(join)
                .filter(|&from| is_telling(function.blocks[from].terminator.args()[position]));
            copies.extend(telling.map(|from| Region { blocks: vec![join], entered_from: vec![from] }));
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
