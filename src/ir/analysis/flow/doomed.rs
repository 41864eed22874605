//! The operations that are certain to go wrong if they are reached.
//!
//! The analysis gives every value that an operand may have, so a check that none of them passes never
//! passes. Code behind a branch that is never taken is left out: its guard shows that the author knew.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Filter, Flow, Values};
use crate::anf::{Atom, Callee, FuncId, Op, Shape, Tables, Test};
use crate::ir::analysis::{Kinds, located_calls};
use crate::ir::{Block, Function, Inst, Program, Site, Terminator, index};

/// An operation that must go wrong, for the driver to warn of.
pub struct Doomed {
    pub site: Site,
    pub doom: Doom,
}

pub enum Doom {
    /// A check, and the kinds of value that come to it.
    Fails(Test, Kinds),
    /// A constant index that no tuple which comes here has.
    Index { index: i64, longest: u32 },
    /// A child applies a closure that takes at least so many arguments to one, and ends.
    IdleChild { arity: u32 },
}

/// Without a `flow`, and in a function that never runs, only constants are judged.
pub fn doomed(program: &Program, flow: Option<&Flow>) -> Vec<Doomed> {
    let nothing = Flow::default();
    let runs = flow.map(|flow| functions_that_run(program, flow)).unwrap_or_default();
    let mut found = Vec::new();
    for (id, function) in program.functions.iter() {
        let flow = flow.filter(|_| runs.contains(&id)).unwrap_or(&nothing);
        Search { flow, tables: &program.tables, id, function }.walk(&mut found);
    }
    found
}

/// The analysis also enters a function that gets only some of its arguments. What it then finds wrong there
/// would only be an echo of the missing ones.
fn functions_that_run(program: &Program, flow: &Flow) -> FxHashSet<FuncId> {
    let (mut runs, mut worklist) = (FxHashSet::default(), vec![program.main]);
    while let Some(id) = worklist.pop() {
        if runs.insert(id) {
            for (location, callee) in located_calls(id, &program.functions[id]) {
                match callee {
                    Callee::Function(function) => worklist.push(function),
                    _ => worklist.extend(flow.targets(location)),
                }
            }
        }
    }
    runs
}

struct Search<'a> {
    flow: &'a Flow,
    tables: &'a Tables,
    id: FuncId,
    function: &'a Function,
}

impl Search<'_> {
    /// Goes through the blocks in reverse postorder, and skips those that only a decided branch leads to.
    fn walk(&self, found: &mut Vec<Doomed>) {
        let mut is_reached = vec![false; self.function.blocks.len()];
        is_reached[0] = true;
        let mut answers = la_arena::ArenaMap::new();
        for (block, data) in self.function.blocks.iter() {
            if !is_reached[index(block)] {
                continue;
            }
            for (position, inst) in data.insts.iter().enumerate() {
                let operands = self.operands(block, position, inst);
                let Some(subject) = operands.first().filter(|subject| !subject.is_empty()) else { continue };
                answers.extend(inst.results.first().copied().zip(self.answer(inst, subject)));
                let is_last_before_exit =
                    data.terminator == Terminator::Halt && position + 1 == data.insts.len();
                found.extend(
                    self.doom(inst, &operands, is_last_before_exit)
                        .map(|doom| Doomed { site: inst.site, doom }),
                );
            }
            let answer = match data.terminator {
                Terminator::Branch(Atom::Bool(truth), _) => Some(truth),
                Terminator::Branch(Atom::Var(condition), _) => answers.get(condition).copied(),
                _ => None,
            };
            // A branch's first successor is the one for true.
            for (position, &next) in data.terminator.successors().iter().enumerate() {
                is_reached[index(next)] |= answer.is_none_or(|holds| holds == (position == 0));
            }
        }
    }

    /// An operand of which nothing is known has the empty set, which is never judged.
    fn operands(&self, block: Block, position: usize, inst: &Inst) -> SmallVec<[Values; 4]> {
        if self.flow.is_called(self.id) {
            return self.flow.operands(self.id, block, position).into_iter().cloned().collect();
        }
        let of_atom = |&atom: &Atom| match atom {
            Atom::Int(_) | Atom::Boolean(_) => {
                Values { integer: atom.as_integer(), ..Values::of_kinds(Kinds::of_atom(atom)) }
            }
            _ => Values::default(),
        };
        inst.args.iter().map(of_atom).collect()
    }

    /// The outcome of a test or a check, if it is always the same.
    fn answer(&self, inst: &Inst, subject: &Values) -> Option<bool> {
        let (filter, answer) = Filter::of(inst.op, &inst.args)?;
        Some(self.flow.outcome(subject, filter, self.tables)? == answer)
    }

    fn doom(&self, inst: &Inst, operands: &[Values], is_last_before_exit: bool) -> Option<Doom> {
        let subject = &operands[0];
        let objects = self.flow.objects(subject);
        match inst.op {
            Op::Check(Test::HasElement(_)) => {
                let Some(Atom::Int(index)) = operands[1].constant() else { return None };
                let lengths = objects.filter_map(|object| match self.tables.shapes[object.shape?] {
                    Shape::Tuple(length) => Some(length),
                    _ => None,
                });
                let longest = lengths.max()?;
                (!(0..longest.into()).contains(&index)).then_some(Doom::Index { index, longest })
            }
            Op::Check(test @ Test::NonZero) => {
                (subject.constant() == Some(Atom::Int(0))).then_some(Doom::Fails(test, Kinds::INTEGER))
            }
            Op::Check(test) => {
                (!self.answer(inst, subject)?).then(|| Doom::Fails(test, self.flow.kinds(subject)))
            }
            Op::Call(Callee::Apply) if is_last_before_exit => {
                let arity = objects.filter_map(|object| object.arity(self.tables)).min()?;
                (arity as usize >= operands.len()).then_some(Doom::IdleChild { arity })
            }
            _ => None,
        }
    }
}
