//! Inlining, callees first. A function that calls itself is left to `unroll`; of functions that call each
//! other, each takes in the others, which leaves simple recursion.

use la_arena::{Arena, ArenaMap};
use rustc_hash::FxHashMap;

use crate::anf::{Atom, Callee, FuncId, Op};
use crate::ir::analysis::{CallGraph, Cfg, Loops};
use crate::ir::call_site::CallSite;
use crate::ir::{Block, Function, Origin, Program, Site, Terminator};

/// The largest callee that is inlined anywhere: about what the call costs.
const TINY: usize = 12;
/// The largest that is inlined where the call repeats, or an argument is a new object or a known function.
const SMALL: usize = 70;
/// The largest that is inlined at its only call.
const LARGE: usize = 400;
/// The result of each call may need a stack slot, and every frame of a recursion pays for all of its function's.
/// So a recursive function takes in no other that has more calls than this.
const MOST_CALLS_INTO_RECURSION: usize = 6;
/// A caller may grow by its own size, and this much more.
const GROWTH: usize = 600;
/// The program may grow by an eighth, and this much more. Otherwise thousands of small functions would all grow
/// many times over. A function that moves to its only call adds nothing.
const PROGRAM_GROWTH: usize = 10_000;
/// Where more functions than this call each other, taking them in leaves no simple recursion, only more code.
const LONGEST_MERGED_CYCLE: usize = 64;
/// In a chain of calls the last function is copied into each one above it, but in one run only into so many.
const MOST_LEVELS: usize = 8;

pub fn run(program: &mut Program) {
    let graph = CallGraph::new(program);
    // The size of each function that may be inlined.
    let mut sizes: ArenaMap<FuncId, Size> = ArenaMap::new();
    let mut program_budget = PROGRAM_GROWTH + program.size() / 8;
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
    let is_revealing = |&arg: &Atom| {
        matches!(arg, Atom::Static(_)) || arg.var().is_some_and(|var| new_objects.contains_idx(var))
    };
    let may_repeat = graph.is_recursive(id) || graph.is_exposed(id) && !caller.params().is_empty();
    let mut budget = caller.size() + GROWTH;
    caller.take_calls(|block, _, callee, args| {
        let Callee::Function(callee) = callee else { return None };
        let is_only_call = graph.call_sites(callee) == 1 && !graph.is_exposed(callee);
        let limit = match () {
            _ if is_only_call => LARGE,
            _ if graph.cycle_size(callee) > LONGEST_MERGED_CYCLE => TINY,
            _ if may_repeat || loops.depth(block) > 0 || args.iter().any(is_revealing) => SMALL,
            _ => TINY,
        };
        let most_calls = if graph.is_recursive(id) { MOST_CALLS_INTO_RECURSION } else { usize::MAX };
        let size = sizes.get(callee).filter(|size| size.instructions <= limit && size.calls <= most_calls)?;
        let growth = size.instructions.saturating_sub(TINY / 2);
        let program_growth = if is_only_call { 0 } else { growth };
        (budget, *program_budget) =
            (budget.checked_sub(growth)?, program_budget.checked_sub(program_growth)?);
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

/// Puts a copy of `callee` in the place of `call`. Its instructions remember the call in their sites.
fn splice(caller: &mut Function, call: &CallSite, callee: &Function, origins: &mut Arena<Origin>) {
    let mut sites = SiteMap { call: call.site, origins, moved: FxHashMap::default() };
    let mut renamed = FxHashMap::default();
    let copies: Vec<Block> = callee
        .blocks
        .values()
        .map(|block| caller.add_copy(block.clone(), Some(&callee.vars), &mut renamed))
        .collect();
    caller.blocks[call.block].terminator = Terminator::Jump(copies[0], call.args.clone());
    for &block in &copies {
        let data = &mut caller.blocks[block];
        data.insts.iter_mut().for_each(|inst| inst.site = sites.moved(inst.site));
        data.terminator_site = sites.moved(data.terminator_site);
        let inner = CallSite { block, site: data.terminator_site, ..call.clone() };
        match std::mem::take(&mut data.terminator) {
            Terminator::Return(values) => inner.finish_with(caller, values),
            Terminator::TailCall(callee, args) => inner.finish_by_calling(caller, callee, args),
            mut terminator => {
                terminator
                    .successors_mut()
                    .iter_mut()
                    .for_each(|target| *target = copies[crate::ir::index(*target)]);
                data.terminator = terminator;
            }
        }
    }
}

struct SiteMap<'a> {
    call: Site,
    origins: &'a mut Arena<Origin>,
    moved: FxHashMap<la_arena::Idx<Origin>, Site>,
}

impl SiteMap<'_> {
    /// `site` with the call as its outermost frame. Glue counts as the call itself.
    fn moved(&mut self, site: Site) -> Site {
        let Some(origin) = site.filter(|_| self.call.is_some()) else { return site.or(self.call) };
        if let Some(&known) = self.moved.get(&origin) {
            return known;
        }
        let inlined_at = crate::with_room_to_recurse(|| self.moved(self.origins[origin].inlined_at));
        let moved = Some(self.origins.alloc(Origin { inlined_at, ..self.origins[origin] }));
        self.moved.insert(origin, moved);
        moved
    }
}
