//! Escape analysis for scalar replacement, by union-find.
//!
//! Variables that hand a value to each other, through a jump, a call or a return, form a *web*. A web can be replaced
//! if all that enters it is new objects of one shape, and all that is done with them is to load their fields. If the
//! web is a single variable, nothing else can name its object, so the fields may be stored to as well.

use la_arena::ArenaMap;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashSet;

use super::position;
use crate::anf::{Atom, Callee, FuncId, Op, ShapeId, Var};
use crate::ir::analysis::{CallGraph, code_of, shapes_used};
use crate::ir::{Function, MOST_RESULTS, Program, Terminator, index};

/// A larger object is cheaper to hand on whole.
const MOST_TRAVELLING_FIELDS: usize = 6;

/// Any store may need a parameter at any join. Where a function has more such pairs, what is stored to stays whole.
const MOST_STORES_TIMES_BLOCKS: usize = 1 << 20;

/// The members of webs are numbered: each function's variables, and then its results.
pub struct Webs {
    /// For each function, the numbers of its first variable and its first result.
    firsts: ArenaMap<FuncId, (usize, usize)>,
    sets: UnionFind<usize>,
    /// By a web's representative.
    shapes: Vec<Option<ShapeId>>,
}

/// The member that stands for every other use of a value. A web that joins it stays as it is.
const ESCAPED: usize = 0;

impl Webs {
    pub fn var(&self, function: FuncId, var: Var) -> usize {
        self.firsts[function].0 + index(var)
    }

    pub fn result(&self, function: FuncId, position: usize) -> usize {
        self.firsts[function].1 + position
    }

    fn atom(&self, function: FuncId, atom: Atom) -> usize {
        atom.var().map_or(ESCAPED, |var| self.var(function, var))
    }

    /// The shape of the member's objects, if its web is to be replaced.
    pub fn shape(&self, member: usize) -> Option<ShapeId> {
        self.shapes[self.sets.find(member)]
    }

    pub fn new(program: &Program) -> Webs {
        // 1. Number the members.
        let mut count = 1;
        let mut firsts = ArenaMap::new();
        for (id, function) in program.functions.iter() {
            firsts.insert(id, (count, count + function.vars.len()));
            count += function.vars.len() + function.results.len();
        }
        let mut webs = Webs { firsts, sets: UnionFind::new(count), shapes: vec![None; count] };
        // 2. Join those that hand a value to each other.
        let graph = CallGraph::new(program);
        // Even a shape that only dead code uses must keep the functions that it was declared with.
        let dead_code = program.functions.iter().filter(|&(id, _)| !graph.reaches(id));
        let dead_shapes = FxHashSet::from_iter(dead_code.flat_map(|(_, function)| shapes_used(function)));
        let pinned =
            FxHashSet::from_iter(dead_shapes.into_iter().flat_map(|shape| code_of(&program.tables, shape)));
        for (id, function) in program.functions.iter() {
            let escapes = !graph.reaches(id) || graph.escapes(id) || pinned.contains(&id);
            for (a, b) in webs.links(program, id, function, escapes) {
                webs.sets.union(a, b);
            }
        }
        // 3. Give each web the shape of its objects, unless something rules it out.
        webs.find_shapes(program);
        webs.limit_results(program);
        webs
    }

    /// The pairs of members that are in one web because of this function.
    fn links(
        &self,
        program: &Program,
        id: FuncId,
        function: &Function,
        escapes: bool,
    ) -> Vec<(usize, usize)> {
        let mut links = Vec::new();
        let members = |atoms: &[Atom]| atoms.iter().map(|&atom| self.atom(id, atom)).collect::<Vec<_>>();
        let vars =
            |owner: FuncId, vars: &[Var]| vars.iter().map(|&var| self.var(owner, var)).collect::<Vec<_>>();
        let results = |owner: FuncId| {
            (0..program.functions[owner].results.len()).map(|at| self.result(owner, at)).collect()
        };
        let interface =
            |owner: FuncId| [vars(owner, program.functions[owner].params()), results(owner)].concat();
        // Links the two lists in pairs. Any of `these` that has no partner escapes.
        let mut link = |these: Vec<usize>, those: Vec<usize>| {
            links.extend(these.into_iter().zip(those.into_iter().chain(std::iter::repeat(ESCAPED))));
        };
        let called =
            |callee| if let Callee::Function(callee) = callee { interface(callee) } else { Vec::new() };
        if escapes {
            link(interface(id), Vec::new());
        }
        for block in function.blocks.values() {
            for inst in &block.insts {
                let touched = || [members(&inst.args), vars(id, &inst.results)].concat();
                match inst.op {
                    Op::Call(callee) => link(touched(), called(callee)),
                    Op::New(_) => link(members(&inst.args), Vec::new()),
                    // The object that is accessed does not escape by that. What is loaded or stored does.
                    Op::Load(place) | Op::Store(place, _) if place.operand_count() > 0 => {
                        link(touched().split_off(1), Vec::new())
                    }
                    _ => link(touched(), Vec::new()),
                }
            }
            let args = members(block.terminator.args());
            match block.terminator {
                Terminator::Jump(target, _) => link(args, vars(id, &function.blocks[target].params)),
                Terminator::Return(_) => link(args, results(id)),
                Terminator::TailCall(callee, _) => link([args, results(id)].concat(), called(callee)),
                _ => link(args, Vec::new()),
            }
        }
        links
    }

    fn find_shapes(&mut self, program: &Program) {
        let mut sizes = vec![0; self.shapes.len()];
        for member in 0..sizes.len() {
            sizes[self.sets.find_mut(member)] += 1;
        }
        let insts = || {
            program.functions.iter().flat_map(|(id, function)| function.insts().map(move |inst| (id, inst)))
        };
        let mut rejected = vec![self.sets.find(ESCAPED)];
        for (id, inst) in insts() {
            let Op::New(shape) = inst.op else { continue };
            let web = self.sets.find(self.var(id, inst.results[0]));
            let is_too_large =
                sizes[web] > 1 && program.tables.shapes[shape].field_count() > MOST_TRAVELLING_FIELDS;
            if *self.shapes[web].get_or_insert(shape) != shape || is_too_large {
                rejected.push(web);
            }
        }
        let has_room = |function: &Function| {
            let stores = function.insts().filter(|inst| matches!(inst.op, Op::Store(..))).count();
            stores * function.blocks.len() <= MOST_STORES_TIMES_BLOCKS
        };
        let has_room: ArenaMap<FuncId, bool> =
            program.functions.iter().map(|(id, it)| (id, has_room(it))).collect();
        for (id, inst) in insts().filter(|(_, inst)| matches!(inst.op, Op::Load(_) | Op::Store(..))) {
            let web = self.sets.find(inst.args.first().map_or(ESCAPED, |&object| self.atom(id, object)));
            let is_forbidden_store = (sizes[web] > 1 || !has_room[id]) && matches!(inst.op, Op::Store(..));
            if self.shapes[web].is_some_and(|shape| {
                is_forbidden_store || position(inst, &program.tables.shapes[shape]).is_none()
            }) {
                rejected.push(web);
            }
        }
        for web in rejected {
            self.shapes[web] = None;
        }
    }

    /// The fields of a returned object may be objects too, which a later run would take apart in turn.
    fn limit_results(&mut self, program: &Program) {
        for (id, function) in program.functions.iter() {
            let webs =
                Vec::from_iter((0..function.results.len()).map(|at| self.sets.find(self.result(id, at))));
            // A web without fields counts as one, since it may yet be kept whole for another function's sake.
            let width = |&web: &usize| {
                self.shapes[web].map_or(1, |shape| program.tables.shapes[shape].field_count().max(1))
            };
            if webs.iter().map(width).sum::<usize>() > MOST_RESULTS {
                webs.into_iter().for_each(|web| self.shapes[web] = None);
            }
        }
    }
}
