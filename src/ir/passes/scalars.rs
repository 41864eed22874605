//! Scalar replacement: an object that is only ever taken apart is never made, and its fields travel as
//! variables: through joins and loops, as arguments, and as several results.
//!
//! Variables that hand a value to each other form a web. A web is replaced if all that enters it is new
//! objects of one shape, and all that is done with them is to load fields. If the web is a single variable,
//! its fields may be stored to as well.

use la_arena::ArenaMap;
use petgraph::unionfind::UnionFind;

use crate::anf::{Atom, Callee, FuncId, Op, Place, Shape, ShapeId, Tables, Var, Variable};
use crate::ir::analysis::CallGraph;
use crate::ir::edit::Substitution;
use crate::ir::ssa::{self, Assignable};
use crate::ir::{Args, Function, Inst, MOST_RESULTS, Program, Terminator, index};

/// A larger object is cheaper to hand on whole.
const MOST_TRAVELLING_FIELDS: usize = 6;
/// Any store may need a parameter at any join. Where a function has more such pairs, what is stored to stays whole.
const MOST_STORES_TIMES_BLOCKS: usize = 1 << 20;

pub fn run(program: &mut Program) {
    let webs = Webs::new(program);
    for (id, function) in program.functions.iter_mut() {
        let shapes = function.vars.iter().filter_map(|(var, _)| Some((var, webs.shape(webs.var(id, var))?)));
        let shapes: ArenaMap<Var, ShapeId> = shapes.collect();
        if shapes.values().next().is_some() {
            replace(function, &shapes, &program.tables);
        }
        let results = std::mem::take(&mut function.results).into_iter().enumerate();
        function.results = results
            .flat_map(|(at, rep)| {
                webs.shape(webs.result(id, at)).map_or(vec![rep], |shape| program.tables.field_reps(shape))
            })
            .collect();
    }
}

/// The field that a load or store touches in an object of this shape.
fn position(inst: &Inst, shape: &Shape) -> Option<usize> {
    let (Op::Load(place) | Op::Store(place, _)) = inst.op else { return None };
    let position = match (place, shape) {
        (Place::Element(_), Shape::Tuple(_)) => inst.args[1].as_integer()?.try_into().ok()?,
        (Place::Field(field, _), _) => shape.position(field)? as usize,
        (Place::Capture(position), Shape::Closure(_)) => position as usize,
        _ => return None,
    };
    (position < shape.field_count()).then_some(position)
}

/// Members are numbered: each function's variables, then its results. Member 0 stands for everything else, so
/// a web that joins it stays as it is.
struct Webs {
    /// For each function, the numbers of its first variable and its first result.
    firsts: ArenaMap<FuncId, (usize, usize)>,
    sets: UnionFind<usize>,
    /// By a web's representative.
    shapes: Vec<Option<ShapeId>>,
}

const OUTSIDE: usize = 0;

impl Webs {
    fn var(&self, function: FuncId, var: Var) -> usize {
        self.firsts[function].0 + index(var)
    }

    fn result(&self, function: FuncId, position: usize) -> usize {
        self.firsts[function].1 + position
    }

    fn atom(&self, function: FuncId, atom: Atom) -> usize {
        atom.var().map_or(OUTSIDE, |var| self.var(function, var))
    }

    fn shape(&self, member: usize) -> Option<ShapeId> {
        self.shapes[self.sets.find(member)]
    }

    fn new(program: &Program) -> Webs {
        let mut count = 1;
        let mut firsts = ArenaMap::new();
        for (id, function) in program.functions.iter() {
            firsts.insert(id, (count, count + function.vars.len()));
            count += function.vars.len() + function.results.len();
        }
        let mut webs = Webs { firsts, sets: UnionFind::new(count), shapes: vec![None; count] };
        let graph = CallGraph::new(program);
        for (id, function) in program.functions.iter() {
            for (a, b) in webs.links(program, id, function, !graph.reaches(id) || graph.is_exposed(id)) {
                webs.sets.union(a, b);
            }
        }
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
        is_exposed: bool,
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
        let mut link = |these: Vec<usize>, those: Vec<usize>| {
            links.extend(these.into_iter().zip(those.into_iter().chain(std::iter::repeat(OUTSIDE))));
        };
        let called =
            |callee| if let Callee::Function(callee) = callee { interface(callee) } else { Vec::new() };
        if is_exposed {
            link(interface(id), Vec::new());
        }
        for block in function.blocks.values() {
            for inst in &block.insts {
                let touched = || [members(&inst.args), vars(id, &inst.results)].concat();
                match inst.op {
                    Op::Call(callee) => link(touched(), called(callee)),
                    Op::New(_) => link(members(&inst.args), Vec::new()),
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
        (0..sizes.len()).for_each(|member| sizes[self.sets.find_mut(member)] += 1);
        let insts = || {
            program.functions.iter().flat_map(|(id, function)| function.insts().map(move |inst| (id, inst)))
        };
        let mut rejected = vec![self.sets.find(OUTSIDE)];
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
            let web = self.sets.find(inst.args.first().map_or(OUTSIDE, |&object| self.atom(id, object)));
            let must_store = (sizes[web] > 1 || !has_room[id]) && matches!(inst.op, Op::Store(..));
            if self.shapes[web]
                .is_some_and(|shape| must_store || position(inst, &program.tables.shapes[shape]).is_none())
            {
                rejected.push(web);
            }
        }
        rejected.into_iter().for_each(|web| self.shapes[web] = None);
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

/// Replaces the variables that `shapes` has by their fields.
fn replace(function: &mut Function, shapes: &ArenaMap<Var, ShapeId>, tables: &Tables) {
    let mut fields: ArenaMap<Var, Vec<Var>> = ArenaMap::new();
    for (var, &shape) in shapes.iter() {
        let name = function.vars[var].name.clone();
        let new = tables
            .field_reps(shape)
            .into_iter()
            .map(|rep| function.vars.alloc(Variable { name: name.clone(), rep }));
        fields.insert(var, new.collect());
    }
    let stored_to = function.insts().filter(|inst| matches!(inst.op, Op::Store(..)));
    let stored_to =
        stored_to.filter_map(|inst| inst.args[0].var()).filter(|&object| fields.contains_idx(object));
    let cells = |object: Var| {
        fields[object].iter().map(|&field| Assignable::new(function.vars[field].clone())).collect()
    };
    let mut mutable: ArenaMap<Var, Vec<Assignable>> = ArenaMap::new();
    stored_to.for_each(|object| _ = mutable.entry(object).or_insert_with(|| cells(object)));

    let spread = |var: Var| fields.get(var).cloned().unwrap_or(vec![var]);
    let spread_args = |args: &[Atom]| -> Args {
        let each =
            |&arg: &Atom| arg.var().map_or(vec![arg], |var| spread(var).into_iter().map(Atom::Var).collect());
        args.iter().flat_map(each).collect()
    };
    let mut substitution = Substitution::default();
    for (block, data) in function.blocks.iter_mut() {
        data.params = data.params.iter().copied().flat_map(spread).collect();
        data.insts.retain_mut(|inst| {
            if inst.callee().is_some() {
                (inst.args, inst.results) =
                    (spread_args(&inst.args), inst.results.iter().copied().flat_map(spread).collect());
                return true;
            }
            let object = if let Op::New(_) = inst.op {
                Some(inst.results[0])
            } else {
                inst.args.first().and_then(|arg| arg.var())
            };
            let Some(object) = object.filter(|&object| fields.contains_idx(object)) else { return true };
            match (
                position(inst, &tables.shapes[shapes[object]]),
                mutable.get_mut(object),
                inst.results.first(),
            ) {
                (None, None, _) => fields[object]
                    .iter()
                    .zip(&inst.args)
                    .for_each(|(&f, &value)| substitution.insert(f, value)),
                (None, Some(cells), _) => {
                    cells.iter_mut().zip(&inst.args).for_each(|(cell, &value)| cell.write(block, value))
                }
                (Some(at), None, _) => substitution.insert(inst.results[0], fields[object][at].into()),
                (Some(at), Some(cells), Some(&result)) => cells[at].read(block, result, &mut substitution),
                (Some(at), Some(cells), None) => cells[at].write(block, inst.args[inst.args.len() - 1]),
            }
            false
        });
        if let Terminator::Jump(_, args) | Terminator::Return(args) | Terminator::TailCall(_, args) =
            &mut data.terminator
        {
            *args = spread_args(args);
        }
    }
    ssa::complete(function, mutable.into_iter().flat_map(|(_, cells)| cells), substitution);
}
