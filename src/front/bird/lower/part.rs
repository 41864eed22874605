//! Lowers one `def` or expression of a program that grows by entries, with only what that needs, so that the
//! REPL can show it. A value that a top-level `let` keeps is a global.

use std::collections::BTreeSet;

use super::Lowering;
use crate::anf::{self, Barrier, Global, Op, Place, Rep, UniqueNames};
use crate::front::bird::ast::{BindingId, ExprId, FunctionId, Meaning, Program};

/// A program to look at but not to run, whose `main` is `def`.
pub fn lower_def(program: &Program, def: FunctionId) -> anf::Program {
    let (mut defs, kept) = needs(program, program.functions[def].body, false);
    defs.insert(def);
    let lowering = with_defs(program, &defs, &kept);
    let main = lowering.defs[def];
    lowering.into_program(main)
}

/// A program that computes the kept values again, and prints the value of `expr`.
pub fn lower_expression(program: &Program, expr: ExprId) -> anf::Program {
    let (defs, kept) = needs(program, expr, true);
    let mut lowering = with_defs(program, &defs, &kept);
    let main = lowering.tables.declare_function("main", "main");
    for binding in kept {
        lowering.item = program.bindings[binding].text.clone();
        let value = lowering.value(program.kept[binding]);
        let store = Op::Store(Place::Global(lowering.globals[binding]), Barrier::Needed);
        lowering.code.effect(store, [value], program.bindings[binding].span);
    }
    lowering.main(main, expr);
    lowering.into_program(main)
}

fn with_defs<'a>(
    program: &'a Program,
    defs: &BTreeSet<FunctionId>,
    kept: &BTreeSet<BindingId>,
) -> Lowering<'a> {
    let (mut lowering, mut names) = (Lowering::new(program), UniqueNames::default());
    for &binding in kept {
        let global = Global { name: names.claim(&program.bindings[binding].text), rep: Rep::Value };
        lowering.globals.insert(binding, lowering.tables.globals.alloc(global));
    }
    lowering.defs(defs.iter().copied());
    lowering
}

/// The `def`s and the REPL's variables that `root` uses, directly or through other `def`s. If it `recomputes` those
/// variables, then also what their values were computed from.
fn needs(program: &Program, root: ExprId, recomputes: bool) -> (BTreeSet<FunctionId>, BTreeSet<BindingId>) {
    let (mut defs, mut kept, mut pending) = (BTreeSet::new(), BTreeSet::new(), vec![root]);
    while let Some(expr) = pending.pop() {
        match program.meanings.get(expr) {
            Some(&Meaning::Def(def)) if defs.insert(def) => pending.push(program.functions[def].body),
            Some(&Meaning::Kept(binding)) if kept.insert(binding) && recomputes => {
                pending.push(program.kept[binding])
            }
            _ => pending.extend(program.children(expr)),
        }
    }
    (defs, kept)
}
