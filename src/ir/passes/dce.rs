//! Dead code: removes the functions that `main` cannot reach, and the instructions and block parameters that
//! no effect depends on. Calls all stay, for one may never return.

use smallvec::SmallVec;

use crate::anf::{Atom, Var};
use crate::ir::analysis::CallGraph;
use crate::ir::{Function, Program, Terminator, index};

pub fn run(program: &mut Program) {
    program.functions.values_mut().for_each(sweep);
    let graph = CallGraph::new(program);
    for function in program.function_ids().into_iter().filter(|&function| !graph.reaches(function)) {
        program.functions.remove(function);
    }
}

pub fn sweep(function: &mut Function) {
    let is_needed = needed(function);
    let is_needed = |var: Var| is_needed[index(var)];
    for block in function.blocks.values_mut() {
        block
            .insts
            .retain(|inst| !inst.effects().is_removable() || inst.results.iter().any(|&var| is_needed(var)));
    }
    function.retain_params(is_needed);
    function.compact_vars();
}

fn needed(function: &Function) -> Vec<bool> {
    let mut sources: Vec<SmallVec<[Var; 4]>> = vec![SmallVec::new(); function.vars.len()];
    let mut unvisited = Vec::new();
    for block in function.blocks.values() {
        for inst in &block.insts {
            let operands = inst.args.iter().copied().filter_map(Atom::var);
            match inst.results.first() {
                Some(&result) if inst.effects().is_removable() => sources[index(result)].extend(operands),
                _ => unvisited.extend(operands),
            }
        }
        match &block.terminator {
            Terminator::Jump(target, args) => {
                for (&param, arg) in function.blocks[*target].params.iter().zip(args) {
                    sources[index(param)].extend(arg.var());
                }
            }
            terminator => unvisited.extend(terminator.args().iter().copied().filter_map(Atom::var)),
        }
    }
    let mut is_needed = vec![false; function.vars.len()];
    while let Some(var) = unvisited.pop() {
        if !std::mem::replace(&mut is_needed[index(var)], true) {
            unvisited.extend(&sources[index(var)]);
        }
    }
    is_needed
}
