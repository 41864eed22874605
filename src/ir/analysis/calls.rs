//! Who calls whom, and what each function may do through all that it calls.

use la_arena::ArenaMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::Loops;
use super::flow::{Flow, Location};
use crate::anf::{Atom, Callee, Cells, Effects, FuncId, Op, Shape, ShapeId, Tables, Test};
use crate::ir::{Block, BlockData, Function, Inst, Program, Terminator, id, index};

/// The shapes of the objects that `function` makes, names or tests for.
pub fn shapes_used(function: &Function) -> impl Iterator<Item = ShapeId> {
    function.blocks.values().flat_map(shapes_in)
}

fn shapes_in(block: &BlockData) -> impl Iterator<Item = ShapeId> {
    let made = block.insts.iter().filter_map(|inst| match inst.op {
        Op::New(shape) | Op::Is(Test::Shape(shape)) => Some(shape),
        _ => None,
    });
    made.chain(
        block.atoms().filter_map(|atom| if let Atom::Static(shape) = atom { Some(shape) } else { None }),
    )
}

fn code_of(tables: &Tables, shape: ShapeId) -> Vec<FuncId> {
    match &tables.shapes[shape] {
        Shape::Tuple(_) => Vec::new(),
        Shape::Record { methods, .. } => methods.values().copied().collect(),
        Shape::Closure(closure) => vec![closure.code],
    }
}

/// The direct calls among the functions that `main` can reach.
pub struct CallGraph {
    /// Groups of functions that call each other, callees before their callers.
    pub components: Vec<Vec<FuncId>>,
    facts: ArenaMap<FuncId, Facts>,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    call_sites: usize,
    cycle_size: usize,
    is_exposed: bool,
}

impl CallGraph {
    pub fn new(program: &Program) -> CallGraph {
        CallGraph::with_flow(program, None)
    }

    /// With `flow`, a call through a closure or a method counts as a call of each of its targets.
    fn with_flow(program: &Program, flow: Option<&Flow>) -> CallGraph {
        let node = |function: FuncId| NodeIndex::new(index(function));
        let mut graph = DiGraph::<(), ()>::new();
        for _ in program.tables.functions.iter() {
            graph.add_node(());
        }
        let mut facts: ArenaMap<FuncId, Facts> = ArenaMap::new();
        facts.insert(program.main, Facts { is_exposed: true, ..Facts::default() });
        let mut unvisited = vec![program.main];
        let mut is_seen = vec![false; program.tables.shapes.len()];
        while let Some(caller) = unvisited.pop() {
            let mut reach = |callee: FuncId, is_call: bool| {
                let facts = facts.entry(callee).or_insert_with(|| {
                    unvisited.push(callee);
                    Facts::default()
                });
                if is_call {
                    facts.call_sites += 1;
                    facts.cycle_size |= usize::from(callee == caller);
                    graph.add_edge(node(caller), node(callee), ());
                } else {
                    facts.is_exposed = true;
                }
            };
            // A block at a time, since a large function does not fit in the cache.
            for (block, data) in program.functions[caller].blocks.iter() {
                calls_in(caller, block, data)
                    .flat_map(|(location, callee)| targets(flow, location, callee))
                    .for_each(|target| reach(target, true));
                shapes_in(data)
                    .filter(|&shape| !std::mem::replace(&mut is_seen[index(shape)], true))
                    .flat_map(|shape| code_of(&program.tables, shape))
                    .for_each(|code| reach(code, false));
            }
        }
        let mut components: Vec<Vec<FuncId>> = kosaraju_scc(&graph)
            .into_iter()
            .map(|component| component.into_iter().map(|node| id(node.index())).collect())
            .collect();
        components.retain(|component| facts.contains_idx(component[0]));
        for component in components.iter().filter(|component| component.len() > 1) {
            component.iter().for_each(|&function| facts[function].cycle_size = component.len());
        }
        CallGraph { components, facts }
    }

    pub fn reaches(&self, function: FuncId) -> bool {
        self.facts.contains_idx(function)
    }

    pub fn call_sites(&self, function: FuncId) -> usize {
        self.facts[function].call_sites
    }

    /// Whether direct calls can lead from the function back to itself.
    pub fn is_recursive(&self, function: FuncId) -> bool {
        self.cycle_size(function) > 0
    }

    /// How many functions those calls may go through.
    pub fn cycle_size(&self, function: FuncId) -> usize {
        self.facts[function].cycle_size
    }

    /// Whether it can be entered other than by a direct call, so that its signature must stay as it is.
    pub fn is_exposed(&self, function: FuncId) -> bool {
        self.facts[function].is_exposed
    }
}

pub fn located_calls(id: FuncId, function: &Function) -> impl Iterator<Item = (Location, Callee)> {
    function.blocks.iter().flat_map(move |(block, data)| calls_in(id, block, data))
}

fn calls_in(id: FuncId, block: Block, data: &BlockData) -> impl Iterator<Item = (Location, Callee)> {
    let tail = if let Terminator::TailCall(callee, _) = data.terminator { Some(callee) } else { None };
    let callees = data.insts.iter().map(Inst::callee).chain([tail]).enumerate();
    callees.filter_map(move |(position, callee)| Some(((id, block, position), callee?)))
}

fn targets(flow: Option<&Flow>, location: Location, callee: Callee) -> impl Iterator<Item = FuncId> {
    let direct = if let Callee::Function(function) = callee { Some(function) } else { None };
    let indirect = flow.filter(|_| direct.is_none()).map_or(&[][..], |flow| flow.targets(location));
    direct.into_iter().chain(indirect.iter().copied())
}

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

    pub fn of(&self, inst: &Inst) -> Effects {
        inst.callee().map_or_else(|| inst.effects(), |callee| self.of_call(callee))
    }

    /// What each loop of `function` may store to.
    pub fn stores_in_loops(&self, function: &Function, loops: &Loops) -> ArenaMap<Block, Cells> {
        let mut stores: ArenaMap<Block, Cells> = ArenaMap::new();
        for (block, data) in function.blocks.iter().rev() {
            let Some(header) = loops.innermost(block) else { continue };
            let cells = stores.entry(header).or_default();
            *cells = data.insts.iter().fold(*cells, |cells, inst| cells | self.of(inst).writes);
            if let (inner, Some(outer)) = (*cells, loops.outer(block)) {
                let cells = stores.entry(outer).or_default();
                *cells = *cells | inner;
            }
        }
        stores
    }
}

/// Those that a block has apart from its calls.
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
