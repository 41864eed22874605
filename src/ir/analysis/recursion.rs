//! Finds unconditional recursion: the functions that cannot return without calling themselves, and that take stack to
//! do so. The driver warns of them.

use rustc_hash::FxHashSet;

use crate::anf::{Atom, Callee, FuncId, SelectorId, Shape};
use crate::ir::{Function, Program, Site, Terminator, index};

/// For each function that calls itself on every path, the first such call that is not in tail position. One that
/// only makes tail calls of itself is a loop, and may be meant to be endless.
pub fn endless_recursions(program: &Program) -> impl Iterator<Item = (FuncId, Site)> {
    let mut methods: FxHashSet<(SelectorId, FuncId)> = FxHashSet::default();
    for shape in program.tables.shapes.values() {
        if let Shape::Record { methods: table, .. } = shape {
            methods.extend(table.iter().map(|(&selector, &method)| (selector, method)));
        }
    }
    program.functions.iter().filter_map(move |(id, function)| {
        let is_recursive = |callee, args: &[Atom]| match callee {
            Callee::Function(callee) => callee == id,
            // The receiver that chose this method will choose it again.
            Callee::Method(selector) => {
                methods.contains(&(selector, id)) && args[0] == function.params()[0].into()
            }
            _ => false,
        };
        Some((id, unavoidable_call(function, is_recursive)?))
    })
}

/// Follows each path as far as its first recursive call. A path on which the process ends does not return either.
fn unavoidable_call(function: &Function, is_recursive: impl Fn(Callee, &[Atom]) -> bool) -> Option<Site> {
    let mut is_reached = vec![false; function.blocks.len()];
    is_reached[index(function.entry())] = true;
    let mut first = None;
    for (block, data) in function.blocks.iter() {
        if !is_reached[index(block)] {
            continue;
        }
        let call =
            data.insts.iter().find(|inst| inst.callee().is_some_and(|to| is_recursive(to, &inst.args)));
        match (call, &data.terminator) {
            (Some(call), _) => first = first.or(Some(call.site)),
            (None, Terminator::Return(_)) => return None,
            (None, Terminator::TailCall(callee, args)) if !is_recursive(*callee, args) => return None,
            (None, terminator) => {
                terminator.successors().iter().for_each(|&next| is_reached[index(next)] = true)
            }
        }
    }
    first
}
