//! The table of available expressions: from an operation and its operands to the atom that holds the result.

use la_arena::ArenaMap;

use super::memory::Memory;
use crate::anf::{Atom, BinaryOp, Cells, Comparison, Layout, Op, Place, Shape, Tables, Test, Var, evaluate};
use crate::ir::analysis::ScopedMap;
use crate::ir::{Args, Inst};

/// Only so many fields of a new object are remembered.
const MOST_FORWARDED_FIELDS: usize = 16;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Expression {
    op: Op,
    args: Args,
    /// For a load, the version of the memory that it reads. Otherwise 0.
    version: u32,
}

#[derive(Default)]
pub struct Table {
    available: ScopedMap<Expression, Atom>,
    /// The variables that are another plus a constant integer, with those two.
    sums: ArenaMap<Var, [Atom; 2]>,
    pub memory: Memory,
}

impl Table {
    pub fn enter(&mut self, depth: usize) {
        self.available.enter(depth);
    }

    pub fn get(&self, op: Op, args: &[Atom]) -> Option<Atom> {
        self.available.get(&self.canonical(op, args))
    }

    pub fn insert(&mut self, op: Op, args: &[Atom], result: Atom) {
        self.available.insert(self.canonical(op, args), result);
    }

    /// Gives one form to instructions that differ in spelling but not in result.
    fn canonical(&self, op: Op, args: &[Atom]) -> Expression {
        // `x + 1 = 3` asks whether `x = 2`.
        if let (Op::Compare(Comparison::Eq | Comparison::Ne), &[Atom::Var(sum), total]) = (op, args)
            && let Some(&[x, offset]) = self.sums.get(sum)
            && let Some(rest) = evaluate(Op::Binary(BinaryOp::Sub), &[total, offset])
        {
            return Expression { op, args: [x, rest].into(), version: 0 };
        }
        // A check asks what its test asks, and what is known of an object's layout changes no answer.
        let op = match op {
            Op::Is(Test::HasElement(_)) | Op::Check(Test::HasElement(_)) => {
                Op::Is(Test::HasElement(Layout::Any))
            }
            Op::Check(test) => Op::Is(test),
            Op::Load(Place::Element(_)) => Op::Load(Place::Element(Layout::Any)),
            Op::Load(Place::Field(field, _)) => Op::Load(Place::Field(field, None)),
            _ => op,
        };
        let cells = if let Op::Load(place) = op { Cells::of(place, args) } else { Cells::NONE };
        Expression { op, args: args.into(), version: self.memory.version_of(cells) }
    }

    /// Adds what is known once `inst` has run.
    pub fn record(&mut self, inst: &Inst, tables: &Tables) {
        if inst.op == Op::Binary(BinaryOp::Add) && inst.args[1].as_integer().is_some() {
            self.sums.insert(inst.results[0], [inst.args[0], inst.args[1]]);
        }
        match (inst.op, inst.results.first()) {
            (Op::Check(_), _) => self.insert(inst.op, &inst.args, Atom::Bool(true)),
            (Op::Store(place, _), _) => {
                let (operands, stored) = inst.args.split_at(place.operand_count());
                self.insert(Op::Load(place), operands, stored[0]);
            }
            (Op::New(shape), Some(&object)) => {
                self.record_fields(object.into(), &tables.shapes[shape], &inst.args)
            }
            (_, Some(&result)) if inst.is_repeatable() => self.insert(inst.op, &inst.args, result.into()),
            _ => {}
        }
    }

    /// Making an object is as good as a store to each of its fields.
    fn record_fields(&mut self, object: Atom, shape: &Shape, values: &[Atom]) {
        for (position, &value) in values.iter().enumerate().take(MOST_FORWARDED_FIELDS) {
            match shape {
                Shape::Tuple(_) => {
                    self.insert(
                        Op::Load(Place::Element(Layout::Any)),
                        &[object, Atom::Int(position as i64)],
                        value,
                    );
                }
                Shape::Record { fields, .. } => {
                    self.insert(Op::Load(Place::Field(fields[position], None)), &[object], value)
                }
                // Captures never change, so `fold` forwards them.
                Shape::Closure(_) => {}
            }
        }
    }
}
