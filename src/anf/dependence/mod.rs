//! The dependence graph of each block: which steps must wait for which. Any order that respects it behaves as
//! the program does, provided that a failure is held until all before it has finished.
//!
//! An `if` or a loop is one node, with the footprint of all that is in it. A check counts as writing the value
//! that it checks, so that no use of the value can come before it.

mod dot;
mod footprint;
mod measure;

use la_arena::ArenaMap;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

pub use dot::Drawing;
pub use measure::{Measure, measure};

use self::footprint::Footprint;
use super::{Action, Atom, BlockId, Effects, FuncId, Function, LocalId, Op, Program, Step, StepId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Dependence {
    /// A true, or flow, dependence: through a variable, a local or a heap cell.
    ReadAfterWrite,
    /// An output dependence.
    WriteAfterWrite,
    /// An anti-dependence.
    WriteAfterRead,
    /// What interacts stays in order, and what may fail or never return stays on its side of that.
    EffectOrder,
    /// A block ends, and a step that may leave it starts, only when all before has finished.
    Sink,
}

impl Dependence {
    pub fn label(self) -> &'static str {
        match self {
            Dependence::ReadAfterWrite => "RAW",
            Dependence::WriteAfterWrite => "WAW",
            Dependence::WriteAfterRead => "WAR",
            Dependence::EffectOrder => "effect",
            Dependence::Sink => "sink",
        }
    }
}

/// A node for each step of a block, under its position, and a last one for the block's end.
/// Every edge goes forward.
pub type Dag = DiGraph<(), Dependence>;

pub struct Dags(ArenaMap<FuncId, ArenaMap<BlockId, Dag>>);

impl Dags {
    /// `call_effects` has those of each step that is a call. One that it lacks may do anything.
    pub fn new(program: &Program, call_effects: &FxHashMap<(FuncId, StepId), Effects>) -> Dags {
        let graphs = |id, function| function_graphs(function, |step| call_effects.get(&(id, step)).copied());
        Dags(program.functions.iter().map(|(id, function)| (id, graphs(id, function))).collect())
    }

    pub fn of(&self, function: FuncId, block: BlockId) -> &Dag {
        &self.0[function][block]
    }

    /// Wrong on purpose, for showing that each kind of edge is needed.
    pub fn without(mut self, kind: Dependence) -> Dags {
        for dag in self.0.values_mut().flat_map(ArenaMap::values_mut) {
            dag.retain_edges(|dag, edge| dag[edge] != kind);
        }
        self
    }
}

/// A nested block is closed, and so numbered, before the block that holds it.
fn function_graphs(
    function: &Function,
    call_effects: impl Fn(StepId) -> Option<Effects>,
) -> ArenaMap<BlockId, Dag> {
    let mut graphs = ArenaMap::new();
    let mut nested = ArenaMap::new();
    for (id, block) in function.blocks.iter() {
        let steps = || block.steps.iter().map(|&step| &function.steps[step]);
        let footprint =
            |&step: &StepId| Footprint::of_step(&function.steps[step], call_effects(step), &mut nested);
        let mut footprints: Vec<Footprint> = block.steps.iter().map(footprint).collect();
        let (mut builder, mut whole) = (Builder::default(), Footprint::default());
        // The largest nested footprint is handed outward whole. Here only the part that its neighbours can meet
        // matters.
        let nests = steps().zip(0..).filter(|(step, _)| step.action.blocks().next().is_some());
        if let Some((_, largest)) = nests.max_by_key(|&(_, position)| footprints[position].size()) {
            whole = std::mem::take(&mut footprints[largest]);
            footprints[largest] = whole.as_seen_by(&footprints, steps().filter_map(defined));
        }
        for (step, footprint) in steps().zip(footprints) {
            builder.add(&footprint, defined(step), footprint.may_leave || footprint.may_break);
            whole.absorb(footprint);
        }
        let end = Footprint::of_end(&block.end);
        builder.add(&end, None, true);
        whole.absorb(end);
        for result in steps().filter_map(|step| step.result) {
            whole.uses.remove(&result.into());
        }
        graphs.insert(id, builder.dag);
        nested.insert(id, whole);
    }
    graphs
}

/// What a step makes, or checks.
fn defined(step: &Step) -> Option<Atom> {
    match &step.action {
        Action::Op(Op::Check(_), args) => Some(args[0]),
        _ => step.result.map(Atom::Var),
    }
}

/// Something that steps read and write.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Resource {
    Local(LocalId),
    Cells(usize),
    /// What interacts writes this, and what may stop reads it.
    World,
}

#[derive(Default)]
struct History {
    writer: Option<usize>,
    /// Since that write.
    readers: Vec<usize>,
}

#[derive(Default)]
struct Builder {
    dag: Dag,
    definitions: FxHashMap<Atom, usize>,
    histories: FxHashMap<Resource, History>,
    /// The last step that may leave the block.
    barrier: Option<usize>,
}

impl Builder {
    /// Adds the node for the next step, with an edge from each earlier step that it must wait for.
    fn add(&mut self, footprint: &Footprint, defined: Option<Atom>, is_barrier: bool) {
        let node = self.dag.add_node(());
        // 1. It waits for the steps that define or check its operands.
        let definers = footprint.uses.iter().filter_map(|atom| self.definitions.get(atom));
        let mut edges: Vec<(usize, Dependence)> =
            definers.map(|&from| (from, Dependence::ReadAfterWrite)).collect();
        self.definitions.extend(defined.map(|atom| (atom, node.index())));

        // 2. A read waits for the last write. A write waits for the last write, and for the reads since.
        let Effects { reads, writes, may_stop, interacts, .. } = footprint.effects;
        let touched = |locals: &FxHashSet<LocalId>, cells: super::Cells, world: bool| {
            let locals = locals.iter().copied().map(Resource::Local);
            Vec::from_iter(
                locals.chain(cells.classes().map(Resource::Cells)).chain(world.then_some(Resource::World)),
            )
        };
        let kind = |resource, of_memory| {
            if resource == Resource::World { Dependence::EffectOrder } else { of_memory }
        };
        for resource in touched(&footprint.gets, reads, may_stop) {
            let history = self.histories.entry(resource).or_default();
            edges.extend(history.writer.map(|from| (from, kind(resource, Dependence::ReadAfterWrite))));
            history.readers.push(node.index());
        }
        for resource in touched(&footprint.sets, writes, interacts) {
            let written = History { writer: Some(node.index()), readers: Vec::new() };
            let history = self.histories.insert(resource, written).unwrap_or_default();
            edges.extend(history.writer.map(|from| (from, kind(resource, Dependence::WriteAfterWrite))));
            edges.extend(
                history.readers.iter().map(|&from| (from, kind(resource, Dependence::WriteAfterRead))),
            );
        }
        edges.retain(|&(from, _)| from != node.index());
        edges.sort_unstable();
        edges.dedup();
        // 3. It waits for the last step that may leave the block, unless it does so through another already.
        if let Some(barrier) = self.barrier.filter(|&barrier| edges.iter().all(|&(from, _)| from < barrier)) {
            edges.push((barrier, Dependence::Sink));
        }
        for (from, kind) in edges {
            self.dag.add_edge(NodeIndex::new(from), node, kind);
        }
        // 4. If it may leave the block itself, it waits for every step that nothing else waits for.
        if is_barrier {
            for from in (self.barrier.replace(node.index()).unwrap_or(0)..node.index()).map(NodeIndex::new) {
                if self.dag.neighbors(from).next().is_none() {
                    self.dag.add_edge(from, node, Dependence::Sink);
                }
            }
        }
    }
}
