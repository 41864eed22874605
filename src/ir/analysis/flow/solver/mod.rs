//! Finds the least sets that meet the constraints, by a worklist algorithm.
//!
//! Each constraint is a [`Rule`] attached to a node, which says what to do with the values that reach that node.
//! The simplest is an edge, `a ⊆ b`. Loads, stores and indirect calls cannot be edges from the start, because where
//! they lead depends on the solution. Their rules add the edges as objects arrive:
//!
//! ```text
//!     g = element p, 1       p has the rule Load { part: element 1, target: g }
//!     o1 reaches p           the rule adds the edge o1.1 ⊆ g
//!     &f reaches o1.1        the edge takes it to g, whether it came before the edge or after
//! ```
//!
//! The worklist holds the nodes whose sets have grown. A node shows its rules only the objects that are new since its
//! last turn, which is called *difference propagation*. Sets only grow, and the lattice has finite height, so the
//! worklist empties.

mod calls;
mod heap;

use std::collections::VecDeque;
use std::ops::Range;

use la_arena::ArenaMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use heap::{HeapAbstraction, Part};

use self::calls::Calls;
use self::heap::Heap;
use super::values::{Filter, Object, ObjectId, Values};
use crate::anf::{Atom, FuncId, GlobalId, Var};
use crate::ir::analysis::{Kinds, Location};
use crate::ir::{Program, index};

/// A variable of the constraints: something that has a set of values.
pub type Node = u32;

/// Adding to a set costs more the larger it is, so if any set grows past this, the solver gives up as if its budget
/// had run out.
const LARGEST_SET: usize = 4096;

/// What to do with the values that reach a node.
#[derive(Clone, Copy)]
pub enum Rule {
    /// An edge: adds them all to this node.
    FlowTo(Node),
    /// Adds to `target` those for which `filter` may answer `holds`.
    Narrow { filter: Filter, holds: bool, target: Node },
    /// Adds to `target` the objects whose `part` may hold such a value. This is how a test of a tuple's tag narrows
    /// the tuple. It puts an `Admit` rule on that part of each object.
    NarrowByPart { part: Part, filter: Filter, holds: bool, target: Node },
    /// On a field of `object`: adds the object to `target`, once the field has a value that may answer `holds`.
    Admit { object: ObjectId, filter: Filter, holds: bool, target: Node },
    /// For each object, adds an edge from its `part` to `target`.
    Load { part: Part, target: Node },
    /// For each object, adds an edge from `source` to its `part`.
    Store { part: Part, source: Node },
    /// Each object is a closure or a receiver of the indirect call with this number. An earlier function of the same
    /// curried application has `consumed` so many of the arguments.
    Call { call: usize, consumed: usize },
}

pub struct Solution {
    /// The set of each node.
    pub values: Vec<Values>,
    pub objects: Vec<Object>,
    /// The functions that each call through a closure or a method may enter.
    pub targets: FxHashMap<Location, Vec<FuncId>>,
}

#[derive(Default)]
struct NodeData {
    values: Values,
    rules: Vec<Rule>,
    /// `Some` while the node is on the worklist: the objects that its rules have not seen. There are none if only the
    /// plain values have grown.
    unseen: Option<SmallVec<[ObjectId; 4]>>,
}

pub struct Solver<'a> {
    pub program: &'a Program,
    steps_left: usize,
    /// The globals come first.
    nodes: Vec<NodeData>,
    worklist: VecDeque<Node>,
    /// The `FlowTo` rules, so that none is added twice.
    edges: FxHashSet<(Node, Node)>,
    heap: Heap,
    calls: Calls,
    constants: FxHashMap<Atom, Node>,
    /// For each function that is called, the first of its nodes: those of its variables, and then of its results.
    first_nodes: ArenaMap<FuncId, Node>,
    /// The functions that are called, but whose constraints have not been added.
    new_functions: Vec<FuncId>,
}

impl<'a> Solver<'a> {
    pub fn new(program: &'a Program, abstraction: HeapAbstraction, budget: usize) -> Solver<'a> {
        let mut solver = Solver {
            program,
            steps_left: budget,
            nodes: Default::default(),
            worklist: Default::default(),
            edges: Default::default(),
            heap: Heap::new(abstraction),
            calls: Default::default(),
            constants: Default::default(),
            first_nodes: Default::default(),
            new_functions: Default::default(),
        };
        for global in solver.new_nodes(program.tables.globals.len()) {
            solver.add(global, &Values::of_kinds(Kinds::NULL));
        }
        solver.reach(program.main);
        solver
    }

    /// The main loop. Gives a function whose constraints the caller must add before it calls this again. `None` at
    /// the fixed point, or when the budget is spent.
    pub fn solve_until_new_function(&mut self) -> Option<FuncId> {
        while self.new_functions.is_empty() && self.steps_left > 0 {
            // 1. Take a node whose set has grown. If there is none, every constraint is met.
            let node = self.worklist.pop_front()?;

            // 2. Find the difference: its unseen objects. The plain values are two words, and go along whole.
            let data = &mut self.nodes[node as usize];
            let mut objects = data.unseen.take().unwrap_or_default();
            objects.sort_unstable();
            let difference = Values { objects, plain: data.values.plain, integer: data.values.integer };

            // 3. Apply each of its rules to that. They may grow other sets, add rules, and reach new functions.
            for position in 0..data.rules.len() {
                self.apply(self.nodes[node as usize].rules[position], &difference);
            }
        }
        self.new_functions.pop().filter(|_| self.steps_left > 0)
    }

    fn apply(&mut self, rule: Rule, values: &Values) {
        self.steps_left = self.steps_left.saturating_sub(1 + values.objects.len());
        if self.steps_left == 0 {
            return;
        }
        let filtered =
            |filter, holds| values.filtered(filter, holds, &self.heap.objects, &self.program.tables);
        match rule {
            Rule::FlowTo(target) => self.add(target, values),
            Rule::Narrow { filter, holds, target } => self.add(target, &filtered(filter, holds)),
            Rule::NarrowByPart { part, filter, holds, target } => {
                for &object in &values.objects {
                    for field in self.part(object, part) {
                        self.add_rule(field, Rule::Admit { object, filter, holds, target });
                    }
                }
            }
            Rule::Admit { object, filter, holds, target } => {
                if !filtered(filter, holds).is_empty() {
                    self.add(target, &Values::of_object(object));
                }
            }
            Rule::Load { part, target } => {
                for &object in &values.objects {
                    self.part(object, part).for_each(|field| self.add_edge(field, target));
                }
            }
            Rule::Store { part, source } => {
                for &object in &values.objects {
                    self.part(object, part).for_each(|field| self.add_edge(source, field));
                }
            }
            Rule::Call { call, consumed } => {
                for &object in &values.objects {
                    self.resolve_call(call, consumed, object);
                }
            }
        }
    }

    /// Joins `values` into the set of `node`, and puts the node on the worklist if its set grows.
    pub fn add(&mut self, node: Node, values: &Values) {
        let data = &mut self.nodes[node as usize];
        let was_on_worklist = data.unseen.is_some();
        if data.values.join_plain(values) {
            data.unseen.get_or_insert_default();
        }
        for &object in &values.objects {
            if let Err(position) = data.values.objects.binary_search(&object) {
                data.values.objects.insert(position, object);
                data.unseen.get_or_insert_default().push(object);
            }
        }
        if data.values.objects.len() > LARGEST_SET {
            self.steps_left = 0;
        }
        if data.unseen.is_some() && !was_on_worklist {
            self.worklist.push_back(node);
        }
    }

    /// The new rule has missed the values that the node has already, so it is applied to them at once.
    pub fn add_rule(&mut self, node: Node, rule: Rule) {
        let data = &mut self.nodes[node as usize];
        data.rules.push(rule);
        if !data.values.is_empty() {
            let values = data.values.clone();
            crate::with_room_to_recurse(|| self.apply(rule, &values));
        }
    }

    /// The constraint `from ⊆ to`.
    pub fn add_edge(&mut self, from: Node, to: Node) {
        if self.edges.insert((from, to)) {
            self.add_rule(from, Rule::FlowTo(to));
        }
    }

    /// `None` if the budget ran out.
    pub fn finish(self) -> Option<Solution> {
        (self.steps_left > 0).then(|| Solution {
            values: self.nodes.into_iter().map(|node| node.values).collect(),
            objects: self.heap.objects,
            targets: self.calls.into_targets(),
        })
    }

    /// They start at the bottom of the lattice.
    pub fn new_nodes(&mut self, count: usize) -> Range<Node> {
        let first = self.nodes.len();
        self.nodes.resize_with(first + count, NodeData::default);
        first as Node..self.nodes.len() as Node
    }

    /// Notes that the function is called, and gives the first of its nodes.
    fn reach(&mut self, id: FuncId) -> Node {
        if !self.first_nodes.contains_idx(id) {
            let function = &self.program.functions[id];
            let first = self.new_nodes(function.vars.len() + function.results.len()).start;
            self.first_nodes.insert(id, first);
            self.new_functions.push(id);
        }
        self.first_nodes[id]
    }

    pub fn var(&mut self, function: FuncId, var: Var) -> Node {
        self.reach(function) + index(var) as Node
    }

    pub fn result(&mut self, function: FuncId, position: usize) -> Node {
        self.reach(function) + (self.program.functions[function].vars.len() + position) as Node
    }

    pub fn global(&self, global: GlobalId) -> Node {
        index(global) as Node
    }

    /// A node that holds just this constant. The analysis follows only tagged values, so that of any other is empty.
    pub fn constant(&mut self, atom: Atom) -> Node {
        if let Some(&node) = self.constants.get(&atom) {
            return node;
        }
        let values = match atom {
            Atom::Static(shape) => Values::of_object(self.allocate(Some(shape))),
            Atom::Int(number) => Values { integer: Some(number), ..Values::of_kinds(Kinds::INTEGER) },
            Atom::Boolean(_) | Atom::Null | Atom::Text(_) => Values::of_kinds(Kinds::of_atom(atom)),
            _ => Values::default(),
        };
        let node = self.new_nodes(1).start;
        self.add(node, &values);
        self.constants.insert(atom, node);
        node
    }
}
