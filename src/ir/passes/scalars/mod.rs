//! Scalar replacement of aggregates (SROA): an object that is only ever taken apart is never made. Its fields travel as
//! variables instead: through phis, as arguments, and as several results.
//!
//! ```text
//!     p = new[tuple2] a, b
//!     jump b1(p)                 becomes      jump b1(a, b)
//!   b1(q):                                  b1(q0, q1):
//!     x = element q, 1                        (x is replaced by q1)
//! ```
//!
//! `webs.rs` is the escape analysis that finds such objects. This file rewrites the code.

mod webs;

use la_arena::ArenaMap;

use self::webs::Webs;
use crate::anf::{Atom, Op, Place, Shape, ShapeId, Tables, Var, Variable};
use crate::ir::edit::Substitution;
use crate::ir::ssa::{self, Assignable};
use crate::ir::{Args, Block, Function, Inst, Program, Terminator};

pub fn run(program: &mut Program) {
    let webs = Webs::new(program);
    for (id, function) in program.functions.iter_mut() {
        let shapes = function.vars.iter().filter_map(|(var, _)| Some((var, webs.shape(webs.var(id, var))?)));
        let shapes: ArenaMap<Var, ShapeId> = shapes.collect();
        if shapes.values().next().is_some() {
            replace(function, &shapes, &program.tables);
        }
        let old_results = std::mem::take(&mut function.results);
        for (position, rep) in old_results.into_iter().enumerate() {
            match webs.shape(webs.result(id, position)) {
                Some(shape) => function.results.extend(program.tables.field_reps(shape)),
                None => function.results.push(rep),
            }
        }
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

/// Replaces each variable that `shapes` has by one variable for each of its fields.
fn replace(function: &mut Function, shapes: &ArenaMap<Var, ShapeId>, tables: &Tables) {
    // 1. Make the new variables.
    let mut fields: ArenaMap<Var, Vec<Var>> = ArenaMap::new();
    for (object, &shape) in shapes.iter() {
        let name = function.vars[object].name.clone();
        let reps = tables.field_reps(shape).into_iter();
        fields.insert(
            object,
            reps.map(|rep| function.vars.alloc(Variable { name: name.clone(), rep })).collect(),
        );
    }

    // 2. The fields of an object that is stored to are assigned more than once, so they will need SSA construction.
    let mut mutable: ArenaMap<Var, Vec<Assignable>> = ArenaMap::new();
    for inst in function.insts() {
        if let (Op::Store(..), Some(&Atom::Var(object))) = (inst.op, inst.args.first())
            && let Some(own_fields) = fields.get(object)
        {
            let assignable = |&field: &Var| Assignable::new(function.vars[field].clone());
            mutable.entry(object).or_insert_with(|| own_fields.iter().map(assignable).collect());
        }
    }

    // 3. Wherever an object is handed on, hand on its fields. Remove the instructions that make it or touch it.
    let mut rewriter = Rewriter { shapes, tables, fields, mutable, substitution: Substitution::default() };
    for (block, data) in function.blocks.iter_mut() {
        data.params = rewriter.spread_vars(&data.params);
        data.insts.retain_mut(|inst| rewriter.is_kept(block, inst));
        if let Terminator::Jump(_, args) | Terminator::Return(args) | Terminator::TailCall(_, args) =
            &mut data.terminator
        {
            *args = rewriter.spread_args(args);
        }
    }

    // 4. Place the phis that the stores call for.
    ssa::complete(
        function,
        rewriter.mutable.into_iter().flat_map(|(_, fields)| fields),
        rewriter.substitution,
    );
}

struct Rewriter<'a> {
    shapes: &'a ArenaMap<Var, ShapeId>,
    tables: &'a Tables,
    /// The variables that take the place of each object.
    fields: ArenaMap<Var, Vec<Var>>,
    /// The same, for the objects that are stored to.
    mutable: ArenaMap<Var, Vec<Assignable>>,
    substitution: Substitution,
}

impl Rewriter<'_> {
    fn spread_vars(&self, vars: &[Var]) -> Vec<Var> {
        vars.iter()
            .flat_map(|var| self.fields.get(*var).map_or(std::slice::from_ref(var), Vec::as_slice))
            .copied()
            .collect()
    }

    fn spread_args(&self, args: &[Atom]) -> Args {
        let mut spread = Args::new();
        for &arg in args {
            match arg.var().and_then(|var| self.fields.get(var)) {
                Some(fields) => spread.extend(fields.iter().copied().map(Atom::Var)),
                None => spread.push(arg),
            }
        }
        spread
    }

    fn is_kept(&mut self, block: Block, inst: &mut Inst) -> bool {
        match (inst.op, inst.args.first()) {
            (Op::Call(_), _) => {
                inst.args = self.spread_args(&inst.args);
                inst.results = self.spread_vars(&inst.results).into();
                true
            }
            (Op::New(_), _) if self.fields.contains_idx(inst.results[0]) => {
                self.initialise(block, inst.results[0], &inst.args);
                false
            }
            (Op::Load(_) | Op::Store(..), Some(&Atom::Var(object))) if self.fields.contains_idx(object) => {
                self.access(block, object, inst);
                false
            }
            _ => true,
        }
    }

    fn initialise(&mut self, block: Block, object: Var, values: &[Atom]) {
        for (position, &value) in values.iter().enumerate() {
            match self.mutable.get_mut(object) {
                Some(fields) => fields[position].write(block, value),
                None => self.substitution.insert(self.fields[object][position], value),
            }
        }
    }

    fn access(&mut self, block: Block, object: Var, inst: &Inst) {
        let shape = &self.tables.shapes[self.shapes[object]];
        let position = position(inst, shape).expect("a web is replaced only if each access names a field");
        match (self.mutable.get_mut(object), inst.op) {
            (Some(fields), Op::Store(place, _)) => {
                fields[position].write(block, inst.args[place.operand_count()])
            }
            (Some(fields), _) => fields[position].read(block, inst.results[0], &mut self.substitution),
            (None, _) => self.substitution.insert(inst.results[0], self.fields[object][position].into()),
        }
    }
}
