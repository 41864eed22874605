//! Acts on the results of the [flow analysis](crate::ir::analysis::flow).
//!
//! It removes the checks and tests that the analysis decides, and makes others cheaper. It puts the constants that the
//! analysis finds into instructions, though not into terminators. It says where each element and field lies, and drops
//! needless write barriers and unreachable code. `devirtualise.rs` turns indirect calls into direct ones.

mod devirtualise;

use super::uncurry::Uncurrier;
use crate::anf::{Atom, Barrier, Comparison, FuncId, Layout, Op, Place, Rep, Tables, Test};
use crate::ir::analysis::Kinds;
use crate::ir::analysis::flow::{self, Filter, Flow, Values};
use crate::ir::edit::Substitution;
use crate::ir::{Block, Function, Inst, Program, Terminator, index};

pub fn run(program: &mut Program) {
    let Some(flow) = flow::analyse(program) else { return };
    let mut uncurrier = Uncurrier::default();
    program.change_each(|program, id, function| {
        // 1. A function that is never called loses its body. A shape may still name it, so it cannot go altogether.
        if !flow.is_called(id) {
            let entry = function.entry();
            function.blocks[entry].insts.clear();
            function.blocks[entry].terminator = Terminator::Unreachable;
            function.renumber();
            return;
        }

        // 2. Remove or refine each instruction. The analysis knows them by their old positions, so keep those.
        let facts = Facts { flow: &flow, tables: &program.tables, id };
        let mut substitution = Substitution::default();
        let old_positions: Vec<Vec<usize>> = function
            .block_ids()
            .map(|block| facts.refine_block(function, block, &mut substitution))
            .collect();

        // 3. Devirtualise the calls that have few targets.
        let calls = function.take_calls(|block, position, callee, args| {
            let operands = flow.operands(id, block, old_positions[index(block)][position]);
            devirtualise::plan(&flow, &program.tables, callee, operands.first()?, args.len() - 1)
        });
        for (call, plan) in calls {
            devirtualise::carry_out(plan, call, function, program, &mut uncurrier);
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
        // If no value can come as some operand, then control never gets here.
        let has_empty_operand = |args: &[Atom], values: &[&Values]| {
            args.iter().zip(values).any(|(arg, values)| values.is_empty() && arg.rep(vars) == Rep::Value)
        };
        let count = data.insts.len();
        let (mut positions, mut next, mut is_unreachable) = (Vec::new(), 0, false);
        data.insts.retain_mut(|inst| {
            let position = next;
            next += 1;
            let values = self.flow.operands(self.id, block, position);
            is_unreachable |= has_empty_operand(&inst.args, &values);
            if is_unreachable {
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
        if is_unreachable
            || has_empty_operand(data.terminator.args(), &self.flow.operands(self.id, block, count))
        {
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

    /// Makes the instruction cheaper, by what is known of its operands.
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
}
