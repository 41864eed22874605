//! Redundant check elimination: removes the type checks and tests whose outcome is known, from how a value was made or
//! from the checks and branches that dominate them.
//!
//! This is a forward analysis of one function, over the lattice of [`Kinds`], in one walk of the dominator tree. It
//! needs no fixed point, because it assumes nothing of a loop header's parameters. `flow` does the same job for the
//! whole program, at a higher cost.

use la_arena::ArenaMap;

use crate::anf::{Atom, Comparison, Op, Rep, Tables, Test, Var};
use crate::ir::analysis::flow::Filter;
use crate::ir::analysis::{Cfg, Dominators, Kinds, ScopedMap};
use crate::ir::edit::Substitution;
use crate::ir::{Function, Inst, Program, Terminator};

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut() {
        remove_checks(function, &program.tables);
    }
}

/// A test of one value, which `passing` kinds pass and no others.
#[derive(Clone, Copy)]
struct KindTest {
    subject: Atom,
    passing: Kinds,
}

fn kind_test(inst: &Inst) -> Option<KindTest> {
    let (Filter::Kinds(kinds), answer) = Filter::of(inst.op, &inst.args)? else { return None };
    Some(KindTest { subject: inst.args[0], passing: if answer { kinds } else { !kinds } })
}

#[derive(Default)]
struct Facts {
    /// What each variable may be, going by the instruction or the arguments that define it.
    by_definition: ArenaMap<Var, Kinds>,
    /// What is left of that after the tests on the way here.
    by_test: ScopedMap<Var, Kinds>,
    /// The highest index that a tuple is known to have.
    highest_index: ScopedMap<Atom, i64>,
}

impl Facts {
    fn kinds(&self, atom: Atom) -> Kinds {
        let known =
            atom.var().and_then(|var| self.by_test.get(&var).or(self.by_definition.get(var).copied()));
        known.unwrap_or(Kinds::of_atom(atom))
    }

    fn narrow(&mut self, subject: Atom, kinds: Kinds) {
        if let Atom::Var(var) = subject {
            self.by_test.insert(var, self.kinds(subject) & kinds);
        }
    }

    /// Whether the test or check passes, if that is known.
    fn outcome(&self, inst: &Inst) -> Option<bool> {
        match (kind_test(inst), inst.op, &inst.args[..]) {
            (Some(KindTest { subject, passing }), ..) => self.kinds(subject).decides(passing),
            (_, Op::Compare(comparison @ (Comparison::Eq | Comparison::Ne)), &[a, b]) => {
                (!self.kinds(a).overlaps(self.kinds(b))).then_some(comparison == Comparison::Ne)
            }
            (_, Op::Check(Test::HasElement(_)), &[tuple, Atom::Int(index)]) => {
                (0..=self.highest_index.get(&tuple)?).contains(&index).then_some(true)
            }
            _ => None,
        }
    }

    /// Notes what holds after `inst`.
    fn learn(&mut self, inst: &Inst) {
        match (inst.op, kind_test(inst), &inst.args[..]) {
            (Op::Check(_), Some(KindTest { subject, passing }), _) => self.narrow(subject, passing),
            (Op::Check(Test::HasElement(_)), _, &[tuple, Atom::Int(index)]) => {
                self.highest_index.insert(tuple, index)
            }
            (Op::Check(Test::HasField(_)), _, &[record]) => self.narrow(record, Kinds::RECORD),
            _ => {}
        }
    }
}

fn remove_checks(function: &mut Function, tables: &Tables) {
    let cfg = Cfg::new(function);
    let mut facts = Facts::default();
    let mut tests: ArenaMap<Var, KindTest> = ArenaMap::new();
    let mut substitution = Substitution::default();
    let mut edges_changed = false;
    for (block, depth) in Dominators::new(&cfg).preorder {
        // 1. Keep the facts of the dominating blocks, and add what the branch that leads here has shown.
        facts.by_test.enter(depth);
        facts.highest_index.enter(depth);
        if let Some((condition, holds)) = cfg.condition_on_entry(function, block)
            && let Some(&KindTest { subject, passing }) = tests.get(condition)
        {
            facts.narrow(subject, if holds { passing } else { !passing });
        }
        // 2. Remove what the facts decide, and learn from the rest. Nothing runs after a check that must fail.
        let mut has_failed = false;
        let Function { blocks, vars, .. } = function;
        blocks[block].insts.retain(|inst| {
            match (facts.outcome(inst), inst.results.first()) {
                _ if has_failed => return false,
                (Some(true), None) => return false,
                (Some(false), None) => has_failed = true,
                (Some(truth), Some(&result)) => {
                    substitution.insert(result, Atom::Bool(truth));
                    return false;
                }
                (None, Some(&result)) if vars[result].rep == Rep::Value => {
                    facts.by_definition.insert(result, Kinds::of_result(inst.op, tables));
                }
                (None, Some(&result)) => {
                    if let Some(test) = kind_test(inst) {
                        tests.insert(result, test);
                    }
                }
                (None, None) => facts.learn(inst),
            }
            true
        });
        if has_failed {
            edges_changed |= !blocks[block].terminator.successors().is_empty();
            blocks[block].terminator = Terminator::Unreachable;
        }
        // 3. A parameter of a join may be whatever any of its arguments may be.
        if let Terminator::Jump(join, args) = &blocks[block].terminator
            && !cfg.is_loop_header(*join)
        {
            for (&param, &arg) in blocks[*join].params.iter().zip(args) {
                let kinds = facts.kinds(arg) | facts.by_definition.get(param).copied().unwrap_or(Kinds::NONE);
                facts.by_definition.insert(param, kinds);
            }
        }
    }
    if edges_changed {
        function.renumber();
    }
    substitution.apply(function);
}
