//! Says what one function's instructions mean for the flow of values.

use la_arena::ArenaMap;
use smallvec::SmallVec;

use super::OperandNodes;
use super::solver::{Location, Node, Part, Rule, Solver};
use super::values::{Filter, Values};
use crate::anf::{Atom, Callee, FuncId, Op, Place, Rep, Var};
use crate::ir::analysis::{Cfg, Dominators, Kinds, Scoped};
use crate::ir::{Function, Inst, Terminator, index};

pub fn add_function(solver: &mut Solver, id: FuncId) -> OperandNodes {
    let function = &solver.program.functions[id];
    let cfg = Cfg::new(function);
    let mut walker =
        Walker { solver, id, function, definitions: function.definitions(), narrowed: Scoped::default() };
    let mut operands = vec![Vec::new(); function.blocks.len()];
    for (block, depth) in Dominators::new(&cfg).preorder {
        walker.narrowed.enter(depth);
        if let Some((condition, holds)) = function.condition_on_entry(&cfg, block)
            && let Some(&test) = walker.definitions.get(condition)
        {
            walker.narrow(test, holds);
        }
        let data = &function.blocks[block];
        for inst in &data.insts {
            let args = walker.nodes(&inst.args);
            walker.inst((id, block, operands[index(block)].len()), inst, &args);
            operands[index(block)].push(args);
        }
        let args = walker.nodes(data.terminator.args());
        walker.terminator((id, block, data.insts.len()), &data.terminator, &args);
        operands[index(block)].push(args);
    }
    operands
}

struct Walker<'a, 'p> {
    solver: &'a mut Solver<'p>,
    id: FuncId,
    function: &'p Function,
    definitions: ArenaMap<Var, &'p Inst>,
    narrowed: Scoped<Var, Node>,
}

fn part(place: Place, args: &[Atom]) -> Part {
    match place {
        Place::Element(_) => Part::Element(args[1].as_integer()),
        Place::Field(field, _) => Part::Field(field),
        Place::Capture(position) => Part::Capture(position),
        Place::Item(_) | Place::Global(_) => Part::Item,
    }
}

impl Walker<'_, '_> {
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

    /// A field's set holds all that it ever holds, so a store since the load makes no difference.
    fn narrow(&mut self, test: &Inst, outcome: bool) {
        let (Some((filter, answer)), Some(&Atom::Var(subject))) =
            (Filter::of(test.op, &test.args), test.args.first())
        else {
            return;
        };
        let holds = answer == outcome;
        self.restrict(subject, |narrow| Rule::Narrow(filter, holds, narrow));
        if let Some(&load) =
            self.definitions.get(subject).filter(|_| matches!(test.op, Op::Compare(_) | Op::Is(_)))
            && let (Op::Load(place), Some(&Atom::Var(object))) = (load.op, load.args.first())
        {
            self.restrict(object, |narrow| {
                Rule::NarrowByPart(part(place, &load.args), filter, holds, narrow)
            });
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
            Op::Store(Place::Global(global), _) => solver.connect(args[0], solver.global(global)),
            Op::Store(place, _) => {
                solver.add_rule(args[0], Rule::Store(part(place, &inst.args), args[args.len() - 1]))
            }
            _ if inst.results.iter().all(|&result| self.function.vars[result].rep != Rep::Value) => {}
            Op::Load(Place::Global(global)) => solver.connect(solver.global(global), results[0]),
            Op::Load(place) => solver.add_rule(args[0], Rule::Load(part(place, &inst.args), results[0])),
            Op::Select => args[1..].iter().for_each(|&choice| solver.connect(choice, results[0])),
            Op::New(shape) => {
                let object = solver.object(Some(shape));
                args.iter().enumerate().for_each(|(at, &arg)| solver.connect(arg, solver.field(object, at)));
                solver.add(results[0], &Values::of_object(object));
            }
            Op::NewArray(_) | Op::Arguments => {
                let array = solver.object(None);
                let items = if inst.op == Op::Arguments { Kinds::SEQUENCE } else { Kinds::NULL };
                solver.add(solver.field(array, 0), &Values::of_kinds(items));
                solver.add(results[0], &Values::of_object(array));
            }
            op => solver.add(results[0], &Values::of_kinds(Kinds::of_result(op, &solver.program.tables))),
        }
    }

    fn terminator(&mut self, location: Location, terminator: &Terminator, args: &[Node]) {
        let mut own_results =
            || (0..self.function.results.len()).map(|at| self.solver.result(self.id, at)).collect();
        let targets: Vec<Node> = match terminator {
            Terminator::Return(_) | Terminator::TailCall(..) => own_results(),
            Terminator::Jump(target, _) => {
                self.function.blocks[*target].params.iter().map(|&p| self.solver.var(self.id, p)).collect()
            }
            _ => return,
        };
        match terminator {
            Terminator::TailCall(callee, _) => self.solver.add_call(location, *callee, args, &targets),
            _ => args.iter().zip(targets).for_each(|(&arg, target)| self.solver.connect(arg, target)),
        }
    }
}
