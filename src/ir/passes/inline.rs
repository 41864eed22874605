//! Inlining, bottom-up: it goes through the call graph with callees before their callers, so a callee has taken in its
//! own callees by the time that it is measured.
//!
//! A function that calls itself is left to `unroll`. Of functions that call each other, each takes in the others, which
//! leaves simple recursion.

use la_arena::{Arena, ArenaMap};

use crate::anf::{Atom, Callee, FuncId, Op};
use crate::ir::analysis::{CallGraph, Cfg, Loops};
use crate::ir::call_site::CallSite;
use crate::ir::splice::splice;
use crate::ir::{Function, Origin, Program};

/// The largest callee that is inlined anywhere: about what the call costs.
const TINY: usize = 12;
/// The largest that is inlined where the call repeats, or an argument is a new object or a known function.
const SMALL: usize = 70;
/// The largest that is inlined at its only call.
const LARGE: usize = 400;
/// What inlining saves by removing the call itself.
const CALL_SIZE: usize = 6;
/// The result of each call may need a stack slot, and every frame of a recursion pays for all of its function's.
/// So a recursive function takes in no other that has more calls than this.
const MOST_CALLS_INTO_RECURSION: usize = 6;
/// A caller may grow by its own size, and this much more.
const GROWTH: usize = 600;
/// The program may grow by a share of its size, and this much more. Otherwise thousands of small functions would all
/// grow many times over. A function that moves to its only call adds nothing.
const PROGRAM_GROWTH: usize = 10_000;
/// That share is an eighth.
const PROGRAM_GROWTH_DIVISOR: usize = 8;
/// Where more functions than this call each other, taking them in leaves no simple recursion, only more code.
const LONGEST_MERGED_CYCLE: usize = 64;
/// In a chain of calls the last function is copied into each one above it, but in one run only into so many.
const MOST_LEVELS: usize = 8;

pub fn run(program: &mut Program) {
    let graph = CallGraph::new(program);
    // The size of each function that may be inlined.
    let mut sizes: ArenaMap<FuncId, Size> = ArenaMap::new();
    let mut program_budget = PROGRAM_GROWTH + program.size() / PROGRAM_GROWTH_DIVISOR;
    for component in &graph.components {
        sizes.extend(
            component.iter().filter_map(|&id| Some((id, Size::if_inlinable(id, &program.functions[id], 0)?))),
        );
        for &id in component {
            sizes.remove(id);
            let Some(mut caller) = program.functions.remove(id) else { continue };
            let calls = choose_calls(&mut caller, id, &graph, &sizes, &mut program_budget);
            for (call, callee) in &calls {
                splice(&mut caller, call, &program.functions[*callee], &mut program.origins);
            }
            if !calls.is_empty() {
                caller.renumber();
            }
            let levels = calls.iter().map(|&(_, callee)| sizes[callee].levels + 1).max().unwrap_or(0);
            sizes.extend(Size::if_inlinable(id, &caller, levels).map(|size| (id, size)));
            program.functions.insert(id, caller);
        }
    }
}

#[derive(Clone, Copy)]
struct Size {
    instructions: usize,
    /// Those that give a result, of the runtime too.
    calls: usize,
    /// How deep the calls were that it has taken in during this run.
    levels: usize,
}

impl Size {
    fn if_inlinable(id: FuncId, function: &Function, levels: usize) -> Option<Size> {
        let calls =
            function.insts().filter(|inst| inst.effects().interacts && !inst.results.is_empty()).count();
        (levels < MOST_LEVELS && !function.calls_itself(id)).then(|| Size {
            instructions: function.size(),
            calls,
            levels,
        })
    }
}

/// The inlining heuristic. Takes the calls that are worth inlining out of `caller`, and gives them with their callees.
fn choose_calls(
    caller: &mut Function,
    id: FuncId,
    graph: &CallGraph,
    sizes: &ArenaMap<FuncId, Size>,
    program_budget: &mut usize,
) -> Vec<(CallSite, FuncId)> {
    if caller.calls().next().is_none() {
        return Vec::new();
    }
    let loops = Loops::new(&Cfg::new(caller));
    let made = caller.insts().filter(|inst| matches!(inst.op, Op::New(_)));
    let new_objects: ArenaMap<_, ()> = made.map(|inst| (inst.results[0], ())).collect();
    let is_known_object = |&arg: &Atom| {
        matches!(arg, Atom::Static(_)) || arg.var().is_some_and(|var| new_objects.contains_idx(var))
    };
    let may_repeat = graph.is_recursive(id) || graph.escapes(id) && !caller.params().is_empty();
    let mut budget = caller.size() + GROWTH;
    caller.take_calls(|block, _, callee, args| {
        let Callee::Function(callee) = callee else { return None };
        let is_only_call = graph.call_sites(callee) == 1 && !graph.escapes(callee);
        let limit = if is_only_call {
            LARGE
        } else if graph.cycle_size(callee) > LONGEST_MERGED_CYCLE {
            TINY
        } else if may_repeat || loops.depth(block) > 0 || args.iter().any(is_known_object) {
            SMALL
        } else {
            TINY
        };
        let most_calls = if graph.is_recursive(id) { MOST_CALLS_INTO_RECURSION } else { usize::MAX };
        let size = sizes.get(callee).filter(|size| size.instructions <= limit && size.calls <= most_calls)?;
        let growth = size.instructions.saturating_sub(CALL_SIZE);
        let program_growth = if is_only_call { 0 } else { growth };
        if growth > budget || program_growth > *program_budget {
            return None;
        }
        budget -= growth;
        *program_budget -= program_growth;
        Some(callee)
    })
}

/// Puts a copy of `body` in the place of each call that the function makes of itself.
pub fn inline_self_calls(id: FuncId, function: &mut Function, body: &Function, origins: &mut Arena<Origin>) {
    for (call, ()) in function.take_calls(|_, _, callee, _| (callee == Callee::Function(id)).then_some(())) {
        splice(function, &call, body, origins);
    }
    function.renumber();
}
