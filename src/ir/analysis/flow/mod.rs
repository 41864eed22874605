//! Flow analysis: finds, for the whole program, which values each operand may have.
//!
//! This is 0-CFA (Shivers, 1991), solved with subset constraints as in Andersen's points-to analysis (1994). It is
//! *context-insensitive*: a parameter has one set, for all the calls of its function. It is *field-sensitive*: each
//! field of an object has a set of its own. It finds the call graph as it goes, since what an indirect call enters
//! depends on the sets.
//!
//! Every variable, result, global and field is a *node* of a graph, and holds a set of values. An object is known by
//! its *allocation site*, so all that one `new` ever makes count as one abstract object, here `o1`. `&f` is the
//! closure of the function `f`:
//!
//! ```text
//!     instruction                  constraint                                     solution
//!     p = new[tuple2] 1, &f        o1 ∈ p;  {1} ⊆ o1.0;  {&f} ⊆ o1.1              p = {o1}
//!     g = element p, 1             for each object o in p:  o.1 ⊆ g               g = {&f}
//!     r = apply g, 5               for each closure in g:   {5} ⊆ its parameter,  x = {5}, where f is `fun x -> x`
//!                                                           its result ⊆ r        r = {5}
//! ```
//!
//! The analysis is *flow-insensitive* for the heap: a field's set has everything that is ever stored there. But below
//! a check or a branch, the tested variable gets a new node that takes only the values that passed.
//!
//! | file | job |
//! |---|---|
//! | `values.rs` | the lattice of sets, and the tests that narrow a set |
//! | `constraints.rs` | turns a function's instructions into constraints |
//! | `solver/` | finds the least sets that meet the constraints, with a worklist |
//! | `doomed.rs` | uses the solution to find the checks that must fail |
//!
//! 0-CFA takes cubic time at worst, so the work has a budget. See [`analyse`].

mod constraints;
mod doomed;
mod solver;
mod values;

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use doomed::{Doom, Doomed, doomed};
pub use values::{Filter, Object, Values};

use self::constraints::OperandNodes;
use self::solver::{HeapAbstraction, Node, Solution, Solver};
use super::{Kinds, Location};
use crate::anf::{FuncId, Tables};
use crate::ir::{Block, Program, index};

/// The budget is `FREE_STEPS`, and this many more for each instruction. A step is one value meeting one rule.
const STEPS_PER_INSTRUCTION: usize = 10;
const FREE_STEPS: usize = 1_500_000;

/// The solution. It describes the program as it was when it was analysed.
#[derive(Default)]
pub struct Flow {
    /// The set of each node.
    values: Vec<Values>,
    objects: Vec<Object>,
    targets: FxHashMap<Location, Vec<FuncId>>,
    /// The node of each called function's first result.
    results: ArenaMap<FuncId, Node>,
    /// Only for the functions that may be called.
    operands: ArenaMap<FuncId, OperandNodes>,
}

/// If the budget runs out, tries again with far fewer abstract objects. `None` if that runs out too.
pub fn analyse(program: &Program) -> Option<Flow> {
    analyse_with(program, HeapAbstraction::ByAllocationSite)
        .or_else(|| analyse_with(program, HeapAbstraction::ByShape))
}

fn analyse_with(program: &Program, abstraction: HeapAbstraction) -> Option<Flow> {
    let budget = FREE_STEPS + STEPS_PER_INSTRUCTION * program.size();

    // 1. Start with `main` as the only function that is known to be called.
    let mut solver = Solver::new(program, abstraction, budget);

    // 2. Solve until another function turns out to be called, add its constraints, and go on. A function that is
    //    never called adds none, so it cannot blur the sets of the others.
    let mut operands: ArenaMap<FuncId, OperandNodes> = ArenaMap::new();
    while let Some(function) = solver.solve_until_new_function() {
        operands.insert(function, constraints::add_function(&mut solver, function));
    }

    // 3. That is the fixed point, unless the budget ran out first. A partial solution would be unsound.
    let results = operands.iter().map(|(function, _)| (function, solver.result(function, 0))).collect();
    let Solution { values, objects, targets } = solver.finish()?;

    // 4. Whoever acts on the solution goes through the set of each operand, so that must fit in the budget too.
    let operand_nodes = operands.values().flatten().flatten().flatten();
    let cost_of_reading: usize = operand_nodes.map(|&node| values[node as usize].objects.len()).sum();
    (cost_of_reading <= budget).then_some(Flow { values, objects, targets, results, operands })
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
    pub fn returned_kinds(&self, function: FuncId) -> Kinds {
        self.results.get(function).map_or(Kinds::NONE, |&node| self.kinds(&self.values[node as usize]))
    }

    /// The abstract objects in `values`.
    pub fn objects<'a>(&'a self, values: &'a Values) -> impl Iterator<Item = &'a Object> {
        values.objects.iter().map(|&object| &self.objects[object as usize])
    }

    pub fn kinds(&self, values: &Values) -> Kinds {
        self.objects(values).fold(values.plain, |kinds, object| kinds | object.kind)
    }

    /// `Some(true)` if all of `values` pass `filter`, and `Some(false)` if none does.
    pub fn outcome(&self, values: &Values, filter: Filter, tables: &Tables) -> Option<bool> {
        let can_give = |holds| !values.filtered(filter, holds, &self.objects, tables).is_empty();
        if !can_give(false) {
            Some(true)
        } else if !can_give(true) {
            Some(false)
        } else {
            None
        }
    }
}
