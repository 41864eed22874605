//! Common subexpressions: an instruction gives way to an equal one that dominates it. The same table knows
//! the outcome of each dominating branch and check, and what was last stored in or loaded from each place.
//!
//! For loads, each class of memory has a version, which a store or a call that may store makes new.

use std::rc::Rc;

use la_arena::ArenaMap;

use crate::anf::{
    Atom, BinaryOp, Cells, Comparison, Layout, Op, Place, Rep, Shape, Tables, Test, Var, evaluate,
};
use crate::ir::analysis::{Cfg, Dominators, Loops, ProgramEffects, Scoped};
use crate::ir::edit::Substitution;
use crate::ir::{Args, Block, Function, Inst, Program};

/// Only so many fields of a new object are remembered.
const FORWARDED_FIELDS: usize = 16;

pub fn run(program: &mut Program) {
    let effects = ProgramEffects::new(program);
    for function in program.functions.values_mut() {
        eliminate(function, &program.tables, &effects);
    }
}

/// The version of each class. Most blocks change none, and share what came before them.
type Memory = Rc<[u32; Cells::CLASSES]>;

struct Table<'a> {
    tables: &'a Tables,
    available: Scoped<(Op, Args, u32), Atom>,
    /// Variables that the branches taken so far show to equal a constant.
    equal_to: Scoped<Var, Atom>,
    /// The variables that are another plus a constant integer.
    sums: ArenaMap<Var, [Atom; 2]>,
    memory: Memory,
    latest_version: u32,
}

impl Table<'_> {
    /// What is known about layout makes no difference to a result, and `x + 1 = 3` asks whether `x = 2`.
    fn key(&self, op: Op, args: &[Atom]) -> (Op, Args, u32) {
        if let (Op::Compare(Comparison::Eq | Comparison::Ne), &[Atom::Var(sum), total]) = (op, args)
            && let Some(&[x, offset]) = self.sums.get(sum)
            && let Some(rest) = evaluate(Op::Binary(BinaryOp::Sub), &[total, offset])
        {
            return (op, [x, rest].into(), 0);
        }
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
        (op, args.into(), cells.classes().map(|class| self.memory[class]).max().unwrap_or(0))
    }

    fn get(&self, op: Op, args: &[Atom]) -> Option<Atom> {
        self.available.get(&self.key(op, args))
    }

    fn insert(&mut self, op: Op, args: &[Atom], result: Atom) {
        self.available.insert(self.key(op, args), result);
    }

    fn clobber(&mut self, cells: Cells) {
        self.latest_version += 1;
        cells.classes().for_each(|class| Rc::make_mut(&mut self.memory)[class] = self.latest_version);
    }

    fn merge(&mut self, other: &Memory) {
        if self.memory != *other {
            self.latest_version += 1;
            let pairs = Rc::make_mut(&mut self.memory).iter_mut().zip(**other);
            pairs.filter(|(own, other)| **own != *other).for_each(|(own, _)| *own = self.latest_version);
        }
    }

    fn assume(&mut self, op: Op, args: &[Atom], holds: bool) {
        self.insert(op, args, Atom::Bool(holds));
        let Op::Compare(comparison) = op else { return };
        self.insert(Op::Compare(comparison.negated()), args, Atom::Bool(!holds));
        if let (&[Atom::Var(var), constant], true) =
            (args, comparison == if holds { Comparison::Eq } else { Comparison::Ne })
            && constant.as_integer().is_some()
        {
            self.equal_to.insert(var, constant);
        }
    }

    fn remember(&mut self, inst: &Inst) {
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
                for (position, &value) in inst.args.iter().enumerate().take(FORWARDED_FIELDS) {
                    let element = [object.into(), Atom::Int(position as i64)];
                    match &self.tables.shapes[shape] {
                        Shape::Tuple(_) => {
                            self.insert(Op::Load(Place::Element(Layout::Any)), &element, value)
                        }
                        Shape::Record { fields, .. } => {
                            self.insert(Op::Load(Place::Field(fields[position], None)), &element[..1], value);
                        }
                        Shape::Closure(_) => {}
                    }
                }
            }
            (_, Some(&result)) if inst.is_repeatable() => self.insert(inst.op, &inst.args, result.into()),
            _ => {}
        }
    }

    /// Whether a branch has shown that `dividend` is a multiple of `divisor`, a power of two.
    fn divides_evenly(&self, rep: Rep, dividend: Atom, divisor: Atom) -> Option<bool> {
        let mask = Atom::integer(rep, divisor.as_integer().filter(|&n| n > 0 && n.count_ones() == 1)? - 1);
        let low_bits = self.get(Op::Binary(BinaryOp::And), &[dividend, mask])?;
        Some(self.get(Op::Compare(Comparison::Eq), &[low_bits, Atom::integer(rep, 0)])? == Atom::Bool(true))
    }
}

fn eliminate(function: &mut Function, tables: &Tables, effects: &ProgramEffects) {
    let cfg = Cfg::new(function);
    let stores_in_loops = effects.stores_in_loops(function, &Loops::new(&cfg));
    let (available, equal_to, sums) = Default::default();
    let mut table =
        Table { tables, available, equal_to, sums, memory: Rc::new([0; Cells::CLASSES]), latest_version: 0 };
    let mut memory_after: ArenaMap<Block, Memory> = ArenaMap::new();
    let mut questions: ArenaMap<Var, (Op, Args)> = ArenaMap::new();
    let mut substitution = Substitution::default();
    for (block, depth) in Dominators::new(&cfg).preorder {
        table.available.enter(depth);
        table.equal_to.enter(depth);
        let mut arriving = cfg.predecessors(block).filter_map(|predecessor| memory_after.get(predecessor));
        table.memory = arriving.next().cloned().unwrap_or(table.memory);
        arriving.for_each(|other| table.merge(other));
        table.clobber(stores_in_loops.get(block).copied().unwrap_or_default());
        if let Some((condition, holds)) = function.condition_on_entry(&cfg, block) {
            table.equal_to.insert(condition, Atom::Bool(holds));
            questions.get(condition).into_iter().for_each(|(op, args)| table.assume(*op, args, holds));
        }

        let Function { blocks, vars, .. } = function;
        blocks[block].insts.retain_mut(|inst| {
            substitution.rewrite(&mut inst.args);
            // Elsewhere a variable is as cheap as its constant, and may keep a block parameter needless.
            if matches!(inst.op, Op::Compare(_) | Op::Binary(_) | Op::Not | Op::FromBool(_) | Op::Select) {
                inst.args.iter_mut().for_each(|arg| *arg = known_constant(&table, *arg));
            }
            if let (Op::Binary(BinaryOp::Div), &[a, b]) = (inst.op, &inst.args[..])
                && table.divides_evenly(a.rep(vars), a, b) == Some(true)
            {
                inst.op = Op::Binary(BinaryOp::ExactDiv);
            }
            match (
                inst.is_repeatable().then(|| table.get(inst.op, &inst.args)).flatten(),
                inst.results.first(),
            ) {
                (Some(earlier), Some(&result)) => substitution.insert(result, earlier),
                (Some(Atom::Bool(true)), None) => {}
                (_, result) => {
                    if let Some(&result) = result.filter(|_| matches!(inst.op, Op::Compare(_) | Op::Is(_))) {
                        questions.insert(result, (inst.op, inst.args.clone()));
                    }
                    table.clobber(effects.of(inst).writes);
                    table.remember(inst);
                    return true;
                }
            }
            false
        });
        let terminator = &mut blocks[block].terminator;
        substitution.rewrite(terminator.args_mut());
        if terminator.successors().len() > 1 {
            terminator.args_mut()[0] = known_constant(&table, terminator.args()[0]);
        }
        memory_after.insert(block, table.memory.clone());
    }
    substitution.apply(function);
}

fn known_constant(table: &Table, atom: Atom) -> Atom {
    atom.var().and_then(|var| table.equal_to.get(&var)).unwrap_or(atom)
}
