//! Side-effect analysis, also called mod/ref analysis: what each function may read, write and do, through all that
//! it calls.
//!
//! It goes up the call graph, callees first. Functions that call each other share one summary, and it says that they
//! may never return.

use la_arena::ArenaMap;

use super::call_graph::{CallGraph, targets};
use super::flow::Flow;
use super::location::{Location, calls_in};
use super::loops::Loops;
use crate::anf::{Callee, Cells, Effects, FuncId};
use crate::ir::{Block, BlockData, Function, Inst, Program, Terminator};

/// The effects of each function that `main` can reach.
pub struct ProgramEffects(ArenaMap<FuncId, Effects>);

impl ProgramEffects {
    pub fn new(program: &Program) -> ProgramEffects {
        ProgramEffects::with_flow(program, None)
    }

    /// Without `flow`, a call through a closure or a method may do anything.
    pub fn with_flow(program: &Program, flow: Option<&Flow>) -> ProgramEffects {
        let graph = CallGraph::with_flow(program, flow);
        let mut known = ProgramEffects(ArenaMap::new());
        for component in &graph.components {
            let mut effects =
                if graph.is_recursive(component[0]) { Effects::MAY_STOP } else { Effects::NONE };
            // A call within the component adds nothing that its callee's own blocks will not.
            known.0.extend(component.iter().map(|&id| (id, Effects::NONE)));
            for &id in component {
                for (block, data) in program.functions[id].blocks.iter() {
                    effects |= own_effects(block, data);
                    calls_in(id, block, data)
                        .for_each(|(location, callee)| effects |= known.of_call_at(flow, location, callee));
                }
            }
            known.0.extend(component.iter().map(|&id| (id, effects)));
        }
        known
    }

    /// The effects of the call at `location`. With `flow`, those of an indirect call are those of its targets.
    pub fn of_call_at(&self, flow: Option<&Flow>, location: Location, callee: Callee) -> Effects {
        let mut effects = match (callee, flow) {
            (Callee::Closure | Callee::Method(_), Some(_)) => Effects::NONE,
            // It may make a partial application, or check what it over-applies.
            (Callee::Apply, Some(_)) => Effects { allocates: true, ..Effects::MAY_STOP },
            _ => return self.of_call(callee),
        };
        targets(flow, location, callee).for_each(|target| effects |= self.of_call(Callee::Function(target)));
        effects
    }

    pub fn of_call(&self, callee: Callee) -> Effects {
        match callee {
            Callee::Function(function) => self.0.get(function).copied().unwrap_or(Effects::ANY),
            _ => Effects::ANY,
        }
    }

    /// Whether a function that `id` calls may call it in turn. One that calls a closure may write anything.
    pub fn may_recur_through_others(&self, graph: &CallGraph, id: FuncId) -> bool {
        self.of_call(Callee::Function(id)).writes == Cells::ALL || graph.cycle_size(id) > 1
    }

    /// Like [`Inst::effects`], but it knows what a direct call does.
    pub fn of(&self, inst: &Inst) -> Effects {
        inst.callee().map_or_else(|| inst.effects(), |callee| self.of_call(callee))
    }

    /// What each loop of `function` may store to, by the loop's header.
    pub fn stores_in_loops(&self, function: &Function, loops: &Loops) -> ArenaMap<Block, Cells> {
        let mut stores: ArenaMap<Block, Cells> = ArenaMap::new();
        // Backward, a header comes after all the other blocks of its loop, and can hand their total to the outer loop.
        for (block, data) in function.blocks.iter().rev() {
            let Some(header) = loops.innermost(block) else { continue };
            let so_far = stores.get(header).copied().unwrap_or_default();
            let total = data.insts.iter().fold(so_far, |cells, inst| cells | self.of(inst).writes);
            stores.insert(header, total);
            if let Some(outer) = loops.outer(block) {
                let cells = stores.entry(outer).or_default();
                *cells = *cells | total;
            }
        }
        stores
    }
}

/// The effects that a block has apart from its calls. A back edge may loop for ever.
fn own_effects(block: Block, data: &BlockData) -> Effects {
    let mut effects = match data.terminator {
        Terminator::Halt => Effects::INTERACTS,
        Terminator::Unreachable => Effects::MAY_STOP,
        Terminator::Jump(header, _) if header <= block => Effects::MAY_STOP,
        _ => Effects::NONE,
    };
    data.insts.iter().filter(|inst| inst.callee().is_none()).for_each(|inst| effects |= inst.effects());
    effects
}
