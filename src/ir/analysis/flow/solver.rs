//! Passes values along the flow graph until nothing grows. A node hands each object to its rules only once.

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use la_arena::ArenaMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::values::{Filter, Object, ObjectId, Values};
use crate::anf::{Atom, Callee, FieldId, FuncId, GlobalId, Shape, ShapeId, Var};
use crate::ir::analysis::Kinds;
use crate::ir::{Block, Program, index};

pub type Node = u32;

/// A longer tuple has one node for all its elements.
const LONGEST_DETAILED_TUPLE: usize = 32;
/// Adding to a set costs more the larger it is, so a larger one spends the whole budget.
const LARGEST_SET: usize = 4096;

/// Which objects are told apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    BySite,
    ByShape,
}

/// Which fields of an object an access may touch.
#[derive(Clone, Copy)]
pub enum Part {
    /// Of a tuple, by index if that is known.
    Element(Option<i64>),
    Field(FieldId),
    Capture(u32),
    Item,
}

/// What to do with the values that reach a node.
#[derive(Clone, Copy)]
pub enum Rule {
    FlowTo(Node),
    Narrow(Filter, bool, Node),
    /// Passes on the objects whose part may give the filter this outcome.
    NarrowByPart(Part, Filter, bool, Node),
    /// Passes on the object, once a value comes that may give the filter this outcome.
    Admit(ObjectId, Filter, bool, Node),
    Load(Part, Node),
    Store(Part, Node),
    /// The values are callees or receivers of this call, which has passed so many arguments already.
    Call(usize, usize),
}

/// An instruction or a terminator: its function, its block, and its position there.
pub type Location = (FuncId, Block, usize);

pub struct Solution {
    pub values: Vec<Values>,
    pub objects: Vec<Object>,
    /// The functions that each call through a closure or a method may enter.
    pub targets: FxHashMap<Location, Vec<FuncId>>,
}

struct Call {
    location: Location,
    targets: Vec<FuncId>,
    callee: Callee,
    /// Without the closure or the receiver.
    args: Rc<[Node]>,
    result: Node,
}

#[derive(Default)]
struct NodeData {
    values: Values,
    rules: Vec<Rule>,
    /// The objects that the rules have not seen; `None` if they have seen everything.
    news: Option<SmallVec<[ObjectId; 4]>>,
}

pub struct Solver<'a> {
    pub program: &'a Program,
    detail: Detail,
    steps_left: usize,
    nodes: Vec<NodeData>,
    grown: VecDeque<Node>,
    edges: FxHashSet<(Node, Node)>,
    objects: Vec<Object>,
    by_shape: FxHashMap<Option<ShapeId>, ObjectId>,
    partials: FxHashMap<(ObjectId, u32), ObjectId>,
    calls: Vec<Call>,
    continued_calls: FxHashSet<(Node, usize, usize)>,
    constants: FxHashMap<Atom, Node>,
    /// For each function that has been called, the first of its nodes: its variables, then its results.
    frames: ArenaMap<FuncId, Node>,
    unvisited: Vec<FuncId>,
}

impl<'a> Solver<'a> {
    pub fn new(program: &'a Program, detail: Detail, budget: usize) -> Solver<'a> {
        let mut solver = Solver {
            program,
            detail,
            steps_left: budget,
            nodes: Default::default(),
            grown: Default::default(),
            edges: Default::default(),
            objects: Default::default(),
            by_shape: Default::default(),
            partials: Default::default(),
            calls: Default::default(),
            continued_calls: Default::default(),
            constants: Default::default(),
            frames: Default::default(),
            unvisited: Default::default(),
        };
        for global in solver.new_nodes(program.tables.globals.len()) {
            solver.add(global, &Values::of_kinds(Kinds::NULL));
        }
        solver.frame(program.main);
        solver
    }

    /// Works until a function needs its constraints added, or nothing grows, or the budget is spent.
    pub fn next_function(&mut self) -> Option<FuncId> {
        while self.unvisited.is_empty() && self.steps_left > 0 {
            let node = self.grown.pop_front()?;
            let data = &mut self.nodes[node as usize];
            let mut objects = data.news.take().unwrap_or_default();
            objects.sort_unstable();
            let news = Values { objects, plain: data.values.plain, integer: data.values.integer };
            for position in 0..data.rules.len() {
                self.follow(self.nodes[node as usize].rules[position], &news);
            }
        }
        self.unvisited.pop().filter(|_| self.steps_left > 0)
    }

    /// `None` if the budget ran out.
    pub fn finish(self) -> Option<Solution> {
        (self.steps_left > 0).then(|| Solution {
            values: self.nodes.into_iter().map(|node| node.values).collect(),
            objects: self.objects,
            targets: self.calls.into_iter().map(|call| (call.location, call.targets)).collect(),
        })
    }

    pub fn new_nodes(&mut self, count: usize) -> Range<Node> {
        let first = self.nodes.len();
        self.nodes.resize_with(first + count, NodeData::default);
        first as Node..self.nodes.len() as Node
    }

    fn frame(&mut self, id: FuncId) -> Node {
        if !self.frames.contains_idx(id) {
            let function = &self.program.functions[id];
            let first = self.new_nodes(function.vars.len() + function.results.len()).start;
            self.frames.insert(id, first);
            self.unvisited.push(id);
        }
        self.frames[id]
    }

    pub fn var(&mut self, function: FuncId, var: Var) -> Node {
        self.frame(function) + index(var) as Node
    }

    pub fn result(&mut self, function: FuncId, position: usize) -> Node {
        self.frame(function) + (self.program.functions[function].vars.len() + position) as Node
    }

    pub fn global(&self, global: GlobalId) -> Node {
        index(global) as Node
    }

    pub fn constant(&mut self, atom: Atom) -> Node {
        if let Some(&node) = self.constants.get(&atom) {
            return node;
        }
        let values = match atom {
            Atom::Static(shape) => Values::of_object(self.object(Some(shape))),
            Atom::Int(number) => Values { integer: Some(number), ..Values::of_kinds(Kinds::INTEGER) },
            Atom::Boolean(_) | Atom::Null | Atom::Text(_) => Values::of_kinds(Kinds::of_atom(atom)),
            _ => Values::default(),
        };
        let node = self.new_nodes(1).start;
        self.add(node, &values);
        self.constants.insert(atom, node);
        node
    }

    /// The object for a place that makes this shape, or an array.
    pub fn object(&mut self, shape: Option<ShapeId>) -> ObjectId {
        if let Some(&object) = self.by_shape.get(&shape).filter(|_| self.detail == Detail::ByShape) {
            return object;
        }
        let (kind, field_nodes) = match shape.map(|shape| &self.program.tables.shapes[shape]) {
            None => (Kinds::SEQUENCE, 1),
            Some(&Shape::Tuple(length)) if length as usize > LONGEST_DETAILED_TUPLE => (Kinds::LONG_TUPLE, 1),
            Some(shape) => (Kinds::of_shape(shape), shape.field_count()),
        };
        let first_field = self.new_nodes(field_nodes).start;
        self.objects.push(Object {
            kind,
            shape,
            partial: None,
            first_field,
            field_nodes: field_nodes as u32,
        });
        self.by_shape.insert(shape, self.objects.len() as ObjectId - 1);
        self.objects.len() as ObjectId - 1
    }

    pub fn field(&self, object: ObjectId, position: usize) -> Node {
        let object = &self.objects[object as usize];
        object.first_field + (position as u32).min(object.field_nodes - 1)
    }

    /// An access reaches only objects that it suits, so any other that seems to come has no such part.
    fn part(&self, id: ObjectId, part: Part) -> Range<Node> {
        let object = &self.objects[id as usize];
        let shape =
            object.shape.filter(|_| object.partial.is_none()).map(|shape| &self.program.tables.shapes[shape]);
        let position = match (part, shape) {
            (Part::Element(None), Some(Shape::Tuple(_))) => {
                return object.first_field..object.first_field + object.field_nodes;
            }
            (Part::Element(Some(index)), Some(&Shape::Tuple(length))) => {
                u32::try_from(index).ok().filter(|&i| i < length)
            }
            (Part::Field(field), Some(shape)) => shape.position(field),
            (Part::Capture(position), Some(Shape::Closure(closure))) => {
                Some(position).filter(|&p| p < closure.captures)
            }
            (Part::Item, _) => (object.kind == Kinds::SEQUENCE).then_some(0),
            _ => None,
        };
        position.map(|position| self.field(id, position as usize)).map_or(0..0, |node| node..node + 1)
    }

    pub fn add(&mut self, node: Node, values: &Values) {
        let data = &mut self.nodes[node as usize];
        let was_waiting = data.news.is_some();
        if data.values.add_plain(values) {
            data.news.get_or_insert_default();
        }
        for &object in &values.objects {
            if let Err(position) = data.values.objects.binary_search(&object) {
                data.values.objects.insert(position, object);
                data.news.get_or_insert_default().push(object);
            }
        }
        if data.values.objects.len() > LARGEST_SET {
            self.steps_left = 0;
        }
        if data.news.is_some() && !was_waiting {
            self.grown.push_back(node);
        }
    }

    pub fn add_rule(&mut self, node: Node, rule: Rule) {
        let data = &mut self.nodes[node as usize];
        data.rules.push(rule);
        if !data.values.is_empty() {
            let values = data.values.clone();
            crate::with_room_to_recurse(|| self.follow(rule, &values));
        }
    }

    pub fn connect(&mut self, from: Node, to: Node) {
        if self.edges.insert((from, to)) {
            self.add_rule(from, Rule::FlowTo(to));
        }
    }

    pub fn add_call(&mut self, location: Location, callee: Callee, args: &[Node], results: &[Node]) {
        match callee {
            Callee::Function(function) => self.enter(function, 0, args, results),
            Callee::Extern(_) => {}
            _ => {
                self.calls.push(Call {
                    location,
                    targets: Vec::new(),
                    callee,
                    args: args[1..].into(),
                    result: results[0],
                });
                self.add_rule(args[0], Rule::Call(self.calls.len() - 1, 0));
            }
        }
    }

    /// Passes `args` to the function's parameters from `first` on.
    fn enter(&mut self, function: FuncId, first: usize, args: &[Node], results: &[Node]) {
        self.frame(function);
        for (&arg, &param) in args.iter().zip(self.program.functions[function].params().iter().skip(first)) {
            let param = self.var(function, param);
            self.connect(arg, param);
        }
        for (position, &result) in results.iter().enumerate() {
            let returned = self.result(function, position);
            self.connect(returned, result);
        }
    }

    fn follow(&mut self, rule: Rule, values: &Values) {
        self.steps_left = self.steps_left.saturating_sub(1 + values.objects.len());
        if self.steps_left == 0 {
            return;
        }
        let filtered = |filter, holds| values.filtered(filter, holds, &self.objects, &self.program.tables);
        match rule {
            Rule::FlowTo(target) => self.add(target, values),
            Rule::Narrow(filter, holds, target) => self.add(target, &filtered(filter, holds)),
            Rule::Admit(_, filter, holds, _) if filtered(filter, holds).is_empty() => {}
            Rule::Admit(object, _, _, target) => self.add(target, &Values::of_object(object)),
            Rule::Call(call, passed) => {
                values.objects.iter().for_each(|&object| self.call(call, passed, object))
            }
            Rule::Load(part, other) | Rule::Store(part, other) | Rule::NarrowByPart(part, _, _, other) => {
                for &object in &values.objects {
                    for field in self.part(object, part) {
                        match rule {
                            Rule::NarrowByPart(_, filter, holds, _) => {
                                self.add_rule(field, Rule::Admit(object, filter, holds, other));
                            }
                            Rule::Load(..) => self.connect(field, other),
                            _ => self.connect(other, field),
                        }
                    }
                }
            }
        }
    }

    fn call(&mut self, call: usize, passed: usize, id: ObjectId) {
        let (object, Call { callee, args, result, .. }) = (self.objects[id as usize], &self.calls[call]);
        let (all_args, result) = (Rc::clone(args), *result);
        let args = &all_args[passed..];
        let Some(shape) = object.shape.map(|shape| &self.program.tables.shapes[shape]) else { return };
        let (code, takes) = match (*callee, shape.closure()) {
            (Callee::Method(selector), _) => (shape.method(selector), args.len()),
            (_, closure) => {
                (closure.map(|c| c.code), object.arity(&self.program.tables).unwrap_or(0) as usize)
            }
        };
        let Some(code) = code else { return };
        let (whole, given) = object.partial.unwrap_or((id, 0));
        if args.len() >= takes {
            self.calls[call].targets.push(code);
        }
        let results = [result];
        let results = if args.len() == takes { &results[..] } else { &[] };
        self.enter(code, 1 + given as usize, &args[..takes.min(args.len())], results);
        let own = self.var(code, self.program.functions[code].params()[0]);
        self.add(own, &Values::of_object(whole));
        if args.len() < takes {
            let partial = (whole, given + args.len() as u32);
            let partial = *self.partials.entry(partial).or_insert_with(|| {
                self.objects.push(Object { partial: Some(partial), ..object });
                self.objects.len() as ObjectId - 1
            });
            self.add(result, &Values::of_object(partial));
        } else if args.len() > takes {
            let returned = self.result(code, 0);
            if self.continued_calls.insert((returned, call, passed + takes)) {
                self.add_rule(returned, Rule::Call(call, passed + takes));
            }
        }
    }
}
