//! The call graph: which functions `main` can reach, and which of those call each other.
//!
//! Its strongly connected components, which Kosaraju's algorithm finds, are the groups of mutually recursive functions.

use la_arena::ArenaMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::flow::Flow;
use super::location::{Location, calls_in};
use crate::anf::{Atom, Callee, FuncId, Op, Shape, ShapeId, Tables, Test};
use crate::ir::{BlockData, Function, Program, id, index};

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

/// The functions that an object of this shape lets its holder call.
pub fn code_of(tables: &Tables, shape: ShapeId) -> Vec<FuncId> {
    match &tables.shapes[shape] {
        Shape::Tuple(_) => Vec::new(),
        Shape::Record { methods, .. } => methods.values().copied().collect(),
        Shape::Closure(closure) => vec![closure.code],
    }
}

/// The direct calls among the functions that `main` can reach.
pub struct CallGraph {
    /// The strongly connected components, callees before their callers.
    pub components: Vec<Vec<FuncId>>,
    facts: ArenaMap<FuncId, Facts>,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    call_sites: usize,
    cycle_size: usize,
    escapes: bool,
}

impl CallGraph {
    pub fn new(program: &Program) -> CallGraph {
        CallGraph::with_flow(program, None)
    }

    /// With `flow`, a call through a closure or a method counts as a call of each of its targets.
    pub(super) fn with_flow(program: &Program, flow: Option<&Flow>) -> CallGraph {
        let node = |function: FuncId| NodeIndex::new(index(function));
        let mut graph = DiGraph::<(), ()>::new();
        for _ in program.tables.functions.iter() {
            graph.add_node(());
        }
        // 1. Search from `main`. A function is reached by a call of it, or by a use of a shape that has it as code.
        let mut facts: ArenaMap<FuncId, Facts> = ArenaMap::new();
        facts.insert(program.main, Facts { escapes: true, ..Facts::default() });
        let mut worklist = vec![program.main];
        let mut is_seen = vec![false; program.tables.shapes.len()];
        while let Some(caller) = worklist.pop() {
            let mut reach = |callee: FuncId, is_call: bool| {
                let facts = facts.entry(callee).or_insert_with(|| {
                    worklist.push(callee);
                    Facts::default()
                });
                if is_call {
                    facts.call_sites += 1;
                    if callee == caller {
                        facts.cycle_size = 1;
                    }
                    graph.add_edge(node(caller), node(callee), ());
                } else {
                    facts.escapes = true;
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
        // 2. Find the strongly connected components of what was reached.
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

    /// How many instructions call it directly.
    pub fn call_sites(&self, function: FuncId) -> usize {
        self.facts[function].call_sites
    }

    /// Whether direct calls can lead from the function back to itself.
    pub fn is_recursive(&self, function: FuncId) -> bool {
        self.cycle_size(function) > 0
    }

    /// How many functions its strongly connected component has, or 0 if it is not recursive.
    pub fn cycle_size(&self, function: FuncId) -> usize {
        self.facts[function].cycle_size
    }

    /// Whether it can be entered other than by a direct call: it is `main`, a method, or a closure's code. Then not all
    /// of its callers are known, so its signature must stay as it is.
    pub fn escapes(&self, function: FuncId) -> bool {
        self.facts[function].escapes
    }
}

/// The functions that a call may enter. Those of an indirect call are known only with `flow`.
pub(super) fn targets(
    flow: Option<&Flow>,
    location: Location,
    callee: Callee,
) -> impl Iterator<Item = FuncId> {
    let direct = if let Callee::Function(function) = callee { Some(function) } else { None };
    let indirect = flow.filter(|_| direct.is_none()).map_or(&[][..], |flow| flow.targets(location));
    direct.into_iter().chain(indirect.iter().copied())
}
