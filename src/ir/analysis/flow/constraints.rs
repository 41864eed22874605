//! Constraint generation: says what each instruction of a function means for the flow of values.
//!
//! Each variable has one node, except where a test has told us more. Below a check, or in an arm of a branch, the
//! tested variable stands for a new node, which takes from the old one only the values that can get there:
//!
//! ```text
//!     c: bool = is_tuple xs        xs = {o1, false}
//!     branch c, b1, b2             in the blocks that b1 dominates, xs = {o1}; in those of b2, xs = {false}
//! ```
//!
//! It is as if each test copied its variable to a new name, which extended SSA form does with its π-assignments. Here
//! the IR stays as it is.

use la_arena::ArenaMap;
use smallvec::SmallVec;

use super::solver::{Node, Part, Rule, Solver};
use super::values::{Filter, Values};
use crate::anf::{Atom, Callee, FuncId, Op, Place, Rep, Var};
use crate::ir::analysis::{Cfg, Dominators, Kinds, Location, ScopedMap};
use crate::ir::{Function, Inst, Terminator, index};

/// For each block: the nodes of each instruction's operands, and then of the terminator's.
pub type OperandNodes = Vec<Vec<SmallVec<[Node; 4]>>>;

/// Walks the dominator tree, so that a narrowed node is in force just where its test dominates.
pub fn add_function(solver: &mut Solver, id: FuncId) -> OperandNodes {
    let function = &solver.program.functions[id];
    let cfg = Cfg::new(function);
    let mut generator = Generator {
        solver,
        id,
        function,
        definitions: function.definitions(),
        narrowed: ScopedMap::default(),
    };
    let mut operands = vec![Vec::new(); function.blocks.len()];
    for (block, depth) in Dominators::new(&cfg).preorder {
        generator.narrowed.enter(depth);
        if let Some((condition, holds)) = cfg.condition_on_entry(function, block)
            && let Some(&test) = generator.definitions.get(condition)
        {
            generator.narrow(test, holds);
        }
        let data = &function.blocks[block];
        for inst in &data.insts {
            let args = generator.nodes(&inst.args);
            generator.inst((id, block, operands[index(block)].len()), inst, &args);
            operands[index(block)].push(args);
        }
        let args = generator.nodes(data.terminator.args());
        generator.terminator((id, block, data.insts.len()), &data.terminator, &args);
        operands[index(block)].push(args);
    }
    operands
}

struct Generator<'a, 'p> {
    solver: &'a mut Solver<'p>,
    id: FuncId,
    function: &'p Function,
    definitions: ArenaMap<Var, &'p Inst>,
    /// The node that each tested variable stands for at this point of the walk.
    narrowed: ScopedMap<Var, Node>,
}

fn part(place: Place, args: &[Atom]) -> Part {
    match place {
        Place::Element(_) => Part::Element(args[1].as_integer()),
        Place::Field(field, _) => Part::Field(field),
        Place::Capture(position) => Part::Capture(position),
        Place::Item(_) | Place::Global(_) => Part::Item,
    }
}

impl Generator<'_, '_> {
    fn node(&mut self, atom: Atom) -> Node {
        match atom {
            Atom::Var(var) => self.narrowed.get(&var).unwrap_or_else(|| self.solver.var(self.id, var)),
            constant => self.solver.constant(constant),
        }
    }

    fn nodes(&mut self, atoms: &[Atom]) -> SmallVec<[Node; 4]> {
        atoms.iter().map(|&atom| self.node(atom)).collect()
    }

    /// From here on `var` has a new node, which `rule` fills from the old one.
    fn restrict(&mut self, var: Var, rule: impl FnOnce(Node) -> Rule) {
        let (wide, narrow) = (self.node(var.into()), self.solver.new_nodes(1).start);
        self.solver.add_rule(wide, rule(narrow));
        self.narrowed.insert(var, narrow);
    }

    /// Makes use of `test` having given `outcome`.
    fn narrow(&mut self, test: &Inst, outcome: bool) {
        let Some((filter, answer)) = Filter::of(test.op, &test.args) else { return };
        let Atom::Var(subject) = test.args[0] else { return };
        let holds = answer == outcome;
        self.restrict(subject, |target| Rule::Narrow { filter, holds, target });

        // After `tag = element t, 0`, a branch on `tag` tells which objects `t` may be. A store since the load makes no
        // difference, because a field's set has everything that the field ever holds.
        if matches!(test.op, Op::Compare(_) | Op::Is(_))
            && let Some(&load) = self.definitions.get(subject)
            && let (Op::Load(place), Some(&Atom::Var(object))) = (load.op, load.args.first())
        {
            let part = part(place, &load.args);
            self.restrict(object, |target| Rule::NarrowByPart { part, filter, holds, target });
        }
    }

    fn inst(&mut self, location: Location, inst: &Inst, args: &[Node]) {
        let results: SmallVec<[Node; 4]> =
            inst.results.iter().map(|&var| self.solver.var(self.id, var)).collect();
        let solver = &mut *self.solver;
        match inst.op {
            Op::Check(_) => self.narrow(inst, true),
            Op::Call(callee) => solver.add_call(location, callee, args, &results),
            Op::Partial => solver.add_call(location, Callee::Apply, args, &results),
            Op::Store(Place::Global(global), _) => solver.add_edge(args[0], solver.global(global)),
            Op::Store(place, _) => {
                let source = args[place.operand_count()];
                solver.add_rule(args[0], Rule::Store { part: part(place, &inst.args), source });
            }
            // The rest only give a result, and that matters only if it is a tagged value.
            _ if inst.results.iter().all(|&result| self.function.vars[result].rep != Rep::Value) => {}
            Op::Load(Place::Global(global)) => solver.add_edge(solver.global(global), results[0]),
            Op::Load(place) => {
                solver.add_rule(args[0], Rule::Load { part: part(place, &inst.args), target: results[0] })
            }
            Op::Select => {
                solver.add_edge(args[1], results[0]);
                solver.add_edge(args[2], results[0]);
            }
            Op::New(shape) => {
                let object = solver.allocate(Some(shape));
                for (position, &arg) in args.iter().enumerate() {
                    solver.add_edge(arg, solver.field(object, position));
                }
                solver.add(results[0], &Values::of_object(object));
            }
            Op::NewArray(_) | Op::Arguments => {
                let array = solver.allocate(None);
                let items = if inst.op == Op::Arguments { Kinds::SEQUENCE } else { Kinds::NULL };
                solver.add(solver.field(array, 0), &Values::of_kinds(items));
                solver.add(results[0], &Values::of_object(array));
            }
            // Arithmetic is not evaluated: `add 1, 2` may be any integer.
            op => solver.add(results[0], &Values::of_kinds(Kinds::of_result(op, &solver.program.tables))),
        }
    }

    fn terminator(&mut self, location: Location, terminator: &Terminator, args: &[Node]) {
        match *terminator {
            Terminator::Jump(target, _) => {
                for (&arg, &param) in args.iter().zip(&self.function.blocks[target].params) {
                    let param = self.solver.var(self.id, param);
                    self.solver.add_edge(arg, param);
                }
            }
            Terminator::Return(_) => {
                for (&arg, result) in args.iter().zip(self.own_results()) {
                    self.solver.add_edge(arg, result);
                }
            }
            Terminator::TailCall(callee, _) => {
                let results = self.own_results();
                self.solver.add_call(location, callee, args, &results);
            }
            Terminator::Branch(..) | Terminator::Switch(..) | Terminator::Halt | Terminator::Unreachable => {}
        }
    }

    fn own_results(&mut self) -> Vec<Node> {
        (0..self.function.results.len()).map(|position| self.solver.result(self.id, position)).collect()
    }
}
