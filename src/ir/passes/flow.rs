//! Acts on the flow analysis. It removes the checks and tests that it can decide and cheapens others, says
//! where each element and field lies, drops needless write barriers and code that no value reaches, and
//! turns a call that has few possible targets into direct calls.

use std::collections::BTreeSet;

use super::uncurry::Uncurrier;
use crate::anf::{Atom, Barrier, Callee, Comparison, FuncId, Layout, Op, Place, Rep, ShapeId, Tables, Test};
use crate::ir::analysis::Kinds;
use crate::ir::analysis::flow::{self, Filter, Flow, Values};
use crate::ir::call_site::CallSite;
use crate::ir::edit::Substitution;
use crate::ir::{Block, Function, Inst, Program, Terminator};

/// A call with more possible shapes goes through a table.
const MOST_TESTED_SHAPES: usize = 3;

pub fn run(program: &mut Program) {
    let Some(flow) = flow::analyse(program) else { return };
    let mut uncurrier = Uncurrier::default();
    program.change_each(|program, id, function| {
        if !flow.is_called(id) {
            let entry = &mut function.blocks[crate::ir::id(0)];
            (entry.insts, entry.terminator) = (Vec::new(), Terminator::Unreachable);
            function.renumber();
            return;
        }
        let facts = Facts { flow: &flow, tables: &program.tables, id };
        let mut substitution = Substitution::default();
        let positions: Vec<Vec<usize>> =
            function.block_ids().map(|b| facts.refine_block(function, b, &mut substitution)).collect();
        let calls = function.take_calls(|block, position, callee, args| {
            let callees = flow.operands(id, block, positions[crate::ir::index(block)][position]);
            facts.plan(callee, callees.first()?, args.len() - 1)
        });
        for (call, plan) in calls {
            dispatch(program, function, call, plan, &mut uncurrier);
        }
        function.renumber();
        substitution.apply(function);
    });
}

struct Facts<'a> {
    flow: &'a Flow,
    tables: &'a Tables,
    id: FuncId,
}

/// The value that all the items agree on.
fn agreed<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|first| items.all(|item| item == *first))
}

enum Plan {
    Call(Callee),
    /// Test for each shape but the last.
    ByShape(Vec<ShapeId>),
}

impl Facts<'_> {
    /// Gives the old position of each instruction that stays, and of the terminator.
    fn refine_block(
        &self,
        function: &mut Function,
        block: Block,
        substitution: &mut Substitution,
    ) -> Vec<usize> {
        let Function { blocks, vars, .. } = function;
        let data = &mut blocks[block];
        let is_unreached = |args: &[Atom], values: &[&Values]| {
            args.iter().zip(values).any(|(arg, values)| values.is_empty() && arg.rep(vars) == Rep::Value)
        };
        let count = data.insts.len();
        let (mut positions, mut next, mut is_cut) = (Vec::new(), 0, false);
        data.insts.retain_mut(|inst| {
            let position = next;
            next += 1;
            let values = self.flow.operands(self.id, block, position);
            is_cut |= is_unreached(&inst.args, &values);
            if is_cut {
                return false;
            }
            match (self.answer(inst, &values), inst.results.first()) {
                (Some(answer), Some(&result)) => substitution.insert(result, answer),
                (Some(Atom::Bool(true)), None) => {}
                _ => {
                    self.refine(inst, &values);
                    positions.push(position);
                }
            }
            positions.last() == Some(&position)
        });
        if is_cut || is_unreached(data.terminator.args(), &self.flow.operands(self.id, block, count)) {
            data.terminator = Terminator::Unreachable;
        }
        positions.push(count);
        positions
    }

    /// The instruction's result, if that is always the same. For a check, whether it passes.
    fn answer(&self, inst: &Inst, values: &[&Values]) -> Option<Atom> {
        let subject = values.first().filter(|values| !values.is_empty())?;
        if inst.op == Op::Arity {
            let arity = agreed(self.flow.objects(subject).filter_map(|object| object.arity(self.tables)))?;
            return Some(Atom::I64(arity.into()));
        }
        let (filter, answer) = Filter::of(inst.op, &inst.args)?;
        Some(Atom::Bool(self.flow.outcome(subject, filter, self.tables)? == answer))
    }

    fn refine(&self, inst: &mut Inst, values: &[&Values]) {
        for (arg, values) in inst.args.iter_mut().zip(values) {
            *arg = values.constant().unwrap_or(*arg);
        }
        let Some(&subject) = values.first() else { return };
        let kinds = || self.flow.kinds(subject);
        let has_only_tuple_pointers = || (kinds() & Kinds::POINTER).is_within(Kinds::TUPLE);
        inst.op = match inst.op {
            Op::Load(place) => Op::Load(self.place(place, subject)),
            Op::Store(place, barrier) => {
                let may_point = self.flow.kinds(values[values.len() - 1]).overlaps(Kinds::POINTER);
                Op::Store(self.place(place, subject), if may_point { barrier } else { Barrier::Skipped })
            }
            Op::Check(Test::HasElement(layout)) => Op::Check(Test::HasElement(self.layout(layout, subject))),
            Op::Check(Test::Tuple) if has_only_tuple_pointers() => Op::Check(Test::Pointer),
            // Most lists and trees end in `false`, and one comparison tells that from all else.
            Op::Is(test)
                if Kinds::passing(test).is_some_and(|passing| kinds() & !passing == Kinds::FALSE) =>
            {
                inst.args.push(Atom::Boolean(false));
                Op::Compare(Comparison::Ne)
            }
            Op::Is(test) if Kinds::passing(test).is_some_and(|passing| kinds() & passing == Kinds::FALSE) => {
                inst.args.push(Atom::Boolean(false));
                Op::Compare(Comparison::Eq)
            }
            Op::Is(Test::Tuple) if has_only_tuple_pointers() => Op::Is(Test::Pointer),
            op => op,
        };
    }

    fn layout(&self, known: Layout, tuples: &Values) -> Layout {
        match self.flow.kinds(tuples) & Kinds::TUPLE {
            Kinds::PAIR => Layout::Pair,
            Kinds::LONG_TUPLE => Layout::Object,
            _ => known,
        }
    }

    fn place(&self, place: Place, objects: &Values) -> Place {
        match place {
            Place::Element(known) => Place::Element(self.layout(known, objects)),
            Place::Field(field, None) => {
                let shapes = self.flow.objects(objects).filter_map(|object| object.shape);
                Place::Field(
                    field,
                    agreed(shapes.filter_map(|shape| self.tables.shapes[shape].position(field))),
                )
            }
            _ => place,
        }
    }

    fn plan(&self, callee: Callee, subject: &Values, argument_count: usize) -> Option<Plan> {
        let code = |shape: ShapeId| match callee {
            Callee::Method(selector) => self.tables.shapes[shape].method(selector),
            Callee::Apply => self.tables.shapes[shape].closure().map(|closure| closure.code),
            _ => None,
        };
        let targets = || self.flow.objects(subject).filter(|object| object.shape.and_then(code).is_some());
        let shapes: BTreeSet<ShapeId> = targets().filter_map(|object| object.shape).collect();
        let only_code = agreed(shapes.iter().copied().filter_map(code));
        if let (Callee::Method(_), Some(code)) = (callee, only_code) {
            return Some(Plan::Call(Callee::Function(code)));
        }
        if (1..=MOST_TESTED_SHAPES).contains(&shapes.len())
            && targets().all(|object| object.partial.is_none())
        {
            return Some(Plan::ByShape(shapes.into_iter().collect()));
        }
        let arity = agreed(targets().filter_map(|object| object.arity(self.tables)))?;
        (arity as usize == argument_count).then_some(Plan::Call(Callee::Closure))
    }
}

fn dispatch(
    program: &mut Program,
    function: &mut Function,
    mut call: CallSite,
    plan: Plan,
    uncurrier: &mut Uncurrier,
) {
    let shapes = match plan {
        Plan::Call(callee) => return call.finish_by_calling(function, callee, call.args.clone()),
        Plan::ByShape(shapes) => shapes,
    };
    for (position, &shape) in shapes.iter().enumerate() {
        let mut matched = call.clone();
        if position + 1 < shapes.len() {
            let has_shape =
                function.push(call.block, Rep::Bool, Op::Is(Test::Shape(shape)), &call.args[..1], call.site);
            [matched, call] = call.branch(function, has_shape);
        }
        let method = if let Callee::Method(selector) = call.callee {
            program.tables.shapes[shape].method(selector)
        } else {
            None
        };
        match method {
            Some(code) => matched.finish_by_calling(function, Callee::Function(code), call.args.clone()),
            None => uncurrier.apply(program, function, &matched, shape),
        }
    }
}
