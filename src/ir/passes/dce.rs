//! Dead code elimination (DCE), by mark and sweep.
//!
//! It starts from the instructions that have an effect, marks what they use, and removes the other instructions and
//! block parameters. So a loop counter that feeds only itself is removed too. Every call stays, because it may never
//! return. The functions that `main` cannot reach are removed as well.

use smallvec::SmallVec;

use crate::anf::{Atom, Var};
use crate::ir::analysis::CallGraph;
use crate::ir::{Function, Program, Terminator, index};

pub fn run(program: &mut Program) {
    program.functions.values_mut().for_each(eliminate);
    let graph = CallGraph::new(program);
    for function in program.function_ids().into_iter().filter(|&function| !graph.reaches(function)) {
        program.functions.remove(function);
    }
}

pub fn eliminate(function: &mut Function) {
    let is_live = mark(function);
    let is_live = |var: Var| is_live[index(var)];
    for block in function.blocks.values_mut() {
        block
            .insts
            .retain(|inst| !inst.effects().is_removable() || inst.results.iter().any(|&var| is_live(var)));
    }
    function.retain_params(is_live);
    function.compact_vars();
}

/// Which variables some effect depends on.
fn mark(function: &Function) -> Vec<bool> {
    // 1. Find the roots, which are the operands of whatever must stay. For any other variable, note what it is made
    //    from.
    let mut sources: Vec<SmallVec<[Var; 4]>> = vec![SmallVec::new(); function.vars.len()];
    let mut worklist = Vec::new();
    for block in function.blocks.values() {
        for inst in &block.insts {
            let operands = inst.args.iter().copied().filter_map(Atom::var);
            match inst.results.first() {
                Some(&result) if inst.effects().is_removable() => sources[index(result)].extend(operands),
                _ => worklist.extend(operands),
            }
        }
        match &block.terminator {
            Terminator::Jump(target, args) => {
                for (&param, arg) in function.blocks[*target].params.iter().zip(args) {
                    sources[index(param)].extend(arg.var());
                }
            }
            terminator => worklist.extend(terminator.args().iter().copied().filter_map(Atom::var)),
        }
    }
    // 2. Mark everything that the roots are made from.
    let mut is_live = vec![false; function.vars.len()];
    while let Some(var) = worklist.pop() {
        if !std::mem::replace(&mut is_live[index(var)], true) {
            worklist.extend(&sources[index(var)]);
        }
    }
    is_live
}
