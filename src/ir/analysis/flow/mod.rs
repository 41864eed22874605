//! Whole-program flow analysis: which values each operand may have.
//!
//! A value is known by its kind, an integer by its number if there is only one, and an object by the place
//! that makes it; each such object has a set of values for each field. Sets flow along a graph of nodes
//! until none grows. Calls add edges as their targets are found, and a function adds its nodes' edges when
//! it is first called. Below a check or a branch, a variable has a node of its own that takes only what
//! passed; a test of a tuple's tag narrows the tuple too.
//!
//! The work has a budget in proportion to the program. Past it the analysis starts again with one object for
//! each shape, and past it again gives up.

mod constraints;
mod doomed;
mod solver;
mod values;

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use doomed::{Doom, Doomed, doomed};
pub use solver::Location;
pub use values::{Filter, Object, Values};

use self::solver::{Detail, Node, Solution, Solver};
use crate::anf::FuncId;
use crate::ir::{Block, Program, index};

const STEPS_PER_INSTRUCTION: usize = 10;
const FREE_STEPS: usize = 1_500_000;

/// For each block: the nodes of each instruction's operands, and then of the terminator's.
type OperandNodes = Vec<Vec<SmallVec<[Node; 4]>>>;

#[derive(Default)]
pub struct Flow {
    values: Vec<Values>,
    objects: Vec<Object>,
    targets: FxHashMap<Location, Vec<FuncId>>,
    /// The node of each called function's first result.
    results: ArenaMap<FuncId, Node>,
    /// Only for the functions that may be called.
    operands: ArenaMap<FuncId, OperandNodes>,
}

pub fn analyse(program: &Program) -> Option<Flow> {
    let budget = FREE_STEPS + STEPS_PER_INSTRUCTION * program.size();
    [Detail::BySite, Detail::ByShape].into_iter().find_map(|detail| {
        let mut solver = Solver::new(program, detail, budget);
        let mut operands: ArenaMap<FuncId, OperandNodes> = ArenaMap::new();
        while let Some(function) = solver.next_function() {
            operands.insert(function, constraints::add_function(&mut solver, function));
        }
        let results = operands.iter().map(|(function, _)| (function, solver.result(function, 0))).collect();
        let Solution { values, objects, targets } = solver.finish()?;
        // Whoever acts on the result goes through each operand's set.
        let nodes = operands.values().flatten().flatten().flatten();
        let reading: usize = nodes.map(|&node| values[node as usize].objects.len()).sum();
        (reading <= budget).then_some(Flow { values, objects, targets, results, operands })
    })
}

impl Flow {
    pub fn is_called(&self, function: FuncId) -> bool {
        self.operands.contains_idx(function)
    }

    /// What may come as each operand of the instruction at `position`; the terminator's position is the number of
    /// instructions. An operand that is not a `Value` has the empty set.
    pub fn operands(&self, function: FuncId, block: Block, position: usize) -> SmallVec<[&Values; 4]> {
        self.operands[function][index(block)][position]
            .iter()
            .map(|&node| &self.values[node as usize])
            .collect()
    }

    /// The functions that a call through a closure or a method may enter.
    pub fn targets(&self, location: Location) -> &[FuncId] {
        self.targets.get(&location).map_or(&[], Vec::as_slice)
    }

    /// What a function with one result may return.
    pub fn returned_kinds(&self, function: FuncId) -> super::Kinds {
        self.results.get(function).map_or(super::Kinds::NONE, |&node| self.kinds(&self.values[node as usize]))
    }

    pub fn objects<'a>(&'a self, values: &'a Values) -> impl Iterator<Item = &'a Object> {
        values.objects.iter().map(|&object| &self.objects[object as usize])
    }

    pub fn kinds(&self, values: &Values) -> super::Kinds {
        self.objects(values).fold(values.plain, |kinds, object| kinds | object.kind)
    }

    /// Whether all of `values` pass `filter`, or none, if it is one or the other.
    pub fn outcome(&self, values: &Values, filter: Filter, tables: &crate::anf::Tables) -> Option<bool> {
        let can_be = |holds| !values.filtered(filter, holds, &self.objects, tables).is_empty();
        if can_be(false) { (!can_be(true)).then_some(false) } else { Some(true) }
    }
}
