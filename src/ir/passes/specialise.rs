//! Function specialisation, or procedure cloning: clones a higher-order function for each closure that it is seen to
//! be given. A clone is the same code, and only who calls it changes.
//!
//! 0-CFA merges all the calls of a function. After `map f` and `map g` it knows only that `map` applies `f` or `g`.
//! With one clone for each, it finds a single target in each clone.

use la_arena::ArenaMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::anf::{Atom, Callee, FuncId, Op, ShapeId, Var};
use crate::ir::{Function, Program, Site};

/// A larger function is never cloned.
const LARGEST_CLONED: usize = 400;
/// The program may grow by its own size, and this much more.
const GROWTH: usize = 4000;

/// Where a closure was made. Clones keep their sites, so there are only so many of these.
type AllocationSite = (ShapeId, Site);
/// For each parameter, the closure that it is known to be.
type KnownArguments = Vec<Option<AllocationSite>>;

pub fn run(program: &mut Program) {
    // 1. Find the higher-order functions, and keep a copy of each as it is now.
    let called = called_params(program);
    let originals: FxHashMap<FuncId, Function> = FxHashSet::from_iter(called.iter().map(|&(id, _)| id))
        .into_iter()
        .map(|id| (id, &program.functions[id]))
        .filter(|(_, function)| function.size() <= LARGEST_CLONED)
        .map(|(id, function)| (id, function.clone()))
        .collect();
    // 2. Send each call that passes a known closure to the clone for it. A new clone joins the worklist, since it may
    //    pass that closure on.
    let mut budget = GROWTH + program.size();
    let mut clones: FxHashMap<(FuncId, KnownArguments), FuncId> = FxHashMap::default();
    let mut worklist: std::collections::VecDeque<(FuncId, KnownArguments)> =
        program.function_ids().into_iter().map(|id| (id, Vec::new())).collect();
    while let Some((id, given)) = worklist.pop_front() {
        let Some(mut function) = program.functions.remove(id) else { continue };
        let known_closures = known_closures(program, &function, &given);
        for (callee, args) in function.blocks.values_mut().flat_map(|block| block.calls_mut()) {
            let Callee::Function(target) = callee else { continue };
            let Some(original) = originals.get(target) else { continue };
            let site = |(position, &arg): (usize, &Atom)| match arg {
                _ if !called.contains(&(*target, position)) => None,
                Atom::Static(shape) => Some((shape, None)),
                _ => known_closures.get(arg.var()?).copied(),
            };
            let key = (*target, args.iter().enumerate().map(site).collect::<KnownArguments>());
            if !clones.contains_key(&key) && key.1.iter().any(Option::is_some) && original.size() <= budget {
                budget -= original.size();
                let clone = program.add_variant(*target, "for", original.clone());
                worklist.push_back((clone, key.1.clone()));
                clones.insert(key.clone(), clone);
            }
            *target = clones.get(&key).copied().unwrap_or(*target);
        }
        program.functions.insert(id, function);
    }
}

/// The variables of `function` whose closure is known: those that it is given, and those that it makes.
fn known_closures(
    program: &Program,
    function: &Function,
    given: &KnownArguments,
) -> ArenaMap<Var, AllocationSite> {
    let passed = function.params().iter().zip(given).filter_map(|(&param, site)| Some((param, (*site)?)));
    let made = function.insts().filter_map(|inst| match inst.op {
        Op::New(shape) if program.tables.shapes[shape].closure().is_some() => {
            Some((inst.results[0], (shape, inst.site)))
        }
        _ => None,
    });
    passed.chain(made).collect()
}

/// The parameters, by function and position, that are applied or are passed on to one that is.
fn called_params(program: &Program) -> FxHashSet<(FuncId, usize)> {
    let mut passed_from: FxHashMap<(FuncId, usize), Vec<(FuncId, usize)>> = FxHashMap::default();
    let mut worklist = Vec::new();
    for (id, function) in program.functions.iter() {
        let params: FxHashMap<Atom, usize> =
            function.params().iter().map(|&param| param.into()).zip(0..).collect();
        for (callee, args) in function.calls() {
            for (position, &own) in
                args.iter().enumerate().filter_map(|(at, arg)| Some((at, params.get(arg)?)))
            {
                match callee {
                    Callee::Apply | Callee::Closure if position == 0 => worklist.push((id, own)),
                    Callee::Function(callee) => {
                        passed_from.entry((callee, position)).or_default().push((id, own))
                    }
                    _ => {}
                }
            }
        }
    }
    let mut called = FxHashSet::default();
    while let Some(param) = worklist.pop() {
        called.insert(param);
        worklist.extend(passed_from.remove(&param).unwrap_or_default());
    }
    called
}
