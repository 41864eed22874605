//! Constant folding and propagation, algebraic simplification, and canonicalisation.
//!
//! These are peephole rules: each looks at one instruction, and at most at the definitions of its operands. One sweep
//! in reverse postorder meets each definition before its uses. It does not look through phis, so it is weaker than
//! sparse conditional constant propagation; `cfg` and `flow` find constant phis.
//!
//! The canonical forms are those that other passes match: a constant operand comes second, `sub x, 1` is `add x, -1`,
//! and no branch is on a `not`. Integers wrap, so they may be reassociated. Doubles are only ever evaluated.

use la_arena::ArenaMap;

use crate::anf::{Atom, BinaryOp, Comparison, Op, Place, Rep, ShapeId, Tables, Test, Var, evaluate};
use crate::ir::edit::Substitution;
use crate::ir::{Args, Block, Function, Inst, Program, Terminator};

pub fn run(program: &mut Program) {
    for function in program.functions.values_mut() {
        fold(function, &program.tables);
    }
}

fn fold(function: &mut Function, tables: &Tables) {
    let definitions = ArenaMap::with_capacity(function.vars.len());
    let mut folder = Folder { block: function.entry(), function, tables, definitions };
    let mut substitution = Substitution::default();
    let (mut unfolded, mut edges_changed) = (Vec::new(), false);
    for block in folder.function.block_ids() {
        folder.block = block;
        // The block keeps its vector, so that a large program does not wander about the heap.
        unfolded.append(&mut folder.function.blocks[block].insts);
        for mut inst in unfolded.drain(..) {
            substitution.rewrite(&mut inst.args);
            folder.add(inst, &mut substitution);
        }
        substitution.rewrite(folder.function.blocks[block].terminator.args_mut());
        edges_changed |= folder.fold_terminator();
    }
    substitution.apply(function);
    if edges_changed {
        function.renumber();
    }
}

enum Folded {
    /// The instruction's result. For a check, whether it passes.
    Value(Atom),
    /// A simpler instruction with the same result.
    Rewritten(Op, Args),
}

fn rewrite_as<const N: usize>(op: Op, args: [Atom; N]) -> Option<Folded> {
    Some(Folded::Rewritten(op, args[..].into()))
}

struct Folder<'a> {
    function: &'a mut Function,
    tables: &'a Tables,
    block: Block,
    /// Where each result so far was put.
    definitions: ArenaMap<Var, (Block, usize)>,
}

impl Folder<'_> {
    /// Simplifies `inst` until no rule applies, and appends what is left of it to the current block.
    fn add(&mut self, mut inst: Inst, substitution: &mut Substitution) {
        while let Some(folded) = self.simplify(&inst) {
            match (folded, inst.results.first()) {
                (Folded::Rewritten(op, args), _) => (inst.op, inst.args) = (op, args),
                (Folded::Value(atom), Some(&result)) => return substitution.insert(result, atom),
                // A check that always passes goes. One that always fails stays.
                (Folded::Value(Atom::Bool(true)), None) => return,
                (Folded::Value(_), None) => break,
            }
        }
        let insts = &mut self.function.blocks[self.block].insts;
        for &result in &inst.results {
            self.definitions.insert(result, (self.block, insts.len()));
        }
        insts.push(inst);
    }

    fn definition(&self, atom: Atom) -> Option<(Op, &[Atom])> {
        let &(block, position) = self.definitions.get(atom.var()?)?;
        let inst = &self.function.blocks[block].insts[position];
        Some((inst.op, &inst.args))
    }

    fn shape_of(&self, atom: Atom) -> Option<ShapeId> {
        match (atom, self.definition(atom)) {
            (Atom::Static(shape), _) | (_, Some((Op::New(shape), _))) => Some(shape),
            _ => None,
        }
    }

    fn simplify(&mut self, inst: &Inst) -> Option<Folded> {
        if let Some(constant) = evaluate(inst.op, &inst.args) {
            return Some(Folded::Value(constant));
        }
        let answer = match (inst.op, &inst.args[..]) {
            (Op::Binary(op), &[a, b]) if self.function.rep(a) != Rep::F64 => {
                return self.arithmetic(op, a, b);
            }
            (Op::Compare(comparison), &[a, b]) => return self.comparison(comparison, a, b, inst),
            (Op::Not, &[a]) => match self.definition(a)? {
                (Op::Not, &[inner]) => inner,
                (Op::Compare(comparison), &[a, b]) => {
                    return rewrite_as(Op::Compare(comparison.negated()), [a, b]);
                }
                _ => return None,
            },
            (Op::Select, &[Atom::Bool(truth), yes, no]) => {
                if truth {
                    yes
                } else {
                    no
                }
            }
            (Op::Select, &[_, yes, no]) if yes == no => yes,
            (Op::Select, &[truth, Atom::Bool(true), Atom::Bool(false)]) => truth,
            (Op::Select, &[truth, Atom::Boolean(true), Atom::Boolean(false)]) => {
                return rewrite_as(Op::FromBool(Rep::Value), [truth]);
            }
            (Op::Select, &[truth, Atom::I32(1), Atom::I32(0)]) => {
                return rewrite_as(Op::FromBool(Rep::I32), [truth]);
            }
            (Op::Select, &[truth, yes, no]) if self.function.rep(yes) == Rep::I32 => {
                // `c ? n + 1 : n` counts the times that `c` holds.
                if self.definition(yes) == Some((Op::Binary(BinaryOp::Add), &[no, Atom::I32(1)][..])) {
                    let one_or_zero =
                        self.function.push(self.block, Rep::I32, Op::FromBool(Rep::I32), &[truth], inst.site);
                    return rewrite_as(Op::Binary(BinaryOp::Add), [no, one_or_zero]);
                }
                return self.min_or_max(truth, yes, no);
            }
            (Op::Is(test) | Op::Check(test), args) => self.test(test, args)?,
            (Op::Arity, &[closure]) => {
                Atom::I64(self.tables.shapes[self.shape_of(closure)?].closure()?.arity.into())
            }
            (Op::Load(Place::Capture(position)), &[closure]) => match self.definition(closure)? {
                (Op::New(_), captures) => *captures
                    .get(position as usize)
                    .filter(|&&capture| self.function.rep(capture) == Rep::Value)?,
                _ => return None,
            },
            (Op::Length, &[array]) => match self.definition(array)? {
                (Op::NewArray(_), &[length]) => length,
                _ => return None,
            },
            _ => return None,
        };
        Some(Folded::Value(answer))
    }

    /// `a < b ? a : b` is `min a, b`.
    fn min_or_max(&self, truth: Atom, yes: Atom, no: Atom) -> Option<Folded> {
        let (less, greater) = match self.definition(truth)? {
            (Op::Compare(Comparison::Lt | Comparison::Le), &[a, b]) => (a, b),
            (Op::Compare(Comparison::Gt | Comparison::Ge), &[a, b]) => (b, a),
            _ => return None,
        };
        match (yes, no) {
            chosen if chosen == (less, greater) => rewrite_as(Op::Binary(BinaryOp::Min), [yes, no]),
            chosen if chosen == (greater, less) => rewrite_as(Op::Binary(BinaryOp::Max), [yes, no]),
            _ => None,
        }
    }

    fn test(&self, test: Test, args: &[Atom]) -> Option<Atom> {
        let shape = || Some(&self.tables.shapes[self.shape_of(args[0])?]);
        Some(Atom::Bool(match (test, args) {
            // Every tuple has at least two elements.
            (Test::HasElement(_), [_, Atom::Int(0 | 1)]) => true,
            (Test::HasElement(_), &[_, Atom::Int(index)]) => {
                (0..shape()?.field_count() as i64).contains(&index)
            }
            (Test::HasField(field), _) => shape()?.position(field).is_some(),
            (Test::Shape(shape), _) => self.shape_of(args[0])? == shape,
            _ => return evaluate(Op::Is(test), args),
        }))
    }

    fn arithmetic(&self, op: BinaryOp, a: Atom, b: Atom) -> Option<Folded> {
        use BinaryOp::{Add, And, Div, Mul, Or, Rem, Sub};
        let rep = self.function.rep(a);
        let integer = |number| Atom::integer(rep, number);
        Some(Folded::Value(match (op, b.as_integer()) {
            _ if op.commutes() && a.is_constant() && !b.is_constant() => {
                return rewrite_as(Op::Binary(op), [b, a]);
            }
            (Sub, None) if a == b => integer(0),
            (Add | Or, Some(0)) | (Mul | Div, Some(1)) => a,
            (Mul | And, Some(0)) | (Rem, Some(1 | -1)) => integer(0),
            (And, Some(1)) if rep == Rep::Bool => a,
            (Or, Some(1)) if rep == Rep::Bool => b,
            (Sub, Some(number)) => return rewrite_as(Op::Binary(Add), [a, integer(number.wrapping_neg())]),
            (Div, Some(-1)) => return rewrite_as(Op::Binary(Mul), [a, b]),
            // Reassociation: `(x + 1) + 2` is `x + 3`.
            (Add | Mul, Some(_)) => match self.definition(a)? {
                (inner, &[x, constant]) if inner == Op::Binary(op) => {
                    return rewrite_as(inner, [x, evaluate(inner, &[constant, b])?]);
                }
                _ => return None,
            },
            _ => return None,
        }))
    }

    fn comparison(&mut self, comparison: Comparison, a: Atom, b: Atom, inst: &Inst) -> Option<Folded> {
        let (op, rep) = (Op::Compare(comparison), self.function.rep(a));
        if rep != Rep::F64 && a == b {
            return Some(Folded::Value(Atom::Bool(comparison.holds(Some(std::cmp::Ordering::Equal)))));
        }
        if rep != Rep::F64 && a.is_constant() {
            return rewrite_as(Op::Compare(comparison.swapped()), [b, a]);
        }
        if rep == Rep::Bool {
            return by_cases(a, |truth| evaluate(op, &[truth, b]));
        }
        let is_equality = matches!(comparison, Comparison::Eq | Comparison::Ne) && b.as_integer().is_some();
        match self.definition(a)? {
            // A condition that was made into a number, only to be compared.
            (convert @ Op::FromBool(_), &[truth]) => {
                by_cases(truth, |truth| evaluate(op, &[evaluate(convert, &[truth])?, b]))
            }
            // Strength reduction: `x % 8 = 0` is `x & 7 = 0`.
            (Op::Binary(BinaryOp::Rem), &[x, divisor]) if is_equality && b.as_integer() == Some(0) => {
                let mask = Atom::integer(rep, divisor.as_power_of_two()? - 1);
                let low_bits =
                    self.function.push(self.block, rep, Op::Binary(BinaryOp::And), &[x, mask], inst.site);
                rewrite_as(op, [low_bits, b])
            }
            _ => None,
        }
    }

    /// Tells whether an edge was removed or turned.
    fn fold_terminator(&mut self) -> bool {
        let terminator = match &self.function.blocks[self.block].terminator {
            &Terminator::Branch(Atom::Bool(truth), [then, otherwise]) => {
                Terminator::jump(if truth { then } else { otherwise }, [])
            }
            &Terminator::Branch(condition, [then, otherwise]) => match self.definition(condition) {
                Some((Op::Not, &[opposite])) => Terminator::Branch(opposite, [otherwise, then]),
                _ => return false,
            },
            Terminator::Switch(value, cases, targets) if value.is_constant() => {
                let matching = cases.iter().position(|&case| value.as_integer() == Some(case));
                Terminator::jump(targets[matching.unwrap_or(cases.len())], [])
            }
            _ => return false,
        };
        self.function.blocks[self.block].terminator = terminator;
        true
    }
}

/// A `Bool` that depends on nothing but `truth` is a constant, `truth` itself, or its opposite.
fn by_cases(truth: Atom, outcome: impl Fn(Atom) -> Option<Atom>) -> Option<Folded> {
    match [outcome(Atom::Bool(true))?, outcome(Atom::Bool(false))?] {
        [yes, no] if yes == no => Some(Folded::Value(yes)),
        [Atom::Bool(true), _] => Some(Folded::Value(truth)),
        _ => rewrite_as(Op::Not, [truth]),
    }
}
